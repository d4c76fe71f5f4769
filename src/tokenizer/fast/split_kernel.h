/* The loop over windows. An instruction set's file includes this after it defines, for its type
 * `bytes64`: load(), equal_to(), high_bits(), continuations(), ascii_class(), bit_of_each() and
 * write_positions(). */
#ifndef TKM_TOKENIZER_FAST_SPLIT_KERNEL_H
#define TKM_TOKENIZER_FAST_SPLIT_KERNEL_H

#include "tokenizer/fast/window.h"
#include "unicode/utf8.h"

TKM_ALWAYS_INLINE void classify_wide(const tkm_splitter *splitter, window *w) {
    uint8_t classes[64] = {0};
    for (uint64_t firsts = w->wide & ~w->continuation; firsts; firsts &= firsts - 1) {
        size_t at = (size_t)__builtin_ctzll(firsts);
        classes[at] = (uint8_t)tkm_splitter_class(splitter, tkm_utf8_at(w->text.data, at));
    }
    bytes64 loaded = load((const char *)classes, sizeof classes);
#pragma GCC unroll 8
    for (int bit = 0; bit < TKM_CLASS_BITS; bit++) {
        uint64_t firsts = bit_of_each(loaded, bit);
        w->classes[bit] |= firsts | fill(w->continuation, firsts << 1);
    }
}

TKM_ALWAYS_INLINE uint64_t starts_by_rule(const tkm_splitter *splitter, tkm_split_rule rule,
                                          const window *w) {
    switch (rule) {
    case TKM_SPLIT_GPT2: return gpt2_starts(w);
    case TKM_SPLIT_LLAMA3: return llama3_starts(w, splitter);
    case TKM_SPLIT_O200K: return o200k_starts(w, splitter);
    case TKM_SPLIT_DEEPSEEK: return deepseek_starts(w);
    default: return neighbour_starts(w);
    }
}

/* With `rule` a constant, the compiler drops the masks that the rule does not read. */
TKM_ALWAYS_INLINE uint64_t window_starts(const tkm_splitter *splitter, tkm_split_rule rule,
                                         tkm_bytes text) {
    bytes64 bytes = load(text.data, text.size);
    window w = {.text = text,
                .valid = text.size >= 64 ? UINT64_MAX : (UINT64_C(1) << text.size) - 1,
                .blank = equal_to(bytes, ' '),
                .apostrophe = equal_to(bytes, '\''),
                .slash = equal_to(bytes, '/')};
#pragma GCC unroll 8
    for (int bit = 0; bit < TKM_CLASS_BITS; bit++)
        w.classes[bit] = ascii_class(splitter, bytes, bit);
    /* The rule is inlined twice, so that ASCII pays nothing for wide characters. */
    if (TKM_LIKELY(high_bits(bytes) == 0)) return starts_by_rule(splitter, rule, &w);
    w.wide = high_bits(bytes);
    w.continuation = continuations(bytes);
    classify_wide(splitter, &w);
    return starts_by_rule(splitter, rule, &w);
}

TKM_ALWAYS_INLINE size_t split_by_rule(const tkm_splitter *restrict splitter, tkm_split_rule rule,
                                       tkm_bytes text, uint32_t *restrict ends) {
    size_t count = 0;
    for (size_t at = 0; at < TKM_MIN(text.size, TKM_GIB) && count < TKM_BATCH;) {
        uint64_t starts = window_starts(splitter, rule, tkm_bytes_slice(text, at, text.size));
        if (TKM_LIKELY(starts)) {
            write_positions(starts, (uint32_t)at, ends + count);
            count += (size_t)__builtin_popcountll(starts);
            at += (size_t)(63 - __builtin_clzll(starts));
        } else {
            at = tkm_match_piece(splitter, text, at);
            ends[count++] = (uint32_t)TKM_MIN(at, UINT32_MAX);
        }
    }
    return count;
}

TKM_ALWAYS_INLINE size_t split(const tkm_splitter *splitter, tkm_bytes text, uint32_t *ends) {
    switch (splitter->rule) {
    case TKM_SPLIT_GPT2: return split_by_rule(splitter, TKM_SPLIT_GPT2, text, ends);
    case TKM_SPLIT_LLAMA3: return split_by_rule(splitter, TKM_SPLIT_LLAMA3, text, ends);
    case TKM_SPLIT_O200K: return split_by_rule(splitter, TKM_SPLIT_O200K, text, ends);
    case TKM_SPLIT_DEEPSEEK: return split_by_rule(splitter, TKM_SPLIT_DEEPSEEK, text, ends);
    default: return split_by_rule(splitter, TKM_SPLIT_NEIGHBOURS, text, ends);
    }
}

#endif
