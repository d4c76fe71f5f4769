/* The shards of a Hugging Face dataset, which are Arrow streams. Arrow lets a batch's buffers lie
 * in any order, so the ids come first: their place is known before the batch's rows are. */
#include "dataset/formats/hf.h"

#include <stdlib.h>

#include "base/thread.h"
#include "columnar/arrow/message.h"
#include "dataset/labels.h"
#include "dataset/sequences.h"

enum { ALIGNMENT = 64 };
_Static_assert((int)TKM_MOST_COLUMNS <= (int)TKM_ARROW_MOST_COLUMNS, "the metadata must fit");

static const uint32_t end_of_stream[] = {TKM_ARROW_MARKER, 0};

typedef struct batch_plan {
    tkm_arrow_list columns[TKM_MOST_COLUMNS];
    tkm_column_role roles[TKM_MOST_COLUMNS];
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

static batch_plan plan_batch(const tkm_dataset_layout *layout, uint64_t rows, uint64_t tokens,
                             uint64_t sequences) {
    tkm_dataset_columns columns = tkm_dataset_columns_of(layout);
    batch_plan plan = {.column_count = columns.count};
    for (size_t i = 0; i < columns.count; i++) {
        tkm_id_type type = columns.types[i];
        bool is_signed = type != TKM_ID_UINT16 && type != TKM_ID_UINT32;
        tkm_arrow_list *column = &plan.columns[i];
        *column = (tkm_arrow_list){columns.names[i], tkm_id_type_size(type), is_signed,
                                   layout->row_length};
        plan.roles[i] = columns.roles[i];
        uint64_t values = plan.roles[i] == TKM_COLUMN_LENGTHS ? sequences : tokens;
        column->values = add_buffer(&plan, values * column->value_size);
        if (!layout->row_length) column->offsets = add_buffer(&plan, 4 * (rows + 1));
    }
    return plan;
}

static uint64_t batch_size(const tkm_dataset_layout *layout, uint64_t rows, uint64_t tokens,
                           uint64_t sequences) {
    return TKM_ARROW_BATCH_SIZE + plan_batch(layout, rows, tokens, sequences).body_size;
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

typedef struct batch_start {
    uint64_t offset, row, token, sequence;
} batch_start;

/* A batch of a shard that is being closed. Its offsets count from its own start. */
typedef struct open_batch {
    batch_start first;
    size_t rows;
    uint32_t token_offsets[TKM_BATCH_ROWS + 1], sequence_offsets[TKM_BATCH_ROWS + 1];
} open_batch;

static tkm_status find_rows(const tkm_shard *shard, open_batch *batch, tkm_error *error) {
    tkm_row_ends ahead;
    TKM_TRY(tkm_shard_row_ends(shard, batch->first.row, &ahead, error));
    uint32_t *offsets = batch->token_offsets;
    size_t row = 0;
    for (; row < ahead.count && offsets[row] < TKM_BATCH_TOKENS; row++) {
        uint64_t end = ahead.ends[row] - batch->first.token;
        TKM_TRY(tkm_shard_check_row(shard, end - offsets[row], error));
        offsets[row + 1] = (uint32_t)end;
    }
    batch->rows = row;
    return TKM_OK;
}

static tkm_status find_sequences(const tkm_shard *shard, open_batch *batch, tkm_error *error) {
    tkm_sequence_block ahead;
    for (uint32_t count = 0; batch->first.sequence + count < shard->sequences;) {
        TKM_TRY(tkm_sequences_load(shard, batch->first.sequence + count, &ahead, error));
        for (size_t i = 0; i < ahead.count; i++) {
            uint32_t row = ahead.items[i].row - (uint32_t)batch->first.row;
            if (row >= batch->rows) return TKM_OK;
            batch->sequence_offsets[row + 1] = ++count;
        }
    }
    return TKM_OK;
}

static tkm_status write_lengths(const tkm_shard *shard, const open_batch *batch, uint64_t offset,
                                tkm_error *error) {
    tkm_sequence_block block;
    uint32_t lengths[TKM_COUNT(block.items)];
    for (uint64_t done = 0, all = batch->sequence_offsets[batch->rows]; done < all;
         done += TKM_COUNT(lengths)) {
        TKM_TRY(tkm_sequences_load(shard, batch->first.sequence + done, &block, error));
        size_t count = TKM_MIN(all - done, block.count);
        for (size_t i = 0; i < count; i++) lengths[i] = block.items[i].length;
        TKM_TRY(tkm_output_write(shard->data, offset + 4 * done, lengths, 4 * count, error));
    }
    return TKM_OK;
}

static tkm_status lay_out(const tkm_shard *shard, open_batch *batch, batch_plan *plan,
                          tkm_error *error) {
    TKM_TRY(find_rows(shard, batch, error));
    TKM_TRY(find_sequences(shard, batch, error));
    *plan = plan_batch(shard->layout, batch->rows, batch->token_offsets[batch->rows],
                       batch->sequence_offsets[batch->rows]);
    return TKM_OK;
}

typedef struct closing {
    const tkm_shard *shard;
    TKM_ARRAY(batch_start) starts;
} closing;

/* Writes all of a batch but its ids. */
static tkm_status write_batch(void *context, size_t worker, size_t number, tkm_error *error) {
    (void)worker;
    const closing *self = context;
    const tkm_shard *shard = self->shard;
    open_batch *batch = &(open_batch){self->starts.data[number]};
    batch_plan plan;
    TKM_TRY(lay_out(shard, batch, &plan, error));
    uint64_t tokens = batch->token_offsets[batch->rows];
    char header[TKM_ARROW_BATCH_SIZE];
    tkm_arrow_print_batch(plan.columns, plan.column_count, batch->rows, plan.body_size, header);
    TKM_TRY(tkm_output_write(shard->data, batch->first.offset, header, sizeof header, error));
    uint64_t body = batch->first.offset + sizeof header;
    for (size_t i = 0; i < plan.column_count; i++) {
        tkm_arrow_buffer offsets = plan.columns[i].offsets, values = plan.columns[i].values;
        tkm_column_role role = plan.roles[i];
        uint64_t at = body + values.offset;
        if (role == TKM_COLUMN_MASK) TKM_TRY(fill(shard->data, at, values.size, 1, error));
        if (role == TKM_COLUMN_LABELS)
            TKM_TRY(tkm_labels_write(shard, (tkm_label_range){batch->first.token, tokens, body, at},
                                     error));
        if (role == TKM_COLUMN_LENGTHS) TKM_TRY(write_lengths(shard, batch, at, error));
        TKM_TRY(pad(shard->data, body, values, error));
        const uint32_t *row_offsets =
            role == TKM_COLUMN_LENGTHS ? batch->sequence_offsets : batch->token_offsets;
        TKM_TRY(
            tkm_output_write(shard->data, body + offsets.offset, row_offsets, offsets.size, error));
        TKM_TRY(pad(shard->data, body, offsets, error));
    }
    return TKM_OK;
}

/* Moves `*next` past the shard's batches. */
static tkm_status list_batches(closing *self, batch_start *next, tkm_error *error) {
    while (next->row < self->shard->rows) {
        open_batch batch = {*next};
        batch_plan plan;
        TKM_TRY(lay_out(self->shard, &batch, &plan, error));
        TKM_TRY(TKM_PUSH(&self->starts, error, *next));
        next->offset += TKM_ARROW_BATCH_SIZE + plan.body_size;
        next->row += batch.rows;
        next->token += batch.token_offsets[batch.rows];
        next->sequence += batch.sequence_offsets[batch.rows];
    }
    return TKM_OK;
}

/* Every block of the digest waits for some batch's header, so this also reads the whole file. */
static tkm_status close_shard(const tkm_shard *shard, tkm_error *error) {
    char schema[TKM_ARROW_SCHEMA_SIZE];
    batch_plan plan = plan_batch(shard->layout, 0, 0, 0);
    tkm_arrow_print_schema(plan.columns, plan.column_count, schema);
    TKM_TRY(tkm_output_write(shard->data, 0, schema, sizeof schema, error));
    closing self = {shard};
    batch_start end = {sizeof schema};
    tkm_status status = list_batches(&self, &end, error);
    if (status == TKM_OK)
        status = tkm_parallel_for(shard->threads, self.starts.size, write_batch, &self, error);
    free(self.starts.data);
    TKM_TRY(status);
    TKM_TRY(tkm_output_write(shard->data, end.offset, end_of_stream, sizeof end_of_stream, error));
    return tkm_output_end(shard->data, end.offset + sizeof end_of_stream, error);
}

/* Takes its counts from the metadata, which must then be just what we would write for them. */
static bool read_batch(const tkm_dataset_layout *layout, tkm_bytes *rest, tkm_row_batch *out) {
    char expected[TKM_ARROW_BATCH_SIZE];
    tkm_arrow_message message;
    tkm_arrow_node ids, lengths = {0};
    if (rest->size < sizeof expected) return false;
    tkm_bytes metadata = tkm_bytes_slice(*rest, TKM_ARROW_PREFIX_SIZE, sizeof expected);
    if (!tkm_arrow_message_parse(metadata, &message) || !tkm_arrow_node_at(&message, 1, &ids) ||
        message.rows > INT32_MAX || ids.length > INT32_MAX)
        return false;
    size_t last = tkm_dataset_columns_of(layout).count - 1;
    if (layout->seq_lengths &&
        (!tkm_arrow_node_at(&message, 2 * last + 1, &lengths) || lengths.length > INT32_MAX))
        return false;
    batch_plan plan = plan_batch(layout, message.rows, ids.length, lengths.length);
    tkm_arrow_print_batch(plan.columns, plan.column_count, message.rows, plan.body_size, expected);
    if (memcmp(rest->data, expected, sizeof expected) != 0 ||
        plan.body_size > rest->size - sizeof expected)
        return false;
    const char *body = rest->data + sizeof expected;
    *out = (tkm_row_batch){0,
                           message.rows,
                           ids.length,
                           {0},
                           body + plan.columns[0].offsets.offset,
                           lengths.length,
                           body + plan.columns[last].offsets.offset};
    for (size_t i = 0; i < plan.column_count; i++)
        out->values[plan.roles[i]] = body + plan.columns[i].values.offset;
    *rest = tkm_bytes_slice(*rest, sizeof expected + plan.body_size, rest->size);
    return true;
}

static tkm_status read_shard(const tkm_mapped_shard *shard, tkm_batches *out, tkm_error *error) {
    char schema[TKM_ARROW_SCHEMA_SIZE];
    batch_plan plan = plan_batch(shard->layout, 0, 0, 0);
    tkm_arrow_print_schema(plan.columns, plan.column_count, schema);
    if (!tkm_bytes_starts_with(shard->data, (tkm_bytes){schema, sizeof schema}))
        return TKM_ERR_FORMAT;
    tkm_bytes rest = tkm_bytes_slice(shard->data, sizeof schema, shard->data.size);
    while (!tkm_bytes_equal(rest, (tkm_bytes){(const char *)end_of_stream, sizeof end_of_stream})) {
        tkm_row_batch batch;
        if (!read_batch(shard->layout, &rest, &batch)) return TKM_ERR_FORMAT;
        TKM_TRY(TKM_PUSH(out, error, batch));
    }
    return TKM_OK;
}

static tkm_row_span row_span(const tkm_row_batch *batch, uint64_t row, size_t id_size) {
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
