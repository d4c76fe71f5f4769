/* Writing a blueprint out in one fixed order, for saving and for the digest. */
#ifndef TKM_TOKENIZER_LOAD_WRITER_H
#define TKM_TOKENIZER_LOAD_WRITER_H

#include "tokenizer/load/blueprint.h"

/* It keeps the first failure, so only the end needs a check. */
typedef struct tkm_text_writer {
    tkm_buffer bytes;
    tkm_status status;
    tkm_error *error;
} tkm_text_writer;

static inline void tkm_write_bytes(tkm_text_writer *out, tkm_bytes bytes) {
    if (out->status == TKM_OK)
        out->status = tkm_buffer_append(&out->bytes, bytes.data, bytes.size, out->error);
}

/* As JSON, with Jansson's `flags`. NULL is written as null. */
void tkm_write_value(tkm_text_writer *out, const json_t *value, size_t flags);

/* Both call `write` in the order of ids. */
void tkm_write_each_token(tkm_text_writer *out, const tkm_vocab *vocab,
                          void (*write)(tkm_text_writer *out, tkm_bytes spelling, uint32_t id));
void tkm_write_each_added(tkm_text_writer *out, const tkm_blueprint *blueprint,
                          void (*write)(tkm_text_writer *out, const tkm_blueprint_token *token));

#endif
