/* The two ways to encode one text: ids alone, and ids with where they came from. */
#ifndef TKM_TOKENIZER_ENCODER_H
#define TKM_TOKENIZER_ENCODER_H

#include "tokenizer/pipeline.h"

struct tkm_encoder {
    const tkm_tokenizer *tokenizer;
    tkm_fast_state *fast; /* Made on first use: tracing needs no word cache. */
    uint64_t special_count;
    tkm_encode_watch *watch; /* NULL unless a caller lends one for a text. */
    tkm_normalizer_scratch normalizer;
    tkm_pre_tokenizer_scratch pre_tokenizer;
    tkm_model_scratch model;
    tkm_token_spans spans;
};

/* Takes an idle encoder from the tokenizer, or makes one. */
tkm_status tkm_encoder_borrow(const tkm_tokenizer *tokenizer, tkm_encoder **out, tkm_error *error);
void tkm_encoder_give_back(tkm_encoder *encoder); /* Accepts NULL. */

/* Checks the flags, and the text unless they vouch for it. Settles TKM_ENCODE_SPECIAL_AS_TEXT. */
tkm_status tkm_encode_prepare(const tkm_tokenizer *tokenizer, tkm_bytes text, uint32_t *flags,
                              tkm_error *error);

typedef struct tkm_text_job {
    tkm_bytes text;
    uint32_t flags;
    uint32_t before, after; /* Ids to put around the text's, or TKM_NO_ID. */
    /* Results: the size of `ids` after this job, and the special tokens that its text spells. */
    size_t end;
    uint64_t special_count;
} tkm_text_job;

/* Appends the ids of each text, with no template. It is quicker than one text at a time, but a
 * failure does not say which text it is about, and leaves `ids` with any size. */
tkm_status tkm_encoder_encode_many(tkm_encoder *encoder, tkm_text_job *jobs, size_t count,
                                   tkm_ids *ids, tkm_error *error);

static inline tkm_added_walk tkm_encoder_walk(tkm_encoder *encoder, const tkm_finder *finder,
                                              tkm_bytes text, uint32_t flags) {
    return (tkm_added_walk){.set = &encoder->tokenizer->added,
                            .finder = finder,
                            .text = text,
                            .special_as_text = flags & TKM_ENCODE_SPECIAL_AS_TEXT,
                            .special_count = &encoder->special_count,
                            .watch = encoder->watch};
}

/* Where tokens came from. */
typedef struct tkm_origins {
    tkm_origin *data;
    size_t size, capacity;
    TKM_ARRAY(tkm_outer_spaces) spaces; /* One for each where offsets are trimmed, and else none. */
    tkm_locate_scratch scratch;
} tkm_origins;

void tkm_origins_free(tkm_origins *origins);

/* The plain way, through the general stages, and with no template. `flags` went through
 * tkm_encode_prepare(). Appends an origin for each id unless `origins` is NULL. */
tkm_status tkm_encoder_trace(tkm_encoder *encoder, tkm_bytes text, uint32_t flags, tkm_ids *ids,
                             tkm_origins *origins, tkm_error *error);

/* The same on the tuned path, where the pipeline has one. Without `wants_words`, each origin's
 * `word` means nothing. */
tkm_status tkm_encoder_locate(tkm_encoder *encoder, tkm_bytes text, uint32_t flags,
                              bool wants_words, tkm_ids *ids, tkm_origins *origins,
                              tkm_error *error);

#endif
