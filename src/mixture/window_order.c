#include "mixture/window_order.h"

#include "mixture/hash.h"

enum { ROUNDS = 8, LEAST_HALF_BITS = 3 };

/* A Feistel network permutes a range of 4^n numbers. Applied until the result is below `count`, it
 * permutes those. */
static uint64_t permute(uint64_t key, uint64_t count, uint64_t place) {
    unsigned bits = LEAST_HALF_BITS;
    while ((count - 1) >> bits >> bits) bits++;
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    do {
        uint64_t left = place >> bits, right = place & mask;
        for (unsigned round = 0; round < ROUNDS; round++) {
            uint64_t next = left ^ (tkm_mixture_hash(key, right * ROUNDS + round) & mask);
            left = right;
            right = next;
        }
        place = left << bits | right;
    } while (place >= count);
    return place;
}

tkm_window_order tkm_window_order_of(uint64_t seed, const char *source) {
    uint64_t key = tkm_mixture_hash(seed, TKM_MIXTURE_WINDOW_KEYS);
    for (; *source; source++) key = tkm_mixture_hash(key, (unsigned char)*source);
    return (tkm_window_order){key};
}

/* The windows that are left of the epoch, once the source has given `rows` in all. */
static uint64_t left_of_epoch(const tkm_window_era *era, uint64_t rows) {
    uint64_t given = rows - era->first, first_epoch = era->added + era->owed;
    if (given <= first_epoch) return first_epoch - given;
    return era->windows - 1 - (given - first_epoch - 1) % era->windows;
}

tkm_status tkm_window_order_grow(tkm_window_order *order, uint64_t first, uint64_t windows,
                                 tkm_error *error) {
    tkm_window_era era = {first, windows, windows};
    if (order->eras.size > 0) {
        const tkm_window_era *last = &order->eras.data[order->eras.size - 1];
        era.added -= last->windows;
        era.owed = left_of_epoch(last, first);
    }
    return TKM_PUSH(&order->eras, error, era);
}

uint64_t tkm_window_order_at(const tkm_window_order *order, uint64_t number) {
    size_t at = order->eras.size - 1;
    while (order->eras.data[at].first > number) at--;
    for (;; at--) {
        const tkm_window_era *era = &order->eras.data[at];
        uint64_t key = tkm_mixture_hash(order->key, at);
        uint64_t place = number - era->first, first_epoch = era->added + era->owed;
        if (place >= first_epoch) {
            place -= first_epoch;
            return permute(tkm_mixture_hash(key, 1 + place / era->windows), era->windows,
                           place % era->windows);
        }
        place = permute(tkm_mixture_hash(key, 0), first_epoch, place);
        if (place < era->added) return era->windows - era->added + place;
        /* An owed window: the one that the era before would have given as this row. */
        number = era->first + place - era->added;
    }
}
