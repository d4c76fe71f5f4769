#include "tokenizer/model/pairs.h"

#include <stdlib.h>

#include "base/pages.h"

/* Reads as the pair of two edges, with no rank. */
#define EMPTY_SLOT UINT64_MAX

static bool insert(const tkm_pairs *pairs, uint64_t key, uint32_t rank) {
    enum { MOST_EVICTIONS = 500 };
    uint64_t *first = tkm_pair_slot(pairs, key, false), *second = tkm_pair_slot(pairs, key, true);
    /* A pair that is listed twice takes its later rank, as in the reference. */
    bool in_second = *second >> TKM_PAIR_RANK_BITS == key;
    bool fits_first = *first == EMPTY_SLOT || *first >> TKM_PAIR_RANK_BITS == key;
    uint64_t *slot = fits_first && !in_second ? first : second;
    uint64_t homeless = *slot;
    *slot = key << TKM_PAIR_RANK_BITS | rank;
    if (in_second || fits_first) return true;

    for (int i = 0; i < MOST_EVICTIONS && homeless != EMPTY_SLOT; i++) {
        key = homeless >> TKM_PAIR_RANK_BITS;
        slot = tkm_pair_slot(pairs, key, tkm_pair_slot(pairs, key, false) == slot);
        uint64_t evicted = *slot;
        *slot = homeless;
        homeless = evicted;
    }
    return homeless == EMPTY_SLOT;
}

static bool insert_all(const tkm_pairs *pairs, const tkm_model_spec *spec) {
    enum { LOOK_AHEAD = 16 };
    const tkm_merge *merges = spec->merges.data;
    memset(pairs->slots, 0xFF, pairs->slot_count * sizeof *pairs->slots);
    for (uint32_t rank = 0; rank < spec->merges.size; rank++) {
        const tkm_merge *soon = &merges[TKM_MIN(rank + LOOK_AHEAD, spec->merges.size - 1)];
        __builtin_prefetch(tkm_pair_slot(pairs, tkm_pair_key(soon->left, soon->right), false));
        __builtin_prefetch(tkm_pair_slot(pairs, tkm_pair_key(soon->left, soon->right), true));
        if (!insert(pairs, tkm_pair_key(merges[rank].left, merges[rank].right), rank)) return false;
        pairs->merged[rank] = merges[rank].merged;
    }
    return true;
}

tkm_status tkm_pairs_build(tkm_pairs *pairs, const tkm_model_spec *spec, tkm_error *error) {
    if (spec->vocab.entry_of_id.size > TKM_PAIR_EDGE || spec->merges.size >= TKM_NO_RANK)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "the BPE model is past the limit of %u ids or %u merges", TKM_PAIR_EDGE,
                        TKM_NO_RANK - 1);
    /* Two choices can fill a table to just under half. */
    pairs->slot_count = spec->merges.size * 5 / 2 + 64;
    pairs->slots = tkm_pages_alloc(pairs->slot_count * sizeof *pairs->slots);
    pairs->merged = malloc((spec->merges.size + 1) * sizeof *pairs->merged);
    if (!pairs->slots || !pairs->merged) return tkm_fail_memory(error);

    enum { MOST_ATTEMPTS = 64 };
    pairs->multiplier = UINT64_C(0x9E3779B97F4A7C15);
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (insert_all(pairs, spec)) return TKM_OK;
        pairs->multiplier *= UINT64_C(0xD1342543DE82EF95);
    }
    return tkm_fail(error, TKM_ERR_LIMIT, "the BPE merges collide in every table that was tried");
}

void tkm_pairs_free(tkm_pairs *pairs) {
    tkm_pages_free(pairs->slots, pairs->slot_count * sizeof *pairs->slots);
    free(pairs->merged);
    *pairs = (tkm_pairs){0};
}
