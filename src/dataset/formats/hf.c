/* The shards of a Hugging Face dataset, which are Arrow streams. Arrow lets a batch's buffers lie
 * in any order, so the ids come first: their place is known before the batch's rows are. */
#include "dataset/formats/hf.h"

#include "columnar/arrow/message.h"

enum { ALIGNMENT = 64 };
_Static_assert((int)TKM_MOST_COLUMNS <= (int)TKM_ARROW_MOST_COLUMNS, "the metadata must fit");

static const uint32_t end_of_stream[] = {TKM_ARROW_MARKER, 0};

typedef struct batch_plan {
    tkm_arrow_list columns[TKM_MOST_COLUMNS];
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

static batch_plan plan_batch(const tkm_dataset_layout *layout, uint64_t rows, uint64_t tokens) {
    tkm_dataset_columns columns = tkm_dataset_columns_of(layout);
    batch_plan plan = {.column_count = columns.count};
    for (size_t i = 0; i < columns.count; i++) {
        tkm_id_type type = columns.types[i];
        bool is_signed = type != TKM_ID_UINT16 && type != TKM_ID_UINT32;
        tkm_arrow_list *column = &plan.columns[i];
        *column = (tkm_arrow_list){columns.names[i], tkm_id_type_size(type), is_signed,
                                   layout->row_length};
        column->values = add_buffer(&plan, tokens * column->value_size);
        if (!layout->row_length) column->offsets = add_buffer(&plan, 4 * (rows + 1));
    }
    return plan;
}

static uint64_t batch_size(const tkm_dataset_layout *layout, uint64_t rows, uint64_t tokens) {
    return TKM_ARROW_BATCH_SIZE + plan_batch(layout, rows, tokens).body_size;
}

static tkm_status fill(tkm_output *file, uint64_t offset, uint64_t size, char value,
                       tkm_error *error) {
    char bytes[64 * 1024];
    memset(bytes, value, TKM_MIN(size, sizeof bytes));
    for (uint64_t done = 0; done < size; done += sizeof bytes)
        TKM_TRY(tkm_output_write(file, offset + done, bytes, TKM_MIN(size - done, sizeof bytes),
                                 error));
    return TKM_OK;
}

static tkm_status pad(tkm_output *file, uint64_t body, tkm_arrow_buffer buffer, tkm_error *error) {
    return fill(file, body + buffer.offset + buffer.size, aligned(buffer.size) - buffer.size, 0,
                error);
}

/* Writes all of a batch but its ids. */
static tkm_status write_batch(const tkm_shard *shard, uint64_t offset, const uint32_t *row_offsets,
                              size_t rows, tkm_error *error) {
    batch_plan plan = plan_batch(shard->layout, rows, row_offsets[rows]);
    char header[TKM_ARROW_BATCH_SIZE];
    tkm_arrow_print_batch(plan.columns, plan.column_count, rows, plan.body_size, header);
    TKM_TRY(tkm_output_write(shard->data, offset, header, sizeof header, error));
    uint64_t body = offset + sizeof header;
    for (size_t i = 0; i < plan.column_count; i++) {
        tkm_arrow_buffer offsets = plan.columns[i].offsets, values = plan.columns[i].values;
        bool is_mask = i > 0;
        if (is_mask) TKM_TRY(fill(shard->data, body + values.offset, values.size, 1, error));
        TKM_TRY(pad(shard->data, body, values, error));
        TKM_TRY(
            tkm_output_write(shard->data, body + offsets.offset, row_offsets, offsets.size, error));
        TKM_TRY(pad(shard->data, body, offsets, error));
    }
    return TKM_OK;
}

static tkm_status close_shard(const tkm_shard *shard, tkm_error *error) {
    char schema[TKM_ARROW_SCHEMA_SIZE];
    batch_plan plan = plan_batch(shard->layout, 0, 0);
    tkm_arrow_print_schema(plan.columns, plan.column_count, schema);
    TKM_TRY(tkm_output_write(shard->data, 0, schema, sizeof schema, error));

    uint64_t offset = sizeof schema;
    tkm_row_ends ahead;
    uint32_t row_offsets[TKM_BATCH_ROWS + 1] = {0};
    for (uint64_t row = 0, token = 0; row < shard->rows;) {
        TKM_TRY(tkm_shard_row_ends(shard, row, &ahead, error));
        size_t rows = 0;
        for (; rows < ahead.count && row_offsets[rows] < TKM_BATCH_TOKENS; rows++) {
            TKM_TRY(
                tkm_shard_check_row(shard, ahead.ends[rows] - token - row_offsets[rows], error));
            row_offsets[rows + 1] = (uint32_t)(ahead.ends[rows] - token);
        }
        TKM_TRY(write_batch(shard, offset, row_offsets, rows, error));
        offset += batch_size(shard->layout, rows, row_offsets[rows]);
        row += rows;
        token += row_offsets[rows];
    }
    TKM_TRY(tkm_output_write(shard->data, offset, end_of_stream, sizeof end_of_stream, error));
    return tkm_output_end(shard->data, offset + sizeof end_of_stream, error);
}

/* Takes its counts from the metadata, which must then be just what we would write for them. */
static bool read_batch(const tkm_dataset_layout *layout, tkm_bytes *rest, tkm_batch *out) {
    char expected[TKM_ARROW_BATCH_SIZE];
    tkm_arrow_message message;
    tkm_arrow_node ids;
    if (rest->size < sizeof expected) return false;
    tkm_bytes metadata = tkm_bytes_slice(*rest, TKM_ARROW_PREFIX_SIZE, sizeof expected);
    if (!tkm_arrow_message_parse(metadata, &message) || !tkm_arrow_node_at(&message, 1, &ids) ||
        message.rows > INT32_MAX || ids.length > INT32_MAX)
        return false;
    batch_plan plan = plan_batch(layout, message.rows, ids.length);
    tkm_arrow_print_batch(plan.columns, plan.column_count, message.rows, plan.body_size, expected);
    if (memcmp(rest->data, expected, sizeof expected) != 0 ||
        plan.body_size > rest->size - sizeof expected)
        return false;
    const char *body = rest->data + sizeof expected;
    *out = (tkm_batch){0, message.rows, ids.length, {0}, body + plan.columns[0].offsets.offset};
    for (size_t i = 0; i < plan.column_count; i++)
        out->values[i] = body + plan.columns[i].values.offset;
    *rest = tkm_bytes_slice(*rest, sizeof expected + plan.body_size, rest->size);
    return true;
}

static tkm_status read_shard(const tkm_mapped_shard *shard, tkm_batches *out, tkm_error *error) {
    char schema[TKM_ARROW_SCHEMA_SIZE];
    batch_plan plan = plan_batch(shard->layout, 0, 0);
    tkm_arrow_print_schema(plan.columns, plan.column_count, schema);
    if (!tkm_bytes_starts_with(shard->data, (tkm_bytes){schema, sizeof schema}))
        return TKM_ERR_FORMAT;
    tkm_bytes rest = tkm_bytes_slice(shard->data, sizeof schema, shard->data.size);
    while (!tkm_bytes_equal(rest, (tkm_bytes){(const char *)end_of_stream, sizeof end_of_stream})) {
        tkm_batch batch;
        if (!read_batch(shard->layout, &rest, &batch)) return TKM_ERR_FORMAT;
        TKM_TRY(TKM_PUSH(out, error, batch));
    }
    return TKM_OK;
}

static tkm_row_span row_span(const tkm_batch *batch, uint64_t row, size_t id_size) {
    (void)id_size;
    const char *offsets = batch->index + 4 * row;
    return (tkm_row_span){tkm_load32(offsets), tkm_load32(offsets + 4)};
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
    .close_shard = close_shard,
    .describe = tkm_hf_describe,
    .read_shard = read_shard,
    .row_span = row_span,
};
