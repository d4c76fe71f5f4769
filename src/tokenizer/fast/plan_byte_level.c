/* Byte-level BPE behind a pattern that has a tuned splitter. */
#include "tokenizer/fast/plan.h"
#include "tokenizer/model/kinds.h"
#include "tokenizer/split/byte_alphabet.h"

#define CONTRACTION "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define PREFIX "[^\\r\\n\\p{L}\\p{N}]?"
#define SPACES "\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define GPT2 "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"
#define LLAMA3(number)                                                                             \
    CONTRACTION "|" PREFIX "\\p{L}+|" number "| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|" SPACES
#define O200K(suffix, number)                                                                      \
    PREFIX UPPER "*" LOWER "+" suffix "|" PREFIX UPPER "+" LOWER "*" suffix "|" number             \
                 "| ?[^\\s\\p{L}\\p{N}]+[\\r\\n/]*|" SPACES
#define DEEPSEEK                                                                                   \
    "[!\"#$%&'()*+,\\-./"                                                                          \
    ":;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+"                 \
    "| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+"

typedef struct known_split {
    const char *name;
    tkm_split_rule rule;
    bool groups_digits, has_contractions;
    const char *patterns[4]; /* One for each Split stage, and then NULL. */
} known_split;

static const known_split known_splits[] = {
    {"gpt2", TKM_SPLIT_GPT2, false, true, {GPT2}},
    {"llama3", TKM_SPLIT_LLAMA3, true, true, {LLAMA3("\\p{N}{1,3}")}},
    {"qwen", TKM_SPLIT_LLAMA3, false, true, {LLAMA3("\\p{N}")}},
    {"o200k", TKM_SPLIT_O200K, true, true, {O200K(CONTRACTION "?", "\\p{N}{1,3}")}},
    {"tekken", TKM_SPLIT_O200K, false, false, {O200K("", "\\p{N}")}},
    {"deepseek",
     TKM_SPLIT_DEEPSEEK,
     true,
     false,
     {"\\p{N}{1,3}", "[\u4E00-\u9FA5\u3040-\u309F\u30A0-\u30FF]+", DEEPSEEK}},
};

static bool isolates(const json_t *stage, const char *pattern) {
    return tkm_stage_is(stage, "Split") && tkm_stage_has(stage, "behavior", "Isolated") &&
           !json_is_true(json_object_get(stage, "invert")) &&
           tkm_stage_has(json_object_get(stage, "pattern"), "Regex", pattern);
}

/* Looks at all stages but the last. */
static const known_split *find_split(const tkm_stages *splits) {
    for (const known_split *known = known_splits; known < known_splits + TKM_COUNT(known_splits);
         known++) {
        size_t i = 0;
        while (known->patterns[i] && i + 1 < splits->count &&
               isolates(splits->at[i], known->patterns[i]))
            i++;
        if (!known->patterns[i] && i + 1 == splits->count) return known;
    }
    return NULL;
}

static bool find_byte_ids(tkm_fast_plan *plan) {
    for (unsigned byte = 0; byte < 256; byte++) {
        plan->byte_ids[byte] =
            plan->pipeline.model->character_ids[tkm_byte_to_character((uint8_t)byte)];
        bool occurs = byte < 0xC0 || (byte >= 0xC2 && byte <= 0xF4);
        if (occurs && plan->byte_ids[byte] == TKM_NO_ID) return false;
    }
    return true;
}

tkm_status tkm_plan_byte_level(tkm_fast_plan *plan, const tkm_stages *splits, tkm_error *error) {
    const json_t *last = splits->count > 0 ? splits->at[splits->count - 1] : NULL;
    if (!tkm_stage_is(last, "ByteLevel") || !tkm_plan_has_plain_bpe(plan) || !find_byte_ids(plan))
        return TKM_OK;
    const tkm_model_spec *spec = plan->pipeline.model_spec;
    bool has_pattern = !json_is_false(json_object_get(last, "use_regex"));
    bool adds_space = !json_is_false(json_object_get(last, "add_prefix_space"));
    bool is_alone = splits->count == 1;
    if (is_alone && !adds_space && spec->merges.size == 0 && !spec->ignore_merges) {
        plan->name = "bytes";
        plan->piece_kind = TKM_PIECE_BYTES;
        return TKM_OK;
    }
    const known_split *known = is_alone && has_pattern ? &known_splits[0] : NULL;
    if (!has_pattern && !adds_space) known = find_split(splits);
    if (!known) return TKM_OK;

    plan->name = known->name;
    plan->piece_kind = TKM_PIECE_BYTE_LEVEL;
    plan->prefix = adds_space ? TKM_ADD_SPACE_ALWAYS : TKM_ADD_SPACE_NEVER;
    TKM_TRY(tkm_plan_add_splitter(plan, known->rule, error));
    plan->splitter->groups_digits = known->groups_digits;
    plan->splitter->has_contractions = known->has_contractions;
    tkm_splitter_classify(plan->splitter);
    return tkm_junctions_create(&spec->vocab, true, &plan->junctions, error);
}
