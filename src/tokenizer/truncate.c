#include "tokenizer/truncate.h"

/* The shorter text stays whole if it fits in half. Else the longer one gets the odd token. */
static void share_evenly(size_t room, size_t keep[2]) {
    size_t longer = keep[0] > keep[1] ? 0 : 1;
    keep[!longer] = TKM_MIN(keep[!longer], room / 2);
    keep[longer] = room - keep[!longer];
}

/* Lowers `keep`, the sizes of the texts, to `room` in all. */
static tkm_status share_room(tkm_truncation strategy, size_t room, bool is_pair, size_t keep[2],
                             tkm_error *error) {
    if (room == 0 || strategy == TKM_TRUNCATE_LONGEST_FIRST) {
        share_evenly(room, keep);
        return TKM_OK;
    }
    size_t target = strategy == TKM_TRUNCATE_ONLY_SECOND;
    if (target == 1 && !is_pair)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "only the second text may be truncated, and there is none");
    if (keep[!target] >= room)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the text that may not be truncated has %zu tokens, and max_length leaves "
                        "%zu for both; raise it, or truncate the longest first",
                        keep[!target], room);
    keep[target] = room - keep[!target];
    return TKM_OK;
}

static tkm_status place_windows(const tkm_encode_options *options, size_t tokens, size_t width,
                                tkm_windows *out, tkm_error *error) {
    *out = (tkm_windows){tokens, width, 0, 1, options->truncation_side == TKM_SIDE_LEFT};
    if (width == tokens) return TKM_OK;
    if (width == 0) {
        out->count = 2;
        return TKM_OK;
    }
    if (options->stride >= width)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the stride, %zu, must be less than the %zu tokens that are kept of the "
                        "text; lower it, or raise max_length",
                        options->stride, width);
    out->step = width - options->stride;
    out->count = 1 + (tokens - width + out->step - 1) / out->step;
    return TKM_OK;
}

tkm_status tkm_truncate(const tkm_encode_options *options, size_t template_size,
                        const size_t sizes[2], bool is_pair, tkm_windows out[2], tkm_error *error) {
    size_t keep[2] = {sizes[0], sizes[1]};
    if (options->truncation != TKM_TRUNCATE_NONE) {
        if (options->max_length < template_size)
            return tkm_fail(error, TKM_ERR_ARGUMENT,
                            "max_length is %zu, but the template alone has %zu tokens; raise it",
                            options->max_length, template_size);
        size_t room = options->max_length - template_size;
        if (sizes[0] + sizes[1] > room)
            TKM_TRY(share_room(options->truncation, room, is_pair, keep, error));
    }
    TKM_TRY(place_windows(options, sizes[0], keep[0], &out[0], error));
    return place_windows(options, sizes[1], keep[1], &out[1], error);
}

tkm_truncation_window tkm_window_at(const tkm_windows *windows, size_t index) {
    /* Where nothing is kept, all overflows at once. */
    if (windows->width == 0) return (tkm_truncation_window){0, index == 0 ? 0 : windows->tokens};
    size_t skipped = index * windows->step;
    size_t size = TKM_MIN(windows->width, windows->tokens - skipped);
    return (tkm_truncation_window){windows->from_end ? windows->tokens - skipped - size : skipped,
                                   size};
}
