/* Documents are dealt into buckets on disk by their keys' first bits, and a bucket too large for
 * memory is dealt again by the next bits. The result is the order of the keys, however many buckets
 * there were. */
#include "pack/order/sort.h"

#include <stdlib.h>

#include "base/folder.h"
#include "base/thread.h"

/* A bucket is two files, and a process may often open only 1,024. */
enum { MAX_BITS = 7, KEY_BITS = 64 };

typedef struct sorter {
    tkm_session *session;
    const tkm_sorting *given;
    uint64_t bytes;
    size_t bucket_bytes; /* The most that is sorted in memory. */
    tkm_feed_position resumed;
} sorter;

/* A resumed run deals again, leaving out the keys that are written. */
static bool key_if_unwritten(const void *context, const tkm_spill_stretch *stretch,
                             tkm_spill_size at, uint64_t *key) {
    const sorter *self = context;
    return self->given->key(self->given->key_context, stretch, at, key) &&
           (!self->resumed.at[1] || *key > self->resumed.at[0]);
}

static tkm_status write_sorted(sorter *self, const tkm_spill_stretches *buckets, tkm_error *error) {
    tkm_flow *flow = &self->session->flow;
    tkm_spill_feed feed = {buckets, TKM_READ_SORTED_STRETCHES,
                           self->session->job->encoding.chunk_bytes, .next = {flow->end.progress},
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    tkm_step_work work = {"writing",         self->given->name,
                          self->bytes,       tkm_spill_feed_of(&feed),
                          self->given->sink, flow};
    return tkm_session_run_step(self->session, &work, error);
}

static unsigned bits_after(const tkm_partitioner *round) {
    return round->used_bits + (unsigned)__builtin_ctzll(round->count);
}

/* Aims at buckets of at most half the limit, in as few rounds as may be, all equally wide. */
static unsigned choose_bits(const sorter *self, uint64_t bytes, unsigned used_bits) {
    unsigned needed = 1;
    while (bytes >> needed > self->bucket_bytes / 2) needed++;
    unsigned rounds = (needed + MAX_BITS - 1) / MAX_BITS;
    return TKM_MIN((needed + rounds - 1) / rounds, KEY_BITS - used_bits);
}

/* Buckets are open only while they are written or read. */
static tkm_status open_bucket(const sorter *self, const tkm_partitioner *round, size_t bucket,
                              tkm_error *error) {
    char *stem = tkm_format("%s/%u-%zu", self->given->folder, round->used_bits, bucket);
    if (!stem) return tkm_fail_memory(error);
    tkm_status status =
        tkm_spill_open(&round->spills[bucket], stem, self->session->job->width, error);
    free(stem);
    return status;
}

static void close_buckets(const tkm_partitioner *round) {
    for (size_t i = 0; i < round->count; i++) tkm_spill_close(&round->spills[i]);
}

static tkm_status deal(sorter *self, const tkm_spill_stretches *stretches, tkm_partitioner *round,
                       tkm_error *error) {
    for (size_t i = 0; i < round->count; i++) TKM_TRY(open_bucket(self, round, i, error));
    tkm_spill_feed feed = {stretches,
                           TKM_READ_SORTED_CHUNKS,
                           self->bucket_bytes / 2,
                           round->used_bits == 0 ? key_if_unwritten : NULL,
                           self,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    tkm_flow dealt = {0};
    tkm_step_work work = {"ordering",
                          self->given->name,
                          tkm_stretches_bytes(stretches),
                          tkm_spill_feed_of(&feed),
                          tkm_spill_sink(round),
                          &dealt};
    TKM_TRY(tkm_session_run_step(self->session, &work, error));
    close_buckets(round);
    return TKM_OK;
}

/* A bucket of two documents is as small as huge ones allow. */
static bool is_sortable(const sorter *self, const tkm_partitioner *round, size_t bucket) {
    const tkm_spill *spill = &round->spills[bucket];
    return tkm_spill_bytes(spill->size, spill->width) <= self->bucket_bytes ||
           spill->size.documents <= 2 || bits_after(round) == KEY_BITS;
}

static tkm_status sort(sorter *self, const tkm_spill_stretches *stretches, unsigned used_bits,
                       tkm_error *error);

static tkm_status remove_bucket(void *buckets, size_t worker, size_t number, tkm_error *error) {
    (void)worker;
    return tkm_spill_remove((tkm_spill *)buckets + number, error);
}

/* Writes either a run of sortable buckets or a single larger one, and removes them. */
static tkm_status write_buckets(sorter *self, const tkm_partitioner *round, size_t from, size_t to,
                                tkm_error *error) {
    tkm_spill_stretch whole[1 << MAX_BITS];
    tkm_spill_stretches filled = {.data = whole};
    for (size_t i = from; i < to; i++) {
        TKM_TRY(open_bucket(self, round, i, error));
        const tkm_spill *bucket = &round->spills[i];
        if (bucket->size.documents > 0)
            whole[filled.size++] = (tkm_spill_stretch){bucket, .to = bucket->size};
    }
    TKM_TRY(is_sortable(self, round, from) ? write_sorted(self, &filled, error)
                                           : sort(self, &filled, bits_after(round), error));
    return tkm_parallel_for(self->session->job->encoding.threads, to - from, remove_bucket,
                            round->spills + from, error);
}

static tkm_status sort(sorter *self, const tkm_spill_stretches *stretches, unsigned used_bits,
                       tkm_error *error) {
    tkm_spill buckets[1 << MAX_BITS] = {0};
    tkm_partitioner round = {buckets, used_bits,
                             (size_t)1
                                 << choose_bits(self, tkm_stretches_bytes(stretches), used_bits)};
    tkm_status status = deal(self, stretches, &round, error);
    for (size_t from = 0, to = 1; from < round.count && status == TKM_OK; from = to++) {
        while (to < round.count && is_sortable(self, &round, from) && is_sortable(self, &round, to))
            to++;
        status = write_buckets(self, &round, from, to, error);
    }
    close_buckets(&round);
    return status;
}

tkm_status tkm_sort_documents(tkm_session *session, const tkm_sorting *sorting,
                              const tkm_spill_stretches *stretches, tkm_error *error) {
    sorter self = {session, sorting, tkm_stretches_bytes(stretches),
                   TKM_MAX(8 * session->job->encoding.chunk_bytes, TKM_KIB), session->flow.end};
    TKM_TRY(tkm_path_remove(sorting->folder, error));
    TKM_TRY(tkm_folder_create(sorting->folder, error));
    return sort(&self, stretches, 0, error);
}
