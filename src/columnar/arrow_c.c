#include "columnar/arrow_c.h"

#include <stdlib.h>

#include "columnar/arrow/records.h"

/* The interface gives no sizes: the producer vouches for its buffers. */
static tkm_bytes unbounded(const void *buffer) {
    return (tkm_bytes){buffer, buffer ? PTRDIFF_MAX : 0};
}

static bool text_layout(const char *format, tkm_text_layout *out) {
    static const char *const formats[] = {"u", "z", "U", "Z", "vu", "vz"};
    for (size_t i = 0; i < TKM_COUNT(formats); i++) {
        *out = (tkm_text_layout)(i / 2);
        if (strcmp(format, formats[i]) == 0) return true;
    }
    return false;
}

/* Metadata is a count of pairs, and then each key and value behind its size. */
static bool is_extension(const char *metadata, const char *name) {
    const char *at = metadata ? metadata + 4 : NULL;
    for (uint32_t pairs = at ? tkm_load32(metadata) : 0; pairs > 0; pairs--) {
        tkm_bytes key = {at + 4, tkm_load32(at)};
        tkm_bytes value = {key.data + key.size + 4, tkm_load32(key.data + key.size)};
        if (tkm_bytes_is(key, TKM_ARROW_EXTENSION_KEY)) return tkm_bytes_is(value, name);
        at = value.data + value.size;
    }
    return false;
}

/* `format` is "d:PRECISION,SCALE", with ",BITS" unless those are 128. */
static void read_decimal_type(const char *format, tkm_schema_field *field) {
    char *rest = strchr(format, ',');
    if (!rest) return;
    field->scale = (int32_t)strtol(rest + 1, &rest, 10);
    field->width = *rest ? (uint32_t)strtoul(rest + 1, NULL, 10) / 8 : 16;
    if (field->width >= 1 && field->width <= TKM_MOST_DECIMAL_BYTES)
        field->value = TKM_CELL_DECIMAL;
}

static void find_value_kind(const char *format, tkm_schema_field *field) {
    static const struct {
        const char *format;
        tkm_cell_kind kind;
        uint32_t width;
    } kinds[] = {
        {"n", TKM_CELL_NULL},        {"b", TKM_CELL_BOOLEAN},     {"c", TKM_CELL_SIGNED, 1},
        {"C", TKM_CELL_UNSIGNED, 1}, {"s", TKM_CELL_SIGNED, 2},   {"S", TKM_CELL_UNSIGNED, 2},
        {"i", TKM_CELL_SIGNED, 4},   {"I", TKM_CELL_UNSIGNED, 4}, {"l", TKM_CELL_SIGNED, 8},
        {"L", TKM_CELL_UNSIGNED, 8}, {"f", TKM_CELL_REAL, 4},     {"g", TKM_CELL_REAL, 8},
        {"+l", TKM_CELL_LIST, 4},    {"+L", TKM_CELL_LIST, 8},    {"+m", TKM_CELL_MAP, 4},
        {"tdD", TKM_CELL_DATE, 4},   {"tdm", TKM_CELL_DATE, 8},   {"e", TKM_CELL_REAL, 2}};
    static const char units[] = "smun";
    if (strncmp(format, "d:", 2) == 0) read_decimal_type(format, field);
    if (strcmp(format, "tdm") == 0) field->second_digits = 3;
    if (strncmp(format, "ts", 2) == 0 && strspn(format + 2, units) == 1 && format[3] == ':') {
        field->value = TKM_CELL_TIMESTAMP;
        field->width = 8;
        field->second_digits = (uint8_t)(3 * (strchr(units, format[2]) - units));
        field->is_utc = format[4] != '\0';
    }
    for (size_t i = 0; i < TKM_COUNT(kinds); i++) {
        if (strcmp(format, kinds[i].format) != 0) continue;
        field->value = kinds[i].kind;
        field->width = kinds[i].width;
    }
    if (strncmp(format, "+w:", 3) != 0) return;
    field->value = TKM_CELL_LIST;
    field->list_size = (uint32_t)strtoul(format + 3, NULL, 10);
}

