/* Pipelines that are cut between certain neighbouring characters. The pieces may be coarser than
 * the pre-tokenizer's words; it is enough that each, encoded alone, gives its share of the ids. */
#include "tokenizer/fast/plan.h"
#include "tokenizer/model/kinds.h"
#include "tokenizer/split/pre_tokenizer.h"
#include "unicode/classes.h"
#include "unicode/utf8.h"

#define CLIP_PATTERN                                                                               \
    "<\\|startoftext\\|>|<\\|endoftext\\|>|'s|'t|'re|'ve|'m|'ll|'d|[\\p{L}]+|[\\p{N}]|[^\\s\\p{L}" \
    "\\p{N}]+"

/* False if the stage is not a Metaspace with the usual mark and a plainly stated scheme. */
static bool read_metaspace(const json_t *stage, tkm_prefix_rule *prefix) {
    static const char *const schemes[] = {[TKM_ADD_SPACE_NEVER] = "never",
                                          [TKM_ADD_SPACE_AT_START] = "first",
                                          [TKM_ADD_SPACE_ALWAYS] = "always"};
    if (!tkm_stage_is(stage, "Metaspace") || !tkm_stage_has(stage, "replacement", "▁") ||
        json_is_false(json_object_get(stage, "add_prefix_space")))
        return false;
    *prefix = TKM_ADD_SPACE_ALWAYS;
    for (size_t i = 0; i < TKM_COUNT(schemes); i++) {
        if (tkm_stage_has(stage, "prepend_scheme", schemes[i])) *prefix = (tkm_prefix_rule)i;
    }
    return true;
}

static bool metaspace_splits(const json_t *stage) {
    return !json_is_false(json_object_get(stage, "split"));
}

/* Every character must become symbols of its own, whatever stands beside it, and every token must
 * be spelled as the text that it stands for. A merged byte token, or a fused unknown, is not. */
static bool symbols_are_independent(const tkm_model *model) {
    uint32_t lowest = TKM_NO_ID, highest = 0;
    for (unsigned byte = 0; byte <= 0xF4; byte++) {
        uint32_t id = model->fallback_ids[byte];
        bool is_needed =
            byte < 0x80 ? model->character_ids[byte] == TKM_NO_ID : byte < 0xC0 || byte >= 0xC2;
        if (!is_needed) continue;
        if (id == TKM_NO_ID) return false;
        lowest = TKM_MIN(lowest, id);
        highest = TKM_MAX(highest, id);
    }
    for (size_t i = 0; i < model->spec->merges.size; i++) {
        tkm_merge merge = model->spec->merges.data[i];
        if (merge.left - lowest <= highest - lowest || merge.right - lowest <= highest - lowest)
            return false;
    }
    return model->character_ids[TKM_SPACE_MARK_CODE] != TKM_NO_ID;
}

/* Cuts after any of `befores` and before each ASCII character that none of them joins. */
static void cut_after(tkm_fast_plan *plan, int kind, const char *befores) {
    for (unsigned after = 0; after < 128; after++) {
        bool is_joined = false;
        for (const char *before = befores; *before; before++) {
            is_joined |= plan->junctions->ascii[(uint8_t)*before][after];
            plan->splitter->classes[(uint8_t)*before] |= (uint8_t)TKM_BEFORE_CUT(kind);
        }
        if (!is_joined) plan->splitter->classes[after] |= (uint8_t)TKM_AFTER_CUT(kind);
    }
}

