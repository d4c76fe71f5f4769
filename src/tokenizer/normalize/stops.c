#include "tokenizer/normalize/stops.h"

#include "unicode/utf8.h"

enum { LOOKAHEAD = 2 };

static void add_first_byte(tkm_stop_set *set, unsigned byte) {
    set->first_bytes[byte >> 7][byte & 15] |= (uint8_t)(1 << (byte >> 4 & 7));
}

tkm_status tkm_stop_set_start(tkm_stop_set *set, tkm_error *error) {
    for (unsigned byte = 0xF0; byte <= 0xF4; byte++) add_first_byte(set, byte);
    return tkm_isa_select(&set->isa, error);
}

void tkm_stop_set_add(tkm_stop_set *set, uint32_t character) {
    if (character >= TKM_FIRST_PLANE) return;
    char bytes[TKM_UTF8_MAX_SIZE];
    tkm_utf8_encode(character, bytes);
    add_first_byte(set, (unsigned char)bytes[0]);
    set->first_plane[character / 8] |= (uint8_t)(1 << character % 8);
}

static size_t find(const tkm_stop_set *set, tkm_bytes blocks, uint16_t *places) {
#if defined(__x86_64__)
    if (set->isa >= TKM_ISA_AVX2) return tkm_stops_find_avx2(set, blocks, places);
#endif
    size_t count = 0;
    for (size_t i = 0; i < blocks.size; i++) {
        const char *at = blocks.data + i;
        unsigned byte = (unsigned char)*at;
        bool passes = set->first_bytes[byte >> 7][byte & 15] >> (byte >> 4 & 7) & 1;
        if (set->doubled) passes |= (at[0] == set->doubled) & (at[1] == set->doubled);
        if (passes && tkm_stop_is_confirmed(set, at)) places[count++] = (uint16_t)i;
    }
    return count;
}

bool tkm_stops_refill(tkm_stops *stops) {
    tkm_bytes rest = tkm_bytes_slice(stops->text, stops->scanned, stops->text.size);
    if (rest.size == 0) return false;
    stops->window = stops->scanned;
    stops->next = 0;
    if (rest.size >= TKM_STOP_BLOCK + LOOKAHEAD) {
        size_t size = TKM_MIN(rest.size - LOOKAHEAD, TKM_STOP_WINDOW);
        size -= size % TKM_STOP_BLOCK;
        stops->count = find(stops->set, tkm_bytes_slice(rest, 0, size), stops->places);
        stops->scanned += size;
        return true;
    }
    /* The padding is continuation bytes, which are never stops. */
    char tail[2 * TKM_STOP_BLOCK + LOOKAHEAD];
    memset(tail, 0x80, sizeof tail);
    memcpy(tail, rest.data, rest.size);
    size_t size = rest.size > TKM_STOP_BLOCK ? 2 * TKM_STOP_BLOCK : TKM_STOP_BLOCK;
    stops->count = find(stops->set, (tkm_bytes){tail, size}, stops->places);
    stops->scanned += rest.size;
    return true;
}
