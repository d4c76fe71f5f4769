/* Where a document can be cut. The fast plan knows where the stages allow it; here such a place is
 * turned down unless it is well clear of every added token, and of the whitespace that one takes.
 */
#include "tokenizer/pipeline.h"
#include "unicode/classes.h"
#include "unicode/utf8.h"

/* An added token ends the stretch that the stages see, so none may lie among the characters from
 * which the plan proves a cut. */
#define CLEARANCE ((size_t)8)

/* In text that is thick with added tokens, tries grow up to this far apart. */
#define MAX_STRIDE ((size_t)256)

/* Whether the byte may be part of whitespace. The text may be invalid, or cut anywhere. */
static bool may_be_space(tkm_bytes text, size_t at) {
    for (size_t back = 0; back < TKM_UTF8_MAX_SIZE && at > 0; back++) {
        if (!tkm_utf8_is_continuation(text.data[at])) break;
        at--;
    }
    size_t size;
    return tkm_utf8_check(tkm_bytes_slice(text, at, text.size), &size) != TKM_UTF8_VALID ||
           tkm_is_whitespace(tkm_utf8_at(text.data, at));
}

/* Whether a token touches the bytes from `begin` to `end`, or could, for all that `text` shows. */
static bool may_touch(const tkm_finder *finder, tkm_bytes text, size_t begin, size_t end) {
    size_t reach = finder->longest;
    if (reach == 0) return false;
    if (begin < reach || text.size - end < reach) return true;
    text.size = end + reach;
    for (size_t at = tkm_finder_skip(finder, text, begin - reach); at <= end;
         at = tkm_finder_skip(finder, text, at + 1)) {
        tkm_match match;
        if (tkm_finder_match_at(finder, text, at, &match) && match.end >= begin) return true;
    }
    return false;
}

/* Whether no token of `finder` is near the bytes from `begin` to `*end`. It moves `*end` past the
 * whitespace that it looked at, so that a long run is crossed only once. */
static bool is_clear(const tkm_added_set *added, const tkm_finder *finder, tkm_bytes text,
                     size_t begin, size_t *end) {
    if (finder->longest == 0) return true;
    if (begin < CLEARANCE || text.size - *end < CLEARANCE) return false;
    size_t low = begin - CLEARANCE;
    size_t high = *end + CLEARANCE;
    if (added->strips) {
        while (low > 0 && may_be_space(text, low - 1)) low--;
        while (high < text.size && may_be_space(text, high)) high++;
        *end = high - CLEARANCE;
    }
    return !may_touch(finder, text, low, high);
}

static size_t next_plan_cut(const tkm_tokenizer *tokenizer, tkm_bytes window, size_t from) {
    return from < window.size ? tkm_fast_plan_find_cut(tokenizer->plan, window, from) : window.size;
}

static size_t find_in_raw_text(const tkm_tokenizer *tokenizer, tkm_bytes window, size_t from) {
    const tkm_added_set *added = &tokenizer->added;
    size_t stride = 0;
    for (size_t cut = next_plan_cut(tokenizer, window, from); cut < window.size;) {
        size_t end = cut;
        if (is_clear(added, &added->raw, window, cut, &end) &&
            is_clear(added, &added->normalized, window, cut, &end))
            return cut;
        stride = TKM_MIN(stride + 1, MAX_STRIDE);
        cut = next_plan_cut(tokenizer, window, end + stride);
    }
    return window.size;
}

/* `text` runs from one of the plan's cuts to another, so it normalizes as it does in the whole. */
static bool is_clear_when_normalized(const tkm_tokenizer *tokenizer, tkm_bytes text, size_t cut,
                                     tkm_normalizer_scratch *scratch) {
    tkm_bytes left;
    tkm_bytes whole;
    if (tkm_utf8_valid_prefix(tokenizer->isa, text) < text.size ||
        tkm_normalize(tokenizer->normalizer, tkm_bytes_slice(text, 0, cut), TKM_NORMALIZE_AFTER_CUT,
                      scratch, &left, NULL) != TKM_OK ||
        tkm_normalize(tokenizer->normalizer, text, TKM_NORMALIZE_AFTER_CUT, scratch, &whole,
                      NULL) != TKM_OK ||
        left.size > whole.size)
        return false;
    size_t end = left.size;
    return is_clear(&tokenizer->added, &tokenizer->added.normalized, whole, left.size, &end);
}

/* Slides three of the plan's cuts along the window, and tries the middle one. */
static size_t find_in_normalized_text(const tkm_tokenizer *tokenizer, tkm_bytes window,
                                      size_t from) {
    const tkm_added_set *added = &tokenizer->added;
    size_t gap = 2 * (added->normalized.longest + CLEARANCE);
    tkm_normalizer_scratch scratch = {0};
    size_t before = next_plan_cut(tokenizer, window, from);
    size_t cut = next_plan_cut(tokenizer, window, before + gap);
    size_t after = next_plan_cut(tokenizer, window, cut + gap);
    while (after < window.size) {
        size_t end = after;
        if (is_clear(added, &added->raw, window, before, &end) &&
            is_clear_when_normalized(tokenizer, tkm_bytes_slice(window, before, after),
                                     cut - before, &scratch))
            break;
        before = cut;
        cut = after;
        after = next_plan_cut(tokenizer, window, TKM_MAX(end, cut + gap));
    }
    tkm_normalizer_scratch_free(&scratch);
    return after < window.size ? cut : window.size;
}

size_t tkm_tokenizer_find_cut(const tkm_tokenizer *tokenizer, tkm_bytes window, size_t from) {
    if (tokenizer->has_normalizer && tokenizer->added.normalized.longest > 0)
        return find_in_normalized_text(tokenizer, window, from);
    return find_in_raw_text(tokenizer, window, from);
}