static void classify_by_junctions(tkm_fast_plan *plan) {
    uint8_t *classes = plan->splitter->classes;
    for (uint32_t c = 0; c <= UINT16_MAX; c++)
        if (!(plan->junctions->before_space[c / 64] >> c % 64 & 1)) classes[c] = TKM_BEFORE_CUT(0);
    classes[' '] |= TKM_AFTER_CUT(0);
    cut_after(plan, 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    cut_after(plan, 2, "\n0123456789");
    classes[TKM_SPACE_MARK_CODE] = classes[' '];
}

/* SentencePiece's BPE sees the whole text as one word. The vocabulary says where to cut it. */
tkm_status tkm_plan_sentences(tkm_fast_plan *plan, const tkm_stages *splits, tkm_error *error) {
    tkm_stages normalizers = tkm_stages_of(plan->pipeline.normalizer_json, "normalizers");
    bool has_no_spaces = normalizers.count > 0 && !normalizers.overflowed &&
                         tkm_stage_marks_spaces(normalizers.at[normalizers.count - 1]);
    const json_t *only = splits->count == 1 ? splits->at[0] : NULL;
    bool splits_at_spaces = tkm_stage_is(only, "Split") &&
                            !json_is_true(json_object_get(only, "invert")) &&
                            tkm_stage_has(json_object_get(only, "pattern"), "String", " ");
    tkm_prefix_rule prefix = TKM_ADD_SPACE_NEVER;
    bool is_one_word = read_metaspace(only, &prefix)
                           ? !metaspace_splits(only)
                           : has_no_spaces && (splits->count == 0 || splits_at_spaces);
    const tkm_model *model = plan->pipeline.model;
    if (!is_one_word || !tkm_plan_has_plain_bpe(plan) || model->spec->ignore_merges ||
        !symbols_are_independent(model))
        return TKM_OK;

    plan->name = "sentencepiece";
    plan->piece_kind = TKM_PIECE_SENTENCE;
    plan->prefix = prefix;
    plan->marks_spaces = true;
    plan->normalizes = has_no_spaces && normalizers.count == 1;
    for (unsigned c = 0; c < 128; c++) {
        uint32_t id = model->character_ids[c == ' ' ? TKM_SPACE_MARK_CODE : c];
        plan->byte_ids[c] = id != TKM_NO_ID ? id : model->fallback_ids[c];
    }
    TKM_TRY(tkm_junctions_create(&model->spec->vocab, false, &plan->junctions, error));
    TKM_TRY(tkm_plan_add_splitter(plan, TKM_SPLIT_NEIGHBOURS, error));
    classify_by_junctions(plan);
    return TKM_OK;
}

static unsigned class_for_whitespace(uint32_t c) {
    return tkm_is_whitespace(c) ? TKM_AFTER_CUT(0) : TKM_BEFORE_CUT(0);
}

static unsigned class_for_metaspace(uint32_t c) {
    return c == ' ' || c == TKM_SPACE_MARK_CODE ? TKM_AFTER_CUT(0) : TKM_BEFORE_CUT(0);
}

static unsigned class_for_bert(uint32_t c) {
    unsigned alone =
        tkm_has_trait(c, TKM_TRAIT_PUNCTUATION) ? TKM_AFTER_CUT(0) | TKM_BEFORE_CUT(1) : 0;
    return class_for_whitespace(c) | TKM_AFTER_CUT(1) | alone;
}

/* GPT-2's pattern and CLIP's both end a word where its letters end, but for the bar in CLIP's
 * spelled-out special tokens. */
static unsigned class_for_words(uint32_t c) {
    bool ends_word = tkm_in_categories(c, TKM_PUNCTUATION | TKM_SYMBOLS) && c != '|';
    return class_for_whitespace(c) | (ends_word ? TKM_AFTER_CUT(1) : 0) |
           (tkm_in_categories(c, TKM_LETTERS) ? TKM_BEFORE_CUT(1) : 0);
}

static bool splits_into_words(const tkm_stages *splits) {
    const json_t *first = splits->at[0];
    if (tkm_stage_is(first, "Split"))
        return tkm_stage_has(first, "behavior", "Removed") &&
               json_is_true(json_object_get(first, "invert")) &&
               tkm_stage_has(json_object_get(first, "pattern"), "Regex", CLIP_PATTERN);
    for (size_t i = 0; i < splits->count; i++) {
        const json_t *stage = splits->at[i];
        if (tkm_stage_is(stage, "ByteLevel"))
            return !json_is_false(json_object_get(stage, "use_regex")) &&
                   json_is_false(json_object_get(stage, "add_prefix_space"));
        bool keeps_apart = tkm_stage_has(stage, "behavior", "Isolated") ||
                           tkm_stage_has(stage, "behavior", "Contiguous");
        if (!tkm_stage_is(stage, "Digits") && !(tkm_stage_is(stage, "Punctuation") && keeps_apart))
            break;
    }
    return false;
}

/* Only the first stages decide: later ones work inside their words. */
tkm_status tkm_plan_neighbours(tkm_fast_plan *plan, const tkm_stages *splits, tkm_error *error) {
    const json_t *first = splits->at[0];
    unsigned (*class_of)(uint32_t) = NULL;
    tkm_prefix_rule prefix = TKM_ADD_SPACE_NEVER;
    bool is_metaspace =
        splits->count == 1 && read_metaspace(first, &prefix) && metaspace_splits(first);
    /* Any other stage that marks the text's start would mark that of every piece. */
    if (!is_metaspace && tkm_pre_tokenizer_marks_start(plan->pipeline.pre_tokenizer)) return TKM_OK;
    if (is_metaspace) {
        plan->name = "metaspace";
        plan->marks_spaces = plan->marks_words = true;
        plan->prefix = prefix;
        class_of = class_for_metaspace;
    } else if (tkm_stage_is(first, "WhitespaceSplit") || tkm_stage_is(first, "Whitespace")) {
        plan->name = "whitespace";
        plan->marks_words = tkm_stage_is(first, "WhitespaceSplit") && splits->count == 2 &&
                            read_metaspace(splits->at[1], &prefix) &&
                            prefix == TKM_ADD_SPACE_ALWAYS;
        class_of = class_for_whitespace;
    } else if (tkm_stage_is(first, "BertPreTokenizer")) {
        plan->name = "bert";
        class_of = class_for_bert;
    } else if (splits_into_words(splits)) {
        plan->name = "words";
        class_of = class_for_words;
        if (tkm_stage_is(first, "Split")) TKM_TRY(tkm_plan_clip_words(plan, splits, error));
    } else {
        return TKM_OK;
    }
    TKM_TRY(tkm_plan_add_splitter(plan, TKM_SPLIT_NEIGHBOURS, error));
    for (uint32_t c = 0; c <= UINT16_MAX; c++) plan->splitter->classes[c] = (uint8_t)class_of(c);
    return TKM_OK;
}
