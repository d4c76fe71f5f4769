#include "columnar/arrow/batch.h"

#include <inttypes.h>

enum { SCHEMA_ENDIANNESS, SCHEMA_FIELDS };
enum { ENCODING_ID, ENCODING_INDEX_TYPE };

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

static bool is_extension(tkm_flat *flat, size_t table, const char *name) {
    tkm_flat_vector pairs = tkm_flat_items(flat, table, TKM_ARROW_FIELD_METADATA, 4);
    /* Fields may share one long vector, so only its start is searched. */
    for (size_t i = 0; i < TKM_MIN(pairs.count, (size_t)16); i++) {
        size_t pair = tkm_flat_table_item(flat, pairs, i);
        if (tkm_bytes_is(tkm_flat_string(flat, pair, 0), TKM_ARROW_EXTENSION_KEY))
            return tkm_bytes_is(tkm_flat_string(flat, pair, 1), name);
    }
    return false;
}

static void find_value_kind(tkm_flat *flat, size_t table, tkm_schema_field *field) {
    enum { NULLS = 1, FLOAT = 3, BOOLEAN = 6, DATE = 8, TIMESTAMP = 10, MAP = 17, LARGE_LIST = 21 };
    enum {
        BINARY = 4,
        DECIMAL = 7,
        FIXED_BYTES = 15,
        LARGE_BINARY = 19,
        BINARY_VIEW = 23,
        DAYS = 0
    };
    size_t parameters = tkm_flat_table(flat, table, TKM_ARROW_FIELD_TYPE);
    unsigned type = field->ipc.type;
    if (field->kind == TKM_FIELD_TEXT)
        field->value =
            is_extension(flat, table, TKM_ARROW_JSON_EXTENSION) ? TKM_CELL_JSON : TKM_CELL_TEXT;
    if (field->kind == TKM_FIELD_STRUCT) field->value = TKM_CELL_STRUCT;
    field->is_binary = type == BINARY || type == LARGE_BINARY || type == BINARY_VIEW;
    if (type == NULLS) field->value = TKM_CELL_NULL;
    if (type == BOOLEAN) field->value = TKM_CELL_BOOLEAN;
    if (type == TKM_ARROW_INT) {
        field->width = (uint32_t)tkm_flat_scalar(flat, parameters, 0, 4) / 8;
        if (field->width >= 1 && field->width <= 8)
            field->value =
                tkm_flat_scalar(flat, parameters, 1, 1) ? TKM_CELL_SIGNED : TKM_CELL_UNSIGNED;
    } else if (type == FLOAT) {
        uint64_t precision = tkm_flat_scalar(flat, parameters, 0, 2); /* Half, single, double. */
        if (precision <= 2) field->value = TKM_CELL_REAL;
        field->width = precision == 0 ? 2 : 4 * (uint32_t)precision;
    } else if (type == DECIMAL) {
        bool has_bits = tkm_flat_has(flat, parameters, 2);
        field->width = has_bits ? (uint32_t)tkm_flat_scalar(flat, parameters, 2, 4) / 8 : 16;
        field->scale = (int32_t)tkm_flat_scalar(flat, parameters, 1, 4);
        if (field->width >= 1 && field->width <= TKM_MOST_DECIMAL_BYTES)
            field->value = TKM_CELL_DECIMAL;
    } else if (type == FIXED_BYTES && tkm_flat_scalar(flat, parameters, 0, 4) == TKM_UUID_BYTES &&
               is_extension(flat, table, TKM_ARROW_UUID_EXTENSION)) {
        field->value = TKM_CELL_UUID;
        field->width = TKM_UUID_BYTES;
    } else if (type == DATE) {
        /* Milliseconds are the default, which a writer leaves out. */
        bool is_in_days =
            tkm_flat_has(flat, parameters, 0) && tkm_flat_scalar(flat, parameters, 0, 2) == DAYS;
        field->value = TKM_CELL_DATE;
        field->width = is_in_days ? 4 : 8;
        field->second_digits = 3;
    } else if (type == TIMESTAMP) {
        field->value = TKM_CELL_TIMESTAMP;
        field->width = 8;
        field->second_digits = (uint8_t)(tkm_flat_scalar(flat, parameters, 0, 2) % 4 * 3);
        field->is_utc = tkm_flat_string(flat, parameters, 1).size > 0;
    } else if (type == TKM_ARROW_FIXED_SIZE_LIST) {
        field->value = TKM_CELL_LIST;
        field->list_size = (uint32_t)tkm_flat_scalar(flat, parameters, 0, 4);
    } else if (type == TKM_ARROW_LIST || type == LARGE_LIST || type == MAP) {
        field->value = type == MAP ? TKM_CELL_MAP : TKM_CELL_LIST;
        field->width = type == LARGE_LIST ? 8 : 4;
    }
}

