#include "pack/spill/spill.h"

#include <stdlib.h>

#include "base/folder.h"
#include "pack/spill/spill_chain.h"

static tkm_status open_file(tkm_file *file, const char *stem, const char *suffix,
                            tkm_file_mode mode, uint64_t needed, tkm_error *error) {
    char *path = tkm_format("%s.%s", stem, suffix);
    if (!path) return tkm_fail_memory(error);
    tkm_status status = tkm_file_open(file, path, mode, error);
    free(path);
    TKM_TRY(status);
    uint64_t size = 0;
    TKM_TRY(tkm_file_size(file, &size, error));
    if (size >= needed) return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH, "%s: was removed or cut short", file->path);
}

static tkm_status open_files(tkm_spill *spill, const char *stem, tkm_file_mode mode,
                             tkm_error *error) {
    TKM_TRY(open_file(&spill->ids, stem, "ids", mode, spill->size.tokens * spill->width, error));
    return open_file(&spill->index, stem, "index", mode,
                     spill->size.documents * sizeof(tkm_spill_entry), error);
}

tkm_status tkm_spill_open(tkm_spill *spill, const char *stem, size_t width, tkm_error *error) {
    spill->width = width;
    return open_files(spill, stem, TKM_FILE_UPDATE, error);
}

tkm_status tkm_spill_open_to_read(tkm_spill *spill, const char *stem, tkm_error *error) {
    tkm_status status = open_files(spill, stem, TKM_FILE_READ, error);
    if (status != TKM_OK) tkm_spill_close(spill);
    return status;
}

void tkm_spill_close(tkm_spill *spill) {
    tkm_file_close(&spill->ids);
    tkm_file_close(&spill->index);
    tkm_spill_chain_free(spill->chain);
    spill->chain = NULL;
}

tkm_status tkm_spill_sync(const tkm_spill *spill, tkm_error *error) {
    TKM_TRY(tkm_file_sync(&spill->ids, error));
    return tkm_file_sync(&spill->index, error);
}

tkm_status tkm_spill_remove(tkm_spill *spill, tkm_error *error) {
    TKM_TRY(tkm_path_remove(spill->ids.path, error));
    TKM_TRY(tkm_path_remove(spill->index.path, error));
    tkm_spill_close(spill);
    return TKM_OK;
}

tkm_status tkm_spill_read_index(const tkm_spill *spill, uint64_t first, size_t count,
                                tkm_spill_entry *entries, tkm_error *error) {
    if (spill->chain) return tkm_spill_chain_read_index(spill->chain, first, count, entries, error);
    return tkm_file_read_at(&spill->index, first * sizeof *entries, entries,
                            count * sizeof *entries, error);
}

tkm_status tkm_spill_read_ids(const tkm_spill *spill, uint64_t first, size_t count, char *ids,
                              tkm_error *error) {
    if (spill->chain) return tkm_spill_chain_read_ids(spill->chain, first, count, ids, error);
    return tkm_file_read_at(&spill->ids, first * spill->width, ids, count * spill->width, error);
}

tkm_status tkm_spill_fail_damaged(const tkm_spill *spill, tkm_error *error) {
    return tkm_fail(error, TKM_ERR_FORMAT, "%s: is damaged",
                    spill->chain ? "an index that a task has written" : spill->index.path);
}

tkm_status tkm_spill_start(const tkm_spill *spill, uint64_t document, uint64_t *token,
                           tkm_error *error) {
    tkm_spill_entry before = {0};
    if (document > 0) TKM_TRY(tkm_spill_read_index(spill, document - 1, 1, &before, error));
    *token = before.end;
    return TKM_OK;
}

tkm_status tkm_spill_count_before(const tkm_spill *spill, uint64_t token, uint64_t *documents,
                                  tkm_error *error) {
    uint64_t low = 0, high = spill->size.documents;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2, start = 0;
        TKM_TRY(tkm_spill_start(spill, middle, &start, error));
        if (start < token)
            low = middle + 1;
        else
            high = middle;
    }
    *documents = low;
    return TKM_OK;
}

