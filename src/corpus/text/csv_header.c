/* Finding the header of a CSV or TSV file, and in it the delimiter and the column. */
#include <inttypes.h>
#include <strings.h>

#include "corpus/text/csv_rows.h"
#include "unicode/utf8.h"

enum { MAX_TITLE_ROWS = 20, MAX_LISTED_COLUMNS = 20 };

typedef struct header {
    tkm_bytes field;
    const char *const *conversation; /* Unless NULL, any of these names stands for the field. */
    size_t cells, filled, named;     /* `named` counts up to the last cell that is filled. */
    size_t exact, loose;             /* How many cells match the field so. */
    size_t exact_column, loose_column;
    size_t indented; /* How many cells after the first begin with a space. */
    bool is_padded;
    uint64_t line;
    tkm_bytes text;
    size_t end;
    tkm_error names;
} header;

static void note_cell(void *data, size_t size, void *context) {
    header *row = context;
    tkm_bytes cell = {size ? data : "", size};
    if (row->cells < MAX_LISTED_COLUMNS)
        tkm_error_append(&row->names, "%s\"%.*s\"", row->cells ? ", " : "", TKM_SHOW(cell));
    if (row->cells > 0 && size > 0 && cell.data[0] == ' ') row->indented++;
    if (!row->conversation && tkm_bytes_equal(cell, row->field))
        row->exact++, row->exact_column = row->cells;
    while (cell.size > 0 && cell.data[cell.size - 1] == ' ') cell.size--;
    if (row->conversation ? row->loose == 0 && tkm_is_conversation_column(row->conversation, cell)
                          : cell.size == row->field.size &&
                                strncasecmp(cell.data, row->field.data, cell.size) == 0)
        row->loose++, row->loose_column = row->cells;
    row->cells++;
    if (cell.size > 0) row->filled++, row->named = row->cells;
}

static bool has_field(const header *row) {
    return row->exact > 0 || row->loose > 0;
}

static tkm_status read_header(tkm_layout layout, const tkm_csv_row *row, header *out,
                              tkm_error *error) {
    const header empty = {.field = layout.dialect->field,
                          .conversation = layout.dialect->names_field ? NULL : layout.conversation,
                          .line = row->line + 1,
                          .text = row->text};
    *out = empty;
    TKM_TRY(tkm_csv_read_cells(&layout, row->text, note_cell, out, error));
    if (out->indented == 0 || out->indented + 1 < out->cells) return TKM_OK;
    *out = empty;
    out->is_padded = layout.is_padded = true;
    return tkm_csv_read_cells(&layout, row->text, note_cell, out, error);
}

/* The first row, or one with several cells that has only titles above it: rows of one cell. If no
 * such row has the field, the first row. `found->cells` stays 0 if the text is blank. */
static tkm_status find_header(tkm_layout layout, char delimiter, tkm_bytes text, header *found,
                              tkm_error *error) {
    layout.delimiter = delimiter;
    *found = (header){0};
    tkm_lines lines = tkm_lines_of(text);
    tkm_csv_row row;
    for (size_t titles = 0; titles <= MAX_TITLE_ROWS && tkm_csv_next_row(&layout, &lines, &row);) {
        if (tkm_is_blank(row.text)) continue;
        header next;
        TKM_TRY(read_header(layout, &row, &next, error));
        next.end = (size_t)(lines.at - text.data);
        if (next.filled == 0) continue;
        if (titles++ == 0 || (has_field(&next) && next.filled > 1)) *found = next;
        if (has_field(found) || next.filled > 1) break;
    }
    return TKM_OK;
}

/* Spreadsheets save ".csv" with the list separator of their country. */
static tkm_status choose_delimiter(tkm_layout *layout, tkm_input_format format, tkm_bytes text,
                                   header *best, tkm_error *error) {
    char given = layout->dialect->delimiter;
    layout->delimiter = (char)(given ? given : format == TKM_FORMAT_TSV ? '\t' : ',');
    TKM_TRY(find_header(*layout, layout->delimiter, text, best, error));
    /* The first row may then be prose, whose commas say nothing. */
    if (layout->dialect->takes_any_record && best->cells > 1) return TKM_OK;
    for (const char *other = ",;\t|"; !given && *other; other++) {
        header trial;
        TKM_TRY(find_header(*layout, *other, text, &trial, error));
        bool is_better = has_field(best) ? has_field(&trial) && trial.line < best->line
                                         : has_field(&trial) || trial.cells > best->cells;
        if (is_better) *best = trial, layout->delimiter = *other;
    }
    return TKM_OK;
}

tkm_status tkm_csv_read_header(tkm_layout *layout, tkm_field_request request,
                               const tkm_entry *entry, tkm_bytes head, tkm_error *error) {
    layout->syntax = &tkm_syntax_csv;
    header found;
    tkm_bytes text = tkm_bytes_slice(head, layout->body, head.size);
    tkm_status status = choose_delimiter(layout, entry->format, text, &found, error);
    if (status != TKM_OK) {
        tkm_error_prefix(error, "%s", entry->file.path);
        return status;
    }
    if (layout->dialect->takes_any_record) {
        layout->column = layout->max_cells = SIZE_MAX;
        return TKM_OK;
    }
    layout->body = found.cells ? layout->body + found.end : head.size;
    if (layout->body == TKM_HEAD_SIZE)
        return tkm_fail(error, TKM_ERR_LIMIT, "%s: has no complete header in its first 256 KiB",
                        entry->file.path);
    if (found.cells == 0) return TKM_OK;
    /* These requests copy the name of every column into each record. */
    size_t valid = tkm_utf8_valid_prefix(TKM_ISA_SCALAR, found.text);
    if (valid < found.text.size && (request.wants_all || request.conversation))
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "%s:%" PRIu64 ": invalid UTF-8 in the header: the byte 0x%02X; if the file "
                        "has another encoding, name it with --encoding",
                        entry->file.path, found.line, (uint8_t)found.text.data[valid]);
    size_t matches = found.exact ? found.exact : found.loose;
    if (matches == 0 && found.conversation)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "%s:%" PRIu64
                        ": the header names no part of a conversation; it has %.500s; "
                        "name the columns, as in --chat-column prompt=question --chat-column "
                        "completion=answer",
                        entry->file.path, found.line, found.names.message);
    if (matches != 1)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "%s:%" PRIu64 ": the header has %s column \"%.*s\"; it has %.500s; choose "
                        "one with --field, check --delimiter, or make the header the first line",
                        entry->file.path, found.line, matches ? "more than one" : "no",
                        TKM_SHOW(found.field), found.names.message);
    layout->header = found.text;
    layout->is_padded = found.is_padded;
    layout->column = found.exact ? found.exact_column : found.loose_column;
    layout->min_cells = TKM_MAX(found.named, layout->column + 1);
    layout->max_cells = found.cells;
    return TKM_OK;
}
