/* One thread's word cache, of fixed size.
 *
 * A short word and its ids lie inline in half a cache line, so a hit reads one line. The hot loop
 * looks only at the line's first half; a word that is found in the second half moves up. Long
 * words, and long lists of ids, lie in a ring that the entry points into. */
#ifndef TKM_TOKENIZER_FAST_CACHE_H
#define TKM_TOKENIZER_FAST_CACHE_H

#include "base/buffer.h"

enum { TKM_SHORT_WORD = 15, TKM_LONGEST_CACHED_WORD = 96 };

/* The same bytes can stand for different ids at two stages, so a key says which it belongs to. */
typedef enum tkm_word_stage { TKM_STAGE_PIECE, TKM_STAGE_PART } tkm_word_stage;

typedef struct tkm_cache {
    struct tkm_cache_line *lines;
    uint32_t *ring;
    uint64_t ring_position; /* Counts on past the ring's end, which tells stale entries apart. */
} tkm_cache;

/* Appends the ids of a word that the cache lacks. It may use the cache itself. */
typedef tkm_status tkm_miss_fn(void *context, tkm_bytes word, tkm_ids *ids, tkm_error *error);

typedef struct tkm_cache_client {
    tkm_word_stage stage;
    tkm_miss_fn *miss;
    void *context;
} tkm_cache_client;

tkm_status tkm_cache_open(tkm_cache *cache, tkm_error *error);
void tkm_cache_close(tkm_cache *cache);

/* Appends the ids of `count` words, at most TKM_BATCH_ROOM. They lie one after another from the
 * start of `text`, all of which may be read. */
tkm_status tkm_cache_encode(tkm_cache *cache, const tkm_cache_client *client, tkm_bytes text,
                            const uint32_t *ends, size_t count, tkm_ids *ids, tkm_error *error);

#endif
