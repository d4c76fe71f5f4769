/* Mistral's tokenizers that were saved with a wrong split pattern. */
#include <stdlib.h>

#include "tokenizer/load/classes.h"
#include "tokenizer/load/patterns.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/values.h"

/* "fix_mistral_regex" acts only on a large vocabulary, beside a config.json that may be that of a
 * Mistral model saved before transformers 5. */
static bool wants_mistral_fix(const tkm_loader *loader) {
    const tkm_blueprint *blueprint = loader->blueprint;
    if (!tkm_value_flag(loader->settings, "fix_mistral_regex", false) || !loader->model_config ||
        !blueprint->pre_tokenizer ||
        TKM_MAX(blueprint->model.vocab.distinct, blueprint->next_added_id) <= 100000)
        return false;
    const char *version =
        json_string_value(json_object_get(loader->model_config, "transformers_version"));
    if (!version || !*version) return true;
    tkm_bytes type = tkm_value_text(json_object_get(loader->model_config, "model_type"));
    return strtol(version, NULL, 10) < 5 &&
           (!type.data || tkm_words_contain("mistral mistral3 voxtral ministral pixtral", type));
}

/* Some of Mistral's repositories were converted with Llama 3's pattern in place of Tekken's. */
static bool is_miswritten_tekken(const tkm_loader *loader) {
    const tkm_blueprint *blueprint = loader->blueprint;
    const json_t *split = tkm_stage_find(blueprint->pre_tokenizer, "Split");
    return tkm_value_flag(loader->settings, "fix_mistral_regex", true) &&
           blueprint->model.vocab.distinct == 131072 &&
           tkm_blueprint_token_id(blueprint, tkm_bytes_of("[INST]")) == 3 &&
           tkm_blueprint_token_id(blueprint, tkm_bytes_of("Hello")) == 22177 &&
           tkm_value_is(json_object_get(json_object_get(split, "pattern"), "Regex"),
                        tkm_pattern_llama3);
}

tkm_status tkm_load_fix_mistral_pattern(tkm_loader *loader) {
    if (!wants_mistral_fix(loader) && !is_miswritten_tekken(loader)) return TKM_OK;
    json_t **slot = &loader->blueprint->pre_tokenizer;
    json_t *split = tkm_stage_split("Regex", tkm_pattern_tekken, "Isolated", false);
    json_t *members = json_object_get(*slot, "pretokenizers");
    if (json_array_size(members) > 0)
        return json_array_set_new(members, 0, split) == 0 ? TKM_OK : tkm_fail_memory(loader->error);
    json_t *second = tkm_stage_find(*slot, "Metaspace") ? tkm_stage_byte_level(false, true, false)
                                                        : json_incref(*slot);
    return tkm_value_replace(
        slot, tkm_stage_sequence("pretokenizers", json_pack("[oo]", split, second)), loader->error);
}
