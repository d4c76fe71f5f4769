/* Shuffling, blending and permuting are one operation: give each document a 64-bit key, and sort.
 * Keys are spread evenly, so documents are dealt into buckets on disk by their keys' first bits,
 * and a bucket too large for memory is dealt again by the next bits. The result is the order of the
 * keys, however many buckets there were. */
#include "pack/assemble.h"

#include <stdlib.h>

#include "base/folder.h"
#include "pack/permutation.h"

/* A bucket is two files, and a process may often open only 1,024. */
enum { MAX_BITS = 7, KEY_BITS = 64 };

typedef struct assembly {
    tkm_session *session;
    const char *name;
    tkm_rows *rows;
    uint64_t bytes;
    size_t bucket_bytes; /* The most that is sorted in memory. */
    char *folder;

    bool shuffles;
    uint64_t salt;
    const uint32_t *ranks;           /* Of a permuted source, */
    uint64_t first_rank, rank_count; /* and the slice of them. */
    tkm_mark resumed;
} assembly;

/* SplitMix64's output function. It is one-to-one, so a shuffle's keys never tie. */
static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static uint64_t fraction_key(uint64_t part, uint64_t whole) {
    return part < whole ? (uint64_t)(((__uint128_t)part << KEY_BITS) / whole) : UINT64_MAX;
}

/* In a blend, a document's key is how far through its part it begins, so every stretch of the
 * result has the parts in proportion. */
static bool make_key(const void *context, const tkm_spill_stretch *stretch, tkm_spill_size at,
                     uint64_t *key) {
    const assembly *self = context;
    uint64_t place = stretch->documents_before + at.documents - stretch->from.documents;
    if (self->ranks) place = self->ranks[at.documents] - self->first_rank;
    if (self->ranks && place >= self->rank_count) return false;
    if (self->shuffles)
        *key = mix(self->salt + place * 0x9e3779b97f4a7c15);
    else if (self->ranks)
        *key = fraction_key(place, self->rank_count);
    else
        *key = fraction_key(stretch->part_tokens_before + at.tokens - stretch->from.tokens,
                            stretch->part_tokens);
    return !self->resumed.at[1] || *key > self->resumed.at[0];
}

