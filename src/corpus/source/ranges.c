/* A plain file in a syntax that can be cut from anywhere. The claim only peeks at a few pages to
 * find where its byte range ends; reading the range is parallel. */
#include "corpus/source/source.h"
#include "corpus/source/stream.h"

enum { LOOK_BACK = 1024, FIRST_WINDOW = 8 * 1024, MAX_WINDOW = 1024 * 1024 };

typedef struct range_source {
    tkm_source base;
    tkm_file file;
    tkm_layout layout;
    tkm_block_sums *sums;
    tkm_buffer window;
} range_source;

static tkm_status read_window(range_source *self, uint64_t offset, size_t size, tkm_error *error) {
    self->window.size = 0;
    size = TKM_MIN(size, self->base.entry->file.size - offset);
    TKM_TRY(TKM_RESERVE(&self->window, size, error));
    self->window.size = size;
    return tkm_file_read_at(&self->file, offset, self->window.data, size, error);
}

static tkm_place place_of(const range_source *self, const tkm_claim *claim) {
    return (tkm_place){self->base.file, claim->begin, 1};
}

/* Windows slide rather than grow without end: missing a cut only makes the piece longer. */
static tkm_status find_end(range_source *self, tkm_claim *claim) {
    tkm_error *error = &claim->collector.fault.error;
    uint64_t file_size = self->base.entry->file.size;
    uint64_t first = TKM_MAX(claim->begin, self->layout.body);
    uint64_t from = first + self->base.reading->settings.chunk_size;
    claim->end = file_size;
    for (size_t size = FIRST_WINDOW; from < file_size; size = TKM_MIN(2 * size, MAX_WINDOW)) {
        if (from - first > TKM_MAX_RECORD_BYTES + self->base.reading->settings.chunk_size)
            return tkm_claim_fail_too_large(claim, &self->layout, place_of(self, claim));
        size_t back = TKM_MIN(from - first, LOOK_BACK);
        TKM_TRY(read_window(self, from - back, back + size, error));
        tkm_text_window window = {tkm_buffer_bytes(&self->window), back};
        size_t cut = window.text.size;
        TKM_TRY(self->layout.syntax->find_cut(&self->layout, window, &cut, error));
        if (cut < window.text.size) {
            claim->end = from - back + cut;
            break;
        }
        from += size - LOOK_BACK;
    }
    return TKM_OK;
}

static tkm_status claim_range(tkm_source *source, tkm_claim *claim) {
    claim->begin = source->offset;
    TKM_TRY(find_end((range_source *)source, claim));
    claim->progress = source->offset = claim->end;
    claim->is_last = claim->end == source->entry->file.size;
    return TKM_OK;
}

static tkm_status read_range(range_source *self, tkm_claim *claim, tkm_error *error) {
    size_t size = claim->end - claim->begin;
    TKM_TRY(TKM_RESERVE(&claim->bytes, TKM_PIECE_LEAD + size, error));
    char *data = claim->bytes.data + TKM_PIECE_LEAD;
    TKM_TRY(tkm_file_read_at(&self->file, claim->begin, data, size, error));
    return tkm_block_sums_add(self->sums, claim->begin, (tkm_bytes){data, size}, error);
}

static tkm_status load_range(tkm_source *source, tkm_claim *claim) {
    range_source *self = (range_source *)source;
    tkm_status status = read_range(self, claim, &claim->collector.fault.error);
    if (status == TKM_OK) return tkm_claim_parse(claim, &self->layout, place_of(self, claim));
    tkm_block_sums_abandon(self->sums);
    return status;
}

static void destroy(tkm_source *source) {
    range_source *self = (range_source *)source;
    tkm_file_close(&self->file);
    tkm_block_sums_free(self->sums);
    tkm_buffer_free(&self->window);
}

/* A pass reads up to its end, and looks a little further for the cut. A divider only peeks. */
static tkm_status expect_reads(range_source *self, tkm_error *error) {
    const tkm_source *source = &self->base;
    tkm_corpus_position end = source->reading->settings.end;
    tkm_byte_range range = {source->offset, source->entry->file.size};
    if (source->file == end.file) range.end = end.offset + source->reading->settings.chunk_size;
    return source->reading->sums ? tkm_file_expect(&self->file, &range, 1, error) : TKM_OK;
}

tkm_status tkm_range_source_open(const tkm_reading *reading, tkm_corpus_position start,
                                 tkm_source **out, tkm_error *error) {
    static const tkm_source_ops ops = {claim_range, load_range, destroy};
    const tkm_dialect *dialect = &reading->corpus->dialect;
    const tkm_entry *entry = &reading->corpus->entries.data[start.file];
    if (!tkm_is_stored_as_text(entry, dialect)) return TKM_OK;
    range_source *self = tkm_source_new(sizeof *self, &ops, reading, start, out);
    if (!self) return tkm_fail_memory(error);
    TKM_TRY(tkm_entry_open(entry, &self->file, error));
    TKM_TRY(expect_reads(self, error));
    TKM_TRY(read_window(self, 0, TKM_HEAD_SIZE, error));
    TKM_TRY(tkm_layout_read(&self->layout, dialect, reading->settings.fields, entry,
                            tkm_buffer_bytes(&self->window), error));
    if (!self->layout.syntax->cuts_anywhere) {
        tkm_source_free(*out);
        *out = NULL;
        return TKM_OK;
    }
    if (start.offset > entry->file.size)
        return tkm_fail(error, TKM_ERR_MISMATCH, "%s: is shorter than when the run began",
                        entry->file.path);
    TKM_TRY(tkm_source_allow_cuts(&self->base, &self->layout, error));
    if (!tkm_needs_digest(reading, entry) || start.offset > 0) return TKM_OK;
    return tkm_block_sums_new(entry->file.size, &reading->sums[start.file], &self->sums, error);
}
