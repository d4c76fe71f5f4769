#include "corpus/lookahead.h"

enum { FILES_PER_THREAD = 2, RESTING_CHUNKS = 16 };

/* The members of an archive share one decoder. */
static bool has_own_decoder(const tkm_entry *entry) {
    return entry->compression != TKM_PLAIN && !entry->member;
}

tkm_ahead_slot *tkm_lookahead_find(tkm_lookahead *lookahead, const tkm_reading *reading,
                                   size_t current, uint64_t chunk) {
    const tkm_entry *entries = reading->corpus->entries.data;
    if (!has_own_decoder(&entries[current])) return NULL;
    size_t reach = TKM_MIN(reading->settings.threads * FILES_PER_THREAD, TKM_MOST_FILES_AHEAD);
    size_t end = TKM_MIN(current + reach + 1, reading->settings.end.file);
    for (size_t file = current + 1; file < end; file++) {
        if (!has_own_decoder(&entries[file]) || entries[file].file.is_one_shot) continue;
        tkm_ahead_slot *slot = tkm_lookahead_slot(lookahead, file);
        if (slot->is_busy) continue;
        if (slot->file != file) *slot = (tkm_ahead_slot){file};
        if (slot->rests_until <= chunk) return slot;
    }
    return NULL;
}

/* A file that does not open is left to fail in its turn. */
void tkm_lookahead_advance(tkm_lookahead *lookahead, const tkm_reading *reading,
                           tkm_ahead_slot *slot, uint64_t chunk, tkm_claim *workspace) {
    if (!slot->source && tkm_ahead_source_open(reading, slot->file, &lookahead->budget,
                                               &slot->source, NULL) != TKM_OK) {
        tkm_source_free(slot->source);
        slot->source = NULL;
    }
    tkm_ahead_result result =
        slot->source ? tkm_ahead_source_advance(slot->source, workspace) : TKM_AHEAD_OVER;
    if (result == TKM_AHEAD_OVER) slot->rests_until = UINT64_MAX;
    if (result == TKM_AHEAD_NO_ROOM) slot->rests_until = chunk + RESTING_CHUNKS;
}
