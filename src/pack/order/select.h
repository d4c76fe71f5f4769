/* Which documents each split takes from its parts: slices are cut, documents are held out by their
 * hash, and a blend's parts are repeated or sampled to their shares. */
#ifndef TKM_PACK_ORDER_SELECT_H
#define TKM_PACK_ORDER_SELECT_H

#include "base/transfer.h"
#include "pack/run/session.h"

/* Whether selecting may choose single documents. It then reads the index of all, and writes a view.
 */
bool tkm_selects_documents(const tkm_pack *job);

/* Once the spilled sources are encoded, fills in `selected` and `parts` of each split that draws on
 * them. `stem` is where to create the session's view, if that is needed and not open yet. */
tkm_status tkm_select(tkm_session *session, const char *stem, tkm_error *error);

/* Carries that result to another process, which opens the view itself. */
tkm_status tkm_selection_transfer(tkm_transfer *transfer, tkm_session *session);

/* Warns of what the blends leave unused, and of shares that are far from their weights. */
void tkm_selection_warn(const tkm_session *session);

#endif
