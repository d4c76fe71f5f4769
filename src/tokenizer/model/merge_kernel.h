/* An instruction set's file includes this after it defines least_of(values, count), for a multiple
 * of 16, and first_match(checks, check), which gives TKM_PAIR_WAYS if there is none. */
#ifndef TKM_TOKENIZER_MODEL_MERGE_KERNEL_H
#define TKM_TOKENIZER_MODEL_MERGE_KERNEL_H

#include "tokenizer/model/merge.h"

/* A bid is a rank with a place in its spare bits, so the least bid is the leftmost best pair. */
enum { PLACES = 1 << TKM_RANK_SPARE_BITS, FAN = 16, MOST_LEVELS = 8, LANES = 64 };
#define NO_BID TKM_NO_RANK

TKM_ALWAYS_INLINE uint32_t bid(uint32_t rank, size_t place) {
    return rank | (uint32_t)(place % PLACES);
}

/* About half of all pairs have no rank, so that outcome must not cost a branch. */
TKM_ALWAYS_INLINE uint32_t rank_from(const tkm_pair_bucket *bucket, uint32_t check) {
    for (;; bucket++) {
        uint32_t rank = bucket->ranks[first_match(bucket->checks, check)];
        if (TKM_LIKELY(rank != TKM_SEE_NEXT_BUCKET)) return rank;
    }
}

TKM_ALWAYS_INLINE uint32_t rank_of(const tkm_pairs *pairs, uint32_t left, uint32_t right) {
    uint32_t check;
    const tkm_pair_bucket *home = tkm_pair_home(pairs, left, right, &check);
    return rank_from(home, check);
}

TKM_ALWAYS_INLINE void keep(tkm_merge_job *job, uint32_t id, uint32_t first) {
    if (job->firsts) job->firsts[job->count] = first;
    job->ids[job->count++] = id;
}

/* A word whose bids fit a few vectors. The first and the last place hold edges, so that every
 * symbol has two neighbours. */
typedef struct lane {
    uint32_t bids[PLACES], symbols[PLACES];
    uint64_t alive;
    uint32_t best;
    tkm_merge_job *job;
} lane;

/* A look-up, whose bucket is fetched from memory together with those of others. */
typedef struct request {
    const tkm_pair_bucket *home;
    uint32_t *bid;
    uint32_t check, place;
} request;

TKM_ALWAYS_INLINE void ask(const tkm_pairs *pairs, lane *word, uint32_t place, uint32_t left,
                           uint32_t right, request *out) {
    out->bid = &word->bids[place];
    out->place = place;
    out->home = tkm_pair_home(pairs, left, right, &out->check);
}

TKM_ALWAYS_INLINE void fetch(const request *requests, const request *end) {
    for (const request *asked = requests; asked < end; asked++) __builtin_prefetch(asked->home);
}

TKM_ALWAYS_INLINE void answer(const request *requests, const request *end) {
    for (const request *asked = requests; asked < end; asked++)
        *asked->bid = rank_from(asked->home, asked->check) | asked->place;
}

/* Returns the end of the requests that it made. */
TKM_ALWAYS_INLINE request *start_lane(const tkm_pairs *pairs, lane *word, size_t width,
                                      request *requests) {
    tkm_merge_job job = *word->job;
    for (size_t i = 0; i < width; i++) word->bids[i] = NO_BID;
    word->alive = UINT64_MAX >> (PLACES - 2 - job.count);
    word->symbols[0] = word->symbols[job.count + 1] = TKM_PAIR_EDGE;
    word->symbols[1] = job.ids[0];
    for (uint32_t place = 1; place < job.count; place++) {
        word->symbols[place + 1] = job.ids[place];
        if (job.ascii_ranks)
            word->bids[place] =
                job.ascii_ranks->of[(uint8_t)job.ascii[place - 1]][(uint8_t)job.ascii[place]] |
                place;
        else
            ask(pairs, word, place, job.ids[place - 1], job.ids[place], requests++);
    }
    return requests;
}

/* Makes two requests. */
TKM_ALWAYS_INLINE void merge_best(const tkm_pairs *pairs, lane *word, request *requests) {
    uint32_t place = word->best % PLACES, merged = tkm_pairs_merged(pairs, word->best);
    uint64_t later = word->alive & -(UINT64_C(2) << place);
    uint64_t earlier = word->alive & ((UINT64_C(1) << place) - 1);
    uint32_t before = (uint32_t)(63 - __builtin_clzll(earlier));
    word->alive ^= later & -later;
    word->bids[__builtin_ctzll(later)] = NO_BID;
    word->symbols[place] = merged;
    ask(pairs, word, before, word->symbols[before], merged, requests);
    ask(pairs, word, place, merged, word->symbols[__builtin_ctzll(later & (later - 1))],
        requests + 1);
}

