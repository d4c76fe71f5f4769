#include "train/census.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/temporary.h"

#define SHARD_SHIFT 58
#define SHARD_STIRRER UINT64_C(0xA0761D6478BD642F)
#define SUM_STIRRER UINT64_C(0xE7037ED1A0B428DB)
#define BLOCK_BYTES (256 * TKM_KIB)

/* In the file, each word follows one of these. */
typedef struct __attribute__((packed)) spilled_word {
    uint64_t count;
    uint32_t size;
    uint32_t hash; /* Its low half, which chooses the round in which it is added up. */
} spilled_word;

typedef struct spilled_block {
    uint64_t offset;
    size_t size, group;
} spilled_block;

typedef struct census_shard {
    _Alignas(128) pthread_mutex_t lock;
    tkm_word_table table;
    TKM_ARRAY(spilled_block) blocks;
    uint64_t spilled_bytes;
} census_shard;

struct tkm_census {
    census_shard shards[TKM_CENSUS_SHARDS];
    size_t memory, group;
    tkm_file file;
    _Atomic uint64_t file_size;
};

tkm_status tkm_census_new(size_t memory, tkm_census **out, tkm_error *error) {
    tkm_census *self = *out = aligned_alloc(_Alignof(tkm_census), sizeof *self);
    if (!self) return tkm_fail_memory(error);
    *self = (tkm_census){.memory = memory};
    for (size_t i = 0; i < TKM_CENSUS_SHARDS; i++)
        self->shards[i] = (census_shard){PTHREAD_MUTEX_INITIALIZER, {SHARD_STIRRER}};
    return memory > 0 ? tkm_temporary_create(NULL, &self->file, error) : TKM_OK;
}

void tkm_census_free(tkm_census *self) {
    if (!self) return;
    for (size_t i = 0; i < TKM_CENSUS_SHARDS; i++) {
        tkm_word_table_free(&self->shards[i].table);
        free(self->shards[i].blocks.data);
    }
    tkm_file_close(&self->file);
    free(self);
}

static tkm_status write_block(tkm_census *self, census_shard *shard, tkm_buffer *block,
                              tkm_error *error) {
    if (block->size == 0) return TKM_OK;
    spilled_block place = {atomic_fetch_add(&self->file_size, block->size), block->size,
                           self->group};
    shard->spilled_bytes += block->size;
    block->size = 0;
    TKM_TRY(tkm_file_write_at(&self->file, place.offset, block->data, place.size, error));
    return TKM_PUSH(&shard->blocks, error, place);
}

static tkm_status write_words(tkm_census *self, census_shard *shard, tkm_buffer *block,
                              tkm_error *error) {
    const tkm_word_table *table = &shard->table;
    for (size_t i = 0; i < table->capacity; i++) {
        const tkm_word_slot *slot = &table->slots[i];
        if (slot->count == 0) continue;
        tkm_bytes word = tkm_word_table_word(table, slot);
        spilled_word head = {slot->count, (uint32_t)word.size, (uint32_t)tkm_word_slot_hash(slot)};
        TKM_TRY(tkm_buffer_append(block, &head, sizeof head, error));
        TKM_TRY(tkm_buffer_append(block, word.data, word.size, error));
        if (block->size >= BLOCK_BYTES) TKM_TRY(write_block(self, shard, block, error));
    }
    return write_block(self, shard, block, error);
}

static tkm_status spill(tkm_census *self, census_shard *shard, tkm_error *error) {
    tkm_buffer block = {0};
    tkm_status status = write_words(self, shard, &block, error);
    tkm_buffer_free(&block);
    tkm_word_table_free(&shard->table);
    return status;
}

