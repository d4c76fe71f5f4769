/* Documents that the caller hands over, through a callback or Arrow's C stream interface. The claim
 * copies them, each behind its length, and those bytes are what the digest covers. */
#include "base/file.h"
#include "columnar/arrow_c.h"
#include "corpus/source/source.h"

#define NULL_LENGTH UINT64_MAX
#define NOT_A_STRING_LENGTH (UINT64_MAX - 1)

enum { ARROW_ROWS_AT_ONCE = 1024 };

typedef struct arrow_reader {
    struct ArrowArrayStream *stream;
    const char *field;
    bool gives_records;
    struct ArrowSchema schema;
    struct ArrowArray array;
    size_t next_row, next_cell;
    tkm_cell_list cells;
    tkm_record_shape shape;
    tkm_buffer records;
} arrow_reader;

typedef struct callback_source {
    tkm_source base;
    tkm_document_fn next;
    void *context;
    tkm_digester *digester;
    uint64_t size;
    const char *text_field; /* Unless NULL, each document is a JSON object with its text there. */
    arrow_reader arrow;
    tkm_file copy; /* Each claim as a copied_claim and its bytes. */
    uint64_t copied;
} callback_source;

typedef struct copied_claim {
    uint64_t size, end, is_last;
} copied_claim;

static tkm_status check_arrow(const arrow_reader *reader, int code, tkm_error *error) {
    if (code == 0) return TKM_OK;
    const char *cause = reader->stream->get_last_error(reader->stream);
    return tkm_fail(error, TKM_ERR_IO, "the Arrow stream failed: %s",
                    cause ? cause : strerror(code));
}

/* Leaves no cells at the end of the stream. */
static tkm_status refill_cells(arrow_reader *reader, tkm_error *error) {
    struct ArrowArrayStream *stream = reader->stream;
    struct ArrowArray *array = &reader->array;
    reader->cells.size = reader->next_cell = 0;
    if (!reader->schema.release) {
        TKM_TRY(check_arrow(reader, stream->get_schema(stream, &reader->schema), error));
        TKM_TRY(reader->gives_records
                    ? tkm_arrow_c_shape(&reader->schema, reader->field, &reader->shape, error)
                    : tkm_arrow_c_cells(&reader->schema, NULL, reader->field, 0, 0, &reader->cells,
                                        &reader->records, error));
    }
    while (reader->next_row == (size_t)array->length) {
        if (array->release) array->release(array);
        *array = (struct ArrowArray){0};
        reader->next_row = 0;
        TKM_TRY(check_arrow(reader, stream->get_next(stream, array), error));
        if (!array->release) return TKM_OK;
    }
    size_t first = reader->next_row;
    size_t count = TKM_MIN((size_t)array->length - first, ARROW_ROWS_AT_ONCE);
    reader->next_row += count;
    if (!reader->gives_records)
        return tkm_arrow_c_cells(&reader->schema, array, reader->field, first, count,
                                 &reader->cells, &reader->records, error);
    tkm_record_writer writer = tkm_records_begin(&reader->records, &reader->cells, error);
    return tkm_arrow_c_records(&reader->shape, &reader->schema, array, first, count, &writer);
}

static tkm_status next_arrow_cell(void *context, tkm_bytes *text, bool *found, tkm_error *error) {
    arrow_reader *reader = context;
    if (reader->next_cell == reader->cells.size) TKM_TRY(refill_cells(reader, error));
    *found = reader->next_cell < reader->cells.size;
    if (*found) *text = reader->cells.data[reader->next_cell++];
    return TKM_OK;
}

static tkm_status copy_next(callback_source *self, tkm_claim *claim, tkm_error *error) {
    tkm_bytes text = {0};
    bool found = true;
    TKM_TRY(self->next(self->context, &text, &found, error));
    claim->is_last = !found;
    if (!found) return TKM_OK;
    uint64_t length = text.data ? text.size : NULL_LENGTH;
    if (self->arrow.stream && !text.data && text.size) length = NOT_A_STRING_LENGTH;
    TKM_TRY(tkm_buffer_append(&claim->bytes, &length, sizeof length, error));
    TKM_TRY(tkm_buffer_append(&claim->bytes, text.data, text.data ? text.size : 0, error));
    self->base.offset++;
    return TKM_OK;
}

static tkm_status save_claim(callback_source *self, const tkm_claim *claim, tkm_error *error) {
    copied_claim head = {claim->bytes.size, self->base.offset, claim->is_last};
    TKM_TRY(tkm_file_write_at(&self->copy, self->copied, &head, sizeof head, error));
    self->copied += sizeof head + head.size;
    return tkm_file_write_at(&self->copy, self->copied - head.size, claim->bytes.data, head.size,
                             error);
}

