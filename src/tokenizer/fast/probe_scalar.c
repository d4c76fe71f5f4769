#include "tokenizer/fast/probe_kernel.h"

TKM_ALWAYS_INLINE bool same_key(tkm_cache_key a, tkm_cache_key b) {
    tkm_cache_key difference = a ^ b;
    return (difference[0] | difference[1]) == 0;
}

TKM_ALWAYS_INLINE uint32_t home_of(tkm_cache_key key) {
    uint64_t hash = key[0] * UINT64_C(0x9E3779B97F4A7C15) + key[1] * UINT64_C(0xD6E8FEB86659FD93);
    return (uint32_t)((hash >> (64 - TKM_CACHE_LINE_BITS)) * sizeof(tkm_cache_line));
}

TKM_ALWAYS_INLINE void make_keys(const char *text, uint32_t begin, const uint32_t *ends,
                                 uint64_t flags, tkm_cache_key *keys, uint32_t *homes) {
    for (size_t i = 0; i < GROUP; begin = ends[i++]) {
        keys[i] = key_of(text + begin, ends[i] - begin, flags);
        homes[i] = home_of(keys[i]);
    }
}

void tkm_probe_scalar(tkm_cache_line *lines, tkm_word_list words, uint32_t begin, uint64_t flags,
                      tkm_probe_results *results, size_t *id_ends) {
    probe_all((probe){(char *)lines, words, begin, results}, flags, id_ends);
}
