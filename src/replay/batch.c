/* Which of a batch's keys its samples get, and along which axis. */
#include <inttypes.h>

#include "replay/replay.h"

enum { MAX_BATCH_SIZE = 1 << 20 };

const char *const tkm_field_names[TKM_FIELD_COUNT] = {
    [TKM_FIELD_INPUT_IDS] = "input_ids",
    [TKM_FIELD_LABELS] = "labels",
    [TKM_FIELD_ITEM_COUNT] = "num_items_in_batch",
    [TKM_FIELD_ATTENTION_MASK] = "attention_mask",
    [TKM_FIELD_TOKEN_TYPES] = "mm_token_type_ids",
    [TKM_FIELD_POSITIONS] = "position_ids",
    [TKM_FIELD_IMAGE_PIXELS] = "pixel_values",
    [TKM_FIELD_IMAGE_GRIDS] = "image_grid_thw",
    [TKM_FIELD_VIDEO_PIXELS] = "pixel_values_videos",
    [TKM_FIELD_VIDEO_GRIDS] = "video_grid_thw",
};

const tkm_medium tkm_media[TKM_MEDIUM_COUNT] = {
    [TKM_IMAGES] = {"image", TKM_FIELD_IMAGE_PIXELS, TKM_FIELD_IMAGE_GRIDS, 1},
    [TKM_VIDEOS] = {"video", TKM_FIELD_VIDEO_PIXELS, TKM_FIELD_VIDEO_GRIDS, 2},
};

void tkm_recorded_batch_blame(const tkm_recorded_batch *batch, const char *key, tkm_error *error) {
    const tkm_value name = tkm_value_of_string(key ? key : "");
    const tkm_value_path entry = {NULL, NULL, batch->step};
    const tkm_value_path rank = {&entry, NULL, batch->rank};
    const tkm_value_path *whole = batch->in_rank_list ? &rank : &entry;
    const tkm_value_path field = {whole, &name};
    tkm_value_path_blame(key ? &field : whole, error);
}

static bool has_rank(const tkm_value *value, size_t least, size_t most) {
    const tkm_tensor *tensor = value ? tkm_value_tensor(value) : NULL;
    return tensor && tensor->rank >= least && tensor->rank <= most;
}

static tkm_status require_tensor(const tkm_recorded_batch *batch, tkm_field field,
                                 size_t least_rank, tkm_error *error) {
    const tkm_value *value = batch->fields[field];
    if (has_rank(value, least_rank, SIZE_MAX)) return TKM_OK;
    if (value)
        return tkm_fail_in(batch, field, error,
                           "it is %s; record a stacked tensor [B, S], as a collator returns it",
                           tkm_phrase_of_value(value).text);
    tkm_error_format(error, "the key '%s' is missing; the batch has", tkm_field_names[field]);
    size_t count = tkm_value_count(batch->dict);
    for (size_t i = 0; i < TKM_MIN(count, (size_t)16); i++)
        tkm_error_append(error, "%s %s", i ? "," : "",
                         tkm_phrase_of_value(tkm_value_key(batch->dict, i)).text);
    if (count == 0) tkm_error_append(error, " no keys");
    tkm_recorded_batch_blame(batch, NULL, error);
    return TKM_ERR_FORMAT;
}

static tkm_status require_rows(const tkm_recorded_batch *batch, tkm_field field, tkm_error *error) {
    const tkm_tensor *tensor = tkm_recorded_batch_tensor(batch, field);
    if (!tensor || tensor->shape[0] == batch->size) return TKM_OK;
    return tkm_fail_in(batch, field, error,
                       "its shape is %s, but input_ids has %" PRIu64 " rows; it needs as many",
                       tkm_phrase_of_numbers(tensor->shape, tensor->rank).text, batch->size);
}

bool tkm_recorded_batch_positions_fit_both_ways(const tkm_recorded_batch *batch) {
    const tkm_tensor *positions = tkm_recorded_batch_tensor(batch, TKM_FIELD_POSITIONS);
    return positions && positions->rank == 3 && positions->shape[0] == positions->shape[1];
}

static tkm_status find_position_axis(tkm_recorded_batch *batch, tkm_position_layout layout,
                                     tkm_error *error) {
    const tkm_value *value = batch->fields[TKM_FIELD_POSITIONS];
    if (!value) return TKM_OK;
    if (has_rank(value, 2, 3)) {
        const tkm_tensor *positions = tkm_value_tensor(value);
        bool fits_first = positions->shape[0] == batch->size;
        bool fits_second = positions->rank == 3 && positions->shape[1] == batch->size;
        batch->position_axis = fits_second && !(fits_first && layout == TKM_POSITIONS_BRS);
        if (fits_first || fits_second) return TKM_OK;
    }
    return tkm_fail_in(batch, TKM_FIELD_POSITIONS, error,
                       "it is %s, but must be [B, S], [R, B, S] or [B, R, S] with B = %" PRIu64,
                       tkm_phrase_of_value(value).text, batch->size);
}

static void find_fields(tkm_recorded_batch *batch) {
    const tkm_value **fields = batch->fields;
    for (size_t i = 0; i < TKM_FIELD_COUNT; i++) {
        const tkm_value *value = tkm_value_find(batch->dict, tkm_field_names[i]);
        /* The count is made anew for each sample, so the key alone asks for it. */
        bool counts = value && (value->kind != TKM_VALUE_NONE || i == TKM_FIELD_ITEM_COUNT);
        fields[i] = counts ? value : NULL;
    }
    for (size_t i = TKM_FIELD_ATTENTION_MASK; i <= TKM_FIELD_TOKEN_TYPES; i++)
        if (!has_rank(fields[i], 2, 2)) fields[i] = NULL;
    for (const tkm_medium *medium = tkm_media; medium < tkm_media + TKM_MEDIUM_COUNT; medium++)
        if (!has_rank(fields[medium->pixels], 1, SIZE_MAX) ||
            !has_rank(fields[medium->grids], 2, 2))
            fields[medium->pixels] = fields[medium->grids] = NULL;
}

tkm_status tkm_recorded_batch_read(tkm_recorded_batch *batch, tkm_position_layout layout,
                                   tkm_error *error) {
    if (batch->dict->kind != TKM_VALUE_DICT) {
        tkm_error_format(error, "it is %s; record a dict of tensors, or a list of one per rank",
                         tkm_phrase_of_value(batch->dict).text);
        tkm_recorded_batch_blame(batch, NULL, error);
        return TKM_ERR_FORMAT;
    }
    find_fields(batch);
    TKM_TRY(require_tensor(batch, TKM_FIELD_INPUT_IDS, 2, error));
    TKM_TRY(require_tensor(batch, TKM_FIELD_LABELS, 1, error));
    batch->size = tkm_value_tensor(batch->fields[TKM_FIELD_INPUT_IDS])->shape[0];
    if (batch->size > MAX_BATCH_SIZE)
        return tkm_fail_in(batch, TKM_FIELD_INPUT_IDS, error,
                           "it has %" PRIu64 " rows; record batches of at most %d", batch->size,
                           MAX_BATCH_SIZE);
    TKM_TRY(require_rows(batch, TKM_FIELD_LABELS, error));
    TKM_TRY(require_rows(batch, TKM_FIELD_ATTENTION_MASK, error));
    TKM_TRY(require_rows(batch, TKM_FIELD_TOKEN_TYPES, error));
    return find_position_axis(batch, layout, error);
}
