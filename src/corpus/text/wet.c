/* Common Crawl's WET files: WARC records whose content is the text of a page. Each is a version
 * line, headers, an empty line, and as many bytes as Content-Length says. */
#include <ctype.h>
#include <strings.h>

#include "corpus/fields.h"
#include "corpus/text/lines.h"
#include "corpus/text/syntax.h"

enum { MOST_LENGTH_DIGITS = 15, MOST_NAME_BYTES = 100 };

typedef struct wet_record {
    tkm_bytes whole, headers, type, content;
} wet_record;

typedef enum wet_outcome { WET_READ, WET_NONE, WET_SHORT, WET_MALFORMED } wet_outcome;

static tkm_bytes trimmed(tkm_bytes text) {
    while (text.size > 0 && tkm_is_blank((tkm_bytes){text.data, 1})) text.data++, text.size--;
    while (text.size > 0 && tkm_is_blank((tkm_bytes){text.data + text.size - 1, 1})) text.size--;
    return text;
}

/* Takes a line off `*rest`. False if it has no end there. */
static bool next_header(tkm_bytes *rest, tkm_bytes *name, tkm_bytes *value) {
    const char *end = memchr(rest->data, '\n', rest->size);
    if (!end) return false;
    tkm_bytes line = {rest->data, (size_t)(end - rest->data)};
    size_t colon = (size_t)(tkm_find_or_end(line.data, end, ':') - line.data);
    *name = trimmed(tkm_bytes_slice(line, 0, colon));
    *value = trimmed(tkm_bytes_slice(line, TKM_MIN(colon + 1, line.size), line.size));
    *rest = tkm_bytes_slice(*rest, line.size + 1, rest->size);
    return true;
}

static bool is_named(tkm_bytes name, const char *wanted) {
    return name.size == strlen(wanted) && strncasecmp(name.data, wanted, name.size) == 0;
}

/* UINT64_MAX for what is no number. */
static uint64_t length_of(tkm_bytes digits) {
    if (digits.size == 0 || digits.size > MOST_LENGTH_DIGITS) return UINT64_MAX;
    uint64_t length = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (!isdigit((unsigned char)digits.data[i])) return UINT64_MAX;
        length = 10 * length + (uint64_t)(digits.data[i] - '0');
    }
    return length;
}

/* Takes a record off `*text`, or else only the line ends before it. */
static wet_outcome next_record(tkm_bytes *text, wet_record *record) {
    while (text->size > 0 && tkm_is_line_end(text->data[0])) text->data++, text->size--;
    if (text->size == 0) return WET_NONE;
    if (memcmp(text->data, "WARC/", TKM_MIN(text->size, strlen("WARC/"))) != 0)
        return WET_MALFORMED;
    tkm_bytes rest = *text, name, value;
    if (!next_header(&rest, &name, &value)) return WET_SHORT;
    *record = (wet_record){.headers = rest, .type = tkm_bytes_of("")};
    uint64_t length = UINT64_MAX;
    do {
        if (!next_header(&rest, &name, &value)) return WET_SHORT;
        if (is_named(name, "Content-Length")) length = length_of(value);
        if (is_named(name, "WARC-Type")) record->type = value;
    } while (name.size > 0);
    if (length == UINT64_MAX) return WET_MALFORMED;
    /* A line end follows the content, which shows that the length is right. */
    if (length >= rest.size) return WET_SHORT;
    if (!tkm_is_line_end(rest.data[length])) return WET_MALFORMED;
    record->headers.size -= rest.size;
    record->content = (tkm_bytes){rest.data, length};
    record->whole = (tkm_bytes){text->data, text->size - rest.size + length};
    *text = tkm_bytes_slice(*text, record->whole.size + 1, text->size);
    return WET_READ;
}

/* A cut lies before a record. A malformed one is left to the parser, in a piece that ends soon. */
static tkm_status cut_wet(const tkm_layout *layout, tkm_text_window window, size_t *cut,
                          tkm_error *error) {
    (void)layout, (void)error;
    for (tkm_bytes rest = window.text;;) {
        while (rest.size > 0 && tkm_is_line_end(rest.data[0])) rest.data++, rest.size--;
        size_t at = window.text.size - rest.size;
        wet_record record;
        wet_outcome outcome = at < window.from ? next_record(&rest, &record) : WET_NONE;
        if (outcome == WET_READ) continue;
        if (outcome == WET_NONE) *cut = at;
        if (outcome == WET_MALFORMED) *cut = window.text.size - 1;
        return TKM_OK;
    }
}

