#include "base/json_scan.h"

#include "base/json_kernels.h"
#include "base/json_string.h"

tkm_json tkm_json_start(tkm_bytes input, tkm_isa isa, tkm_error *error) {
    static const tkm_json_kernels *const kernels[] = {
        &tkm_json_scalar,
#if defined(__x86_64__)
        &tkm_json_avx2,
        &tkm_json_avx512,
#endif
    };
    const char *begin = input.data ? input.data : "";
    return (tkm_json){.begin = begin,
                      .at = begin,
                      .end = begin + input.size,
                      .kernels = kernels[(size_t)isa < TKM_COUNT(kernels) ? isa : 0],
                      .error = error};
}

/* Passes white space and gives the next byte, or NUL at the end. */
TKM_ALWAYS_INLINE char next_byte(tkm_json *json) {
    for (const char *at = json->at; at < json->end; at++) {
        if (TKM_LIKELY((uint8_t)*at > ' ') ||
            (*at != ' ' && *at != '\n' && *at != '\r' && *at != '\t')) {
            json->at = at;
            return *at;
        }
        /* Half of a tokenizer.json is indents, so up to eight spaces are passed at once. */
        if (json->end - at <= 8) continue;
        uint64_t others = tkm_load64(at + 1) ^ UINT64_C(0x2020202020202020);
        at += others ? __builtin_ctzll(others) / 8 : 8;
    }
    json->at = json->end;
    return 0;
}

static tkm_status fail_expected(const tkm_json *json, const char *wanted) {
    if (json->at == json->end)
        return tkm_fail(json->error, TKM_ERR_FORMAT, "malformed JSON: it ends where %s should come",
                        wanted);
    uint8_t found = (uint8_t)*json->at;
    if (found < ' ' || found > '~')
        return tkm_fail(json->error, TKM_ERR_FORMAT,
                        "malformed JSON: expected %s, found the byte 0x%02X", wanted, found);
    return tkm_fail(json->error, TKM_ERR_FORMAT, "malformed JSON: expected %s, found '%c'", wanted,
                    found);
}

static bool take_word(tkm_json *json, const char *word) {
    tkm_bytes rest = {json->at, (size_t)(json->end - json->at)};
    if (!tkm_bytes_starts_with(rest, tkm_bytes_of(word))) return false;
    json->at += strlen(word);
    return true;
}

static bool take_byte(tkm_json *json, char byte) {
    if (json->at == json->end || *json->at != byte) return false;
    json->at++;
    return true;
}

static bool take_digits(tkm_json *json) {
    const char *first = json->at, *at = first;
    while (at < json->end && *at >= '0' && *at <= '9') at++;
    json->at = at;
    return at > first;
}

TKM_ALWAYS_INLINE tkm_json_kind peek(tkm_json *json) {
    char first = next_byte(json);
    if (first == '"') return TKM_JSON_STRING;
    if (first == '{') return TKM_JSON_OBJECT;
    if (first == '[') return TKM_JSON_ARRAY;
    if (first == '-' || (first >= '0' && first <= '9')) return TKM_JSON_NUMBER;
    if (first == 't' || first == 'f') return TKM_JSON_BOOLEAN;
    if (first == 'n') return TKM_JSON_NULL;
    return json->allows_nan && (first == 'N' || first == 'I') ? TKM_JSON_NUMBER : TKM_JSON_NONE;
}

tkm_json_kind tkm_json_peek(tkm_json *json) {
    return peek(json);
}

const char *tkm_json_kind_name(tkm_json_kind kind) {
    static const char *const names[] = {"no value", "an object",     "an array", "a string",
                                        "a number", "true or false", "null"};
    return names[kind];
}

static tkm_status fail_kind(const tkm_json *json, tkm_json_kind kind, tkm_json_kind found) {
    if (found == TKM_JSON_NONE) return fail_expected(json, tkm_json_kind_name(kind));
    return tkm_fail(json->error, TKM_ERR_FORMAT, "expected %s, found %s", tkm_json_kind_name(kind),
                    tkm_json_kind_name(found));
}

TKM_ALWAYS_INLINE tkm_status expect(tkm_json *json, tkm_json_kind kind) {
    tkm_json_kind found = peek(json);
    return TKM_LIKELY(found == kind) ? TKM_OK : fail_kind(json, kind, found);
}

tkm_status tkm_json_enter(tkm_json *json, tkm_json_kind kind) {
    TKM_TRY(expect(json, kind));
    if (json->depth == TKM_JSON_MAX_DEPTH)
        return tkm_fail(json->error, TKM_ERR_LIMIT, "the JSON is nested more than %d levels deep",
                        TKM_JSON_MAX_DEPTH);
    json->at++;
    json->depth++;
    json->just_entered = true;
    return TKM_OK;
}

TKM_ALWAYS_INLINE tkm_status step(tkm_json *json, char closer, bool *found) {
    char next = next_byte(json);
    bool is_first = json->just_entered;
    json->just_entered = false;
    *found = next != closer;
    if (next == closer) {
        json->at++;
        json->depth--;
    } else if (!is_first) {
        if (next != ',') return fail_expected(json, closer == '}' ? "',' or '}'" : "',' or ']'");
        json->at++;
    }
    return TKM_OK;
}

