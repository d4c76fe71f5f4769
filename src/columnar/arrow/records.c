#include "columnar/arrow/records.h"

/* NOLINTBEGIN(misc-no-recursion): the schema's depth is limited. */

typedef struct table {
    const tkm_record_shape *shape;
    const tkm_arrow_array *arrays;
    tkm_record_writer *writer;
} table;

/* A field's value at `index` of `array`, with the array's offset in it. */
typedef struct cell {
    size_t field;
    const tkm_arrow_array *array;
    uint64_t index;
    bool is_null;
} cell;

static bool read_bit(tkm_bytes bits, uint64_t index, bool *out) {
    if (index / 8 >= bits.size) return false;
    *out = (unsigned char)bits.data[index / 8] >> index % 8 & 1;
    return true;
}

static bool find_in(const table *self, size_t field, const tkm_arrow_array *array, uint64_t index,
                    cell *out) {
    bool is_valid = self->shape->schema.data[field].value != TKM_CELL_NULL;
    if (index >= array->length) return false;
    index += array->offset;
    if (is_valid && array->validity.size > 0 && !read_bit(array->validity, index, &is_valid))
        return false;
    *out = (cell){field, array, index, !is_valid};
    return true;
}

/* Moves `at` from an index to the dictionary's value. */
static bool look_up(const table *self, cell *at) {
    const tkm_schema_field *field = &self->shape->schema.data[at->field];
    const tkm_arrow_array *array = at->array, *values = array->values;
    size_t width = field->index_width;
    if (array->values_count == 0 || at->index >= array->entries.size / width) return false;
    uint64_t index = 0;
    memcpy(&index, array->entries.data + at->index * width, width);
    if (field->has_signed_index && index >> (8 * width - 1)) return false;
    for (size_t count = array->values_count; count > 1; count -= count / 2)
        if (values[count / 2].first_index <= index) values += count / 2;
    return find_in(self, at->field, values, index - values->first_index, at);
}

static bool find(const table *self, size_t field, uint64_t index, cell *out) {
    if (!find_in(self, field, &self->arrays[field], index, out)) return false;
    return out->is_null || self->shape->schema.data[field].kind != TKM_FIELD_DICTIONARY ||
           look_up(self, out);
}

static tkm_status put(const table *self, const char *json) {
    return tkm_record_put(self->writer, tkm_bytes_of(json));
}

static tkm_status write_cell(const table *self, cell at);

static tkm_status write_at(const table *self, size_t field, uint64_t index) {
    cell at;
    return find(self, field, index, &at) ? write_cell(self, at) : TKM_ERR_FORMAT;
}

static tkm_status write_members(const table *self, size_t parent, uint64_t index) {
    const tkm_record_field *fields = self->shape->fields;
    TKM_TRY(put(self, "{"));
    for (size_t child = tkm_record_first_child(parent);
         child < tkm_record_children_end(self->shape, parent); child = fields[child].end) {
        cell member;
        if (!fields[child].is_chosen) continue;
        if (!find(self, child, index, &member)) return TKM_ERR_FORMAT;
        if (member.is_null && !fields[child].keeps_null) continue;
        TKM_TRY(tkm_record_separate(self->writer));
        TKM_TRY(tkm_record_put(self->writer, fields[child].key));
        TKM_TRY(write_cell(self, member));
    }
    return put(self, "}");
}

static tkm_status write_entry(const table *self, size_t entries, uint64_t index) {
    cell entry;
    if (!find(self, entries, index, &entry)) return TKM_ERR_FORMAT;
    TKM_TRY(write_at(self, entries + 1, entry.index));
    TKM_TRY(put(self, ":"));
    return write_at(self, entries + 2, entry.index);
}

static bool find_items(const table *self, cell at, uint64_t *begin, uint64_t *end) {
    const tkm_schema_field *field = &self->shape->schema.data[at.field];
    tkm_bytes offsets = self->arrays[at.field].entries;
    if (field->width == 0) {
        if (__builtin_mul_overflow(at.index, field->list_size, begin)) return false;
        *end = *begin + field->list_size;
    } else {
        if (at.index + 1 >= offsets.size / field->width) return false;
        const char *pair = offsets.data + at.index * field->width;
        *begin = field->width == 4 ? tkm_load32(pair) : tkm_load64(pair);
        *end = field->width == 4 ? tkm_load32(pair + 4) : tkm_load64(pair + 8);
    }
    return *begin <= *end && *end <= self->arrays[at.field + 1].length;
}

static tkm_status write_items(const table *self, cell at, bool is_map) {
    uint64_t begin, end;
    if (!find_items(self, at, &begin, &end)) return TKM_ERR_FORMAT;
    TKM_TRY(put(self, is_map ? "{" : "["));
    for (uint64_t item = begin; item < end; item++) {
        TKM_TRY(tkm_record_separate(self->writer));
        TKM_TRY(is_map ? write_entry(self, at.field + 1, item)
                       : write_at(self, at.field + 1, item));
    }
    return put(self, is_map ? "}" : "]");
}

static bool read_value(const tkm_schema_field *field, const tkm_arrow_array *array, uint64_t index,
                       tkm_bytes *out) {
    if (field->value == TKM_CELL_TEXT || field->value == TKM_CELL_JSON) {
        tkm_arrow_text text = {array->layout,  NULL,        0,
                               array->entries, array->data, array->data_count};
        return tkm_arrow_text_at(&text, index, out);
    }
    if (field->value == TKM_CELL_BOOLEAN) {
        bool is_true = false;
        bool is_there = read_bit(array->entries, index, &is_true);
        *out = (tkm_bytes){is_true ? "\1" : "", 1};
        return is_there;
    }
    if (index >= array->entries.size / field->width) return false;
    *out = (tkm_bytes){array->entries.data + index * field->width, field->width};
    return true;
}

static tkm_status write_cell(const table *self, cell at) {
    const tkm_schema_field *field = &self->shape->schema.data[at.field];
    if (at.is_null) return put(self, "null");
    if (field->value == TKM_CELL_STRUCT) return write_members(self, at.field, at.index);
    if (field->value == TKM_CELL_LIST || field->value == TKM_CELL_MAP)
        return write_items(self, at, field->value == TKM_CELL_MAP);
    tkm_bytes value;
    if (!read_value(field, at.array, at.index, &value)) return TKM_ERR_FORMAT;
    return tkm_record_put_cell(self->writer, field, value);
}

/* NOLINTEND(misc-no-recursion) */

tkm_status tkm_arrow_write_records(const tkm_record_shape *shape, const tkm_arrow_array *arrays,
                                   uint64_t first, size_t count, tkm_record_writer *writer) {
    const table self = {shape, arrays, writer};
    for (size_t i = 0; i < count; i++) {
        TKM_TRY(write_members(&self, TKM_SCHEMA_TOP, first + i));
        TKM_TRY(tkm_record_end(writer));
    }
    tkm_records_end(writer);
    return TKM_OK;
}