static tkm_schema_field plain_field_of(const struct ArrowSchema *type, size_t parent) {
    tkm_schema_field field = {tkm_bytes_of(type->name ? type->name : ""), parent, TKM_FIELD_OTHER,
                              type->format[0] == '+' ? "lists or maps" : "values of another type"};
    tkm_text_layout layout;
    if (text_layout(type->format, &layout)) {
        field.kind = TKM_FIELD_TEXT;
        field.is_binary = strpbrk(type->format, "zZ") != NULL;
        field.value =
            is_extension(type->metadata, TKM_ARROW_JSON_EXTENSION) ? TKM_CELL_JSON : TKM_CELL_TEXT;
    } else if (strcmp(type->format, "+s") == 0) {
        field.kind = TKM_FIELD_STRUCT;
        field.value = TKM_CELL_STRUCT;
        field.holds = "structs";
    } else if (strcmp(type->format, "w:16") == 0 &&
               is_extension(type->metadata, TKM_ARROW_UUID_EXTENSION)) {
        field.value = TKM_CELL_UUID;
        field.width = TKM_UUID_BYTES;
    } else {
        find_value_kind(type->format, &field);
    }
    return field;
}

static tkm_schema_field field_of(const struct ArrowSchema *type, size_t parent) {
    tkm_schema_field own = plain_field_of(type, parent);
    if (!type->dictionary) return own;
    tkm_schema_field field = plain_field_of(type->dictionary, parent);
    field.name = own.name;
    field.kind = TKM_FIELD_DICTIONARY;
    field.index_width = (uint8_t)own.width;
    field.has_signed_index = own.value == TKM_CELL_SIGNED;
    bool has_index = own.value == TKM_CELL_SIGNED || own.value == TKM_CELL_UNSIGNED;
    if (!has_index || type->dictionary->dictionary || field.value >= TKM_CELL_STRUCT)
        field.value = TKM_CELL_OTHER;
    return field;
}

static tkm_status add_children(tkm_schema *schema, const struct ArrowSchema *type, size_t parent,
                               tkm_error *error) {
    for (int64_t i = 0; i < type->n_children; i++) {
        tkm_schema_field field = field_of(type->children[i], parent);
        field.child_index = (size_t)i;
        TKM_TRY(tkm_schema_add(schema, field, error));
        TKM_TRY(add_children(schema, type->children[i], schema->size - 1, error));
    }
    return TKM_OK;
}

/* Gives the path as each field's place among its parent's children. */
static tkm_status find_text(const struct ArrowSchema *type, const char *field, tkm_field_path *path,
                            tkm_error *error) {
    path->count = 0;
    tkm_field_kind kind = field_of(type, TKM_SCHEMA_TOP).kind;
    if (kind == TKM_FIELD_TEXT) return TKM_OK;
    if (kind != TKM_FIELD_STRUCT)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "is %s; cast it to string first",
                        type->dictionary ? "dictionary-encoded" : "neither text nor a table");
    tkm_schema schema = {0};
    tkm_status status = add_children(&schema, type, TKM_SCHEMA_TOP, error);
    if (status == TKM_OK) status = tkm_schema_find_text(&schema, field, false, path, error);
    for (size_t i = 0; status == TKM_OK && schema.data && i < path->count; i++)
        path->fields[i] = schema.data[path->fields[i]].child_index;
    free(schema.data);
    return status;
}

