/* The options for packing conversations. */
#ifndef TKM_JOB_CHAT_SETTINGS_H
#define TKM_JOB_CHAT_SETTINGS_H

#include "job/job.h"

/* A term of the contract. Raise it with any change that gives some record other ids or labels. */
enum { TKM_CHAT_RULES = 2 };

/* Refuses options that do not go with `chat`, and fills in its defaults. */
tkm_status tkm_chat_settings_check(tkm_pack_options *options, tkm_error *error);

/* Gives a job whose other options are settled its template. */
tkm_status tkm_chat_settings_open(tkm_pack *job, tkm_error *error);

#endif
