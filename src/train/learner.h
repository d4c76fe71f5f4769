/* Learning merges: again and again, the most frequent pair of tokens becomes a new token.
 *
 * All words lie in one array of cells, with a wall between them. A token covers the cells of the
 * symbols that it was made from, and has its id in the first and the last, so both its neighbours
 * are one read away. Each pair lists the places where it stands. A merge visits only those, so its
 * cost does not depend on how long words are. */
#ifndef TKM_TRAIN_LEARNER_H
#define TKM_TRAIN_LEARNER_H

#include "tokenizer/model/model.h"

/* A symbol that merges with nothing. */
#define TKM_WALL TKM_NO_ID

/* Places and pairs are numbered in 32 bits. */
#define TKM_MOST_CELLS TKM_GIB

typedef struct tkm_learner tkm_learner;

/* Tokens and merges are added to `model`. No id, old or new, reaches `id_limit`. */
tkm_status tkm_learner_new(tkm_model_spec *model, size_t id_limit, tkm_learner **out,
                           tkm_error *error);
void tkm_learner_free(tkm_learner *self);

/* Words of equal count should follow each other. */
tkm_status tkm_learner_add_word(tkm_learner *self, const tkm_ids *symbols, uint64_t count,
                                tkm_error *error);

/* Call it once, after the last word. */
tkm_status tkm_learner_start(tkm_learner *self, tkm_error *error);

/* Learns the token `id`, unless no pair is left. */
tkm_status tkm_learner_step(tkm_learner *self, uint32_t id, bool *has_learned, tkm_error *error);

#endif
