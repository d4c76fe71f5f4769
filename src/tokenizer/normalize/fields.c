#include "tokenizer/normalize/fields.h"

#include "unicode/utf8.h"

enum { MAX_COMPONENTS = 256 };

#define wrong_field(error, key, wanted)                                                            \
    tkm_fail(error, TKM_ERR_FORMAT, "\"%s\" must be %s", key, wanted)

bool tkm_field_is_set(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

tkm_status tkm_field_flag(const json_t *object, const char *key, bool *out, tkm_error *error) {
    const json_t *value = json_object_get(object, key);
    *out = json_is_true(value);
    return json_is_boolean(value) ? TKM_OK : wrong_field(error, key, "true or false");
}

tkm_status tkm_field_text(const json_t *object, const char *key, tkm_bytes *out, tkm_error *error) {
    const json_t *value = json_object_get(object, key);
    *out = (tkm_bytes){json_string_value(value), json_string_length(value)};
    return out->data ? TKM_OK : wrong_field(error, key, "a string");
}

tkm_status tkm_field_character(const json_t *object, const char *key, uint32_t *out,
                               tkm_error *error) {
    tkm_bytes text;
    TKM_TRY(tkm_field_text(object, key, &text, error));
    if (tkm_utf8_count(text) != 1) return wrong_field(error, key, "one character");
    *out = tkm_utf8_at(text.data, 0);
    return TKM_OK;
}

tkm_status tkm_field_choice(const json_t *object, const char *key, const char *const *choices,
                            unsigned *out, tkm_error *error) {
    tkm_bytes text;
    TKM_TRY(tkm_field_text(object, key, &text, error));
    for (*out = 0; choices[*out]; ++*out)
        if (tkm_bytes_is(text, choices[*out])) return TKM_OK;
    tkm_error_format(error, "\"%s\" is \"%.*s\", and must be one of:", key, TKM_SHOW(text));
    for (size_t i = 0; choices[i]; i++) tkm_error_append(error, " %s", choices[i]);
    return TKM_ERR_FORMAT;
}

typedef struct walk {
    const char *key;
    tkm_component_fn add;
    void *context;
    size_t count; /* Sequences count too, which bounds the depth. */
} walk;

static tkm_status visit(walk *self, const json_t *json, tkm_error *error) {
    if (!json_is_object(json)) return tkm_fail(error, TKM_ERR_FORMAT, "a step must be an object");
    if (++self->count > MAX_COMPONENTS)
        return tkm_fail(error, TKM_ERR_LIMIT, "there are over %d steps", MAX_COMPONENTS);
    const char *type = json_string_value(json_object_get(json, "type"));
    const json_t *list = json_object_get(json, self->key);
    if (type ? strcmp(type, "Sequence") != 0 : !list) return self->add(self->context, json, error);
    if (!json_is_array(list)) return wrong_field(error, self->key, "a list");
    for (size_t i = 0; i < json_array_size(list); i++)
        TKM_TRY(visit(self, json_array_get(list, i), error));
    return TKM_OK;
}

tkm_status tkm_each_component(const json_t *json, const char *key, tkm_component_fn add,
                              void *context, tkm_error *error) {
    if (!json || json_is_null(json)) return TKM_OK;
    return visit(&(walk){key, add, context, 0}, json, error);
}
