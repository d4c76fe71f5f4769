#include <stdlib.h>

#include "base/json_out.h"
#include "store/weights.h"

/* A field of the description, and the keys under which configurations keep it. A key with a
 * leading dot follows a GGUF file's architecture. */
typedef struct config_field {
    const char *name, *keys[5];
} config_field;

static const config_field model_fields[] = {
    {"architecture", {"architectures", "_class_name", "general.architecture"}},
    {"model_type", {"model_type"}},
    {"layers", {"num_hidden_layers", "n_layer", "num_layers", ".block_count"}},
    {"hidden_size", {"hidden_size", "n_embd", "d_model", ".embedding_length"}},
    {"context_length", {"max_position_embeddings", "n_positions", ".context_length"}},
    {"vocab_size", {"vocab_size", ".vocab_size"}},
    {0},
};

static const config_field adapter_fields[] = {
    {"type", {"peft_type"}},
    {"base_model", {"base_model_name_or_path"}},
    {"rank", {"r"}},
    {0},
};

static tkm_status put_field(json_t *out, const tkm_members *config, const config_field *field,
                            const char *architecture, tkm_error *error) {
    for (const char *const *key = field->keys; *key && !json_object_get(out, field->name); key++) {
        char *full = tkm_format("%s%s", **key == '.' && architecture ? architecture : "", *key);
        if (!full) return tkm_fail_memory(error);
        tkm_bytes value = tkm_members_get(config, full);
        free(full);
        TKM_TRY(tkm_value_put(out, field->name, tkm_value_first(value), error));
    }
    return TKM_OK;
}

static tkm_status put_config(json_t *out, const tkm_store *store, tkm_config_kind kind,
                             const config_field *fields, tkm_error *error) {
    tkm_buffer text = {0};
    tkm_arena arena = {0};
    tkm_members config;
    const char *architecture = NULL;
    tkm_status status = tkm_model_config(store, kind, &text, error);
    if (status == TKM_OK)
        status = tkm_members_parse(tkm_buffer_bytes(&text), &arena, &config, error);
    if (status == TKM_OK)
        status = tkm_value_string(tkm_members_get(&config, "general.architecture"), &arena,
                                  &architecture, error);
    for (; fields->name && status == TKM_OK; fields++)
        status = put_field(out, &config, fields, architecture, error);
    tkm_arena_free(&arena);
    tkm_buffer_free(&text);
    return status == TKM_ERR_NOT_FOUND ? TKM_OK : status;
}

static tkm_status add_to(json_t *object, const char *key, uint64_t more, tkm_error *error) {
    json_int_t sum;
    if (__builtin_add_overflow(json_integer_value(json_object_get(object, key)), more, &sum))
        return tkm_fail(error, TKM_ERR_FORMAT, "the count of parameters overflows");
    return tkm_json_put(object, key, json_integer(sum), error);
}

static tkm_status put_totals(json_t *out, const tkm_weights *weights, const char *variant,
                             tkm_error *error) {
    json_t *totals =
        json_pack("{ss sI sI si si s{}}", "format", tkm_weights_format(weights), "files",
                  (json_int_t)weights->checkpoint.files.size, "tensors",
                  (json_int_t)weights->tensors.size, "parameters", 0, "bytes", 0, "dtypes");
    TKM_TRY(tkm_json_put(out, "weights", totals, error));
    if (tkm_given(variant)) TKM_TRY(tkm_json_put(totals, "variant", json_string(variant), error));
    for (size_t i = 0; i < weights->tensors.size; i++) {
        const tkm_tensor *tensor = &weights->tensors.data[i];
        const char *type = tensor->encoding ? tensor->encoding : tkm_tensor_type_name(tensor->type);
        uint64_t elements = tkm_tensor_elements(tensor);
        TKM_TRY(add_to(totals, "parameters", elements, error));
        TKM_TRY(add_to(totals, "bytes", tensor->size, error));
        TKM_TRY(add_to(json_object_get(totals, "dtypes"), type, elements, error));
    }
    return TKM_OK;
}

/* Weights that are absent are left out, but those that are incomplete or foreign are an error. */
static tkm_status put_weights(json_t *out, const tkm_store *store, const char *variant,
                              bool adapter, tkm_error *error) {
    tkm_checkpoint checkpoint;
    tkm_status status = tkm_checkpoint_find(&checkpoint, store, variant, adapter, error);
    bool is_absent = !checkpoint.format;
    tkm_checkpoint_free(&checkpoint);
    TKM_TRY(status);
    tkm_weights_options options = {sizeof options, variant, adapter};
    tkm_weights *weights;
    status = tkm_weights_open(store, &options, &weights, error);
    if (status == TKM_ERR_NOT_FOUND && is_absent) return TKM_OK;
    if (status == TKM_OK) status = put_totals(out, weights, variant, error);
    tkm_weights_free(weights);
    return status;
}

static tkm_status put_variants(json_t *out, const tkm_store *store, const tkm_strings *variants,
                               const char *chosen, tkm_error *error) {
    TKM_TRY(put_weights(out, store, chosen, false, error));
    if (!json_object_get(out, "weights") && tkm_given(chosen)) {
        TKM_TRY(put_weights(out, store, NULL, false, error));
        if (json_object_get(out, "weights") || variants->size > 0)
            return tkm_checkpoint_explain_absence(store, chosen, false, error);
    }
    if (variants->size == 0) return TKM_OK;
    if (!json_object_get(out, "weights"))
        TKM_TRY(put_weights(out, store, variants->data[0], false, error));
    json_t *names = json_array();
    TKM_TRY(tkm_json_put(out, "variants", names, error));
    for (size_t i = 0; i < variants->size; i++)
        TKM_TRY(tkm_json_push(names, json_string(variants->data[i]), error));
    return TKM_OK;
}

static tkm_status describe(json_t *out, const tkm_store *store, const char *variant,
                           tkm_error *error) {
    TKM_TRY(put_config(out, store, TKM_CONFIG_MODEL, model_fields, error));
    tkm_strings variants = {0};
    tkm_status status = tkm_checkpoint_variants(store, &variants, error);
    if (status == TKM_OK) status = put_variants(out, store, &variants, variant, error);
    tkm_strings_free(&variants);
    if (status != TKM_OK || !tkm_store_has(store, "adapter_config.json")) return status;
    json_t *adapter = json_object();
    TKM_TRY(tkm_json_put(out, "adapter", adapter, error));
    TKM_TRY(put_config(adapter, store, TKM_CONFIG_ADAPTER, adapter_fields, error));
    return put_weights(adapter, store, NULL, true, error);
}

tkm_status tkm_model_describe(const tkm_store *store, const char *variant, tkm_buffer *json,
                              tkm_error *error) {
    json_t *out = json_object();
    return tkm_json_emit(describe(out, store, variant, error), out, json, error);
}
