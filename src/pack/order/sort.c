/* Documents that can be gathered (gather.h) are written straight from their spill. Others are first
 * dealt into buckets on disk by their keys' first bits; a bucket is then gathered, sorted in
 * memory, or dealt again by the next bits. The result is the order of the keys, whichever it took.
 *
 * The session's flow counts the documents that are written. A resumed run deals again, and passes
 * over that many. */
#include "pack/order/sort.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "base/folder.h"
#include "base/page_cache.h"
#include "base/thread.h"
#include "pack/order/gather.h"
#include "pack/spill/spill_sink.h"

enum { MOST_BITS = 7, MOST_BUCKETS = 1 << MOST_BITS, KEY_BITS = 64 };

/* Sizes follow the chunk's, so that tests with small chunks take every way. The comments are for
 * the usual 512 KiB. */
typedef struct sort_limits {
    uint64_t bucket_bytes;       /* A thread sorts 4 MiB in memory. */
    uint64_t gathered_documents; /* Their index may take 16 MiB for each thread. */
    uint64_t small_document;     /* Below 512 bytes, a read for each costs more than dealing. */
    uint64_t large_document;     /* From 256 KiB, scattered reads are quick even from a disk. */
    uint64_t cached_bytes;       /* So much can be expected to stay in the page cache. */
    unsigned bits;               /* Of one round of dealing. */
} sort_limits;

typedef struct sorter {
    tkm_session *session;
    const tkm_sorting *given;
    sort_limits limits;
    size_t width;
    uint64_t bytes;
    uint64_t passed; /* The documents in the buckets that are done. */
} sorter;

/* A bucket is two files. Three quarters of what the process may open are left to others. */
static unsigned bits_that_can_be_open(void) {
    struct rlimit files = {0};
    (void)getrlimit(RLIMIT_NOFILE, &files);
    unsigned bits = MOST_BITS;
    while (bits > 1 && (rlim_t)2 << bits > files.rlim_cur / 4) bits--;
    return bits;
}

static sort_limits limits_of(const tkm_pack *job) {
    uint64_t chunk = job->encoding.chunk_bytes, memory = tkm_memory_size();
    if (job->options.memory > 0) memory = TKM_MIN(memory, job->options.memory);
    return (sort_limits){
        TKM_MAX(8 * chunk, TKM_KIB),
        TKM_MAX(32 * chunk * job->encoding.threads / TKM_GATHER_DOCUMENT_BYTES, 32),
        TKM_MIN(chunk / 64, 512),
        chunk / 2,
        memory / 4,
        bits_that_can_be_open()};
}

static bool fits_in_memory(const sorter *self, tkm_spill_size size) {
    return tkm_spill_bytes(size, self->width) <= self->limits.bucket_bytes;
}

/* The most bytes that may be gathered of documents like these; 0 if they are too small for it. */
static uint64_t gathering_limit(const sorter *self, tkm_spill_size size) {
    const sort_limits *limits = &self->limits;
    uint64_t average = size.tokens * self->width / size.documents;
    if (average < limits->small_document) return 0;
    tkm_spill_size most = {limits->gathered_documents,
                           limits->gathered_documents * (average / self->width + 1)};
    uint64_t bytes = tkm_spill_bytes(most, self->width);
    return average < limits->large_document ? TKM_MIN(bytes, limits->cached_bytes) : bytes;
}

static bool can_gather(const sorter *self, tkm_spill_size size) {
    return fits_in_memory(self, size) ||
           (size.documents <= self->limits.gathered_documents &&
            tkm_spill_bytes(size, self->width) <= gathering_limit(self, size));
}

static tkm_status write_feed(sorter *self, tkm_feed feed, tkm_error *error) {
    tkm_step_work work = {"writing", self->given->name, self->bytes,
                          feed,      self->given->sink, &self->session->flow};
    return tkm_session_run_step(self->session, &work, error);
}