/* A batch holds only the indices of such a field. Values with children are not read. */
static void find_index_kind(tkm_flat *flat, size_t encoding, tkm_schema_field *field) {
    size_t type = tkm_flat_table(flat, encoding, ENCODING_INDEX_TYPE);
    uint64_t width = type ? tkm_flat_scalar(flat, type, 0, 4) / 8 : 4;
    field->index_width = (uint8_t)width;
    field->has_signed_index = !type || tkm_flat_scalar(flat, type, 1, 1);
    if (width < 1 || width > 8 || field->value >= TKM_CELL_STRUCT) field->value = TKM_CELL_OTHER;
    field->kind = TKM_FIELD_DICTIONARY;
    field->ipc.dictionary_id = tkm_flat_scalar(flat, encoding, ENCODING_ID, 8);
    field->ipc.values_type = field->ipc.type;
    field->ipc.type = TKM_ARROW_INT;
}

static tkm_status add_fields(schema_walk *walk, tkm_flat_vector tables, size_t parent,
                             tkm_error *error) {
    tkm_flat *flat = walk->flat;
    for (size_t i = 0; i < tables.count; i++) {
        size_t table = tkm_flat_table_item(flat, tables, i);
        size_t encoding = tkm_flat_table(flat, table, TKM_ARROW_FIELD_DICTIONARY);
        unsigned type = (unsigned)tkm_flat_scalar(flat, table, TKM_ARROW_FIELD_TYPE_KIND, 1);
        tkm_bytes name = tkm_flat_string(flat, table, TKM_ARROW_FIELD_NAME);
        if (flat->damaged) return TKM_OK;
        if (type == 0 || type >= TKM_COUNT(types))
            return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                            "the column \"%.*s\" has the unknown Arrow type %u; leave it out",
                            TKM_SHOW(name), type);
        tkm_schema_field field = {name, parent, types[type].kind, types[type].holds,
                                  .ipc = {walk->buffers, walk->views, type}};
        find_value_kind(flat, table, &field);
        if (encoding) find_index_kind(flat, encoding, &field);
        walk->buffers += buffer_count(walk, table, field.ipc.type);
        walk->views += types[field.ipc.type].layout == TKM_TEXT_VIEWS;
        TKM_TRY(tkm_schema_add(walk->schema, field, error));
        if (encoding) continue;
        tkm_flat_vector children = tkm_flat_items(flat, table, TKM_ARROW_FIELD_CHILDREN, 4);
        TKM_TRY(add_fields(walk, children, walk->schema->size - 1, error));
    }
    return TKM_OK;
}

static const tkm_schema_field *text_field(const tkm_ipc_column *column) {
    return &column->shape.schema.data[column->path.fields[column->path.count - 1]];
}

tkm_status tkm_ipc_column_find(tkm_flat *flat, size_t table, uint64_t version, const char *field,
                               tkm_ipc_column *out, tkm_error *error) {
    if (tkm_flat_scalar(flat, table, SCHEMA_ENDIANNESS, 2) != 0)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "is big-endian Arrow; write it again with pyarrow");
    schema_walk walk = {flat, version, .schema = &out->shape.schema};
    TKM_TRY(
        add_fields(&walk, tkm_flat_items(flat, table, SCHEMA_FIELDS, 4), TKM_SCHEMA_TOP, error));
    if (flat->damaged || table == 0)
        return tkm_fail_damaged(error, "its %s schema cannot be read", "Arrow");
    if (out->gives_records) {
        TKM_TRY(tkm_record_shape_choose(&out->shape, field, error));
        return tkm_ipc_dictionaries_init(&out->dictionaries, &out->shape, error);
    }
    TKM_TRY(tkm_schema_find_text(&out->shape.schema, field, false, &out->path, error));
    out->holds_json = text_field(out)->value == TKM_CELL_JSON;
    return TKM_OK;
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

static size_t data_buffers(const tkm_schema_field *field, const tkm_arrow_message *batch) {
    if (field->kind != TKM_FIELD_TEXT) return 0;
    bool has_views = types[field->ipc.type].layout == TKM_TEXT_VIEWS;
    return has_views ? view_buffers(batch, field->ipc.views_before) : 1;
}

static uint64_t field_size(const tkm_schema_field *field, const tkm_arrow_message *batch) {
    uint64_t first = first_buffer(field, batch), size = 0;
    size_t count = TKM_MIN(types[field->ipc.type].buffers, (size_t)2) + data_buffers(field, batch);
    tkm_arrow_buffer buffer;
    for (size_t i = 0; i < count; i++)
        if (tkm_arrow_buffer_at(batch, first + i, &buffer)) size += buffer.size;
    return size;
}

