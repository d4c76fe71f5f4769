/* Keeping a run within --memory. A `limit` of 0 is none. */
#ifndef TKM_PACK_MEMORY_H
#define TKM_PACK_MEMORY_H

#include "base/error.h"

/* Lowers `*threads` to as many as fit beside what the process holds now. */
tkm_status tkm_memory_fit(uint64_t limit, size_t *threads, tkm_error *error);

/* TKM_ERR_MEMORY if the process holds more than `limit`. */
tkm_status tkm_memory_check(uint64_t limit, tkm_error *error);

#endif
