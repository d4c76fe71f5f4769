#include "columnar/schema.h"

#include "base/spelling.h"

tkm_status tkm_schema_add(tkm_schema *schema, tkm_schema_field field, tkm_error *error) {
    field.depth = field.parent == TKM_SCHEMA_TOP ? 0 : schema->data[field.parent].depth + 1;
    if (field.depth >= TKM_SCHEMA_MOST_DEPTH || schema->size >= TKM_SCHEMA_MOST_FIELDS)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "its schema has more than %d fields or %d levels; write the text column "
                        "to a file of its own",
                        TKM_SCHEMA_MOST_FIELDS, TKM_SCHEMA_MOST_DEPTH);
    return TKM_PUSH(schema, error, field);
}

/* A name may hold dots itself, so the path is matched from its end rather than split. */
static bool has_path(const tkm_schema *schema, size_t index, tkm_bytes dotted) {
    for (;;) {
        const tkm_schema_field *field = &schema->data[index];
        if (field->parent == TKM_SCHEMA_TOP) return tkm_bytes_equal(dotted, field->name);
        if (!tkm_bytes_ends_with(dotted, field->name)) return false;
        dotted.size -= field->name.size;
        if (dotted.size == 0 || dotted.data[--dotted.size] != '.') return false;
        index = field->parent;
    }
}

static tkm_field_path path_to(const tkm_schema *schema, size_t index) {
    tkm_field_path path = {.count = schema->data[index].depth + 1};
    for (size_t i = path.count; i-- > 0; index = schema->data[index].parent) path.fields[i] = index;
    return path;
}

/* The first of a path's parents that is no struct, or NULL. */
static const tkm_schema_field *obstacle(const tkm_schema *schema, const tkm_field_path *path) {
    for (size_t i = 0; i + 1 < path->count; i++) {
        const tkm_schema_field *parent = &schema->data[path->fields[i]];
        if (parent->kind != TKM_FIELD_STRUCT) return parent;
    }
    return NULL;
}

static void append_choices(const tkm_schema *schema, tkm_error *error) {
    enum { MOST_SHOWN = 20 };
    size_t shown = 0;
    for (size_t i = 0; i < schema->size && shown < MOST_SHOWN; i++) {
        tkm_field_path path = path_to(schema, i);
        if (schema->data[i].kind != TKM_FIELD_TEXT || obstacle(schema, &path)) continue;
        tkm_error_append(error, "%s",
                         shown++ ? ", \"" : tkm_spell("; choose with --field from \"").text);
        for (size_t k = 0; k < path.count; k++)
            tkm_error_append(error, "%.*s%s", TKM_SHOW(schema->data[path.fields[k]].name),
                             k + 1 < path.count ? "." : "\"");
    }
    if (shown > 0) return;
    tkm_error_append(error, "; none of its columns is text:");
    for (size_t i = 0; i < schema->size && shown < MOST_SHOWN; i++)
        if (schema->data[i].depth == 0)
            tkm_error_append(error, "%s \"%.*s\"", shown++ ? "," : "",
                             TKM_SHOW(schema->data[i].name));
}

static tkm_status check_text(const tkm_schema *schema, const char *dotted, bool for_records,
                             const tkm_field_path *path, tkm_error *error) {
    const tkm_schema_field *field = &schema->data[path->fields[path->count - 1]];
    const tkm_schema_field *parent = obstacle(schema, path);
    if (parent)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "the column \"%.120s\" lies inside %s, so a row has no single text", dotted,
                        parent->holds);
    if (for_records && field->kind == TKM_FIELD_DICTIONARY && field->value == TKM_CELL_TEXT)
        return TKM_OK;
    if (field->kind == TKM_FIELD_DICTIONARY)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "the column \"%.120s\" is dictionary-encoded; cast it to string first",
                        dotted);
    if (field->kind == TKM_FIELD_TEXT) return TKM_OK;
    return tkm_fail(error, TKM_ERR_UNSUPPORTED, "the column \"%.120s\" holds %s, not text", dotted,
                    field->holds);
}

tkm_status tkm_schema_find_text(const tkm_schema *schema, const char *dotted, bool for_records,
                                tkm_field_path *out, tkm_error *error) {
    size_t best = SIZE_MAX;
    bool is_ambiguous = false;
    for (size_t i = 0; i < schema->size; i++) {
        size_t depth = schema->data[i].depth;
        if (best != SIZE_MAX && depth > schema->data[best].depth) continue;
        if (!has_path(schema, i, tkm_bytes_of(dotted))) continue;
        is_ambiguous = best != SIZE_MAX && depth == schema->data[best].depth;
        best = i;
    }
    if (is_ambiguous)
        return tkm_fail(error, TKM_ERR_FORMAT, "has two columns named \"%.120s\"; rename one",
                        dotted);
    tkm_status status;
    if (best == SIZE_MAX) {
        status = tkm_fail(error, TKM_ERR_FORMAT, "has no column \"%.120s\"", dotted);
    } else {
        *out = path_to(schema, best);
        status = check_text(schema, dotted, for_records, out, error);
    }
    if (status != TKM_OK) append_choices(schema, error);
    return status;
}
