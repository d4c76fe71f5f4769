#include "chat/jinja/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/decimal.h"
#include "unicode/classes.h"

static void print_real(jinja_run *run, jinja_value number) {
    if (!isfinite(number.real)) {
        const char *word = isnan(number.real) ? "nan" : number.real < 0 ? "-inf" : "inf";
        jinja_write_word(run, word, number.origin);
        return;
    }
    jinja_spend(run, 200);
    jinja_write_word(run, tkm_format_shortest(number.real, sizeof(double)).text, number.origin);
}

jinja_value tkm_jinja_fixed(jinja_run *run, double value, int digits) {
    if (!isfinite(value)) return tkm_jinja_to_string(run, jinja_real(value));
    size_t room = 320 + (size_t)digits;
    char *text = tkm_jinja_alloc(run, room, 1);
    jinja_spend(run, room);
    size_t size = (size_t)snprintf(text, room, "%.*f", digits, value);
    /* The locale may have another decimal point. */
    size_t whole = strspn(text, "-0123456789");
    if (digits == 0) return jinja_string((tkm_bytes){text, whole});
    text[whole] = '.';
    memmove(text + whole + 1, text + size - digits, (size_t)digits);
    return jinja_string((tkm_bytes){text, whole + 1 + (size_t)digits});
}

static tkm_bytes python_escape(jinja_rewrite *self, uint32_t character, size_t at) {
    (void)at;
    const uint32_t unprintable = 1 << TKM_CN | 1 << TKM_CC | 1 << TKM_CF | 1 << TKM_CO |
                                 1 << TKM_ZS | 1 << TKM_ZL | 1 << TKM_ZP;
    if (character == '\\') return tkm_bytes_of("\\\\");
    if (character == '\'' && self->mode == '\'') return tkm_bytes_of("\\'");
    if (character == '\n') return tkm_bytes_of("\\n");
    if (character == '\r') return tkm_bytes_of("\\r");
    if (character == '\t') return tkm_bytes_of("\\t");
    if (character == ' ' || !tkm_in_categories(character, unprintable)) return (tkm_bytes){0};
    (void)snprintf(self->room, sizeof self->room,
                   character < 0x100     ? "\\x%02x"
                   : character < 0x10000 ? "\\u%04x"
                                         : "\\U%08x",
                   character);
    return tkm_bytes_of(self->room);
}

static void print_quoted(jinja_run *run, jinja_value string) {
    bool is_double =
        memchr(string.text, '\'', string.size) && !memchr(string.text, '"', string.size);
    const char *quote = is_double ? "\"" : "'";
    uint32_t origin = string.is_mixed ? 0 : string.origin;
    if (string.is_markup) jinja_write_word(run, "Markup(", origin);
    jinja_write_word(run, quote, origin);
    tkm_jinja_write_rewritten(run, string, (jinja_rewrite){python_escape, .mode = *quote});
    jinja_write_word(run, quote, origin);
    if (string.is_markup) jinja_write_word(run, ")", origin);
}

static void print_items(jinja_run *run, jinja_value value, const char *open, const char *close) {
    bool is_dict = value.kind == JINJA_DICT;
    jinja_enter(run);
    jinja_write_word(run, open, value.origin);
    for (size_t i = 0; i < (size_t)value.size << is_dict; i++) {
        if (i > 0) jinja_write_word(run, is_dict && i % 2 ? ": " : ", ", value.origin);
        tkm_jinja_print_repr(run, value.items[i]);
    }
    jinja_write_word(run, close, value.origin);
    jinja_leave(run);
}

void tkm_jinja_print_repr(jinja_run *run, jinja_value value) {
    char text[24];
    switch (value.kind) {
    case JINJA_UNDEFINED: jinja_write_word(run, "Undefined", 0); break;
    case JINJA_NONE: jinja_write_word(run, "None", value.origin); break;
    case JINJA_BOOLEAN:
        jinja_write_word(run, value.integer ? "True" : "False", value.origin);
        break;
    case JINJA_INTEGER:
        (void)snprintf(text, sizeof text, "%" PRId64, value.integer);
        jinja_write_word(run, text, value.origin);
        break;
    case JINJA_REAL: print_real(run, value); break;
    case JINJA_HUGE: tkm_jinja_write_bytes(run, jinja_bytes(value), value.origin); break;
    case JINJA_STRING: print_quoted(run, value); break;
    case JINJA_LIST: print_items(run, value, "[", "]"); break;
    case JINJA_TUPLE: print_items(run, value, "(", value.size == 1 ? ",)" : ")"); break;
    case JINJA_KEYS: print_items(run, value, "dict_keys([", "])"); break;
    case JINJA_VALUES: print_items(run, value, "dict_values([", "])"); break;
    case JINJA_ITEMS: print_items(run, value, "dict_items([", "])"); break;
    case JINJA_DICT: print_items(run, value, "{", "}"); break;
    default: jinja_unsupported(run, "printing %s", tkm_jinja_kind_name(value));
    }
}

void tkm_jinja_print(jinja_run *run, jinja_value value) {
    if (value.kind == JINJA_STRING)
        tkm_jinja_write(run, value);
    else if (value.kind != JINJA_UNDEFINED)
        tkm_jinja_print_repr(run, value);
}

jinja_value tkm_jinja_to_string(jinja_run *run, jinja_value value) {
    if (value.kind == JINJA_STRING) return value;
    jinja_output_start opened = tkm_jinja_open(run);
    tkm_jinja_print(run, value);
    return tkm_jinja_close(run, opened);
}
