/* The inside of a tokenizer, for the files that implement it. */
#ifndef TKM_TOKENIZER_PIPELINE_H
#define TKM_TOKENIZER_PIPELINE_H

#include <stdatomic.h>

#include "tokenizer/added.h"
#include "tokenizer/decode/decoder.h"
#include "tokenizer/fast/locate.h"
#include "tokenizer/post_processor.h"
#include "tokenizer/split/pre_tokenizer.h"
#include "tokenizer/tokenizer.h"

#define TKM_POOL_SLOTS 256

/* What threads change in a shared tokenizer. No lock guards it, so fork() cannot leave one held. */
typedef struct tkm_tokenizer_caches {
    _Atomic(tkm_encoder *) idle_encoders[TKM_POOL_SLOTS];
    _Atomic(struct tkm_decode_table *) decode_table; /* Made by the first call that decodes. */
    _Atomic(tkm_locator *) locator;                  /* Made by the first that asks for offsets. */
} tkm_tokenizer_caches;

struct tkm_tokenizer {
    tkm_blueprint *blueprint;
    tkm_isa isa;
    tkm_normalizer *normalizer;
    tkm_pre_tokenizer *pre_tokenizer;
    tkm_model *model;
    tkm_fast_plan *plan;
    tkm_post_processor post_processor;
    tkm_decoder decoder;
    tkm_added_set added;
    size_t vocab_size;
    uint32_t max_id;
    bool has_normalizer;
    bool hot_path_normalizes;
    bool start_needs_alignments; /* See tkm_pre_tokenizer_marks_start(). */
    tkm_tokenizer_caches *caches;
};

#endif
