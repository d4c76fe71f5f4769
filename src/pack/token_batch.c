#include "pack/token_batch.h"

#include <stdlib.h>

void tkm_token_batch_clear(tkm_token_batch *batch) {
    if (batch->ids.capacity > TKM_BATCH_KEPT_BYTES) tkm_buffer_free(&batch->ids);
    batch->ids.size = batch->ends.size = batch->keys.size = 0;
    batch->skipped = batch->special_texts = batch->text_bytes = 0;
    batch->overlong = batch->overlong_tokens = batch->untrained = 0;
}

void tkm_token_batch_free(tkm_token_batch *batch) {
    tkm_buffer_free(&batch->ids);
    free(batch->ends.data);
    free(batch->keys.data);
    *batch = (tkm_token_batch){0};
}

static void narrow(uint16_t *restrict to, const uint32_t *restrict from, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] = (uint16_t)from[i];
}

static void widen(uint64_t *restrict to, const uint32_t *restrict from, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] = from[i];
}

tkm_status tkm_token_batch_append(tkm_token_batch *batch, const uint32_t *ids, size_t count,
                                  tkm_error *error) {
    if (batch->width == sizeof *ids)
        return tkm_buffer_append(&batch->ids, ids, count * sizeof *ids, error);
    TKM_TRY(TKM_RESERVE(&batch->ids, count * batch->width, error));
    void *to = batch->ids.data + batch->ids.size;
    if (batch->width == sizeof(uint16_t))
        narrow(to, ids, count);
    else
        widen(to, ids, count);
    batch->ids.size += count * batch->width;
    return TKM_OK;
}

void tkm_tally_add(tkm_tally *tally, const tkm_token_batch *batch) {
    tkm_tally_merge(tally, &(tkm_tally){batch->ends.size, tkm_token_batch_tokens(batch),
                                        batch->skipped, batch->special_texts, batch->text_bytes,
                                        batch->overlong, batch->overlong_tokens, batch->untrained});
}

void tkm_tally_merge(tkm_tally *tally, const tkm_tally *other) {
    tally->documents += other->documents;
    tally->tokens += other->tokens;
    tally->skipped += other->skipped;
    tally->special_texts += other->special_texts;
    tally->text_bytes += other->text_bytes;
    tally->overlong += other->overlong;
    tally->overlong_tokens += other->overlong_tokens;
    tally->untrained += other->untrained;
}