/* Without `key`, the name is only checked. */
TKM_ALWAYS_INLINE tkm_status step_to_member(tkm_json *json, tkm_buffer *scratch, tkm_bytes *key,
                                            bool *found) {
    TKM_TRY(step(json, '}', found));
    if (!*found) return TKM_OK;
    if (next_byte(json) != '"') return fail_expected(json, "a name in double quotes");
    bool has_escapes;
    TKM_TRY(key ? tkm_json_string(json, scratch, key) : tkm_json_pass_string(json, &has_escapes));
    if (next_byte(json) != ':') return fail_expected(json, "':'");
    json->at++;
    return TKM_OK;
}

tkm_status tkm_json_next_member(tkm_json *json, tkm_buffer *scratch, tkm_bytes *key, bool *found) {
    return step_to_member(json, scratch, key, found);
}

tkm_status tkm_json_next_item(tkm_json *json, bool *found) {
    return step(json, ']', found);
}

tkm_status tkm_json_string(tkm_json *json, tkm_buffer *scratch, tkm_bytes *out) {
    TKM_TRY(expect(json, TKM_JSON_STRING));
    const char *quote = json->at;
    size_t left = (size_t)(json->end - quote) - 1, plain = json->kernels->span(quote + 1, left);
    if (TKM_LIKELY(plain < left && quote[1 + plain] == '"')) {
        *out = (tkm_bytes){quote + 1, plain};
        json->at = quote + plain + 2;
        return TKM_OK;
    }
    bool has_escapes;
    TKM_TRY(tkm_json_pass_string(json, &has_escapes));
    scratch->size = 0;
    TKM_TRY(TKM_RESERVE(scratch, (size_t)(json->at - quote) + TKM_JSON_SLACK, json->error));
    json->at = quote;
    TKM_TRY(tkm_json_unescape_string(json, scratch->data, &scratch->size));
    *out = tkm_buffer_bytes(scratch);
    return TKM_OK;
}

tkm_status tkm_json_string_into(tkm_json *json, char *out, size_t *size) {
    TKM_TRY(expect(json, TKM_JSON_STRING));
    return tkm_json_unescape_string(json, out, size);
}

static bool take_number(tkm_json *json) {
    if (json->allows_nan && take_word(json, "NaN")) return true;
    take_byte(json, '-');
    if (json->allows_nan && take_word(json, "Infinity")) return true;
    if (!take_byte(json, '0') && !take_digits(json)) return false;
    if (take_byte(json, '.') && !take_digits(json)) return false;
    if (!take_byte(json, 'e') && !take_byte(json, 'E')) return true;
    if (!take_byte(json, '+')) take_byte(json, '-');
    return take_digits(json);
}

tkm_status tkm_json_number(tkm_json *json, tkm_bytes *text) {
    TKM_TRY(expect(json, TKM_JSON_NUMBER));
    const char *first = json->at;
    if (!take_number(json)) return fail_expected(json, "a digit");
    *text = (tkm_bytes){first, (size_t)(json->at - first)};
    return TKM_OK;
}

tkm_status tkm_json_unsigned(tkm_json *json, uint64_t *value) {
    tkm_bytes text;
    TKM_TRY(tkm_json_number(json, &text));
    uint64_t sum = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = (unsigned)text.data[i] - '0';
        if (digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, digit, &sum)) {
            json->at = text.data;
            return tkm_fail(json->error, TKM_ERR_FORMAT,
                            "expected a whole number from 0 to 2^64 - 1, found %.*s",
                            TKM_SHOW(text));
        }
    }
    *value = sum;
    return TKM_OK;
}

tkm_status tkm_json_boolean(tkm_json *json, bool *value) {
    TKM_TRY(expect(json, TKM_JSON_BOOLEAN));
    *value = take_word(json, "true");
    return *value || take_word(json, "false") ? TKM_OK : fail_expected(json, "a value");
}

/* NOLINTNEXTLINE(misc-no-recursion): tkm_json_enter() limits the depth. */
static tkm_status skip_value(tkm_json *json) {
    tkm_json_kind kind = tkm_json_peek(json);
    bool flag;
    if (kind == TKM_JSON_STRING) return tkm_json_pass_string(json, &flag);
    if (kind == TKM_JSON_NUMBER) return take_number(json) ? TKM_OK : fail_expected(json, "a digit");
    if (kind == TKM_JSON_BOOLEAN) return tkm_json_boolean(json, &flag);
    if (kind == TKM_JSON_NULL || kind == TKM_JSON_NONE)
        return take_word(json, "null") ? TKM_OK : fail_expected(json, "a value");
    TKM_TRY(tkm_json_enter(json, kind));
    for (;;) {
        bool found;
        TKM_TRY(kind == TKM_JSON_ARRAY ? step(json, ']', &found)
                                       : step_to_member(json, NULL, NULL, &found));
        if (!found) return TKM_OK;
        TKM_TRY(skip_value(json));
    }
}

tkm_status tkm_json_skip(tkm_json *json, tkm_bytes *raw) {
    next_byte(json);
    const char *first = json->at;
    TKM_TRY(skip_value(json));
    if (raw) *raw = (tkm_bytes){first, (size_t)(json->at - first)};
    return TKM_OK;
}

tkm_status tkm_json_finish(tkm_json *json) {
    next_byte(json);
    return json->at == json->end ? TKM_OK : fail_expected(json, "nothing more");
}

size_t tkm_json_line(const tkm_json *json) {
    size_t line = 1;
    for (const char *at = json->begin; at < json->at; at++) line += *at == '\n';
    return line;
}
