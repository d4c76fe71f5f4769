/* One thread's word cache, of at most 18 MiB.
 *
 * A short word and its ids lie inline in half a cache line, so a hit reads one line. A word that is
 * found in the line's second half moves up. Long words, and long lists of ids, lie in a ring that
 * the entry points into.
 *
 * The probe (probe.h) deals with nearly all words. It leaves stragglers: words that are in the
 * ring, and misses. Those wait for memory at every step, so they are gathered, and each step is
 * done for all of them before the next. */
#ifndef TKM_TOKENIZER_FAST_CACHE_H
#define TKM_TOKENIZER_FAST_CACHE_H

#include "base/buffer.h"
#include "base/cpu.h"

enum { TKM_SHORT_WORD = 15, TKM_LONGEST_CACHED_WORD = 96 };

typedef struct tkm_cache {
    struct tkm_cache_line *lines;
    uint32_t line_mask; /* One less than the lines in use, which double in a long job. */
    uint32_t *ring;
    uint64_t ring_position; /* Counts on past the ring's end, which tells stale entries apart. */
    uint64_t words_seen;
    tkm_isa isa;
} tkm_cache;

/* A word that the cache lacks, and where its ids are in a list. */
typedef struct tkm_miss {
    tkm_bytes word;
    size_t begin, end;
} tkm_miss;

/* Appends the words' ids to `found`, in any order, and says where. It may use the cache itself,
 * as another client. */
typedef tkm_status tkm_resolve_fn(void *context, tkm_miss *misses, size_t count, tkm_ids *found,
                                  tkm_error *error);

/* The same bytes can stand for different ids at two stages, so a key says which it belongs to. */
typedef enum tkm_word_stage { TKM_STAGE_PIECE, TKM_STAGE_PART } tkm_word_stage;

typedef struct tkm_cache_client {
    tkm_word_stage stage;
    tkm_resolve_fn *resolve;
    void *context;
    struct tkm_cache_backlog *backlog; /* Working memory; NULL at first. */
} tkm_cache_client;

/* Words that lie one after another from the start of `text`, all of which may be read. */
typedef struct tkm_word_list {
    tkm_bytes text;
    const uint32_t *ends;
    size_t count;
} tkm_word_list;

tkm_status tkm_cache_open(tkm_cache *cache, tkm_error *error);
void tkm_cache_close(tkm_cache *cache);
void tkm_cache_client_close(tkm_cache_client *client);

/* Appends the words' ids, by the next flush at the latest. Their text must last until then. */
tkm_status tkm_cache_add(tkm_cache *cache, tkm_cache_client *client, tkm_word_list words,
                         tkm_ids *ids, tkm_error *error);

/* Appends an id after all that was added before. */
tkm_status tkm_cache_add_id(tkm_cache *cache, tkm_cache_client *client, uint32_t id, tkm_ids *ids,
                            tkm_error *error);

/* By the next flush, `*end` is the size of `ids` after all that was added before. */
tkm_status tkm_cache_note_end(tkm_cache *cache, tkm_cache_client *client, size_t *end, tkm_ids *ids,
                              tkm_error *error);

/* Forgets what was added since the last flush. */
void tkm_cache_discard(tkm_cache_client *client);

tkm_status tkm_cache_flush(tkm_cache *cache, tkm_cache_client *client, tkm_ids *ids,
                           tkm_error *error);

/* Adds and flushes. `id_ends`, unless NULL, receives the size of `ids` after each word; the client
 * must then have nothing to flush. */
tkm_status tkm_cache_encode(tkm_cache *cache, tkm_cache_client *client, tkm_word_list words,
                            tkm_ids *ids, size_t *id_ends, tkm_error *error);

#endif
