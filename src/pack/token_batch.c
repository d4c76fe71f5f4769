#include "pack/token_batch.h"

#include <stdlib.h>

void tkm_token_batch_clear(tkm_token_batch *batch) {
    if (batch->ids.capacity > TKM_BATCH_KEPT_BYTES) tkm_buffer_free(&batch->ids);
    batch->ids.size = batch->ends.size = 0;
    for (size_t i = 0; i < TKM_DOCUMENT_COLUMN_COUNT; i++) batch->columns[i].size = 0;
    batch->removed.size = 0;
    batch->counted = (tkm_tally){0};
}

void tkm_token_batch_free(tkm_token_batch *batch) {
    tkm_buffer_free(&batch->ids);
    free(batch->ends.data);
    for (size_t i = 0; i < TKM_DOCUMENT_COLUMN_COUNT; i++) free(batch->columns[i].data);
    free(batch->removed.data);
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
    tkm_tally_merge(tally, &batch->counted);
    tally->documents += batch->ends.size;
    tally->tokens += tkm_token_batch_tokens(batch);
}
