/* Text that must be read in order: compressed, recoded, piped, or in a syntax with state. The claim
 * decodes and cuts; parsing is parallel. */
#include "corpus/source/source.h"
#include "corpus/source/stream.h"
#include "corpus/text/lines.h"

/* How far past the chunk size a cut is sought at first. */
enum { FIRST_MARGIN = 16 * 1024 };

/* So that a small compressed file cannot take the memory of the largest record. Real text shrinks
 * to a third or a tenth, and this compares one record with all of the file that has been read. */
enum { UNQUESTIONED_MIB = 64, MOST_EXPANSION = 100 };

typedef struct stream_source {
    tkm_source base;
    tkm_stream *stream;
    tkm_digester *digester;
    tkm_layout layout; /* The first claim reads it. */
    tkm_buffer header; /* The layout's, which must outlast the first claim. */
    tkm_line_counter lines;
    uint64_t sought;       /* The bytes that were passed without counting their lines. */
    uint64_t commas;       /* Those before the next claim, where the layout counts items. */
    bool has_passed_items; /* The reading began inside such an array, after so many unknown. */
} stream_source;

static tkm_place place_of(const stream_source *self, uint64_t line) {
    return (tkm_place){self->base.file, self->sought, line};
}

static tkm_bytes text_of(const tkm_claim *claim) {
    return (tkm_bytes){claim->bytes.data + TKM_PIECE_LEAD, claim->bytes.size - TKM_PIECE_LEAD};
}

/* Reads until the claim's text has `size` bytes, or the file is over. */
static tkm_status fill(stream_source *self, tkm_claim *claim, size_t size) {
    size_t missing = size - TKM_MIN(size, text_of(claim).size);
    tkm_status status =
        tkm_stream_read(self->stream, &claim->bytes, missing, &claim->collector.fault.error);
    /* A failed read names the file already. */
    if (status == TKM_OK || status == TKM_ERR_IO) return status;
    tkm_line_counter_add(&self->lines, text_of(claim));
    return tkm_collector_fail(&claim->collector, place_of(self, self->lines.count + 1), status);
}

/* Takes the first `size` bytes of the claim's text, and leaves the rest to be read again. */
static tkm_status take(stream_source *self, tkm_claim *claim, size_t size) {
    tkm_bytes text = text_of(claim);
    tkm_line_counter_add(&self->lines, tkm_bytes_slice(text, 0, size));
    claim->bytes.size = TKM_PIECE_LEAD;
    return tkm_stream_unread(self->stream, tkm_bytes_slice(text, size, text.size),
                             &claim->collector.fault.error);
}

/* Reads the layout, then passes the header and whatever an earlier run has read. */
static tkm_status start(stream_source *self, tkm_claim *claim) {
    tkm_source *source = &self->base;
    tkm_error *error = &claim->collector.fault.error;
    TKM_TRY(fill(self, claim, TKM_HEAD_SIZE));
    tkm_bytes head = text_of(claim);
    head.size = TKM_MIN(head.size, TKM_HEAD_SIZE);
    TKM_TRY(tkm_layout_read(&self->layout, &source->reading->corpus->dialect,
                            source->reading->settings.fields, source->entry, head, error));
    tkm_bytes *header = &self->layout.header;
    TKM_TRY(tkm_buffer_append(&self->header, header->data, header->size, error));
    header->data = self->header.data;
    TKM_TRY(tkm_source_allow_cuts(source, &self->layout, error));
    TKM_TRY(take(self, claim, 0));

    self->has_passed_items = self->layout.counts_items && source->offset > self->layout.body;
    source->offset = TKM_MAX(source->offset, self->layout.body);
    if (self->sought > 0) {
        self->sought = source->offset;
        return tkm_stream_seek(self->stream, self->sought, error);
    }
    for (uint64_t left = source->offset; left > 0;) {
        size_t size = TKM_MIN(left, TKM_MIB);
        TKM_TRY(fill(self, claim, size));
        if (text_of(claim).size < size)
            return tkm_fail(error, TKM_ERR_MISMATCH, "%s: is shorter than when the run began",
                            source->entry->file.path);
        TKM_TRY(take(self, claim, size));
        left -= size;
    }
    return TKM_OK;
}

static tkm_status check_expansion(const stream_source *self, tkm_claim *claim, size_t record_size) {
    if (record_size < UNQUESTIONED_MIB * TKM_MIB ||
        record_size / MOST_EXPANSION <= tkm_stream_stored_size(self->stream))
        return TKM_OK;
    tkm_error_format(&claim->collector.fault.error,
                     "a record at or after this line expands past %d MiB and %d times its "
                     "compressed size; if it is real text, unpack the file first",
                     UNQUESTIONED_MIB, MOST_EXPANSION);
    return tkm_collector_fail(&claim->collector, place_of(self, self->lines.count + 1),
                              TKM_ERR_LIMIT);
}