static tkm_status restore_claim(callback_source *self, tkm_claim *claim, tkm_error *error) {
    copied_claim head;
    TKM_TRY(tkm_file_read_at(&self->copy, self->copied, &head, sizeof head, error));
    TKM_TRY(TKM_RESERVE(&claim->bytes, head.size, error));
    self->copied += sizeof head + head.size;
    self->base.offset = head.end;
    claim->is_last = head.is_last;
    claim->bytes.size = head.size;
    return tkm_file_read_at(&self->copy, self->copied - head.size, claim->bytes.data, head.size,
                            error);
}

static tkm_status fill_claim(callback_source *self, tkm_claim *claim, tkm_error *error) {
    if (self->base.entry->reads_copy) return restore_claim(self, claim, error);
    while (!claim->is_last && claim->bytes.size < self->base.reading->settings.chunk_size)
        TKM_TRY(copy_next(self, claim, error));
    return self->copy.path ? save_claim(self, claim, error) : TKM_OK;
}

static tkm_status claim_documents(tkm_source *source, tkm_claim *claim) {
    callback_source *self = (callback_source *)source;
    claim->begin = source->offset;
    tkm_error_format(&claim->collector.fault.error, "the callback failed");
    tkm_status status = fill_claim(self, claim, &claim->collector.fault.error);
    if (status != TKM_OK)
        return tkm_collector_fail(&claim->collector,
                                  (tkm_place){source->file, 0, source->offset + 1}, status);
    claim->end = source->offset;
    claim->progress = self->size += claim->bytes.size;
    tkm_digester_add(self->digester, tkm_buffer_bytes(&claim->bytes));
    if (claim->is_last)
        source->reading->sums[source->file] =
            (tkm_file_sum){tkm_digester_finish(self->digester), self->size, true};
    return TKM_OK;
}

static tkm_status load_documents(tkm_source *source, tkm_claim *claim) {
    const char *at = claim->bytes.data;
    for (uint64_t row = claim->begin; row < claim->end; row++) {
        uint64_t length = tkm_load64(at);
        at += sizeof length;
        tkm_bytes text = {at, length};
        if (length >= NOT_A_STRING_LENGTH)
            text = (tkm_bytes){NULL, length == NULL_LENGTH ? 0 : TKM_CELL_NOT_A_STRING};
        else
            at += text.size;
        TKM_TRY(tkm_collector_add_rows(&claim->collector, &text, 1,
                                       ((callback_source *)source)->text_field, source->file, row));
    }
    return TKM_OK;
}

static void destroy(tkm_source *source) {
    callback_source *self = (callback_source *)source;
    arrow_reader *arrow = &self->arrow;
    if (arrow->array.release) arrow->array.release(&arrow->array);
    if (arrow->schema.release) arrow->schema.release(&arrow->schema);
    tkm_free(arrow->cells.data);
    tkm_record_shape_free(&arrow->shape);
    tkm_buffer_free(&arrow->records);
    tkm_digester_free(self->digester);
    tkm_file_close(&self->copy);
}

tkm_status tkm_callback_source_open(const tkm_reading *reading, tkm_corpus_position start,
                                    tkm_source **out, tkm_error *error) {
    static const tkm_source_ops ops = {claim_documents, load_documents, destroy};
    callback_source *self = tkm_source_new(sizeof *self, &ops, reading, start, out);
    if (!self) return tkm_fail_memory(error);
    const tkm_entry *entry = self->base.entry;
    if (entry->copy)
        TKM_TRY(tkm_file_open(&self->copy, entry->copy,
                              entry->reads_copy ? TKM_FILE_READ : TKM_FILE_CREATE, error));
    const tkm_input *input = entry->origin;
    bool is_arrow = input->kind == TKM_INPUT_ARROW_STREAM;
    if (is_arrow) {
        self->arrow =
            (arrow_reader){input->context, tkm_main_column(reading), tkm_reads_whole_rows(reading),
                           .shape.request = tkm_row_request_of(reading)};
        self->text_field = tkm_text_field_of_rows(reading);
    }
    if (input->kind == TKM_INPUT_RECORDS && !reading->settings.gives_records)
        self->text_field = tkm_main_column(reading);
    self->next = is_arrow ? next_arrow_cell : input->next;
    self->context = is_arrow ? &self->arrow : input->context;
    return tkm_digester_new(&self->digester, error);
}
