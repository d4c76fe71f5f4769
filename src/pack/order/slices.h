/* The stretches of the encoded sources that the parts' slices stand for. */
#ifndef TKM_PACK_ORDER_SLICES_H
#define TKM_PACK_ORDER_SLICES_H

#include "pack/run/session.h"

/* Gives each spilled source its stretch of the session's spill. */
void tkm_locate_sources(tkm_session *session);

/* By its bounds alone. As in Python, bounds past an end stop there, and crossed ones give nothing.
 */
tkm_status tkm_part_stretch(const tkm_session *session, const tkm_part *part,
                            tkm_spill_stretch *out, tkm_error *error);

/* Refuses slices that put the same tokens into two splits. */
tkm_status tkm_check_slices(const tkm_session *session, tkm_error *error);

#endif
