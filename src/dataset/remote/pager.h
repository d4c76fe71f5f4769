/* The files of a dataset at an address, as if they were mapped.
 *
 * Each file gets a range of addresses with no memory behind it. tkm_paged() fills a part from the
 * disk cache or the store, so the code that reads local mappings serves here too. What was never
 * filled cannot be read at all: a forgotten call crashes, and never gives wrong ids.
 *
 * If a fetch fails, the part reads as zeros, and tkm_pager_leave() reports the failure in place of
 * whatever was made of them. The inline functions do nothing for a NULL pager. */
#ifndef TKM_DATASET_REMOTE_PAGER_H
#define TKM_DATASET_REMOTE_PAGER_H

#include "base/error.h"

typedef struct tkm_pager tkm_pager;

/* Notes the version of the file `manifest` in `folder`. No other file is read once that changes. */
tkm_status tkm_pager_new(const char *folder, const char *manifest, tkm_pager **out,
                         tkm_error *error);
void tkm_pager_free(tkm_pager *pager);

/* Says how large the dataset is. Those that fit in the cache together are fetched in large parts.
 */
void tkm_pager_expect(tkm_pager *pager, uint64_t bytes);

/* Asks the store nothing. A name gives the same range each time, until the pager is freed. The
 * size and the digest are the manifest's. */
tkm_status tkm_pager_map(tkm_pager *pager, const char *name, uint64_t size, tkm_bytes digest,
                         tkm_bytes *out, tkm_error *error);

/* Fills a whole file that was mapped, for as long as the pager lives. */
tkm_status tkm_pager_keep(tkm_pager *pager, tkm_bytes file, tkm_error *error);

/* Fills a part of one file. Unless `are_values`, it is an index or a header, which says nothing of
 * what will be read next. */
void tkm_pager_load(tkm_pager *pager, const char *data, size_t size, bool are_values);

/* Points `*values` at a copy that lasts until this thread's next call. */
tkm_status tkm_pager_copy_out(tkm_pager *pager, const void **values, size_t size, tkm_error *error);

void tkm_pager_lock(tkm_pager *pager);
tkm_status tkm_pager_failure(const tkm_pager *pager, tkm_error *error);
tkm_status tkm_pager_unlock(tkm_pager *pager, tkm_error *error);

static inline const char *tkm_paged(tkm_pager *pager, const char *data, size_t size) {
    if (TKM_UNLIKELY(pager)) tkm_pager_load(pager, data, size, false);
    return data;
}

/* What is filled between these two stays until the second. One thread is inside at a time, and may
 * enter again. Leaving returns `status`, unless a fetch has failed. */
static inline void tkm_pager_enter(tkm_pager *pager) {
    if (TKM_UNLIKELY(pager)) tkm_pager_lock(pager);
}

static inline tkm_status tkm_pager_leave(tkm_pager *pager, tkm_status status, tkm_error *error) {
    tkm_status failure = TKM_UNLIKELY(pager) ? tkm_pager_unlock(pager, error) : TKM_OK;
    return failure != TKM_OK ? failure : status;
}

/* Whether a fetch has failed since entering. */
static inline tkm_status tkm_pager_check(const tkm_pager *pager, tkm_error *error) {
    return pager ? tkm_pager_failure(pager, error) : TKM_OK;
}

#endif
