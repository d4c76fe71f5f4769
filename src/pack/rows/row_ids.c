#include "pack/rows/row_ids.h"

typedef struct gathering {
    const tkm_row_ids *waited;
    tkm_bytes batch;
    size_t width;
    char *to;
} gathering;

static void put(gathering *self, const void *from, size_t size) {
    if (size > 0) memcpy(self->to, from, size);
    self->to += size;
}

/* The first bytes of `id` are any narrower one. */
static void put_id(gathering *self, uint64_t id) {
    put(self, &id, self->width);
}

/* The stream lies in a few buffers: the lead, those that were kept, and the batch. */
static void put_tokens(gathering *self, uint64_t start, uint64_t count) {
    const tkm_buffer_list *kept = &self->waited->kept;
    size_t skipped = start * self->width, wanted = count * self->width;
    for (size_t i = 0; wanted > 0; i++) {
        tkm_bytes from = i == 0            ? tkm_buffer_bytes(&self->waited->lead)
                         : i <= kept->size ? tkm_buffer_bytes(&kept->data[i - 1])
                                           : self->batch;
        size_t begin = TKM_MIN(skipped, from.size), size = TKM_MIN(wanted, from.size - begin);
        put(self, from.data + begin, size);
        skipped -= begin;
        wanted -= size;
    }
}

static void gather_framed(gathering *self, const tkm_row_shape *shape, size_t rows) {
    for (size_t row = 0, piece = shape->length - 2; row < rows; row++) {
        put_id(self, shape->bos);
        put_tokens(self, row * piece, piece);
        put_id(self, shape->eos);
    }
}

static void gather_fitted(gathering *self, const tkm_row_shape *shape,
                          const tkm_fitted_rows *fitted) {
    for (size_t row = 0, i = 0; row < fitted->row_ends.size; row++) {
        size_t filled = 0;
        for (; i < fitted->row_sequences.data[row]; filled += fitted->lengths.data[i++])
            put_tokens(self, fitted->starts.data[i], fitted->lengths.data[i]);
        for (; shape->is_padded && filled < shape->length; filled++) put_id(self, shape->pad);
    }
}

static tkm_status gather(tkm_row_ids *self, const tkm_row_shape *shape, tkm_bytes batch,
                         tkm_buffer *gathered, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(gathered, self->run.count * shape->width, error));
    gathering rows = {self, batch, shape->width, gathered->data};
    if (shape->packing == TKM_PACK_CONCAT) put_tokens(&rows, 0, self->run.count);
    if (shape->packing == TKM_PACK_FRAMED) gather_framed(&rows, shape, self->run.row_count);
    if (shape->packing == TKM_PACK_BEST_FIT) gather_fitted(&rows, shape, &self->fitted);
    self->run.ids = gathered->data;
    return TKM_OK;
}

#define STRIP_LABEL_BITS(type)                                                                     \
    for (size_t i = 0; i < count; i++) ((type *)ids)[i] = (type)(labelled[i] & ~TKM_LABEL_BIT)

static void split_label_bits(void *restrict ids, uint8_t *restrict trained,
                             const uint32_t *restrict labelled, size_t count, size_t width) {
    for (size_t i = 0; i < count; i++) trained[i] = labelled[i] >= TKM_LABEL_BIT;
    if (width == 2) STRIP_LABEL_BITS(uint16_t);
    if (width == 4) STRIP_LABEL_BITS(uint32_t);
    if (width == 8) STRIP_LABEL_BITS(uint64_t);
}

static tkm_status find_trained(tkm_row_ids *self, const tkm_row_shape *shape, tkm_error *error) {
    tkm_placed_rows *run = &self->run;
    TKM_TRY(TKM_RESERVE(&self->trained, run->count, error));
    uint8_t *trained = (uint8_t *)self->trained.data;
    run->trained = trained;
    if (shape->has_label_bits) {
        TKM_TRY(TKM_RESERVE(&self->plain_ids, run->count * shape->stored_width, error));
        split_label_bits(self->plain_ids.data, trained, run->ids, run->count, shape->stored_width);
        run->ids = self->plain_ids.data;
    } else {
        memset(trained, 1, run->count);
    }
    /* A sequence's first token would be predicted from the sequence before it. */
    const tkm_lengths *lengths = &self->fitted.lengths;
    for (size_t i = 0, start = 0; i < lengths->size; start += lengths->data[i++])
        trained[start] = 0;
    return TKM_OK;
}

tkm_status tkm_row_ids_build(tkm_row_ids *self, const tkm_row_shape *shape, tkm_bytes batch,
                             tkm_buffer *gathered, tkm_error *error) {
    self->run.ids = batch.data;
    /* Rows that are only cuts of the stream are written from where they lie. */
    if (shape->packing == TKM_PACK_CONCAT && !shape->has_label_bits)
        self->run.lead = tkm_buffer_bytes(&self->lead);
    else if (shape->packing != TKM_PACK_DOCUMENTS)
        TKM_TRY(gather(self, shape, batch, gathered, error));
    if (shape->packing == TKM_PACK_BEST_FIT && self->run.span_count > 0)
        TKM_TRY(tkm_run_spans_fit(&self->spans, shape, &self->fitted, &self->run, error));
    return shape->has_labels ? find_trained(self, shape, error) : TKM_OK;
}

void tkm_row_ids_free(tkm_row_ids *self) {
    tkm_fitted_rows_free(&self->fitted);
    tkm_run_spans_free(&self->spans);
    tkm_buffer_free(&self->lead);
    tkm_buffer_list_free(&self->kept);
    tkm_buffer_free(&self->plain_ids);
    tkm_buffer_free(&self->trained);
}
