#include "columnar/column.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "columnar/reader.h"

static tkm_status name_file(const tkm_column *column, tkm_status status, tkm_error *error) {
    if (status != TKM_OK && status != TKM_ERR_IO) tkm_error_prefix(error, "%s", column->file.path);
    return status;
}

static tkm_status open_column(tkm_column *column, const char *field, tkm_error *error) {
    TKM_TRY(tkm_file_size(&column->file, &column->file_size, error));
    column->state = calloc(1, column->reader->state_size);
    if (!column->state) return tkm_fail_memory(error);
    return name_file(column, column->reader->open(column, field, error), error);
}

static tkm_status new_column(const tkm_file *file, tkm_column_format format, const char *field,
                             const tkm_row_request *request, tkm_column **out, tkm_error *error) {
    static atomic_uint_least64_t opened;
    tkm_column *column = *out = malloc(sizeof *column);
    if (!column) return tkm_fail_memory(error);
    const tkm_column_reader *parquet = request ? &tkm_parquet_record_reader : &tkm_parquet_reader;
    *column =
        (tkm_column){format == TKM_COLUMN_PARQUET ? parquet : &tkm_arrow_reader, *file,
                     .serial = atomic_fetch_add(&opened, 1) + 1, .gives_records = request != NULL};
    if (request) column->request = *request;
    tkm_status status = open_column(column, field, error);
    if (status == TKM_OK) return TKM_OK;
    tkm_column_free(column);
    *out = NULL;
    return status;
}

tkm_status tkm_column_open(const tkm_file *file, tkm_column_format format, const char *field,
                           tkm_column **out, tkm_error *error) {
    return new_column(file, format, field, NULL, out, error);
}

tkm_status tkm_column_open_records(const tkm_file *file, tkm_column_format format,
                                   const char *field, tkm_row_request request, tkm_column **out,
                                   tkm_error *error) {
    return new_column(file, format, field, &request, out, error);
}

void tkm_column_free(tkm_column *column) {
    if (!column) return;
    if (column->state) column->reader->close(column->state);
    free(column->state);
    free(column);
}

tkm_status tkm_column_next(tkm_column *column, size_t target_bytes, tkm_column_part *part,
                           tkm_error *error) {
    *part = (tkm_column_part){.first_row = column->next_row};
    double share = 1;
    TKM_TRY(
        name_file(column, column->reader->next(column, target_bytes, part, &share, error), error));
    uint64_t passed = TKM_MAX((uint64_t)(share * (double)column->file_size), column->bytes_passed);
    part->file_bytes = passed - column->bytes_passed;
    column->bytes_passed = passed;
    column->next_row += part->rows;
    return TKM_OK;
}

tkm_status tkm_cells_clear(tkm_cells *cells, tkm_error *error) {
    cells->rows.size = 0;
    if (!cells->memory) cells->memory = calloc(1, sizeof *cells->memory);
    if (!cells->memory) return tkm_fail_memory(error);
    tkm_arena_free(&cells->memory->arena);
    return TKM_OK;
}

tkm_status tkm_column_decode(const tkm_column *column, const tkm_column_part *part,
                             tkm_cells *cells, tkm_error *error) {
    TKM_TRY(tkm_cells_clear(cells, error));
    if (part->rows == 0) return TKM_OK;
    tkm_status status = column->reader->decode(column, part, cells, error);
    if (status == TKM_OK && column->holds_json)
        status = tkm_cells_decode_json(&cells->rows, &cells->memory->records, error);
    return name_file(column, status, error);
}

void tkm_cells_free(tkm_cells *cells) {
    tkm_cell_memory *memory = cells->memory;
    if (memory) {
        tkm_arena_free(&memory->arena);
        tkm_buffer_free(&memory->stored);
        tkm_buffer_free(&memory->plain);
        tkm_codec_state_free(&memory->codecs);
        tkm_buffer_free(&memory->records);
        free(memory->levels.data);
        free(memory->repetitions.data);
        free(memory->numbers.data);
        free(memory->prefixes.data);
        tkm_buffer_free(&memory->dictionary.stored);
        tkm_buffer_free(&memory->dictionary.plain);
        free(memory->dictionary.entries.data);
    }
    free(memory);
    free(cells->rows.data);
    *cells = (tkm_cells){0};
}

tkm_status tkm_column_read(const tkm_column *column, uint64_t offset, size_t size, tkm_buffer *out,
                           tkm_error *error) {
    out->size = 0;
    TKM_TRY(TKM_RESERVE(out, size, error));
    /* These messages have the path already. */
    if (tkm_file_read_at(&column->file, offset, out->data, size, error) != TKM_OK)
        return TKM_ERR_IO;
    out->size = size;
    return TKM_OK;
}

tkm_status tkm_column_read_footer(const tkm_column *column, const char *magic, tkm_buffer *out,
                                  uint64_t *offset, tkm_error *error) {
    size_t tail = 4 + strlen(magic);
    uint64_t room = column->file_size - TKM_MIN(tail, column->file_size);
    TKM_TRY(tkm_column_read(column, room, column->file_size - room, out, error));
    if (room == 0 || !tkm_bytes_ends_with(tkm_buffer_bytes(out), tkm_bytes_of(magic)) ||
        tkm_load32(out->data) > room)
        return tkm_fail_damaged(error, "does not end in a footer and \"%s\"", magic);
    size_t size = tkm_load32(out->data);
    if (size > TKM_MOST_METADATA)
        return tkm_fail(error, TKM_ERR_LIMIT, "its footer is over 1 GiB; write smaller files");
    *offset = room - size;
    return tkm_column_read(column, *offset, size, out, error);
}
