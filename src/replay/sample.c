/* Cutting one sample from its batch, and the rules that put samples together again. */
#include <inttypes.h>
#include <stdlib.h>

#include "replay/replay.h"

enum { IGNORED_LABEL = -100 };

struct tkm_sample {
    const tkm_replay *replay;
    const tkm_recorded_batch *batch;
    tkm_value dict;
    tkm_container container;
    tkm_value items[2 * TKM_FIELD_COUNT];
    tkm_tensor_slice slices[TKM_FIELD_COUNT];
};

uint64_t tkm_replay_sample_count(const tkm_replay *replay) {
    return replay->sample_count;
}

static const tkm_recorded_batch *batch_of(const tkm_replay *replay, uint64_t sample) {
    size_t low = 0;
    size_t high = replay->batches.size;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (replay->batches.data[middle].first_sample <= sample)
            low = middle;
        else
            high = middle;
    }
    return &replay->batches.data[low];
}

static void put(tkm_sample *sample, tkm_field field, tkm_value value) {
    sample->items[sample->container.size++] = tkm_value_of_string(tkm_field_names[field]);
    sample->items[sample->container.size++] = value;
}

static void put_slice(tkm_sample *sample, tkm_field field) {
    put(sample, field, (tkm_value){TKM_VALUE_TENSOR, .tensor = &sample->slices[field].tensor});
}

static void put_row(tkm_sample *sample, tkm_field field, size_t axis, uint64_t row) {
    const tkm_tensor *whole = tkm_recorded_batch_tensor(sample->batch, field);
    if (!whole) return;
    tkm_tensor_slice_select(&sample->slices[field], whole, axis, row);
    put_slice(sample, field);
}

static void put_rows(tkm_sample *sample, tkm_field field, uint64_t begin, uint64_t end) {
    const tkm_tensor *whole = tkm_recorded_batch_tensor(sample->batch, field);
    tkm_tensor_slice_rows(&sample->slices[field], whole, begin, end - begin);
    put_slice(sample, field);
}

static void fill(tkm_sample *sample, uint64_t row) {
    const tkm_recorded_batch *batch = sample->batch;
    put_row(sample, TKM_FIELD_INPUT_IDS, 0, row);
    put_row(sample, TKM_FIELD_LABELS, 0, row);
    if (batch->fields[TKM_FIELD_ITEM_COUNT]) {
        const tkm_tensor *labels = &sample->slices[TKM_FIELD_LABELS].tensor.view;
        uint64_t items = tkm_tensor_elements(labels) - tkm_view_count_equal(labels, IGNORED_LABEL);
        put(sample, TKM_FIELD_ITEM_COUNT,
            (tkm_value){TKM_VALUE_INTEGER, .integer = (int64_t)items});
    }
    put_row(sample, TKM_FIELD_ATTENTION_MASK, 0, row);
    put_row(sample, TKM_FIELD_TOKEN_TYPES, 0, row);
    put_row(sample, TKM_FIELD_POSITIONS, batch->position_axis, row);
    for (size_t i = 0; i < TKM_MEDIUM_COUNT; i++) {
        const tkm_cut *cuts = batch->cuts[i];
        if (!cuts || cuts[row].grid == cuts[row + 1].grid) continue;
        put_rows(sample, tkm_media[i].pixels, cuts[row].row, cuts[row + 1].row);
        put_rows(sample, tkm_media[i].grids, cuts[row].grid, cuts[row + 1].grid);
    }
}

tkm_status tkm_replay_sample(const tkm_replay *replay, uint64_t index, tkm_sample **out,
                             tkm_error *error) {
    *out = NULL;
    if (replay->samples_status != TKM_OK)
        return tkm_fail(error, replay->samples_status, "%s", replay->samples_error.message);
    if (index >= replay->sample_count)
        return tkm_fail(error, TKM_ERR_NOT_FOUND,
                        "%s: there is no sample %" PRIu64 "; it has %" PRIu64 ", counted from 0",
                        replay->file->path, index, replay->sample_count);
    tkm_sample *sample = calloc(1, sizeof *sample);
    if (!sample) return tkm_fail_memory(error);
    sample->replay = replay;
    sample->batch = batch_of(replay, index);
    sample->container.items = sample->items;
    sample->dict = (tkm_value){TKM_VALUE_DICT, .container = &sample->container};
    fill(sample, index - sample->batch->first_sample);
    *out = sample;
    return TKM_OK;
}

void tkm_sample_free(tkm_sample *sample) {
    free(sample);
}

const tkm_value *tkm_sample_fields(const tkm_sample *sample) {
    return &sample->dict;
}

size_t tkm_sample_step(const tkm_sample *sample) {
    return sample->batch->step;
}

size_t tkm_sample_rank(const tkm_sample *sample) {
    return sample->batch->rank;
}

tkm_status tkm_sample_ids(const tkm_sample *sample, tkm_ids *ids, tkm_error *error) {
    const tkm_tensor *row = &sample->slices[TKM_FIELD_INPUT_IDS].tensor.view;
    uint64_t count = tkm_tensor_elements(row);
    TKM_TRY(TKM_RESERVE(ids, count, error));
    for (uint64_t i = 0; i < count; i++) {
        double id;
        if (!tkm_view_number(row, i, &id) || !(id >= 0 && id < TKM_NO_ID) || id != (uint32_t)id) {
            tkm_status status = tkm_fail_in(sample->batch, TKM_FIELD_INPUT_IDS, error,
                                            "position %" PRIu64 " holds no token id", i);
            tkm_error_prefix(error, "%s", sample->replay->file->path);
            return status;
        }
        ids->data[ids->size + i] = (uint32_t)id;
    }
    ids->size += count;
    return TKM_OK;
}

/* One recording can have both layouts: where R equals B, as in a short last batch, [B, R, S] is
 * read as [R, B, S]. So batches of the size in question decide, if there are any. */
static size_t position_axis_for(const tkm_replay *replay, size_t sample_count) {
    const tkm_recorded_batch *first = NULL;
    for (size_t i = 0; i < replay->batches.size; i++) {
        const tkm_recorded_batch *batch = &replay->batches.data[i];
        const tkm_tensor *positions = tkm_recorded_batch_tensor(batch, TKM_FIELD_POSITIONS);
        if (!positions || positions->rank != 3) continue;
        if (batch->size == sample_count) return batch->position_axis;
        if (!first) first = batch;
    }
    return first ? first->position_axis : 1;
}

tkm_collation tkm_replay_collation(const tkm_replay *replay, const char *key, size_t dimensions,
                                   size_t sample_count) {
    tkm_field field = 0;
    while (field < TKM_FIELD_COUNT && strcmp(key, tkm_field_names[field]) != 0) field++;
    switch (field) {
    case TKM_FIELD_ITEM_COUNT: return TKM_COLLATE_SUM;
    case TKM_FIELD_IMAGE_PIXELS:
    case TKM_FIELD_IMAGE_GRIDS:
    case TKM_FIELD_VIDEO_PIXELS:
    case TKM_FIELD_VIDEO_GRIDS: return TKM_COLLATE_CONCATENATE;
    default: break;
    }
    bool is_rotary = field == TKM_FIELD_POSITIONS && dimensions == 2;
    return is_rotary && position_axis_for(replay, sample_count) == 1 ? TKM_COLLATE_STACK_SECOND
                                                                     : TKM_COLLATE_STACK;
}
