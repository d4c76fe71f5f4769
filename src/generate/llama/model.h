/* A model that the plug-in has loaded. */
#ifndef TKM_GENERATE_LLAMA_MODEL_H
#define TKM_GENERATE_LLAMA_MODEL_H

#include "base/buffer.h"
#include "generate/llama/plugin.h"
#include "tokenmill/llama.h"

/* A row's place in llama.cpp's cache. */
typedef struct tkm_llama_row {
    uint32_t sequence, length;
} tkm_llama_row;

struct tkm_llama {
    const tkm_llama_plugin *plugin;
    tkm_engine *engine;
    tkm_engine_facts facts;
    tkm_ids eos_ids;

    tkm_backend backend;
    TKM_ARRAY(tkm_llama_row) rows;
    /* Tokens that wait to be read together, and the row of each. */
    tkm_engine_token queue[TKM_ENGINE_TOKENS];
    size_t queue_rows[TKM_ENGINE_TOKENS];
    size_t queued;
};

#endif
