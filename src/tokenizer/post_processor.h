/* The post-processor of tokenizer.json, reduced to what it does: a template, and trimmed offsets.
 */
#ifndef TKM_TOKENIZER_POST_PROCESSOR_H
#define TKM_TOKENIZER_POST_PROCESSOR_H

#include <jansson.h>

#include "base/buffer.h"

#define TKM_PIECE_TOKEN (-1)
#define TKM_MAX_TRIMS 4

/* One place in a template. */
typedef struct tkm_template_piece {
    int8_t sequence; /* 0 or 1 for a text, or TKM_PIECE_TOKEN. */
    uint32_t id;     /* Of a token. */
    uint32_t type_id;
} tkm_template_piece;

typedef struct tkm_template {
    TKM_ARRAY(tkm_template_piece) pieces;
    size_t token_count;
} tkm_template;

/* A stage that takes the spaces at a token's ends out of its offsets. */
typedef struct tkm_trim {
    bool keeps_prefix_space;
    bool sees_template; /* It runs after tokens were put before the text. */
} tkm_trim;

typedef enum tkm_template_kind {
    TKM_TEMPLATE_NONE,
    TKM_TEMPLATE_GENERAL,
    TKM_TEMPLATE_BERT,
    TKM_TEMPLATE_ROBERTA
} tkm_template_kind;

typedef struct tkm_post_processor {
    tkm_template_kind kind;
    tkm_template single, pair;
    tkm_ids prefix, suffix; /* The tokens of `single`. */
    tkm_trim trims[TKM_MAX_TRIMS];
    size_t trim_count;
    uint32_t max_id;
} tkm_post_processor;

/* `json` may be NULL. Start from {0}, and free the result on failure too. */
tkm_status tkm_post_processor_init(tkm_post_processor *processor, const json_t *json,
                                   tkm_error *error);
void tkm_post_processor_free(tkm_post_processor *processor);

#endif
