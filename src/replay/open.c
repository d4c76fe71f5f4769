/* Opening a recording, and handing out its batches. */
#include <stdlib.h>

#include "base/options.h"
#include "base/resident.h"
#include "replay/replay.h"

enum { MAX_KEYS = 1024 };

void tkm_replay_passed(const tkm_replay *replay, size_t batch_index) {
    size_t stretches = replay->file->mapped.size / (32 * TKM_MIB) + 1;
    size_t stretch = replay->batches.size / stretches + 1;
    if ((batch_index + 1) % stretch == 0) tkm_resident_release(replay->file->mapped);
}

static tkm_status note_key(tkm_replay *replay, const tkm_recorded_batch *batch, size_t index,
                           tkm_error *error) {
    const tkm_value *key = tkm_value_key(batch->dict, index);
    const tkm_value *value = tkm_value_item(batch->dict, index);
    size_t at = 0;
    while (at < replay->keys.size && tkm_value_order(replay->keys.data[at].key, key) != 0) at++;
    if (at == MAX_KEYS) {
        tkm_error_format(error, "the batches have more than %d different keys; record fewer",
                         MAX_KEYS);
        tkm_recorded_batch_blame(batch, NULL, error);
        return TKM_ERR_LIMIT;
    }
    if (at == replay->keys.size)
        TKM_TRY(TKM_PUSH(&replay->keys, error, (tkm_recorded_key){key, value}));
    tkm_recorded_key *recorded = &replay->keys.data[at];
    if (recorded->first_value->kind == TKM_VALUE_NONE) recorded->first_value = value;
    recorded->batches++;
    bool is_lost = value->kind != TKM_VALUE_NONE;
    for (size_t field = 0; field < TKM_FIELD_COUNT; field++)
        if (batch->fields[field] == value) is_lost = false;
    if (is_lost) recorded->is_left_out = true;
    return TKM_OK;
}

static tkm_status add_batch(tkm_replay *replay, tkm_recorded_batch batch, tkm_error *error) {
    TKM_TRY(tkm_recorded_batch_read(&batch, replay->options.position_layout, error));
    for (size_t i = 0; i < tkm_value_count(batch.dict); i++)
        TKM_TRY(note_key(replay, &batch, i, error));
    batch.first_sample = replay->sample_count;
    replay->sample_count += batch.size;
    return TKM_PUSH(&replay->batches, error, batch);
}

static tkm_status add_step(tkm_replay *replay, size_t step, tkm_error *error) {
    const tkm_value *entry = tkm_value_item(&replay->file->root, step);
    if (!tkm_value_is_sequence(entry))
        return add_batch(replay, (tkm_recorded_batch){entry, step}, error);
    if (tkm_value_count(entry) == 0)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "entry %zu: it is an empty list; record one batch for each rank", step);
    for (size_t rank = 0; rank < tkm_value_count(entry); rank++)
        TKM_TRY(add_batch(
            replay, (tkm_recorded_batch){tkm_value_item(entry, rank), step, rank, true}, error));
    return TKM_OK;
}

static tkm_status add_steps(tkm_replay *replay, tkm_error *error) {
    const tkm_value *root = &replay->file->root;
    if (!tkm_value_is_sequence(root))
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "it holds %s, not a list of batches; save even a single batch as [batch]",
                        tkm_phrase_of_value(root).text);
    if (tkm_value_count(root) == 0)
        return tkm_fail(error, TKM_ERR_FORMAT, "it holds an empty list; record at least one batch");
    for (size_t step = 0; step < tkm_value_count(root); step++) {
        TKM_TRY(TKM_PUSH(&replay->step_starts, error, replay->batches.size));
        TKM_TRY(add_step(replay, step, error));
    }
    return TKM_PUSH(&replay->step_starts, error, replay->batches.size);
}

static tkm_status assign_pixels(tkm_replay *replay, tkm_error *error) {
    for (size_t i = 0; i < replay->batches.size; i++) {
        TKM_TRY(tkm_recorded_batch_assign_pixels(&replay->batches.data[i], &replay->options,
                                                 &replay->arena, error));
        tkm_replay_passed(replay, i);
    }
    return TKM_OK;
}