static tkm_status write_rows(assembly *self, const tkm_spill_stretches *stretches,
                             tkm_spill_reading reading, tkm_mark start, tkm_error *error) {
    tkm_spill_feed feed = {stretches, reading, self->session->job->mill.chunk_bytes, .next = start,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    tkm_pump pump = {"writing",
                     self->name,
                     self->bytes,
                     tkm_spill_feed_of(&feed),
                     tkm_rows_sink(self->rows),
                     &self->session->flow};
    return tkm_session_pump(self->session, &pump, error);
}

/* Aims at buckets of at most half the limit, in as few rounds as may be, all equally wide. */
static unsigned choose_bits(const assembly *self, uint64_t bytes, unsigned used_bits) {
    unsigned needed = 1;
    while (bytes >> needed > self->bucket_bytes / 2) needed++;
    unsigned rounds = (needed + MAX_BITS - 1) / MAX_BITS;
    return TKM_MIN((needed + rounds - 1) / rounds, KEY_BITS - used_bits);
}

/* Buckets are open only while they are written or read. */
static tkm_status open_bucket(const assembly *self, const tkm_spill_dealer *round, size_t bucket,
                              tkm_error *error) {
    char *stem = tkm_format("%s/%u-%zu", self->folder, round->used_bits, bucket);
    if (!stem) return tkm_fail_memory(error);
    tkm_status status =
        tkm_spill_open(&round->spills[bucket], stem, self->session->job->width, error);
    free(stem);
    return status;
}

static void close_buckets(const tkm_spill_dealer *round) {
    for (size_t i = 0; i < (size_t)1 << round->bits; i++) tkm_spill_close(&round->spills[i]);
}

static tkm_status deal(assembly *self, const tkm_spill_stretches *stretches,
                       tkm_spill_dealer *round, tkm_error *error) {
    for (size_t i = 0; i < (size_t)1 << round->bits; i++)
        TKM_TRY(open_bucket(self, round, i, error));
    tkm_spill_feed feed = {stretches,
                           TKM_READ_SORTED_CHUNKS,
                           self->bucket_bytes / 2,
                           round->used_bits == 0 ? make_key : NULL,
                           self,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    tkm_flow dealt = {0};
    tkm_pump pump = {"ordering",
                     self->name,
                     tkm_stretches_bytes(stretches),
                     tkm_spill_feed_of(&feed),
                     tkm_spill_sink(round),
                     &dealt};
    TKM_TRY(tkm_session_pump(self->session, &pump, error));
    close_buckets(round);
    return TKM_OK;
}

/* A bucket of two documents is as small as huge ones allow. */
static bool is_sortable(const assembly *self, const tkm_spill_dealer *round, size_t bucket) {
    const tkm_spill *spill = &round->spills[bucket];
    return tkm_spill_bytes(spill->size, spill->width) <= self->bucket_bytes ||
           spill->size.documents <= 2 || round->used_bits + round->bits == KEY_BITS;
}

static tkm_status sort(assembly *self, const tkm_spill_stretches *stretches, unsigned used_bits,
                       tkm_error *error);

/* Writes either a run of sortable buckets or a single larger one, and removes them. */
static tkm_status write_buckets(assembly *self, const tkm_spill_dealer *round, size_t from,
                                size_t to, tkm_error *error) {
    tkm_spill_stretch whole[1 << MAX_BITS];
    tkm_spill_stretches filled = {.data = whole};
    for (size_t i = from; i < to; i++) {
        TKM_TRY(open_bucket(self, round, i, error));
        const tkm_spill *bucket = &round->spills[i];
        if (bucket->size.documents > 0)
            whole[filled.size++] = (tkm_spill_stretch){bucket, .to = bucket->size};
    }
    tkm_mark start = {.progress = self->session->flow.end.progress};
    TKM_TRY(is_sortable(self, round, from)
                ? write_rows(self, &filled, TKM_READ_SORTED_STRETCHES, start, error)
                : sort(self, &filled, round->used_bits + round->bits, error));
    for (size_t i = from; i < to; i++) TKM_TRY(tkm_spill_remove(&round->spills[i], error));
    return TKM_OK;
}

static tkm_status sort(assembly *self, const tkm_spill_stretches *stretches, unsigned used_bits,
                       tkm_error *error) {
    tkm_spill buckets[1 << MAX_BITS] = {0};
    tkm_spill_dealer round = {buckets, used_bits,
                              choose_bits(self, tkm_stretches_bytes(stretches), used_bits)};
    tkm_status status = deal(self, stretches, &round, error);
    for (size_t from = 0, to = 1, count = (size_t)1 << round.bits; from < count && status == TKM_OK;
         from = to++) {
        while (to < count && is_sortable(self, &round, from) && is_sortable(self, &round, to)) to++;
        status = write_buckets(self, &round, from, to, error);
    }
    close_buckets(&round);
    return status;
}

/* A resumed run deals again, leaving out the keys that are written. */
static tkm_status sort_afresh(assembly *self, const tkm_spill_stretches *stretches,
                              tkm_error *error) {
    self->folder = tkm_path_join(self->session->staging.scratch, "buckets");
    if (!self->folder) return tkm_fail_memory(error);
    tkm_status status = tkm_path_remove(self->folder, error);
    if (status == TKM_OK) status = tkm_folder_create(self->folder, error);
    if (status == TKM_OK) status = sort(self, stretches, 0, error);
    free(self->folder);
    return status;
}

/* `slice` is of ranks, so its documents lie all over the source. */
static tkm_status sort_permuted(assembly *self, const tkm_spill_stretch *slice, uint64_t seed,
                                tkm_error *error) {
    tkm_spill_stretch all = {slice->spill, .to = slice->spill->size};
    uint32_t *ranks = NULL;
    TKM_TRY(tkm_permutation_ranks(seed, all.to.documents, &ranks, error));
    self->ranks = ranks;
    self->first_rank = slice->from.documents;
    self->rank_count = tkm_stretch_size(slice).documents;
    tkm_status status = sort_afresh(self, &(tkm_spill_stretches){&all, 1}, error);
    free(ranks);
    return status;
}

tkm_status tkm_assemble(tkm_session *session, size_t split, const tkm_spill_stretches *stretches,
                        tkm_error *error) {
    const tkm_pack *job = session->job;
    const tkm_split *given = &job->splits.data[split];
    const tkm_pack_source *first = &job->sources.data[given->parts.data[0].source];
    assembly self = {
        .session = session,
        .name = given->given.name,
        .rows = &session->splits[split].rows,
        .bytes = tkm_stretches_bytes(stretches),
        .bucket_bytes = TKM_MAX(8 * job->mill.chunk_bytes, TKM_KIB),
        .shuffles = job->options.shuffle != 0,
        .salt = mix(job->options.seed + 1),
        .resumed = session->flow.end,
    };
    if (stretches->size == 0) return TKM_OK;
    if (first->permute)
        return sort_permuted(&self, stretches->data, first->permutation_seed, error);
    if (self.shuffles || given->parts.data[0].weight > 0)
        return sort_afresh(&self, stretches, error);
    return write_rows(&self, stretches, TKM_READ_IN_ORDER, session->flow.end, error);
}
