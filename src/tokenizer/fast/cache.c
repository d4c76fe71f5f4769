#include "tokenizer/fast/cache.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/pages.h"
#include "tokenizer/fast/splitter.h"

enum { LINE_BITS = 18, RING_SIZE = 1 << 19, INLINE_IDS = 4, COUNT_SHIFT = 24 };

/* A short word, filled up with 0xFF, which UTF-8 never holds. Its last byte is thus free for flags,
 * and is never 0, as that of an empty entry is. A long word's key is its hash and its size. */
typedef uint64_t key __attribute__((vector_size(16)));
typedef uint32_t id_lanes __attribute__((vector_size(16)));
#define FLAG_PART (UINT64_C(1) << 56)
#define FLAG_IN_RING (UINT64_C(1) << 57)
#define LONG_KEY (UINT64_C(0x83) << 56)

typedef struct entry {
    key word;
    /* The top byte of the last holds their count. In the ring, the first two are the position. */
    id_lanes ids;
} entry;

typedef struct tkm_cache_line {
    entry ways[2];
} line;

/* A word that was not inline in the first half of its line. */
typedef struct straggler {
    uint32_t word;  /* Its index in the batch. */
    uint32_t after; /* How many of the batch's `hits` come before it. */
    uint32_t miss;  /* Its index among the misses, or NO_MISS. */
    uint32_t count; /* If it is no miss: its ids, in `found`. */
    size_t begin;
} straggler;
#define NO_MISS UINT32_MAX

typedef struct tkm_cache_batch {
    key keys[TKM_BATCH_ROOM];
    line *homes[TKM_BATCH_ROOM];
    uint32_t hits[TKM_BATCH_ROOM * INLINE_IDS];
    straggler stragglers[TKM_BATCH_ROOM];
    tkm_miss misses[TKM_BATCH_ROOM];
    uint32_t missed_words[TKM_BATCH_ROOM];
    uint16_t miss_by_home[1024]; /* Only a hint, so it is never cleared. */
    size_t hit_count, straggler_count, miss_count;
    tkm_ids found;
} batch;

#define LINES_SIZE (sizeof(line) << LINE_BITS)
#define TABLES_SIZE (LINES_SIZE + RING_SIZE * sizeof(uint32_t))

tkm_status tkm_cache_open(tkm_cache *cache, tkm_error *error) {
    cache->lines = tkm_pages_alloc(TABLES_SIZE);
    if (!cache->lines) return tkm_fail_memory(error);
    cache->ring = (uint32_t *)(void *)(cache->lines + (1 << LINE_BITS));
    return TKM_OK;
}

void tkm_cache_close(tkm_cache *cache) {
    tkm_pages_free(cache->lines, TABLES_SIZE);
    *cache = (tkm_cache){0};
}

void tkm_cache_client_close(tkm_cache_client *client) {
    if (client->batch) tkm_ids_free(&client->batch->found);
    free(client->batch);
    client->batch = NULL;
}

/* The tables' memory is paid for only once the work has shown that it is worth it. */
static void count_words(tkm_cache *cache, size_t count) {
    enum { WORTH_POPULATING = 1 << 11, WORTH_HUGE_PAGES = 1 << 26 };
    uint64_t before = cache->words_seen, after = cache->words_seen += count;
    if (before < WORTH_POPULATING && after >= WORTH_POPULATING)
        tkm_pages_populate(cache->lines, TABLES_SIZE);
    if (before < WORTH_HUGE_PAGES && after >= WORTH_HUGE_PAGES)
        tkm_pages_make_huge(cache->lines, TABLES_SIZE);
}

TKM_ALWAYS_INLINE bool same_key(key a, key b) {
    key difference = a ^ b;
    return (difference[0] | difference[1]) == 0;
}

TKM_ALWAYS_INLINE line *line_of(const tkm_cache *cache, key word) {
    uint64_t hash = word[0] * UINT64_C(0x9E3779B97F4A7C15) + word[1] * UINT64_C(0xD6E8FEB86659FD93);
    return &cache->lines[hash >> (64 - LINE_BITS)];
}

/* Reads 16 bytes. The filling comes from sliding along a row of zeros and then ones. */
TKM_ALWAYS_INLINE key short_key(const char *word, size_t size, key flags) {
    static _Alignas(32) const uint64_t filling[4] = {0, 0, UINT64_MAX, UINT64_MAX};
    key bytes, fill;
    memcpy(&bytes, word, sizeof bytes);
    memcpy(&fill, (const char *)filling + sizeof fill - size, sizeof fill);
    return (bytes | fill) ^ flags;
}

/* For a word that is long, or too near the end of the text to read 16 bytes. */
static __attribute__((noinline)) key any_key(tkm_bytes word, key flags) {
    if (word.size > TKM_LONGEST_CACHED_WORD) return (key){0, LONG_KEY};
    if (word.size > TKM_SHORT_WORD)
        return (key){XXH3_64bits(word.data, word.size), LONG_KEY | word.size} ^ flags;
    char padded[sizeof(key)] = {0};
    memcpy(padded, word.data, word.size);
    return short_key(padded, word.size, flags);
}

