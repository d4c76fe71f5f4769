/* The decoder of tokenizer.json: steps that each turn a list of tokens into another. */
#ifndef TKM_TOKENIZER_DECODE_DECODER_H
#define TKM_TOKENIZER_DECODE_DECODER_H

#include "base/cpu.h"
#include "tokenizer/load/blueprint.h"
#include "tokenizer/regex/pattern.h"

typedef enum tkm_step_kind {
    /* These rewrite each token on its own. */
    TKM_STEP_SPACES, /* What the reference does without a decoder. */
    TKM_STEP_REPLACE,
    TKM_STEP_STRIP,
    TKM_STEP_WORDPIECE,
    TKM_STEP_METASPACE,
    TKM_STEP_BPE,
    /* These also join or drop tokens. */
    TKM_STEP_CTC,
    TKM_STEP_BYTE_LEVEL,
    TKM_STEP_BYTE_FALLBACK,
    TKM_STEP_FUSE
} tkm_step_kind;

/* Its strings are borrowed from the JSON. */
typedef struct tkm_decode_step {
    tkm_step_kind kind;
    tkm_bytes marker;      /* The prefix, suffix, character or string that it looks for. */
    tkm_bytes replacement; /* Replace's content, or CTC's word delimiter. */
    tkm_pattern *pattern;  /* Replace, unless `marker` will do. */
    size_t start, stop;    /* Strip. */
    bool cleans_up;        /* WordPiece and CTC. */
    bool drops_first;      /* Metaspace: the first token's markers give no spaces. */
} tkm_decode_step;

/* Every decoder in use has one shape: steps on single tokens, perhaps the byte fallback, and then
 * simple steps on the joined text. Such a one decodes by table, and as the ids arrive. */
typedef struct tkm_decoder {
    TKM_ARRAY(tkm_decode_step) steps;
    bool is_incremental;
    size_t token_steps;     /* The steps on single tokens are the first so many. */
    size_t first_text_step; /* From here on, each is Fuse, Strip, or Replace with a `marker`. */
    bool drops_repeats, treats_last_apart, gives_bytes, has_byte_fallback;
} tkm_decoder;

/* `json` may be NULL, and must outlive the decoder. Start from {0}; free it on failure too. */
tkm_status tkm_decoder_init(tkm_decoder *decoder, const json_t *json, tkm_error *error);
void tkm_decoder_free(tkm_decoder *decoder);

/* The reference cleans up no BPE tokenizer's text, unless a setting insists. */
bool tkm_can_clean_up(const tkm_blueprint *blueprint);

#endif
