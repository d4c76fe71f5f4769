#include "columnar/arrow/batch.h"

#include <inttypes.h>

#include "columnar/arrow/text.h"

enum { SCHEMA_ENDIANNESS, SCHEMA_FIELDS };

/* By the numbers of Schema.fbs. */
static const struct {
    const char *holds;
    size_t buffers;
    tkm_field_kind kind;
    tkm_text_layout layout;
} types[] = {
    [1] = {"only nulls", 0},
    [2] = {"integers", 2},
    [3] = {"numbers", 2},
    [4] = {"text", 3, TKM_FIELD_TEXT, TKM_TEXT_OFFSETS32},
    [5] = {"text", 3, TKM_FIELD_TEXT, TKM_TEXT_OFFSETS32},
    [6] = {"booleans", 2},
    [7] = {"decimals", 2},
    [8] = {"dates", 2},
    [9] = {"times", 2},
    [10] = {"timestamps", 2},
    [11] = {"intervals", 2},
    [12] = {"lists", 2},
    [13] = {"structs", 1, TKM_FIELD_STRUCT},
    [14] = {"unions", 1},
    [15] = {"bytes of a fixed size", 2},
    [16] = {"lists", 1},
    [17] = {"maps", 2},
    [18] = {"durations", 2},
    [19] = {"text", 3, TKM_FIELD_TEXT, TKM_TEXT_OFFSETS64},
    [20] = {"text", 3, TKM_FIELD_TEXT, TKM_TEXT_OFFSETS64},
    [21] = {"lists", 2},
    [22] = {"run-end encoded values", 0},
    [23] = {"text", 2, TKM_FIELD_TEXT, TKM_TEXT_VIEWS},
    [24] = {"text", 2, TKM_FIELD_TEXT, TKM_TEXT_VIEWS},
    [25] = {"lists", 3},
    [26] = {"lists", 3},
};

typedef struct schema_walk {
    tkm_flat *flat;
    uint64_t version;
    size_t buffers, views;
    tkm_schema *schema;
} schema_walk;

static size_t buffer_count(const schema_walk *walk, size_t table, unsigned type) {
    if (type != TKM_ARROW_UNION) return types[type].buffers;
    size_t parameters = tkm_flat_table(walk->flat, table, TKM_ARROW_FIELD_TYPE);
    bool is_dense = tkm_flat_scalar(walk->flat, parameters, 0, 2) != 0;
    bool has_validity = walk->version < TKM_ARROW_V5;
    return types[type].buffers + is_dense + has_validity;
}

static tkm_status add_fields(schema_walk *walk, tkm_flat_vector tables, size_t parent,
                             tkm_error *error) {
    tkm_flat *flat = walk->flat;
    for (size_t i = 0; i < tables.count; i++) {
        size_t table = tkm_flat_table_item(flat, tables, i);
        /* A batch holds only the indices of a dictionary-encoded field. */
        bool is_indexed = tkm_flat_table(flat, table, TKM_ARROW_FIELD_DICTIONARY) != 0;
        unsigned type = (unsigned)tkm_flat_scalar(flat, table, TKM_ARROW_FIELD_TYPE_KIND, 1);
        if (is_indexed) type = TKM_ARROW_INT;
        tkm_bytes name = tkm_flat_string(flat, table, TKM_ARROW_FIELD_NAME);
        if (flat->damaged) return TKM_OK;
        if (type == 0 || type >= TKM_COUNT(types))
            return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                            "the column \"%.*s\" has the unknown Arrow type %u; leave it out",
                            TKM_SHOW(name), type);
        tkm_schema_field field = {name, parent,
                                  is_indexed ? TKM_FIELD_DICTIONARY : types[type].kind,
                                  types[type].holds, .ipc = {walk->buffers, walk->views, type}};
        walk->buffers += buffer_count(walk, table, type);
        walk->views += types[type].layout == TKM_TEXT_VIEWS;
        TKM_TRY(tkm_schema_add(walk->schema, field, error));
        if (is_indexed) continue;
        tkm_flat_vector children = tkm_flat_items(flat, table, TKM_ARROW_FIELD_CHILDREN, 4);
        TKM_TRY(add_fields(walk, children, walk->schema->size - 1, error));
    }
    return TKM_OK;
}

tkm_status tkm_ipc_column_find(tkm_flat *flat, size_t table, uint64_t version, const char *field,
                               tkm_ipc_column *out, tkm_error *error) {
    if (tkm_flat_scalar(flat, table, SCHEMA_ENDIANNESS, 2) != 0)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "is big-endian Arrow; write it again with pyarrow");
    schema_walk walk = {flat, version, .schema = &out->schema};
    TKM_TRY(
        add_fields(&walk, tkm_flat_items(flat, table, SCHEMA_FIELDS, 4), TKM_SCHEMA_TOP, error));
    if (flat->damaged || table == 0)
        return tkm_fail_damaged(error, "its %s schema cannot be read", "Arrow");
    return tkm_schema_find_text(&out->schema, field, &out->path, error);
}

/* How many data buffers a view field has in this batch. A bad count is put past all buffers. */
static uint64_t view_buffers(const tkm_arrow_message *batch, size_t view) {
    if (view >= batch->variadic_counts.count) return batch->buffers.count;
    uint64_t count = tkm_load64(batch->flat.bytes.data + batch->variadic_counts.start + 8 * view);
    return TKM_MIN(count, batch->buffers.count);
}

