/* A JSON file that is one object, whose records lie in a list inside it:
 * {"version": 1, "data": [{"text": "..."}, ...]} with the field "data.text". */
#include "corpus/fields.h"
#include "corpus/text/json_record.h"

typedef struct list_search {
    tkm_json json;
    tkm_buffer key;
    tkm_bytes path; /* What is left of it. */
} list_search;

/* Leaves the scanner at the value of the first member whose name begins the path. */
static bool step_to_member(list_search *self) {
    if (tkm_json_enter(&self->json, TKM_JSON_OBJECT) != TKM_OK) return false;
    for (;;) {
        tkm_bytes key, path = self->path;
        bool found;
        if (tkm_json_next_member(&self->json, &self->key, &key, &found) != TKM_OK || !found)
            return false;
        if (tkm_bytes_starts_with(path, key) &&
            (key.size == path.size || path.data[key.size] == '.')) {
            self->path = tkm_bytes_slice(path, TKM_MIN(key.size + 1, path.size), path.size);
            return true;
        }
        if (tkm_json_skip(&self->json, NULL) != TKM_OK) return false;
    }
}

static bool is_list_of_strings(tkm_json json) {
    bool found;
    return tkm_json_enter(&json, TKM_JSON_ARRAY) == TKM_OK &&
           tkm_json_next_item(&json, &found) == TKM_OK && found &&
           tkm_json_peek(&json) == TKM_JSON_STRING;
}

static bool has_several_values(tkm_json json) {
    return tkm_json_skip(&json, NULL) == TKM_OK && tkm_json_finish(&json) != TKM_OK;
}

void tkm_json_find_wrapper(tkm_layout *layout, tkm_bytes head) {
    list_search self = {
        tkm_json_start(tkm_bytes_slice(head, layout->body, head.size), TKM_ISA_SCALAR, NULL),
        .path = layout->field};
    self.json.allows_nan = true;
    if (!layout->dialect->names_field || has_several_values(self.json)) return;
    bool is_list = false;
    while (!is_list && self.path.size > 0 && step_to_member(&self))
        is_list = tkm_json_peek(&self.json) == TKM_JSON_ARRAY;
    tkm_buffer_free(&self.key);
    if (!is_list || (self.path.size == 0 && !is_list_of_strings(self.json))) return;
    layout->syntax = &tkm_syntax_json_array;
    layout->body += tkm_json_offset(&self.json);
    layout->wrappers = self.json.depth;
    if (self.path.size > 0) layout->field = self.path;
}

tkm_status tkm_json_leave_wrappers(const tkm_piece *piece, tkm_json *json) {
    while (json->depth > 0) {
        tkm_bytes key;
        bool found;
        TKM_TRY(tkm_json_next_member(json, &piece->collector->scratch, &key, &found));
        if (found) TKM_TRY(tkm_json_skip(json, NULL));
    }
    return tkm_json_finish(json);
}

/* A conversation is sought under the whole field, and its variables at the top. So the record gains
 * a copy of itself under the list's name. */
tkm_status tkm_json_rewrap(const tkm_piece *piece, tkm_bytes *record) {
    tkm_bytes list = piece->layout->dialect->field;
    if (list.size == piece->layout->field.size || record->data[0] != '{') return TKM_OK;
    list.size -= piece->layout->field.size + 1;
    tkm_collector *collector = piece->collector;
    tkm_error *error = &collector->fault.error;
    collector->members.size = 0;
    TKM_TRY(tkm_fields_add(collector, list, *record, true));
    if (memchr(record->data, '"', record->size))
        TKM_TRY(tkm_buffer_append(&collector->members, ",", 1, error));
    TKM_TRY(tkm_buffer_append(&collector->members, record->data + 1, record->size - 1, error));
    *record = tkm_buffer_bytes(&collector->members);
    record->data = tkm_arena_copy(&collector->kept, *record);
    return record->data ? TKM_OK : tkm_fail_memory(error);
}
