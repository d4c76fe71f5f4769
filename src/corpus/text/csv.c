/* One column of the rows of a CSV or TSV file. */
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

typedef struct row_cells {
    tkm_piece *piece;
    size_t count, used; /* `used` counts up to the last cell that is not empty. */
    size_t text_size;
} row_cells;

/* libcsv has passed a cell before it reports it, so the copy cannot overtake the reading. */
static void take_cell(void *cell, size_t size, void *context) {
    row_cells *cells = context;
    if (cells->count++ == cells->piece->layout->column && size > 0) {
        memcpy(cells->piece->out, cell, size);
        cells->text_size = size;
    }
    if (size > 0) cells->used = cells->count;
}

static tkm_status add_row(tkm_piece *piece, const tkm_csv_row *row) {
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

    row_cells cells = {piece};
    TKM_TRY(tkm_csv_read_cells(layout, row->text, take_cell, &cells, error));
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
    return tkm_piece_add(piece, row->text, text, row->line);
}

static tkm_status parse_csv(tkm_piece *piece) {
    tkm_lines lines = tkm_lines_of(tkm_piece_text(piece));
    for (tkm_csv_row row; tkm_csv_next_row(piece->layout, &lines, &row);) {
        if (!tkm_is_blank(row.text)) TKM_TRY(add_row(piece, &row));
    }
    return TKM_OK;
}

const tkm_syntax tkm_syntax_csv = {false, cut_csv, parse_csv};
