/* The formats that are text. Each says where a file may be cut, and parses the pieces. */
#ifndef TKM_CORPUS_TEXT_SYNTAX_H
#define TKM_CORPUS_TEXT_SYNTAX_H

#include "base/json_scan.h"
#include "corpus/catalog.h"
#include "corpus/collector.h"

/* How much of a file's start decides its layout. */
#define TKM_HEAD_SIZE (256 * TKM_KIB)

/* Writable bytes before a piece, so that unescaping in place never overtakes its input. */
#define TKM_PIECE_LEAD TKM_JSON_SLACK

#define TKM_BOM "\xEF\xBB\xBF"

/* What the head of one file tells. */
typedef struct tkm_layout {
    const struct tkm_syntax *syntax;
    const tkm_dialect *dialect;
    tkm_bytes field; /* The text's place in a record. */
    /* Unless NULL, a row of CSV is a conversation, and its header has some of these names. */
    const char *const *conversation;
    unsigned wrappers; /* The JSON objects around the array of records. */
    /* A JSON array stands on one line. The commas between its items then count as the line ends. */
    bool counts_items;
    size_t body; /* Where records begin: after a byte order mark and a header. */
    char delimiter;
    bool is_padded; /* Spaces around cells are not text, as in "id, text". */
    size_t column, min_cells, max_cells;
    tkm_bytes header; /* The row that names the columns. It lies in the head, and lasts as long. */
    tkm_cut_fn find_cut;
    const void *cut_context;
} tkm_layout;

/* Whole records of one file. Parsing may overwrite them, and documents point into them. */
typedef struct tkm_piece {
    char *data;
    size_t size;
    uint64_t offset; /* Of `data` in the file's text. */
    bool is_last;
    tkm_place place; /* Of `data`. */
    const tkm_layout *layout;
    tkm_collector *collector;
    const char *invalid; /* The next byte that is not UTF-8, or the end. */
    char *out;           /* Where the next unescaped document goes. */
    uint64_t line_ends;  /* Of the piece; a syntax that `cuts_anywhere` sets it as it parses. */
} tkm_piece;

/* Text in which to find a cut. More of the file follows it. */
typedef struct tkm_text_window {
    tkm_bytes text;
    size_t from;      /* The cut must not be before this, and it is above 0. */
    bool is_first;    /* It starts at the layout's `body`. */
    uint64_t *commas; /* Unless NULL, gets how many of a JSON array's lie before the cut. */
} tkm_text_window;

typedef struct tkm_syntax {
    /* A window may start anywhere. Otherwise it must start at a cut, and files are read in order.
     */
    bool cuts_anywhere;
    /* The first place where a piece may end; left as the window's size if it shows none. */
    tkm_status (*find_cut)(const tkm_layout *layout, tkm_text_window window, size_t *cut,
                           tkm_error *error);
    tkm_status (*parse)(tkm_piece *piece);
} tkm_syntax;

extern const tkm_syntax tkm_syntax_jsonl, tkm_syntax_json_array, tkm_syntax_json_values,
    tkm_syntax_csv, tkm_syntax_wet, tkm_syntax_whole, tkm_syntax_lines, tkm_syntax_paragraphs,
    tkm_syntax_separated;

/* `head` is the first TKM_HEAD_SIZE bytes of the file's text, or all of it. */
tkm_status tkm_layout_read(tkm_layout *layout, const tkm_dialect *dialect,
                           tkm_field_request request, const tkm_entry *entry, tkm_bytes head,
                           tkm_error *error);

/* Sets the delimiter and the columns, and moves `body` past the header. */
tkm_status tkm_csv_read_header(tkm_layout *layout, tkm_field_request request,
                               const tkm_entry *entry, tkm_bytes head, tkm_error *error);

/* Adds its documents to its collector. The caller sets every field but `invalid` and `out`. */
tkm_status tkm_piece_parse(tkm_piece *piece);

/* For the parsers. `line` counts the line ends before the record in the piece. */

tkm_status tkm_cut_after_line(const tkm_layout *layout, tkm_text_window window, size_t *cut,
                              tkm_error *error);

static inline tkm_bytes tkm_piece_text(const tkm_piece *piece) {
    return (tkm_bytes){piece->data, piece->size};
}

static inline bool tkm_piece_is_first(const tkm_piece *piece) {
    return piece->offset == piece->layout->body;
}

static inline tkm_place tkm_piece_place(const tkm_piece *piece, uint64_t line) {
    return (tkm_place){piece->place.file, piece->place.uncounted, piece->place.number + line,
                       piece->layout->counts_items};
}

static inline tkm_status tkm_piece_add(tkm_piece *piece, tkm_bytes record, tkm_bytes text,
                                       uint64_t line) {
    return tkm_collector_add(piece->collector, text, tkm_piece_place(piece, line),
                             piece->offset + (uint64_t)(record.data - piece->data));
}

static inline bool tkm_piece_is_utf8(const tkm_piece *piece, tkm_bytes record) {
    return TKM_LIKELY(piece->invalid >= record.data + record.size);
}

/* Rejects a record that tkm_piece_is_utf8() refused, and looks for the next invalid byte. */
tkm_status tkm_piece_reject_encoding(tkm_piece *piece, tkm_bytes record, uint64_t line);

#endif
