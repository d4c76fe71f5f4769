/* Which fields of a table go into its records. */
#include <stdlib.h>

#include "base/spelling.h"
#include "columnar/records.h"

static bool lies_in(const tkm_schema_field *column, const char *field) {
    if (!field) return false;
    if (!tkm_bytes_starts_with(tkm_bytes_of(field), column->name)) return false;
    return field[column->name.size] == '\0' || field[column->name.size] == '.';
}

typedef struct choosing {
    tkm_record_shape *shape;
    size_t column;
    bool in_messages;
    tkm_error *error;
    bool leaves_binary; /* Bytes that nobody named, such as an image, are unlikely to be text. */
} choosing;

static tkm_status make_key(const choosing *self, size_t index) {
    tkm_buffer text = {0};
    tkm_record_writer writer = {&text, .error = self->error};
    tkm_status status = tkm_record_put_string(&writer, self->shape->schema.data[index].name);
    if (status == TKM_OK) status = tkm_record_put(&writer, tkm_bytes_of(":"));
    tkm_bytes *key = &self->shape->fields[index].key;
    *key = (tkm_bytes){tkm_arena_copy(&self->shape->arena, tkm_buffer_bytes(&text)), text.size};
    tkm_buffer_free(&text);
    return status != TKM_OK || key->data ? status : tkm_fail_memory(self->error);
}

/* A list has one child. A map has one with two of its own, the first of which is text. */
static bool can_write(const tkm_record_shape *shape, size_t index) {
    const tkm_record_field *fields = shape->fields;
    tkm_cell_kind kind = shape->schema.data[index].value;
    size_t end = fields[index].end;
    if (kind != TKM_CELL_LIST && kind != TKM_CELL_MAP && kind != TKM_CELL_WRAPPER)
        return kind == TKM_CELL_STRUCT || (kind != TKM_CELL_OTHER && end == index + 1);
    if (index + 1 == end || fields[index + 1].end != end) return false;
    return kind != TKM_CELL_MAP ||
           (index + 3 < end && shape->schema.data[index + 1].value == TKM_CELL_STRUCT &&
            shape->schema.data[index + 2].value == TKM_CELL_TEXT && fields[index + 3].end == end);
}

/* `structs` counts those around the field. */
/* NOLINTNEXTLINE(misc-no-recursion): the schema's depth is limited. */
static tkm_status choose(const choosing *self, size_t index, size_t structs) {
    tkm_record_shape *shape = self->shape;
    const tkm_schema_field *field = &shape->schema.data[index];
    bool is_of_message = self->in_messages && structs == 1 &&
                         shape->schema.data[field->parent].value == TKM_CELL_STRUCT;
    bool is_content = is_of_message && tkm_bytes_is(field->name, "content");
    if (!can_write(shape, index) || tkm_cell_is_time(field->value)) {
        /* Such as the time of a message, which no template shows. */
        if (is_of_message && !is_content) return TKM_OK;
        return tkm_fail(self->error, TKM_ERR_UNSUPPORTED,
                        "in the column \"%.*s\", \"%.*s\" %s %s; cast it to string first",
                        TKM_SHOW(shape->schema.data[self->column].name), TKM_SHOW(field->name),
                        field->kind == TKM_FIELD_DICTIONARY ? "is" : "holds",
                        field->kind == TKM_FIELD_DICTIONARY ? "dictionary-encoded" : field->holds);
    }
    shape->fields[index].is_chosen = true;
    shape->fields[index].keeps_null = is_content;
    TKM_TRY(make_key(self, index));
    for (size_t child = index + 1; child < shape->fields[index].end;
         child = shape->fields[child].end)
        TKM_TRY(choose(self, child, structs + (field->value == TKM_CELL_STRUCT)));
    return TKM_OK;
}

/* Chooses what JSON can hold of a field, which may be nothing. A stage that reads a member that is
 * left out reports it as missing. */
/* NOLINTNEXTLINE(misc-no-recursion): the schema's depth is limited. */
static tkm_status choose_writable(const choosing *self, size_t index) {
    tkm_record_field *fields = self->shape->fields;
    if (!can_write(self->shape, index)) return TKM_OK;
    if (self->leaves_binary && self->shape->schema.data[index].is_binary) return TKM_OK;
    bool is_struct = self->shape->schema.data[index].value == TKM_CELL_STRUCT;
    bool is_of_map = index > 0 && self->shape->schema.data[index - 1].value == TKM_CELL_MAP;
    size_t children = 0, chosen = 0;
    for (size_t child = index + 1; child < fields[index].end; child = fields[child].end) {
        TKM_TRY(choose_writable(self, child));
        children++;
        chosen += fields[child].is_chosen;
    }
    if (is_struct && !is_of_map ? chosen == 0 : chosen < children) {
        for (size_t i = index; i < fields[index].end; i++) fields[i].is_chosen = false;
        return TKM_OK;
    }
    fields[index].is_chosen = fields[index].keeps_null = true;
    return make_key(self, index);
}

