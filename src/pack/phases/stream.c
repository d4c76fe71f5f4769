#include "pack/phases/stream.h"

#include "pack/order/stretch.h"

#include <stdlib.h>

#include "job/slice.h"

enum { SCAN_DOCUMENTS = 64 * 1024 };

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
        stretch.from = tkm_spill_plus(stretch.from, dropped);
        stretch.documents_before += dropped.documents;
        stretch.part_tokens_before += dropped.tokens;
        if (stretch.from.documents < stretch.to.documents) stream->data[kept++] = stretch;
        start = tkm_spill_plus(start, size);
    }
    stream->size = kept;
}

static tkm_status scan_stretch(const tkm_spill_stretch *stretch, tkm_spill_entry *entries,
                               tkm_length_fn visit, void *context, tkm_error *error) {
    for (tkm_spill_size at = stretch->from; at.documents < stretch->to.documents;) {
        size_t count = TKM_MIN(stretch->to.documents - at.documents, (uint64_t)SCAN_DOCUMENTS);
        TKM_TRY(tkm_spill_read_index(stretch->spill, at.documents, count, entries, error));
        for (size_t i = 0; i < count; i++) {
            uint64_t end = TKM_MIN(entries[i].end, stretch->to.tokens);
            if (end < at.tokens) return tkm_spill_fail_damaged(stretch->spill, error);
            TKM_TRY(visit(context, stretch, at, end - at.tokens, error));
            at = (tkm_spill_size){at.documents + 1, end};
        }
    }
    return TKM_OK;
}

tkm_status tkm_stream_scan(const tkm_spill_stretches *stream, tkm_length_fn visit, void *context,
                           tkm_error *error) {
    tkm_spill_entry *entries = malloc(SCAN_DOCUMENTS * sizeof *entries);
    tkm_status status = entries ? TKM_OK : tkm_fail_memory(error);
    for (size_t i = 0; i < stream->size && status == TKM_OK; i++)
        status = scan_stretch(&stream->data[i], entries, visit, context, error);
    free(entries);
    return status;
}