/* The documents and ids of a batch that go to one spill. */
typedef struct portion {
    tkm_spill *spill;
    tkm_spill_size from, to; /* In the batch. */
    tkm_spill_size at;       /* In the spill. */
} portion;

typedef struct slot_state {
    TKM_ARRAY(portion) portions;
    tkm_spill_entries entries;
} slot_state;

static size_t spill_of(const tkm_partitioner *partitioner, const tkm_token_batch *batch,
                       size_t document) {
    return tkm_key_range(batch->keys.data[document] << partitioner->used_bits, partitioner->count);
}

static portion next_portion(const tkm_partitioner *partitioner, const tkm_token_batch *batch,
                            tkm_spill_size from) {
    if (partitioner->count == 1)
        return (portion){
            partitioner->spills, from, {batch->ends.size, tkm_token_batch_tokens(batch)}};
    size_t spill = spill_of(partitioner, batch, from.documents);
    size_t low = from.documents + 1, high = batch->ends.size;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spill_of(partitioner, batch, middle) == spill)
            low = middle + 1;
        else
            high = middle;
    }
    return (portion){&partitioner->spills[spill], from, {low, tkm_token_batch_start(batch, low)}};
}

static tkm_status place(void *context, tkm_slot *slot, tkm_error *error) {
    const tkm_token_batch *batch = &slot->batch;
    slot_state *state = slot->sink_state;
    state->portions.size = 0;
    tkm_spill_size done = {0};
    while (done.documents < batch->ends.size || done.tokens < tkm_token_batch_tokens(batch)) {
        portion next = next_portion(context, batch, done);
        next.at = next.spill->size;
        next.spill->size.documents += next.to.documents - done.documents;
        next.spill->size.tokens += next.to.tokens - done.tokens;
        TKM_TRY(TKM_PUSH(&state->portions, error, next));
        done = next.to;
    }
    return TKM_OK;
}

static tkm_status write_portion(const portion *part, const tkm_token_batch *batch,
                                tkm_spill_entries *entries, tkm_error *error) {
    size_t count = part->to.documents - part->from.documents, width = batch->width;
    TKM_TRY(TKM_RESERVE(entries, count, error));
    for (size_t i = 0, document = part->from.documents; i < count; i++, document++)
        entries->data[i] =
            (tkm_spill_entry){batch->ends.data[document] - part->from.tokens + part->at.tokens,
                              batch->keys.size > 0 ? batch->keys.data[document] : 0};
    TKM_TRY(tkm_file_write_at(&part->spill->index, part->at.documents * sizeof(tkm_spill_entry),
                              entries->data, count * sizeof(tkm_spill_entry), error));
    tkm_bytes ids = tkm_bytes_slice(tkm_buffer_bytes(&batch->ids), part->from.tokens * width,
                                    part->to.tokens * width);
    return tkm_file_write_at(&part->spill->ids, part->at.tokens * width, ids.data, ids.size, error);
}

static tkm_status write_portions(void *context, tkm_slot *slot, tkm_buffer *scratch,
                                 tkm_error *error) {
    (void)context, (void)scratch;
    slot_state *state = slot->sink_state;
    for (size_t i = 0; i < state->portions.size; i++)
        TKM_TRY(write_portion(&state->portions.data[i], &slot->batch, &state->entries, error));
    return TKM_OK;
}

static void free_state(void *memory) {
    slot_state *state = memory;
    free(state->portions.data);
    free(state->entries.data);
}

tkm_sink tkm_spill_sink(tkm_partitioner *partitioner) {
    static const tkm_sink_ops ops = {sizeof(slot_state), place, write_portions, free_state};
    return (tkm_sink){&ops, partitioner};
}
