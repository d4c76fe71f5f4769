/* The words that a probe has left: those in the cache's ring, and the misses. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "tokenizer/fast/backlog.h"

static bool same_key(tkm_cache_key a, tkm_cache_key b) {
    return ((a[0] ^ b[0]) | (a[1] ^ b[1])) == 0;
}

static tkm_cache_key in_ring(tkm_cache_key key) {
    return key | (tkm_cache_key){0, TKM_KEY_IN_RING};
}

/* A record in the ring is the ids, and then the word if it is long. NULL if it was overwritten. */
static const uint32_t *ring_record(const tkm_cache *cache, const tkm_cache_entry *entry,
                                   tkm_bytes word) {
    uint64_t position = (uint64_t)entry->ids[1] << 32 | entry->ids[0];
    if (cache->ring_position - position > TKM_RING_SIZE - TKM_ID_STRIDE) return NULL;
    const uint32_t *record = cache->ring + position % TKM_RING_SIZE;
    bool collides =
        word.size > TKM_SHORT_WORD && memcmp(record + entry->ids[2], word.data, word.size) != 0;
    return collides ? NULL : record;
}

static tkm_cache_entry write_to_ring(tkm_cache *cache, const tkm_straggler *late,
                                     const uint32_t *ids, size_t count) {
    size_t word_size = late->word.size > TKM_SHORT_WORD ? late->word.size : 0;
    size_t size = count + (word_size + sizeof *ids - 1) / sizeof *ids;
    size_t room = TKM_RING_SIZE - cache->ring_position % TKM_RING_SIZE;
    uint64_t position = cache->ring_position + (size + TKM_ID_STRIDE > room ? room : 0);
    memcpy(tkm_copy_ids(cache->ring + position % TKM_RING_SIZE, ids, count), late->word.data,
           word_size);
    cache->ring_position = position + size;
    return (tkm_cache_entry){in_ring(late->key),
                             {(uint32_t)position, (uint32_t)(position >> 32), (uint32_t)count}};
}

/* A new word takes the second way, so that words that come only once never evict a frequent one. */
static void remember(tkm_cache *cache, const tkm_straggler *late, const uint32_t *ids,
                     size_t count) {
    tkm_cache_entry *way = late->home->ways;
    way += (way->key[1] != 0) & !same_key(way->key, in_ring(late->key));
    if (tkm_is_short_word(late->word.size) && count <= TKM_INLINE_IDS) {
        way->key = late->key;
        memcpy(&way->ids, ids, sizeof way->ids);
        ((uint8_t *)&way->ids)[sizeof way->ids - 1] = (uint8_t)count;
    } else if (count <= TKM_LONGEST_CACHED_WORD && late->word.size <= TKM_LONGEST_CACHED_WORD) {
        *way = write_to_ring(cache, late, ids, count);
    }
}

/* The probe has given no key to a word that is not short. */
static void hash_long_words(const tkm_cache *cache, tkm_cache_backlog *self, size_t count,
                            uint64_t flags) {
    uint16_t long_words[TKM_MOST_STRAGGLERS];
    size_t long_count = 0;
    for (size_t i = 0; i < count; i++) {
        long_words[long_count] = (uint16_t)i;
        long_count += !tkm_is_short_word(self->stragglers[i].word.size);
    }
    for (size_t i = 0; i < long_count; i++) {
        tkm_straggler *late = &self->stragglers[long_words[i]];
        if (late->word.size > TKM_LONGEST_CACHED_WORD) continue;
        uint64_t hash = XXH3_64bits(late->word.data, late->word.size);
        late->key = (tkm_cache_key){hash, TKM_KEY_HASHED | flags | late->word.size};
        late->home = &cache->lines[hash & cache->line_mask];
    }
    for (size_t i = 0; i < long_count; i++)
        __builtin_prefetch(self->stragglers[long_words[i]].home);
}

