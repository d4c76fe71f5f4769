#include "tokenizer/decode/gather.h"

#include <stdlib.h>

#include "tokenizer/pipeline.h"
#include "unicode/utf8.h"

tkm_status tkm_gatherer_init(tkm_gatherer *gatherer, const tkm_tokenizer *tokenizer,
                             bool skips_special, tkm_error *error) {
    *gatherer = (tkm_gatherer){
        .tokenizer = tokenizer,
        .skipped = (uint8_t)(TKM_ENTRY_ABSENT | (skips_special ? TKM_ENTRY_SPECIAL : 0)),
        .previous = TKM_NO_ID};
    return tkm_decode_table_get(tokenizer, &gatherer->table, error);
}

void tkm_gatherer_free(tkm_gatherer *gatherer) {
    tkm_buffer_free(&gatherer->byte_run);
    free(gatherer->tokens.data);
    tkm_step_scratch_free(&gatherer->scratch);
}

static tkm_status end_byte_run(tkm_gatherer *self, tkm_buffer *out, tkm_error *error) {
    tkm_bytes run = tkm_buffer_bytes(&self->byte_run);
    self->byte_run.size = 0;
    if (tkm_utf8_valid_prefix(self->tokenizer->isa, run) == run.size)
        return tkm_buffer_append(out, run.data, run.size, error);
    for (size_t i = 0; i < run.size; i++)
        TKM_TRY(tkm_utf8_append(out, TKM_REPLACEMENT_CHARACTER, error));
    return TKM_OK;
}

static tkm_status put_token(tkm_gatherer *self, uint32_t id, bool is_last, tkm_buffer *out,
                            tkm_error *error) {
    const tkm_decoder *decoder = &self->tokenizer->decoder;
    tkm_token_place place = {!self->has_begun, is_last};
    tkm_bytes text = tkm_decode_table_text(self->table, id);
    self->has_begun = true;
    if (place.is_first || place.is_last) {
        text = tkm_tokenizer_id_to_token(self->tokenizer, id);
        TKM_TRY(tkm_rewrite_token(decoder->steps.data, decoder->token_steps, place, &self->scratch,
                                  &text, error));
    }
    int byte = decoder->has_byte_fallback ? tkm_fallback_byte(text) : -1;
    if (byte >= 0) return TKM_PUSH(&self->byte_run, error, (char)byte);
    if (self->byte_run.size > 0) TKM_TRY(end_byte_run(self, out, error));
    return tkm_buffer_append(out, text.data, text.size, error);
}

static tkm_status gather_one(tkm_gatherer *self, uint32_t id, tkm_buffer *out, tkm_error *error) {
    const tkm_tokenizer *tokenizer = self->tokenizer;
    const tkm_decoder *decoder = &tokenizer->decoder;
    if (id >= self->table->count || self->table->entries[id].flags & self->skipped) return TKM_OK;
    if (!decoder->is_incremental)
        return TKM_PUSH(&self->tokens, error, tkm_tokenizer_id_to_token(tokenizer, id));
    uint32_t previous = self->previous;
    self->previous = id;
    if (decoder->treats_last_apart)
        return previous == TKM_NO_ID ? TKM_OK : put_token(self, previous, false, out, error);
    if (decoder->drops_repeats && tkm_bytes_equal(tkm_tokenizer_id_to_token(tokenizer, id),
                                                  tkm_tokenizer_id_to_token(tokenizer, previous)))
        return TKM_OK;
    return put_token(self, id, false, out, error);
}

/* Copies ordinary short tokens, and returns how many came in a row. `out` has room for an entry
 * for each id. */
static size_t copy_short_tokens(const tkm_gatherer *self, const uint32_t *ids, size_t count,
                                tkm_buffer *out) {
    const tkm_decode_entry *entries = self->table->entries;
    size_t id_limit = self->table->count;
    uint8_t unusual = self->skipped | TKM_ENTRY_BYTE | TKM_ENTRY_LONG;
    char *end = out->data + out->size;
    size_t done = 0;
    for (; done < count && ids[done] < id_limit; done++) {
        const tkm_decode_entry *entry = &entries[ids[done]];
        if (entry->flags & unusual) break;
        size_t size = entry->size;
        memcpy(end, entry, sizeof *entry);
        end += size;
    }
    out->size = (size_t)(end - out->data);
    return done;
}

tkm_status tkm_gather(tkm_gatherer *gatherer, const uint32_t *ids, size_t count, tkm_buffer *out,
                      tkm_error *error) {
    const tkm_decoder *decoder = &gatherer->tokenizer->decoder;
    bool needs_no_previous = !decoder->treats_last_apart && !decoder->drops_repeats;
    for (size_t i = 0; i < count; i++) {
        if (needs_no_previous && gatherer->has_begun && gatherer->byte_run.size == 0) {
            TKM_TRY(TKM_RESERVE(out, (count - i) * sizeof(tkm_decode_entry), error));
            i += copy_short_tokens(gatherer, ids + i, count - i, out);
            if (i == count) break;
        }
        TKM_TRY(gather_one(gatherer, ids[i], out, error));
    }
    return TKM_OK;
}

tkm_status tkm_gather_rest(tkm_gatherer *gatherer, tkm_buffer *out, tkm_error *error) {
    const tkm_tokenizer *tokenizer = gatherer->tokenizer;
    if (!tokenizer->decoder.is_incremental)
        return tkm_decoder_join(&tokenizer->decoder, tokenizer->isa, gatherer->tokens.data,
                                gatherer->tokens.size, out, error);
    if (tokenizer->decoder.treats_last_apart && gatherer->previous != TKM_NO_ID)
        TKM_TRY(put_token(gatherer, gatherer->previous, true, out, error));
    return end_byte_run(gatherer, out, error);
}
