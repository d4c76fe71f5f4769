#include "pack/curate/printed.h"

#include "dataset/manifest.h"

typedef struct printing {
    const tkm_printer *printer;
    tkm_output *output;
    uint64_t size;
} printing;

typedef struct printed_batch {
    tkm_buffer bytes;
    uint64_t offset;
} printed_batch;

static tkm_status take(void *context, size_t worker, tkm_chunk_records *input, tkm_slot *slot,
                       tkm_error *error) {
    const tkm_printer *printer = ((printing *)context)->printer;
    printed_batch *batch = slot->sink_state;
    batch->bytes.size = 0;
    TKM_TRY(printer->print(printer->context, worker, input, &batch->bytes, error));
    slot->batch.counted.printed_bytes = batch->bytes.size;
    TKM_EACH_RECORD (record, &input->records) {
        slot->batch.counted.documents++;
        TKM_TRY(TKM_PUSH(&slot->batch.columns[TKM_DOCUMENT_RECORD], error, record->origin.record));
    }
    return TKM_OK;
}

static tkm_status place(void *context, tkm_slot *slot, tkm_error *error) {
    (void)error;
    printing *self = context;
    ((printed_batch *)slot->sink_state)->offset = self->size;
    self->size += slot->batch.counted.printed_bytes;
    return TKM_OK;
}

static tkm_status write_batch(void *context, tkm_slot *slot, tkm_buffer *scratch,
                              tkm_error *error) {
    (void)scratch;
    const printing *self = context;
    const tkm_printer *printer = self->printer;
    printed_batch *batch = slot->sink_state;
    if (slot->batch.counted.printed_bytes == 0) return TKM_OK;
    if (printer->number)
        printer->number(printer->context, &batch->bytes, &slot->batch.columns[TKM_DOCUMENT_RECORD]);
    return tkm_output_write(self->output, batch->offset, batch->bytes.data, batch->bytes.size,
                            error);
}

static void free_batch(void *batch) {
    tkm_buffer_free(&((printed_batch *)batch)->bytes);
}

tkm_status tkm_print_range(tkm_session *session, tkm_source_use use, const tkm_printer *printer,
                           tkm_output *output, tkm_error *error) {
    static const tkm_sink_ops ops = {sizeof(printed_batch), place, write_batch, free_batch};
    printing self = {printer, output, session->flow.tally.printed_bytes};
    use.sink = (tkm_sink){&ops, &self};
    use.taker = (tkm_record_taker){take, &self, printer->end_stage};
    const tkm_file *file = tkm_output_file(output);
    TKM_TRY(tkm_check_file_size(file->path, self.size, UINT64_MAX, error));
    session->printed = file;
    tkm_status status = tkm_read_range(session, &use, error);
    session->printed = NULL;
    return status == TKM_OK ? tkm_file_sync(file, error) : status;
}
