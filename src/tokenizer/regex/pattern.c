#include "tokenizer/regex/pattern.h"

#include <stdlib.h>

#include "tokenizer/regex/engine.h"
#include "tokenizer/regex/symbols.h"
#include "unicode/utf8.h"

struct tkm_pattern {
    tkm_pattern_shape shape;
    tkm_program *program; /* NULL for a literal. */
    tkm_buffer regex;
    tkm_translation translation;
    tkm_symbols symbols;
};

static tkm_status note_run(tkm_pattern_shape *shape, const tkm_translation *translation,
                           tkm_error *error) {
    static const char *const outlines[] = {TKM_SET_MARK "{1,}", TKM_SET_MARK "{2,}",
                                           TKM_SET_MARK "{3,}"};
    for (size_t i = 0; i < TKM_COUNT(outlines); i++) {
        if (!tkm_bytes_is(tkm_buffer_bytes(&translation->outline), outlines[i])) continue;
        shape->shortest_run = i + 1;
        return tkm_char_set_unite(&shape->run, &translation->sets.data[0], error);
    }
    return TKM_OK;
}

static tkm_status compile(tkm_pattern *pattern, tkm_bytes regex, tkm_error *error) {
    tkm_translation *translation = &pattern->translation;
    tkm_buffer source = {0};
    TKM_TRY(tkm_buffer_append(&pattern->regex, regex.data, regex.size, error));
    tkm_status status = tkm_regex_translate(regex, translation, error);
    if (status == TKM_OK) status = note_run(&pattern->shape, translation, error);
    if (status == TKM_OK)
        status = tkm_symbols_assign(&pattern->symbols, translation, &source, error);
    if (status == TKM_OK)
        status = tkm_program_compile(tkm_buffer_bytes(&source), &pattern->program, error);
    if (status != TKM_OK) tkm_error_prefix(error, "the pattern /%.*s/", TKM_SHOW(regex));
    tkm_buffer_free(&source);
    return status;
}

static tkm_status create(tkm_bytes text, bool is_literal, tkm_pattern **out, tkm_error *error) {
    *out = NULL;
    tkm_pattern *pattern = calloc(1, sizeof *pattern);
    if (!pattern) return tkm_fail_memory(error);
    /* The empty string matches everywhere, just as the empty regex does. */
    tkm_status status = is_literal && text.size > 0 ? tkm_buffer_append(&pattern->shape.literal,
                                                                        text.data, text.size, error)
                                                    : compile(pattern, text, error);
    if (status == TKM_OK)
        *out = pattern;
    else
        tkm_pattern_free(pattern);
    return status;
}

tkm_status tkm_pattern_create(const json_t *json, tkm_pattern **out, tkm_error *error) {
    const json_t *literal = json_object_get(json, "String");
    const json_t *text = literal ? literal : json_object_get(json, "Regex");
    *out = NULL;
    if (!json_is_string(text))
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "\"pattern\" must be {\"String\": \"...\"} or {\"Regex\": \"...\"}");
    return create((tkm_bytes){json_string_value(text), json_string_length(text)}, literal != NULL,
                  out, error);
}

tkm_status tkm_pattern_from_regex(tkm_bytes regex, tkm_pattern **out, tkm_error *error) {
    return create(regex, false, out, error);
}

void tkm_pattern_free(tkm_pattern *pattern) {
    if (!pattern) return;
    tkm_buffer_free(&pattern->shape.literal);
    tkm_char_set_free(&pattern->shape.run);
    tkm_program_free(pattern->program);
    tkm_buffer_free(&pattern->regex);
    tkm_translation_free(&pattern->translation);
    tkm_symbols_free(&pattern->symbols);
    free(pattern);
}

const tkm_pattern_shape *tkm_pattern_shape_of(const tkm_pattern *pattern) {
    return &pattern->shape;
}

tkm_bytes tkm_pattern_regex(const tkm_pattern *pattern) {
    return tkm_buffer_bytes(&pattern->regex);
}

const tkm_translation *tkm_pattern_translation(const tkm_pattern *pattern) {
    return pattern->program ? &pattern->translation : NULL;
}

static tkm_status find_literal(tkm_bytes literal, tkm_bytes text, tkm_text_ranges *matches,
                               tkm_error *error) {
    for (size_t from = 0;;) {
        const char *found = memmem(text.data + from, text.size - from, literal.data, literal.size);
        if (!found) return TKM_OK;
        from = (size_t)(found - text.data) + literal.size;
        TKM_TRY(TKM_PUSH(matches, error, (tkm_text_range){from - literal.size, from}));
    }
}

/* Turns positions counted in characters into byte offsets. */
static void count_in_bytes(tkm_bytes text, tkm_text_ranges *matches) {
    size_t characters = 0, offset = 0;
    for (size_t i = 0; i < matches->size; i++) {
        tkm_text_range *match = &matches->data[i];
        for (; characters < match->begin; characters++) offset += tkm_utf8_size(text.data[offset]);
        match->begin = offset;
        for (; characters < match->end; characters++) offset += tkm_utf8_size(text.data[offset]);
        match->end = offset;
    }
}

tkm_status tkm_pattern_find_all(const tkm_pattern *pattern, tkm_bytes text,
                                tkm_pattern_scratch *scratch, tkm_error *error) {
    tkm_text_ranges *matches = &scratch->matches;
    matches->size = 0;
    if (text.size == 0) return TKM_OK;
    if (!pattern->program)
        return find_literal(tkm_buffer_bytes(&pattern->shape.literal), text, matches, error);
    if (tkm_ascii_prefix(text) == text.size)
        return tkm_program_find_all(pattern->program, text, &scratch->matcher, matches, error);

    TKM_TRY(TKM_RESERVE(&scratch->symbols, text.size, error));
    tkm_bytes symbols = {scratch->symbols.data,
                         tkm_symbols_of(&pattern->symbols, text, scratch->symbols.data)};
    TKM_TRY(tkm_program_find_all(pattern->program, symbols, &scratch->matcher, matches, error));
    count_in_bytes(text, matches);
    return TKM_OK;
}

tkm_status tkm_pattern_replace(const tkm_pattern *pattern, tkm_bytes text, tkm_bytes content,
                               tkm_pattern_scratch *scratch, tkm_buffer *out, tkm_error *error) {
    TKM_TRY(tkm_pattern_find_all(pattern, text, scratch, error));
    size_t copied = 0;
    for (size_t i = 0; i < scratch->matches.size; i++) {
        tkm_text_range match = scratch->matches.data[i];
        TKM_TRY(tkm_buffer_append(out, text.data + copied, match.begin - copied, error));
        TKM_TRY(tkm_buffer_append(out, content.data, content.size, error));
        copied = match.end;
    }
    return tkm_buffer_append(out, text.data + copied, text.size - copied, error);
}

void tkm_pattern_scratch_free(tkm_pattern_scratch *scratch) {
    free(scratch->matches.data);
    tkm_buffer_free(&scratch->symbols);
    tkm_matcher_free(scratch->matcher);
    *scratch = (tkm_pattern_scratch){0};
}