TKM_ALWAYS_INLINE void finish_lane(const lane *word) {
    tkm_merge_job job = *word->job;
    uint64_t left = word->alive >> 1 & ((UINT64_C(1) << job.count) - 1);
    for (job.count = 0; left; left &= left - 1)
        keep(&job, word->symbols[__builtin_ctzll(left) + 1], (uint32_t)__builtin_ctzll(left));
    word->job->count = job.count;
}

/* Each merge waits for memory that the one before it chose. So the words of a team take one merge
 * each in turn, and wait together. */
typedef struct team {
    lane *active[LANES / 2];
    size_t running;
    request requests[LANES + PLACES], *end;
} team;

TKM_ALWAYS_INLINE void start_team(const tkm_pairs *pairs, team *self, lane *lanes, size_t count,
                                  size_t width) {
    request *end = self->requests;
    for (size_t i = 0; i < count; i++) {
        self->active[i] = &lanes[i];
        end = start_lane(pairs, &lanes[i], width, end);
        if (end < self->requests + LANES) continue;
        fetch(self->requests, end);
        answer(self->requests, end);
        end = self->requests;
    }
    self->running = count;
    fetch(self->requests, self->end = end);
}

TKM_ALWAYS_INLINE void step_team(const tkm_pairs *pairs, team *self, size_t width) {
    answer(self->requests, self->end);
    size_t still = 0;
    for (size_t i = 0, running = self->running; i < running; i++) {
        lane *word = self->active[still] = self->active[i];
        word->best = least_of(word->bids, width);
        still += word->best < pairs->rank_limit;
    }
    for (size_t i = 0; pairs->merged && i < still; i++)
        __builtin_prefetch(&pairs->merged[self->active[i]->best >> TKM_RANK_SPARE_BITS]);
    for (size_t i = 0; i < still; i++) merge_best(pairs, self->active[i], self->requests + 2 * i);
    self->running = still;
    fetch(self->requests, self->end = self->requests + 2 * still);
}

/* One team works while the other's buckets are on their way. */
TKM_ALWAYS_INLINE void merge_in_step(const tkm_pairs *pairs, lane *lanes, size_t count,
                                     size_t width) {
    team teams[2];
    for (size_t i = 0; i < 2; i++)
        start_team(pairs, &teams[i], lanes + i * (count / 2), (count + i) / 2, width);
    for (size_t turn = 0; teams[0].running + teams[1].running > 0; turn ^= 1)
        step_team(pairs, &teams[turn], width);
    for (size_t i = 0; i < count; i++) finish_lane(&lanes[i]);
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
    uint32_t best = least_of(tree->bids[level] + group * FAN, FAN);
    tree->bids[level + 1][group] = bid(best - best % PLACES, group);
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

static void merge_long(const tkm_pairs *pairs, tkm_merge_job *job, uint32_t *work) {
    uint32_t *ids = job->ids, count = (uint32_t)job->count;
    uint32_t *next = work, *previous = next + count, *bids = previous + count + 1;
    for (uint32_t i = 0; i < count; i++) {
        next[i] = i + 1;
        previous[i + 1] = i;
        bids[i] = bid(rank_of(pairs, ids[i], i + 1 < count ? ids[i + 1] : TKM_PAIR_EDGE), i);
    }
    previous[0] = 0;
    tournament tree = build_tournament(bids, count);
    for (uint32_t best; (best = least_of(tree.bids[tree.levels - 1], FAN)) < pairs->rank_limit;) {
        uint32_t place = winner_in_group(&tree, tree.levels - 1, 0, best);
        uint32_t gone = next[place], after = next[gone], before = previous[place];
        ids[place] = tkm_pairs_merged(pairs, best);
        next[place] = after;
        previous[after] = place;
        bids[gone] = NO_BID;
        /* The first symbol is its own `before`; the second store then overwrites the first. */
        bids[before] = bid(rank_of(pairs, ids[before], ids[place]), before);
        bids[place] =
            bid(rank_of(pairs, ids[place], after < count ? ids[after] : TKM_PAIR_EDGE), place);
        replay(&tree, before, place, gone);
    }
    job->count = 0;
    for (uint32_t i = 0; i < count; i = next[i]) keep(job, ids[i], i);
}

TKM_ALWAYS_INLINE void merge_all(const tkm_pairs *shared, tkm_merge_job *jobs, size_t count,
                                 uint32_t *work) {
    const tkm_pairs pairs = *shared; /* A copy, which no store can be taken to change. */
    lane lanes[LANES];
    for (size_t i = 0; i < count;) {
        size_t used = 0, longest = 0;
        for (; i < count && used < LANES; i++) {
            if (jobs[i].count > PLACES - 2) {
                merge_long(shared, &jobs[i], work);
            } else if (jobs[i].count > 0) {
                lanes[used++].job = &jobs[i];
                longest = TKM_MAX(longest, jobs[i].count);
            }
        }
        if (longest < FAN)
            merge_in_step(&pairs, lanes, used, FAN);
        else if (longest < 2 * FAN)
            merge_in_step(&pairs, lanes, used, 2 * FAN);
        else
            merge_in_step(&pairs, lanes, used, PLACES);
    }
}

#endif
