/* A JSON file that is one object, whose records lie in a list inside it:
 * {"version": 1, "data": [{"text": "..."}, ...]} with the field "data.text". */
#include "columnar/records.h"
#include "corpus/fields.h"
#include "corpus/text/json_record.h"

typedef struct list_search {
    tkm_json json;
    tkm_buffer key;
    tkm_bytes path; /* What is left of it. */
} list_search;

static bool leads_through(tkm_bytes path, tkm_bytes key) {
    return tkm_bytes_starts_with(path, key) &&
           (key.size == path.size || path.data[key.size] == '.');
}

/* Leaves the scanner at the value of the first member whose name begins the path. */
static bool step_to_member(list_search *self) {
    if (tkm_json_enter(&self->json, TKM_JSON_OBJECT) != TKM_OK) return false;
    for (;;) {
        tkm_bytes key, path = self->path;
        bool found;
        if (tkm_json_next_member(&self->json, &self->key, &key, &found) != TKM_OK || !found)
            return false;
        if (leads_through(path, key)) {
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

/* Adds `"a": {"b": {KEY: VALUE}}` for the list "a.b". */
static tkm_status add_nested(tkm_collector *collector, tkm_bytes list, tkm_bytes key,
                             tkm_bytes value) {
    tkm_record_writer writer = {&collector->members, .error = &collector->fault.error};
    TKM_TRY(tkm_record_put(&writer, tkm_bytes_of(collector->members.size > 0 ? "," : "{")));
    size_t depth = 0;
    for (size_t begin = 0, end = 0; end <= list.size; end++) {
        if (end < list.size && list.data[end] != '.') continue;
        TKM_TRY(tkm_record_put_string(&writer, tkm_bytes_slice(list, begin, end)));
        TKM_TRY(tkm_record_put(&writer, tkm_bytes_of(":{")));
        begin = end + 1;
        depth++;
    }
    TKM_TRY(tkm_record_put_string(&writer, key));
    TKM_TRY(tkm_record_put(&writer, tkm_bytes_of(":")));
    TKM_TRY(tkm_record_put(&writer, value));
    for (; depth > 0; depth--) TKM_TRY(tkm_record_put(&writer, tkm_bytes_of("}")));
    return TKM_OK;
}

/* A conversation is sought under the whole field, and its tools and the like at the top. So only
 * the member that holds it moves below the list's name. */
tkm_status tkm_json_rewrap(const tkm_piece *piece, tkm_bytes *record) {
    tkm_bytes list = piece->layout->dialect->field, field = piece->layout->field, key, value;
    if (list.size == field.size || record->data[0] != '{') return TKM_OK;
    list.size -= field.size + 1;
    tkm_collector *collector = piece->collector;
    tkm_json json = tkm_json_record_scanner(piece, *record);
    collector->members.size = 0;
    TKM_TRY(tkm_json_enter(&json, TKM_JSON_OBJECT));
    for (;;) {
        bool found;
        TKM_TRY(tkm_json_next_member(&json, &collector->scratch, &key, &found));
        if (!found) break;
        TKM_TRY(tkm_json_skip(&json, &value));
        TKM_TRY(leads_through(field, key) ? add_nested(collector, list, key, value)
                                          : tkm_fields_add(collector, key, value, true));
    }
    if (collector->members.size == 0) return TKM_OK;
    TKM_TRY(tkm_buffer_append(&collector->members, "}", 1, json.error));
    *record = tkm_buffer_bytes(&collector->members);
    record->data = tkm_arena_copy(&collector->kept, *record);
    return record->data ? TKM_OK : tkm_fail_memory(json.error);
}
