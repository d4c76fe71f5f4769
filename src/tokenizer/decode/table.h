/* What each id decodes to in the middle of a text. */
#ifndef TKM_TOKENIZER_DECODE_TABLE_H
#define TKM_TOKENIZER_DECODE_TABLE_H

#include "tokenizer/decode/steps.h"
#include "tokenmill/tokenizer.h"

enum {
    TKM_ENTRY_ABSENT = 1,
    TKM_ENTRY_SPECIAL = 2,
    TKM_ENTRY_BYTE = 4, /* A token of the byte fallback. */
    TKM_ENTRY_LONG = 8  /* `bytes` holds a 64-bit offset into `long_texts` and a 32-bit size. */
};

/* Sixteen bytes, so that one move copies any short text. */
typedef struct tkm_decode_entry {
    char bytes[14];
    uint8_t size, flags;
} tkm_decode_entry;

typedef struct tkm_decode_table {
    tkm_buffer long_texts;
    size_t count;
    tkm_decode_entry entries[];
} tkm_decode_table;

/* Makes the table on first use; the tokenizer owns it. Threads may call it at once. */
tkm_status tkm_decode_table_get(const tkm_tokenizer *tokenizer, const tkm_decode_table **out,
                                tkm_error *error);
void tkm_decode_table_free(tkm_decode_table *table);

static inline tkm_bytes tkm_decode_table_text(const tkm_decode_table *table, uint32_t id) {
    const tkm_decode_entry *entry = &table->entries[id];
    if (!(entry->flags & TKM_ENTRY_LONG)) return (tkm_bytes){entry->bytes, entry->size};
    return (tkm_bytes){table->long_texts.data + tkm_load64(entry->bytes),
                       tkm_load32(entry->bytes + sizeof(uint64_t))};
}

#endif
