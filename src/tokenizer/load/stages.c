#include "tokenizer/load/stages.h"

#include <stdio.h>
#include <stdlib.h>

#include "tokenizer/load/values.h"

const char *const tkm_model_type_names[4] = {[TKM_MODEL_BPE] = "BPE",
                                             [TKM_MODEL_UNIGRAM] = "Unigram",
                                             [TKM_MODEL_WORDPIECE] = "WordPiece",
                                             [TKM_MODEL_WORDLEVEL] = "WordLevel"};

tkm_status tkm_model_set_string(char **slot, const char *value, tkm_error *error) {
    free(*slot);
    *slot = value ? strdup(value) : NULL;
    return value && !*slot ? tkm_fail_memory(error) : TKM_OK;
}

json_t *tkm_stage_find(json_t *stage, const char *type) {
    if (tkm_value_is(json_object_get(stage, "type"), type)) return stage;
    const json_t *members = json_object_get(stage, "normalizers");
    if (!members) members = json_object_get(stage, "pretokenizers");
    for (size_t i = 0; i < json_array_size(members); i++) {
        json_t *member = json_array_get(members, i);
        if (tkm_value_is(json_object_get(member, "type"), type)) return member;
    }
    return NULL;
}

json_t *tkm_stage_plain(const char *type) {
    return json_pack("{ss}", "type", type);
}

json_t *tkm_stage_sequence(const char *member, json_t *stages) {
    return json_pack("{ss so}", "type", "Sequence", member, stages);
}

json_t *tkm_stage_byte_level(bool add_prefix_space, bool trim_offsets, bool use_regex) {
    return json_pack("{ss sb sb sb}", "type", "ByteLevel", "add_prefix_space", add_prefix_space,
                     "trim_offsets", trim_offsets, "use_regex", use_regex);
}

json_t *tkm_stage_replace(const char *kind, const char *pattern, const char *content) {
    return json_pack("{ss so ss}", "type", "Replace", "pattern", json_pack("{ss}", kind, pattern),
                     "content", content);
}

json_t *tkm_stage_split(const char *kind, const char *pattern, const char *behavior, bool invert) {
    return json_pack("{ss so ss sb}", "type", "Split", "pattern", json_pack("{ss}", kind, pattern),
                     "behavior", behavior, "invert", invert);
}

json_t *tkm_stage_split_bytes(const char *pattern, bool add_prefix_space) {
    return tkm_stage_sequence(
        "pretokenizers", json_pack("[oo]", tkm_stage_split("Regex", pattern, "Isolated", false),
                                   tkm_stage_byte_level(add_prefix_space, true, false)));
}

json_t *tkm_stage_piece_decoder(bool byte_fallback, bool strip_first_space) {
    json_t *stages = json_pack("[o]", tkm_stage_replace("String", TKM_SPACE_MARK, " "));
    int failed = 0;
    if (byte_fallback) failed |= json_array_append_new(stages, tkm_stage_plain("ByteFallback"));
    if (byte_fallback || strip_first_space)
        failed |= json_array_append_new(stages, tkm_stage_plain("Fuse"));
    if (strip_first_space)
        failed |= json_array_append_new(stages, json_pack("{ss ss si si}", "type", "Strip",
                                                          "content", " ", "start", 1, "stop", 0));
    if (!failed) return tkm_stage_sequence("decoders", stages);
    json_decref(stages);
    return NULL;
}

tkm_status tkm_template_token_id(const tkm_blueprint *blueprint, const json_t *spelling, int *id,
                                 tkm_error *error) {
    if (!json_is_string(spelling))
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "a special token that the template needs is not set");
    uint32_t found = tkm_blueprint_token_id(blueprint, tkm_value_text(spelling));
    if (found == TKM_NO_ID)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "the template needs the token \"%.*s\", which does not exist",
                        TKM_SHOW(tkm_value_text(spelling)));
    *id = (int)found;
    return TKM_OK;
}

static tkm_status lay_out(tkm_blueprint *blueprint, const char *name, const char *layout,
                          const json_t *spellings, tkm_error *error) {
    json_t *pieces = json_array();
    TKM_TRY(tkm_json_put(blueprint->post_processor, name, pieces, error));
    json_t *tokens = json_object_get(blueprint->post_processor, "special_tokens");
    for (; *layout; layout += 2) {
        bool is_text = layout[0] == 'A' || layout[0] == 'B';
        json_t *spelling = is_text ? NULL : json_array_get(spellings, layout[0] - '0');
        if (!is_text) {
            int id;
            TKM_TRY(tkm_template_token_id(blueprint, spelling, &id, error));
            json_t *token = json_pack("{sO so so}", "id", spelling, "ids", json_pack("[i]", id),
                                      "tokens", json_pack("[O]", spelling));
            TKM_TRY(tkm_json_put(tokens, json_string_value(spelling), token, error));
        }
        json_t *piece =
            json_pack("{so si}", "id", is_text ? json_stringn(layout, 1) : json_incref(spelling),
                      "type_id", layout[1] - '0');
        TKM_TRY(tkm_json_push(
            pieces, json_pack("{so}", is_text ? "Sequence" : "SpecialToken", piece), error));
    }
    return TKM_OK;
}

tkm_status tkm_use_template(tkm_blueprint *blueprint, const char *single, const char *pair,
                            json_t *spellings, tkm_error *error) {
    if (!spellings) return tkm_fail_memory(error);
    json_t *stage = json_pack("{ss sn sn so}", "type", "TemplateProcessing", "single", "pair",
                              "special_tokens", json_object());
    tkm_status status = tkm_value_replace(&blueprint->post_processor, stage, error);
    if (status == TKM_OK) status = lay_out(blueprint, "single", single, spellings, error);
    if (status == TKM_OK) status = lay_out(blueprint, "pair", pair, spellings, error);
    json_decref(spellings);
    return status;
}

tkm_status tkm_use_bos_eos_template(tkm_blueprint *blueprint, bool bos, bool eos,
                                    tkm_error *error) {
    json_t *first = json_object_get(blueprint->roles, "bos_token");
    json_t *last = json_object_get(blueprint->roles, "eos_token");
    bos = bos && first;
    eos = eos && last;
    char single[8], pair[16];
    (void)snprintf(single, sizeof single, "%sA0%s", bos ? "00" : "", eos ? "10" : "");
    (void)snprintf(pair, sizeof pair, "%s%sB1%s", single, bos ? "01" : "", eos ? "11" : "");
    return tkm_use_template(blueprint, single, pair, json_pack("[O?O?]", first, last), error);
}
