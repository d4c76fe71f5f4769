#include "tokenizer/fast/cache.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/pages.h"
#include "tokenizer/fast/probe.h"

enum { RING_SIZE = 1 << 19, FIRST_LINES = 1 << (TKM_MOST_LINE_BITS - 1) };
#define LINES_SIZE (sizeof(tkm_cache_line) << TKM_MOST_LINE_BITS)

/* Ids are copied STRIDE at a time, so every list of them has that much room past its end. */
enum { STRIDE = 8 };
#define TABLES_SIZE (LINES_SIZE + RING_SIZE * sizeof(uint32_t))

/* Probes of PROBE_WORDS words go on until they have left so many ids or stragglers. */
enum { PROBE_WORDS = 1024, ENOUGH_IDS = 16384, ENOUGH_STRAGGLERS = 256 };
enum { MOST_STRAGGLERS = ENOUGH_STRAGGLERS + PROBE_WORDS, MOST_ENDS = 256 };

/* A place among the probes' results, whose place among the caller's ids is wanted. */
typedef struct noted_end {
    size_t *end;
    size_t id_count, straggler_count;
} noted_end;

/* What a client has probed, and not yet appended to the caller's ids. */
typedef struct tkm_cache_backlog {
    tkm_probe_results probed;
    uint32_t probed_ids[ENOUGH_IDS + PROBE_WORDS * TKM_INLINE_IDS + STRIDE];
    tkm_straggler stragglers[MOST_STRAGGLERS];
    noted_end ends[MOST_ENDS];
    size_t end_count;

    /* Each straggler has an answer, which says where in `found` its ids are. Those of misses are
     * given out from the front, and the others from the back. */
    tkm_miss answers[MOST_STRAGGLERS];
    uint16_t answer_of[MOST_STRAGGLERS], straggler_of_miss[MOST_STRAGGLERS];
    uint16_t miss_by_home[2048]; /* Only a hint, so it is never cleared. */
    size_t miss_count;
    tkm_ids found;
} backlog;

tkm_status tkm_cache_open(tkm_cache *cache, tkm_error *error) {
    TKM_TRY(tkm_isa_select(&cache->isa, error));
    cache->lines = tkm_pages_alloc(TABLES_SIZE);
    if (!cache->lines) return tkm_fail_memory(error);
    cache->line_mask = FIRST_LINES - 1;
    cache->ring = (uint32_t *)(void *)(cache->lines + (1 << TKM_MOST_LINE_BITS));
    return TKM_OK;
}

void tkm_cache_close(tkm_cache *cache) {
    tkm_pages_free(cache->lines, TABLES_SIZE);
    *cache = (tkm_cache){0};
}

static tkm_status open_client(tkm_cache_client *client, tkm_error *error) {
    backlog *self = client->backlog = calloc(1, sizeof *self);
    if (!self) return tkm_fail_memory(error);
    self->probed = (tkm_probe_results){self->probed_ids, self->stragglers};
    return TKM_OK;
}

void tkm_cache_client_close(tkm_cache_client *client) {
    if (client->backlog) tkm_ids_free(&client->backlog->found);
    free(client->backlog);
    client->backlog = NULL;
}

/* A word's line is then either where it was or FIRST_LINES further on, so both get a copy. New
 * words push out the copies that are of no use. */
static void double_lines(tkm_cache *cache) {
    tkm_pages_make_huge(cache->lines, TABLES_SIZE);
    memcpy(cache->lines + FIRST_LINES, cache->lines, FIRST_LINES * sizeof *cache->lines);
    cache->line_mask += FIRST_LINES;
}

/* The tables' memory is paid for only once the work has shown that it is worth it. */
static void count_words(tkm_cache *cache, size_t count) {
    enum { WORTH_POPULATING = 1 << 10, WORTH_DOUBLING = 1 << 24 };
    uint64_t before = cache->words_seen, after = cache->words_seen += count;
    if (before < WORTH_POPULATING && after >= WORTH_POPULATING)
        tkm_pages_populate(cache->lines, FIRST_LINES * sizeof *cache->lines);
    if (before < WORTH_DOUBLING && after >= WORTH_DOUBLING) double_lines(cache);
}

/* Most lists are a few ids long, and then this takes no branch that depends on their length. */
TKM_ALWAYS_INLINE uint32_t *copy_ids(uint32_t *to, const uint32_t *from, size_t count) {
    memcpy(to, from, STRIDE * sizeof *to);
    for (size_t at = STRIDE; at < count; at += STRIDE)
        memcpy(to + at, from + at, STRIDE * sizeof *to);
    return to + count;
}

static bool same_key(tkm_cache_key a, tkm_cache_key b) {
    return ((a[0] ^ b[0]) | (a[1] ^ b[1])) == 0;
}

static tkm_cache_key in_ring(tkm_cache_key key) {
    return key | (tkm_cache_key){0, TKM_KEY_IN_RING};
}

static uint64_t stage_flag(const tkm_cache_client *client) {
    return client->stage == TKM_STAGE_PART ? TKM_KEY_PART : TKM_KEY_PIECE;
}

