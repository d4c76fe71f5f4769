/* Python's two ways to format a string, for text, decimal integers and fixed-point numbers. */
#include <math.h>

#include "chat/jinja/builtins.h"

#define MAX_WIDTH 100000

typedef struct format_reader {
    jinja_run *run;
    jinja_value format;
    size_t at;
} format_reader;

typedef struct field_style {
    char align; /* '<', '>', or 0 for the type's own. */
    bool fills_zeros;
    int width, precision; /* -1 if not given. */
    char type;
} field_style;

static bool take(format_reader *reader, char byte) {
    bool found = reader->at < reader->format.size && reader->format.text[reader->at] == byte;
    reader->at += found;
    return found;
}

static char take_any(format_reader *reader) {
    if (reader->at == reader->format.size)
        jinja_fail(reader->run, "the format ends inside a field");
    return reader->format.text[reader->at++];
}

static int take_number(format_reader *reader) {
    int number = -1;
    for (; reader->at < reader->format.size; reader->at++) {
        int digit = reader->format.text[reader->at] - '0';
        if (digit < 0 || digit > 9) break;
        number = TKM_MAX(number, 0) * 10 + digit;
        if (number > MAX_WIDTH) jinja_unsupported(reader->run, "a width above %d", MAX_WIDTH);
    }
    return number;
}

static void take_sizes(format_reader *reader, field_style *style) {
    style->fills_zeros = take(reader, '0');
    style->width = take_number(reader);
    style->precision = -1;
    if (!take(reader, '.')) return;
    int precision = take_number(reader);
    style->precision = TKM_MAX(precision, 0);
}

/* Takes the text before the first of `stops`. */
static jinja_value take_until(format_reader *reader, const char *stops) {
    size_t begin = reader->at;
    const char *text = reader->format.text;
    while (reader->at < reader->format.size &&
           !(text[reader->at] && strchr(stops, text[reader->at])))
        reader->at++;
    jinja_spend(reader->run, reader->at - begin);
    return tkm_jinja_substring(reader->run, reader->format, begin, reader->at);
}

static jinja_value repr_of(jinja_run *run, jinja_value value) {
    jinja_output_start opened = tkm_jinja_open(run);
    tkm_jinja_print_repr(run, value);
    return tkm_jinja_close(run, opened);
}

static void write_field(jinja_run *run, jinja_value value, field_style style) {
    jinja_value text;
    if (style.type == 's') {
        text = tkm_jinja_to_string(run, value);
        if (style.precision >= 0)
            text = tkm_jinja_substring(run, text, 0,
                                       tkm_jinja_offset_of(run, text, (size_t)style.precision));
    } else if (style.type == 'f') {
        if (!jinja_is_number(value)) tkm_jinja_refuse(run, "expected a number, not", value);
        text =
            tkm_jinja_fixed(run, jinja_as_real(value), style.precision < 0 ? 6 : style.precision);
    } else if (style.type == 'd' && style.precision < 0) {
        text = tkm_jinja_to_string(run, jinja_integer(tkm_jinja_need_integer(run, value)));
    } else {
        jinja_unsupported(run, "a format other than text, 'd' or 'f'");
    }
    if (style.fills_zeros && style.align)
        jinja_unsupported(run, "a format with both zeros and a side");
    bool fills_zeros = style.fills_zeros && style.type != 's';
    if (fills_zeros && text.text[0] == '-') {
        jinja_write_word(run, "-", 0);
        text = tkm_jinja_substring(run, text, 1, text.size);
        style.width--;
    }
    tkm_jinja_write(run, tkm_jinja_pad(run, text, style.width, style.align == '<' ? '<' : '>',
                                       jinja_word(fills_zeros ? "0" : " ")));
}

static format_reader start_format(jinja_run *run, jinja_value format) {
    if (format.is_markup) jinja_unsupported(run, "a format that is marked safe");
    return (format_reader){run, format};
}

