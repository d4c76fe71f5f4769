#include "tokenizer/load/classes.h"

#include <stdlib.h>

#include "tokenizer/load/patterns.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/values.h"

const char *const tkm_role_names[7] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                       "pad_token", "cls_token", "mask_token"};

static bool setting(const tkm_loader *loader, const char *key, bool fallback) {
    return tkm_value_flag(loader->settings, key, fallback);
}

static json_t *role(const tkm_loader *loader, const char *name) {
    return json_object_get(loader->blueprint->roles, name);
}

/* Takes the stages over. */
static tkm_status use_stages(tkm_loader *loader, json_t *pre_tokenizer, json_t *decoder) {
    tkm_status status = tkm_value_replace(&loader->blueprint->decoder, decoder, loader->error);
    TKM_TRY(tkm_value_replace(&loader->blueprint->pre_tokenizer, pre_tokenizer, loader->error));
    return status;
}

static tkm_status use_normalizer(tkm_loader *loader, json_t *normalizer) {
    return tkm_value_replace(&loader->blueprint->normalizer, normalizer, loader->error);
}

static tkm_status use_unk_token(tkm_loader *loader) {
    json_t *unk = tkm_value_token_content(json_object_get(loader->settings, "unk_token"));
    return tkm_model_set_string(&loader->blueprint->model.unk_token, json_string_value(unk),
                                loader->error);
}

static tkm_status use_byte_level(tkm_loader *loader, json_t *pre_tokenizer, const char *suffix) {
    tkm_model_spec *model = &loader->blueprint->model;
    TKM_TRY(use_stages(loader, pre_tokenizer, tkm_stage_byte_level(true, true, true)));
    TKM_TRY(tkm_model_set_string(&model->continuing_subword_prefix, "", loader->error));
    return tkm_model_set_string(&model->end_of_word_suffix, suffix, loader->error);
}

static tkm_status build_gpt2(tkm_loader *loader) {
    bool prefix = setting(loader, "add_prefix_space", false);
    return use_byte_level(loader, tkm_stage_byte_level(prefix, true, true), "");
}

static tkm_status build_gpt_neox(tkm_loader *loader) {
    bool prefix = setting(loader, "add_prefix_space", false);
    TKM_TRY(use_normalizer(loader, tkm_stage_plain("NFC")));
    return use_byte_level(
        loader, tkm_stage_byte_level(prefix, setting(loader, "trim_offsets", true), true), "");
}

static tkm_status build_qwen(tkm_loader *loader, const char *pattern) {
    bool prefix = setting(loader, "add_prefix_space", false);
    TKM_TRY(use_normalizer(loader, tkm_stage_plain("NFC")));
    return use_byte_level(loader, tkm_stage_split_bytes(pattern, prefix), "");
}

static tkm_status build_qwen2(tkm_loader *loader) {
    return build_qwen(loader, tkm_pattern_qwen2);
}

static tkm_status build_qwen3_5(tkm_loader *loader) {
    return build_qwen(loader, tkm_pattern_qwen3_5);
}

static tkm_status build_clip(tkm_loader *loader) {
    static const char pattern[] = "<\\|startoftext\\|>|<\\|endoftext\\|>|'s|'t|'re|'ve|'m|'ll|'d|"
                                  "[\\p{L}]+|[\\p{N}]|[^\\s\\p{L}\\p{N}]+";
    json_t *normalizers =
        json_pack("[ooo]", tkm_stage_plain("NFC"), tkm_stage_replace("Regex", "\\s+", " "),
                  tkm_stage_plain("Lowercase"));
    TKM_TRY(use_normalizer(loader, tkm_stage_sequence("normalizers", normalizers)));
    TKM_TRY(use_unk_token(loader));
    json_t *splitters = json_pack("[oo]", tkm_stage_split("Regex", pattern, "Removed", true),
                                  tkm_stage_byte_level(false, true, true));
    return use_byte_level(loader, tkm_stage_sequence("pretokenizers", splitters), "</w>");
}

static tkm_status build_llama(tkm_loader *loader) {
    bool prefix = setting(loader, "add_prefix_space", true);
    const char *scheme = setting(loader, "legacy", false) ? "always" : "first";
    loader->blueprint->model.fuse_unk = loader->blueprint->model.byte_fallback = true;
    return use_stages(loader, tkm_stage_metaspace(prefix ? scheme : "never", false),
                      tkm_stage_piece_decoder(true, prefix));
}

