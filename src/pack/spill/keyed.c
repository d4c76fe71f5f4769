#include "pack/spill/keyed.h"

static void merge(const tkm_keyed *from, size_t middle, size_t count, tkm_keyed *to) {
    for (size_t left = 0, right = middle, i = 0; i < count; i++) {
        bool takes_right = left == middle || (right < count && from[right].key < from[left].key);
        to[i] = from[takes_right ? right : left];
        right += takes_right;
        left += !takes_right;
    }
}

void tkm_keyed_sort(tkm_keyed *items, size_t count, tkm_keyed *spare) {
    tkm_keyed *from = items, *to = spare;
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t at = 0; at < count; at += 2 * run)
            merge(from + at, TKM_MIN(run, count - at), TKM_MIN(2 * run, count - at), to + at);
        tkm_keyed *merged = to;
        to = from;
        from = merged;
    }
    if (from != items) memcpy(items, from, count * sizeof *items);
}

tkm_status tkm_keyed_list_sort(tkm_keyed_list *list, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(list, list->size, error));
    tkm_keyed_sort(list->data, list->size, list->data + list->size);
    return TKM_OK;
}
