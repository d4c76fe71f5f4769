#include "tokenizer/model/pairs.h"

#include <stdlib.h>

#include "base/pages.h"

/* Pairs with the same check have homes at least a 1,024th of the table apart. No search may go on
 * for so long, so no run of overflowing buckets may be longer than this. */
static size_t longest_run(const tkm_pairs *pairs) {
    return pairs->home_count / 1024 - 2;
}

static size_t table_size(const tkm_pairs *pairs) {
    return (pairs->home_count + longest_run(pairs) + 1) * sizeof *pairs->buckets;
}

/* The way that holds `check`, or else the first free one; TKM_PAIR_WAYS if there is neither. */
static uint32_t find_way(const tkm_pair_bucket *bucket, uint32_t check) {
    bool is_held = false;
    for (int way = 0; way < TKM_PAIR_WAYS; way++) is_held |= bucket->checks[way] == check;
    uint32_t way = is_held ? 0 : bucket->used;
    while (way < bucket->used && bucket->checks[way] != check) way++;
    return way;
}

uint32_t tkm_pairs_rank(const tkm_pairs *pairs, uint32_t left, uint32_t right) {
    uint32_t check;
    for (const tkm_pair_bucket *bucket = tkm_pair_home(pairs, left, right, &check);; bucket++) {
        uint32_t rank = bucket->ranks[find_way(bucket, check)];
        if (rank != TKM_SEE_NEXT_BUCKET) return rank;
    }
}

/* A pair that is listed twice takes its later rank, as in the reference. */
static bool insert(const tkm_pairs *pairs, tkm_merge merge, uint32_t rank) {
    uint32_t check;
    tkm_pair_bucket *bucket = tkm_pair_home(pairs, merge.left, merge.right, &check);
    for (size_t step = 0; step < longest_run(pairs); step++, bucket++) {
        uint32_t way = find_way(bucket, check);
        if (way == TKM_PAIR_WAYS) {
            bucket->ranks[way] = TKM_SEE_NEXT_BUCKET;
            continue;
        }
        bucket->used += way == bucket->used;
        bucket->checks[way] = check;
        bucket->ranks[way] = rank;
        return true;
    }
    return false;
}

static bool insert_all(const tkm_pairs *pairs, const tkm_model_spec *spec) {
    enum { GROUP = 64 };
    size_t bucket_count = table_size(pairs) / sizeof *pairs->buckets;
    for (size_t i = 0; i < bucket_count; i++) {
        pairs->buckets[i].used = 0;
        for (int way = 0; way <= TKM_PAIR_WAYS; way++) pairs->buckets[i].ranks[way] = TKM_NO_RANK;
    }
    const tkm_merge *merges = spec->merges.data;
    uint32_t check, free_rank = 0;
    for (size_t i = 0; i < spec->merges.size; i++) {
        for (size_t soon = i; i % GROUP == 0 && soon < TKM_MIN(i + GROUP, spec->merges.size);
             soon++)
            __builtin_prefetch(tkm_pair_home(pairs, merges[soon].left, merges[soon].right, &check));
        uint32_t rank = TKM_MAX(tkm_pairs_least_rank(pairs, spec, i), free_rank);
        if (!insert(pairs, merges[i], rank)) return false;
        free_rank = rank + (1 << TKM_RANK_SPARE_BITS);
    }
    for (size_t i = 0, run = 0; i < bucket_count; i++) {
        run = pairs->buckets[i].ranks[TKM_PAIR_WAYS] == TKM_SEE_NEXT_BUCKET ? run + 1 : 0;
        if (run > longest_run(pairs)) return false;
    }
    return true;
}

/* Ranks can hold the merged ids if those never fall, and leave bits to count the merges of each. */
static tkm_status choose_ranks(tkm_pairs *pairs, const tkm_model_spec *spec, tkm_error *error) {
    const tkm_merge *merges = spec->merges.data;
    size_t count = spec->merges.size, most_repeats = 0;
    bool falls = false;
    for (size_t i = 1, repeats = 0; i < count; i++) {
        falls |= merges[i].merged < merges[i - 1].merged;
        repeats = (repeats + 1) * (merges[i].merged == merges[i - 1].merged);
        most_repeats = TKM_MAX(most_repeats, repeats);
    }
    pairs->shift = TKM_RANK_SPARE_BITS;
    for (; most_repeats > 0; most_repeats /= 2) pairs->shift++;
    if (count == 0 ||
        (!falls && (merges[count - 1].merged + UINT64_C(1)) << pairs->shift <= TKM_NO_RANK))
        return TKM_OK;
    pairs->shift = TKM_RANK_SPARE_BITS;
    pairs->merged = malloc(count * sizeof *pairs->merged);
    if (!pairs->merged) return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++) pairs->merged[i] = merges[i].merged;
    return TKM_OK;
}

tkm_status tkm_pairs_build(tkm_pairs *pairs, const tkm_model_spec *spec, tkm_error *error) {
    enum { FEWEST_HOMES = 16384, PAIRS_PER_HOME = 4, MOST_ATTEMPTS = 16 };
    enum { MOST_IDS = (1 << TKM_PAIR_ID_BITS) - 1, MOST_MERGES = (1 << 24) - 2 };
    if (spec->vocab.entry_of_id.size > MOST_IDS || spec->merges.size > MOST_MERGES)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "the BPE model is past the limit of %d ids or %d merges", MOST_IDS,
                        MOST_MERGES);
    TKM_TRY(choose_ranks(pairs, spec, error));
    pairs->rank_limit = TKM_NO_RANK;
    pairs->home_count = TKM_MAX(spec->merges.size / PAIRS_PER_HOME, (size_t)FEWEST_HOMES);
    pairs->buckets = tkm_pages_alloc(table_size(pairs));
    if (!pairs->buckets) return tkm_fail_memory(error);
    tkm_pages_populate(pairs->buckets, table_size(pairs));

    pairs->multiplier = UINT64_C(0x278DDE6E5FD);
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (insert_all(pairs, spec)) return TKM_OK;
        pairs->multiplier *= UINT64_C(0xD1342543DE82EF95);
    }
    return tkm_fail(error, TKM_ERR_LIMIT, "the BPE merges collide in every table that was tried");
}

void tkm_pairs_free(tkm_pairs *pairs) {
    tkm_pages_free(pairs->buckets, table_size(pairs));
    free(pairs->merged);
    *pairs = (tkm_pairs){0};
}
