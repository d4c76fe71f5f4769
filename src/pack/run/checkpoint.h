/* A session's state on disk. Only the same job, inputs and version of the library accept it. */
#ifndef TKM_PACK_RUN_CHECKPOINT_H
#define TKM_PACK_RUN_CHECKPOINT_H

#include "base/transfer.h"
#include "pack/run/session.h"

/* One split's part of it. */
tkm_status tkm_rows_transfer(tkm_transfer *self, tkm_rows *rows);

/* Copies the state to `session->checkpoint`, while no pipeline runs. */
tkm_status tkm_checkpoint_take(tkm_session *session, tkm_error *error);

/* Syncs the files that the copy describes, and then the copy. Work may go on meanwhile. */
tkm_status tkm_checkpoint_save(tkm_session *session, tkm_error *error);

/* Fills a state that was just reset. TKM_ERR_MISMATCH says why the checkpoint is of no use. */
tkm_status tkm_checkpoint_restore(tkm_session *session, tkm_error *error);

#endif
