#include "corpus/text/syntax.h"

#include "base/spelling.h"
#include "corpus/text/json_record.h"
#include "corpus/text/lines.h"
#include "unicode/utf8.h"

#define MAGIC(bytes)                                                                               \
    { bytes, sizeof(bytes) - 1 }

/* Such a file would fail anyway, but obscurely, or be skipped record by record. */
static const char *describe_foreign(tkm_bytes head) {
    static const struct {
        tkm_bytes magic;
        const char *description;
    } kinds[] = {
        {MAGIC("\xFF\xFE\0\0"), "UTF-32; pass --encoding utf-32"},
        {MAGIC("\xFF\xFE"), "UTF-16; pass --encoding utf-16"},
        {MAGIC("\xFE\xFF"), "UTF-16; pass --encoding utf-16"},
        {MAGIC("\x1F\x8B"), "compressed with gzip; add .gz to its name"},
        {MAGIC("\x28\xB5\x2F\xFD"), "compressed with zstd; add .zst to its name"},
        {MAGIC("\3757zXZ"), "compressed with xz; add .xz to its name"},
        {MAGIC("PK\3\4"),
         "a ZIP archive or a spreadsheet; add .zip to its name, or save it as CSV"},
        {MAGIC("BZh91AY&SY"), "compressed with bzip2; add .bz2 to its name"},
        {MAGIC("PAR1\x15"), "Parquet; give it as a file, with --input-format parquet"},
        {MAGIC("ARROW1\0"), "Arrow; give it as a file, with --input-format arrow"},
        {MAGIC("version https://git-lfs."),
         "a Git LFS pointer; fetch its data with `git lfs pull`"},
    };
    for (size_t i = 0; i < TKM_COUNT(kinds); i++) {
        if (tkm_bytes_starts_with(head, kinds[i].magic)) return kinds[i].description;
    }
    const char *at = head.data;
    if (head.size < 4 || !at[0] != !at[2] || !at[1] != !at[3] || !at[0] == !at[1]) return NULL;
    return at[0] ? "UTF-16; pass --encoding utf-16le" : "UTF-16; pass --encoding utf-16be";
}

/* Public corpora name all three kinds ".json". */
static const tkm_syntax *json_syntax(tkm_bytes text) {
    tkm_json json = tkm_json_start(text, TKM_ISA_SCALAR, NULL);
    if (tkm_json_peek(&json) == TKM_JSON_ARRAY) return &tkm_syntax_json_array;
    tkm_lines lines = tkm_lines_of(tkm_bytes_slice(text, tkm_json_offset(&json), text.size));
    tkm_bytes line;
    if (!tkm_lines_next(&lines, &line) || lines.at == lines.end) return &tkm_syntax_jsonl;
    json = tkm_json_start(line, TKM_ISA_SCALAR, NULL);
    json.allows_nan = true;
    bool goes_on = tkm_json_skip(&json, NULL) != TKM_OK && json.at == json.end;
    return goes_on ? &tkm_syntax_json_values : &tkm_syntax_jsonl;
}

/* Whether an array's second item begins on the line of its first, as far as `array` shows. */
static bool is_on_one_line(tkm_bytes array) {
    tkm_json json = tkm_json_start(array, TKM_ISA_SCALAR, NULL);
    json.allows_nan = true;
    bool found = false;
    if (tkm_json_enter(&json, TKM_JSON_ARRAY) != TKM_OK ||
        tkm_json_next_item(&json, &found) != TKM_OK || !found)
        return false;
    tkm_json_peek(&json);
    const char *first = json.at;
    bool has_second = tkm_json_skip(&json, NULL) == TKM_OK &&
                      tkm_json_next_item(&json, &found) == TKM_OK && found;
    if (has_second) tkm_json_peek(&json);
    bool may_have_second = has_second || (found && json.at == json.end);
    return may_have_second &&
           tkm_count_line_ends((tkm_bytes){first, (size_t)(json.at - first)}) == 0;
}

