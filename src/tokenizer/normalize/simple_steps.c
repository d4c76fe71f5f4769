/* Strip, Prepend and ByteLevel, whose plain way is fast enough. */
#include "tokenizer/normalize/fields.h"
#include "tokenizer/normalize/step.h"
#include "unicode/classes.h"
#include "unicode/utf8.h"

typedef struct strip_step {
    bool left, right;
} strip_step;

static tkm_status init_strip(void *self, const json_t *json, unsigned variant, tkm_error *error) {
    (void)variant;
    strip_step *step = self;
    TKM_TRY(tkm_field_flag(json, "strip_left", &step->left, error));
    return tkm_field_flag(json, "strip_right", &step->right, error);
}

static tkm_status strip(const void *self, tkm_aligned_text *text, tkm_aligned_buffer *out,
                        tkm_normalizer_scratch *scratch, tkm_error *error) {
    (void)out, (void)scratch, (void)error;
    const strip_step *step = self;
    const char *data = text->text.data;
    size_t begin = 0, end = text->text.size;
    for (size_t at = 0; step->left && at < end && tkm_is_whitespace(tkm_utf8_next(data, &at));)
        begin = at;
    for (size_t at = end;
         step->right && at > begin && tkm_is_whitespace(tkm_utf8_previous(data, &at));)
        end = at;
    *text = tkm_aligned_slice(*text, begin, end);
    return TKM_OK;
}

const tkm_step_ops tkm_strip_step = {sizeof(strip_step), init_strip, strip, strip};

static tkm_status init_prepend(void *self, const json_t *json, unsigned variant, tkm_error *error) {
    (void)variant;
    tkm_bytes prefix;
    TKM_TRY(tkm_field_text(json, "prepend", &prefix, error));
    return tkm_buffer_append(self, prefix.data, prefix.size, error);
}

static tkm_status prepend(const void *self, tkm_aligned_text *text, tkm_aligned_buffer *out,
                          tkm_normalizer_scratch *scratch, tkm_error *error) {
    (void)scratch;
    tkm_bytes prefix = tkm_buffer_bytes(self);
    TKM_TRY(tkm_aligned_insert(out, prefix, *text, 1, error));
    TKM_TRY(tkm_aligned_append(out, *text, error));
    /* With an empty prefix, the reference loses the first character's alignment. */
    if (prefix.size == 0 && out->is_aligned)
        memset(out->alignments.data, 0, tkm_utf8_size(text->text.data[0]) * sizeof(tkm_alignment));
    *text = tkm_aligned_view(out);
    return TKM_OK;
}

static void release_prepend(void *self) {
    tkm_buffer_free(self);
}

const tkm_step_ops tkm_prepend_step = {sizeof(tkm_buffer), init_prepend, prepend, prepend,
                                       release_prepend};

static tkm_status spell_bytes(const void *self, tkm_aligned_text *text, tkm_aligned_buffer *out,
                              tkm_normalizer_scratch *scratch, tkm_error *error) {
    (void)self, (void)scratch;
    TKM_TRY(tkm_aligned_spell_bytes(out, *text, error));
    *text = tkm_aligned_view(out);
    return TKM_OK;
}

const tkm_step_ops tkm_byte_level_step = {.plain = spell_bytes, .tuned = spell_bytes};
