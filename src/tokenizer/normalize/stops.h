/* Finding the few characters that a step has to look at, its stops, without decoding the others.
 * First bytes are sifted many at a time; those that pass are decoded and tested in a bitmap. */
#ifndef TKM_TOKENIZER_NORMALIZE_STOPS_H
#define TKM_TOKENIZER_NORMALIZE_STOPS_H

#include "base/cpu.h"

enum { TKM_FIRST_PLANE = 0x10000, TKM_STOP_BLOCK = 64, TKM_STOP_WINDOW = 2048 };

/* Start from {0}. Characters past the first plane are always stops. */
typedef struct tkm_stop_set {
    tkm_isa isa;
    char doubled;               /* Unless 0, this ASCII byte is a stop where another one follows. */
    uint8_t first_bytes[2][16]; /* By top bit and low nibble; the bit is the three between. */
    uint8_t first_plane[TKM_FIRST_PLANE / 8];
} tkm_stop_set;

tkm_status tkm_stop_set_start(tkm_stop_set *set, tkm_error *error);
void tkm_stop_set_add(tkm_stop_set *set, uint32_t character);

/* A pass over one text. */
typedef struct tkm_stops {
    const tkm_stop_set *set;
    tkm_bytes text;
    size_t window, scanned; /* `places` count from `window`. */
    size_t next, count;
    uint16_t places[TKM_STOP_WINDOW + TKM_STOP_BLOCK];
} tkm_stops;

static inline void tkm_stops_start(tkm_stops *stops, const tkm_stop_set *set, tkm_bytes text) {
    stops->set = set;
    stops->text = text;
    stops->window = stops->scanned = stops->next = stops->count = 0;
}

/* Scans the next window; false at the end of the text. */
bool tkm_stops_refill(tkm_stops *stops);

/* Hands out each stop once, and passes over those before `from`. `text.size` after the last. */
TKM_ALWAYS_INLINE size_t tkm_stops_next(tkm_stops *stops, size_t from) {
    do {
        while (stops->next < stops->count) {
            size_t offset = stops->window + stops->places[stops->next++];
            if (offset >= from) return offset;
        }
    } while (tkm_stops_refill(stops));
    return stops->text.size;
}

/* The kernels take whole blocks, read two bytes past them, and return the number of places. */
size_t tkm_stops_find_avx2(const tkm_stop_set *set, tkm_bytes blocks, uint16_t *places);

/* For a character whose first byte passed. It has no branch, since none could be predicted. */
TKM_ALWAYS_INLINE bool tkm_stop_is_confirmed(const tkm_stop_set *set, const char *character) {
    const unsigned char *at = (const unsigned char *)character;
    unsigned of_three = (at[0] & 0x1FU) << 12 | (at[1] & 0x3FU) << 6 | (at[2] & 0x3FU);
    unsigned value = (of_three >> (at[0] < 0xE0) * 6) & 0xFFFF;
    return (at[0] < 0x80) | (at[0] >= 0xF0) | (set->first_plane[value / 8] >> value % 8 & 1);
}

#endif
