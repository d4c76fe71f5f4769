#include "columnar/parquet/group.h"

#include <inttypes.h>
#include <stdlib.h>

/* A leaf is read as a text column would be whose rows were its values. */
typedef struct leaf {
    tkm_column column;
    tkm_parquet_state state;
    tkm_cells page;
    size_t next; /* In the page. */
} leaf;

/* The chosen leaves below a field. */
typedef struct leaf_range {
    size_t first, end;
} leaf_range;

struct tkm_group_reader {
    const tkm_record_shape *shape;
    leaf *leaves;
    size_t leaf_count;
    leaf_range *ranges; /* One for each field. */
    uint64_t row, end_row;
    tkm_record_writer *writer;
};

static tkm_status fail_levels(const tkm_group_reader *self) {
    return tkm_fail_damaged(self->writer->error, "row %" PRIu64 ": its nested columns do not agree",
                            self->row + 1);
}

/* Leaves `from->next` at the page's end only where the leaf has no more values. */
static tkm_status refill(const tkm_group_reader *self, leaf *from) {
    if (from->next < from->page.rows.size || from->state.rows_left == 0) return TKM_OK;
    tkm_error *error = self->writer->error;
    tkm_column_part part = {.first_row = self->row};
    double share;
    TKM_TRY(tkm_parquet_reader.next(&from->column, 0, &part, &share, error));
    TKM_TRY(tkm_cells_clear(&from->page, error));
    from->next = 0;
    return tkm_parquet_reader.decode(&from->column, &part, &from->page, error);
}

typedef struct levels {
    uint32_t repetition, definition;
    bool is_at_end;
} levels;

static tkm_status peek(const tkm_group_reader *self, leaf *from, levels *out) {
    TKM_TRY(refill(self, from));
    *out = (levels){.is_at_end = from->next == from->page.rows.size};
    if (out->is_at_end) return TKM_OK;
    const tkm_parquet_leaf *type = &from->state.footer.leaf;
    const tkm_cell_memory *memory = from->page.memory;
    if (type->most_repetition > 0) out->repetition = memory->repetitions.data[from->next];
    if (type->most_definition > 0) out->definition = memory->levels.data[from->next];
    return TKM_OK;
}

/* Takes one entry of each leaf below the field; each must have these levels. */
static tkm_status take(const tkm_group_reader *self, size_t field, uint32_t repetition,
                       uint32_t definition) {
    for (size_t i = self->ranges[field].first; i < self->ranges[field].end; i++) {
        levels found;
        TKM_TRY(peek(self, &self->leaves[i], &found));
        if (found.is_at_end || found.repetition != repetition || found.definition != definition)
            return fail_levels(self);
        self->leaves[i].next++;
    }
    return TKM_OK;
}

/* Where the field is null or an empty list, this takes that from its leaves. */
static tkm_status check_presence(const tkm_group_reader *self, size_t field, uint32_t repetition,
                                 bool *is_present) {
    levels found;
    TKM_TRY(peek(self, &self->leaves[self->ranges[field].first], &found));
    uint32_t most = self->shape->schema.data[field].parquet.most_definition;
    *is_present = found.definition >= most;
    return *is_present ? TKM_OK : take(self, field, repetition, most - 1);
}

static tkm_status put(const tkm_group_reader *self, const char *json) {
    return tkm_record_put(self->writer, tkm_bytes_of(json));
}

/* NOLINTBEGIN(misc-no-recursion): the schema's depth is limited. */

/* In all of these, `repetition` is the level that the first entry of each leaf must have. */
static tkm_status write_value(const tkm_group_reader *self, size_t field, uint32_t repetition);
static tkm_status write_field(const tkm_group_reader *self, size_t field, uint32_t repetition,
                              const tkm_record_field *member);

static tkm_status write_entry(const tkm_group_reader *self, size_t entries, uint32_t repetition) {
    TKM_TRY(write_field(self, entries + 1, repetition, NULL));
    TKM_TRY(put(self, ":"));
    return write_field(self, entries + 2, repetition, NULL);
}

static tkm_status write_items(const tkm_group_reader *self, size_t field, uint32_t repetition,
                              bool is_map) {
    uint32_t own = self->shape->schema.data[field].parquet.most_repetition;
    bool has_more;
    TKM_TRY(check_presence(self, field, repetition, &has_more));
    TKM_TRY(put(self, is_map ? "{" : "["));
    for (levels next; has_more; has_more = !next.is_at_end && next.repetition == own) {
        TKM_TRY(tkm_record_separate(self->writer));
        TKM_TRY(is_map ? write_entry(self, field, repetition)
                       : write_value(self, field, repetition));
        TKM_TRY(peek(self, &self->leaves[self->ranges[field].first], &next));
        repetition = own;
    }
    return put(self, is_map ? "}" : "]");
}

