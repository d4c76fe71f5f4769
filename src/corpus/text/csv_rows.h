/* The rows of CSV text and their cells. Rows are found here, so that files can be cut between them
 * and a bad one has a line number; libcsv reads the cells. */
#ifndef TKM_CORPUS_TEXT_CSV_ROWS_H
#define TKM_CORPUS_TEXT_CSV_ROWS_H

#include "corpus/text/lines.h"
#include "corpus/text/syntax.h"

typedef struct tkm_csv_row {
    tkm_bytes text; /* Without its line end. */
    uint64_t line;  /* The line ends before it. */
    bool is_open;   /* The text ends inside quotes. */
    bool has_stray; /* Something other than a delimiter follows a closing quote. */
} tkm_csv_row;

bool tkm_csv_next_row(const tkm_layout *layout, tkm_lines *lines, tkm_csv_row *row);

typedef void (*tkm_csv_cell_fn)(void *cell, size_t size, void *context);

tkm_status tkm_csv_read_cells(const tkm_layout *layout, tkm_bytes row, tkm_csv_cell_fn on_cell,
                              void *context, tkm_error *error);

#endif
