/* Hints to the system's cache of files. They promise nothing, and report no errors. */
#ifndef TKM_BASE_PAGE_CACHE_H
#define TKM_BASE_PAGE_CACHE_H

#include "base/file.h"

/* Starts the disk early, so that a later tkm_file_sync() has little left to wait for. */
void tkm_file_start_writeback(const tkm_file *file, uint64_t offset, uint64_t size);

/* Starts reading a range into the cache, so that scattered reads of it will not wait. */
void tkm_file_read_ahead(const tkm_file *file, uint64_t offset, uint64_t size);

/* Frees the cache's copy of a file that is on the disk and will not be read again, on several
 * threads. Removing the file would do that too, but on one. */
void tkm_file_drop_cached(const tkm_file *file, size_t threads);

/* The machine's memory, within the container's limit. The cache has to fit in it. */
uint64_t tkm_memory_size(void);

#endif
