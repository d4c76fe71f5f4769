#include "tokenizer/load/patterns.h"

#include "tokenizer/load/classes.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/values.h"
#include "unicode/utf8.h"

#define CONTRACTION "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define LEAD "[^\\r\\n\\p{L}\\p{N}]?"
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define UPPER_NOT_HAN "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}&&[^\\p{Han}]]"
#define LOWER_NOT_HAN "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}&&[^\\p{Han}]]"
#define SYMBOLS " ?[^\\s\\p{L}\\p{N}]+"
#define SPACES "|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"

const char tkm_pattern_gpt2[] =
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+|" SYMBOLS "|\\s+(?!\\S)|\\s+";
const char tkm_pattern_llama3[] =
    CONTRACTION "|" LEAD "\\p{L}+|\\p{N}{1,3}|" SYMBOLS "[\\r\\n]*" SPACES;
const char tkm_pattern_qwen2[] = CONTRACTION "|" LEAD "\\p{L}+|\\p{N}|" SYMBOLS "[\\r\\n]*" SPACES;
const char tkm_pattern_qwen3_5[] =
    CONTRACTION "|" LEAD "[\\p{L}\\p{M}]+|\\p{N}| ?[^\\s\\p{L}\\p{M}\\p{N}]+[\\r\\n]*" SPACES;
const char tkm_pattern_o200k[] =
    LEAD UPPER "*" LOWER "+" CONTRACTION "?|" LEAD UPPER "+" LOWER "*" CONTRACTION
               "?|\\p{N}{1,3}|" SYMBOLS "[\\r\\n/]*" SPACES;
const char tkm_pattern_tekken[] =
    LEAD UPPER "*" LOWER "+|" LEAD UPPER "+" LOWER "*|\\p{N}|" SYMBOLS "[\\r\\n/]*" SPACES;
const char tkm_pattern_kimi[] =
    "[\\p{Han}]+|" LEAD UPPER_NOT_HAN "*" LOWER_NOT_HAN "+" CONTRACTION "?|" LEAD UPPER_NOT_HAN
    "+" LOWER_NOT_HAN "*" CONTRACTION "?|\\p{N}{1,3}|" SYMBOLS "[\\r\\n]*" SPACES;

#define PATTERN_NAMES "gpt2, llama3, o200k, qwen2, qwen3.5, tekken or kimi"

static const struct {
    const char *name, *pattern;
} named_patterns[] = {{"gpt2", tkm_pattern_gpt2},       {"llama3", tkm_pattern_llama3},
                      {"o200k", tkm_pattern_o200k},     {"qwen2", tkm_pattern_qwen2},
                      {"qwen3.5", tkm_pattern_qwen3_5}, {"tekken", tkm_pattern_tekken},
                      {"kimi", tkm_pattern_kimi}};

const char *tkm_load_given_pattern(const tkm_loader *loader) {
    if (loader->options.split_pattern) return loader->options.split_pattern;
    return json_string_value(json_object_get(loader->settings, "pretokenize_regex"));
}

tkm_status tkm_load_ask_for_pattern(const tkm_loader *loader, const char *cause) {
    return tkm_fail(loader->error, TKM_ERR_UNSUPPORTED,
                    "it does not say how text is split, and %s; give --split-pattern the model's "
                    "regular expression, or one of " PATTERN_NAMES,
                    cause);
}

/* The size of the character or escape at `at`, with the braces of one such as \p{L}. */
static size_t item_size(const char *at) {
    if (at[0] != '\\' || !at[1]) return 1;
    const char *end = strchr("pPx", at[1]) && at[2] == '{' ? strchr(at, '}') : NULL;
    return end ? (size_t)(end + 1 - at) : 2;
}

/* The stages of tokenizer.json use Oniguruma's syntax. There ^ and $ match at every line, and
 * {1,3}+ repeats the repetition, where for tiktoken it is possessive. */
static tkm_status respell_for_oniguruma(const char *pattern, tkm_buffer *out, tkm_error *error) {
    size_t open_brackets = 0;
    for (const char *at = pattern; *at; at += item_size(at)) {
        tkm_bytes item = {at, item_size(at)};
        open_brackets += *at == '[';
        open_brackets -= *at == ']' && open_brackets > 0;
        if (open_brackets == 0 && *at == '^') item = tkm_bytes_of("\\A");
        if (open_brackets == 0 && *at == '$') item = tkm_bytes_of("\\z");
        TKM_TRY(tkm_buffer_append(out, item.data, item.size, error));
        if (open_brackets > 0 || *at != '}' || at[1] != '+') continue;
        /* Nothing follows that could make it give characters back, so the + changes nothing. */
        if (at[2] != '|' && at[2] != '\0')
            return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                            "the split pattern has a possessive {m,n}+ inside an alternative; "
                            "write x{m,n}+ as (?>x{m,n})");
        at++;
    }
    return tkm_buffer_append(out, "", 1, error);
}

tkm_status tkm_load_use_pattern(tkm_loader *loader, const char *pattern) {
    for (size_t i = 0; i < TKM_COUNT(named_patterns); i++)
        if (strcmp(pattern, named_patterns[i].name) == 0) pattern = named_patterns[i].pattern;
    if (tkm_utf8_valid_prefix(TKM_ISA_SCALAR, tkm_bytes_of(pattern)) < strlen(pattern))
        return tkm_fail(loader->error, TKM_ERR_ARGUMENT, "the split pattern is not valid UTF-8");
    /* A mistyped name would be a valid pattern that matches nothing. */
    if (!strpbrk(pattern, "\\[+*{|"))
        return tkm_fail(loader->error, TKM_ERR_ARGUMENT,
                        "the split pattern \"%.120s\" is no regular expression, nor " PATTERN_NAMES,
                        pattern);
    loader->scratch.size = 0;
    TKM_TRY(respell_for_oniguruma(pattern, &loader->scratch, loader->error));
    json_t *stage = strcmp(pattern, tkm_pattern_gpt2) == 0
                        ? tkm_stage_byte_level(false, true, true)
                        : tkm_stage_split_bytes(loader->scratch.data, false);
    return tkm_value_replace(&loader->blueprint->pre_tokenizer, stage, loader->error);
}
