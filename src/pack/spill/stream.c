#include "pack/spill/stream.h"

#include <stdlib.h>

enum { SCAN_DOCUMENTS = 8192 };

tkm_status tkm_stretch_keep_before(tkm_spill_stretch *stretch, uint64_t tokens, tkm_error *error) {
    if (tokens == 0) stretch->to = stretch->from;
    /* The first document begins before the goal, so the search is among the starts of the rest. */
    for (uint64_t low = stretch->from.documents + 1; low < stretch->to.documents;) {
        uint64_t middle = low + (stretch->to.documents - low) / 2, start = 0;
        TKM_TRY(tkm_spill_start(stretch->spill, middle, &start, error));
        if (start < stretch->from.tokens + tokens)
            low = middle + 1;
        else
            stretch->to = (tkm_spill_size){middle, start};
    }
    return TKM_OK;
}

tkm_status tkm_stretch_shorten(tkm_spill_stretch *stretch, uint64_t tokens, tkm_error *error) {
    if (tokens >= tkm_stretch_size(stretch).tokens) return TKM_OK;
    return tkm_stretch_keep_before(stretch, tokens, error);
}

static void drop_start(tkm_spill_stretch *stretch, tkm_spill_size dropped) {
    stretch->from = tkm_spill_plus(stretch->from, dropped);
    stretch->documents_before += dropped.documents;
    stretch->part_tokens_before += dropped.tokens;
}

/* Where a stretch's document with this number begins; past the last, where the stretch ends. */
static tkm_status find_start(const tkm_spill_stretch *stretch, uint64_t number, tkm_spill_size *at,
                             tkm_error *error) {
    *at = number == 0 ? stretch->from : stretch->to;
    if (number == 0 || number >= tkm_stretch_size(stretch).documents) return TKM_OK;
    at->documents = stretch->from.documents + number;
    return tkm_spill_start(stretch->spill, at->documents, &at->tokens, error);
}

tkm_status tkm_stretch_narrow(tkm_spill_stretch *stretch, uint64_t first, uint64_t count,
                              tkm_error *error) {
    tkm_spill_size at;
    TKM_TRY(find_start(stretch, first, &at, error));
    drop_start(stretch, tkm_spill_minus(at, stretch->from));
    TKM_TRY(find_start(stretch, count, &at, error));
    stretch->to = at;
    return TKM_OK;
}

uint64_t tkm_stream_bytes(const tkm_spill_stretches *stream) {
    return stream->size > 0 ? tkm_spill_bytes(tkm_stream_size(stream), stream->data->spill->width)
                            : 0;
}

tkm_spill_size tkm_stream_size(const tkm_spill_stretches *stream) {
    tkm_spill_size size = {0};
    for (size_t i = 0; i < stream->size; i++)
        size = tkm_spill_plus(size, tkm_stretch_size(&stream->data[i]));
    return size;
}

tkm_status tkm_stream_find(const tkm_spill_stretches *stream, uint64_t token, tkm_spill_size *at,
                           tkm_error *error) {
    *at = (tkm_spill_size){0};
    for (size_t i = 0; i < stream->size && at->tokens < token; i++) {
        tkm_spill_stretch passed = stream->data[i];
        TKM_TRY(tkm_stretch_shorten(&passed, token - at->tokens, error));
        *at = tkm_spill_plus(*at, tkm_stretch_size(&passed));
    }
    return TKM_OK;
}

/* How much of a stretch that starts at `start` lies before `place`. */
static tkm_spill_size part_before(tkm_spill_size place, tkm_spill_size start, tkm_spill_size size) {
    return (tkm_spill_size){
        TKM_MIN(place.documents - TKM_MIN(place.documents, start.documents), size.documents),
        TKM_MIN(place.tokens - TKM_MIN(place.tokens, start.tokens), size.tokens)};
}

void tkm_stream_trim(tkm_spill_stretches *stream, tkm_spill_size from, tkm_spill_size to) {
    size_t kept = 0;
    tkm_spill_size start = {0};
    for (size_t i = 0; i < stream->size; i++) {
        tkm_spill_stretch stretch = stream->data[i];
        tkm_spill_size size = tkm_stretch_size(&stretch), dropped = part_before(from, start, size);
        stretch.to = tkm_spill_plus(stretch.from, part_before(to, start, size));
        drop_start(&stretch, dropped);
        if (stretch.from.documents < stretch.to.documents) stream->data[kept++] = stretch;
        start = tkm_spill_plus(start, size);
    }
    stream->size = kept;
}

static tkm_status scan(const tkm_spill_stretch *stretch, tkm_spill_entry *entries,
                       tkm_spilled_document_fn visit, void *context, tkm_error *error) {
    const tkm_spill *spill = stretch->spill;
    for (tkm_spill_size at = stretch->from; at.documents < stretch->to.documents;) {
        size_t count = TKM_MIN(stretch->to.documents - at.documents, (uint64_t)SCAN_DOCUMENTS);
        TKM_TRY(tkm_spill_read_index(spill, at.documents, count, entries, error));
        for (tkm_spill_entry *entry = entries; entry < entries + count; entry++) {
            uint64_t end = TKM_MIN(entry->end, stretch->to.tokens);
            if (end < at.tokens) return tkm_spill_fail_damaged(spill, error);
            uint64_t *base_end = &entry->columns[TKM_BASE_END];
            *base_end = spill->base ? *base_end - (entry->end - end) : end;
            TKM_TRY(visit(context, &(tkm_spilled_document){stretch, at, end - at.tokens, entry},
                          error));
            at = (tkm_spill_size){at.documents + 1, end};
        }
    }
    return TKM_OK;
}

tkm_status tkm_stretch_scan(const tkm_spill_stretch *stretch, tkm_spilled_document_fn visit,
                            void *context, tkm_error *error) {
    size_t count = TKM_MIN(tkm_stretch_size(stretch).documents + 1, (uint64_t)SCAN_DOCUMENTS);
    tkm_spill_entry *entries = malloc(count * sizeof *entries);
    tkm_status status =
        entries ? scan(stretch, entries, visit, context, error) : tkm_fail_memory(error);
    free(entries);
    return status;
}

tkm_status tkm_stream_scan(const tkm_spill_stretches *stream, tkm_spilled_document_fn visit,
                           void *context, tkm_error *error) {
    for (size_t i = 0; i < stream->size; i++)
        TKM_TRY(tkm_stretch_scan(&stream->data[i], visit, context, error));
    return TKM_OK;
}