/* Each try searches from the start, so the margin doubles to keep the time linear. */
static tkm_status find_end(stream_source *self, tkm_claim *claim, size_t *cut, uint64_t *commas) {
    size_t from = self->base.reading->settings.chunk_size;
    for (size_t margin = TKM_MIN(FIRST_MARGIN, 16 * from);; margin *= 2) {
        margin = TKM_MIN(margin, TKM_MAX_RECORD_BYTES);
        TKM_TRY(fill(self, claim, from + margin));
        tkm_text_window window = {text_of(claim), from, claim->begin == self->layout.body, commas};
        *cut = window.text.size;
        if (window.text.size > from)
            TKM_TRY(self->layout.syntax->find_cut(&self->layout, window, cut,
                                                  &claim->collector.fault.error));
        claim->is_last = *cut == window.text.size && *cut < from + margin;
        if (claim->is_last || *cut < window.text.size) return TKM_OK;
        TKM_TRY(check_expansion(self, claim, margin));
        if (margin == TKM_MAX_RECORD_BYTES)
            return tkm_claim_fail_too_large(claim, &self->layout,
                                            place_of(self, self->lines.count + 1));
    }
}

static tkm_status claim_text(tkm_source *source, tkm_claim *claim) {
    stream_source *self = (stream_source *)source;
    TKM_TRY(TKM_RESERVE(&claim->bytes, TKM_PIECE_LEAD, &claim->collector.fault.error));
    claim->bytes.size = TKM_PIECE_LEAD;
    if (!self->layout.syntax) TKM_TRY(start(self, claim));
    claim->begin = source->offset;
    uint64_t lines_before = self->lines.count, commas = 0;
    claim->first_line = (self->layout.counts_items ? self->commas : lines_before) + 1;
    size_t size;
    TKM_TRY(find_end(self, claim, &size, &commas));
    TKM_TRY(take(self, claim, size));
    self->commas += commas;
    claim->line_ends = self->lines.count - lines_before;
    claim->counted_size = size;
    claim->end = source->offset += size;
    claim->progress = tkm_stream_stored_size(self->stream);
    if (!claim->is_last) return TKM_OK;

    if (self->digester)
        source->reading->sums[source->file] =
            (tkm_file_sum){tkm_digester_finish(self->digester), claim->progress, true};
    /* Readers keep the source for a while, and its window may be large. */
    tkm_stream_free(self->stream);
    self->stream = NULL;
    return TKM_OK;
}

static tkm_status load_text(tkm_source *source, tkm_claim *claim) {
    const stream_source *self = (stream_source *)source;
    /* After a seek the lines before the claim are not known, so it counts from its own start. */
    tkm_place place = self->sought > 0 || self->has_passed_items
                          ? (tkm_place){source->file, claim->begin, 1}
                          : (tkm_place){source->file, 0, claim->first_line};
    if (self->layout.counts_items) return tkm_claim_parse(claim, &self->layout, place);
    /* The end of a task may have cut the claim short. */
    tkm_bytes text = {claim->bytes.data + TKM_PIECE_LEAD, claim->end - claim->begin};
    if (text.size != claim->counted_size) claim->line_ends = tkm_count_line_ends(text);
    TKM_TRY(tkm_claim_parse(claim, &self->layout, place));
    claim->collector.end_line = place.number - 1 + claim->line_ends;
    return TKM_OK;
}

static void destroy(tkm_source *source) {
    stream_source *self = (stream_source *)source;
    tkm_stream_free(self->stream);
    tkm_digester_free(self->digester);
    tkm_buffer_free(&self->header);
}

tkm_status tkm_stream_source_open(const tkm_reading *reading, tkm_corpus_position start,
                                  tkm_source **out, tkm_error *error) {
    static const tkm_source_ops ops = {claim_text, load_text, destroy};
    stream_source *self = tkm_source_new(sizeof *self, &ops, reading, start, out);
    if (!self) return tkm_fail_memory(error);
    const tkm_dialect *dialect = &reading->corpus->dialect;
    if (tkm_is_stored_as_text(self->base.entry, dialect) &&
        !tkm_is_separated_text(self->base.entry, dialect))
        self->sought = start.offset;
    if (tkm_needs_digest(reading, self->base.entry) && self->sought == 0)
        TKM_TRY(tkm_digester_new(&self->digester, error));
    return tkm_stream_open(self->base.entry, dialect, self->digester, reading->archive,
                           &self->stream, error);
}

uint64_t tkm_stream_source_memory(const tkm_source *source) {
    const tkm_stream *stream = ((const stream_source *)source)->stream;
    return stream ? tkm_stream_memory(stream) : 0;
}