static key in_ring(key word) {
    return word ^ (key) { 0, FLAG_IN_RING };
}

static bool holds(const entry *way, key word) {
    return same_key(way->word, word) || same_key(way->word, in_ring(word));
}

/* Writes four ids, and returns how many count. */
TKM_ALWAYS_INLINE size_t copy_inline(const entry *found, uint32_t *out) {
    id_lanes ids =
        found->ids & (id_lanes){UINT32_MAX, UINT32_MAX, UINT32_MAX, (1 << COUNT_SHIFT) - 1};
    memcpy(out, &ids, sizeof ids);
    return ((const uint8_t *)&found->ids)[sizeof ids - 1];
}

/* A record in the ring is the ids, and then the word if it is long. NULL if it was overwritten. */
static const uint32_t *ring_record(const tkm_cache *cache, const entry *found, tkm_bytes word) {
    uint64_t position = (uint64_t)found->ids[1] << 32 | found->ids[0];
    if (cache->ring_position - position > RING_SIZE) return NULL;
    const uint32_t *record = cache->ring + position % RING_SIZE;
    bool collides =
        word.size > TKM_SHORT_WORD && memcmp(record + found->ids[2], word.data, word.size) != 0;
    return collides ? NULL : record;
}

static entry write_to_ring(tkm_cache *cache, key word_key, tkm_bytes word, const uint32_t *ids,
                           size_t count) {
    size_t word_size = word.size > TKM_SHORT_WORD ? word.size : 0;
    size_t size = count + (word_size + sizeof *ids - 1) / sizeof *ids;
    size_t room = RING_SIZE - cache->ring_position % RING_SIZE;
    uint64_t position = cache->ring_position + (size > room ? room : 0);
    uint32_t *record = cache->ring + position % RING_SIZE;
    memcpy(record, ids, count * sizeof *ids);
    memcpy(record + count, word.data, word_size);
    cache->ring_position = position + size;
    return (entry){in_ring(word_key),
                   {(uint32_t)position, (uint32_t)(position >> 32), (uint32_t)count}};
}

/* A new word takes the second way, so that words that come only once never evict a frequent one. */
static void remember(tkm_cache *cache, line *home, key word_key, tkm_bytes word,
                     const uint32_t *ids, size_t count) {
    bool first_is_free =
        home->ways[0].word[1] == 0 || same_key(home->ways[0].word, in_ring(word_key));
    entry *way = &home->ways[!first_is_free];
    if (word.size <= TKM_SHORT_WORD && count <= INLINE_IDS) {
        way->word = word_key;
        memcpy(&way->ids, ids, sizeof way->ids);
        ((uint8_t *)&way->ids)[sizeof way->ids - 1] = (uint8_t)count;
    } else if (count <= TKM_LONGEST_CACHED_WORD) {
        *way = write_to_ring(cache, word_key, word, ids, count);
    }
}

/* The words of one batch: those of `list` from `first` on. */
typedef struct view {
    tkm_word_list list;
    size_t first, count;
} view;

static tkm_bytes word_at(view words, size_t index) {
    index += words.first;
    return tkm_bytes_slice(words.list.text, index > 0 ? words.list.ends[index - 1] : 0,
                           words.list.ends[index]);
}

static void make_keys(tkm_cache cache, view words, key flags, batch *restrict out) {
    const char *text = words.list.text.data;
    const uint32_t *ends = words.list.ends + words.first;
    ptrdiff_t last_safe = (ptrdiff_t)words.list.text.size - (ptrdiff_t)sizeof(key);
    size_t begin = words.first > 0 ? ends[-1] : 0;
    for (size_t i = 0; i < words.count; begin = ends[i++]) {
        size_t size = ends[i] - begin;
        key word = TKM_LIKELY(size <= TKM_SHORT_WORD && (ptrdiff_t)begin <= last_safe)
                       ? short_key(text + begin, size, flags)
                       : any_key((tkm_bytes){text + begin, size}, flags);
        out->keys[i] = word;
        out->homes[i] = line_of(&cache, word);
        __builtin_prefetch(out->homes[i]);
    }
}

TKM_ALWAYS_INLINE void take_hits(batch *restrict self, size_t count, size_t *id_ends) {
    uint32_t *out = self->hits;
    straggler *late = self->stragglers;
    for (size_t i = 0; i < count; i++) {
        const entry *first = &self->homes[i]->ways[0];
        if (TKM_LIKELY(same_key(first->word, self->keys[i])))
            out += copy_inline(first, out);
        else
            *late++ = (straggler){(uint32_t)i, (uint32_t)(out - self->hits), NO_MISS};
        if (id_ends) id_ends[i] = (size_t)(out - self->hits);
    }
    self->hit_count = (size_t)(out - self->hits);
    self->straggler_count = (size_t)(late - self->stragglers);
}

static void move_up(const tkm_cache *cache, line *home, key word) {
    if (holds(&home->ways[1], word)) *home = (line){{home->ways[1], home->ways[0]}};
    __builtin_prefetch(cache->ring + home->ways[0].ids[0] % RING_SIZE *
                                         same_key(home->ways[0].word, in_ring(word)));
}

