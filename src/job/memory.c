#include "job/memory.h"

#include <inttypes.h>

#include "base/digest.h"
#include "base/resident.h"
#include "job/row_shape.h"

/* A thread has an 18 MiB word cache, and three batches with their text and rows. */
#define BYTES_PER_THREAD (40 * TKM_MIB)

/* A best-fit window, a shuffle's buckets, a decoder's usual window. */
#define SHARED_BYTES (24 * TKM_MIB)

static uint64_t in_mib(uint64_t bytes) {
    return (bytes + TKM_MIB - 1) / TKM_MIB;
}

/* Long rows make a best-fit window larger than usual. It is held as a stream and again as rows,
 * with labels, and each thread may hold one. */
static uint64_t bytes_per_thread(const tkm_pack *job) {
    if (job->shape.packing != TKM_PACK_BEST_FIT) return BYTES_PER_THREAD;
    return BYTES_PER_THREAD +
           4 * (tkm_fit_window(job->shape.length) - tkm_fit_window(0)) * job->width;
}

/* Two blocks are being filled and two wait for the disk; many threads write further apart. Under a
 * tight bound, the memory is better spent on threads. */
size_t tkm_write_buffer_count(const tkm_pack *job) {
    uint64_t limit = job->options.memory;
    if (limit > 0 && limit < TKM_GIB) return 0;
    /* A batch's labels follow its ids, so twice as many blocks are unfinished at once. */
    return TKM_MIN(4 + job->encoding.threads / 2, (size_t)32) * (job->layout.labels ? 2 : 1);
}

tkm_status tkm_memory_fit(tkm_pack *job, tkm_error *error) {
    uint64_t limit = job->options.memory, each = bytes_per_thread(job);
    if (limit == 0) return TKM_OK;
    uint64_t fixed =
        tkm_resident_bytes() + SHARED_BYTES + tkm_write_buffer_count(job) * TKM_DIGEST_BLOCK;
    if (limit < fixed + each)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "--memory is %" PRIu64 " bytes, but this process and one thread need about "
                        "%" PRIu64 " MiB; give more, as in --memory %" PRIu64 "MiB",
                        limit, in_mib(fixed + each), in_mib(fixed + 2 * each));
    job->encoding.threads = TKM_MIN(job->encoding.threads, (limit - fixed) / each);
    return TKM_OK;
}

tkm_status tkm_memory_check(uint64_t limit, tkm_error *error) {
    uint64_t held = limit > 0 ? tkm_resident_bytes() : 0;
    if (held <= limit) return TKM_OK;
    return tkm_fail(error, TKM_ERR_MEMORY,
                    "the process holds %" PRIu64 " MiB, which is more than --memory, as a large "
                    "record, Parquet page or compression window is held whole; give more memory "
                    "or fewer --threads",
                    in_mib(held));
}