static tkm_status build_gemma(tkm_loader *loader) {
    loader->blueprint->model.fuse_unk = loader->blueprint->model.byte_fallback = true;
    TKM_TRY(use_unk_token(loader));
    TKM_TRY(use_normalizer(loader, tkm_stage_replace("String", " ", TKM_SPACE_MARK)));
    return use_stages(loader, tkm_stage_split("String", " ", "MergedWithPrevious", false),
                      tkm_stage_piece_decoder(true, false));
}

static tkm_status build_bert(tkm_loader *loader) {
    json_t *strip_accents = json_null();
    if (tkm_value_get(loader->settings, "strip_accents"))
        strip_accents = json_boolean(setting(loader, "strip_accents", false));
    TKM_TRY(use_unk_token(loader));
    if (!loader->blueprint->model.unk_token)
        return tkm_fail(loader->error, TKM_ERR_FORMAT, "WordPiece needs an \"unk_token\"");
    return tkm_use_bert_stages(loader->blueprint, setting(loader, "do_lower_case", true),
                               setting(loader, "tokenize_chinese_chars", true), strip_accents,
                               loader->error);
}

static tkm_status use_unigram(tkm_loader *loader, uint32_t unk_id, const char *scheme) {
    tkm_blueprint *blueprint = loader->blueprint;
    if (unk_id >= blueprint->model.scores.size)
        return tkm_fail(loader->error, TKM_ERR_FORMAT, "%s needs its unknown token at id %u",
                        loader->class->name, unk_id);
    blueprint->model.unk_id = unk_id;
    blueprint->normalizer = json_incref(loader->precompiled);
    json_t *splitters =
        json_pack("[oo]", tkm_stage_plain("WhitespaceSplit"), tkm_stage_metaspace(scheme, true));
    return use_stages(loader, tkm_stage_sequence("pretokenizers", splitters),
                      tkm_stage_metaspace(scheme, true));
}

/* The sentinels join the extra special tokens unless some are among them. */
static tkm_status build_t5(tkm_loader *loader) {
    TKM_TRY(use_unigram(loader, 2, "always"));
    json_t *extra = tkm_value_get(loader->settings, "additional_special_tokens");
    for (size_t i = 0; i < json_array_size(extra); i++) {
        const char *spelling = json_string_value(tkm_value_token_content(json_array_get(extra, i)));
        if (spelling && strstr(spelling, "<extra_id_")) return TKM_OK;
    }
    if (!json_is_array(extra)) {
        extra = json_array();
        TKM_TRY(tkm_json_put(loader->settings, "additional_special_tokens", extra, loader->error));
    }
    int count;
    TKM_TRY(tkm_load_t5_sentinel_count(loader, &count));
    for (int i = 0; i < count; i++)
        TKM_TRY(tkm_json_push(extra, json_sprintf("<extra_id_%d>", i), loader->error));
    return TKM_OK;
}

tkm_status tkm_load_t5_sentinel_count(tkm_loader *loader, int *count) {
    enum { USUAL = 100, MOST = 100000 };
    const json_t *given = tkm_value_get(loader->settings, "extra_ids");
    json_int_t value = given ? json_integer_value(given) : USUAL;
    if (value < 0 || value > MOST)
        return tkm_fail(loader->error, TKM_ERR_LIMIT, "\"extra_ids\" must be from 0 to %d", MOST);
    *count = (int)value;
    return TKM_OK;
}

static tkm_status build_xlm_roberta(tkm_loader *loader) {
    return use_unigram(loader, 3, setting(loader, "add_prefix_space", true) ? "always" : "never");
}

static tkm_status use_roberta_processing(tkm_loader *loader, const char *first, const char *last,
                                         bool trim_offsets, bool add_prefix_space) {
    int first_id, last_id;
    TKM_TRY(
        tkm_template_token_id(loader->blueprint, role(loader, first), &first_id, loader->error));
    TKM_TRY(tkm_template_token_id(loader->blueprint, role(loader, last), &last_id, loader->error));
    json_t *stage = json_pack("{ss so so sb sb}", "type", "RobertaProcessing", "sep",
                              json_pack("[Oi]", role(loader, last), last_id), "cls",
                              json_pack("[Oi]", role(loader, first), first_id), "trim_offsets",
                              trim_offsets, "add_prefix_space", add_prefix_space);
    return tkm_value_replace(&loader->blueprint->post_processor, stage, loader->error);
}

