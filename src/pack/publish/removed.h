/* The folder `removed/` of a dataset, and the error for a source of which stages left nothing. */
#ifndef TKM_PACK_PUBLISH_REMOVED_H
#define TKM_PACK_PUBLISH_REMOVED_H

#include "pack/run/session.h"

/* Adds a file to the session's writer for each source that lost records, and the first few of each
 * reason to the manifest. */
tkm_status tkm_removed_write(tkm_session *session, json_t *manifest, tkm_error *error);

/* Lets the stages warn, and fails if they left a source no document to pack. */
tkm_status tkm_removed_check_some_kept(const tkm_session *session, tkm_error *error);

#endif
