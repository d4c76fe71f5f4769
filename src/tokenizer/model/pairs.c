#include "tokenizer/model/pairs.h"

#include <stdlib.h>

#include "base/pages.h"

/* Pairs with the same check have homes at least a 1,024th of the table apart. No search may go on
 * for so long, so no run of full buckets may be longer than this. */
static size_t longest_run(const tkm_pairs *pairs) {
    return pairs->home_count / 1024 - 2;
}

static size_t table_size(const tkm_pairs *pairs) {
    return (pairs->home_count + longest_run(pairs) + 1) * sizeof *pairs->buckets;
}

static bool insert(const tkm_pairs *pairs, tkm_merge merge, uint32_t rank) {
    uint32_t check;
    tkm_pair_bucket *bucket = tkm_pair_home(pairs, merge.left, merge.right, &check);
    for (size_t step = 0; step < longest_run(pairs); step++, bucket++) {
        uint32_t used = 0, repeats = 0;
        for (int way = 0; way < TKM_PAIR_WAYS; way++) {
            used += bucket->ranks[way] != TKM_NO_RANK;
            repeats += bucket->checks[way] == check;
        }
        /* A pair that is listed twice takes its later rank, as in the reference. */
        uint32_t way = repeats > 0 ? 0 : used;
        while (way < used && bucket->checks[way] != check) way++;
        if (way == TKM_PAIR_WAYS) continue;
        bucket->checks[way] = check;
        bucket->ranks[way] = rank;
        return true;
    }
    return false;
}

static bool insert_all(const tkm_pairs *pairs, const tkm_model_spec *spec) {
    enum { LOOK_AHEAD = 16 };
    size_t bucket_count = table_size(pairs) / sizeof *pairs->buckets;
    for (size_t i = 0; i < bucket_count; i++) {
        for (int way = 0; way < TKM_PAIR_WAYS; way++) pairs->buckets[i].ranks[way] = TKM_NO_RANK;
    }
    for (uint32_t rank = 0, check; rank < spec->merges.size; rank++) {
        tkm_merge soon = spec->merges.data[TKM_MIN(rank + LOOK_AHEAD, spec->merges.size - 1)];
        __builtin_prefetch(tkm_pair_home(pairs, soon.left, soon.right, &check));
        if (!insert(pairs, spec->merges.data[rank], rank)) return false;
        pairs->merged[rank] = spec->merges.data[rank].merged;
    }
    for (size_t i = 0, run = 0; i < bucket_count; i++) {
        run = pairs->buckets[i].ranks[TKM_PAIR_WAYS - 1] != TKM_NO_RANK ? run + 1 : 0;
        if (run > longest_run(pairs)) return false;
    }
    return true;
}

tkm_status tkm_pairs_build(tkm_pairs *pairs, const tkm_model_spec *spec, tkm_error *error) {
    enum { FEWEST_HOMES = 8192, PAIRS_PER_HOME = 3, MOST_ATTEMPTS = 16 };
    if (spec->vocab.entry_of_id.size > TKM_PAIR_EDGE || spec->merges.size >= TKM_NO_RANK)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "the BPE model is past the limit of %u ids or %u merges", TKM_PAIR_EDGE,
                        TKM_NO_RANK - 1);
    pairs->home_count = TKM_MAX(spec->merges.size / PAIRS_PER_HOME, (size_t)FEWEST_HOMES);
    pairs->buckets = tkm_pages_alloc(table_size(pairs));
    pairs->merged = malloc((spec->merges.size + 1) * sizeof *pairs->merged);
    if (!pairs->buckets || !pairs->merged) return tkm_fail_memory(error);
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
