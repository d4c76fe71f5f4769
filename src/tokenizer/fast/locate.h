/* Offsets on the tuned path. The ids come from the word cache as they always do, and their places
 * follow from how much text each token spells. */
#ifndef TKM_TOKENIZER_FAST_LOCATE_H
#define TKM_TOKENIZER_FAST_LOCATE_H

#include "tokenizer/fast/fast.h"
#include "tokenizer/split/pre_tokenizer.h"

/* Where a token came from. */
typedef struct tkm_origin {
    uint32_t begin, end; /* Bytes of the text. */
    int32_t word;
} tkm_origin;

/* Characters at the ends of a token's spelling that count as spaces where offsets are trimmed. */
typedef struct tkm_outer_spaces {
    uint32_t leading, trailing;
} tkm_outer_spaces;

tkm_outer_spaces tkm_outer_spaces_of(tkm_bytes spelling);

/* What each token spells. Immutable, so threads may share it. Release it with free(). */
typedef struct tkm_locator tkm_locator;

/* `trims` says that the post-processor trims offsets. */
tkm_status tkm_locator_create(const tkm_fast_plan *plan, bool trims, tkm_locator **out,
                              tkm_error *error);

/* False if the pipeline needs the general stages for offsets, or for the word ids besides. */
bool tkm_locator_serves(const tkm_locator *self, bool wants_words);

/* By id; NULL unless it trims. */
const tkm_outer_spaces *tkm_locator_spaces(const tkm_locator *self);

/* One thread's working memory. Start from {0}. */
typedef struct tkm_locate_scratch {
    tkm_buffer prefixed;
    tkm_ids word_ends;
    tkm_pre_tokenizer_scratch splitting;
} tkm_locate_scratch;

void tkm_locate_scratch_free(tkm_locate_scratch *scratch);

/* A text that went through tkm_fast_add_text(), and its ids. */
typedef struct tkm_located_text {
    tkm_bytes text;
    const uint32_t *ids;
    size_t count;
    /* Receives one for each id. A range is not empty, and may begin or end inside a character. */
    tkm_origin *origins;
    bool wants_words;
    int32_t word; /* The number of the first word, and afterwards that of the next text's. */
    tkm_locate_scratch *scratch;
} tkm_located_text;

/* Sets `*is_done` unless this text is one of the few that need the general stages. */
tkm_status tkm_locate(const tkm_locator *self, tkm_located_text *located, bool *is_done,
                      tkm_error *error);

#endif
