/* Sorting in memory by a 64-bit key. */
#ifndef TKM_PACK_SPILL_KEYED_H
#define TKM_PACK_SPILL_KEYED_H

#include "base/buffer.h"

/* It stands for the item with this number in some other array. */
typedef struct tkm_keyed {
    uint64_t key;
    size_t number;
} tkm_keyed;

typedef TKM_ARRAY(tkm_keyed) tkm_keyed_list;

/* Equal keys keep their order, which qsort() does not promise. `spare` has room for `count`. */
void tkm_keyed_sort(tkm_keyed *items, size_t count, tkm_keyed *spare);

/* The same, with the spare room in the list's own capacity. */
tkm_status tkm_keyed_list_sort(tkm_keyed_list *list, tkm_error *error);

#endif
