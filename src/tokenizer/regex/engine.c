#include "tokenizer/regex/engine.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

/* One search may take this many steps, and more for each character, so that long runs pass and a
 * pattern that backtracks without end does not. */
enum { BASE_STEPS = 10000000, STEPS_PER_CHARACTER = 64 };
#define FIRST_STACK_SIZE TKM_MIB
#define MAX_STACK_SIZE TKM_GIB

struct tkm_program {
    pcre2_code *code;
    bool is_native; /* Some systems forbid making machine code; PCRE2 then interprets. */
};

struct tkm_matcher {
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack; /* NULL while PCRE2's own small one has been enough. */
    size_t stack_size;
};

tkm_status tkm_program_compile(tkm_bytes source, tkm_program **out, tkm_error *error) {
    int problem;
    PCRE2_SIZE place;
    /* PCRE2 10.42 misses "a" with (?=a)b?a: it takes the first and the last "a" for two. */
    uint32_t options = memmem(source.data, source.size, "(?=", 3) ? PCRE2_NO_START_OPTIMIZE : 0;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)source.data, source.size, options, &problem, &place, NULL);
    if (!code) {
        PCRE2_UCHAR cause[128];
        if (problem == PCRE2_ERROR_HEAP_FAILED) return tkm_fail_memory(error);
        pcre2_get_error_message(problem, cause, sizeof cause);
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "it is not supported: %s", (char *)cause);
    }
    *out = malloc(sizeof **out);
    if (!*out) {
        pcre2_code_free(code);
        return tkm_fail_memory(error);
    }
    **out = (tkm_program){code, pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0};
    return TKM_OK;
}

void tkm_program_free(tkm_program *program) {
    if (!program) return;
    pcre2_code_free(program->code);
    free(program);
}

void tkm_matcher_free(tkm_matcher *matcher) {
    if (!matcher) return;
    pcre2_match_data_free(matcher->match);
    pcre2_match_context_free(matcher->context);
    pcre2_jit_stack_free(matcher->stack);
    free(matcher);
}

static tkm_status create_matcher(tkm_matcher **out, tkm_error *error) {
    tkm_matcher *matcher = calloc(1, sizeof *matcher);
    if (!matcher) return tkm_fail_memory(error);
    matcher->match = pcre2_match_data_create(1, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    if (!matcher->match || !matcher->context) {
        tkm_matcher_free(matcher);
        return tkm_fail_memory(error);
    }
    *out = matcher;
    return TKM_OK;
}

/* A repeated group needs room for each turn. Only the pages that get used take memory. */
static tkm_status grow_stack(tkm_matcher *matcher, tkm_error *error) {
    size_t size = matcher->stack ? matcher->stack_size * 4 : FIRST_STACK_SIZE;
    pcre2_jit_stack *stack = pcre2_jit_stack_create(FIRST_STACK_SIZE, size, NULL);
    if (!stack) return tkm_fail_memory(error);
    pcre2_jit_stack_assign(matcher->context, NULL, stack);
    pcre2_jit_stack_free(matcher->stack);
    matcher->stack = stack;
    matcher->stack_size = size;
    return TKM_OK;
}

static tkm_status search(const tkm_program *program, tkm_bytes subject, size_t from,
                         tkm_matcher *matcher, bool *found, tkm_error *error) {
    for (;;) {
        int result = (program->is_native ? pcre2_jit_match : pcre2_match)(
            program->code, (PCRE2_SPTR)subject.data, subject.size, from, 0, matcher->match,
            matcher->context);
        *found = result >= 0;
        if (*found || result == PCRE2_ERROR_NOMATCH) return TKM_OK;
        if (result == PCRE2_ERROR_NOMEMORY) return tkm_fail_memory(error);
        if (result != PCRE2_ERROR_JIT_STACKLIMIT || matcher->stack_size == MAX_STACK_SIZE)
            return tkm_fail(error, TKM_ERR_LIMIT,
                            "a pattern of the tokenizer backtracks too much on this text; "
                            "simplify the pattern, or leave the text out");
        TKM_TRY(grow_stack(matcher, error));
    }
}

tkm_status tkm_program_find_all(const tkm_program *program, tkm_bytes subject,
                                tkm_matcher **matcher, tkm_text_ranges *matches, tkm_error *error) {
    if (!*matcher) TKM_TRY(create_matcher(matcher, error));
    uint64_t steps = BASE_STEPS + (uint64_t)STEPS_PER_CHARACTER * subject.size;
    pcre2_set_match_limit((*matcher)->context, (uint32_t)TKM_MIN(steps, UINT32_MAX));
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer((*matcher)->match);
    for (size_t from = 0, last_end = SIZE_MAX; from <= subject.size;) {
        bool found;
        TKM_TRY(search(program, subject, from, *matcher, &found, error));
        if (!found) break;
        /* An empty match does not count where the last match ended. */
        if (span[1] == last_end) {
            from++;
            continue;
        }
        TKM_TRY(TKM_PUSH(matches, error, (tkm_text_range){span[0], span[1]}));
        from = last_end = span[1];
    }
    return TKM_OK;
}
