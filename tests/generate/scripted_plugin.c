/* Takes the place of the llama.cpp plug-in, with a model that says what a test wants. $SCRIPT is a
 * list of ids: after one of them the next is likeliest, and after any other token the first. */
#include <stdlib.h>

#include "../../src/generate/llama/plugin.h"

enum { VOCAB_SIZE = 50304, MOST_IDS = 64, GGUF_EOS = '!' };

struct tkm_engine {
    uint32_t script[MOST_IDS];
    size_t length;
    float logits[MOST_IDS][VOCAB_SIZE]; /* For each place in the script. */
};

static tkm_status open_model(const char *path, size_t threads, tkm_engine **out,
                             tkm_engine_facts *facts, tkm_error *error) {
    (void)path, (void)threads, (void)error;
    tkm_engine *engine = *out = calloc(1, sizeof *engine);
    char *text = getenv("SCRIPT");
    if (!engine || !text) abort();
    for (; *text && engine->length < MOST_IDS; engine->length++) {
        engine->script[engine->length] = (uint32_t)strtoul(text, &text, 10);
        engine->logits[engine->length][engine->script[engine->length]] = 20;
    }
    const char *context = getenv("CONTEXT");
    *facts = (tkm_engine_facts){VOCAB_SIZE, context ? strtoul(context, NULL, 10) : 0, 4};
    return TKM_OK;
}

static void close_model(tkm_engine *engine) {
    free(engine);
}

static bool is_eos(const tkm_engine *engine, uint32_t id) {
    (void)engine;
    return id == GGUF_EOS;
}

static tkm_status begin(tkm_engine *engine, size_t sequences, size_t positions, tkm_error *error) {
    (void)engine, (void)sequences, (void)positions, (void)error;
    return TKM_OK;
}

static tkm_status read_tokens(tkm_engine *engine, const tkm_engine_token *tokens, size_t count,
                              const float **logits, tkm_error *error) {
    (void)error;
    for (size_t i = 0; i < count; i++) {
        logits[i] = engine->logits[0];
        for (size_t place = 1; place < engine->length; place++) {
            if (engine->script[place - 1] == tokens[i].id) logits[i] = engine->logits[place];
        }
    }
    return TKM_OK;
}

static void forget(tkm_engine *engine, uint32_t sequence) {
    (void)engine, (void)sequence;
}

TKM_API const tkm_llama_plugin TKM_LLAMA_PLUGIN = {open_model, close_model, is_eos,
                                                   begin,      read_tokens, forget};
