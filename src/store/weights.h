/* The inside of tkm_weights, for describing it. */
#ifndef TKM_STORE_WEIGHTS_H
#define TKM_STORE_WEIGHTS_H

#include "store/checkpoint.h"
#include "store/gguf.h"
#include "store/tensor.h"
#include "tokenmill/model.h"

struct tkm_weights {
    tkm_checkpoint checkpoint;
    tkm_tensors tensors;
    TKM_ARRAY(tkm_members) metadata; /* Of each safetensors file. */

    /* What the tensors point into. */
    tkm_store *store;
    tkm_arena arena;
    TKM_ARRAY(tkm_gguf) gguf_parts;
};

#endif
