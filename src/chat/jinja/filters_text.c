/* The filters that give text. */
#include "chat/jinja/builtins.h"
#include "unicode/classes.h"

static jinja_value string(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)args;
    return tkm_jinja_to_string(run, self);
}

static jinja_value safe(jinja_run *run, jinja_value self, const jinja_args *args) {
    self = string(run, self, args);
    self.is_markup = true;
    return self;
}

static jinja_value escape(jinja_run *run, jinja_value self, const jinja_args *args) {
    self = tkm_jinja_to_string(run, self);
    return tkm_jinja_escape(run, args->variant ? jinja_plain(self) : self);
}

static jinja_value trim(jinja_run *run, jinja_value self, const jinja_args *args) {
    return tkm_jinja_strip(run, tkm_jinja_to_string(run, self), args->values[0], JINJA_BOTH);
}

static jinja_value change_case(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value changed = tkm_jinja_change_case(run, tkm_jinja_to_string(run, self), args->variant);
    return args->variant == JINJA_TITLE_FILTER ? jinja_plain(changed) : changed;
}

static jinja_value replace(jinja_run *run, jinja_value self, const jinja_args *args) {
    const jinja_value *given = args->values;
    return tkm_jinja_replace(run, jinja_plain(tkm_jinja_to_string(run, self)),
                             tkm_jinja_to_string(run, given[0]), tkm_jinja_to_string(run, given[1]),
                             jinja_is_given(given[2]) ? tkm_jinja_need_integer(run, given[2]) : -1);
}

static jinja_value center(jinja_run *run, jinja_value self, const jinja_args *args) {
    int64_t width = tkm_jinja_need_integer(run, jinja_or(args->values[0], jinja_integer(80)));
    return tkm_jinja_pad(run, tkm_jinja_to_string(run, self), width, '^', jinja_word(" "));
}

/* A string, or a number of spaces. */
static jinja_value indentation(jinja_run *run, jinja_value width) {
    return width.kind == JINJA_STRING
               ? width
               : tkm_jinja_calculate(run, JINJA_MULTIPLY, jinja_word(" "), width);
}

static jinja_value indent(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value margin = indentation(run, jinja_or(args->values[0], jinja_integer(4)));
    jinja_value ended = tkm_jinja_calculate(
        run, JINJA_ADD, jinja_plain(tkm_jinja_need_string(run, self)), jinja_word("\n"));
    jinja_value lines = tkm_jinja_split_lines(run, ended, false);
    bool indents_blanks = jinja_is_true(args->values[2]);
    jinja_output_start opened = tkm_jinja_open(run);
    if (jinja_is_true(args->values[1])) tkm_jinja_write(run, margin);
    for (size_t i = 0; i < lines.size; i++) {
        if (i > 0) jinja_write_word(run, "\n", 0);
        if (i > 0 && (indents_blanks || lines.items[i].size > 0)) tkm_jinja_write(run, margin);
        tkm_jinja_write(run, lines.items[i]);
    }
    return jinja_like(tkm_jinja_close(run, opened), self);
}

static jinja_value truncate_text(jinja_run *run, jinja_value self, const jinja_args *args) {
    const jinja_value *given = args->values;
    int64_t length = tkm_jinja_need_integer(run, jinja_or(given[0], jinja_integer(255)));
    jinja_value end = tkm_jinja_need_string(run, jinja_or(given[2], jinja_word("...")));
    int64_t leeway = jinja_is_given(given[3]) ? tkm_jinja_need_integer(run, given[3]) : 5;
    int64_t end_length = (int64_t)tkm_jinja_length(run, end);
    if (length < end_length || leeway < 0) jinja_fail(run, "'truncate' has no room for its ending");
    if ((int64_t)tkm_jinja_length(run, self) - leeway <= length) return self;
    jinja_value kept = tkm_jinja_substring(
        run, self, 0,
        tkm_jinja_offset_of(run, tkm_jinja_need_string(run, self), (size_t)(length - end_length)));
    size_t space = tkm_jinja_find_last(run, jinja_bytes(kept), tkm_bytes_of(" "), kept.size);
    if (!jinja_is_true(given[1]) && space != SIZE_MAX)
        kept = tkm_jinja_substring(run, kept, 0, space);
    return tkm_jinja_calculate(run, JINJA_ADD, kept, end);
}

static jinja_value word_count(jinja_run *run, jinja_value self, const jinja_args *args) {
    self = string(run, self, args);
    jinja_spend(run, self.size / 2);
    int64_t count = 0;
    bool was_in_word = false;
    for (size_t at = 0; at < self.size;) {
        uint32_t character = tkm_utf8_next(self.text, &at);
        bool is_in_word =
            character == '_' || tkm_in_categories(character, TKM_LETTERS | TKM_NUMBERS);
        count += is_in_word && !was_in_word;
        was_in_word = is_in_word;
    }
    return jinja_integer(count);
}

static jinja_value format(jinja_run *run, jinja_value self, const jinja_args *args) {
    if (args->count > 0 && args->named.size > 0)
        jinja_fail(run, "'format' takes arguments with names or without, not both");
    jinja_value values = args->named.size
                             ? args->named
                             : tkm_jinja_copy_items(run, JINJA_TUPLE, args->values, args->count);
    return tkm_jinja_format_percent(run, tkm_jinja_to_string(run, self), values);
}

/* That of transformers, which unlike Jinja's own escapes no HTML and sorts no keys. */
static jinja_value to_json(jinja_run *run, jinja_value self, const jinja_args *args) {
    const jinja_value *given = args->values;
    jinja_json_style style = {.comma = jinja_word(jinja_is_given(given[1]) ? "," : ", "),
                              .colon = jinja_word(": "),
                              .ascii_only = jinja_is_true(given[0]),
                              .sorts_keys = jinja_is_true(given[3])};
    if (jinja_is_given(given[1]) && self.kind != JINJA_STRING)
        style.indent = indentation(run, given[1]);
    if (jinja_is_given(given[2])) {
        jinja_value separators = tkm_jinja_iterate(run, given[2]);
        if (separators.size != 2) jinja_fail(run, "'separators' must be two strings");
        style.comma = tkm_jinja_need_string(run, separators.items[0]);
        style.colon = tkm_jinja_need_string(run, separators.items[1]);
    }
    jinja_output_start opened = tkm_jinja_open(run);
    tkm_jinja_print_json(run, self, &style);
    return tkm_jinja_close(run, opened);
}

const jinja_builtin tkm_jinja_text_filters[] = {
    {"tojson", to_json, {"ensure_ascii", "indent", "separators", "sort_keys"}},
    {"trim", trim, {"chars"}},
    {"string", string},
    {"safe", safe},
    {"e", escape},
    {"escape", escape},
    {"forceescape", escape, .variant = true},
    {"lower", change_case, .variant = JINJA_LOWER},
    {"upper", change_case, .variant = JINJA_UPPER},
    {"capitalize", change_case, .variant = JINJA_CAPITALIZE},
    {"title", change_case, .variant = JINJA_TITLE_FILTER},
    {"replace", replace, {"old", "new", "count"}, 2},
    {"center", center, {"width"}},
    {"indent", indent, {"width", "first", "blank"}},
    {"truncate", truncate_text, {"length", "killwords", "end", "leeway"}},
    {"wordcount", word_count},
    {"format", format, {"*"}},
    {"filesizeformat"},
    {"pprint"},
    {"striptags"},
    {"urlencode"},
    {"urlize"},
    {"wordwrap"},
    {"xmlattr"},
    {0}};
