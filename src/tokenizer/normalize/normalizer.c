#include "tokenizer/normalize/normalizer.h"

#include <stdlib.h>

#include "tokenizer/normalize/fields.h"
#include "tokenizer/normalize/step.h"

typedef struct step {
    const tkm_step_ops *ops;
    void *self;
} step;

struct tkm_normalizer {
    TKM_ARRAY(step) steps;
};

typedef struct step_kind {
    const char *type;
    const char *telltale; /* The field by which it is known in old files that give no type. */
    const tkm_step_ops *ops;
    unsigned variant;
} step_kind;

static const step_kind kinds[] = {
    {"BertNormalizer", "clean_text", &tkm_character_step},
    {"Bert", NULL, &tkm_character_step},
    {"Strip", "strip_left", &tkm_strip_step},
    {"StripAccents", NULL, &tkm_character_step, TKM_RULE_DROP_MARKS},
    {"Lowercase", NULL, &tkm_character_step, TKM_RULE_LOWERCASE},
    {"Nmt", NULL, &tkm_character_step, TKM_RULE_NMT},
    {"NFC", NULL, &tkm_form_step, TKM_NFC},
    {"NFD", NULL, &tkm_form_step, TKM_NFD},
    {"NFKC", NULL, &tkm_form_step, TKM_NFKC},
    {"NFKD", NULL, &tkm_form_step, TKM_NFKD},
    {"Precompiled", "precompiled_charsmap", &tkm_precompiled_step},
    {"Replace", "pattern", &tkm_replace_step},
    {"Prepend", "prepend", &tkm_prepend_step},
    {"ByteLevel", NULL, &tkm_byte_level_step},
};

static tkm_status find_kind(const json_t *json, const step_kind **out, tkm_error *error) {
    for (*out = kinds; *out < kinds + TKM_COUNT(kinds); ++*out) {
        const char *type = json_string_value(json_object_get(json, "type"));
        const char *telltale = (*out)->telltale;
        if (type ? strcmp(type, (*out)->type) == 0 : telltale && json_object_get(json, telltale))
            return TKM_OK;
    }
    tkm_bytes type;
    TKM_TRY(tkm_field_text(json, "type", &type, error));
    return tkm_fail(error, TKM_ERR_UNSUPPORTED, "the type \"%.*s\" is not supported",
                    TKM_SHOW(type));
}

static tkm_status add_step(void *context, const json_t *json, tkm_error *error) {
    tkm_normalizer *normalizer = context;
    const step_kind *kind;
    TKM_TRY(find_kind(json, &kind, error));
    TKM_TRY(TKM_RESERVE(&normalizer->steps, 1, error));
    void *self = calloc(1, TKM_MAX(kind->ops->size, 1));
    if (!self) return tkm_fail_memory(error);
    normalizer->steps.data[normalizer->steps.size++] = (step){kind->ops, self};
    tkm_status status =
        kind->ops->init ? kind->ops->init(self, json, kind->variant, error) : TKM_OK;
    if (status != TKM_OK) tkm_error_prefix(error, "%s", kind->type);
    return status;
}

tkm_status tkm_normalizer_create(const json_t *json, tkm_normalizer **out, tkm_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    tkm_status status = tkm_each_component(json, "normalizers", add_step, *out, error);
    if (status == TKM_OK) return TKM_OK;
    tkm_error_prefix(error, "normalizer");
    tkm_normalizer_free(*out);
    *out = NULL;
    return status;
}

void tkm_normalizer_free(tkm_normalizer *normalizer) {
    if (!normalizer) return;
    for (size_t i = 0; i < normalizer->steps.size; i++) {
        step each = normalizer->steps.data[i];
        if (each.ops->release) each.ops->release(each.self);
        free(each.self);
    }
    free(normalizer->steps.data);
    free(normalizer);
}

bool tkm_normalizer_is_empty(const tkm_normalizer *normalizer) {
    return normalizer->steps.size == 0;
}

/* `*text` does not lie in the first of the scratch's results. */
static tkm_status run_steps(const tkm_normalizer *normalizer, tkm_aligned_text *text,
                            tkm_normalize_mode mode, bool is_plain, tkm_normalizer_scratch *scratch,
                            tkm_error *error) {
    bool is_aligned = text->alignments != NULL;
    size_t original = text->text.size;
    for (size_t i = 0, spare = 0; i < normalizer->steps.size && text->text.size > 0; i++) {
        step each = normalizer->steps.data[i];
        if (mode == TKM_NORMALIZE_AFTER_CUT && each.ops == &tkm_prepend_step) continue;
        tkm_aligned_buffer *out = &scratch->results[spare];
        tkm_aligned_reset(out, is_aligned);
        TKM_TRY(
            (is_plain ? each.ops->plain : each.ops->tuned)(each.self, text, out, scratch, error));
        if (text->text.data == out->text.data) spare = !spare;
        TKM_TRY(tkm_check_growth(original, text->text.size, error));
    }
    return TKM_OK;
}

tkm_status tkm_normalize(const tkm_normalizer *normalizer, tkm_bytes text, tkm_normalize_mode mode,
                         tkm_normalizer_scratch *scratch, tkm_bytes *out, tkm_error *error) {
    tkm_aligned_text result = {text, NULL};
    TKM_TRY(run_steps(normalizer, &result, mode, false, scratch, error));
    *out = result.text;
    return TKM_OK;
}

tkm_status tkm_normalize_aligned(const tkm_normalizer *normalizer, tkm_bytes text,
                                 tkm_normalize_mode mode, tkm_normalizer_scratch *scratch,
                                 tkm_aligned_text *out, tkm_error *error) {
    TKM_TRY(tkm_aligned_start(&scratch->results[1], text, error));
    *out = tkm_aligned_view(&scratch->results[1]);
    return run_steps(normalizer, out, mode, true, scratch, error);
}

tkm_status tkm_normalize_located(const tkm_normalizer *normalizer, tkm_bytes text,
                                 tkm_normalize_mode mode, tkm_normalizer_scratch *scratch,
                                 tkm_aligned_text *out, tkm_error *error) {
    /* A normal form leaves nearly every text as it is, so that is worth a try. */
    *out = (tkm_aligned_text){text};
    if (normalizer->steps.size == 1 && normalizer->steps.data[0].ops == &tkm_form_step) {
        TKM_TRY(run_steps(normalizer, out, mode, false, scratch, error));
        if (out->text.data == text.data) return TKM_OK;
    }
    TKM_TRY(tkm_aligned_start(&scratch->results[1], text, error));
    *out = tkm_aligned_view(&scratch->results[1]);
    return run_steps(normalizer, out, mode, false, scratch, error);
}

void tkm_normalizer_scratch_free(tkm_normalizer_scratch *scratch) {
    for (size_t i = 0; i < 2; i++) {
        tkm_aligned_free(&scratch->results[i]);
        tkm_aligned_free(&scratch->stages[i]);
    }
    free(scratch->changes.data);
    free(scratch->sorted.data);
    tkm_pattern_scratch_free(&scratch->pattern);
    *scratch = (tkm_normalizer_scratch){0};
}