/* A new name tends to come several times in one document, and is worked out once. */
static uint32_t add_miss(batch *self, uint32_t index, tkm_bytes word) {
    uint16_t *hint = &self->miss_by_home[(uintptr_t)self->homes[index] / sizeof(line) %
                                         TKM_COUNT(self->miss_by_home)];
    if (*hint < self->miss_count &&
        same_key(self->keys[self->missed_words[*hint]], self->keys[index]) &&
        tkm_bytes_equal(self->misses[*hint].word, word))
        return *hint;
    *hint = (uint16_t)self->miss_count++;
    self->misses[*hint].word = word;
    self->missed_words[*hint] = index;
    return *hint;
}

/* Copies out the ids of the stragglers that the cache has after all, and lists the others. */
static tkm_status sort_stragglers(const tkm_cache *cache, batch *self, view words,
                                  tkm_error *error) {
    straggler *end = self->stragglers + self->straggler_count;
    for (straggler *late = self->stragglers; late < end; late++)
        move_up(cache, self->homes[late->word], self->keys[late->word]);
    self->found.size = self->miss_count = 0;
    for (straggler *late = self->stragglers; late < end; late++) {
        TKM_TRY(TKM_RESERVE(&self->found, TKM_LONGEST_CACHED_WORD, error));
        uint32_t *out = self->found.data + self->found.size;
        key word = self->keys[late->word];
        /* Another word of this batch may have moved it down again. */
        const entry *way = self->homes[late->word]->ways;
        way += !holds(way, word);
        tkm_bytes text = word_at(words, late->word);
        const uint32_t *record =
            same_key(way->word, in_ring(word)) ? ring_record(cache, way, text) : NULL;
        if (record)
            memcpy(out, record, (late->count = way->ids[2]) * sizeof *out);
        else if (same_key(way->word, word))
            late->count = (uint32_t)copy_inline(way, out);
        else
            late->miss = add_miss(self, late->word, text);
        late->begin = self->found.size;
        self->found.size += late->count;
    }
    return TKM_OK;
}

static tkm_status resolve_misses(tkm_cache *cache, const tkm_cache_client *client,
                                 tkm_error *error) {
    batch *self = client->batch;
    if (self->miss_count == 0) return TKM_OK;
    TKM_TRY(client->resolve(client->context, self->misses, self->miss_count, &self->found, error));
    TKM_TRY(TKM_RESERVE(&self->found, INLINE_IDS, error));
    for (size_t i = 0; i < self->miss_count; i++) {
        const tkm_miss *miss = &self->misses[i];
        uint32_t index = self->missed_words[i];
        if (miss->word.size > TKM_LONGEST_CACHED_WORD) continue;
        remember(cache, self->homes[index], self->keys[index], miss->word,
                 self->found.data + miss->begin, miss->end - miss->begin);
    }
    return TKM_OK;
}

/* Appends the hits, with each straggler's ids in its place. */
static tkm_status splice(const batch *self, size_t count, tkm_ids *ids, size_t *id_ends,
                         tkm_error *error) {
    size_t taken = 0, word = 0;
    for (size_t i = 0; i <= self->straggler_count; i++) {
        bool is_rest = i == self->straggler_count;
        straggler late = is_rest ? (straggler){(uint32_t)count, (uint32_t)self->hit_count, NO_MISS}
                                 : self->stragglers[i];
        for (; id_ends && word < late.word; word++) id_ends[word] += ids->size - taken;
        TKM_TRY(tkm_ids_append(ids, self->hits + taken, late.after - taken, error));
        taken = late.after;
        if (is_rest) break;
        size_t begin = late.miss == NO_MISS ? late.begin : self->misses[late.miss].begin;
        size_t size = late.miss == NO_MISS ? late.count : self->misses[late.miss].end - begin;
        TKM_TRY(tkm_ids_append(ids, self->found.data + begin, size, error));
    }
    return TKM_OK;
}

tkm_status tkm_cache_encode(tkm_cache *cache, tkm_cache_client *client, tkm_word_list words,
                            tkm_ids *ids, size_t *id_ends, tkm_error *error) {
    if (!client->batch) client->batch = calloc(1, sizeof *client->batch);
    if (!client->batch) return tkm_fail_memory(error);
    count_words(cache, words.count);
    key flags = {0, client->stage == TKM_STAGE_PART ? FLAG_PART : 0};
    for (view part = {words}; part.first < words.count; part.first += part.count) {
        part.count = TKM_MIN(words.count - part.first, (size_t)TKM_BATCH_ROOM);
        size_t *part_ends = id_ends ? id_ends + part.first : NULL;
        make_keys(*cache, part, flags, client->batch);
        if (part_ends)
            take_hits(client->batch, part.count, part_ends);
        else
            take_hits(client->batch, part.count, NULL);
        TKM_TRY(sort_stragglers(cache, client->batch, part, error));
        TKM_TRY(resolve_misses(cache, client, error));
        TKM_TRY(splice(client->batch, part.count, ids, part_ends, error));
    }
    return TKM_OK;
}