/* "WARC-Record-ID" becomes "record_id", and "WARC-Target-URI" becomes "url". */
static tkm_bytes field_name(tkm_bytes header, char room[MOST_NAME_BYTES]) {
    if (is_named(header, "WARC-Target-URI")) return tkm_bytes_of("url");
    if (header.size > 5 && strncasecmp(header.data, "WARC-", 5) == 0)
        header = tkm_bytes_slice(header, 5, header.size);
    if (header.size > MOST_NAME_BYTES) return header;
    for (size_t i = 0; i < header.size; i++) {
        char byte = header.data[i];
        room[i] = (char)(byte == '-' ? '_' : byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
    }
    return (tkm_bytes){room, header.size};
}

static tkm_status add_page(tkm_piece *piece, const wet_record *record, uint64_t line) {
    tkm_collector *collector = piece->collector;
    tkm_bytes wanted = piece->layout->field, text = {0}, rest = record->headers, name, value;
    if (tkm_bytes_is(wanted, "text")) text = record->content;
    bool keeps_fields = tkm_collector_keeps_fields(collector);
    collector->members.size = 0;
    while ((keeps_fields || !text.data) && next_header(&rest, &name, &value) && name.size > 0) {
        char room[MOST_NAME_BYTES];
        name = field_name(name, room);
        if (!text.data && tkm_bytes_equal(name, wanted)) text = value;
        if (collector->request.wants_all || tkm_field_request_names(collector->request, name))
            TKM_TRY(tkm_fields_add(collector, name, value, false));
    }
    if (!text.data)
        return tkm_collector_reject(
            collector, tkm_piece_place(piece, line),
            tkm_fail(&collector->fault.error, TKM_ERR_FORMAT,
                     "the record has no field \"%.*s\"; a page is in \"text\"", TKM_SHOW(wanted)));
    if (collector->request.wants_all ||
        tkm_field_request_names(collector->request, tkm_bytes_of("text")))
        TKM_TRY(tkm_fields_add(collector, tkm_bytes_of("text"), record->content, false));
    TKM_TRY(tkm_piece_add(piece, record->whole, text, line));
    return keeps_fields ? tkm_fields_finish(collector, TKM_FIELDS_OF_CSV) : TKM_OK;
}

static tkm_status add_record(tkm_piece *piece, const wet_record *record, uint64_t line) {
    tkm_collector *collector = piece->collector;
    bool is_note = is_named(record->type, "warcinfo");
    if (!is_note && !is_named(record->type, "conversion"))
        return tkm_collector_fail(collector, tkm_piece_place(piece, line),
                                  tkm_fail(&collector->fault.error, TKM_ERR_UNSUPPORTED,
                                           "the WARC record is of the type \"%.*s\", and not a "
                                           "page's text; use the crawl's WET files",
                                           TKM_SHOW(record->type)));
    if (!tkm_piece_is_utf8(piece, record->whole))
        return tkm_piece_reject_encoding(piece, record->whole, line);
    return is_note ? TKM_OK : add_page(piece, record, line);
}

static tkm_status parse_wet(tkm_piece *piece) {
    tkm_bytes rest = tkm_piece_text(piece);
    const char *counted = rest.data;
    for (uint64_t line = 0;;) {
        wet_record record;
        wet_outcome outcome = next_record(&rest, &record);
        if (outcome == WET_NONE) return TKM_OK;
        const char *start = outcome == WET_READ ? record.whole.data : rest.data;
        line += tkm_count_line_ends((tkm_bytes){counted, (size_t)(start - counted)});
        counted = start;
        if (outcome != WET_READ)
            return tkm_collector_fail(
                piece->collector, tkm_piece_place(piece, line),
                tkm_fail(&piece->collector->fault.error, TKM_ERR_FORMAT, "%s; fetch the file again",
                         outcome == WET_SHORT && piece->is_last
                             ? "the WET record ends early: the file is truncated"
                             : "no WET record begins here, or its Content-Length is wrong"));
        TKM_TRY(add_record(piece, &record, line));
    }
}

const tkm_syntax tkm_syntax_wet = {false, cut_wet, parse_wet};
