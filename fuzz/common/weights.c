#include "subjects.h"
#include "tokenmill/generate.h"
#include "tokenmill/model.h"

static void read_generation_config(const tkm_store *store) {
    tkm_buffer json = {0};
    tkm_generation_config *config;
    if (FUZZ_ACCEPTS(tkm_model_config(store, TKM_CONFIG_GENERATION, &json, &fuzz_error)) &&
        FUZZ_ACCEPTS(
            tkm_generation_config_parse(tkm_buffer_bytes(&json), NULL, NULL, &config, &fuzz_error)))
        tkm_generation_config_free(config);
    tkm_buffer_free(&json);
}

bool fuzz_try_weights(const tkm_store *store) {
    tkm_buffer json = {0};
    if (FUZZ_ACCEPTS(tkm_model_describe(store, NULL, &json, &fuzz_error))) fuzz_finish_json(&json);
    tkm_buffer_free(&json);
    if (FUZZ_ACCEPTS(tkm_model_config(store, TKM_CONFIG_MODEL, &json, &fuzz_error)))
        fuzz_finish_json(&json);
    tkm_buffer_free(&json);
    read_generation_config(store);

    tkm_weights *weights;
    if (!FUZZ_ACCEPTS(tkm_weights_open(store, NULL, &weights, &fuzz_error))) return false;
    for (size_t i = 0; i < tkm_weights_count(weights); i++) {
        const tkm_tensor *tensor = tkm_weights_at(weights, i);
        FUZZ_CHECK(tkm_weights_find(weights, tensor->name) == tensor);
        fuzz_touch(tensor->shape, tensor->rank * sizeof *tensor->shape);
        fuzz_touch(tensor->data, tensor->size);
    }
    if (FUZZ_ACCEPTS(tkm_weights_metadata(weights, &json, &fuzz_error))) fuzz_finish_json(&json);
    tkm_buffer_free(&json);
    tkm_weights_free(weights);
    return true;
}