tkm_status tkm_layout_read(tkm_layout *layout, const tkm_dialect *dialect,
                           tkm_field_request request, const tkm_entry *entry, tkm_bytes head,
                           tkm_error *error) {
    static const tkm_syntax *const by_unit[] = {&tkm_syntax_whole, &tkm_syntax_lines,
                                                &tkm_syntax_paragraphs, &tkm_syntax_separated};
    const char *foreign = describe_foreign(head);
    if (foreign)
        return tkm_fail(error, TKM_ERR_FORMAT, "%s:1: is not UTF-8 text: it is %s",
                        entry->file.path, tkm_spell(foreign).text);
    *layout = (tkm_layout){.syntax = &tkm_syntax_jsonl,
                           .dialect = dialect,
                           .field = dialect->field,
                           .conversation = request.conversation};
    if (tkm_bytes_starts_with(head, tkm_bytes_of(TKM_BOM))) layout->body = strlen(TKM_BOM);
    if (entry->format == TKM_FORMAT_CSV || entry->format == TKM_FORMAT_TSV)
        return tkm_csv_read_header(layout, request, entry, head, error);
    if (entry->format == TKM_FORMAT_TEXT) layout->syntax = by_unit[dialect->unit];
    if (entry->format == TKM_FORMAT_WET) layout->syntax = &tkm_syntax_wet;
    if (entry->format == TKM_FORMAT_JSON) {
        layout->syntax = json_syntax(tkm_bytes_slice(head, layout->body, head.size));
        tkm_json_find_wrapper(layout, head);
        layout->counts_items = layout->syntax == &tkm_syntax_json_array &&
                               is_on_one_line(tkm_bytes_slice(head, layout->body, head.size));
    }
    return TKM_OK;
}

static void find_invalid(tkm_piece *piece, const char *from) {
    tkm_bytes rest = {from, (size_t)(piece->data + piece->size - from)};
    piece->invalid = from + tkm_utf8_valid_prefix(piece->collector->isa, rest);
}

tkm_status tkm_piece_parse(tkm_piece *piece) {
    if (piece->offset < piece->layout->body) {
        size_t header = piece->layout->body - piece->offset;
        if (!piece->layout->counts_items)
            piece->place.number += tkm_count_line_ends((tkm_bytes){piece->data, header});
        piece->data += header;
        piece->size -= header;
        piece->offset += header;
    }
    piece->out = piece->data - TKM_PIECE_LEAD;
    find_invalid(piece, piece->data);
    TKM_TRY(piece->layout->syntax->parse(piece));
    piece->collector->counts_from_start = piece->place.uncounted > 0;
    piece->collector->end_line = piece->place.number - 1 + piece->line_ends;
    return TKM_OK;
}

tkm_status tkm_piece_reject_encoding(tkm_piece *piece, tkm_bytes record, uint64_t line) {
    if (!piece->layout->counts_items)
        line +=
            tkm_count_line_ends((tkm_bytes){record.data, (size_t)(piece->invalid - record.data)});
    tkm_error_format(&piece->collector->fault.error,
                     "invalid UTF-8: the byte 0x%02X; if the file has another encoding, name it "
                     "with --encoding",
                     (uint8_t)*piece->invalid);
    find_invalid(piece, record.data + record.size);
    return tkm_collector_reject(piece->collector, tkm_piece_place(piece, line), TKM_ERR_FORMAT);
}

tkm_status tkm_cut_after_line(const tkm_layout *layout, tkm_text_window window, size_t *cut,
                              tkm_error *error) {
    (void)layout, (void)error;
    tkm_lines lines = tkm_lines_of(tkm_bytes_slice(window.text, window.from - 1, window.text.size));
    tkm_bytes line;
    tkm_lines_next(&lines, &line);
    *cut = (size_t)(lines.at - window.text.data);
    return TKM_OK;
}