/* A column that is not part of a conversation. */
static tkm_status choose_plain_column(const choosing *self, bool holds_text) {
    tkm_record_shape *shape = self->shape;
    const tkm_schema_field *column = &shape->schema.data[self->column];
    bool is_needed = holds_text || tkm_field_request_names(shape->request.fields, column->name);
    if (!is_needed && !shape->request.fields.wants_all) return TKM_OK;
    choosing lenient = *self;
    lenient.leaves_binary = !is_needed;
    TKM_TRY(choose_writable(&lenient, self->column));
    /* The strict way names the type that is in the way. */
    return is_needed && !shape->fields[self->column].is_chosen ? choose(self, self->column, 0)
                                                               : TKM_OK;
}

static tkm_status fail_no_messages(const tkm_schema *schema, const char *field, tkm_error *error) {
    enum { MOST_SHOWN = 20 };
    if (field)
        tkm_error_format(error, "has no column \"%.120s\" with messages", field);
    else
        tkm_error_format(error, "has no column \"messages\" or \"conversations\", nor \"prompt\" "
                                "and \"completion\"");
    for (size_t i = 0, shown = 0; i < schema->size && shown < MOST_SHOWN; i++)
        if (schema->data[i].depth == 0)
            tkm_error_append(error, "%s \"%.*s\"", shown++ ? "," : ", but",
                             TKM_SHOW(schema->data[i].name));
    tkm_error_append(error, "; choose with --field, or name several, as in --chat-column "
                            "prompt=question --chat-column completion=answer");
    return TKM_ERR_FORMAT;
}

static void note_left_out(const tkm_record_shape *shape, tkm_left_out_columns *out) {
    bool is_first = true;
    for (size_t i = 0; i < shape->schema.size;) {
        if (shape->fields[i].is_chosen) {
            i++;
            continue;
        }
        if (is_first && atomic_exchange(&out->is_taken, true)) return;
        const tkm_schema_field *field = &shape->schema.data[i], *column = field;
        while (column->parent != TKM_SCHEMA_TOP) column = &shape->schema.data[column->parent];
        tkm_error_append(&out->names, "%s\"%.*s\"", is_first ? "" : ", ", TKM_SHOW(field->name));
        if (column != field) tkm_error_append(&out->names, " in \"%.*s\"", TKM_SHOW(column->name));
        is_first = false;
        i = shape->fields[i].end;
    }
}

tkm_status tkm_record_shape_choose(tkm_record_shape *shape, const char *field, tkm_error *error) {
    const tkm_schema *schema = &shape->schema;
    shape->fields = tkm_arena_alloc(&shape->arena, schema->size + 1, sizeof *shape->fields);
    if (!shape->fields) return tkm_fail_memory(error);
    for (size_t i = 0; i < schema->size; i++)
        for (size_t at = i; at != TKM_SCHEMA_TOP; at = schema->data[at].parent)
            shape->fields[at].end = i + 1;
    bool is_text = shape->request.is_text, has_messages = false;
    tkm_field_path path;
    if (is_text) TKM_TRY(tkm_schema_find_text(schema, field, true, &path, error));
    for (size_t i = 0; i < schema->size; i = shape->fields[i].end) {
        const tkm_schema_field *column = &schema->data[i];
        if (shape->request.takes_any_row) {
            TKM_TRY(
                choose_writable(&(choosing){shape, i, .error = error, .leaves_binary = true}, i));
            continue;
        }
        const char *const *usual = shape->request.fields.conversation;
        bool is_named = !is_text && lies_in(column, field);
        choosing self = {shape, i, is_named || tkm_is_conversation_column(usual, column->name),
                         error};
        tkm_status status = self.in_messages
                                ? choose(&self, i, 0)
                                : choose_plain_column(&self, is_text && i == path.fields[0]);
        if (status == TKM_ERR_UNSUPPORTED && self.in_messages && !is_named)
            tkm_error_append(error,
                             ", or ignore it with --chat-column %.*s=", TKM_SHOW(column->name));
        TKM_TRY(status);
        has_messages |= (field ? is_named : self.in_messages) && column->value >= TKM_CELL_TEXT;
    }
    if (shape->request.fields.left_out) note_left_out(shape, shape->request.fields.left_out);
    return has_messages || is_text || shape->request.takes_any_row
               ? TKM_OK
               : fail_no_messages(schema, field, error);
}

void tkm_record_shape_free(tkm_record_shape *shape) {
    free(shape->schema.data);
    tkm_arena_free(&shape->arena);
    *shape = (tkm_record_shape){0};
}
