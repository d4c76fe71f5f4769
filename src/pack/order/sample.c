#include "pack/order/sample.h"

#include <stdlib.h>

#include "pack/order/order.h"

enum { BIN_BITS = 13, BINS = 1 << BIN_BITS, WRITTEN_AT_ONCE = 8192 };

static uint64_t hash_of(const tkm_hash_filter *filter, const tkm_spilled_document *document) {
    if (filter->hashes_text) return document->entry->columns[TKM_DOCUMENT_HASH];
    return tkm_shuffle_key(filter->salt,
                           document->at.documents - document->stretch->from.documents);
}

typedef struct hash_bin {
    uint64_t weight, lowest, highest;
} hash_bin;

/* Of the hashes within `range`. */
typedef struct hash_histogram {
    const tkm_hash_filter *filter;
    bool counts_tokens;
    hash_bin range;
    unsigned shift;
    hash_bin bins[BINS];
} hash_histogram;

static tkm_status count_hash(void *context, const tkm_spilled_document *document,
                             tkm_error *error) {
    (void)error;
    hash_histogram *self = context;
    uint64_t hash = hash_of(self->filter, document);
    if (hash < self->range.lowest || hash > self->range.highest) return TKM_OK;
    hash_bin *bin = &self->bins[(hash - self->range.lowest) >> self->shift];
    *bin = (hash_bin){bin->weight + (self->counts_tokens ? document->tokens : 1),
                      TKM_MIN(bin->lowest, hash), TKM_MAX(bin->highest, hash)};
    return TKM_OK;
}

/* Each pass narrows the range to the bin in which the goal is reached, until one hash is left. */
static tkm_status narrow(hash_histogram *self, const tkm_spill_stretches *stream, uint64_t goal,
                         tkm_error *error) {
    while (self->range.lowest < self->range.highest) {
        unsigned bits = 64 - (unsigned)__builtin_clzll(self->range.highest - self->range.lowest);
        self->shift = bits > BIN_BITS ? bits - BIN_BITS : 0;
        for (size_t i = 0; i < BINS; i++) self->bins[i] = (hash_bin){0, UINT64_MAX, 0};
        TKM_TRY(tkm_stream_scan(stream, count_hash, self, error));
        size_t bin = 0;
        for (; bin + 1 < BINS && self->bins[bin].weight < goal; bin++)
            goal -= self->bins[bin].weight;
        self->range = self->bins[bin];
    }
    return TKM_OK;
}

tkm_status tkm_hash_filter_fit(tkm_hash_filter *filter, const tkm_spill_stretches *stream,
                               uint64_t goal, bool counts_tokens, tkm_error *error) {
    hash_histogram *histogram = malloc(sizeof *histogram);
    if (!histogram) return tkm_fail_memory(error);
    histogram->filter = filter;
    histogram->counts_tokens = counts_tokens;
    histogram->range = (hash_bin){0, 0, UINT64_MAX};
    tkm_status status = narrow(histogram, stream, goal, error);
    filter->highest = histogram->range.highest;
    free(histogram);
    return status;
}

typedef struct view_writer {
    const tkm_hash_filter *filter;
    tkm_spill *view; /* Its size counts the entries that wait here. */
    tkm_spill_entries waiting;
} view_writer;

static tkm_status write_waiting(view_writer *self, tkm_error *error) {
    size_t count = self->waiting.size;
    self->waiting.size = 0;
    return tkm_spill_write_index(self->view, self->view->size.documents - count, count,
                                 self->waiting.data, error);
}

static tkm_status add_if_taken(void *context, const tkm_spilled_document *document,
                               tkm_error *error) {
    view_writer *self = context;
    bool is_low = hash_of(self->filter, document) <= self->filter->highest;
    if (is_low == self->filter->takes_others) return TKM_OK;
    self->view->size = tkm_spill_plus(self->view->size, (tkm_spill_size){1, document->tokens});
    document->entry->end = self->view->size.tokens;
    TKM_TRY(TKM_PUSH(&self->waiting, error, *document->entry));
    return self->waiting.size == WRITTEN_AT_ONCE ? write_waiting(self, error) : TKM_OK;
}

tkm_status tkm_hash_filter_apply(const tkm_hash_filter *filter, tkm_spill *view,
                                 tkm_spill_stretch *stretch, tkm_error *error) {
    view_writer self = {filter, view};
    tkm_spill_size from = view->size;
    tkm_status status = tkm_stretch_scan(stretch, add_if_taken, &self, error);
    if (status == TKM_OK) status = write_waiting(&self, error);
    free(self.waiting.data);
    *stretch = (tkm_spill_stretch){view, from, view->size};
    return status;
}
