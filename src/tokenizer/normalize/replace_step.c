/* Replace. A literal, or a run such as \s+, is found through stops, with no regex. */
#include "tokenizer/normalize/edit.h"
#include "tokenizer/normalize/fields.h"
#include "tokenizer/normalize/step.h"
#include "tokenizer/normalize/stops.h"
#include "unicode/utf8.h"

typedef struct replace_step {
    tkm_pattern *pattern;
    tkm_buffer content; /* With TKM_SHORT_COPY readable bytes. */
    bool has_stops;
    tkm_stop_set stops;
} replace_step;

static tkm_status plain(const void *self, tkm_aligned_text *text, tkm_aligned_buffer *out,
                        tkm_normalizer_scratch *scratch, tkm_error *error) {
    const replace_step *step = self;
    TKM_TRY(tkm_pattern_find_all(step->pattern, text->text, &scratch->pattern, error));
    if (scratch->pattern.matches.size == 0) return TKM_OK;
    TKM_TRY(tkm_aligned_replace(out, *text, &scratch->pattern.matches,
                                tkm_buffer_bytes(&step->content), error));
    *text = tkm_aligned_view(out);
    return TKM_OK;
}

/* Widens the empty `match`, at a stop, to the run around it, and tells whether that is long enough.
 */
static bool widen_to_run(const tkm_pattern_shape *shape, tkm_bytes text, tkm_text_range *match) {
    size_t length = 0;
    for (size_t at = match->end;
         at < text.size && tkm_char_set_has(&shape->run, tkm_utf8_next(text.data, &at)); length++)
        match->end = at;
    if (length == 0) return false;
    for (size_t at = match->begin;
         at > 0 && tkm_char_set_has(&shape->run, tkm_utf8_previous(text.data, &at)); length++)
        match->begin = at;
    return length >= shape->shortest_run;
}

static tkm_status tuned(const void *self, tkm_aligned_text *text, tkm_aligned_buffer *out,
                        tkm_normalizer_scratch *scratch, tkm_error *error) {
    const replace_step *step = self;
    if (!step->has_stops) return plain(self, text, out, scratch, error);
    const tkm_pattern_shape *shape = tkm_pattern_shape_of(step->pattern);
    tkm_bytes source = text->text, literal = tkm_buffer_bytes(&shape->literal);
    tkm_bytes content = tkm_buffer_bytes(&step->content);
    tkm_edit edit = tkm_edit_start(*text, out);
    tkm_stops stops;
    tkm_stops_start(&stops, &step->stops, source);
    for (size_t stop; (stop = tkm_stops_next(&stops, edit.done)) < source.size;) {
        tkm_text_range match = {stop, stop + literal.size};
        bool is_match =
            literal.size == 0 ? widen_to_run(shape, source, &match)
            : literal.size == 1
                ? source.data[stop] == literal.data[0]
                : tkm_bytes_starts_with(tkm_bytes_slice(source, stop, source.size), literal);
        if (!is_match) continue;
        TKM_TRY(tkm_edit_cut(&edit, match.begin, match.end, 0, error));
        char *to = out->text.data + out->text.size;
        out->text.size += content.size;
        memcpy(to, content.data, TKM_SHORT_COPY);
    }
    return tkm_edit_finish(&edit, text, error);
}

/* Where a lone space is no match, or is replaced by itself, it is no stop: most runs are that. */
static void stop_at_runs(replace_step *step, const tkm_pattern_shape *shape) {
    bool keeps_space =
        shape->shortest_run > 1 || tkm_bytes_is(tkm_buffer_bytes(&step->content), " ");
    for (size_t i = 0; i < shape->run.size; i += 2) {
        for (uint32_t c = shape->run.data[i]; c < TKM_MIN(shape->run.data[i + 1], TKM_FIRST_PLANE);
             c++) {
            if (c == ' ' && keeps_space)
                step->stops.doubled = ' ';
            else
                tkm_stop_set_add(&step->stops, c);
        }
    }
}

static tkm_status init(void *self, const json_t *json, unsigned variant, tkm_error *error) {
    (void)variant;
    replace_step *step = self;
    tkm_bytes content;
    TKM_TRY(tkm_field_text(json, "content", &content, error));
    TKM_TRY(TKM_RESERVE(&step->content, TKM_SHORT_COPY, error));
    TKM_TRY(tkm_buffer_append(&step->content, content.data, content.size, error));
    TKM_TRY(tkm_pattern_create(json_object_get(json, "pattern"), &step->pattern, error));
    const tkm_pattern_shape *shape = tkm_pattern_shape_of(step->pattern);
    /* Comparing a long literal at every stop could take quadratic time. */
    step->has_stops = content.size <= TKM_SHORT_COPY && shape->literal.size <= TKM_SHORT_COPY &&
                      (shape->literal.size > 0 || shape->shortest_run > 0);
    if (shape->literal.size > 0)
        tkm_stop_set_add(&step->stops, tkm_utf8_at(shape->literal.data, 0));
    stop_at_runs(step, shape);
    return tkm_stop_set_start(&step->stops, error);
}

static void release(void *self) {
    replace_step *step = self;
    tkm_pattern_free(step->pattern);
    tkm_buffer_free(&step->content);
}

const tkm_step_ops tkm_replace_step = {sizeof(replace_step), init, plain, tuned, release};
