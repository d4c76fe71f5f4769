/* The folder `removed/` of a dataset, and the error for a source of which stages left nothing. */
#ifndef TKM_PACK_PUBLISH_REMOVED_H
#define TKM_PACK_PUBLISH_REMOVED_H

#include "pack/run/session.h"

/* Adds a file to the session's writer for each source that lost records. */
tkm_status tkm_removed_write(tkm_session *session, tkm_error *error);

/* Fails if stages removed every document of a source, and says which. */
tkm_status tkm_removed_check_some_kept(const tkm_session *session, tkm_error *error);

#endif
