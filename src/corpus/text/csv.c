/* The rows of a CSV or TSV file: one column as the text, and others as fields. */
#include <stdlib.h>
#include <strings.h>

#include "corpus/fields.h"
#include "corpus/text/csv_rows.h"

#define QUOTING_HINT "; if quotes are ordinary text in this file, pass --quoting none"

static tkm_status cut_csv(const tkm_layout *layout, tkm_text_window window, size_t *cut,
                          tkm_error *error) {
    (void)error;
    tkm_lines lines = tkm_lines_of(window.text);
    tkm_csv_row row;
    while (lines.at < window.text.data + window.from && tkm_csv_next_row(layout, &lines, &row))
        continue;
    *cut = (size_t)(lines.at - window.text.data);
    return TKM_OK;
}

/* For each column, its name if it is to be kept as a field, else no `data`. */
typedef struct kept_columns {
    tkm_collector *collector;
    const tkm_layout *layout;
    TKM_ARRAY(tkm_bytes) names;
    tkm_status status;
} kept_columns;

/* As with the text's column, a name may differ in letter case and trailing spaces. */
static tkm_bytes requested_name(tkm_field_request request, tkm_bytes cell) {
    if (tkm_field_request_names(request, cell) || (request.wants_all && cell.size > 0)) return cell;
    while (cell.size > 0 && cell.data[cell.size - 1] == ' ') cell.size--;
    const char *const *lists[] = {request.names, request.conversation};
    for (size_t i = 0; i < TKM_COUNT(lists); i++)
        for (const char *const *name = lists[i]; name && *name; name++)
            if (strlen(*name) == cell.size && strncasecmp(*name, cell.data, cell.size) == 0)
                return tkm_bytes_of(*name);
    return request.conversation && cell.size > 0 ? cell : (tkm_bytes){0};
}

static void note_column(void *cell, size_t size, void *context) {
    kept_columns *kept = context;
    tkm_error *error = &kept->collector->fault.error;
    tkm_bytes name = requested_name(kept->collector->request, (tkm_bytes){size ? cell : "", size});
    if (kept->names.size == kept->layout->column && kept->layout->conversation &&
        kept->layout->dialect->names_field)
        name = kept->layout->field;
    if (name.data && !(name.data = tkm_arena_copy(&kept->collector->kept, name)))
        kept->status = tkm_fail_memory(error);
    if (kept->status == TKM_OK) kept->status = TKM_PUSH(&kept->names, error, name);
}

typedef struct row_cells {
    tkm_piece *piece;
    kept_columns *kept;
    size_t count, used; /* `used` counts up to the last cell that is not empty. */
    size_t text_size;
} row_cells;

/* libcsv has passed a cell before it reports it, so the copy cannot overtake the reading. */
static void take_cell(void *cell, size_t size, void *context) {
    row_cells *cells = context;
    kept_columns *kept = cells->kept;
    tkm_bytes name =
        cells->count < kept->names.size ? kept->names.data[cells->count] : (tkm_bytes){0};
    if (cells->piece->layout->dialect->takes_any_record) name = tkm_bytes_of("");
    if (name.data && kept->status == TKM_OK)
        kept->status =
            tkm_fields_add(kept->collector, name, (tkm_bytes){size ? cell : "", size}, false);
    if (cells->count++ == cells->piece->layout->column && size > 0) {
        memcpy(cells->piece->out, cell, size);
        cells->text_size = size;
    }
    if (size > 0) cells->used = cells->count;
}

static tkm_status add_row(tkm_piece *piece, kept_columns *kept, const tkm_csv_row *row) {
    const tkm_layout *layout = piece->layout;
    tkm_collector *collector = piece->collector;
    tkm_error *error = &collector->fault.error;
    tkm_place place = tkm_piece_place(piece, row->line);
    /* Skipping this would lose the rest of the file as a single record. */
    if (row->is_open)
        return tkm_collector_fail(
            collector, place,
            tkm_fail(error, TKM_ERR_FORMAT, "a quote is never closed" QUOTING_HINT));
    if (!tkm_piece_is_utf8(piece, row->text))
        return tkm_piece_reject_encoding(piece, row->text, row->line);
    if (row->has_stray)
        return tkm_collector_reject(
            collector, place,
            tkm_fail(error, TKM_ERR_FORMAT, "a cell goes on after its closing quote" QUOTING_HINT));

    row_cells cells = {piece, kept};
    collector->members.size = 0;
    TKM_TRY(tkm_csv_read_cells(layout, row->text, take_cell, &cells, error));
    TKM_TRY(kept->status);
    /* This is how a spreadsheet saves a blank line. */
    if (cells.used == 0 && cells.count > 1) return TKM_OK;
    if (cells.count < layout->min_cells || cells.used > layout->max_cells)
        return tkm_collector_reject(
            collector, place,
            tkm_fail(error, TKM_ERR_FORMAT,
                     "the header has %zu cells and this row %zu; put quotes "
                     "around text that holds the delimiter or a line end",
                     layout->max_cells, cells.count));
    tkm_bytes text = {piece->out, cells.text_size};
    piece->out += text.size;
    TKM_TRY(tkm_piece_add(piece, row->text, text, row->line));
    if (kept->names.size == 0 && !layout->dialect->takes_any_record) return TKM_OK;
    TKM_TRY(tkm_fields_finish(collector, TKM_FIELDS_OF_CSV));
    tkm_document *document = &collector->documents.data[collector->documents.size - 1];
    if (layout->conversation) document->text = document->fields;
    return TKM_OK;
}

static tkm_status add_rows(tkm_piece *piece, kept_columns *kept) {
    if ((tkm_collector_keeps_fields(piece->collector) || piece->layout->conversation) &&
        piece->layout->header.size > 0)
        TKM_TRY(tkm_csv_read_cells(piece->layout, piece->layout->header, note_column, kept,
                                   &piece->collector->fault.error));
    tkm_lines lines = tkm_lines_of(tkm_piece_text(piece));
    for (tkm_csv_row row; tkm_csv_next_row(piece->layout, &lines, &row);) {
        if (!tkm_is_blank(row.text)) TKM_TRY(add_row(piece, kept, &row));
    }
    return TKM_OK;
}

static tkm_status parse_csv(tkm_piece *piece) {
    kept_columns kept = {piece->collector, piece->layout};
    tkm_status status = add_rows(piece, &kept);
    free(kept.names.data);
    return status;
}

const tkm_syntax tkm_syntax_csv = {false, cut_csv, parse_csv};