/* One recording has one layout, so a batch that fits one way settles those that fit both. */
static void settle_position_layout(tkm_replay *replay) {
    tkm_position_layout *layout = &replay->options.position_layout;
    for (size_t i = 0; *layout == TKM_POSITIONS_AUTO && i < replay->batches.size; i++) {
        const tkm_recorded_batch *batch = &replay->batches.data[i];
        const tkm_tensor *positions = tkm_recorded_batch_tensor(batch, TKM_FIELD_POSITIONS);
        if (positions && positions->rank == 3 && !tkm_recorded_batch_positions_fit_both_ways(batch))
            *layout = batch->position_axis == 0 ? TKM_POSITIONS_BRS : TKM_POSITIONS_RBS;
    }
    for (size_t i = 0; *layout == TKM_POSITIONS_BRS && i < replay->batches.size; i++)
        if (tkm_recorded_batch_positions_fit_both_ways(&replay->batches.data[i]))
            replay->batches.data[i].position_axis = 0;
}

static void give_warnings(const tkm_replay *replay) {
    const tkm_replay_options *options = &replay->options;
    const char *path = replay->file->path;
    tkm_error keys = {""};
    tkm_replay_list_left_out(replay, &keys);
    if (keys.message[0])
        tkm_warn(options->warn, options->warn_context,
                 "%s: samples leave out %s; whole batches keep every key", path, keys.message);
    if (options->position_layout != TKM_POSITIONS_AUTO) return;
    for (size_t i = 0; i < replay->batches.size; i++) {
        const tkm_recorded_batch *batch = &replay->batches.data[i];
        if (batch->size < 2 || !tkm_recorded_batch_positions_fit_both_ways(batch)) continue;
        tkm_warn(options->warn, options->warn_context,
                 "%s: entry %zu: position_ids could be [R, B, S] or [B, R, S], and are read as "
                 "[R, B, S]; the position layout (--position-layout) settles it",
                 path, batch->step);
        return;
    }
}

static tkm_status load(tkm_replay *replay, const char *path, const tkm_replay_options *options,
                       tkm_error *error) {
    TKM_TRY(tkm_options_copy(&replay->options, sizeof replay->options, options, error));
    if (replay->options.position_layout > TKM_POSITIONS_BRS)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "position_layout is not a tkm_position_layout");
    TKM_TRY(tkm_torch_file_open(path, &replay->file, error));
    tkm_status status = add_steps(replay, error);
    if (status != TKM_OK) {
        tkm_error_prefix(error, "%s", path);
        return status;
    }
    settle_position_layout(replay);
    status = replay->samples_status = assign_pixels(replay, &replay->samples_error);
    tkm_error_prefix(&replay->samples_error, "%s", path);
    if (status != TKM_OK && !(status == TKM_ERR_FORMAT && replay->options.batches_suffice))
        return tkm_fail(error, status, "%s", replay->samples_error.message);
    give_warnings(replay);
    return TKM_OK;
}

tkm_status tkm_replay_open(const char *path, const tkm_replay_options *options, tkm_replay **out,
                           tkm_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    tkm_status status = load(*out, path, options, error);
    if (status != TKM_OK) {
        tkm_replay_free(*out);
        *out = NULL;
    }
    return status;
}

void tkm_replay_free(tkm_replay *replay) {
    if (!replay) return;
    tkm_torch_file_free(replay->file);
    tkm_arena_free(&replay->arena);
    free(replay->batches.data);
    free(replay->step_starts.data);
    free(replay->keys.data);
    free(replay);
}

size_t tkm_replay_step_count(const tkm_replay *replay) {
    return replay->step_starts.size - 1;
}

size_t tkm_replay_rank_count(const tkm_replay *replay, size_t step) {
    if (step >= tkm_replay_step_count(replay)) return 0;
    return replay->step_starts.data[step + 1] - replay->step_starts.data[step];
}

tkm_status tkm_replay_batch(const tkm_replay *replay, size_t step, size_t rank,
                            const tkm_value **out, tkm_error *error) {
    *out = NULL;
    size_t ranks = tkm_replay_rank_count(replay, step);
    if (ranks == 0)
        return tkm_fail(error, TKM_ERR_NOT_FOUND, "%s: there is no step %zu; the last is %zu",
                        replay->file->path, step, tkm_replay_step_count(replay) - 1);
    if (rank >= ranks)
        return tkm_fail(error, TKM_ERR_NOT_FOUND,
                        "%s: entry %zu: there is no rank %zu; the last is %zu", replay->file->path,
                        step, rank, ranks - 1);
    *out = replay->batches.data[replay->step_starts.data[step] + rank].dict;
    return TKM_OK;
}
