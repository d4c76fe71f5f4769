/* Making a split out of spilled sources: slices are cut, then blended, then shuffled. */
#ifndef TKM_PACK_ORDER_ASSEMBLE_H
#define TKM_PACK_ORDER_ASSEMBLE_H

#include "pack/run/session.h"

/* Fills the empty `stretches` with the split's documents, part after part, and notes each part's
 * size in the session. No stretch is empty. The caller frees the array, also on failure. */
tkm_status tkm_select_documents(tkm_session *session, size_t split, tkm_spill_stretches *stretches,
                                tkm_error *error);

/* Writes them as the split's rows, in their final order, from where the session's flow stands. */
tkm_status tkm_assemble(tkm_session *session, size_t split, tkm_spill_stretches *stretches,
                        tkm_error *error);

/* The same for documents that are in their final order already. */
tkm_status tkm_assemble_in_order(tkm_session *session, size_t split,
                                 const tkm_spill_stretches *stretches, tkm_error *error);

#endif
