/* Plain text: a document per file, line or paragraph, or between separators. Documents get LF for
 * every line end, as from Python's open(), so a file saved on Windows gives the same ids. */
#include <stdlib.h>

#include "corpus/text/lines.h"
#include "corpus/text/syntax.h"

/* How much text before a cut the tokenizer is shown. */
enum { CUT_CONTEXT = 1024 };

static tkm_status add_record(tkm_piece *piece, tkm_bytes record, uint64_t line) {
    if (!tkm_piece_is_utf8(piece, record)) return tkm_piece_reject_encoding(piece, record, line);
    return tkm_piece_add(piece, record, record, line);
}

static tkm_status add_record_of_lines(tkm_piece *piece, tkm_bytes record, uint64_t line) {
    if (!tkm_piece_is_utf8(piece, record)) return tkm_piece_reject_encoding(piece, record, line);
    record.size = tkm_unify_line_ends(piece->data + (record.data - piece->data), record.size);
    return tkm_piece_add(piece, record, record, line);
}

/* Where `offset` in the text with unified line ends lies in `text`. */
static size_t offset_as_stored(tkm_bytes text, size_t offset) {
    size_t at = 0;
    for (; offset > 0; offset--)
        at += text.data[at] == '\r' && at + 1 < text.size && text.data[at + 1] == '\n' ? 2 : 1;
    return at;
}

/* The tokenizer must judge the text that it will be given, so it sees unified line ends. */
static tkm_status cut_whole(const tkm_layout *layout, tkm_text_window window, size_t *cut,
                            tkm_error *error) {
    if (!layout->find_cut) return TKM_OK;
    size_t context = TKM_MIN(window.from, (size_t)CUT_CONTEXT), first = window.from - context;
    tkm_bytes text = tkm_bytes_slice(window.text, first, window.text.size);
    if (!memchr(text.data, '\r', text.size)) {
        *cut = first + layout->find_cut(layout->cut_context, text, context);
        return TKM_OK;
    }
    char *copy = malloc(text.size);
    if (!copy) return tkm_fail_memory(error);
    memcpy(copy, text.data, text.size);
    tkm_bytes unified = {copy, tkm_unify_line_ends(copy, text.size)};
    size_t found = layout->find_cut(layout->cut_context, unified, TKM_MIN(context, unified.size));
    *cut = first + offset_as_stored(text, found);
    free(copy);
    return TKM_OK;
}

static tkm_status parse_whole(tkm_piece *piece) {
    tkm_collector *collector = piece->collector;
    size_t index = collector->documents.size;
    TKM_TRY(add_record_of_lines(piece, tkm_piece_text(piece), 0));
    if (collector->documents.size == index) return TKM_OK;
    tkm_document *document = &collector->documents.data[index];
    document->position.offset = 0;
    document->place = (tkm_place){piece->place.file, 0, 1};
    document->is_continued = !tkm_piece_is_first(piece);
    document->continues = !piece->is_last;
    return TKM_OK;
}

static tkm_status parse_lines(tkm_piece *piece) {
    tkm_lines lines = tkm_lines_of(tkm_piece_text(piece));
    for (tkm_bytes line; tkm_lines_next(&lines, &line);) {
        if (!tkm_is_blank(line)) TKM_TRY(add_record(piece, line, lines.count - 1));
    }
    piece->line_ends = lines.count;
    return TKM_OK;
}

static tkm_status cut_paragraphs(const tkm_layout *layout, tkm_text_window window, size_t *cut,
                                 tkm_error *error) {
    (void)layout, (void)error;
    tkm_lines lines = tkm_lines_of(tkm_bytes_slice(window.text, window.from - 1, window.text.size));
    /* The first line is only the tail of one, and may look blank without being so. */
    for (tkm_bytes line; tkm_lines_next(&lines, &line);) {
        if (lines.count > 1 && tkm_is_blank(line)) break;
    }
    *cut = (size_t)(lines.at - window.text.data);
    return TKM_OK;
}

static tkm_status parse_paragraphs(tkm_piece *piece) {
    tkm_lines lines = tkm_lines_of(tkm_piece_text(piece));
    for (tkm_bytes record; tkm_lines_next(&lines, &record);) {
        if (tkm_is_blank(record)) continue;
        uint64_t first_line = lines.count - 1;
        for (tkm_bytes line; tkm_lines_next(&lines, &line) && !tkm_is_blank(line);)
            record.size = (size_t)(line.data + line.size - record.data);
        TKM_TRY(add_record_of_lines(piece, record, first_line));
    }
    piece->line_ends = lines.count;
    return TKM_OK;
}

static size_t find_separator(const tkm_layout *layout, tkm_bytes text, size_t from) {
    tkm_bytes separator = layout->dialect->separator;
    const char *found = memmem(text.data + from, text.size - from, separator.data, separator.size);
    return found ? (size_t)(found - text.data) : text.size;
}

/* A separator such as "--" overlaps itself, so only a search from the start finds the true ones. */
static tkm_status cut_separated(const tkm_layout *layout, tkm_text_window window, size_t *cut,
                                tkm_error *error) {
    (void)error;
    size_t at = 0;
    while (at < window.from)
        at = find_separator(layout, window.text, at) + layout->dialect->separator.size;
    *cut = TKM_MIN(at, window.text.size);
    return TKM_OK;
}

/* The line ends were unified as the file was read. Those beside a separator belong to it. */
static tkm_status parse_separated(tkm_piece *piece) {
    tkm_bytes text = tkm_piece_text(piece);
    uint64_t line = 0;
    for (size_t at = 0, counted = 0; at < text.size;) {
        size_t begin = at, end = find_separator(piece->layout, text, at);
        at = end + piece->layout->dialect->separator.size;
        while (begin < end && text.data[begin] == '\n') begin++;
        while (begin < end && text.data[end - 1] == '\n') end--;
        tkm_bytes record = tkm_bytes_slice(text, begin, end);
        if (tkm_is_blank(record)) continue;
        line += tkm_count_line_ends(tkm_bytes_slice(text, counted, begin));
        counted = begin;
        TKM_TRY(add_record(piece, record, line));
    }
    return TKM_OK;
}

const tkm_syntax tkm_syntax_whole = {true, cut_whole, parse_whole};
const tkm_syntax tkm_syntax_lines = {true, tkm_cut_after_line, parse_lines};
const tkm_syntax tkm_syntax_paragraphs = {true, cut_paragraphs, parse_paragraphs};
const tkm_syntax tkm_syntax_separated = {false, cut_separated, parse_separated};
