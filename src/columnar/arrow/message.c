#include "columnar/arrow/message.h"

enum { MESSAGE_VERSION, MESSAGE_KIND, MESSAGE_HEADER, MESSAGE_BODY_SIZE };
enum { DICTIONARY_ID, DICTIONARY_VALUES, DICTIONARY_IS_DELTA };
enum { BATCH_ROWS, BATCH_NODES, BATCH_BUFFERS, BATCH_COMPRESSION, BATCH_VARIADIC_COUNTS };

bool tkm_arrow_message_parse(tkm_bytes metadata, tkm_arrow_message *message) {
    *message = (tkm_arrow_message){.flat = {metadata}};
    tkm_flat *flat = &message->flat;
    size_t root = tkm_flat_root(flat);
    message->version = tkm_flat_scalar(flat, root, MESSAGE_VERSION, 2);
    message->kind = tkm_flat_scalar(flat, root, MESSAGE_KIND, 1);
    message->body_size = tkm_flat_scalar(flat, root, MESSAGE_BODY_SIZE, 8);
    size_t header = message->header = tkm_flat_table(flat, root, MESSAGE_HEADER);
    if (message->kind == TKM_ARROW_DICTIONARY) {
        message->dictionary_id = tkm_flat_scalar(flat, header, DICTIONARY_ID, 8);
        message->is_delta = tkm_flat_scalar(flat, header, DICTIONARY_IS_DELTA, 1) != 0;
        header = tkm_flat_table(flat, header, DICTIONARY_VALUES);
    }
    if (message->kind == TKM_ARROW_BATCH || message->kind == TKM_ARROW_DICTIONARY) {
        message->rows = tkm_flat_scalar(flat, header, BATCH_ROWS, 8);
        message->nodes = tkm_flat_items(flat, header, BATCH_NODES, sizeof(tkm_arrow_node));
        message->buffers = tkm_flat_items(flat, header, BATCH_BUFFERS, sizeof(tkm_arrow_buffer));
        message->compression = tkm_flat_table(flat, header, BATCH_COMPRESSION);
        message->variadic_counts = tkm_flat_items(flat, header, BATCH_VARIADIC_COUNTS, 8);
    }
    return !flat->damaged && header != 0 && message->rows <= INT64_MAX;
}

bool tkm_arrow_node_at(const tkm_arrow_message *batch, uint64_t index, tkm_arrow_node *out) {
    if (index >= batch->nodes.count) return false;
    memcpy(out, batch->flat.bytes.data + batch->nodes.start + index * sizeof *out, sizeof *out);
    return true;
}

bool tkm_arrow_buffer_at(const tkm_arrow_message *batch, uint64_t index, tkm_arrow_buffer *out) {
    if (index >= batch->buffers.count) return false;
    memcpy(out, batch->flat.bytes.data + batch->buffers.start + index * sizeof *out, sizeof *out);
    return out->offset <= batch->body_size && out->size <= batch->body_size - out->offset;
}

/* Returns the place that must link to the message's header. */
static size_t start_message(tkm_flat_builder *builder, char *out, size_t size, uint64_t kind,
                            uint64_t body_size) {
    const uint32_t prefix[] = {TKM_ARROW_MARKER, (uint32_t)(size - TKM_ARROW_PREFIX_SIZE)};
    memset(out, 0, size);
    memcpy(out, prefix, sizeof prefix);
    *builder = (tkm_flat_builder){out + sizeof prefix, 0};
    const uint64_t fields[] = {TKM_ARROW_V5, kind, 0, body_size};
    size_t message = tkm_flat_add_table(builder, 0, fields, TKM_COUNT(fields));
    return tkm_flat_field_place(message, MESSAGE_HEADER);
}

typedef struct field_type {
    tkm_arrow_type kind;
    uint64_t parameters[2];
    size_t parameter_count, child_count;
} field_type;

/* Returns the place that must link to the field's first child. */
static size_t add_field(tkm_flat_builder *builder, size_t from, const char *name, field_type type) {
    const uint64_t nullable = 1, fields[] = {0, nullable, type.kind, 0, TKM_FLAT_ABSENT, 0};
    size_t field = tkm_flat_add_table(builder, from, fields, TKM_COUNT(fields));
    tkm_flat_add_string(builder, tkm_flat_field_place(field, TKM_ARROW_FIELD_NAME), name);
    tkm_flat_add_table(builder, tkm_flat_field_place(field, TKM_ARROW_FIELD_TYPE), type.parameters,
                       type.parameter_count);
    return tkm_flat_add_vector(builder, tkm_flat_field_place(field, TKM_ARROW_FIELD_CHILDREN), NULL,
                               type.child_count, 4);
}

void tkm_arrow_print_schema(const tkm_arrow_list *columns, size_t count,
                            char out[TKM_ARROW_SCHEMA_SIZE]) {
    tkm_flat_builder builder;
    size_t from = start_message(&builder, out, TKM_ARROW_SCHEMA_SIZE, TKM_ARROW_SCHEMA, 0);
    const uint64_t little_endian = 0, fields[] = {little_endian, 0};
    size_t schema = tkm_flat_add_table(&builder, from, fields, TKM_COUNT(fields));
    size_t items = tkm_flat_add_vector(&builder, tkm_flat_field_place(schema, 1), NULL, count, 4);
    for (size_t i = 0; i < count; i++) {
        const tkm_arrow_list *column = &columns[i];
        field_type list = {TKM_ARROW_LIST, {0}, 0, 1};
        if (column->fixed_length)
            list = (field_type){TKM_ARROW_FIXED_SIZE_LIST, {column->fixed_length}, 1, 1};
        size_t child = add_field(&builder, items + 4 * i, column->name, list);
        add_field(&builder, child, "item",
                  (field_type){TKM_ARROW_INT, {8 * column->value_size, column->is_signed}, 2, 0});
    }
}

void tkm_arrow_print_batch(const tkm_arrow_list *columns, size_t count, uint64_t rows,
                           uint64_t body_size, char out[TKM_ARROW_BATCH_SIZE]) {
    const tkm_arrow_buffer no_nulls = {0};
    tkm_arrow_node nodes[2 * TKM_ARROW_MOST_COLUMNS];
    tkm_arrow_buffer buffers[4 * TKM_ARROW_MOST_COLUMNS];
    size_t buffer_count = 0;
    for (size_t i = 0; i < count; i++) {
        nodes[2 * i] = (tkm_arrow_node){rows, 0};
        nodes[2 * i + 1] = (tkm_arrow_node){columns[i].values.size / columns[i].value_size, 0};
        buffers[buffer_count++] = no_nulls;
        if (!columns[i].fixed_length) buffers[buffer_count++] = columns[i].offsets;
        buffers[buffer_count++] = no_nulls;
        buffers[buffer_count++] = columns[i].values;
    }
    tkm_flat_builder builder;
    size_t from = start_message(&builder, out, TKM_ARROW_BATCH_SIZE, TKM_ARROW_BATCH, body_size);
    const uint64_t fields[] = {rows, 0, 0};
    size_t batch = tkm_flat_add_table(&builder, from, fields, TKM_COUNT(fields));
    tkm_flat_add_vector(&builder, tkm_flat_field_place(batch, BATCH_NODES), nodes, 2 * count,
                        sizeof *nodes);
    tkm_flat_add_vector(&builder, tkm_flat_field_place(batch, BATCH_BUFFERS), buffers, buffer_count,
                        sizeof *buffers);
}