static tkm_status finish_roberta(tkm_loader *loader) {
    return use_roberta_processing(loader, "cls_token", "sep_token",
                                  setting(loader, "trim_offsets", true),
                                  setting(loader, "add_prefix_space", false));
}

static tkm_status finish_clip(tkm_loader *loader) {
    return use_roberta_processing(loader, "bos_token", "eos_token", false, false);
}

static tkm_status use_configured_template(tkm_loader *loader) {
    return tkm_use_bos_eos_template(loader->blueprint, setting(loader, "add_bos_token", false),
                                    setting(loader, "add_eos_token", false), loader->error);
}

static tkm_status add_plain_special(tkm_loader *loader, const json_t *spelling) {
    tkm_blueprint_token token = {(char *)json_string_value(spelling), json_string_length(spelling),
                                 .special = true};
    return tkm_blueprint_add_token(loader->blueprint, &token, loader->error);
}

/* It adds every special token once more, which resets their flags. */
static tkm_status finish_qwen2(tkm_loader *loader) {
    const char *name;
    json_t *spelling;
    size_t i;
    json_object_foreach(loader->blueprint->roles, name, spelling) {
        TKM_TRY(add_plain_special(loader, spelling));
    }
    json_array_foreach(loader->blueprint->extra_special_tokens, i, spelling) {
        TKM_TRY(add_plain_special(loader, spelling));
    }
    return TKM_OK;
}

static tkm_status finish_bert(tkm_loader *loader) {
    return tkm_use_bert_template(loader->blueprint, loader->error);
}

static tkm_status finish_t5(tkm_loader *loader) {
    return tkm_use_template(loader->blueprint, "A000", "A000B000",
                            json_pack("[O?]", role(loader, "eos_token")), loader->error);
}

static tkm_status finish_xlm_roberta(tkm_loader *loader) {
    json_t *spellings = json_pack("[O?O?]", role(loader, "bos_token"), role(loader, "eos_token"));
    return tkm_use_template(loader->blueprint, "00A010", "00A01010B010", spellings, loader->error);
}

#define END "<|endoftext|>"
#define BYTE_BPE TKM_MODEL_BPE, true, "vocab.json"
#define BERT_ROLES                                                                                 \
    { NULL, NULL, "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]" }
#define ROBERTA_ROLES                                                                              \
    { "<s>", "</s>", "<unk>", "</s>", "<pad>", "<s>", "<mask>" }

static const tkm_tokenizer_class classes[] = {
    {TKM_GENERIC_CLASS},
    {"GPT2Tokenizer", BYTE_BPE, {END, END, END, NULL, ""}, .build = build_gpt2},
    {"RobertaTokenizer", BYTE_BPE, ROBERTA_ROLES, .build = build_gpt2, .finish = finish_roberta},
    {"GPTNeoXTokenizer",
     BYTE_BPE,
     {END, END, END, NULL, "<|padding|>"},
     .build = build_gpt_neox,
     .finish = use_configured_template},
    {"Qwen2Tokenizer",
     BYTE_BPE,
     {"", END, END, NULL, END},
     .build = build_qwen2,
     .finish = finish_qwen2},
    {"Qwen3_5Tokenizer", BYTE_BPE, {"", END, END, NULL, END}, .build = build_qwen3_5},
    {"CLIPTokenizer",
     BYTE_BPE,
     {"<|startoftext|>", END, END, NULL, END},
     .decode_finish = TKM_FINISH_CLIP,
     .build = build_clip,
     .finish = finish_clip},
    {"WhisperTokenizer",
     BYTE_BPE,
     {END, END, END},
     .decode_finish = TKM_FINISH_WHISPER,
     .build = build_gpt2,
     .finish = tkm_load_whisper_template},
    {"LlamaTokenizer",
     TKM_MODEL_BPE,
     false,
     "tokenizer.model",
     {"<s>", "</s>", "<unk>"},
     .pads_left = true,
     .build = build_llama},
    {"GemmaTokenizer",
     TKM_MODEL_BPE,
     false,
     "tokenizer.model",
     {"<bos>", "<eos>", "<unk>", NULL, "<pad>", NULL, "<mask>"},
     .pads_left = true,
     .build = build_gemma},
    {"BertTokenizer", TKM_MODEL_WORDPIECE, false, "vocab.txt", BERT_ROLES, .has_type_ids = true,
     .build = build_bert, .finish = finish_bert},
    {"DistilBertTokenizer", TKM_MODEL_WORDPIECE, false, "vocab.txt", BERT_ROLES,
     .build = build_bert, .finish = finish_bert},
    {"T5Tokenizer",
     TKM_MODEL_UNIGRAM,
     false,
     "spiece.model",
     {NULL, "</s>", "<unk>", NULL, "<pad>"},
     .build = build_t5,
     .finish = finish_t5},
    {"XLMRobertaTokenizer", TKM_MODEL_UNIGRAM, false, "sentencepiece.bpe.model", ROBERTA_ROLES,
     .build = build_xlm_roberta, .finish = finish_xlm_roberta},
};