static tkm_status read_text(const struct ArrowArray *array, tkm_arrow_text *text, uint64_t first,
                            size_t count, tkm_cell_list *cells, tkm_error *error) {
    if (array->n_buffers < 3) return TKM_ERR_FORMAT;
    /* Views are followed by any number of data buffers, and last by the sizes of those. */
    bool has_views = text->layout == TKM_TEXT_VIEWS;
    text->data_count = has_views ? (size_t)array->n_buffers - 3 : 1;
    tkm_bytes *data = calloc(text->data_count + 1, sizeof *data);
    if (!data) return tkm_fail_memory(error);
    for (size_t i = 0; i < text->data_count; i++) data[i] = unbounded(array->buffers[2 + i]);
    text->entries = unbounded(array->buffers[1]);
    text->data = data;
    tkm_status status = tkm_arrow_text_cells(text, first, count, cells, error);
    free(data);
    return status;
}

static tkm_status read_rows(const struct ArrowSchema *type, const struct ArrowArray *array,
                            const tkm_field_path *path, uint64_t first, size_t count,
                            tkm_cell_list *cells, tkm_error *error) {
    tkm_validity validities[TKM_SCHEMA_MOST_DEPTH + 1];
    for (size_t depth = 0;; depth++) {
        if (array->n_buffers < 1 || first + count > (uint64_t)array->length) return TKM_ERR_FORMAT;
        /* A struct's offset applies to its children too. */
        first += (uint64_t)array->offset;
        validities[depth] =
            (tkm_validity){unbounded(array->null_count ? array->buffers[0] : NULL), first};
        if (depth == path->count) break;
        size_t child = path->fields[depth];
        if ((int64_t)child >= array->n_children) return TKM_ERR_FORMAT;
        type = type->children[child];
        array = array->children[child];
    }
    tkm_arrow_text text = {.validities = validities, .validity_count = path->count + 1};
    text_layout(type->format, &text.layout);
    return read_text(array, &text, first, count, cells, error);
}

static tkm_status name_data(tkm_status status, tkm_error *error) {
    if (status != TKM_OK) tkm_error_prefix(error, "the Arrow data");
    return status;
}

static tkm_status explain(tkm_status status, tkm_error *error) {
    if (status != TKM_ERR_FORMAT) return status;
    return tkm_fail(error, status, "the Arrow data does not fit its schema or its length");
}

static bool is_table(const struct ArrowSchema *type) {
    return strcmp(type->format, "+s") == 0;
}

tkm_status tkm_arrow_c_shape(const struct ArrowSchema *schema, const char *field,
                             tkm_record_shape *out, tkm_error *error) {
    if (!is_table(schema)) {
        tkm_schema_field column = field_of(schema, TKM_SCHEMA_TOP);
        column.name = tkm_bytes_of(field ? field : "messages");
        TKM_TRY(tkm_schema_add(&out->schema, column, error));
    }
    tkm_status status =
        add_children(&out->schema, schema, is_table(schema) ? TKM_SCHEMA_TOP : 0, error);
    return name_data(status == TKM_OK ? tkm_record_shape_choose(out, field, error) : status, error);
}

typedef struct array_walk {
    const tkm_record_shape *shape;
    tkm_arrow_array *arrays;
    tkm_arena arena;
    tkm_error *error;
} array_walk;

static tkm_status take_buffers(array_walk *walk, const struct ArrowSchema *type,
                               const struct ArrowArray *array, tkm_arrow_array *out) {
    *out = (tkm_arrow_array){(uint64_t)array->offset, (uint64_t)array->length};
    if (array->n_buffers > 0 && array->null_count) out->validity = unbounded(array->buffers[0]);
    if (array->n_buffers > 1) out->entries = unbounded(array->buffers[1]);
    if (!text_layout(type->format, &out->layout)) return TKM_OK;
    if (array->n_buffers < 3) return TKM_ERR_FORMAT;
    out->data_count = out->layout == TKM_TEXT_VIEWS ? (size_t)array->n_buffers - 3 : 1;
    tkm_bytes *data = tkm_arena_alloc(&walk->arena, out->data_count + 1, sizeof *data);
    if (!data) return tkm_fail_memory(walk->error);
    for (size_t i = 0; i < out->data_count; i++) data[i] = unbounded(array->buffers[2 + i]);
    out->data = data;
    return TKM_OK;
}