uint64_t tkm_ipc_column_size(const tkm_ipc_column *column, const tkm_arrow_message *batch) {
    if (!column->gives_records) return field_size(text_field(column), batch);
    uint64_t size = 0;
    for (size_t i = 0; i < column->shape.schema.size; i++)
        if (column->shape.fields[i].is_chosen)
            size += field_size(&column->shape.schema.data[i], batch);
    return size;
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

/* Reads the rows' validity and values, of the batch's node `index`. `items` is the range that the
 * field's children have. */
static tkm_status read_array(tkm_ipc_body *body, const tkm_schema_field *field, size_t index,
                             tkm_row_range rows, tkm_arrow_array *out, tkm_row_range *items) {
    tkm_arrow_node node;
    if (!tkm_arrow_node_at(body->batch, index, &node) || node.length > INT64_MAX ||
        rows.first > node.length || rows.count > node.length - rows.first ||
        (field->depth == 0 && node.length != body->batch->rows))
        return TKM_ERR_FORMAT;
    *out = (tkm_arrow_array){.length = rows.count,
                             .layout = types[field->ipc.type].layout,
                             .data_count = data_buffers(field, body->batch)};
    *items = rows;
    if (rows.count == 0 || field->value == TKM_CELL_NULL) return TKM_OK;
    uint64_t buffer = first_buffer(field, body->batch);
    if (node.null_count > 0) TKM_TRY(tkm_ipc_read_bits(body, buffer, rows, &out->validity));
    if (field->kind == TKM_FIELD_DICTIONARY)
        return tkm_ipc_read_numbers(body, buffer + 1, rows, field->index_width, &out->entries);
    if (field->value == TKM_CELL_STRUCT) return TKM_OK;
    if (field->kind == TKM_FIELD_TEXT) return tkm_ipc_read_text(body, buffer + 1, rows, out);
    if (field->value == TKM_CELL_BOOLEAN)
        return tkm_ipc_read_bits(body, buffer + 1, rows, &out->entries);
    if (field->value != TKM_CELL_LIST && field->value != TKM_CELL_MAP)
        return tkm_ipc_read_numbers(body, buffer + 1, rows, field->width, &out->entries);
    if (field->width > 0)
        return tkm_ipc_read_offsets(body, buffer + 1, rows, field->width, &out->entries, items);
    bool overflows = __builtin_mul_overflow(rows.first, field->list_size, &items->first) ||
                     __builtin_mul_overflow(rows.count, field->list_size, &items->count);
    return overflows ? TKM_ERR_FORMAT : TKM_OK;
}

tkm_status tkm_ipc_read_dictionary_values(tkm_ipc_body *body, const tkm_schema_field *field,
                                          tkm_arrow_array *out) {
    TKM_TRY(choose_codec(body->batch, &body->codec, body->error));
    unsigned type = field->ipc.values_type;
    tkm_schema_field values = {.kind = types[type].kind,
                               .ipc = {.type = type},
                               .value = field->value,
                               .width = field->width};
    tkm_row_range rows = {0, body->batch->rows};
    return read_array(body, &values, 0, rows, out, &rows);
}

static tkm_status decode_records(tkm_ipc_body *body, const tkm_ipc_column *column,
                                 tkm_row_range rows, tkm_cell_list *cells) {
    const tkm_record_shape *shape = &column->shape;
    tkm_arena *arena = &body->memory->arena;
    tkm_arrow_array *arrays = tkm_arena_alloc(arena, shape->schema.size, sizeof *arrays);
    tkm_row_range *items = tkm_arena_alloc(arena, shape->schema.size, sizeof *items);
    if (!arrays || !items) return tkm_fail_memory(body->error);
    for (size_t i = 0; i < shape->schema.size; i++) {
        if (!shape->fields[i].is_chosen) continue;
        const tkm_schema_field *field = &shape->schema.data[i];
        tkm_row_range own = field->parent == TKM_SCHEMA_TOP ? rows : items[field->parent];
        TKM_TRY(read_array(body, field, i, own, &arrays[i], &items[i]));
        if (field->kind != TKM_FIELD_DICTIONARY) continue;
        const tkm_ipc_dictionary *dictionary =
            tkm_ipc_dictionary_find(&column->dictionaries, field->ipc.dictionary_id);
        arrays[i].values = dictionary->values.data;
        arrays[i].values_count = dictionary->values.size;
    }
    tkm_record_writer writer = tkm_records_begin(&body->memory->records, cells, body->error);
    return tkm_arrow_write_records(shape, arrays, 0, rows.count, &writer);
}

tkm_status tkm_ipc_column_decode(const tkm_ipc_column *column, tkm_ipc_body *body,
                                 tkm_row_range rows, tkm_cell_list *cells) {
    TKM_TRY(choose_codec(body->batch, &body->codec, body->error));
    if (column->gives_records) return decode_records(body, column, rows, cells);
    tkm_validity validities[TKM_SCHEMA_MOST_DEPTH];
    tkm_arrow_array array = {0};
    for (size_t i = 0; i < column->path.count; i++) {
        size_t index = column->path.fields[i];
        TKM_TRY(read_array(body, &column->shape.schema.data[index], index, rows, &array, &rows));
        validities[i] = (tkm_validity){array.validity, 0};
    }
    tkm_arrow_text text = {array.layout,  validities, column->path.count,
                           array.entries, array.data, array.data_count};
    return tkm_arrow_text_cells(&text, 0, rows.count, cells, body->error);
}
