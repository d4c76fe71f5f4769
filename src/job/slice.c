#include "job/slice.h"

#include <math.h>

static void skip_spaces(const char **at) {
    *at += strspn(*at, " ");
}

static bool skip_word(const char **at, const char *word) {
    skip_spaces(at);
    if (strncmp(*at, word, strlen(word)) != 0) return false;
    *at += strlen(word);
    return true;
}

/* Not strtod(), which follows the locale. Both numbers stay exact as doubles, so their quotient
 * is the nearest double to the decimal. */
static bool read_decimal(const char **at, uint64_t *digits, double *divisor) {
    enum { MOST_DIGITS = 15 };
    size_t count = 0;
    for (bool after_point = false;; ++*at) {
        if (**at == '.' && !after_point) {
            after_point = true;
        } else if (**at >= '0' && **at <= '9') {
            *digits = *digits * 10 + (uint64_t)(**at - '0');
            *divisor *= after_point ? 10 : 1;
            count++;
        } else if (**at != '_') {
            return count > 0 && count <= MOST_DIGITS;
        }
    }
}

static bool read_bound(const char **at, tkm_bound *bound) {
    skip_spaces(at);
    if (**at == ':' || **at == '\0') return true;
    bound->from_end = skip_word(at, "-");
    uint64_t digits = 0;
    double divisor = 1;
    if (!read_decimal(at, &digits, &divisor)) return false;
    bound->from_end &= digits > 0;
    bool is_percent = skip_word(at, "%");
    if (!is_percent && divisor == 1) {
        bound->unit = skip_word(at, "tokens") ? TKM_BOUND_TOKENS : TKM_BOUND_DOCUMENTS;
        bound->count = digits;
        return true;
    }
    bound->unit = is_percent ? TKM_BOUND_PERCENT : TKM_BOUND_FRACTION;
    bound->share = (double)digits / divisor;
    return bound->share <= (is_percent ? 100 : 1);
}

tkm_status tkm_slice_parse(const char *text, tkm_slice *out, tkm_error *error) {
    *out = (tkm_slice){0};
    const char *at = text;
    if (read_bound(&at, &out->start) && skip_word(&at, ":") && read_bound(&at, &out->stop) &&
        at[strspn(at, " ")] == '\0')
        return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "\"%.100s\" is not a slice; write START:STOP, such as :-1000, 90%%:, :0.005 or "
                    ":1000000 tokens",
                    text);
}

/* Percentages and fractions are rounded as `datasets` rounds them in splits of either kind. */
uint64_t tkm_bound_position(const tkm_bound *bound, uint64_t total) {
    uint64_t count = bound->count;
    if (bound->unit == TKM_BOUND_PERCENT)
        count = (uint64_t)rint(bound->share * (double)total / 100);
    if (bound->unit == TKM_BOUND_FRACTION) count = (uint64_t)ceil(bound->share * (double)total);
    count = TKM_MIN(count, total);
    return bound->from_end ? total - count : count;
}

static bool is_always_before(const tkm_bound *start, const tkm_bound *stop) {
    if (start->unit == TKM_BOUND_OPEN || stop->unit == TKM_BOUND_OPEN) return true;
    if (start->unit != stop->unit || start->from_end != stop->from_end) return false;
    const tkm_bound *less = start->from_end ? stop : start, *more = start->from_end ? start : stop;
    return less->count < more->count || less->share < more->share;
}

/* A slice with two bounds may be empty by design, so it must be seen not to be. */
bool tkm_slices_always_overlap(const tkm_slice *one, const tkm_slice *other) {
    return is_always_before(&one->start, &one->stop) &&
           is_always_before(&other->start, &other->stop) &&
           is_always_before(&one->start, &other->stop) &&
           is_always_before(&other->start, &one->stop);
}
