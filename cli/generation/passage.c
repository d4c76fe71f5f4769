#include "generation/passage.h"

#include <math.h>

/* JSON has neither NaN nor Infinity. */
static void print_real(double value) {
    if (isfinite(value))
        printf("%.9g", value);
    else
        fputs("null", stdout);
}

static void print_reals(const float *values, size_t count) {
    putchar('[');
    for (size_t i = 0; i < count; i++) {
        if (i > 0) fputs(", ", stdout);
        print_real(values[i]);
    }
    putchar(']');
}

static void print_ids(const uint32_t *ids, size_t count) {
    putchar('[');
    for (size_t i = 0; i < count; i++) printf("%s%u", i > 0 ? ", " : "", ids[i]);
    putchar(']');
}

/* Prints a row of `ids`, or else of `values`, for each position; null where it has no score. */
static void print_table(const char *name, const tkm_passage *passage, const uint32_t *ids,
                        const float *values, size_t width) {
    if (!ids && !values) return;
    printf(", \"%s\": [", name);
    for (size_t i = 0; i < passage->count; i++) {
        if (i > 0) fputs(", ", stdout);
        if (isnan(passage->logprobs[i]))
            fputs("null", stdout);
        else if (ids)
            print_ids(ids + i * width, width);
        else
            print_reals(values + i * width, width);
    }
    putchar(']');
}

void cli_print_passage(const tkm_passage *passage, size_t vocab_size) {
    fputs("\"text\": ", stdout);
    cli_print_json_string(passage->text);
    fputs(", \"token_ids\": ", stdout);
    print_ids(passage->ids, passage->count);
    fputs(", \"tokens\": [", stdout);
    for (size_t i = 0; i < passage->count; i++) {
        if (i > 0) fputs(", ", stdout);
        cli_print_json_string(passage->tokens[i]);
    }
    fputs("], \"offsets\": [", stdout);
    for (size_t i = 0; i < passage->count; i++)
        printf("%s%zu", i > 0 ? ", " : "", passage->char_offsets[i]);
    fputs("], \"logprobs\": ", stdout);
    print_reals(passage->logprobs, passage->count);
    print_table("top_ids", passage, passage->top_ids, NULL, passage->top_count);
    print_table("top_logprobs", passage, NULL, passage->top_logprobs, passage->top_count);
    print_table("distributions", passage, NULL, passage->distributions, vocab_size);
    fputs(", \"logprob_sum\": ", stdout);
    print_real(passage->logprob_sum);
    fputs(", \"perplexity\": ", stdout);
    print_real(passage->perplexity);
}
