/* Holding out a source's last documents without spilling the others.
 *
 * Where the tail begins is known only at the source's end. So documents go straight to their rows
 * until what is left of the input is a few times what the tail should need, and only that rest is
 * spilled. If the last documents are so long that the tail begins earlier, the run starts over, now
 * knowing the place. The bytes are the same either way. */
#ifndef TKM_PACK_ORDER_TAIL_H
#define TKM_PACK_ORDER_TAIL_H

#include "pack/run/session.h"
#include "pack/spill/spill_sink.h"

/* Whether the first split is the first source without a tail, of which others take nothing else. */
bool tkm_job_cuts_tail(const tkm_pack *job);

typedef struct tkm_tail_sink {
    tkm_session *session;
    tkm_sink rows, spill;
    uint64_t input_bytes;
} tkm_tail_sink;

/* For that source. What goes to the rows is counted as `absent` in the session's spill. */
tkm_sink tkm_tail_sink_of(tkm_tail_sink *sink);

/* Once the source is encoded: fails if the rows got some of the tail, and notes that and the right
 * place in the session's `tail`. */
tkm_status tkm_tail_check(tkm_session *session, tkm_error *error);

#endif
