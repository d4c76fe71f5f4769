/* Writing a split's selected documents as its rows. */
#ifndef TKM_PACK_ORDER_ASSEMBLE_H
#define TKM_PACK_ORDER_ASSEMBLE_H

#include "pack/run/session.h"

/* Puts them in their final order, and writes them from where the session's flow stands. */
tkm_status tkm_assemble(tkm_session *session, size_t split, tkm_error *error);

/* The same for documents that are in their final order already. */
tkm_status tkm_assemble_in_order(tkm_session *session, size_t split,
                                 const tkm_spill_stretches *stretches, tkm_error *error);

#endif
