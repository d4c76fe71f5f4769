/* A session's state on disk. Only the same job, inputs and version of the library accept it. */
#ifndef TKM_PACK_RUN_CHECKPOINT_H
#define TKM_PACK_RUN_CHECKPOINT_H

#include "base/transfer.h"
#include "pack/run/session.h"

/* The digest of the terms that must be equal for saved work to be used: all but `on_error`. */
tkm_status tkm_resume_digest(const json_t *terms, tkm_hex *out, tkm_error *error);

/* One split's part of a checkpoint. */
tkm_status tkm_rows_transfer(tkm_transfer *self, tkm_rows *rows);

/* Copies the state to `session->checkpoint`, while no pipeline runs. */
tkm_status tkm_checkpoint_take(tkm_session *session, tkm_error *error);

/* Syncs the files that the copy describes, and then the copy. Work may go on meanwhile. */
tkm_status tkm_checkpoint_save(tkm_session *session, tkm_error *error);

/* Fills a state that was just reset. TKM_ERR_MISMATCH says why the checkpoint is of no use. */
tkm_status tkm_checkpoint_restore(tkm_session *session, tkm_error *error);

#endif