/* With `member`, the value gets its key, or is left out where it is null. */
static tkm_status write_field(const tkm_group_reader *self, size_t field, uint32_t repetition,
                              const tkm_record_field *member) {
    bool is_repeated = self->shape->schema.data[field].parquet.is_repeated, is_present = true;
    if (!is_repeated) TKM_TRY(check_presence(self, field, repetition, &is_present));
    if (member) {
        if (!is_present && !member->keeps_null) return TKM_OK;
        TKM_TRY(tkm_record_separate(self->writer));
        TKM_TRY(tkm_record_put(self->writer, member->key));
    }
    if (is_repeated) return write_items(self, field, repetition, false);
    return is_present ? write_value(self, field, repetition) : put(self, "null");
}

static tkm_status write_members(const tkm_group_reader *self, size_t parent, uint32_t repetition) {
    const tkm_record_field *fields = self->shape->fields;
    TKM_TRY(put(self, "{"));
    size_t end = tkm_record_children_end(self->shape, parent);
    for (size_t child = tkm_record_first_child(parent); child < end;) {
        tkm_record_field member = fields[child];
        if (self->ranges[child].first < self->ranges[child].end)
            TKM_TRY(write_field(self, child, repetition, &member));
        child = member.end;
    }
    return put(self, "}");
}

static tkm_status write_value(const tkm_group_reader *self, size_t field, uint32_t repetition) {
    const tkm_schema_field *type = &self->shape->schema.data[field];
    if (type->value == TKM_CELL_STRUCT) return write_members(self, field, repetition);
    if (type->value == TKM_CELL_WRAPPER) return write_field(self, field + 1, repetition, NULL);
    if (type->value == TKM_CELL_LIST || type->value == TKM_CELL_MAP) {
        if (!type[1].parquet.is_repeated) return fail_levels(self);
        return write_items(self, field + 1, repetition, type->value == TKM_CELL_MAP);
    }
    TKM_TRY(take(self, field, repetition, type->parquet.most_definition));
    const leaf *from = &self->leaves[self->ranges[field].first];
    tkm_bytes value = from->page.rows.data[from->next - 1];
    return tkm_record_put_cell(self->writer, type, value);
}

/* NOLINTEND(misc-no-recursion) */

tkm_status tkm_group_read(tkm_group_reader *reader, tkm_record_writer *writer) {
    reader->writer = writer;
    TKM_TRY(write_members(reader, TKM_SCHEMA_TOP, 0));
    for (size_t i = 0; reader->row + 1 == reader->end_row && i < reader->leaf_count; i++) {
        levels rest;
        TKM_TRY(peek(reader, &reader->leaves[i], &rest));
        if (!rest.is_at_end) return fail_levels(reader);
    }
    reader->row++;
    return tkm_record_end(writer);
}

static void open_leaf(leaf *self, const tkm_column *column, const tkm_parquet_state *file,
                      const tkm_schema_field *field, tkm_parquet_chunk *chunk) {
    self->column = *column;
    self->column.state = &self->state;
    self->state =
        (tkm_parquet_state){.footer = {tkm_parquet_leaf_of(field), {chunk, 1}, (double)chunk->rows},
                            .pages_end = file->pages_end,
                            .next_chunk = 1,
                            .offset = chunk->offset,
                            .rows_left = chunk->rows};
}

tkm_status tkm_group_reader_new(const tkm_column *column, const tkm_parquet_state *file,
                                size_t group, uint64_t first_row, tkm_group_reader **out,
                                tkm_error *error) {
    const tkm_parquet_footer *footer = &file->footer;
    const tkm_record_shape *shape = &footer->shape;
    size_t leaf_count = footer->chunks.size / footer->groups.size;
    tkm_group_reader *self = *out = malloc(sizeof *self);
    if (!self) return tkm_fail_memory(error);
    *self = (tkm_group_reader){shape,     calloc(leaf_count, sizeof(leaf)),
                               0,         calloc(shape->schema.size + 1, sizeof(leaf_range)),
                               first_row, first_row + footer->groups.data[group].rows};
    if (!self->leaves || !self->ranges) return tkm_fail_memory(error);
    for (size_t i = 0; i < shape->schema.size; i++) {
        self->ranges[i].first = self->leaf_count;
        if (!tkm_parquet_is_chosen_leaf(shape, i)) continue;
        open_leaf(&self->leaves[self->leaf_count], column, file, &shape->schema.data[i],
                  &footer->chunks.data[group * leaf_count + self->leaf_count]);
        self->leaf_count++;
    }
    self->ranges[shape->schema.size].first = self->leaf_count;
    for (size_t i = 0; i < shape->schema.size; i++)
        self->ranges[i].end = self->ranges[shape->fields[i].end].first;
    return TKM_OK;
}

void tkm_group_reader_free(tkm_group_reader *reader) {
    if (!reader) return;
    for (size_t i = 0; i < reader->leaf_count; i++) {
        tkm_cells_free(&reader->leaves[i].page);
        tkm_buffer_free(&reader->leaves[i].state.scratch);
    }
    free(reader->leaves);
    free(reader->ranges);
    free(reader);
}
