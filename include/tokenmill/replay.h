/** Batches that a trainer recorded with torch.save, as samples or as they were.
 *
 *  A recording is a list with one entry per step. An entry is a batch (a dict of stacked tensors)
 *  or a list with one batch per rank. Samples are numbered by step, then rank, then row. */
#ifndef TOKENMILL_REPLAY_H
#define TOKENMILL_REPLAY_H

#include "tokenmill/torch_file.h"

/** An open recording. It is immutable, so any number of threads may share it. Its tensors are
 *  views of a read-only mapping: copy one before handing it to code that may write to it. */
typedef struct tkm_replay tkm_replay;

/** How 3-D `position_ids` are read when they fit both ways, that is, when R equals B. */
typedef enum tkm_position_layout {
    TKM_POSITIONS_AUTO, /**< As [R, B, S], with a warning. */
    TKM_POSITIONS_RBS,
    TKM_POSITIONS_BRS
} tkm_position_layout;

typedef struct tkm_replay_options {
    size_t struct_size;
    /** The ids that stand for image and video patches in `input_ids`, for batches that have no
     *  `mm_token_type_ids` to show which sample owns which grid. 0 means unknown. */
    uint32_t image_token_id, video_token_id;
    tkm_position_layout position_layout;
    /** Not 0: pixels that cannot be assigned to samples fail tkm_replay_sample(), not opening. */
    uint32_t batches_suffice;
    /** Told once, while opening, which keys the samples leave out. May be NULL. */
    tkm_warning_fn warn;
    void *warn_context;
} tkm_replay_options;
#define TKM_REPLAY_OPTIONS_INIT                                                                    \
    { sizeof(tkm_replay_options) }

/** Checks every batch. Of the tensors' data it reads only grids, and the tokens that place them.
 *  Keeps no argument; `options` may be NULL. On failure `*out` is NULL. */
TKM_API tkm_status tkm_replay_open(const char *path, const tkm_replay_options *options,
                                   tkm_replay **out, tkm_error *error);
TKM_API void tkm_replay_free(tkm_replay *replay);

/** Appends a JSON object: `steps`, `min_ranks`, `max_ranks`, `batches`, `samples`, `tokens`, `keys`
 *  (each with `name`, its `first` value in words, and the number of `batches` that have it) and
 *  `left_out` (the names of keys that samples lack). */
TKM_API tkm_status tkm_replay_describe(const tkm_replay *replay, tkm_buffer *json,
                                       tkm_error *error);

/* Batches, with every recorded key. */

TKM_API size_t tkm_replay_step_count(const tkm_replay *replay);

/** 1 for a step that is a single batch; 0 past the last step. */
TKM_API size_t tkm_replay_rank_count(const tkm_replay *replay, size_t step);

/** `*out` is a dict that lasts as long as `replay`. TKM_ERR_NOT_FOUND if there is no such batch. */
TKM_API tkm_status tkm_replay_batch(const tkm_replay *replay, size_t step, size_t rank,
                                    const tkm_value **out, tkm_error *error);

/* Samples. */

typedef struct tkm_sample tkm_sample;

TKM_API uint64_t tkm_replay_sample_count(const tkm_replay *replay);

/** `replay` must outlive `*out`. TKM_ERR_NOT_FOUND past the last sample. */
TKM_API tkm_status tkm_replay_sample(const tkm_replay *replay, uint64_t index, tkm_sample **out,
                                     tkm_error *error);
TKM_API void tkm_sample_free(tkm_sample *sample);

/** A dict that lasts as long as `sample`. All are tensors but the integer `num_items_in_batch`. */
TKM_API const tkm_value *tkm_sample_fields(const tkm_sample *sample);
TKM_API size_t tkm_sample_step(const tkm_sample *sample);
TKM_API size_t tkm_sample_rank(const tkm_sample *sample);

/** Appends the sample's `input_ids`. One that is no token id is TKM_ERR_FORMAT. */
TKM_API tkm_status tkm_sample_ids(const tkm_sample *sample, tkm_ids *ids, tkm_error *error);

/** How the samples' values for one key become a batch again. */
typedef enum tkm_collation {
    TKM_COLLATE_STACK,        /**< Along a new first axis. Every sample must have the key. */
    TKM_COLLATE_STACK_SECOND, /**< Likewise, along a new second axis. */
    TKM_COLLATE_CONCATENATE,  /**< Along the first axis, of those samples that have the key. */
    TKM_COLLATE_SUM
} tkm_collation;

/** For `sample_count` samples whose values for `key` have `dimensions` axes each. */
TKM_API tkm_collation tkm_replay_collation(const tkm_replay *replay, const char *key,
                                           size_t dimensions, size_t sample_count);

/* Whole recordings. */

/** Finds the first difference: over every key of every batch, and sample by sample from the first
 *  step at which the numbers of ranks or the batch sizes differ. Appends a JSON object with
 * `equal`, `message` (one line) and `by` ("batch" or "sample"); and, as far as they apply to a
 * difference, `step`, `rank`, `sample`, `key`, `position`, and the values `first` and `second` in
 * words. */
TKM_API tkm_status tkm_replay_compare(const tkm_replay *first, const tkm_replay *second,
                                      bool *equal, tkm_buffer *json, tkm_error *error);

/** Told about how many of the recording's bytes are done. Returning false cancels the work. */
typedef bool (*tkm_replay_progress_fn)(void *context, uint64_t done, uint64_t total);

/** Writes each batch to FOLDER/step-000000-rank-000.safetensors, with values that are no tensors as
 *  JSON in its metadata. The folder appears whole or not at all; one that holds anything already
 *  is TKM_ERR_EXISTS. `progress` may be NULL. */
TKM_API tkm_status tkm_replay_export(const tkm_replay *replay, const char *folder,
                                     tkm_replay_progress_fn progress, void *context,
                                     tkm_error *error);

#endif
