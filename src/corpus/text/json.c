/* Files of JSON records: one on each line, in an array, or one after another across lines. */
#include "corpus/text/json_record.h"
#include "corpus/text/lines.h"

static tkm_status parse_jsonl(tkm_piece *piece) {
    tkm_lines lines = tkm_lines_of(tkm_piece_text(piece));
    for (tkm_bytes line; tkm_lines_next(&lines, &line);) {
        /* Files that were joined with `cat` bring their byte order marks along. */
        if (tkm_bytes_starts_with(line, tkm_bytes_of(TKM_BOM)))
            line = tkm_bytes_slice(line, strlen(TKM_BOM), line.size);
        if (!tkm_is_blank(line)) TKM_TRY(tkm_json_record_add(piece, line, lines.count - 1));
    }
    piece->line_ends = lines.count;
    return TKM_OK;
}

/* The quote that closes the string opened at `quote`, or `end`. */
static const char *closing_quote(const char *quote, const char *end) {
    for (;;) {
        quote = tkm_find_or_end(quote + 1, end, '"');
        if (quote == end) return end;
        size_t backslashes = 0;
        while (*(quote - 1 - backslashes) == '\\') backslashes++;
        if (backslashes % 2 == 0) return quote;
    }
}

/* Follows brackets only, as this runs on one thread; the parser finds what is malformed. An array
 * is cut before a comma, and a run of values before a brace. */
static tkm_status cut_json(const tkm_layout *layout, tkm_text_window window, size_t *cut,
                           tkm_error *error) {
    (void)error;
    bool is_array = layout->syntax == &tkm_syntax_json_array;
    ptrdiff_t depth = is_array && window.is_first ? -1 : 0;
    const char *at = window.text.data, *end = at + window.text.size;
    uint64_t passed = 0;
    for (; at < end; at++) {
        if (*at == (is_array ? ',' : '{') && depth == 0) {
            if (at >= window.text.data + window.from) break;
            passed++;
        }
        if (*at == '{' || *at == '[') depth++;
        if (*at == '}' || *at == ']') depth--;
        if (*at == '"') at = closing_quote(at, end);
        /* What follows a list inside an object stays in one piece. */
        if (depth < 0 && layout->wrappers > 0) at = end;
        if (at == end) break;
    }
    *cut = (size_t)(at - window.text.data);
    if (window.commas) *window.commas = passed;
    return TKM_OK;
}

/* Steps to the next record, if the piece holds one. */
static tkm_status step(const tkm_piece *piece, tkm_json *json, bool *found) {
    bool is_at_end = tkm_json_peek(json) == TKM_JSON_NONE && json->at == json->end;
    bool is_array = piece->layout->syntax == &tkm_syntax_json_array;
    *found = !is_at_end;
    if (!is_array || (is_at_end && !piece->is_last && !json->just_entered)) return TKM_OK;
    TKM_TRY(tkm_json_next_item(json, found));
    return *found ? TKM_OK : tkm_json_leave_wrappers(piece, json);
}

/* The line ends between `*counted` and `to`, where `*counted` then stands. */
static uint64_t count_up_to(const char **counted, const char *to) {
    tkm_bytes passed = {*counted, (size_t)(to - *counted)};
    *counted = to;
    return tkm_count_line_ends(passed);
}

/* After malformed JSON nothing tells where the next record starts, so it cannot be skipped. */
static tkm_status parse_json(tkm_piece *piece) {
    tkm_json json = tkm_json_record_scanner(piece, tkm_piece_text(piece));
    if (piece->layout->syntax == &tkm_syntax_json_array) {
        if (tkm_piece_is_first(piece)) TKM_TRY(tkm_json_enter(&json, TKM_JSON_ARRAY));
        json.depth = 1 + piece->layout->wrappers;
    }
    bool counts_items = piece->layout->counts_items;
    const char *counted = piece->data;
    for (uint64_t line = 0, commas = !tkm_piece_is_first(piece);; commas++) {
        bool found;
        tkm_bytes record;
        tkm_status status = step(piece, &json, &found);
        if (status == TKM_OK && !found) return TKM_OK;
        if (status == TKM_OK) status = tkm_json_skip(&json, &record);
        const char *place = status == TKM_OK ? record.data : json.at;
        line = counts_items ? commas : line + count_up_to(&counted, place);
        if (status != TKM_OK)
            return tkm_collector_fail(piece->collector, tkm_piece_place(piece, line), status);
        /* Reading a record overwrites it, so its own line ends are counted first. */
        uint64_t inside = counts_items ? 0 : count_up_to(&counted, json.at);
        TKM_TRY(tkm_json_record_add(piece, record, line));
        piece->line_ends = line += inside;
    }
}

const tkm_syntax tkm_syntax_jsonl = {true, tkm_cut_after_line, parse_jsonl};
const tkm_syntax tkm_syntax_json_array = {false, cut_json, parse_json};
const tkm_syntax tkm_syntax_json_values = {false, cut_json, parse_json};