/* `key` is NULL where the stretches are buckets, which have their keys. */
static tkm_status gather(sorter *self, const tkm_spill_stretches *stretches, tkm_key_fn key,
                         unsigned used_bits, tkm_error *error) {
    const tkm_encoding_settings *encoding = &self->session->job->encoding;
    tkm_gather_settings settings = {stretches,
                                    key,
                                    self->given->key_context,
                                    used_bits,
                                    encoding->threads,
                                    encoding->chunk_bytes,
                                    tkm_stream_bytes(stretches) <= self->limits.cached_bytes,
                                    self->passed,
                                    self->session->flow.end};
    tkm_gather *gathering = NULL;
    tkm_status status = tkm_gather_new(&settings, &gathering, error);
    if (status == TKM_OK) status = write_feed(self, tkm_gather_feed(gathering), error);
    tkm_gather_free(gathering);
    self->passed += tkm_stream_size(stretches).documents;
    return status;
}

/* No more dealing would part these, and they are in order as they lie. */
static tkm_status write_equal_keys(sorter *self, tkm_spill_stretch all, tkm_error *error) {
    uint64_t step = self->limits.gathered_documents;
    for (uint64_t first = 0; first < all.to.documents; first += step) {
        tkm_spill_stretch some = all;
        TKM_TRY(tkm_stretch_narrow(&some, first, step, error));
        TKM_TRY(gather(self, &(tkm_spill_stretches){&some, 1}, NULL, 0, error));
    }
    return TKM_OK;
}

/* Aims at buckets of half the limit, in as few rounds as may be, all equally wide. */
static unsigned choose_bits(const sorter *self, tkm_spill_size size, unsigned used_bits) {
    uint64_t limit = TKM_MAX(self->limits.bucket_bytes, gathering_limit(self, size));
    unsigned needed = 1, most = self->limits.bits;
    while (tkm_spill_bytes(size, self->width) >> needed > limit / 2) needed++;
    unsigned rounds = (needed + most - 1) / most;
    return TKM_MIN((needed + rounds - 1) / rounds, KEY_BITS - used_bits);
}

/* Buckets are open only while they are written or read. */
static tkm_status open_bucket(const sorter *self, const tkm_partitioner *round, size_t bucket,
                              tkm_error *error) {
    char *stem = tkm_format("%s/%u-%zu", self->given->folder, round->used_bits, bucket);
    if (!stem) return tkm_fail_memory(error);
    tkm_status status = tkm_spill_open(&round->spills[bucket], stem, error);
    free(stem);
    return status;
}

static void close_buckets(const tkm_partitioner *round) {
    for (size_t i = 0; i < round->count; i++) tkm_spill_close(&round->spills[i]);
}

static tkm_status deal(sorter *self, const tkm_spill_stretches *stretches, tkm_key_fn key,
                       tkm_partitioner *round, tkm_error *error) {
    tkm_column_set columns = tkm_row_columns(self->session->job) | TKM_COLUMN_BIT(TKM_DOCUMENT_KEY);
    for (size_t i = 0; i < round->count; i++) {
        round->spills[i] = (tkm_spill){self->width, columns};
        TKM_TRY(open_bucket(self, round, i, error));
    }
    tkm_spill_feed feed = {stretches, TKM_READ_SORTED_CHUNKS,   self->limits.bucket_bytes / 2,
                           key,       self->given->key_context, .lock = PTHREAD_MUTEX_INITIALIZER};
    tkm_flow dealt = {0};
    tkm_step_work work = {"ordering",
                          self->given->name,
                          tkm_stream_bytes(stretches),
                          tkm_spill_feed_of(&feed),
                          tkm_spill_sink(round),
                          &dealt};
    TKM_TRY(tkm_session_run_step(self->session, &work, error));
    close_buckets(round);
    return TKM_OK;
}

