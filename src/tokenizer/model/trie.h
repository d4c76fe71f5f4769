/* A double-array trie over a vocabulary: one step is an addition and a comparison. */
#ifndef TKM_TOKENIZER_MODEL_TRIE_H
#define TKM_TOKENIZER_MODEL_TRIE_H

#include "tokenizer/vocab.h"

typedef struct tkm_trie_node {
    uint32_t base;   /* The child for a byte is at `base` + that byte, if its `parent` agrees. */
    uint32_t parent; /* 0 in a free node. */
    uint32_t id;     /* Of the token that ends here, or TKM_NO_ID. */
} tkm_trie_node;

typedef TKM_ARRAY(tkm_trie_node) tkm_trie;

enum { TKM_TRIE_NOWHERE = 0, TKM_TRIE_ROOT = 1 };

/* `trie` starts empty. Release it with free(trie->data), also after a failure. */
tkm_status tkm_trie_build(tkm_trie *trie, const tkm_vocab *vocab, tkm_error *error);

static inline uint32_t tkm_trie_step(const tkm_trie *trie, uint32_t node, char byte) {
    uint32_t child = trie->data[node].base + (uint8_t)byte;
    return trie->data[child].parent == node ? child : TKM_TRIE_NOWHERE;
}

#endif
