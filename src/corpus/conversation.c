/* A record whose messages lie in a field of another name, made into one with the usual name. */
#include "base/json_scan.h"
#include "columnar/records.h"
#include "corpus/catalog.h"

typedef struct search {
    tkm_json json;
    tkm_buffer *key;
    tkm_bytes messages;
    tkm_bytes variables[TKM_VARIABLE_COLUMNS];
} search;

/* A dot in `path` either is part of a name or steps into an object. */
/* NOLINTNEXTLINE(misc-no-recursion): the scanner limits the depth. */
static tkm_status find_members(search *self, tkm_bytes path) {
    tkm_json *json = &self->json;
    TKM_TRY(tkm_json_enter(json, TKM_JSON_OBJECT));
    for (;;) {
        tkm_bytes key, *wanted = NULL;
        bool found;
        TKM_TRY(tkm_json_next_member(json, self->key, &key, &found));
        if (!found) return TKM_OK;
        for (size_t i = 0; json->depth == 1 && i < TKM_VARIABLE_COLUMNS; i++)
            if (tkm_bytes_is(key, tkm_variable_columns[i])) wanted = &self->variables[i];
        if (tkm_bytes_equal(key, path)) wanted = &self->messages;
        bool leads_on = !wanted && tkm_bytes_starts_with(path, key) && path.data[key.size] == '.' &&
                        tkm_json_peek(json) == TKM_JSON_OBJECT;
        TKM_TRY(leads_on ? find_members(self, tkm_bytes_slice(path, key.size + 1, path.size))
                         : tkm_json_skip(json, wanted));
    }
}

static tkm_status put_member(tkm_buffer *out, const char *name, tkm_bytes value, tkm_error *error) {
    TKM_TRY(tkm_buffer_printf(out, error, "%c\"%s\":", out->size > 0 ? ',' : '{', name));
    return tkm_buffer_append(out, value.data, value.size, error);
}

static tkm_status rebuild(const search *found, tkm_bytes field, tkm_buffer *out, tkm_error *error) {
    out->size = 0;
    TKM_TRY(put_member(out, tkm_bytes_is(field, "conversations") ? "conversations" : "messages",
                       found->messages, error));
    for (size_t i = 0; i < TKM_VARIABLE_COLUMNS; i++)
        if (found->variables[i].data)
            TKM_TRY(put_member(out, tkm_variable_columns[i], found->variables[i], error));
    return tkm_buffer_append(out, "}", 1, error);
}

tkm_status tkm_document_conversation(const tkm_corpus *corpus, const tkm_document *document,
                                     tkm_isa isa, tkm_buffer *scratch, tkm_bytes *out,
                                     tkm_error *error) {
    tkm_input_format format = corpus->entries.data[document->position.file].format;
    tkm_bytes field = corpus->dialect.field;
    *out = document->text;
    bool is_cell = format == TKM_FORMAT_CSV || format == TKM_FORMAT_TSV;
    if (!corpus->dialect.names_field || is_cell) return TKM_OK;
    search found = {tkm_json_start(document->text, isa, error), scratch};
    found.json.allows_nan = true;
    if (tkm_json_peek(&found.json) == TKM_JSON_ARRAY) return TKM_OK;
    TKM_TRY(find_members(&found, field));
    TKM_TRY(tkm_json_finish(&found.json));
    if (!found.messages.data || tkm_bytes_is(found.messages, "null"))
        return tkm_fail(error, TKM_ERR_FORMAT, "the record has nothing in the field \"%.*s\"",
                        TKM_SHOW(field));
    *out = found.messages;
    if (found.messages.data[0] == '{') return TKM_OK;
    TKM_TRY(rebuild(&found, field, scratch, error));
    *out = tkm_buffer_bytes(scratch);
    return TKM_OK;
}