/* Each thread sorts whole buckets in memory. */
static tkm_status write_small_buckets(sorter *self, const tkm_spill *buckets, size_t count,
                                      tkm_error *error) {
    tkm_spill_stretch whole[MOST_BUCKETS];
    tkm_spill_stretches filled = {.data = whole};
    for (const tkm_spill *bucket = buckets; bucket < buckets + count; bucket++) {
        if (bucket->size.documents == 0) continue;
        whole[filled.size++] = (tkm_spill_stretch){bucket, .to = bucket->size, self->passed};
        self->passed += bucket->size.documents;
    }
    tkm_spill_feed feed = {&filled, TKM_READ_SORTED_STRETCHES,
                           .next = {self->session->flow.end.progress},
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    return write_feed(self, tkm_spill_feed_of(&feed), error);
}

static tkm_status deal_and_write(sorter *self, const tkm_spill_stretches *stretches,
                                 tkm_spill *bucket, unsigned used_bits, tkm_error *error);

static tkm_status write_bucket(sorter *self, tkm_spill *bucket, tkm_key_bounds keys,
                               tkm_error *error) {
    if (self->passed + bucket->size.documents <= self->session->flow.end.at[0]) {
        self->passed += bucket->size.documents;
        return TKM_OK;
    }
    tkm_spill_stretch all = {bucket, .to = bucket->size};
    if (keys.lowest == keys.highest) return write_equal_keys(self, all, error);
    unsigned shared_bits = (unsigned)__builtin_clzll(keys.lowest ^ keys.highest);
    tkm_spill_stretches stretches = {&all, 1};
    return can_gather(self, bucket->size)
               ? gather(self, &stretches, NULL, shared_bits, error)
               : deal_and_write(self, &stretches, bucket, shared_bits, error);
}

static tkm_status remove_bucket(void *buckets, size_t worker, size_t number, tkm_error *error) {
    (void)worker;
    return tkm_spill_remove((tkm_spill *)buckets + number, error);
}

/* Writes a run of small buckets or else a single one, removes them, and moves `*next` past them. */
static tkm_status write_next(sorter *self, const tkm_partitioner *round, size_t *next,
                             tkm_error *error) {
    size_t first = *next;
    bool is_unwritten = self->passed == self->session->flow.end.at[0];
    while (is_unwritten && *next < round->count && fits_in_memory(self, round->spills[*next].size))
        ++*next;
    bool are_small = *next > first;
    *next += !are_small;
    for (size_t i = first; i < *next; i++) TKM_TRY(open_bucket(self, round, i, error));
    tkm_spill *buckets = round->spills + first;
    TKM_TRY(are_small ? write_small_buckets(self, buckets, *next - first, error)
                      : write_bucket(self, buckets, round->keys[first], error));
    return tkm_parallel_for(self->session->job->encoding.threads, *next - first, remove_bucket,
                            buckets, error);
}

/* Where the stretches are a `bucket`, that is removed as soon as it is dealt. So the disk never
 * holds more than two copies of a document besides its source's. */
static tkm_status deal_and_write(sorter *self, const tkm_spill_stretches *stretches,
                                 tkm_spill *bucket, unsigned used_bits, tkm_error *error) {
    tkm_spill *buckets = calloc(MOST_BUCKETS, sizeof *buckets);
    if (!buckets) return tkm_fail_memory(error);
    tkm_key_bounds keys[MOST_BUCKETS] = {{0}};
    unsigned bits = choose_bits(self, tkm_stream_size(stretches), used_bits);
    tkm_partitioner round = {buckets, used_bits, (size_t)1 << bits, keys};
    tkm_status status = deal(self, stretches, bucket ? NULL : self->given->key, &round, error);
    if (status == TKM_OK && bucket) status = tkm_spill_remove(bucket, error);
    for (size_t next = 0; next < round.count && status == TKM_OK;)
        status = write_next(self, &round, &next, error);
    close_buckets(&round);
    free(buckets);
    return status;
}

tkm_status tkm_sort_documents(tkm_session *session, const tkm_sorting *sorting,
                              const tkm_spill_stretches *stretches, tkm_error *error) {
    const tkm_pack *job = session->job;
    sorter self = {session, sorting, limits_of(job), job->width, tkm_stream_bytes(stretches)};
    tkm_spill_size size = tkm_stream_size(stretches);
    /* A chain is many files on a shared disk, where scattered reads are slow. */
    bool is_local = !tkm_spill_base(stretches->data->spill)->chain;
    if (fits_in_memory(&self, size) || (is_local && can_gather(&self, size)))
        return gather(&self, stretches, sorting->key, 0, error);
    TKM_TRY(tkm_path_remove(sorting->folder, error));
    TKM_TRY(tkm_folder_create(sorting->folder, error));
    return deal_and_write(&self, stretches, NULL, 0, error);
}