jinja_value tkm_jinja_format_percent(jinja_run *run, jinja_value format, jinja_value values) {
    format_reader reader = start_format(run, format);
    jinja_value list =
        values.kind == JINJA_TUPLE ? values : jinja_sequence(JINJA_TUPLE, &values, 1);
    size_t used = 0;
    jinja_output_start opened = tkm_jinja_open(run);
    for (tkm_jinja_write(run, take_until(&reader, "%")); take(&reader, '%');
         tkm_jinja_write(run, take_until(&reader, "%"))) {
        if (take(&reader, '%')) {
            jinja_write_word(run, "%", 0);
            continue;
        }
        jinja_value value;
        if (take(&reader, '(')) {
            jinja_value key = take_until(&reader, ")");
            take_any(&reader);
            value = values.kind == JINJA_DICT ? jinja_get(run, values, key) : (jinja_value){0};
        } else {
            value = used < list.size ? list.items[used++] : (jinja_value){0};
        }
        if (value.kind == JINJA_ABSENT) jinja_fail(run, "the format has a field with no value");
        field_style style = {.align = take(&reader, '-') ? '<' : 0};
        take_sizes(&reader, &style);
        style.type = take_any(&reader);
        if (style.type == 'r') value = repr_of(run, value), style.type = 's';
        if (style.type == 'i') style.type = 'd';
        if (style.type == 'd' && value.kind == JINJA_REAL)
            value = tkm_jinja_call_builtin(run, tkm_jinja_find_filter(tkm_bytes_of("int")), value,
                                           &(jinja_args){0});
        write_field(run, value, style);
    }
    /* What can be indexed counts as a mapping, and may go unused. */
    bool is_mapping = values.kind == JINJA_DICT || values.kind == JINJA_LIST ||
                      values.kind == JINJA_RANGE || values.kind == JINJA_UNDEFINED;
    if (used < list.size && !is_mapping) jinja_fail(run, "the format has too few fields");
    return tkm_jinja_close(run, opened);
}

static void write_braced(format_reader *reader, const jinja_args *args, size_t *used) {
    jinja_run *run = reader->run;
    int number = take_number(reader);
    jinja_value name = take_until(reader, "}!:.[");
    size_t index = number >= 0 || name.size > 0 ? (size_t)number : (*used)++;
    jinja_value value = name.size > 0         ? jinja_named(run, args, name)
                        : index < args->count ? args->values[index]
                                              : (jinja_value){0};
    if (value.kind == JINJA_ABSENT) jinja_fail(run, "the format has a field with no value");
    if (take(reader, '!')) {
        char conversion = take_any(reader);
        if (conversion != 'r' && conversion != 's')
            jinja_unsupported(run, "a conversion other than !r or !s");
        value = conversion == 'r' ? repr_of(run, value) : tkm_jinja_to_string(run, value);
    }
    field_style style = {.precision = -1, .type = 's'};
    if (take(reader, ':')) {
        style.align = take(reader, '<') ? '<' : take(reader, '>') ? '>' : 0;
        take_sizes(reader, &style);
        if (value.kind == JINJA_STRING) {
            take(reader, 's');
            if (!style.align) style.align = '<';
        } else {
            style.type = take(reader, 'f')                            ? 'f'
                         : take(reader, 'd') || jinja_is_whole(value) ? 'd'
                                                                      : '?';
        }
    }
    if (take_any(reader) != '}')
        jinja_unsupported(run, "a field of the format '%.*s'",
                          TKM_SHOW(jinja_bytes(reader->format)));
    write_field(run, value, style);
}

jinja_value tkm_jinja_format_braces(jinja_run *run, jinja_value format, const jinja_args *args) {
    format_reader reader = start_format(run, format);
    size_t used = 0;
    jinja_output_start opened = tkm_jinja_open(run);
    for (tkm_jinja_write(run, take_until(&reader, "{}")); reader.at < format.size;
         tkm_jinja_write(run, take_until(&reader, "{}"))) {
        char brace = take_any(&reader);
        if (take(&reader, brace))
            tkm_jinja_write_bytes(run, (tkm_bytes){&brace, 1}, 0);
        else if (brace == '{')
            write_braced(&reader, args, &used);
        else
            jinja_fail(run, "the format has a lone '}'");
    }
    return tkm_jinja_close(run, opened);
}