static uint64_t first_buffer(const tkm_schema_field *field, const tkm_arrow_message *batch) {
    uint64_t first = field->ipc.first_buffer;
    for (size_t view = 0; view < field->ipc.views_before; view++)
        first += view_buffers(batch, view);
    return first;
}

static const tkm_schema_field *text_field(const tkm_ipc_column *column) {
    return &column->schema.data[column->path.fields[column->path.count - 1]];
}

static size_t data_buffers(const tkm_schema_field *field, const tkm_arrow_message *batch) {
    bool has_views = types[field->ipc.type].layout == TKM_TEXT_VIEWS;
    return has_views ? view_buffers(batch, field->ipc.views_before) : 1;
}

uint64_t tkm_ipc_column_size(const tkm_ipc_column *column, const tkm_arrow_message *batch) {
    const tkm_schema_field *field = text_field(column);
    uint64_t first = first_buffer(field, batch), size = 0;
    tkm_arrow_buffer buffer;
    for (size_t i = 0; i < 2 + data_buffers(field, batch); i++)
        if (tkm_arrow_buffer_at(batch, first + i, &buffer)) size += buffer.size;
    return size;
}

typedef struct body_reading {
    const tkm_arrow_message *batch;
    const char *body;
    tkm_codec codec;
    tkm_cell_memory *memory;
    uint64_t decompressed;
} body_reading;

/* A compressed buffer begins with its plain size, or with -1 if it was stored as it is. */
static tkm_status read_buffer(body_reading *reading, uint64_t index, tkm_bytes *out,
                              tkm_error *error) {
    enum { MOST_GIB = 4 };
    tkm_arrow_buffer buffer;
    if (!tkm_arrow_buffer_at(reading->batch, index, &buffer)) return TKM_ERR_FORMAT;
    *out = (tkm_bytes){reading->body + buffer.offset, buffer.size};
    if (reading->codec == TKM_CODEC_NONE || buffer.size == 0) return TKM_OK;
    if (buffer.size < 8) return TKM_ERR_FORMAT;
    uint64_t size = tkm_load64(out->data);
    tkm_bytes stored = *out = tkm_bytes_slice(*out, 8, out->size);
    if (size == UINT64_MAX) return TKM_OK;
    if (!tkm_codec_can_expand(reading->codec, stored.size, size)) return TKM_ERR_FORMAT;
    if (size > MOST_GIB * TKM_GIB - reading->decompressed)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "a compressed batch holds more than %d GiB of text; write it with smaller "
                        "batches, or uncompressed",
                        MOST_GIB);
    reading->decompressed += size;
    char *plain = tkm_arena_alloc(&reading->memory->arena, size + 1, 1);
    if (!plain) return tkm_fail_memory(error);
    *out = (tkm_bytes){plain, size};
    if (size == 0) return TKM_OK;
    return tkm_codec_decompress(&reading->memory->codecs, reading->codec, stored, plain, size,
                                error);
}

static tkm_status choose_codec(tkm_arrow_message *batch, tkm_codec *out, tkm_error *error) {
    uint64_t codec = tkm_flat_scalar(&batch->flat, batch->compression, 0, 1);
    if (batch->flat.damaged) return TKM_ERR_FORMAT;
    if (codec > 1)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "is compressed with the unknown codec %" PRIu64 "; use lz4 or zstd", codec);
    *out = !batch->compression ? TKM_CODEC_NONE : codec ? TKM_CODEC_ZSTD : TKM_CODEC_LZ4_FRAME;
    return TKM_OK;
}

static tkm_status read_validity(body_reading *reading, const tkm_ipc_column *column, size_t index,
                                tkm_bytes *out, tkm_error *error) {
    const tkm_arrow_message *batch = reading->batch;
    tkm_arrow_node node;
    if (!tkm_arrow_node_at(batch, index, &node) || node.length != batch->rows)
        return TKM_ERR_FORMAT;
    if (node.null_count == 0) return TKM_OK;
    TKM_TRY(read_buffer(reading, first_buffer(&column->schema.data[index], batch), out, error));
    return out->size > 0 ? TKM_OK : TKM_ERR_FORMAT;
}

tkm_status tkm_ipc_column_decode(const tkm_ipc_column *column, tkm_arrow_message *batch,
                                 const char *body, uint64_t first, size_t count, tkm_cells *cells,
                                 tkm_error *error) {
    body_reading reading = {batch, body, .memory = cells->memory};
    TKM_TRY(choose_codec(batch, &reading.codec, error));
    tkm_validity validities[TKM_SCHEMA_MOST_DEPTH];
    for (size_t i = 0; i < column->path.count; i++) {
        validities[i] = (tkm_validity){.first = first};
        TKM_TRY(
            read_validity(&reading, column, column->path.fields[i], &validities[i].bits, error));
    }
    const tkm_schema_field *field = text_field(column);
    size_t data_count = data_buffers(field, batch);
    tkm_bytes *buffers = tkm_arena_alloc(&cells->memory->arena, 1 + data_count, sizeof *buffers);
    if (!buffers) return tkm_fail_memory(error);
    uint64_t entries = first_buffer(field, batch) + 1;
    for (size_t i = 0; i <= data_count; i++)
        TKM_TRY(read_buffer(&reading, entries + i, &buffers[i], error));
    tkm_arrow_text text = {types[field->ipc.type].layout,
                           validities,
                           column->path.count,
                           buffers[0],
                           buffers + 1,
                           data_count};
    return tkm_arrow_text_cells(&text, first, count, &cells->rows, error);
}
