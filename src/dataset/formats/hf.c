/* The shards of a Hugging Face dataset, which are Arrow streams. Arrow lets a batch's buffers lie
 * in any order, so the ids come first: their place is known before the batch's rows are. */
#include "dataset/formats/hf.h"

#include <assert.h>
#include <stdlib.h>

#include "base/thread.h"
#include "columnar/arrow/message.h"
#include "dataset/closing.h"

enum { ALIGNMENT = 64 };

static const uint32_t end_of_stream[] = {TKM_ARROW_MARKER, 0};

typedef struct batch_plan {
    tkm_arrow_list columns[TKM_COLUMN_ROLES];
    tkm_column_role roles[TKM_COLUMN_ROLES];
    size_t column_count;
    uint64_t body_size;
} batch_plan;

static uint64_t aligned(uint64_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static tkm_arrow_buffer add_buffer(batch_plan *plan, uint64_t size) {
    tkm_arrow_buffer buffer = {plan->body_size, size};
    plan->body_size += aligned(size);
    return buffer;
}

/* `counts` has the number of values for each extent. */
static batch_plan plan_batch(const tkm_dataset_layout *layout, uint64_t rows,
                             const uint64_t counts[TKM_EXTENTS]) {
    tkm_dataset_columns columns = tkm_dataset_columns_of(layout);
    assert(columns.count <= TKM_ARROW_MOST_COLUMNS);
    batch_plan plan = {.column_count = columns.count};
    for (size_t i = 0; i < columns.count; i++) {
        tkm_id_type type = columns.types[i];
        bool is_signed = type != TKM_ID_UINT16 && type != TKM_ID_UINT32;
        tkm_arrow_list *column = &plan.columns[i];
        *column = (tkm_arrow_list){columns.names[i], tkm_id_type_size(type), is_signed,
                                   layout->row_length};
        plan.roles[i] = columns.roles[i];
        uint64_t values = counts[tkm_column_kinds[plan.roles[i]].extent];
        column->values = add_buffer(&plan, values * column->value_size);
        if (!layout->row_length) column->offsets = add_buffer(&plan, 4 * (rows + 1));
    }
    return plan;
}

static const uint64_t no_values[TKM_EXTENTS] = {0};

/* It places the ids that are written before the shard closes, so pairs have no use for it. */
static uint64_t batch_size(const tkm_dataset_layout *layout, uint64_t rows, uint64_t tokens,
                           uint64_t sequences) {
    const uint64_t counts[TKM_EXTENTS] = {[TKM_PER_TOKEN] = tokens, [TKM_PER_SEQUENCE] = sequences};
    return TKM_ARROW_BATCH_SIZE + plan_batch(layout, rows, counts).body_size;
}

static batch_plan plan_closing(const tkm_closing_batch *batch) {
    uint64_t counts[TKM_EXTENTS];
    for (tkm_extent extent = 0; extent < TKM_EXTENTS; extent++)
        counts[extent] = tkm_closing_count(batch, extent);
    return plan_batch(batch->shard->layout, batch->rows, counts);
}

static tkm_status pad(tkm_output *file, uint64_t body, tkm_arrow_buffer buffer, tkm_error *error) {
    return tkm_output_fill(file, body + buffer.offset + buffer.size,
                           aligned(buffer.size) - buffer.size, 0, error);
}

static tkm_status write_columns(const tkm_closing_batch *batch, tkm_error *error) {
    tkm_output *file = batch->shard->data;
    batch_plan plan = plan_closing(batch);
    char header[TKM_ARROW_BATCH_SIZE];
    tkm_arrow_print_batch(plan.columns, plan.column_count, batch->rows, plan.body_size, header);
    TKM_TRY(tkm_output_write(file, batch->first.offset, header, sizeof header, error));
    uint64_t body = batch->first.offset + sizeof header;
    for (size_t i = 0; i < plan.column_count; i++) {
        tkm_arrow_buffer offsets = plan.columns[i].offsets, values = plan.columns[i].values;
        const tkm_column_kind *kind = &tkm_column_kinds[plan.roles[i]];
        if (kind->write) TKM_TRY(kind->write(batch, kind->extent, body + values.offset, error));
        TKM_TRY(pad(file, body, values, error));
        TKM_TRY(tkm_output_write(file, body + offsets.offset, batch->offsets[kind->extent],
                                 offsets.size, error));
        TKM_TRY(pad(file, body, offsets, error));
    }
    return TKM_OK;
}

static tkm_status close_batch(const tkm_shard *shard, tkm_batch_start first, tkm_error *error) {
    tkm_closing_batch *batch;
    tkm_status status = tkm_closing_batch_load(shard, first, &batch, error);
    if (status == TKM_OK) status = write_columns(batch, error);
    free(batch);
    return status;
}

typedef struct closing {
    const tkm_shard *shard;
    TKM_ARRAY(tkm_batch_start) starts;
} closing;

static tkm_status close_listed(void *context, size_t worker, size_t number, tkm_error *error) {
    (void)worker;
    const closing *self = context;
    return close_batch(self->shard, self->starts.data[number], error);
}

/* Moves `*next` past the shard's batches. */
static tkm_status list_batches(closing *self, tkm_batch_start *next, tkm_error *error) {
    while (next->row < self->shard->rows) {
        TKM_TRY(TKM_PUSH(&self->starts, error, *next));
        tkm_closing_batch *batch;
        tkm_status status = tkm_closing_batch_load(self->shard, *next, &batch, error);
        if (status == TKM_OK) {
            next->offset += TKM_ARROW_BATCH_SIZE + plan_closing(batch).body_size;
            next->row += batch->rows;
            next->token += tkm_closing_count(batch, TKM_PER_TOKEN);
            next->sequence += tkm_closing_count(batch, TKM_PER_SEQUENCE);
        }
        free(batch);
        TKM_TRY(status);
    }
    return TKM_OK;
}

static tkm_status close_shard(const tkm_shard *shard, tkm_error *error) {
    char schema[TKM_ARROW_SCHEMA_SIZE];
    batch_plan plan = plan_batch(shard->layout, 0, no_values);
    tkm_arrow_print_schema(plan.columns, plan.column_count, schema);
    TKM_TRY(tkm_output_write(shard->data, 0, schema, sizeof schema, error));
    closing self = {shard};
    tkm_batch_start end = shard->first_open;
    tkm_status status = list_batches(&self, &end, error);
    if (status == TKM_OK)
        status = tkm_parallel_for(shard->threads, self.starts.size, close_listed, &self, error);
    free(self.starts.data);
    TKM_TRY(status);
    TKM_TRY(tkm_output_write(shard->data, end.offset, end_of_stream, sizeof end_of_stream, error));
    return tkm_output_end(shard->data, end.offset + sizeof end_of_stream, error);
}

/* Takes its counts from the metadata, which must then be just what we would write for them. */
static bool read_batch(const tkm_dataset_layout *layout, tkm_bytes *rest, tkm_row_batch *out) {
    char expected[TKM_ARROW_BATCH_SIZE];
    tkm_arrow_message message;
    if (rest->size < sizeof expected) return false;
    tkm_bytes metadata = tkm_bytes_slice(*rest, TKM_ARROW_PREFIX_SIZE, sizeof expected);
    if (!tkm_arrow_message_parse(metadata, &message) || message.rows > INT32_MAX) return false;
    *out = (tkm_row_batch){.rows = message.rows};
    tkm_dataset_columns columns = tkm_dataset_columns_of(layout);
    for (size_t i = 0; i < columns.count; i++) {
        tkm_arrow_node values;
        if (!tkm_arrow_node_at(&message, 2 * i + 1, &values) || values.length > INT32_MAX)
            return false;
        out->counts[tkm_column_kinds[columns.roles[i]].extent] = values.length;
    }
    batch_plan plan = plan_batch(layout, message.rows, out->counts);
    tkm_arrow_print_batch(plan.columns, plan.column_count, message.rows, plan.body_size, expected);
    if (memcmp(rest->data, expected, sizeof expected) != 0 ||
        plan.body_size > rest->size - sizeof expected)
        return false;
    const char *body = rest->data + sizeof expected;
    for (size_t i = 0; i < plan.column_count; i++) {
        const tkm_column_kind *kind = &tkm_column_kinds[plan.roles[i]];
        out->values[plan.roles[i]] = body + plan.columns[i].values.offset;
        if (!out->offsets[kind->extent])
            out->offsets[kind->extent] = body + plan.columns[i].offsets.offset;
        if (kind->holds == TKM_HOLDS_IDS) out->tokens += out->counts[kind->extent];
    }
    out->sequences = out->counts[TKM_PER_SEQUENCE];
    out->sequence_index = out->offsets[TKM_PER_SEQUENCE];
    *rest = tkm_bytes_slice(*rest, sizeof expected + plan.body_size, rest->size);
    return true;
}

static tkm_status read_shard(const tkm_mapped_shard *shard, tkm_batches *out, tkm_error *error) {
    char schema[TKM_ARROW_SCHEMA_SIZE];
    batch_plan plan = plan_batch(shard->layout, 0, no_values);
    tkm_arrow_print_schema(plan.columns, plan.column_count, schema);
    (void)tkm_paged(shard->pager, shard->data.data, TKM_MIN(shard->data.size, sizeof schema));
    if (!tkm_bytes_starts_with(shard->data, (tkm_bytes){schema, sizeof schema}))
        return TKM_ERR_FORMAT;
    tkm_bytes rest = tkm_bytes_slice(shard->data, sizeof schema, shard->data.size);
    for (;;) {
        (void)tkm_paged(shard->pager, rest.data, TKM_MIN(rest.size, (size_t)TKM_ARROW_BATCH_SIZE));
        if (tkm_bytes_equal(rest, (tkm_bytes){(const char *)end_of_stream, sizeof end_of_stream}))
            return TKM_OK;
        tkm_row_batch batch;
        if (!read_batch(shard->layout, &rest, &batch)) return TKM_ERR_FORMAT;
        TKM_TRY(TKM_PUSH(out, error, batch));
    }
}

/* A pair's row is its three columns, one after another. */
static tkm_row_span row_span(const tkm_row_batch *batch, uint64_t row, size_t id_size) {
    (void)id_size;
    tkm_row_span span = {0};
    for (size_t extent = 0; extent < TKM_EXTENTS; extent++) {
        if (extent == TKM_PER_SEQUENCE || !batch->offsets[extent]) continue;
        const char *offsets = tkm_paged(batch->pager, batch->offsets[extent] + 4 * row, 8);
        span.begin += tkm_load32(offsets);
        span.end += tkm_load32(offsets + 4);
    }
    return span;
}

const tkm_format_ops tkm_format_hf = {
    .name = "hf",
    .data_suffix = ".arrow",
    .has_split_folders = true,
    .has_columns = true,
    .default_shard_tokens = 250000000,
    .most_uint16_vocab = 1 << 16,
    .wide_types = {TKM_ID_INT32, TKM_ID_UINT32, TKM_ID_INT64},
    .header_size = TKM_ARROW_SCHEMA_SIZE,
    .batch_header_size = TKM_ARROW_BATCH_SIZE,
    .batch_size = batch_size,
    .close_batch = close_batch,
    .close_shard = close_shard,
    .describe = tkm_hf_describe,
    .read_shard = read_shard,
    .row_span = row_span,
};
