/* Which sample owns which grid. A batch's pixels are one row per patch, grid after grid, and a grid
 * of (t, h, w) has t * h * w patches; nothing but the tokens says where a sample's grids end. */
#include <inttypes.h>
#include <stdlib.h>

#include "replay/replay.h"

typedef struct usage {
    uint64_t tokens, runs;
} usage;

typedef struct puzzle {
    const tkm_recorded_batch *batch;
    const tkm_medium *medium;
    const tkm_tensor *grids;
    uint64_t grid_count, patch_count;
    usage *of_sample; /* NULL if the batch does not show its tokens. */
    usage total;
    tkm_cut *cuts;
} puzzle;

/* 0 unless every side is a positive whole number and the product is plausible. */
static uint64_t patches_of(const tkm_tensor *grids, uint64_t grid) {
    const double most = 1e12;
    double patches = 1;
    for (uint64_t i = 0; i < grids->shape[1]; i++) {
        double side;
        if (!tkm_view_number(grids, grid * grids->shape[1] + i, &side) ||
            !(side >= 1 && side * patches <= most) || side != (double)(uint64_t)side)
            return 0;
        patches *= side;
    }
    return (uint64_t)patches;
}

static tkm_status count_patches(puzzle *p, uint64_t rows, tkm_error *error) {
    if (p->grid_count > 0 && p->grids->shape[1] != 3)
        return tkm_fail_in(p->batch, p->medium->grids, error, "its shape is %s, but must be [N, 3]",
                           tkm_phrase_of_numbers(p->grids->shape, 2).text);
    for (uint64_t grid = 0; grid < p->grid_count; grid++) {
        uint64_t patches = patches_of(p->grids, grid);
        if (patches == 0 || __builtin_add_overflow(p->patch_count, patches, &p->patch_count))
            return tkm_fail_in(p->batch, p->medium->grids, error,
                               "grid %" PRIu64 " is not three positive sizes", grid);
    }
    if (p->patch_count == rows) return TKM_OK;
    return tkm_fail_in(p->batch, p->medium->pixels, error,
                       "it has %" PRIu64 " rows, but the grids of %s have %" PRIu64
                       " patches; record both from the same batch",
                       rows, tkm_field_names[p->medium->grids], p->patch_count);
}

static tkm_status count_tokens(puzzle *p, uint32_t token_id, tkm_error *error) {
    tkm_field field = token_id ? TKM_FIELD_INPUT_IDS : TKM_FIELD_TOKEN_TYPES;
    const tkm_tensor *values = tkm_recorded_batch_tensor(p->batch, field);
    if (!values) return TKM_OK;
    p->of_sample = calloc(p->batch->size + 1, sizeof *p->of_sample);
    if (!p->of_sample) return tkm_fail_memory(error);
    double wanted = token_id ? (double)token_id : (double)p->medium->token_type;
    for (uint64_t sample = 0; sample < p->batch->size; sample++) {
        tkm_tensor_slice slice;
        const tkm_tensor *row = tkm_tensor_slice_select(&slice, values, 0, sample);
        usage *used = &p->of_sample[sample];
        bool in_run = false;
        for (uint64_t i = 0, length = tkm_tensor_elements(row); i < length; i++) {
            double value;
            bool matches = tkm_view_number(row, i, &value) && value == wanted;
            used->tokens += matches;
            used->runs += matches && !in_run;
            in_run = matches;
        }
        p->total.tokens += used->tokens;
        p->total.runs += used->runs;
    }
    return TKM_OK;
}

static void take_grid(const puzzle *p, tkm_cut *cut) {
    cut->row += patches_of(p->grids, cut->grid++);
}

/* A model merges a fixed square of patches into a token, so each sample's tokens measure its
 * patches. This holds where two images touch, and where a video has a run for each frame. */
static bool cut_by_token_counts(const puzzle *p) {
    if (p->total.tokens == 0 || p->patch_count % p->total.tokens != 0) return false;
    uint64_t patches_per_token = p->patch_count / p->total.tokens;
    tkm_cut cut = {0};
    for (uint64_t sample = 0; sample < p->batch->size; sample++) {
        uint64_t end = cut.row + p->of_sample[sample].tokens * patches_per_token;
        while (cut.row < end) take_grid(p, &cut);
        if (cut.row != end) return false;
        p->cuts[sample + 1] = cut;
    }
    return true;
}

static void give_grids(const puzzle *p, uint64_t sample, uint64_t count) {
    p->cuts[sample + 1] = p->cuts[sample];
    for (; count > 0; count--) take_grid(p, &p->cuts[sample + 1]);
}

static tkm_status solve(const puzzle *p, tkm_error *error) {
    uint64_t size = p->batch->size;
    if (p->of_sample && cut_by_token_counts(p)) return TKM_OK;
    if (p->of_sample && p->total.runs == p->grid_count) {
        for (uint64_t i = 0; i < size; i++) give_grids(p, i, p->of_sample[i].runs);
        return TKM_OK;
    }
    if (size > 0 && p->grid_count % size == 0) {
        for (uint64_t i = 0; i < size; i++) give_grids(p, i, p->grid_count / size);
        return TKM_OK;
    }
    const char *noun = p->medium->noun;
    tkm_error_format(error,
                     "%" PRIu64 " grids do not divide evenly among %" PRIu64 " samples, and ",
                     p->grid_count, size);
    if (p->of_sample)
        tkm_error_append(error,
                         "the %" PRIu64 " %s tokens in %" PRIu64 " runs do not match their %" PRIu64
                         " patches; check that no sample was truncated",
                         p->total.tokens, noun, p->total.runs, p->patch_count);
    else
        tkm_error_append(error,
                         "there is no mm_token_type_ids to assign them by; give the model's "
                         "%s_token_id (--%s-token-id)",
                         noun, noun);
    tkm_recorded_batch_blame(p->batch, tkm_field_names[p->medium->grids], error);
    return TKM_ERR_FORMAT;
}

tkm_status tkm_recorded_batch_assign_pixels(tkm_recorded_batch *batch,
                                            const tkm_replay_options *options, tkm_arena *arena,
                                            tkm_error *error) {
    for (size_t i = 0; i < TKM_MEDIUM_COUNT; i++) {
        const tkm_tensor *pixels = tkm_recorded_batch_tensor(batch, tkm_media[i].pixels);
        const tkm_tensor *grids = tkm_recorded_batch_tensor(batch, tkm_media[i].grids);
        if (!pixels || !grids) continue;
        puzzle p = {batch, &tkm_media[i], grids, grids->shape[0]};
        TKM_TRY(count_patches(&p, pixels->shape[0], error));
        if (p.grid_count == 0) continue;
        p.cuts = tkm_arena_alloc(arena, batch->size + 1, sizeof *p.cuts);
        if (!p.cuts) return tkm_fail_memory(error);
        uint32_t token_id = i == TKM_IMAGES ? options->image_token_id : options->video_token_id;
        TKM_TRY(count_tokens(&p, token_id, error));
        tkm_status status = solve(&p, error);
        free(p.of_sample);
        TKM_TRY(status);
        batch->cuts[i] = p.cuts;
    }
    return TKM_OK;
}
