/* JSON, as Python's json module writes and reads it. */
#include <math.h>
#include <stdio.h>

#include "base/decimal.h"
#include "base/json_scan.h"
#include "chat/jinja/operators.h"
#include "chat/jinja/print.h"

static tkm_bytes json_escape(jinja_rewrite *self, uint32_t character, size_t at) {
    (void)at;
    switch (character) {
    case '"': return tkm_bytes_of("\\\"");
    case '\\': return tkm_bytes_of("\\\\");
    case '\n': return tkm_bytes_of("\\n");
    case '\r': return tkm_bytes_of("\\r");
    case '\t': return tkm_bytes_of("\\t");
    case '\b': return tkm_bytes_of("\\b");
    case '\f': return tkm_bytes_of("\\f");
    default: break;
    }
    bool ascii_only = self->mode;
    if (character >= ' ' && (character < 0x7F || !ascii_only)) return (tkm_bytes){0};
    if (character < 0x10000)
        (void)snprintf(self->room, sizeof self->room, "\\u%04x", character);
    else
        (void)snprintf(self->room, sizeof self->room, "\\u%04x\\u%04x",
                       0xD800 + ((character - 0x10000) >> 10 & 0x3FF),
                       0xDC00 + (character & 0x3FF));
    return tkm_bytes_of(self->room);
}

static void print_scalar(jinja_run *run, jinja_value value, const jinja_json_style *style) {
    uint32_t origin = value.is_mixed ? 0 : value.origin;
    if (value.kind == JINJA_STRING) {
        jinja_write_word(run, "\"", origin);
        tkm_jinja_write_rewritten(run, value,
                                  (jinja_rewrite){json_escape, .mode = style->ascii_only});
        jinja_write_word(run, "\"", origin);
    } else if (value.kind == JINJA_NONE) {
        jinja_write_word(run, "null", origin);
    } else if (value.kind == JINJA_BOOLEAN) {
        jinja_write_word(run, value.integer ? "true" : "false", origin);
    } else if (value.kind == JINJA_REAL && !isfinite(value.real)) {
        jinja_write_word(run,
                         isnan(value.real) ? "NaN"
                         : value.real < 0  ? "-Infinity"
                                           : "Infinity",
                         origin);
    } else if (jinja_is_number(value) || value.kind == JINJA_HUGE) {
        tkm_jinja_print(run, value);
    } else {
        tkm_jinja_refuse(run, "JSON cannot hold", value);
    }
}

static void break_line(jinja_run *run, const jinja_json_style *style, int64_t level,
                       uint32_t origin) {
    if (style->indent.kind == JINJA_ABSENT) return;
    jinja_write_word(run, "\n", origin);
    tkm_jinja_write_repeated(run, jinja_with_origin(style->indent, origin), level);
}

static void print_value(jinja_run *run, jinja_value value, const jinja_json_style *style,
                        int64_t level) {
    bool is_dict = value.kind == JINJA_DICT;
    if (!is_dict && value.kind != JINJA_LIST && value.kind != JINJA_TUPLE) {
        print_scalar(run, value, style);
        return;
    }
    uint32_t origin = value.origin;
    if (is_dict) value = tkm_jinja_view(run, value, JINJA_ITEMS);
    if (is_dict && style->sorts_keys) value = tkm_jinja_sort(run, value, value, false);
    jinja_enter(run);
    jinja_write_word(run, is_dict ? "{" : "[", origin);
    for (size_t i = 0; i < value.size; i++) {
        jinja_value item = value.items[i];
        if (i > 0) tkm_jinja_write_bytes(run, jinja_bytes(style->comma), origin);
        break_line(run, style, level + 1, origin);
        if (is_dict) {
            bool needs_quotes = item.items[0].kind != JINJA_STRING;
            if (needs_quotes) jinja_write_word(run, "\"", origin);
            print_scalar(run, item.items[0], style);
            if (needs_quotes) jinja_write_word(run, "\"", origin);
            tkm_jinja_write_bytes(run, jinja_bytes(style->colon), origin);
            item = item.items[1];
        }
        print_value(run, item, style, level + 1);
    }
    if (value.size > 0) break_line(run, style, level, origin);
    jinja_write_word(run, is_dict ? "}" : "]", origin);
    jinja_leave(run);
}

void tkm_jinja_print_json(jinja_run *run, jinja_value value, const jinja_json_style *style) {
    print_value(run, value, style, 0);
}

/* The scanner reuses the scratch buffer for the next string with escapes. */
static jinja_value keep_string(jinja_run *run, tkm_bytes text) {
    if (text.data != run->scratch.data) return jinja_string(text);
    char *copy = tkm_jinja_alloc(run, text.size, 1);
    memcpy(copy, text.data, text.size);
    return jinja_string((tkm_bytes){copy, text.size});
}

static jinja_value number_of(tkm_bytes text) {
    bool is_negative = text.data[0] == '-';
    if (text.data[is_negative] == 'I') return jinja_real(is_negative ? -INFINITY : INFINITY);
    int64_t value = 0;
    bool overflows = false;
    for (size_t i = is_negative; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9) return jinja_real(tkm_parse_real(text));
        overflows |= __builtin_mul_overflow(value, 10, &value);
        overflows |= __builtin_add_overflow(value, is_negative ? -digit : digit, &value);
    }
    if (!overflows) return jinja_integer(value);
    return (jinja_value){.kind = JINJA_HUGE, .size = (uint32_t)text.size, .text = text.data};
}

static jinja_value read_value(jinja_run *run, tkm_json *json);

static jinja_value read_container(jinja_run *run, tkm_json *json, tkm_json_kind kind) {
    size_t base = run->stack.size;
    jinja_enter(run);
    jinja_check(run, tkm_json_enter(json, kind));
    for (;;) {
        bool found;
        tkm_bytes key = {0};
        jinja_check(run, kind == TKM_JSON_OBJECT
                             ? tkm_json_next_member(json, &run->scratch, &key, &found)
                             : tkm_json_next_item(json, &found));
        if (!found) break;
        if (kind == TKM_JSON_OBJECT) tkm_jinja_push(run, keep_string(run, key));
        tkm_jinja_push(run, read_value(run, json));
    }
    jinja_leave(run);
    return kind == TKM_JSON_OBJECT ? tkm_jinja_collect_dict(run, base)
                                   : tkm_jinja_collect(run, JINJA_LIST, base);
}

static jinja_value read_value(jinja_run *run, tkm_json *json) {
    tkm_json_kind kind = tkm_json_peek(json);
    if (kind == TKM_JSON_OBJECT || kind == TKM_JSON_ARRAY) return read_container(run, json, kind);
    tkm_bytes text;
    if (kind == TKM_JSON_STRING) {
        jinja_check(run, tkm_json_string(json, &run->scratch, &text));
        return keep_string(run, text);
    }
    jinja_check(run, tkm_json_skip(json, &text));
    if (kind == TKM_JSON_NULL) return jinja_none();
    return kind == TKM_JSON_BOOLEAN ? jinja_boolean(text.data[0] == 't') : number_of(text);
}

jinja_value tkm_jinja_read_json(jinja_run *run, tkm_bytes text, tkm_isa isa) {
    tkm_json json = tkm_json_start(text, isa, run->error);
    json.allows_nan = true;
    jinja_value value = read_value(run, &json);
    jinja_check(run, tkm_json_finish(&json));
    return value;
}
