/* What the library asks of the plug-in in plugins/llama. It is all that touches llama.cpp, so the
 * library builds without it. The interface is private: both come from one source tree. */
#ifndef TKM_GENERATE_LLAMA_PLUGIN_H
#define TKM_GENERATE_LLAMA_PLUGIN_H

#include "tokenmill/base.h"

/* The exported tkm_llama_plugin. Any change to this file takes a new number. */
#define TKM_LLAMA_PLUGIN tkm_llama_plugin_1

/* The most tokens of one call of `read`. */
enum { TKM_ENGINE_TOKENS = 256 };

typedef struct tkm_engine tkm_engine;

typedef struct tkm_engine_facts {
    size_t vocab_size, context_length, most_sequences;
} tkm_engine_facts;

typedef struct tkm_engine_token {
    uint32_t id, sequence, position;
    bool wants_logits;
} tkm_engine_token;

/* No `error` is NULL. */
typedef struct tkm_llama_plugin {
    /* Close `*out` on failure too. */
    tkm_status (*open)(const char *path, size_t threads, tkm_engine **out, tkm_engine_facts *facts,
                       tkm_error *error);
    void (*close)(tkm_engine *engine);
    bool (*is_eos)(const tkm_engine *engine, uint32_t id);
    /* Empties the cache, and makes room for `positions` in all. */
    tkm_status (*begin)(tkm_engine *engine, size_t sequences, size_t positions, tkm_error *error);
    /* Sets logits[i] for each token that wants them. They last until the next call. */
    tkm_status (*read)(tkm_engine *engine, const tkm_engine_token *tokens, size_t count,
                       const float **logits, tkm_error *error);
    void (*forget)(tkm_engine *engine, uint32_t sequence);
} tkm_llama_plugin;

#endif
