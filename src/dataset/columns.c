#include "dataset/columns.h"

#include <stddef.h>
#include <stdlib.h>

#include "dataset/closing.h"
#include "dataset/labels.h"
#include "dataset/sequences.h"

static tkm_status write_mask(const tkm_closing_batch *batch, tkm_extent extent, uint64_t offset,
                             tkm_error *error) {
    return tkm_output_fill(batch->shard->data, offset, tkm_closing_count(batch, extent), 1, error);
}

static tkm_status write_labels(const tkm_closing_batch *batch, tkm_extent extent, uint64_t offset,
                               tkm_error *error) {
    (void)extent;
    return tkm_labels_write(batch, offset, error);
}

static tkm_status write_lengths(const tkm_closing_batch *batch, tkm_extent extent, uint64_t offset,
                                tkm_error *error) {
    tkm_sequence_block block;
    uint32_t lengths[TKM_COUNT(block.items)];
    for (uint64_t done = 0, all = tkm_closing_count(batch, extent); done < all;
         done += TKM_COUNT(lengths)) {
        TKM_TRY(tkm_sequences_load(batch->shard, batch->first.sequence + done, &block, error));
        size_t count = TKM_MIN(all - done, block.count);
        for (size_t i = 0; i < count; i++) lengths[i] = block.items[i].length;
        TKM_TRY(tkm_output_write(batch->shard->data, offset + 4 * done, lengths, 4 * count, error));
    }
    return TKM_OK;
}

/* Gathers one third of each pair's row. */
static tkm_status write_third(const tkm_closing_batch *batch, tkm_extent extent, uint64_t offset,
                              tkm_error *error) {
    const tkm_shard *shard = batch->shard;
    size_t id_size = tkm_id_type_size(shard->layout->id_type);
    size_t size = tkm_closing_count(batch, TKM_PER_TOKEN) * id_size;
    char *ids = malloc(size + 1);
    if (!ids) return tkm_fail_memory(error);
    tkm_status status = tkm_file_read_at(&shard->scratch[TKM_SCRATCH_IDS],
                                         batch->first.token * id_size, ids, size, error);
    const uint32_t *places = batch->offsets[extent];
    for (size_t row = 0; row < batch->rows && status == TKM_OK; row++) {
        size_t from = batch->offsets[TKM_PER_TOKEN][row];
        for (size_t before = TKM_PER_PROMPT_TOKEN; before < extent; before++)
            from += batch->offsets[before][row + 1] - batch->offsets[before][row];
        memmove(ids + places[row] * id_size, ids + from * id_size,
                (places[row + 1] - places[row]) * id_size);
    }
    if (status == TKM_OK)
        status = tkm_output_write(shard->data, offset, ids, places[batch->rows] * id_size, error);
    free(ids);
    return status;
}

#define WITH(name) offsetof(tkm_dataset_layout, name)

// clang-format off
const tkm_column_kind tkm_column_kinds[TKM_COLUMN_ROLES] = {
    [TKM_COLUMN_IDS] = {"input_ids", .holds = TKM_HOLDS_IDS},
    [TKM_COLUMN_MASK] = {"attention_mask", WITH(attention_mask), TKM_PER_TOKEN, TKM_ID_INT8, .write = write_mask},
    [TKM_COLUMN_LABELS] = {"labels", WITH(labels), .holds = TKM_HOLDS_LABELS, write_labels},
    [TKM_COLUMN_LENGTHS] = {"seq_lengths", WITH(seq_lengths), TKM_PER_SEQUENCE, TKM_ID_INT32, .write = write_lengths},
    [TKM_COLUMN_PROMPT] = {"prompt_ids", WITH(pairs), TKM_PER_PROMPT_TOKEN, .holds = TKM_HOLDS_IDS, write_third},
    [TKM_COLUMN_CHOSEN] = {"chosen_ids", WITH(pairs), TKM_PER_CHOSEN_TOKEN, .holds = TKM_HOLDS_IDS, write_third},
    [TKM_COLUMN_REJECTED] = {"rejected_ids", WITH(pairs), TKM_PER_REJECTED_TOKEN, .holds = TKM_HOLDS_IDS, write_third}};
// clang-format on

tkm_dataset_columns tkm_dataset_columns_of(const tkm_dataset_layout *layout) {
    tkm_dataset_columns columns = {0};
    for (size_t role = 0; role < TKM_COLUMN_ROLES; role++) {
        const tkm_column_kind *kind = &tkm_column_kinds[role];
        bool is_there = role == TKM_COLUMN_IDS
                            ? !layout->pairs
                            : *(const bool *)((const char *)layout + kind->switch_offset);
        if (!is_there) continue;
        columns.names[columns.count] = kind->name;
        columns.types[columns.count] = kind->holds == TKM_HOLDS_IDS      ? layout->id_type
                                       : kind->holds == TKM_HOLDS_LABELS ? tkm_label_type(layout)
                                                                         : kind->type;
        columns.roles[columns.count++] = (tkm_column_role)role;
    }
    return columns;
}

void tkm_dataset_layout_add_column(tkm_dataset_layout *layout, const char *name) {
    for (size_t role = TKM_COLUMN_IDS + 1; role < TKM_COLUMN_ROLES; role++)
        if (strcmp(name, tkm_column_kinds[role].name) == 0)
            *(bool *)((char *)layout + tkm_column_kinds[role].switch_offset) = true;
}
