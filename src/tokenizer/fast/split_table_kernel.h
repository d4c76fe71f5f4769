/* The loop of a compiled splitter. An instruction set's file includes this after it defines, for
 * its type `bytes64`: load(), high_bits(), continuations(), bit_of_each() and write_positions(). */
#ifndef TKM_TOKENIZER_FAST_SPLIT_TABLE_KERNEL_H
#define TKM_TOKENIZER_FAST_SPLIT_TABLE_KERNEL_H

#include "tokenizer/fast/split_table.h"
#include "unicode/utf8.h"

/* Each look-up waits for the one before, so a block is walked in several lanes at once. A lane
 * guesses its first state from the RUN_UP bytes before it, and is walked again if that was wrong.
 */
enum { LANE_BYTES = 64, BLOCK_LANES = 8, BLOCK_BYTES = BLOCK_LANES * LANE_BYTES, RUN_UP = 5 };

TKM_ALWAYS_INLINE uint8_t lead_byte(const tkm_splitter *splitter, tkm_bytes text, size_t at) {
    return (uint8_t)(TKM_FIRST_LEAD_BYTE +
                     tkm_splitter_class(splitter, tkm_utf8_at(text.data, at)));
}

/* Copies a block as the table reads it. Past the text's end it has continuation bytes. */
TKM_ALWAYS_INLINE void read_block(const tkm_splitter *splitter, tkm_bytes text, uint8_t *block) {
    if (text.size >= BLOCK_BYTES) {
        memcpy(block, text.data, BLOCK_BYTES);
    } else {
        memset(block, 0x80, BLOCK_BYTES);
        memcpy(block, text.data, text.size);
    }
    for (size_t lane = 0; lane < TKM_MIN(text.size, (size_t)BLOCK_BYTES); lane += LANE_BYTES) {
        bytes64 bytes = load(text.data + lane, text.size - lane);
        for (uint64_t leads = high_bits(bytes) & ~continuations(bytes); leads; leads &= leads - 1) {
            size_t at = lane + (size_t)__builtin_ctzll(leads);
            block[at] = lead_byte(splitter, text, at);
        }
    }
}

TKM_ALWAYS_INLINE size_t walk(const uint32_t *next, size_t state, const uint8_t *bytes, size_t size,
                              uint8_t *restrict verdicts) {
    for (size_t i = 0; i < size; i++) verdicts[i] = (uint8_t)(state = next[state + bytes[i]]);
    return state;
}

TKM_ALWAYS_INLINE size_t walk_lanes(const uint32_t *next, size_t state, const uint8_t *block,
                                    uint8_t *restrict verdicts) {
    size_t states[BLOCK_LANES] = {state}, guesses[BLOCK_LANES];
    for (size_t back = RUN_UP; back > 0; back--) {
#pragma GCC unroll 8
        for (size_t lane = 1; lane < BLOCK_LANES; lane++)
            states[lane] = next[states[lane] + block[lane * LANE_BYTES - back]];
    }
#pragma GCC unroll 8
    for (size_t lane = 0; lane < BLOCK_LANES; lane++) guesses[lane] = states[lane];
    for (size_t i = 0; i < LANE_BYTES; i++) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < BLOCK_LANES; lane++) {
            states[lane] = next[states[lane] + block[lane * LANE_BYTES + i]];
            verdicts[lane * LANE_BYTES + i] = (uint8_t)states[lane];
        }
    }
#pragma GCC unroll 8
    for (size_t lane = 0; lane < BLOCK_LANES; lane++) {
        state = TKM_LIKELY(guesses[lane] == state) ? states[lane]
                                                   : walk(next, state, block + lane * LANE_BYTES,
                                                          LANE_BYTES, verdicts + lane * LANE_BYTES);
    }
    return state;
}

/* Adds to `starts` the `unsure` places where a piece starts, in the lane at `base`. The last piece
 * before the lane starts at `last`. `*settled` is the end of the last piece that was matched. */
static uint64_t settle(const tkm_splitter *splitter, tkm_bytes text, size_t base, uint64_t starts,
                       uint64_t unsure, size_t last, size_t *settled) {
    for (; unsure; unsure &= unsure - 1) {
        uint64_t bit = unsure & -unsure, earlier = starts & (bit - 1);
        size_t at = base + (size_t)__builtin_ctzll(unsure);
        if (*settled < at)
            *settled = tkm_split_table_match(
                splitter, text, earlier ? base + (size_t)(63 - __builtin_clzll(earlier)) : last,
                at);
        if (*settled == at) starts |= bit;
    }
    return starts;
}

TKM_ALWAYS_INLINE size_t split_by_table(const tkm_splitter *splitter, tkm_bytes text,
                                        uint32_t *restrict ends) {
    const uint32_t *next = splitter->table->next.data;
    uint8_t block[BLOCK_BYTES], verdicts[BLOCK_BYTES] = {0};
    size_t state = next[lead_byte(splitter, text, 0)], count = 0, settled = 0, at = 0;
    /* A batch ends a little early rather than inside a block, whose rest would be walked twice. */
    while (at < TKM_MIN(text.size, TKM_GIB) &&
           (at <= TKM_BATCH || count < TKM_BATCH - BLOCK_BYTES / 4)) {
        /* The verdict on a byte comes with the byte after it. */
        size_t size = TKM_MIN(text.size - at, (size_t)BLOCK_BYTES);
        read_block(splitter, tkm_bytes_slice(text, at + 1, text.size), block);
        state = size > 2 * (size_t)LANE_BYTES ? walk_lanes(next, state, block, verdicts)
                                              : walk(next, state, block, size, verdicts);
        for (size_t lane = 0; lane < size; lane += LANE_BYTES, at += LANE_BYTES) {
            if (count >= TKM_BATCH) return count;
            bytes64 loaded = load((const char *)verdicts + lane, LANE_BYTES);
            uint64_t valid =
                size - lane >= LANE_BYTES ? UINT64_MAX : (UINT64_C(1) << (size - lane)) - 1;
            if (at == 0) valid &= ~UINT64_C(1);
            uint64_t starts = bit_of_each(loaded, TKM_STARTS_BIT) & valid;
            uint64_t unsure = bit_of_each(loaded, TKM_UNSURE_BIT) & valid;
            if (TKM_UNLIKELY(unsure))
                starts = settle(splitter, text, at, starts, unsure, count ? ends[count - 1] : 0,
                                &settled);
            write_positions(starts, (uint32_t)at, ends + count);
            count += (size_t)__builtin_popcountll(starts);
        }
    }
    if (at >= text.size)
        ends[count++] = (uint32_t)text.size;
    else if (count == 0)
        ends[count++] = (uint32_t)TKM_MIN(tkm_split_table_match(splitter, text, 0, at), UINT32_MAX);
    return count;
}

#endif
