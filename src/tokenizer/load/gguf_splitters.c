#include "tokenizer/load/gguf_splitters.h"

#include "tokenizer/load/classes.h"
#include "tokenizer/load/patterns.h"
#include "tokenizer/load/stages.h"

static json_t *split_as_gpt2(void) {
    return tkm_stage_byte_level(false, true, true);
}

static json_t *digits(bool individual) {
    return json_pack("{ss sb}", "type", "Digits", "individual_digits", individual);
}

static json_t *isolate(const char *pattern) {
    return tkm_stage_split("Regex", pattern, "Isolated", false);
}

static json_t *split_as_starcoder(void) {
    return tkm_stage_sequence("pretokenizers", json_pack("[oo]", digits(true), split_as_gpt2()));
}

static json_t *split_as_falcon(void) {
    json_t *punctuation = json_pack("{ss ss}", "type", "Punctuation", "behavior", "Contiguous");
    return tkm_stage_sequence("pretokenizers",
                              json_pack("[oooo]", punctuation, split_as_gpt2(), digits(false),
                                        isolate("[0-9][0-9][0-9]")));
}

static json_t *split_as_deepseek(void) {
    const char *words = "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|"
                        "[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|"
                        "\\s*[\r\n]+|\\s+(?!\\S)|\\s+";
    return tkm_stage_sequence("pretokenizers",
                              json_pack("[oooo]", isolate("\\p{N}{1,3}"),
                                        isolate("[\u4E00-\u9FA5\u3040-\u309F\u30A0-\u30FF]+"),
                                        isolate(words), tkm_stage_byte_level(false, true, false)));
}

static json_t *split_as_deepseek_coder(void) {
    return tkm_stage_sequence("pretokenizers",
                              json_pack("[oooooo]", isolate("[\r\n]"), isolate("\\s?\\p{L}+"),
                                        isolate("\\s?\\p{P}+"),
                                        isolate("[\u4E00-\u9FA5\u0800-\u4E00\uAC00-\uD7FF]+"),
                                        digits(true), tkm_stage_byte_level(false, true, false)));
}

static const tkm_gguf_splitter splitters[] = {
    {"gpt-2 phi-2 gigachat jais trillion granite-docling", .make = split_as_gpt2},
    {"mpt olmo", .make = split_as_gpt2, .nfc = true},
    {"starcoder refact smollm codeshell", .make = split_as_starcoder},
    {"command-r", .make = split_as_starcoder, .nfc = true},
    {"falcon", .make = split_as_falcon},
    {"deepseek-v3 hunyuan-dense", .make = split_as_deepseek},
    {"deepseek-coder", .make = split_as_deepseek_coder},
    {"llama3 llama-v3 llama-bpe falcon3 falcon-h1 lfm2", tkm_pattern_llama3, .ignore_merges = true,
     .add_bos = true},
    {"glm4", tkm_pattern_llama3, .ignore_merges = true},
    {"dbrx smaug-bpe chatglm-bpe", tkm_pattern_llama3},
    {"qwen2 deepseek-r1-qwen", tkm_pattern_qwen2, .nfc = true},
    {"stablelm2 hunyuan", tkm_pattern_qwen2},
    {"qwen35", tkm_pattern_qwen3_5, .nfc = true},
    {"tekken pixtral", tkm_pattern_tekken, .ignore_merges = true, .add_bos = true},
    {"gpt-4o llama4", tkm_pattern_o200k, .ignore_merges = true},
    {"kimi-k2", tkm_pattern_kimi, .ignore_merges = true, .has_ranks = true},
};

const tkm_gguf_splitter *tkm_gguf_splitter_find(tkm_bytes name) {
    for (size_t i = 0; i < TKM_COUNT(splitters); i++)
        if (tkm_words_contain(splitters[i].names, name)) return &splitters[i];
    return NULL;
}
