/* Byte-level BPE. Its patterns are compiled to a table, unless they split text as one of those does
 * for which window.h has bit arithmetic, which is faster still. */
#include "tokenizer/fast/plan.h"
#include "tokenizer/fast/split_table.h"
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
    size_t states; /* Of its automaton, which spares building that to compare it with another. */
    const char *patterns[4]; /* One for each Split stage, and then NULL. */
} known_split;

static const known_split known_splits[] = {
    {"gpt2", TKM_SPLIT_GPT2, false, true, 16, {GPT2}},
    {"llama3", TKM_SPLIT_LLAMA3, true, true, 22, {LLAMA3("\\p{N}{1,3}")}},
    {"qwen", TKM_SPLIT_LLAMA3, false, true, 20, {LLAMA3("\\p{N}")}},
    {"o200k", TKM_SPLIT_O200K, true, true, 31, {O200K(CONTRACTION "?", "\\p{N}{1,3}")}},
    {"tekken", TKM_SPLIT_O200K, false, false, 21, {O200K("", "\\p{N}")}},
    {"deepseek",
     TKM_SPLIT_DEEPSEEK,
     true,
     false,
     28,
     {"\\p{N}{1,3}", "[\u4E00-\u9FA5\u3040-\u309F\u30A0-\u30FF]+", DEEPSEEK}},
};

static bool is_spelled_as(const known_split *known, const tkm_split_step *steps, size_t count) {
    size_t i = 0;
    while (i < count && known->patterns[i] && steps[i].pattern && !steps[i].inverts &&
           steps[i].behavior == TKM_ISOLATED &&
           tkm_bytes_is(tkm_pattern_regex(steps[i].pattern), known->patterns[i]))
        i++;
    return i == count && !known->patterns[i];
}

static tkm_status splits_as(const known_split *known, const tkm_automaton *automaton,
                            bool *is_equal, tkm_error *error) {
    tkm_split_step steps[TKM_COUNT(known->patterns)] = {{TKM_SPLIT_PATTERN}};
    tkm_automaton theirs = {0};
    tkm_status status = TKM_OK;
    size_t count = 0;
    for (; known->patterns[count] && status == TKM_OK; count++)
        status = tkm_pattern_from_regex(tkm_bytes_of(known->patterns[count]), &steps[count].pattern,
                                        error);
    if (status == TKM_OK) status = tkm_automaton_build(&theirs, steps, count, error);
    *is_equal = status == TKM_OK && tkm_automata_equal(automaton, &theirs);
    tkm_automaton_free(&theirs);
    for (size_t i = 0; i < count; i++) tkm_pattern_free(steps[i].pattern);
    return status;
}

static void use_known(tkm_fast_plan *plan, const known_split *known) {
    plan->name = known->name;
    plan->splitter->rule = known->rule;
    plan->splitter->groups_digits = known->groups_digits;
    plan->splitter->has_contractions = known->has_contractions;
    tkm_splitter_classify(plan->splitter);
}

static tkm_status choose_splitter(tkm_fast_plan *plan, const tkm_split_step *steps, size_t count,
                                  tkm_automaton *automaton, tkm_error *error) {
    const known_split *known = known_splits, *end = known_splits + TKM_COUNT(known_splits);
    while (known < end && !is_spelled_as(known, steps, count)) known++;
    if (known == end) {
        TKM_TRY(tkm_automaton_build(automaton, steps, count, error));
        for (known = known_splits; known < end; known++) {
            bool is_equal = false;
            if (known->states == tkm_automaton_size(automaton))
                TKM_TRY(splits_as(known, automaton, &is_equal, error));
            if (is_equal) break;
        }
    }
    if (known < end) {
        use_known(plan, known);
        return TKM_OK;
    }
    TKM_TRY(tkm_splitter_compile(plan->splitter, automaton, error));
    plan->name = "compiled";
    return TKM_OK;
}

/* Leaves the plan without a splitter if the steps cannot be compiled. */
static tkm_status add_splitter(tkm_fast_plan *plan, const tkm_split_step *steps, size_t count,
                               tkm_error *error) {
    TKM_TRY(tkm_plan_add_splitter(plan, TKM_SPLIT_TABLE, error));
    tkm_automaton automaton = {0};
    tkm_status status = choose_splitter(plan, steps, count, &automaton, error);
    tkm_automaton_free(&automaton);
    if (status != TKM_NOT_COMPILED) return status;
    tkm_splitter_free(plan->splitter);
    plan->splitter = NULL;
    return TKM_OK;
}

static bool joins_words(const tkm_splitter *splitter) {
    return splitter->table &&
           !(splitter->table->cuts[splitter->classes['e']] >> splitter->classes[' '] & 1);
}

tkm_status tkm_plan_byte_level(tkm_fast_plan *plan, const tkm_stages *splits, tkm_error *error) {
    const tkm_split_steps *steps = tkm_pre_tokenizer_steps(plan->pipeline.pre_tokenizer);
    const tkm_model_spec *spec = plan->pipeline.model_spec;
    const tkm_split_step *first = steps->data;
    size_t spelling = 0;
    while (spelling < steps->size && first[spelling].kind != TKM_SPLIT_SPELL_BYTES) spelling++;
    if (spelling == steps->size || !tkm_plan_has_plain_bpe(plan) ||
        !tkm_plan_odd_bytes(plan, spelling))
        return TKM_OK;
    bool adds_space = first->kind == TKM_SPLIT_MARK_SPACES && first->character == ' ' &&
                      first->prefix == TKM_PREFIX_ALWAYS;
    bool is_plain = !tkm_plan_has_odd_bytes(plan);
    if (is_plain && !adds_space && splits->count == 1 && spec->merges.size == 0 &&
        !spec->ignore_merges) {
        plan->name = "bytes";
        plan->piece_kind = TKM_PIECE_BYTES;
        return TKM_OK;
    }
    TKM_TRY(add_splitter(plan, first + adds_space, spelling - adds_space, error));
    if (!plan->splitter) {
        plan->odd = (tkm_odd_bytes){0};
        return TKM_OK;
    }
    plan->piece_kind = TKM_PIECE_BYTE_LEVEL;
    plan->prefix = adds_space ? TKM_ADD_SPACE_ALWAYS : TKM_ADD_SPACE_NEVER;
    if (is_plain && joins_words(plan->splitter)) TKM_TRY(tkm_plan_superwords(plan, error));
    return tkm_junctions_create(&spec->vocab, true, &plan->junctions, error);
}
