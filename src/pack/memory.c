#include "pack/memory.h"

#include <inttypes.h>

#include "base/resident.h"

/* A thread has an 18 MiB word cache, and three batches with their text and rows. */
#define BYTES_PER_THREAD (40 * TKM_MIB)

/* A best-fit window, a shuffle's buckets, a decoder's usual window. */
#define SHARED_BYTES (24 * TKM_MIB)

static uint64_t in_mib(uint64_t bytes) {
    return (bytes + TKM_MIB - 1) / TKM_MIB;
}

tkm_status tkm_memory_fit(uint64_t limit, size_t *threads, tkm_error *error) {
    if (limit == 0) return TKM_OK;
    uint64_t fixed = tkm_resident_bytes() + SHARED_BYTES;
    if (limit < fixed + BYTES_PER_THREAD)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "--memory is %" PRIu64 " bytes, but this process and one thread need about "
                        "%" PRIu64 " MiB; give more, as in --memory %" PRIu64 "MiB",
                        limit, in_mib(fixed + BYTES_PER_THREAD),
                        in_mib(fixed + 2 * BYTES_PER_THREAD));
    *threads = TKM_MIN(*threads, (limit - fixed) / BYTES_PER_THREAD);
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