static tkm_status take_field(array_walk *walk, const struct ArrowSchema *type,
                             const struct ArrowArray *array, tkm_arrow_array *out) {
    TKM_TRY(take_buffers(walk, type, array, out));
    if (!type->dictionary) return TKM_OK;
    if (!array->dictionary) return TKM_ERR_FORMAT;
    tkm_arrow_array *values = tkm_arena_alloc(&walk->arena, 1, sizeof *values);
    if (!values) return tkm_fail_memory(walk->error);
    out->values = values;
    out->values_count = 1;
    return take_buffers(walk, type->dictionary, array->dictionary, values);
}

/* NOLINTNEXTLINE(misc-no-recursion): the schema's depth is limited. */
static tkm_status take_arrays(array_walk *walk, size_t field, const struct ArrowSchema *type,
                              const struct ArrowArray *array) {
    const tkm_record_field *fields = walk->shape->fields;
    if (array->n_children != type->n_children) return TKM_ERR_FORMAT;
    if (field != TKM_SCHEMA_TOP) TKM_TRY(take_field(walk, type, array, &walk->arrays[field]));
    size_t child = tkm_record_first_child(field);
    for (int64_t i = 0; i < type->n_children; i++, child = fields[child].end)
        if (fields[child].is_chosen)
            TKM_TRY(take_arrays(walk, child, type->children[i], array->children[i]));
    return TKM_OK;
}

tkm_status tkm_arrow_c_records(const tkm_record_shape *shape, const struct ArrowSchema *schema,
                               const struct ArrowArray *array, size_t first, size_t count,
                               tkm_record_writer *writer) {
    array_walk walk = {shape, .error = writer->error};
    walk.arrays = tkm_arena_alloc(&walk.arena, shape->schema.size, sizeof *walk.arrays);
    if (!walk.arrays) return tkm_fail_memory(writer->error);
    if (is_table(schema)) first += (size_t)array->offset;
    tkm_status status = take_arrays(&walk, is_table(schema) ? TKM_SCHEMA_TOP : 0, schema, array);
    if (status == TKM_OK)
        status = tkm_arrow_write_records(shape, walk.arrays, first, count, writer);
    tkm_arena_free(&walk.arena);
    return explain(status, writer->error);
}

tkm_status tkm_arrow_c_cells(const struct ArrowSchema *schema, const struct ArrowArray *array,
                             const char *field, size_t first, size_t count, tkm_cell_list *cells,
                             tkm_buffer *room, tkm_error *error) {
    tkm_field_path path;
    TKM_TRY(name_data(find_text(schema, field, &path, error), error));
    const struct ArrowSchema *leaf = schema;
    for (size_t i = 0; i < path.count; i++) leaf = leaf->children[path.fields[i]];
    bool holds_json = is_extension(leaf->metadata, TKM_ARROW_JSON_EXTENSION);
    if (holds_json && !room)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "the Arrow data: holds JSON, not text; decode its strings first");
    if (count == 0) return TKM_OK;
    TKM_TRY(explain(read_rows(schema, array, &path, first, count, cells, error), error));
    return holds_json ? tkm_cells_decode_json(cells, room, error) : TKM_OK;
}

tkm_status tkm_arrow_texts(const struct ArrowSchema *schema, const struct ArrowArray *array,
                           const char *field, tkm_bytes *texts, tkm_error *error) {
    tkm_cell_list cells = {0};
    tkm_status status = tkm_arrow_c_cells(schema, array, field ? field : "text", 0,
                                          (size_t)array->length, &cells, NULL, error);
    if (status == TKM_OK && cells.size > 0) memcpy(texts, cells.data, cells.size * sizeof *texts);
    free(cells.data);
    return status;
}
