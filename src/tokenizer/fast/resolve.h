/* Works out the pieces that the cache lacks. Scripts without spaces give long pieces that never
 * repeat, so a piece is first divided into parts, which do, and those are worked out in turn. */
#ifndef TKM_TOKENIZER_FAST_RESOLVE_H
#define TKM_TOKENIZER_FAST_RESOLVE_H

#include "tokenizer/fast/state.h"

/* Words that the model is given at once. */
enum { TKM_GROUP = 64 };

/* While pieces are being divided, a miss whose `end` is this waits for its parts. `begin` is then
 * the index of its last part. */
#define TKM_AWAITS_PARTS SIZE_MAX

/* Works out the state's parts, and completes the misses that wait for them. */
tkm_status tkm_finish_divided(tkm_fast_state *self, tkm_miss *misses, size_t count, tkm_ids *found,
                              tkm_error *error);

/* For BPE. The context is a tkm_fast_state. */
tkm_resolve_fn tkm_merge_pieces, tkm_merge_parts;

/* Completes the miss if its piece has an odd byte. */
tkm_status tkm_encode_if_odd(tkm_fast_state *self, tkm_miss *miss, tkm_ids *found,
                             tkm_error *error);

/* superwords.c: the first makes the miss wait for its words. Once they have taken the early merges,
 * the second makes the others. */
tkm_status tkm_divide_into_words(tkm_fast_state *self, tkm_miss *miss, tkm_error *error);
tkm_status tkm_merge_across_words(tkm_fast_state *self, tkm_miss *misses, size_t count,
                                  tkm_ids *found, tkm_error *error);

/* Adds the parts of the piece's words to the state's. */
tkm_status tkm_divide_clip_piece(tkm_fast_state *self, tkm_bytes piece, tkm_error *error);

/* For such a part, or for a piece that is one part after at most one space. Returns their count. */
size_t tkm_write_clip_symbols(const tkm_fast_plan *plan, tkm_bytes part, uint32_t *out);

#endif
