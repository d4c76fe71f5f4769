/* A Parquet file as records. The pages of different leaves do not end at the same rows, so a row
 * group can be read only from its start. A small one is a part, for any thread to decode; a large
 * one is decoded in turn, some rows at a time, so that memory does not grow with it. */
#include "columnar/parquet/group.h"

/* The limit on rows is for dictionaries, whose texts count once in a group's size. */
enum { MOST_WHOLE_TARGETS = 16, MOST_PART_ROWS = 4096 };

typedef struct records_state {
    tkm_parquet_state file; /* First, since tkm_parquet_reader opens and closes it. */
    size_t group;           /* The walk. */
    uint64_t rows_taken;

    tkm_group_reader *open; /* For parts that are decoded in turn. */
    uint64_t open_group, rows_read;
} records_state;

static tkm_status open_records(tkm_column *column, const char *field, tkm_error *error) {
    return tkm_parquet_reader.open(column, field, error);
}

static void close_records(void *opaque) {
    records_state *state = opaque;
    tkm_group_reader_free(state->open);
    tkm_parquet_reader.close(&state->file);
}

static tkm_status next_rows(tkm_column *column, size_t target_bytes, tkm_column_part *part,
                            double *share_passed, tkm_error *error) {
    (void)error;
    records_state *state = column->state;
    const tkm_parquet_footer *footer = &state->file.footer;
    if (state->group == footer->groups.size) return TKM_OK;
    tkm_parquet_group group = footer->groups.data[state->group];
    part->offset = state->group;
    part->skipped_rows = state->rows_taken;
    part->rows = group.rows - state->rows_taken;
    part->is_in_turn = state->rows_taken > 0 || group.rows > MOST_PART_ROWS ||
                       group.plain_size / MOST_WHOLE_TARGETS > target_bytes;
    if (part->is_in_turn) {
        uint64_t rows = target_bytes / (group.plain_size / group.rows + 1) + 1;
        part->rows = TKM_MIN(part->rows, TKM_MIN(rows, (uint64_t)MOST_PART_ROWS));
    }
    state->rows_taken += part->rows;
    if (state->rows_taken == group.rows) {
        state->group++;
        state->rows_taken = 0;
    }
    *share_passed = (double)(part->first_row + part->rows) / footer->rows;
    return TKM_OK;
}

/* Passes `unwanted` rows first. */
static tkm_status read_rows(tkm_group_reader *reader, uint64_t unwanted, uint64_t count,
                            tkm_cells *cells, tkm_error *error) {
    tkm_record_writer writer;
    for (uint64_t i = 0; i < unwanted + count; i++) {
        if (i <= unwanted) writer = tkm_records_begin(&cells->memory->records, &cells->rows, error);
        TKM_TRY(tkm_group_read(reader, &writer));
    }
    if (count > 0) tkm_records_end(&writer);
    return TKM_OK;
}

static tkm_status decode_in_turn(const tkm_column *column, const tkm_column_part *part,
                                 tkm_cells *cells, tkm_error *error) {
    records_state *state = column->state;
    if (!state->open || state->open_group != part->offset) {
        tkm_group_reader_free(state->open);
        state->open_group = part->offset;
        state->rows_read = 0;
        TKM_TRY(tkm_group_reader_new(column, &state->file, part->offset,
                                     part->first_row - part->skipped_rows, &state->open, error));
    }
    uint64_t unwanted = part->skipped_rows - state->rows_read;
    state->rows_read = part->skipped_rows + part->rows;
    return read_rows(state->open, unwanted, part->rows, cells, error);
}

static tkm_status decode_rows(const tkm_column *column, const tkm_column_part *part,
                              tkm_cells *cells, tkm_error *error) {
    if (part->is_in_turn) return decode_in_turn(column, part, cells, error);
    const records_state *state = column->state;
    tkm_group_reader *reader = NULL;
    tkm_status status =
        tkm_group_reader_new(column, &state->file, part->offset, part->first_row, &reader, error);
    if (status == TKM_OK) status = read_rows(reader, 0, part->rows, cells, error);
    tkm_group_reader_free(reader);
    return status;
}

const tkm_column_reader tkm_parquet_record_reader = {sizeof(records_state), open_records, next_rows,
                                                     decode_rows, close_records};
