/* Include after defining `uint32_t least_of_16(const uint32_t *values)`. */
#ifndef TKM_TOKENIZER_MODEL_MERGE_KERNEL_H
#define TKM_TOKENIZER_MODEL_MERGE_KERNEL_H

#include "tokenizer/model/merge.h"

/* A bid is a rank followed by its place among 16, so the least bid is the leftmost best pair. */
enum { FAN_BITS = 4, FAN = 1 << FAN_BITS, MOST_LEVELS = 8 };
#define NO_BID (TKM_NO_RANK << FAN_BITS)

static inline uint32_t bid(uint32_t rank, size_t place) {
    return rank << FAN_BITS | (uint32_t)(place % FAN);
}

/* Nearly every word: one vector holds all bids, and one integer says which symbols are left. */
static inline size_t merge_short(const tkm_pairs *pairs, uint32_t *ids, size_t count,
                                 uint32_t *firsts) {
    /* Place 0 and place count + 1 hold edges, so that every symbol has two neighbours. */
    uint32_t symbols[FAN + 2], bids[FAN + 1];
    for (size_t i = 0; i <= FAN; i++) bids[i] = NO_BID;
    symbols[0] = symbols[count + 1] = TKM_PAIR_EDGE;
    ids[count] = TKM_PAIR_EDGE;
    for (size_t i = 0; i < count; i++) {
        symbols[i + 1] = ids[i];
        bids[i + 1] = bid(tkm_pair_rank(pairs, ids[i], ids[i + 1]), i);
    }
    uint32_t alive = (UINT32_C(4) << count) - 1;
    for (uint32_t best; (best = least_of_16(bids + 1)) < NO_BID;) {
        uint32_t place = best % FAN + 1, merged = pairs->merged[best >> FAN_BITS];
        uint32_t later = alive & -(UINT32_C(2) << place);
        int gone = __builtin_ctz(later), after = __builtin_ctz(later & (later - 1));
        int before = 31 - __builtin_clz(alive & ((UINT32_C(1) << place) - 1));
        alive ^= UINT32_C(1) << gone;
        symbols[place] = merged;
        bids[gone] = NO_BID;
        bids[before] = bid(tkm_pair_rank(pairs, symbols[before], merged), (size_t)before - 1);
        bids[place] = bid(tkm_pair_rank(pairs, merged, symbols[after]), place - 1);
    }
    size_t kept = 0;
    for (alive = alive >> 1 & ((UINT32_C(1) << count) - 1); alive; alive &= alive - 1, kept++) {
        ids[kept] = symbols[__builtin_ctz(alive) + 1];
        if (firsts) firsts[kept] = (uint32_t)__builtin_ctz(alive);
    }
    return kept;
}

/* A tournament over the bids. Unlike a heap it holds no stale entries, and neighbouring merges
 * touch the same few cache lines, so a run of millions of one letter stays cheap. */
typedef struct tournament {
    uint32_t *bids[MOST_LEVELS];    /* Level 0 has one for each symbol; the last has at most 16. */
    uint32_t *winners[MOST_LEVELS]; /* Above level 0: the symbol that made the bid. */
    size_t levels;
} tournament;

static inline uint32_t winner_in_group(const tournament *tree, size_t level, size_t group,
                                       uint32_t best) {
    size_t index = group * FAN + best % FAN;
    return level == 0 ? (uint32_t)index : tree->winners[level][index];
}

static inline void promote_group(const tournament *tree, size_t level, size_t group) {
    uint32_t best = least_of_16(tree->bids[level] + group * FAN);
    tree->bids[level + 1][group] = bid(best >> FAN_BITS, group);
    tree->winners[level + 1][group] = winner_in_group(tree, level, group, best);
}

/* `work` begins with the `count` bids of level 0. */
static inline tournament build_tournament(uint32_t *work, size_t count) {
    tournament tree = {.bids = {work}, .levels = 1};
    for (;; tree.levels++) {
        size_t groups = (count + FAN - 1) / FAN, level = tree.levels - 1;
        for (size_t i = count; i < groups * FAN; i++) tree.bids[level][i] = NO_BID;
        if (groups == 1) return tree;
        tree.winners[level + 1] = tree.bids[level] + groups * FAN;
        tree.bids[level + 1] = tree.winners[level + 1] + groups;
        for (size_t group = 0; group < groups; group++) promote_group(&tree, level, group);
        count = groups;
    }
}

/* Replays the matches of three changed bids, given in rising order. */
static inline void replay(const tournament *tree, size_t low, size_t middle, size_t high) {
    for (size_t level = 0; level + 1 < tree->levels; level++) {
        low /= FAN, middle /= FAN, high /= FAN;
        promote_group(tree, level, low);
        if (high == low) continue;
        promote_group(tree, level, high);
        if (middle != low && middle != high) promote_group(tree, level, middle);
    }
}

static inline size_t merge_long(const tkm_pairs *pairs, uint32_t *ids, size_t count, uint32_t *work,
                                uint32_t *firsts) {
    uint32_t *next = work, *previous = next + count, *bids = previous + count + 1;
    ids[count] = TKM_PAIR_EDGE;
    for (uint32_t i = 0; i < count; i++) {
        next[i] = i + 1;
        previous[i + 1] = i;
        bids[i] = bid(tkm_pair_rank(pairs, ids[i], ids[i + 1]), i);
    }
    previous[0] = 0;
    tournament tree = build_tournament(bids, count);
    for (uint32_t best; (best = least_of_16(tree.bids[tree.levels - 1])) < NO_BID;) {
        uint32_t place = winner_in_group(&tree, tree.levels - 1, 0, best);
        uint32_t gone = next[place], after = next[gone], before = previous[place];
        ids[place] = pairs->merged[best >> FAN_BITS];
        next[place] = after;
        previous[after] = place;
        bids[gone] = NO_BID;
        /* The first symbol is its own `before`; the second store then overwrites the first. */
        bids[before] = bid(tkm_pair_rank(pairs, ids[before], ids[place]), before);
        bids[place] = bid(tkm_pair_rank(pairs, ids[place], ids[after]), place);
        replay(&tree, before, place, gone);
    }
    size_t kept = 0;
    for (uint32_t i = 0; i < count; i = next[i], kept++) {
        ids[kept] = ids[i];
        if (firsts) firsts[kept] = i;
    }
    return kept;
}

static inline size_t merge_any(const tkm_pairs *pairs, uint32_t *ids, size_t count, uint32_t *work,
                               uint32_t *firsts) {
    return count <= FAN ? merge_short(pairs, ids, count, firsts)
                        : merge_long(pairs, ids, count, work, firsts);
}

#endif
