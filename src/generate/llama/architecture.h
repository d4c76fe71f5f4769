/* A checkpoint's config.json, in llama.cpp's terms. */
#ifndef TKM_GENERATE_LLAMA_ARCHITECTURE_H
#define TKM_GENERATE_LLAMA_ARCHITECTURE_H

#include <jansson.h>

#include "generate/llama/gguf_writer.h"

enum { TKM_MOST_HEAD_SIZE = 1024 };

typedef struct tkm_architecture {
    const char *name; /* llama.cpp's. */
    bool is_gpt2;
    bool ties_embeddings;
    uint32_t head_size;
    /* llama.cpp rotates neighbours in a head, where transformers rotates its two halves. */
    bool interleaves_heads;
    float rope_divisors[TKM_MOST_HEAD_SIZE / 2]; /* Of each frequency, in Llama 3.1 and later. */
    size_t rope_divisor_count;
} tkm_architecture;

/* Fills `*out`, and puts the metadata into `writer`. What llama.cpp would compute differently is
 * TKM_ERR_UNSUPPORTED. The caller adds the file's name to a message. */
tkm_status tkm_architecture_read(const json_t *config, tkm_architecture *out,
                                 tkm_gguf_writer *writer, tkm_error *error);

#endif
