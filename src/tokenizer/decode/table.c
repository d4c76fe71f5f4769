#include "tokenizer/decode/table.h"

#include <stdlib.h>

#include "tokenizer/pipeline.h"

static tkm_status store_text(tkm_decode_table *table, tkm_decode_entry *entry, tkm_bytes text,
                             tkm_error *error) {
    if (text.size <= sizeof entry->bytes) {
        memcpy(entry->bytes, text.data, text.size);
        entry->size = (uint8_t)text.size;
        return TKM_OK;
    }
    if (text.size > UINT32_MAX)
        return tkm_fail(error, TKM_ERR_LIMIT, "the decoder turns one token into 4 GiB or more");
    uint64_t offset = table->long_texts.size;
    uint32_t size = (uint32_t)text.size;
    memcpy(entry->bytes, &offset, sizeof offset);
    memcpy(entry->bytes + sizeof offset, &size, sizeof size);
    entry->flags |= TKM_ENTRY_LONG;
    return tkm_buffer_append(&table->long_texts, text.data, text.size, error);
}

static tkm_status fill_entry(const tkm_tokenizer *tokenizer, tkm_decode_table *table, uint32_t id,
                             tkm_step_scratch *scratch, tkm_error *error) {
    const tkm_decoder *decoder = &tokenizer->decoder;
    tkm_decode_entry *entry = &table->entries[id];
    tkm_bytes text = tkm_tokenizer_id_to_token(tokenizer, id);
    if (!text.data) {
        entry->flags = TKM_ENTRY_ABSENT;
        return TKM_OK;
    }
    /* The reference goes by the spelling, so it never skips one that normalizing changed. */
    if (tkm_added_set_find(&tokenizer->added, id)) {
        const tkm_blueprint_token *token = tkm_blueprint_find_added(tokenizer->blueprint, text);
        if (token && token->special) entry->flags = TKM_ENTRY_SPECIAL;
    }
    TKM_TRY(tkm_rewrite_token(decoder->steps.data, decoder->token_steps, (tkm_token_place){0},
                              scratch, &text, error));
    if (decoder->has_byte_fallback && tkm_fallback_byte(text) >= 0) entry->flags |= TKM_ENTRY_BYTE;
    return store_text(table, entry, text, error);
}

static tkm_status make_table(const tkm_tokenizer *tokenizer, tkm_decode_table **out,
                             tkm_error *error) {
    size_t count = (size_t)tokenizer->max_id + 1;
    tkm_decode_table *table = calloc(1, sizeof *table + count * sizeof table->entries[0]);
    if (!table) return tkm_fail_memory(error);
    table->count = count;
    tkm_step_scratch scratch = {0};
    tkm_status status = TKM_OK;
    for (uint32_t id = 0; id < count && status == TKM_OK; id++)
        status = fill_entry(tokenizer, table, id, &scratch, error);
    tkm_step_scratch_free(&scratch);
    if (status != TKM_OK) {
        tkm_decode_table_free(table);
        return status;
    }
    *out = table;
    return TKM_OK;
}

tkm_status tkm_decode_table_get(const tkm_tokenizer *tokenizer, const tkm_decode_table **out,
                                tkm_error *error) {
    tkm_decode_table *table = atomic_load(&tokenizer->caches->decode_table);
    if (!table) {
        tkm_decode_table *ours = NULL;
        TKM_TRY(make_table(tokenizer, &ours, error));
        /* Where threads race, each makes a table and the first one stays. */
        if (atomic_compare_exchange_strong(&tokenizer->caches->decode_table, &table, ours)) {
            table = ours;
        } else {
            tkm_decode_table_free(ours);
        }
    }
    *out = table;
    return TKM_OK;
}

void tkm_decode_table_free(tkm_decode_table *table) {
    if (!table) return;
    tkm_buffer_free(&table->long_texts);
    free(table);
}
