/* libtokenmill-llama.so: the calls of llama.cpp behind src/generate/llama/plugin.h. */
#include "generate/llama/plugin.h"

#include <llama.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ggml has room for no more. */
enum { MOST_THREADS = GGML_MAX_N_THREADS };

struct tkm_engine {
    struct llama_model *model;
    struct llama_context *context;
    struct llama_batch batch;
    int32_t threads;
};

/* llama.cpp tells the cause of a failure only to its log. Its first error is the most exact. */
static _Thread_local char first_error[400];

static void on_log(enum ggml_log_level level, const char *text, void *unused) {
    (void)unused;
    if (level != GGML_LOG_LEVEL_ERROR || first_error[0]) return;
    snprintf(first_error, sizeof first_error, "%.*s", (int)strcspn(text, "\n"), text);
}

static tkm_status fail(tkm_error *error, tkm_status status, const char *what) {
    snprintf(error->message, sizeof error->message, "%s%s%s", what, first_error[0] ? ": " : "",
             first_error);
    return status;
}

static void start_llama(void) {
    llama_log_set(on_log, NULL);
    llama_backend_init();
}

static tkm_status open_model(const char *path, size_t threads, tkm_engine **out,
                             tkm_engine_facts *facts, tkm_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_llama);
    first_error[0] = '\0';
    tkm_engine *engine = *out = calloc(1, sizeof *engine);
    if (!engine) return fail(error, TKM_ERR_MEMORY, "out of memory");
    engine->threads = threads < MOST_THREADS ? (int32_t)threads : MOST_THREADS;
    engine->batch = llama_batch_init(TKM_ENGINE_TOKENS, 0, 1);
    engine->model = llama_model_load_from_file(path, llama_model_default_params());
    if (!engine->model) return fail(error, TKM_ERR_FORMAT, "llama.cpp cannot load the model");
    first_error[0] = '\0';
    if (llama_model_has_encoder(engine->model) || llama_model_is_diffusion(engine->model))
        return fail(error, TKM_ERR_UNSUPPORTED,
                    "this is no causal language model; run its checkpoint with tokenmill.generate "
                    "in Python");
    *facts = (tkm_engine_facts){(size_t)llama_vocab_n_tokens(llama_model_get_vocab(engine->model)),
                                (size_t)llama_model_n_ctx_train(engine->model),
                                llama_max_parallel_sequences()};
    return TKM_OK;
}

static void close_model(tkm_engine *engine) {
    llama_free(engine->context);
    llama_model_free(engine->model);
    llama_batch_free(engine->batch);
    free(engine);
}

static bool is_eos(const tkm_engine *engine, uint32_t id) {
    return llama_vocab_is_eog(llama_model_get_vocab(engine->model), (llama_token)id);
}

static tkm_status begin(tkm_engine *engine, size_t sequences, size_t positions, tkm_error *error) {
    struct llama_context *old = engine->context;
    if (old && llama_n_seq_max(old) >= sequences && llama_n_ctx(old) >= positions) {
        llama_memory_clear(llama_get_memory(old), true);
        return TKM_OK;
    }
    llama_free(old);
    struct llama_context_params settings = llama_context_default_params();
    /* It would lower n_batch to a smaller n_ctx. */
    settings.n_ctx = (uint32_t)(positions > TKM_ENGINE_TOKENS ? positions : TKM_ENGINE_TOKENS);
    settings.n_batch = settings.n_ubatch = TKM_ENGINE_TOKENS;
    settings.n_seq_max = (uint32_t)sequences;
    settings.n_threads = settings.n_threads_batch = engine->threads;
    /* With a cache for each row, the gaps that finished rows leave would split every step. */
    settings.kv_unified = true;
    first_error[0] = '\0';
    engine->context =
        positions <= INT32_MAX ? llama_init_from_model(engine->model, settings) : NULL;
    if (engine->context) return TKM_OK;
    return fail(error, TKM_ERR_MEMORY,
                "llama.cpp cannot set up this batch; lower the batch size or the number of tokens");
}

static tkm_status read_tokens(tkm_engine *engine, const tkm_engine_token *tokens, size_t count,
                              const float **logits, tkm_error *error) {
    struct llama_batch *batch = &engine->batch;
    batch->n_tokens = (int32_t)count;
    for (size_t i = 0; i < count; i++) {
        batch->token[i] = (llama_token)tokens[i].id;
        batch->pos[i] = (llama_pos)tokens[i].position;
        batch->n_seq_id[i] = 1;
        batch->seq_id[i][0] = (llama_seq_id)tokens[i].sequence;
        batch->logits[i] = (int8_t)tokens[i].wants_logits;
    }
    first_error[0] = '\0';
    /* Only a model that reads from left to right has a cache. */
    if (!llama_get_memory(engine->context))
        return fail(error, TKM_ERR_UNSUPPORTED, "this model gives embeddings, and no next token");
    if (llama_decode(engine->context, *batch) != 0)
        return fail(error, TKM_ERR_FORMAT, "llama.cpp cannot run the model");
    for (size_t i = 0; i < count; i++) {
        if (!tokens[i].wants_logits) continue;
        logits[i] = llama_get_logits_ith(engine->context, (int32_t)i);
        if (!logits[i]) return fail(error, TKM_ERR_UNSUPPORTED, "the model gives no logits");
    }
    return TKM_OK;
}

static void forget(tkm_engine *engine, uint32_t sequence) {
    llama_memory_seq_rm(llama_get_memory(engine->context), (llama_seq_id)sequence, -1, -1);
}

TKM_API const tkm_llama_plugin TKM_LLAMA_PLUGIN = {open_model, close_model, is_eos,
                                                   begin,      read_tokens, forget};
