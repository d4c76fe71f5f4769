/* One prompt and what is generated from it. */
#ifndef TKM_GENERATE_ROW_H
#define TKM_GENERATE_ROW_H

#include "base/arena.h"
#include "generate/request.h"
#include "generate/scores.h"

typedef struct tkm_row_part {
    tkm_transcript transcript;
    tkm_scores scores;
    tkm_passage passage;
} tkm_row_part;

typedef struct tkm_row {
    tkm_ids ids; /* The prompt's, then the output's. */
    size_t prompt_length;
    size_t budget;
    tkm_finish budget_finish; /* Why the row ends once the budget is spent. */
    uint64_t draw_seed;
    tkm_row_part prompt, output;
    tkm_generated result; /* Its `finish` is always current; the rest once it is published. */
    tkm_arena *arena;     /* For the arrays of `result`; all rows share it. */
} tkm_row;

/* `index` is its place among the prompts. Start from 0 and an `arena`, and free it on failure too.
 */
tkm_status tkm_row_init(tkm_row *row, const tkm_request *request, const tkm_prompt *prompt,
                        size_t index, tkm_error *error);
void tkm_row_free(tkm_row *row);

static inline size_t tkm_row_new_count(const tkm_row *row) {
    return row->ids.size - row->prompt_length;
}

/* Chooses the next token, and scores it. */
tkm_status tkm_row_choose(tkm_row *row, const tkm_request *request, tkm_survey *survey,
                          const float *logits, uint32_t *id, tkm_error *error);

/* Appends a token, which may finish the row. Its score is kept only if it `is_own_choice`. */
tkm_status tkm_row_append(tkm_row *row, const tkm_request *request, uint32_t id, bool is_own_choice,
                          tkm_error *error);

/* Completes `result`. A row that has not finished counts as cancelled. */
tkm_status tkm_row_publish(tkm_row *row, const tkm_request *request, tkm_error *error);

#endif
