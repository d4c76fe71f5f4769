#include "corpus/text/csv_rows.h"

#ifndef TKM_WITHOUT_LIBCSV
#include <csv.h>
#endif

/* Just past the quote that closes the cell opened at `quote`, or NULL. */
static const char *pass_quoted(const char *quote, const char *end) {
    for (const char *at = quote + 1;; at++) {
        at = memchr(at, '"', (size_t)(end - at));
        if (!at || ++at == end || *at != '"') return at;
    }
}

static bool starts_cell(const tkm_layout *layout, const char *row, const char *at) {
    while (layout->is_padded && at > row && at[-1] == ' ') at--;
    return at == row || at[-1] == layout->delimiter;
}

bool tkm_csv_next_row(const tkm_layout *layout, tkm_lines *lines, tkm_csv_row *row) {
    tkm_bytes line;
    if (!tkm_lines_next(lines, &line)) return false;
    *row = (tkm_csv_row){line, lines->count - 1};
    const char *first = line.data, *at = first, *stop = first + line.size;
    while (layout->dialect->has_quotes && (at = tkm_find_or_end(at, stop, '"')) < stop) {
        /* Inside a cell, as in `a 5" disk`, a quote is text. */
        if (!starts_cell(layout, first, at)) {
            at++;
            continue;
        }
        at = pass_quoted(at, lines->end);
        row->is_open = !at;
        if (!at) at = lines->end;
        while (stop < at && tkm_lines_next(lines, &line)) stop = line.data + line.size;
        while (layout->is_padded && at < stop && *at == ' ') at++;
        if (at >= stop) break;
        if (*at != layout->delimiter) row->has_stray = true;
    }
    row->text.size = (size_t)(stop - first);
    return true;
}

#ifdef TKM_WITHOUT_LIBCSV

tkm_status tkm_csv_read_cells(const tkm_layout *layout, tkm_bytes row, tkm_csv_cell_fn on_cell,
                              void *context, tkm_error *error) {
    (void)layout, (void)row, (void)on_cell, (void)context;
    return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                    "this build has no libcsv; install libcsv-dev and build again, or convert the "
                    "file to JSONL");
}

#else

static int is_space(unsigned char byte) {
    return byte == ' ';
}

static int is_never_space(unsigned char byte) {
    (void)byte;
    return 0;
}

tkm_status tkm_csv_read_cells(const tkm_layout *layout, tkm_bytes row, tkm_csv_cell_fn on_cell,
                              void *context, tkm_error *error) {
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)layout->delimiter);
    csv_set_space_func(&parser, layout->is_padded ? is_space : is_never_space);
    /* libcsv insists on a quote character; a row without quoting holds no line end. */
    if (!layout->dialect->has_quotes) csv_set_quote(&parser, '\n');
    /* Its buffer grows by a fixed step, which would take quadratic time on a large cell. */
    csv_set_blk_size(&parser, row.size + 1);
    bool is_read = csv_parse(&parser, row.data, row.size, on_cell, NULL, context) == row.size;
    if (is_read) csv_fini(&parser, on_cell, NULL, context);
    csv_free(&parser);
    return is_read ? TKM_OK : tkm_fail_memory(error);
}

#endif
