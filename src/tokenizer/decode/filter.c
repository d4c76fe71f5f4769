#include "tokenizer/decode/filter.h"

#include "unicode/classes.h"
#include "unicode/utf8.h"

// clang-format off
#define RULE(from, to) {from, sizeof(from) - 1}, {to, sizeof(to) - 1}
const tkm_clean_up_rule tkm_clean_up_rules[TKM_CLEAN_UP_RULES] = {
    {RULE(" .", ".")}, {RULE(" ?", "?")}, {RULE(" !", "!")}, {RULE(" ,", ",")},
    {RULE(" ' ", "'")}, {RULE(" n't", "n't")}, {RULE(" 'm", "'m")},
    {RULE(" do not", " don't"), true},
    {RULE(" 's", "'s")}, {RULE(" 've", "'ve")}, {RULE(" 're", "'re")}};
// clang-format on

static tkm_status append_slice(tkm_buffer *out, tkm_bytes text, size_t begin, size_t end,
                               tkm_error *error) {
    return tkm_buffer_append(out, text.data + begin, end - begin, error);
}

/* The first occurrence at or after `from`, or `text.size`. It hunts for the second byte, since the
 * first is mostly a space. */
static size_t find(tkm_bytes text, size_t from, tkm_bytes string) {
    size_t lead = string.size > 1;
    while (text.size - from >= string.size) {
        const char *found =
            memchr(text.data + from + lead, string.data[lead], text.size - from - string.size + 1);
        if (!found) break;
        from = (size_t)(found - text.data) - lead;
        if (text.data[from] == string.data[0] &&
            memcmp(text.data + from, string.data, string.size) == 0)
            return from;
        from++;
    }
    return text.size;
}

tkm_status tkm_replace_all(tkm_bytes text, tkm_bytes from, tkm_bytes to, bool is_last,
                           tkm_buffer *out, size_t *used, tkm_error *error) {
    size_t done = 0;
    for (size_t at = find(text, 0, from); at < text.size; at = find(text, done, from)) {
        TKM_TRY(append_slice(out, text, done, at, error));
        TKM_TRY(tkm_buffer_append(out, to.data, to.size, error));
        done = at + from.size;
    }
    size_t kept = is_last ? 0 : TKM_MIN(text.size - done, from.size - 1);
    while (!tkm_bytes_ends_with(text, tkm_bytes_slice(from, 0, kept))) kept--;
    *used = text.size - kept;
    return append_slice(out, text, done, *used, error);
}

tkm_bytes tkm_strip_ends(tkm_bytes text, tkm_bytes character, size_t *start, size_t stop) {
    for (; *start > 0 && tkm_bytes_starts_with(text, character); --*start)
        text = tkm_bytes_slice(text, character.size, text.size);
    if (text.size > 0) *start = 0;
    for (; stop > 0 && tkm_bytes_ends_with(text, character); stop--) text.size -= character.size;
    return text;
}

size_t tkm_incomplete_tail(tkm_bytes text) {
    for (size_t tail = 1; tail < TKM_UTF8_MAX_SIZE && tail <= text.size; tail++) {
        tkm_bytes rest = tkm_bytes_slice(text, text.size - tail, text.size);
        size_t size;
        if (tkm_utf8_is_continuation(rest.data[0])) continue;
        return tkm_utf8_check(rest, &size) == TKM_UTF8_INCOMPLETE ? tail : 0;
    }
    return 0;
}

static bool is_python_space(uint32_t character) {
    return tkm_is_whitespace(character) || (character >= 0x1C && character <= 0x1F);
}

/* `state` is 1 once something other than whitespace has come. */
static tkm_bytes trim(tkm_filter *filter, tkm_bytes text) {
    size_t begin = 0;
    for (size_t at = 0; !filter->state && at < text.size;) {
        filter->state = !is_python_space(tkm_utf8_next(text.data, &at));
        if (!filter->state) begin = at;
    }
    size_t end = text.size;
    size_t floor = TKM_MAX(begin, filter->scanned);
    for (size_t at = end; at > floor && is_python_space(tkm_utf8_previous(text.data, &at));)
        end = at;
    return tkm_bytes_slice(text, begin, end == floor ? begin : end);
}

/* A state is how much of this has matched; 9 stands for one digit or more. */
static const char timestamp_shape[] = "<|9.9|>";

static size_t next_timestamp_state(size_t state, uint32_t character) {
    uint32_t symbol = tkm_category_of(character) == TKM_ND ? '9' : character;
    if (symbol == (uint32_t)timestamp_shape[state]) return state + 1;
    if (symbol == '9' && state > 0 && timestamp_shape[state - 1] == '9') return state;
    return symbol == '<';
}

static tkm_status remove_timestamps(tkm_filter *filter, tkm_bytes text, bool is_last,
                                    tkm_buffer *out, size_t *used, tkm_error *error) {
    size_t done = 0;
    size_t begin = 0; /* Of the match in progress. */
    for (size_t at = filter->scanned; at < text.size;) {
        filter->state = next_timestamp_state(filter->state, tkm_utf8_next(text.data, &at));
        if (filter->state == 1) begin = at - 1;
        if (filter->state < sizeof timestamp_shape - 1) continue;
        TKM_TRY(append_slice(out, text, done, begin, error));
        done = at;
        filter->state = 0;
    }
    *used = is_last || filter->state == 0 ? text.size : begin;
    return append_slice(out, text, done, *used, error);
}

static tkm_status pass_on(tkm_filter *filter, tkm_bytes text, bool is_last, tkm_buffer *out,
                          size_t *used, tkm_error *error) {
    if (filter->kind == TKM_FILTER_REPLACE)
        return tkm_replace_all(text, filter->from, filter->to, is_last, out, used, error);
    if (filter->kind == TKM_FILTER_TIMESTAMPS)
        return remove_timestamps(filter, text, is_last, out, used, error);
    if (filter->kind == TKM_FILTER_UTF8) {
        *used = text.size - (is_last ? 0 : tkm_incomplete_tail(text));
        return tkm_utf8_repair(filter->isa, tkm_bytes_slice(text, 0, *used), out, error);
    }
    tkm_bytes middle = filter->kind == TKM_FILTER_TRIM
                           ? trim(filter, text)
                           : tkm_strip_ends(text, filter->from, &filter->start, filter->stop);
    *used = (size_t)(middle.data - text.data) + middle.size;
    return tkm_buffer_append(out, middle.data, middle.size, error);
}

tkm_status tkm_filter_run(tkm_filter *filter, bool is_last, tkm_buffer *out, tkm_error *error) {
    tkm_buffer *pending = &filter->pending;
    if (pending->size == 0) return TKM_OK;
    size_t used = 0;
    TKM_TRY(pass_on(filter, tkm_buffer_bytes(pending), is_last, out, &used, error));
    pending->size -= used;
    if (used > 0) memmove(pending->data, pending->data + used, pending->size);
    filter->scanned = pending->size;
    return TKM_OK;
}
