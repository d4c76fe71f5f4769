/* Both regular expression translators: Oniguruma's syntax for tokenizers, and Python's for text
 * rules. The input is a pattern, a replacement and a text, with NUL between them. */
#include "tokenizer/regex/pattern.h"
#include <stdlib.h>

#include "stages/rules/rules.h"
#include "subjects.h"

static bool try_as_tokenizer_pattern(tkm_bytes regex, tkm_bytes text) {
    tkm_pattern *pattern;
    if (!FUZZ_ACCEPTS(tkm_pattern_from_regex(regex, &pattern, &fuzz_error))) return false;
    tkm_pattern_scratch scratch = {0};
    tkm_buffer out = {0};
    if (FUZZ_ACCEPTS(
            tkm_pattern_replace(pattern, text, tkm_bytes_of("|"), &scratch, &out, &fuzz_error)))
        FUZZ_CHECK(fuzz_is_utf8(tkm_buffer_bytes(&out)));
    tkm_buffer_free(&out);
    tkm_pattern_scratch_free(&scratch);
    tkm_pattern_free(pattern);
    return true;
}

static bool try_as_text_rule(const tkm_text_rule *rule, tkm_bytes text) {
    tkm_rules *rules;
    FUZZ_MUST(tkm_rules_new(&rules, &fuzz_error));
    bool accepted = FUZZ_ACCEPTS(tkm_rules_add(rules, rule, &fuzz_error));
    if (accepted) {
        tkm_rewriter *rewriter;
        tkm_bytes out;
        FUZZ_MUST(tkm_rewriter_new(rules, &rewriter, &fuzz_error));
        if (FUZZ_ACCEPTS(tkm_rewriter_apply(rewriter, text, &out, &fuzz_error)))
            FUZZ_CHECK(fuzz_is_utf8(out));
        tkm_rewriter_free(rewriter);
    }
    tkm_rules_free(rules);
    return accepted;
}

static char *take_string(tkm_bytes *rest) {
    char *string = strndup(rest->data, rest->size);
    FUZZ_CHECK(string);
    *rest = tkm_bytes_slice(*rest, TKM_MIN(strlen(string) + 1, rest->size), rest->size);
    return string;
}

bool fuzz_target(tkm_bytes input) {
    if (!fuzz_is_utf8(input)) return false;
    char *regex = take_string(&input), *replacement = take_string(&input);
    tkm_bytes text = input.size > 0 ? input : tkm_bytes_of(fuzz_sample_text);
    bool splits = try_as_tokenizer_pattern(tkm_bytes_of(regex), text);
    bool rewrites =
        try_as_text_rule(&(tkm_text_rule){sizeof(tkm_text_rule), NULL, regex, replacement}, text);
    free(regex);
    free(replacement);
    return splits || rewrites;
}
