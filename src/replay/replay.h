/* An open recording: its batches, each with what is needed to cut samples from it. */
#ifndef TKM_REPLAY_REPLAY_H
#define TKM_REPLAY_REPLAY_H

#include "base/json_out.h"
#include "store/torch_load.h"
#include "store/torch_view.h"
#include "tokenmill/replay.h"

/* The keys that samples can have, in their order. */
typedef enum tkm_field {
    TKM_FIELD_INPUT_IDS,
    TKM_FIELD_LABELS,
    TKM_FIELD_ITEM_COUNT,
    TKM_FIELD_ATTENTION_MASK,
    TKM_FIELD_TOKEN_TYPES,
    TKM_FIELD_POSITIONS,
    TKM_FIELD_IMAGE_PIXELS,
    TKM_FIELD_IMAGE_GRIDS,
    TKM_FIELD_VIDEO_PIXELS,
    TKM_FIELD_VIDEO_GRIDS,
    TKM_FIELD_COUNT
} tkm_field;

extern const char *const tkm_field_names[TKM_FIELD_COUNT];

typedef struct tkm_medium {
    const char *noun;
    tkm_field pixels, grids;
    int32_t token_type; /* Its mark in `mm_token_type_ids`. */
} tkm_medium;

enum { TKM_IMAGES, TKM_VIDEOS, TKM_MEDIUM_COUNT };
extern const tkm_medium tkm_media[TKM_MEDIUM_COUNT];

/* Where a sample's grids and rows of pixels begin, and those of the sample before it end. */
typedef struct tkm_cut {
    uint64_t grid, row;
} tkm_cut;

typedef struct tkm_recorded_batch {
    const tkm_value *dict;
    size_t step, rank;
    bool in_rank_list;
    uint64_t first_sample, size;
    const tkm_value *fields[TKM_FIELD_COUNT]; /* NULL where samples do not get the key. */
    size_t position_axis;                     /* The axis of `position_ids` that counts samples. */
    const tkm_cut *cuts[TKM_MEDIUM_COUNT];    /* `size` + 1 of them, or NULL. */
} tkm_recorded_batch;

typedef struct tkm_recorded_key {
    const tkm_value *key, *first_value;
    size_t batches;
    bool is_left_out;
} tkm_recorded_key;

struct tkm_replay {
    tkm_torch_file *file;
    tkm_replay_options options;
    tkm_arena arena;
    TKM_ARRAY(tkm_recorded_batch) batches;
    TKM_ARRAY(size_t) step_starts; /* Each step's first batch, then the number of batches. */
    TKM_ARRAY(tkm_recorded_key) keys;
    uint64_t sample_count;
    tkm_status samples_status; /* Why there are no samples, where batches suffice. */
    tkm_error samples_error;
};

/* NULL where samples do not get the key. */
static inline const tkm_tensor *tkm_recorded_batch_tensor(const tkm_recorded_batch *batch,
                                                          tkm_field field) {
    return batch->fields[field] ? tkm_value_tensor(batch->fields[field]) : NULL;
}

/* Fills `size`, `fields` and `position_axis` from the dict. */
tkm_status tkm_recorded_batch_read(tkm_recorded_batch *batch, tkm_position_layout layout,
                                   tkm_error *error);

/* Whether `position_ids` could be read along either of their first two axes. */
bool tkm_recorded_batch_positions_fit_both_ways(const tkm_recorded_batch *batch);

/* Fills `cuts`. */
tkm_status tkm_recorded_batch_assign_pixels(tkm_recorded_batch *batch,
                                            const tkm_replay_options *options, tkm_arena *arena,
                                            tkm_error *error);

/* Puts the batch's entry, its rank, and `key` unless that is NULL, before the message. */
void tkm_recorded_batch_blame(const tkm_recorded_batch *batch, const char *key, tkm_error *error);

#define tkm_fail_in(batch, field, error, ...)                                                      \
    (tkm_error_format(error, __VA_ARGS__),                                                         \
     tkm_recorded_batch_blame(batch, tkm_field_names[field], error), (tkm_status)TKM_ERR_FORMAT)

/* For a pass over the batches in order: keeps the pages that it has read from piling up. */
void tkm_replay_passed(const tkm_replay *replay, size_t batch_index);

/* Appends the keys that samples leave out, separated by commas. */
void tkm_replay_list_left_out(const tkm_replay *replay, tkm_error *message);

/* A key as a JSON string: itself if it is valid text, else in words. NULL if memory runs out. */
json_t *tkm_replay_key_name(const tkm_value *key);

#endif
