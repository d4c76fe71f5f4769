#include "corpus/modes.h"

#include <stdlib.h>

#include "corpus/catalog.h"

void tkm_corpus_take_any_records(tkm_corpus *corpus) {
    corpus->dialect.takes_any_record = true;
    corpus->dialect.unit = TKM_UNIT_LINE;
}

/* A corpus with such an input serves one job only, so no other can see it change. */
tkm_status tkm_corpus_copy_one_shots(const tkm_corpus *corpus, const char *stem, tkm_error *error) {
    for (size_t i = 0; i < corpus->entries.size; i++) {
        tkm_entry *entry = &corpus->entries.data[i];
        if (!entry->file.is_one_shot) continue;
        char *path = tkm_format("%s-%zu", stem, i);
        tkm_arena *arena = (tkm_arena *)&corpus->arena;
        entry->copy = path && !entry->is_spent ? tkm_arena_copy(arena, tkm_bytes_of(path)) : NULL;
        free(path);
        if (!entry->copy && !entry->is_spent) return tkm_fail_memory(error);
    }
    return TKM_OK;
}