/* A record in the ring is the ids, and then the word if it is long. NULL if it was overwritten. */
static const uint32_t *ring_record(const tkm_cache *cache, const tkm_cache_entry *entry,
                                   tkm_bytes word) {
    uint64_t position = (uint64_t)entry->ids[1] << 32 | entry->ids[0];
    if (cache->ring_position - position > RING_SIZE - STRIDE) return NULL;
    const uint32_t *record = cache->ring + position % RING_SIZE;
    bool collides =
        word.size > TKM_SHORT_WORD && memcmp(record + entry->ids[2], word.data, word.size) != 0;
    return collides ? NULL : record;
}

static tkm_cache_entry write_to_ring(tkm_cache *cache, const tkm_straggler *late,
                                     const uint32_t *ids, size_t count) {
    size_t word_size = late->word.size > TKM_SHORT_WORD ? late->word.size : 0;
    size_t size = count + (word_size + sizeof *ids - 1) / sizeof *ids;
    size_t room = RING_SIZE - cache->ring_position % RING_SIZE;
    uint64_t position = cache->ring_position + (size + STRIDE > room ? room : 0);
    memcpy(copy_ids(cache->ring + position % RING_SIZE, ids, count), late->word.data, word_size);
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
static void hash_long_words(const tkm_cache *cache, backlog *self, size_t count, uint64_t flags) {
    uint16_t long_words[MOST_STRAGGLERS];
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
static uint16_t add_miss(backlog *self, size_t index) {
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

/* Lists first the stragglers that an entry points into the ring for, and returns how many they are.
 * The others follow from the end of `order`, backwards. */
static size_t find_ring_entries(const tkm_cache *cache, const backlog *self, size_t count,
                                uint16_t *order) {
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        const tkm_cache_entry *ways = self->stragglers[i].home->ways;
        tkm_cache_key key = in_ring(self->stragglers[i].key);
        bool is_second = same_key(ways[1].key, key),
             is_held = same_key(ways[0].key, key) | is_second;
        __builtin_prefetch(cache->ring + (size_t)(ways[is_second].ids[0] % RING_SIZE * is_held));
        order[listed] = order[count - 1 - (i - listed)] = (uint16_t)i;
        listed += is_held;
    }
    return listed;
}

/* Answers the stragglers whose ids are in the ring, and lists the others as misses. */
static tkm_status search_ring(const tkm_cache *cache, backlog *self, size_t count,
                              tkm_error *error) {
    uint16_t order[MOST_STRAGGLERS];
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
        TKM_TRY(TKM_RESERVE(&self->found, TKM_LONGEST_CACHED_WORD + STRIDE, error));
        copy_ids(self->found.data + self->found.size, record, entry->ids[2]);
        self->answers[answer].begin = self->found.size;
        self->answers[answer].end = self->found.size += entry->ids[2];
    }
    return TKM_OK;
}

static tkm_status answer_stragglers(tkm_cache *cache, const tkm_cache_client *client, size_t count,
                                    tkm_error *error) {
    backlog *self = client->backlog;
    hash_long_words(cache, self, count, stage_flag(client));
    TKM_TRY(search_ring(cache, self, count, error));
    if (self->miss_count == 0) return TKM_OK;
    TKM_TRY(client->resolve(client->context, self->answers, self->miss_count, &self->found, error));
    TKM_TRY(TKM_RESERVE(&self->found, STRIDE, error));
    for (size_t i = 0; i < self->miss_count; i++)
        __builtin_prefetch(self->stragglers[self->straggler_of_miss[i]].home);
    for (size_t i = 0; i < self->miss_count; i++) {
        const tkm_miss *miss = &self->answers[i];
        remember(cache, &self->stragglers[self->straggler_of_miss[i]],
                 self->found.data + miss->begin, miss->end - miss->begin);
    }
    return TKM_OK;
}

static size_t id_count_of(const backlog *self, size_t straggler) {
    const tkm_miss *answer = &self->answers[self->answer_of[straggler]];
    return answer->end - answer->begin;
}

/* Appends the probes' ids, with each straggler's in its place. */
static tkm_status splice(const backlog *self, tkm_probe_results probed, tkm_ids *ids,
                         tkm_error *error) {
    size_t total = probed.id_count, taken = 0;
    for (size_t i = 0; i < probed.straggler_count; i++) total += id_count_of(self, i);
    TKM_TRY(TKM_RESERVE(ids, total + STRIDE, error));
    uint32_t *out = ids->data + ids->size;
    for (size_t i = 0; i < probed.straggler_count; taken = probed.stragglers[i++].after) {
        out = copy_ids(out, probed.ids + taken, probed.stragglers[i].after - taken);
        out = copy_ids(out, self->found.data + self->answers[self->answer_of[i]].begin,
                       id_count_of(self, i));
    }
    copy_ids(out, probed.ids + taken, probed.id_count - taken);
    ids->size += total;
    return TKM_OK;
}

static void report_ends(const backlog *self, size_t end_count, size_t base) {
    size_t straggler = 0;
    for (const noted_end *noted = self->ends; noted < self->ends + end_count; noted++) {
        while (straggler < noted->straggler_count) base += id_count_of(self, straggler++);
        *noted->end = base + noted->id_count;
    }
}

static bool has_backlog(const tkm_cache_client *client) {
    const backlog *self = client->backlog;
    return self && self->probed.id_count + self->probed.straggler_count > 0;
}

void tkm_cache_discard(tkm_cache_client *client) {
    backlog *self = client->backlog;
    if (self) self->probed.id_count = self->probed.straggler_count = self->end_count = 0;
}

tkm_status tkm_cache_flush(tkm_cache *cache, tkm_cache_client *client, tkm_ids *ids,
                           tkm_error *error) {
    if (!has_backlog(client)) return TKM_OK;
    /* The backlog is emptied first, so that a failure leaves nothing for the next text. */
    const backlog *self = client->backlog;
    tkm_probe_results probed = self->probed;
    size_t end_count = self->end_count;
    tkm_cache_discard(client);
    if (probed.straggler_count > 0)
        TKM_TRY(answer_stragglers(cache, client, probed.straggler_count, error));
    report_ends(self, end_count, ids->size);
    return splice(self, probed, ids, error);
}

static tkm_status flush_if_full(tkm_cache *cache, tkm_cache_client *client, tkm_ids *ids,
                                tkm_error *error) {
    const backlog *self = client->backlog;
    bool is_full = self->probed.id_count >= ENOUGH_IDS ||
                   self->probed.straggler_count >= ENOUGH_STRAGGLERS || self->end_count == MOST_ENDS;
    return is_full ? tkm_cache_flush(cache, client, ids, error) : TKM_OK;
}

tkm_status tkm_cache_add_id(tkm_cache *cache, tkm_cache_client *client, uint32_t id, tkm_ids *ids,
                            tkm_error *error) {
    if (!has_backlog(client)) return TKM_PUSH(ids, error, id);
    client->backlog->probed_ids[client->backlog->probed.id_count++] = id;
    return flush_if_full(cache, client, ids, error);
}

tkm_status tkm_cache_note_end(tkm_cache *cache, tkm_cache_client *client, size_t *end, tkm_ids *ids,
                              tkm_error *error) {
    *end = ids->size;
    if (!has_backlog(client)) return TKM_OK;
    backlog *self = client->backlog;
    self->ends[self->end_count++] = (noted_end){end, self->probed.id_count, self->probed.straggler_count};
    return flush_if_full(cache, client, ids, error);
}

/* Probes the words from `first` on, and returns how many it took. */
static size_t probe_some(tkm_cache *cache, const tkm_cache_client *client, tkm_word_list words,
                         size_t first, size_t *id_ends) {
    tkm_probe_fn *probe = tkm_probe_scalar;
#if defined(__x86_64__)
    if (cache->isa >= TKM_ISA_AVX2) probe = tkm_probe_avx2;
#endif
    size_t count = TKM_MIN(words.count - first, (size_t)PROBE_WORDS);
    count_words(cache, count);
    probe(cache, (tkm_word_list){words.text, words.ends + first, count},
          first > 0 ? words.ends[first - 1] : 0, stage_flag(client), &client->backlog->probed,
          id_ends);
    return count;
}

tkm_status tkm_cache_add(tkm_cache *cache, tkm_cache_client *client, tkm_word_list words,
                         tkm_ids *ids, tkm_error *error) {
    if (!client->backlog) TKM_TRY(open_client(client, error));
    for (size_t first = 0; first < words.count;) {
        first += probe_some(cache, client, words, first, NULL);
        TKM_TRY(flush_if_full(cache, client, ids, error));
    }
    return TKM_OK;
}

/* The probe has counted only its own ids. Adds `base`, and the ids of the stragglers so far. */
static void correct_id_ends(const backlog *self, size_t straggler_count, size_t base,
                            size_t *id_ends, size_t count) {
    uint32_t added[PROBE_WORDS];
    memset(added, 0, count * sizeof *added);
    for (size_t i = 0; i < straggler_count; i++)
        added[self->stragglers[i].index] = (uint32_t)id_count_of(self, i);
    for (size_t i = 0; i < count; i++) id_ends[i] += base += added[i];
}

tkm_status tkm_cache_encode(tkm_cache *cache, tkm_cache_client *client, tkm_word_list words,
                            tkm_ids *ids, size_t *id_ends, tkm_error *error) {
    if (!id_ends) {
        TKM_TRY(tkm_cache_add(cache, client, words, ids, error));
        return tkm_cache_flush(cache, client, ids, error);
    }
    if (!client->backlog) TKM_TRY(open_client(client, error));
    for (size_t first = 0, count; first < words.count; first += count) {
        count = probe_some(cache, client, words, first, id_ends + first);
        size_t base = ids->size, straggler_count = client->backlog->probed.straggler_count;
        TKM_TRY(tkm_cache_flush(cache, client, ids, error));
        correct_id_ends(client->backlog, straggler_count, base, id_ends + first, count);
    }
    return TKM_OK;
}
