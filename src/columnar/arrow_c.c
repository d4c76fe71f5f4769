#include "columnar/arrow_c.h"

#include <stdlib.h>

#include "columnar/arrow/text.h"
#include "columnar/schema.h"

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

static tkm_schema_field field_of(const struct ArrowSchema *type, size_t parent) {
    tkm_schema_field field = {tkm_bytes_of(type->name ? type->name : ""), parent, TKM_FIELD_OTHER,
                              type->format[0] == '+' ? "lists or maps" : "values of another type"};
    tkm_text_layout layout;
    if (type->dictionary) {
        field.kind = TKM_FIELD_DICTIONARY;
    } else if (text_layout(type->format, &layout)) {
        field.kind = TKM_FIELD_TEXT;
    } else if (strcmp(type->format, "+s") == 0) {
        field.kind = TKM_FIELD_STRUCT;
        field.holds = "structs";
    }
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
    if (status == TKM_OK) status = tkm_schema_find_text(&schema, field, path, error);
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

tkm_status tkm_arrow_c_cells(const struct ArrowSchema *schema, const struct ArrowArray *array,
                             const char *field, size_t first, size_t count, tkm_cell_list *cells,
                             tkm_error *error) {
    tkm_field_path path;
    tkm_status status = find_text(schema, field, &path, error);
    if (status != TKM_OK) tkm_error_prefix(error, "the Arrow data");
    if (status != TKM_OK || count == 0) return status;
    status = read_rows(schema, array, &path, first, count, cells, error);
    if (status != TKM_ERR_FORMAT) return status;
    return tkm_fail(error, status, "the Arrow data does not fit its schema or its length");
}

tkm_status tkm_arrow_texts(const struct ArrowSchema *schema, const struct ArrowArray *array,
                           const char *field, tkm_bytes *texts, tkm_error *error) {
    tkm_cell_list cells = {0};
    tkm_status status = tkm_arrow_c_cells(schema, array, field ? field : "text", 0,
                                          (size_t)array->length, &cells, error);
    if (status == TKM_OK && cells.size > 0) memcpy(texts, cells.data, cells.size * sizeof *texts);
    free(cells.data);
    return status;
}
