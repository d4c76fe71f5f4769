/* The contract: everything that the output's bytes depend on. And the manifest around it. */
#ifndef TKM_PACK_PUBLISH_CONTRACT_H
#define TKM_PACK_PUBLISH_CONTRACT_H

#include "dataset/manifest.h"
#include "pack/run/session.h"

/* Makes `session->terms`, unless it is there. */
tkm_status tkm_contract_terms(tkm_session *session, tkm_error *error);

/* TKM_ERR_MISMATCH, naming the difference, unless `manifest` was made by this job from these
 * inputs. It reads the inputs only where all else is equal. */
tkm_status tkm_contract_compare(tkm_session *session, const json_t *manifest, tkm_error *error);

/* What the writer cannot know of a finished session's manifest, for json_decref(). */
tkm_status tkm_contract_manifest(tkm_session *session, json_t **out, tkm_error *error);

#endif