/* A new name tends to come several times in one document, and is worked out once. */
static uint16_t add_miss(tkm_cache_backlog *self, size_t index) {
    const tkm_straggler *late = &self->stragglers[index];
    uint16_t *hint = &self->miss_by_home[(uintptr_t)late->home / sizeof *late->home %
                                         TKM_COUNT(self->miss_by_home)];
    const tkm_straggler *other = &self->stragglers[self->straggler_of_miss[*hint]];
    if ((*hint < self->miss_count) & same_key(other->key, late->key) &&
        (tkm_is_short_word(late->word.size) || tkm_bytes_equal(other->word, late->word)))
        return *hint;
    *hint = (uint16_t)self->miss_count++;
    self->answers[*hint].word = late->word;
    self->straggler_of_miss[*hint] = (uint16_t)index;
    return *hint;
}

/* Lists the stragglers that have an entry for the ring at the start of `order`, and returns how
 * many they are. The others are listed from its end, backwards. */
static size_t find_ring_entries(const tkm_cache *cache, const tkm_cache_backlog *self, size_t count,
                                uint16_t *order) {
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        const tkm_cache_entry *ways = self->stragglers[i].home->ways;
        tkm_cache_key key = in_ring(self->stragglers[i].key);
        bool is_second = same_key(ways[1].key, key),
             is_held = same_key(ways[0].key, key) | is_second;
        __builtin_prefetch(cache->ring +
                           (size_t)(ways[is_second].ids[0] % TKM_RING_SIZE * is_held));
        order[listed] = order[count - 1 - (i - listed)] = (uint16_t)i;
        listed += is_held;
    }
    return listed;
}

/* Answers the stragglers whose ids are in the ring, and lists the others as misses. */
static tkm_status search_ring(const tkm_cache *cache, tkm_cache_backlog *self, size_t count,
                              tkm_error *error) {
    uint16_t order[TKM_MOST_STRAGGLERS];
    size_t listed = find_ring_entries(cache, self, count, order);
    self->found.size = self->miss_count = 0;
    for (size_t i = count; i > listed; i--)
        self->answer_of[order[i - 1]] = add_miss(self, order[i - 1]);
    for (size_t i = 0, answer = count; i < listed; i++) {
        const tkm_straggler *late = &self->stragglers[order[i]];
        const tkm_cache_entry *entry = late->home->ways;
        if (!same_key(entry->key, in_ring(late->key))) tkm_swap_ways(late->home);
        const uint32_t *record = ring_record(cache, entry, late->word);
        self->answer_of[order[i]] = record ? (uint16_t)--answer : add_miss(self, order[i]);
        if (!record) continue;
        TKM_TRY(TKM_RESERVE(&self->found, TKM_LONGEST_CACHED_WORD + TKM_ID_STRIDE, error));
        tkm_copy_ids(self->found.data + self->found.size, record, entry->ids[2]);
        self->answers[answer].begin = self->found.size;
        self->answers[answer].end = self->found.size += entry->ids[2];
    }
    return TKM_OK;
}

tkm_status tkm_answer_stragglers(tkm_cache *cache, const tkm_cache_client *client, size_t count,
                                 tkm_error *error) {
    tkm_cache_backlog *self = client->backlog;
    hash_long_words(cache, self, count, tkm_stage_flag(client));
    TKM_TRY(search_ring(cache, self, count, error));
    if (self->miss_count == 0) return TKM_OK;
    TKM_TRY(client->resolve(client->context, self->answers, self->miss_count, &self->found, error));
    TKM_TRY(TKM_RESERVE(&self->found, TKM_ID_STRIDE, error));
    for (size_t i = 0; i < self->miss_count; i++)
        __builtin_prefetch(self->stragglers[self->straggler_of_miss[i]].home);
    for (size_t i = 0; i < self->miss_count; i++) {
        const tkm_miss *miss = &self->answers[i];
        remember(cache, &self->stragglers[self->straggler_of_miss[i]],
                 self->found.data + miss->begin, miss->end - miss->begin);
    }
    return TKM_OK;
}
