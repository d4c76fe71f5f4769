/* The first release gave a record to the template as it was written, and lost parts of some. Its
 * manifest does not tell whether a dataset has such records, so they are encoded again. */
#ifndef TKM_PACK_PUBLISH_SAME_CHATS_H
#define TKM_PACK_PUBLISH_SAME_CHATS_H

#include "job/job.h"

/* TKM_ERR_MISMATCH unless the dataset in `folder` has just the ids and labels that the job's
 * conversations now get. Their order is left to the contract. Rows that do not keep the bounds of
 * conversations, or that hold a part of a source, never pass. */
tkm_status tkm_check_same_chats(tkm_pack *job, const char *folder, tkm_error *error);

#endif
