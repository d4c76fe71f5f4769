/* NumPy's default_rng(seed).permutation(count), by which `datasets` makes its random splits. */
#ifndef TKM_PACK_ORDER_PERMUTATION_H
#define TKM_PACK_ORDER_PERMUTATION_H

#include "base/error.h"

/* `(*ranks)[i]` is the place of i in the permutation. The caller frees it. */
tkm_status tkm_permutation_ranks(uint64_t seed, uint64_t count, uint32_t **ranks, tkm_error *error);

#endif
