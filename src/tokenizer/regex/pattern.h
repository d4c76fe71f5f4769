/* What Split and Replace look for: a string, or a regular expression in Oniguruma's syntax. */
#ifndef TKM_TOKENIZER_REGEX_PATTERN_H
#define TKM_TOKENIZER_REGEX_PATTERN_H

#include <jansson.h>

#include "tokenizer/regex/translate.h"

/* Immutable, so threads may share it. */
typedef struct tkm_pattern tkm_pattern;

typedef struct tkm_text_range {
    size_t begin, end;
} tkm_text_range;
typedef TKM_ARRAY(tkm_text_range) tkm_text_ranges;

/* One thread's working memory, for any pattern. Start from {0}. */
typedef struct tkm_pattern_scratch {
    tkm_text_ranges matches;
    tkm_buffer symbols;
    struct tkm_matcher *matcher;
} tkm_pattern_scratch;

/* `json` is {"String": ...} or {"Regex": ...}, and is not kept. */
tkm_status tkm_pattern_create(const json_t *json, tkm_pattern **out, tkm_error *error);
tkm_status tkm_pattern_from_regex(tkm_bytes regex, tkm_pattern **out, tkm_error *error);
void tkm_pattern_free(tkm_pattern *pattern);

/* The two kinds of pattern that are simple enough to be sought by other means. Both fields are
 * empty for any other. */
typedef struct tkm_pattern_shape {
    tkm_buffer literal;
    tkm_char_set
        run; /* The pattern takes whole runs of these, from `shortest_run` characters on. */
    size_t shortest_run;
} tkm_pattern_shape;

const tkm_pattern_shape *tkm_pattern_shape_of(const tkm_pattern *pattern);

/* For a literal, the first is empty and the second NULL. */
tkm_bytes tkm_pattern_regex(const tkm_pattern *pattern);
const tkm_translation *tkm_pattern_translation(const tkm_pattern *pattern);

/* Sets `scratch->matches` to those in `text`, which is valid UTF-8. An empty text has none. */
tkm_status tkm_pattern_find_all(const tkm_pattern *pattern, tkm_bytes text,
                                tkm_pattern_scratch *scratch, tkm_error *error);

/* Appends `text` with `content` in place of each match. */
tkm_status tkm_pattern_replace(const tkm_pattern *pattern, tkm_bytes text, tkm_bytes content,
                               tkm_pattern_scratch *scratch, tkm_buffer *out, tkm_error *error);

void tkm_pattern_scratch_free(tkm_pattern_scratch *scratch);

#endif
