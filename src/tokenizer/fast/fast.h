/* The tuned path from normalized text to ids: split, look the words up, ask the model on a miss.
 * It gives the ids of the pre-tokenizer followed by the model, and no offsets. */
#ifndef TKM_TOKENIZER_FAST_FAST_H
#define TKM_TOKENIZER_FAST_FAST_H

#include <jansson.h>

#include "tokenizer/model/model.h"

struct tkm_pre_tokenizer;

/* What was proven about a pipeline at load. Immutable, so threads may share it. */
typedef struct tkm_fast_plan tkm_fast_plan;

/* One thread's word cache and working memory. */
typedef struct tkm_fast_state tkm_fast_state;

/* Everything is borrowed, and must outlive the plan. The JSON is tokenizer.json's, or NULL. */
typedef struct tkm_fast_pipeline {
    const json_t *normalizer_json, *pre_tokenizer_json;
    const struct tkm_pre_tokenizer *pre_tokenizer;
    const tkm_model_spec *model_spec;
    const tkm_model *model;
} tkm_fast_pipeline;

/* Every pipeline gets a plan. TOKENMILL_SPLITTER=general keeps it from using a tuned splitter. */
tkm_status tkm_fast_plan_create(const tkm_fast_pipeline *pipeline, tkm_fast_plan **out,
                                tkm_error *error);
void tkm_fast_plan_free(tkm_fast_plan *plan);

/* Names the splitter, for `inspect`. */
const char *tkm_fast_plan_name(const tkm_fast_plan *plan);

/* True where the plan does the normalizer's work itself, so that tkm_fast_add_text() also takes
 * text that was not normalized. It gives the same ids for both. */
bool tkm_fast_plan_normalizes(const tkm_fast_plan *plan);

/* The first offset at or after `from` where raw text can be cut, so that its two sides, normalized
 * and encoded apart, give the ids of the whole; `text.size` if there is none. Added tokens are not
 * considered. `text` may be any window of a document, even one that begins or ends inside a
 * character. A Prepend normalizer must not be applied to the right side. */
size_t tkm_fast_plan_find_cut(const tkm_fast_plan *plan, tkm_bytes text, size_t from);

tkm_status tkm_fast_state_create(const tkm_fast_plan *plan, tkm_fast_state **out, tkm_error *error);
void tkm_fast_state_free(tkm_fast_state *state);

/* A text is given as its added tokens and the stretches between them, all with the same `ids`.
 * Their ids are appended in order, by the flush at the latest. Several texts may come before one
 * flush, which is quicker: the words that the cache lacks are then worked out together. */
void tkm_fast_begin(tkm_fast_state *state);
tkm_status tkm_fast_add_token(tkm_fast_state *state, uint32_t id, tkm_ids *ids, tkm_error *error);
tkm_status tkm_fast_flush(tkm_fast_state *state, tkm_ids *ids, tkm_error *error);

/* Promises that `text`, of which the next stretches may be parts, lasts until the flush. */
void tkm_fast_lend_text(tkm_fast_state *state, tkm_bytes text);

/* By the flush, `*end` is the size of `ids` after all that was added before. */
tkm_status tkm_fast_note_end(tkm_fast_state *state, size_t *end, tkm_ids *ids, tkm_error *error);

/* `text` is valid UTF-8. `at_start` says that it begins at the first byte of the original text,
 * which Metaspace's "first" scheme asks. */
tkm_status tkm_fast_add_text(tkm_fast_state *state, tkm_bytes text, bool at_start, tkm_ids *ids,
                             tkm_error *error);

#endif