tkm_status tkm_census_absorb(tkm_census *self, tkm_word_table *table, tkm_error *error) {
    size_t share = self->memory > 0 ? self->memory / TKM_CENSUS_SHARDS : SIZE_MAX;
    /* The slots are nearly in the order of shards, so one lock serves for many words. */
    census_shard *held = NULL;
    tkm_status status = TKM_OK;
    for (size_t i = 0; i < table->capacity && status == TKM_OK; i++) {
        const tkm_word_slot *slot = &table->slots[i];
        if (slot->count == 0) continue;
        census_shard *shard = &self->shards[tkm_word_slot_hash(slot) >> SHARD_SHIFT];
        if (shard != held) {
            if (held) pthread_mutex_unlock(&held->lock);
            held = shard;
            pthread_mutex_lock(&held->lock);
        }
        status =
            tkm_word_table_add(&held->table, tkm_word_table_word(table, slot), slot->count, error);
        if (status == TKM_OK && tkm_word_table_bytes(&held->table) > share)
            status = spill(self, held, error);
    }
    if (held) pthread_mutex_unlock(&held->lock);
    tkm_word_table_clear(table);
    return status;
}

tkm_status tkm_census_next_group(tkm_census *self, tkm_error *error) {
    if (!self->file.path) TKM_TRY(tkm_temporary_create(NULL, &self->file, error));
    for (size_t i = 0; i < TKM_CENSUS_SHARDS; i++) TKM_TRY(spill(self, &self->shards[i], error));
    self->group++;
    return TKM_OK;
}

static tkm_status move_to_lexicon(tkm_word_table *table, uint64_t factor, tkm_lexicon *lexicon,
                                  tkm_error *error) {
    for (size_t i = 0; i < table->capacity; i++) {
        const tkm_word_slot *slot = &table->slots[i];
        if (slot->count > 0)
            TKM_TRY(tkm_lexicon_add(lexicon, tkm_word_table_word(table, slot),
                                    tkm_word_slot_hash(slot), slot->count * factor, error));
    }
    tkm_word_table_free(table);
    return TKM_OK;
}

/* A shard too large for the memory is added up in several rounds, each for a share of its words. */
typedef struct summing {
    const uint64_t *factors;
    uint64_t round, rounds;
    tkm_word_table sums;
    tkm_buffer block;
} summing;

static tkm_status add_block(const tkm_census *self, spilled_block place, summing *sum,
                            tkm_error *error) {
    TKM_TRY(TKM_RESERVE(&sum->block, place.size, error));
    TKM_TRY(tkm_file_read_at(&self->file, place.offset, sum->block.data, place.size, error));
    for (const char *at = sum->block.data; at < sum->block.data + place.size;) {
        spilled_word head;
        memcpy(&head, at, sizeof head);
        tkm_bytes word = {at + sizeof head, head.size};
        at = word.data + word.size;
        if (head.hash * sum->rounds >> 32 == sum->round)
            TKM_TRY(tkm_word_table_add(&sum->sums, word, head.count * sum->factors[place.group],
                                       error));
    }
    return TKM_OK;
}

tkm_status tkm_census_collect(tkm_census *self, size_t index, const uint64_t *factors,
                              tkm_lexicon *lexicon, tkm_error *error) {
    census_shard *shard = &self->shards[index];
    if (shard->blocks.size == 0)
        return move_to_lexicon(&shard->table, factors[self->group], lexicon, error);
    tkm_status status = spill(self, shard, error);
    /* In a table that is growing, a word takes up to six times its bytes in the file. */
    uint64_t rounds = self->memory > 0 ? 1 + 6 * shard->spilled_bytes / self->memory : 1;
    summing sum = {factors, 0, rounds, {SUM_STIRRER}};
    for (; status == TKM_OK && sum.round < rounds; sum.round++) {
        for (size_t i = 0; status == TKM_OK && i < shard->blocks.size; i++)
            status = add_block(self, shard->blocks.data[i], &sum, error);
        if (status == TKM_OK) status = move_to_lexicon(&sum.sums, 1, lexicon, error);
    }
    tkm_word_table_free(&sum.sums);
    tkm_buffer_free(&sum.block);
    return status;
}

uint64_t tkm_census_spilled_bytes(const tkm_census *self) {
    return self->file_size;
}
