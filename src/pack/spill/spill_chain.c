#include "pack/spill/spill_chain.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/arena.h"

/* With this many regions open, those that nobody is reading are closed. */
enum { MAX_OPEN_REGIONS = 32 };

typedef struct region {
    const char *stem;
    tkm_spill_size from;       /* In its files. */
    tkm_spill_size start, end; /* In the chain. */
    tkm_spill files;
    size_t readers;
    uint64_t lines_before; /* See tkm_spill_chain_renumber(). */
} region;

struct tkm_spill_chain {
    tkm_arena stems;
    TKM_ARRAY(region) regions;
    pthread_mutex_t lock;
    size_t open_regions;
};

tkm_status tkm_spill_chain_add(tkm_spill *spill, const char *stem, tkm_spill_size from,
                               tkm_spill_size to, tkm_error *error) {
    if (!spill->chain) {
        spill->chain = malloc(sizeof *spill->chain);
        if (!spill->chain) return tkm_fail_memory(error);
        *spill->chain = (tkm_spill_chain){.lock = PTHREAD_MUTEX_INITIALIZER};
    }
    region next = {tkm_arena_copy(&spill->chain->stems, tkm_bytes_of(stem)), from, spill->size,
                   tkm_spill_plus(spill->size, tkm_spill_minus(to, from)),
                   .files = {spill->width, spill->columns, to}};
    if (!next.stem) return tkm_fail_memory(error);
    TKM_TRY(TKM_PUSH(&spill->chain->regions, error, next));
    spill->size = next.end;
    return TKM_OK;
}

void tkm_spill_chain_renumber(tkm_spill *spill, uint64_t lines_before) {
    spill->chain->regions.data[spill->chain->regions.size - 1].lines_before = lines_before;
}

static void close_idle(tkm_spill_chain *self) {
    for (size_t i = 0; i < self->regions.size; i++) {
        region *idle = &self->regions.data[i];
        if (idle->readers > 0 || !idle->files.ids.path) continue;
        tkm_spill_close(&idle->files);
        self->open_regions--;
    }
}

void tkm_spill_chain_free(tkm_spill_chain *chain) {
    if (!chain) return;
    close_idle(chain);
    pthread_mutex_destroy(&chain->lock);
    tkm_arena_free(&chain->stems);
    free(chain->regions.data);
    free(chain);
}

static tkm_status enter(tkm_spill_chain *self, region *wanted, tkm_error *error) {
    tkm_status status = TKM_OK;
    pthread_mutex_lock(&self->lock);
    if (!wanted->files.ids.path) {
        if (self->open_regions >= MAX_OPEN_REGIONS) close_idle(self);
        status = tkm_spill_open_to_read(&wanted->files, wanted->stem, error);
        self->open_regions += status == TKM_OK;
    }
    wanted->readers += status == TKM_OK;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static void leave(tkm_spill_chain *self, region *used) {
    pthread_mutex_lock(&self->lock);
    used->readers--;
    pthread_mutex_unlock(&self->lock);
}

/* The region that holds the token, or the end of the document, with this number. */
static region *find(const tkm_spill_chain *self, bool is_token, uint64_t number) {
    size_t low = 0, high = self->regions.size - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        tkm_spill_size end = self->regions.data[middle].end;
        if ((is_token ? end.tokens : end.documents) > number)
            high = middle;
        else
            low = middle + 1;
    }
    return &self->regions.data[low];
}

tkm_status tkm_spill_chain_read_index(tkm_spill_chain *chain, uint64_t first, size_t count,
                                      tkm_spill_entry *entries, tkm_error *error) {
    for (uint64_t at = first, end = first + count; at < end;) {
        region *in = find(chain, false, at);
        size_t taken = TKM_MIN(end, in->end.documents) - at;
        TKM_TRY(enter(chain, in, error));
        tkm_status status = tkm_spill_read_index(
            &in->files, at - in->start.documents + in->from.documents, taken, entries, error);
        leave(chain, in);
        TKM_TRY(status);
        for (size_t i = 0; i < taken; i++) {
            entries[i].end += in->start.tokens - in->from.tokens;
            uint64_t *record = &entries[i].columns[TKM_DOCUMENT_RECORD];
            *record = tkm_record_number_resolve(*record, in->lines_before);
        }
        entries += taken;
        at += taken;
    }
    return TKM_OK;
}

tkm_status tkm_spill_chain_read_ids(tkm_spill_chain *chain, uint64_t first, size_t count, char *ids,
                                    tkm_error *error) {
    for (uint64_t at = first, end = first + count; at < end;) {
        region *in = find(chain, true, at);
        size_t taken = TKM_MIN(end, in->end.tokens) - at;
        TKM_TRY(enter(chain, in, error));
        tkm_status status = tkm_spill_read_ids(&in->files, at - in->start.tokens + in->from.tokens,
                                               taken, ids, error);
        leave(chain, in);
        TKM_TRY(status);
        ids += taken * in->files.width;
        at += taken;
    }
    return TKM_OK;
}
