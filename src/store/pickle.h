/* Pickle protocols 2 to 5, read as data. Nothing is called: the few globals that torch.save uses
 * for containers and tensors are recognized by name, and their effect is built here. */
#ifndef TKM_STORE_PICKLE_H
#define TKM_STORE_PICKLE_H

#include "base/arena.h"
#include "store/torch_value.h"

/* Start from {arena}. The values lie in the arena and borrow the input. */
typedef struct tkm_pickle {
    tkm_arena *arena;
    tkm_value root;
    size_t size; /* The bytes read so far; in the end, those of the whole pickle. */
    size_t copied;
    TKM_ARRAY(tkm_storage *) storages; /* Those that the pickle names, for the caller to locate. */

    /* What is not plain data becomes a TKM_VALUE_REFUSED and reading goes on, so that
     * tkm_torch_check() can say where it sits. This is the reason for the first. */
    tkm_status refusal_status;
    tkm_error refusal;
} tkm_pickle;

/* Reads the pickle at the start of `input`. The result may have cycles, and its tensors have no
 * data, until tkm_torch_check() accepts it. Call tkm_pickle_free() on failure too. */
tkm_status tkm_pickle_read(tkm_pickle *pickle, tkm_bytes input, tkm_error *error);
void tkm_pickle_free(tkm_pickle *pickle);

/* Says why `value`, of a kind beyond the public ones, cannot be part of the result. */
tkm_status tkm_pickle_reject(const tkm_pickle *pickle, const tkm_value *value, tkm_error *error);

/* Proves that the root is a tree of plain data within the limits, indexes its dicts, and points
 * each tensor into its storage. `is_truncated` says why a storage would lack its bytes. */
tkm_status tkm_torch_check(const tkm_pickle *pickle, bool is_truncated, tkm_error *error);

#endif
