#include "tokenizer/fast/cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/pages.h"
#include "tokenizer/fast/splitter.h"

enum { LINE_BITS = 18, RING_SIZE = 1 << 20, INLINE_IDS = 4, COUNT_SHIFT = 24 };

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

tkm_status tkm_cache_open(tkm_cache *cache, tkm_error *error) {
    cache->lines = tkm_pages_alloc(sizeof(line) << LINE_BITS);
    cache->ring = tkm_pages_alloc(RING_SIZE * sizeof *cache->ring);
    return cache->lines && cache->ring ? TKM_OK : tkm_fail_memory(error);
}

void tkm_cache_close(tkm_cache *cache) {
    tkm_pages_free(cache->lines, sizeof(line) << LINE_BITS);
    tkm_pages_free(cache->ring, RING_SIZE * sizeof *cache->ring);
    *cache = (tkm_cache){0};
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
static key any_key(tkm_bytes word, key flags) {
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

static __attribute__((noinline)) tkm_status encode_rare(tkm_cache *cache,
                                                        const tkm_cache_client *client,
                                                        key word_key, tkm_bytes word, tkm_ids *ids,
                                                        tkm_error *error) {
    if (word.size > TKM_LONGEST_CACHED_WORD) return client->miss(client->context, word, ids, error);
    line *home = line_of(cache, word_key);
    if (same_key(home->ways[1].word, word_key) || same_key(home->ways[1].word, in_ring(word_key)))
        *home = (line){{home->ways[1], home->ways[0]}};
    const entry *first = &home->ways[0];
    if (same_key(first->word, word_key)) {
        ids->size += copy_inline(first, ids->data + ids->size);
        return TKM_OK;
    }
    const uint32_t *record =
        same_key(first->word, in_ring(word_key)) ? ring_record(cache, first, word) : NULL;
    if (record) return tkm_ids_append(ids, record, first->ids[2], error);

    size_t known = ids->size;
    TKM_TRY(client->miss(client->context, word, ids, error));
    TKM_TRY(TKM_RESERVE(ids, INLINE_IDS, error));
    remember(cache, home, word_key, word, ids->data + known, ids->size - known);
    return TKM_OK;
}

tkm_status tkm_cache_encode(tkm_cache *cache, const tkm_cache_client *client, tkm_bytes text,
                            const uint32_t *ends, size_t count, tkm_ids *ids, tkm_error *error) {
    key keys[TKM_BATCH_ROOM], flags = {0, client->stage == TKM_STAGE_PART ? FLAG_PART : 0};
    const line *homes[TKM_BATCH_ROOM];
    const tkm_cache table = *cache;
    /* All lines are asked for before any is read, so their trips to memory overlap. */
    for (size_t i = 0, begin = 0; i < count; begin = ends[i++]) {
        size_t size = ends[i] - begin;
        key word = TKM_LIKELY(size <= TKM_SHORT_WORD && begin + sizeof(key) <= text.size)
                       ? short_key(text.data + begin, size, flags)
                       : any_key((tkm_bytes){text.data + begin, size}, flags);
        keys[i] = word;
        homes[i] = line_of(&table, word);
        __builtin_prefetch(homes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        TKM_TRY(TKM_RESERVE(ids, (count - i) * INLINE_IDS, error));
        uint32_t *out = ids->data + ids->size;
        for (; i < count && TKM_LIKELY(same_key(homes[i]->ways[0].word, keys[i])); i++)
            out += copy_inline(&homes[i]->ways[0], out);
        ids->size = (size_t)(out - ids->data);
        if (i == count) break;
        tkm_bytes word = tkm_bytes_slice(text, i > 0 ? ends[i - 1] : 0, ends[i]);
        TKM_TRY(encode_rare(cache, client, keys[i], word, ids, error));
    }
    return TKM_OK;
}
