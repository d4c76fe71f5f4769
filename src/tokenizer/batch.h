/* A batch is made in two rounds: batch.c encodes each text, and rows.c lays the tokens out. */
#ifndef TKM_TOKENIZER_BATCH_H
#define TKM_TOKENIZER_BATCH_H

#include "tokenizer/encoder.h"

#define TKM_WANT_OFFSETS (TKM_WANT_BYTE_OFFSETS | TKM_WANT_CHAR_OFFSETS)

/* What one thread has encoded. The padding keeps two threads off one cache line. */
typedef struct tkm_batch_worker {
    tkm_encoder *encoder;
    tkm_ids ids;
    tkm_origins origins; /* One for each id, or none at all. */
    tkm_ids characters;
    char padding[72];
} tkm_batch_worker;

/* The tokens of one input's texts, before truncation. */
typedef struct tkm_batch_item {
    const tkm_batch_worker *worker;
    size_t begin[2], size[2];
} tkm_batch_item;

typedef struct tkm_text_batch {
    const tkm_tokenizer *tokenizer;
    tkm_encode_options options; /* With every default filled in. */
    const tkm_texts *sides[2];
    size_t side_count;
    tkm_batch_item *items;
    size_t count;
} tkm_text_batch;

/* Makes fresh memory resident in one call, which costs far less than a fault for each page. */
void tkm_batch_populate(void *memory, size_t size);

/* Truncates, applies the template and pads. Start `encoding` from {0}; free it on failure too. */
tkm_status tkm_batch_lay_out(const tkm_text_batch *batch, tkm_encoding *encoding, tkm_error *error);

#endif