const tkm_tokenizer_class *tkm_class_find(const char *name) {
    for (size_t i = 0; i < TKM_COUNT(classes); i++)
        if (strcmp(classes[i].name, name) == 0) return &classes[i];
    return NULL;
}

static tkm_status set_default_roles(tkm_loader *loader) {
    for (size_t i = 0; i < TKM_COUNT(tkm_role_names); i++) {
        const char *spelling = loader->class->roles[i];
        if (!spelling) continue;
        TKM_TRY(tkm_value_set_default(loader->settings, tkm_role_names[i],
                                      *spelling ? json_string(spelling) : json_null(),
                                      loader->error));
    }
    json_t *pad = json_object_get(loader->blueprint->padding, "pad_token");
    return pad ? tkm_value_set_default(loader->settings, "pad_token", json_incref(pad),
                                       loader->error)
               : TKM_OK;
}

/* Of the file, a class keeps the vocabulary, the merges and the post-processor. */
static tkm_status rebuild(tkm_loader *loader) {
    tkm_model_spec *model = &loader->blueprint->model;
    model->fuse_unk = model->byte_fallback = model->ignore_merges = false;
    char **strings[] = {&model->unk_token, &model->continuing_subword_prefix,
                        &model->end_of_word_suffix};
    for (size_t i = 0; i < TKM_COUNT(strings); i++)
        TKM_TRY(tkm_model_set_string(strings[i], NULL, loader->error));
    json_decref(loader->blueprint->normalizer);
    loader->blueprint->normalizer = NULL;
    loader->blueprint->decode_finish = loader->class->decode_finish;
    TKM_TRY(loader->class->build(loader));
    const char *pattern = tkm_load_given_pattern(loader);
    return pattern && loader->form == TKM_FORM_VOCAB_JSON ? tkm_load_use_pattern(loader, pattern)
                                                          : TKM_OK;
}

/* "fix_mistral_regex" acts only on a large vocabulary, beside a config.json that may be that of a
 * Mistral model saved before transformers 5. */
static bool wants_mistral_fix(const tkm_loader *loader) {
    const tkm_blueprint *blueprint = loader->blueprint;
    if (!setting(loader, "fix_mistral_regex", false) || !loader->model_config ||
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
    return setting(loader, "fix_mistral_regex", true) &&
           blueprint->model.vocab.distinct == 131072 &&
           tkm_blueprint_token_id(blueprint, tkm_bytes_of("[INST]")) == 3 &&
           tkm_blueprint_token_id(blueprint, tkm_bytes_of("Hello")) == 22177 &&
           tkm_value_is(json_object_get(json_object_get(split, "pattern"), "Regex"),
                        tkm_pattern_llama3);
}

static tkm_status fix_mistral_pattern(tkm_loader *loader) {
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

tkm_status tkm_load_run_class(tkm_loader *loader) {
    TKM_TRY(set_default_roles(loader));
    if (tkm_loader_rebuilds(loader)) TKM_TRY(rebuild(loader));
    TKM_TRY(tkm_load_special_tokens(loader));
    if (tkm_loader_as_written(loader) && loader->form == TKM_FORM_TOKENIZER_JSON) return TKM_OK;
    if (wants_mistral_fix(loader) || is_miswritten_tekken(loader))
        TKM_TRY(fix_mistral_pattern(loader));
    if (!loader->blueprint->post_processor || json_object_get(loader->settings, "add_bos_token") ||
        json_object_get(loader->settings, "add_eos_token"))
        TKM_TRY(use_configured_template(loader));
    return loader->class->finish && tkm_loader_rebuilds(loader) ? loader->class->finish(loader)
                                                                : TKM_OK;
}
