#include "tokenizer/fast/probe_kernel.h"

TKM_ALWAYS_INLINE bool same_key(tkm_cache_key a, tkm_cache_key b) {
    tkm_cache_key difference = a ^ b;
    return (difference[0] | difference[1]) == 0;
}

TKM_ALWAYS_INLINE uint32_t home_of(const probe *self, tkm_cache_key key) {
    uint64_t hash = key[0] * UINT64_C(0x9E3779B97F4A7C15) + key[1] * UINT64_C(0xD6E8FEB86659FD93);
    return (uint32_t)(hash >> (32 + HOME_SHIFT)) & self->home_mask;
}

TKM_ALWAYS_INLINE void make_keys(const probe *self, uint32_t begin, const uint32_t *ends,
                                 tkm_cache_key *keys, uint32_t *homes) {
    for (size_t i = 0; i < GROUP; begin = ends[i++]) {
        keys[i] = key_of(self->words.text.data + begin, ends[i] - begin, self->flags);
        homes[i] = home_of(self, keys[i]);
    }
}

void tkm_probe_scalar(const tkm_cache *cache, tkm_word_list words, uint32_t begin, uint64_t flags,
                      tkm_probe_results *results, size_t *id_ends) {
    probe_all(cache, words, begin, flags, results, id_ends);
}
