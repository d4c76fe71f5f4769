#include "pack/order/permutation.h"

#include <inttypes.h>
#include <stdlib.h>

typedef __uint128_t wide;

/* PCG64 (XSL-RR). It makes 64 bits at a time, which are used low half first. */
typedef struct generator {
    wide state, increment;
    uint32_t spare;
    bool has_spare;
} generator;

enum { POOL_WORDS = 4, SEED_WORDS = 8 };

static uint32_t hash_word(uint32_t value, uint32_t *constant, uint32_t multiplier) {
    value ^= *constant;
    *constant *= multiplier;
    value *= *constant;
    return value ^ (value >> 16);
}

/* NumPy's SeedSequence. */
static void expand_seed(uint64_t seed, uint32_t words[SEED_WORDS]) {
    const uint32_t pool_multiplier = 0x931e8875, output_multiplier = 0x58f38ded;
    uint32_t pool[POOL_WORDS] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    uint32_t constant = 0x43b0d7e5;
    for (size_t i = 0; i < POOL_WORDS; i++)
        pool[i] = hash_word(pool[i], &constant, pool_multiplier);
    for (size_t from = 0; from < POOL_WORDS; from++) {
        for (size_t to = 0; to < POOL_WORDS; to++) {
            if (from == to) continue;
            uint32_t hashed = hash_word(pool[from], &constant, pool_multiplier);
            uint32_t mixed = 0xca01f9ddU * pool[to] - 0x4973f715U * hashed;
            pool[to] = mixed ^ (mixed >> 16);
        }
    }
    constant = 0x8b51f9dd;
    for (size_t i = 0; i < SEED_WORDS; i++)
        words[i] = hash_word(pool[i % POOL_WORDS], &constant, output_multiplier);
}

static void step(generator *self) {
    const wide multiplier = (wide)0x2360ed051fc65da4 << 64 | 0x4385df649fccf645;
    self->state = self->state * multiplier + self->increment;
}

static generator seeded(uint64_t seed) {
    uint32_t words[SEED_WORDS];
    expand_seed(seed, words);
    wide start = (wide)tkm_load64(words) << 64 | tkm_load64(words + 2);
    wide stream = (wide)tkm_load64(words + 4) << 64 | tkm_load64(words + 6);
    generator self = {.increment = stream << 1 | 1};
    step(&self);
    self.state += start;
    step(&self);
    return self;
}

static uint32_t next_word(generator *self) {
    self->has_spare = !self->has_spare;
    if (!self->has_spare) return self->spare;
    step(self);
    uint64_t folded = (uint64_t)(self->state >> 64) ^ (uint64_t)self->state;
    unsigned turn = (unsigned)(self->state >> 122);
    uint64_t bits = folded >> turn | folded << (-turn & 63);
    self->spare = (uint32_t)(bits >> 32);
    return (uint32_t)bits;
}

static uint32_t next_at_most(generator *self, uint32_t highest) {
    uint32_t mask = UINT32_MAX >> __builtin_clz(highest), value = 0;
    do value = next_word(self) & mask;
    while (value > highest);
    return value;
}

tkm_status tkm_permutation_ranks(uint64_t seed, uint64_t count, uint32_t **ranks,
                                 tkm_error *error) {
    *ranks = NULL;
    if (count > UINT32_MAX)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "%" PRIu64 " documents are too many to permute; shuffle them instead",
                        count);
    uint32_t *items = calloc(count + 1, sizeof *items);
    if (!items) return tkm_fail_memory(error);
    /* NumPy swaps each item, from the last down, with a random one at or before it. The same swaps
     * from the first up give the inverse, and can overwrite the list of partners as they go. */
    generator random = seeded(seed);
    for (uint32_t i = (uint32_t)count; i-- > 1;) items[i] = next_at_most(&random, i);
    for (uint32_t i = 1; i < count; i++) {
        uint32_t partner = items[i];
        items[i] = items[partner];
        items[partner] = i;
    }
    *ranks = items;
    return TKM_OK;
}
