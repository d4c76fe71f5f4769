#include "tokenizer/fast/cache.h"

#include <stdlib.h>

#include "base/pages.h"
#include "tokenizer/fast/backlog.h"

enum { FIRST_LINES = 1 << (TKM_MOST_LINE_BITS - 1) };
#define LINES_SIZE (sizeof(tkm_cache_line) << TKM_MOST_LINE_BITS)

#define TABLES_SIZE (LINES_SIZE + TKM_RING_SIZE * sizeof(uint32_t))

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
    tkm_cache_backlog *self = client->backlog = calloc(1, sizeof *self);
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

static size_t id_count_of(const tkm_cache_backlog *self, size_t straggler) {
    const tkm_miss *answer = &self->answers[self->answer_of[straggler]];
    return answer->end - answer->begin;
}

/* Appends the probes' ids, with each straggler's in its place. */
static tkm_status splice(const tkm_cache_backlog *self, tkm_probe_results probed, tkm_ids *ids,
                         tkm_error *error) {
    size_t total = probed.id_count, taken = 0;
    for (size_t i = 0; i < probed.straggler_count; i++) total += id_count_of(self, i);
    TKM_TRY(TKM_RESERVE(ids, total + TKM_ID_STRIDE, error));
    uint32_t *out = ids->data + ids->size;
    for (size_t i = 0; i < probed.straggler_count; taken = probed.stragglers[i++].after) {
        out = tkm_copy_ids(out, probed.ids + taken, probed.stragglers[i].after - taken);
        out = tkm_copy_ids(out, self->found.data + self->answers[self->answer_of[i]].begin,
                           id_count_of(self, i));
    }
    tkm_copy_ids(out, probed.ids + taken, probed.id_count - taken);
    ids->size += total;
    return TKM_OK;
}

static void report_ends(const tkm_cache_backlog *self, size_t end_count, size_t base) {
    size_t straggler = 0;
    for (const tkm_noted_end *noted = self->ends; noted < self->ends + end_count; noted++) {
        while (straggler < noted->straggler_count) base += id_count_of(self, straggler++);
        *noted->end = base + noted->id_count;
    }
}

static bool has_backlog(const tkm_cache_client *client) {
    const tkm_cache_backlog *self = client->backlog;
    return self && self->probed.id_count + self->probed.straggler_count > 0;
}

void tkm_cache_discard(tkm_cache_client *client) {
    tkm_cache_backlog *self = client->backlog;
    if (self) self->probed.id_count = self->probed.straggler_count = self->end_count = 0;
}

tkm_status tkm_cache_flush(tkm_cache *cache, tkm_cache_client *client, tkm_ids *ids,
                           tkm_error *error) {
    if (!has_backlog(client)) return TKM_OK;
    /* The backlog is emptied first, so that a failure leaves nothing for the next text. */
    const tkm_cache_backlog *self = client->backlog;
    tkm_probe_results probed = self->probed;
    size_t end_count = self->end_count;
    tkm_cache_discard(client);
    if (probed.straggler_count > 0)
        TKM_TRY(tkm_answer_stragglers(cache, client, probed.straggler_count, error));
    report_ends(self, end_count, ids->size);
    return splice(self, probed, ids, error);
}

static tkm_status flush_if_full(tkm_cache *cache, tkm_cache_client *client, tkm_ids *ids,
                                tkm_error *error) {
    const tkm_cache_backlog *self = client->backlog;
    bool is_full = self->probed.id_count >= TKM_ENOUGH_IDS ||
                   self->probed.straggler_count >= TKM_ENOUGH_STRAGGLERS ||
                   self->end_count == TKM_MOST_NOTED_ENDS;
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
    tkm_cache_backlog *self = client->backlog;
    self->ends[self->end_count++] =
        (tkm_noted_end){end, self->probed.id_count, self->probed.straggler_count};
    return flush_if_full(cache, client, ids, error);
}

/* Probes the words from `first` on, and returns how many it took. */
static size_t probe_some(tkm_cache *cache, const tkm_cache_client *client, tkm_word_list words,
                         size_t first, size_t *id_ends) {
    tkm_probe_fn *probe = tkm_probe_scalar;
#if defined(__x86_64__)
    if (cache->isa >= TKM_ISA_AVX2) probe = tkm_probe_avx2;
#endif
    size_t count = TKM_MIN(words.count - first, (size_t)TKM_PROBE_WORDS);
    count_words(cache, count);
    probe(cache, (tkm_word_list){words.text, words.ends + first, count},
          first > 0 ? words.ends[first - 1] : 0, tkm_stage_flag(client), &client->backlog->probed,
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
static void correct_id_ends(const tkm_cache_backlog *self, size_t straggler_count, size_t base,
                            size_t *id_ends, size_t count) {
    uint32_t added[TKM_PROBE_WORDS];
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
