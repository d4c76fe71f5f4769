/* Times llama.cpp's samplers: LOGITS_FILE VOCAB_SIZE TEMPERATURE TOP_K TOP_P. Prints the median
 * seconds for a token, then for each row the greedy id, or how many tokens were kept. */
#include <llama.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_ROWS = 1000 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* In transformers' order, so that the same tokens are kept. */
static struct llama_sampler *make_chain(float temperature, int top_k, float top_p) {
    struct llama_sampler *chain = llama_sampler_chain_init(llama_sampler_chain_default_params());
    if (temperature == 0) {
        llama_sampler_chain_add(chain, llama_sampler_init_greedy());
        return chain;
    }
    if (temperature != 1) llama_sampler_chain_add(chain, llama_sampler_init_temp(temperature));
    if (top_k > 0) llama_sampler_chain_add(chain, llama_sampler_init_top_k(top_k));
    if (top_p < 1) llama_sampler_chain_add(chain, llama_sampler_init_top_p(top_p, 1));
    llama_sampler_chain_add(chain, llama_sampler_init_dist(1));
    return chain;
}

int main(int count, char **arguments) {
    FILE *file = count == 6 ? fopen(arguments[1], "rb") : NULL;
    if (!file) return 2;
    size_t size = strtoul(arguments[2], NULL, 10);
    float temperature = strtof(arguments[3], NULL);
    struct llama_sampler *chain =
        make_chain(temperature, (int)strtol(arguments[4], NULL, 10), strtof(arguments[5], NULL));
    float *logits = calloc(size, sizeof *logits);
    llama_token_data *tokens = calloc(size, sizeof *tokens);
    double seconds[MOST_ROWS] = {0};
    size_t results[MOST_ROWS];
    size_t rows = 0;
    for (;
         logits && tokens && rows < MOST_ROWS && fread(logits, sizeof *logits, size, file) == size;
         rows++) {
        /* This is what llama_sampler_sample() does with a context's logits. */
        double start = now();
        for (size_t id = 0; id < size; id++)
            tokens[id] = (llama_token_data){(llama_token)id, logits[id], 0};
        llama_token_data_array candidates = {tokens, size, -1, false};
        llama_sampler_apply(chain, &candidates);
        seconds[rows] = now() - start;
        results[rows] = temperature == 0 ? (size_t)tokens[candidates.selected].id : candidates.size;
    }
    qsort(seconds, rows, sizeof *seconds, rising);
    printf("%g", seconds[rows / 2]);
    for (size_t row = 0; row < rows; row++) printf(" %zu", results[row]);
    llama_sampler_free(chain);
    free(logits);
    free(tokens);
    fclose(file);
    return rows == 0;
}
