#include "columnar/records.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "base/json_scan.h"

/* A dictionary or a view can repeat a long text any number of times. */
enum { MOST_RECORD_GIB = 1, MOST_PART_GIB = 4 };

tkm_record_writer tkm_records_begin(tkm_buffer *text, tkm_cell_list *rows, tkm_error *error) {
    text->size = rows->size = 0;
    return (tkm_record_writer){text, rows, 0, error};
}

tkm_status tkm_record_end(tkm_record_writer *writer) {
    size_t size = writer->text->size - writer->record_start;
    writer->record_start = writer->text->size;
    if (writer->text->size > MOST_PART_GIB * TKM_GIB)
        return tkm_fail(writer->error, TKM_ERR_LIMIT,
                        "a batch of rows holds more than %d GiB of messages; write smaller ones",
                        MOST_PART_GIB);
    return TKM_PUSH(writer->rows, writer->error, (tkm_bytes){NULL, size});
}

void tkm_records_end(const tkm_record_writer *writer) {
    for (size_t i = 0, at = 0; i < writer->rows->size; at += writer->rows->data[i++].size)
        writer->rows->data[i].data = writer->text->data + at;
}

tkm_status tkm_record_put(tkm_record_writer *writer, tkm_bytes json) {
    if (writer->text->size - writer->record_start + json.size > MOST_RECORD_GIB * TKM_GIB)
        return tkm_fail(writer->error, TKM_ERR_LIMIT, "a row holds more than %d GiB of messages",
                        MOST_RECORD_GIB);
    return tkm_buffer_append(writer->text, json.data, json.size, writer->error);
}

tkm_status tkm_record_separate(tkm_record_writer *writer) {
    char last = writer->text->data[writer->text->size - 1];
    return last == '{' || last == '[' ? TKM_OK : tkm_record_put(writer, tkm_bytes_of(","));
}

static bool needs_escape(unsigned char byte) {
    return byte < ' ' || byte == '"' || byte == '\\';
}

/* How many of the first bytes stand in a JSON string as they are. */
static size_t plain_prefix(tkm_bytes text) {
    const uint64_t ones = UINT64_MAX / 0xFF;
    size_t at = 0;
    for (; text.size - at >= 8; at += 8) {
        uint64_t word = tkm_load64(text.data + at);
        uint64_t below =
            (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
        if (below & ~word & ones * 0x80) break;
    }
    while (at < text.size && !needs_escape((unsigned char)text.data[at])) at++;
    return at;
}

static tkm_status put_string(tkm_record_writer *writer, tkm_bytes text) {
    TKM_TRY(tkm_record_put(writer, tkm_bytes_of("\"")));
    for (;;) {
        size_t plain = plain_prefix(text);
        TKM_TRY(tkm_record_put(writer, (tkm_bytes){text.data, plain}));
        if (plain == text.size) return tkm_record_put(writer, tkm_bytes_of("\""));
        char byte = text.data[plain];
        const char brief[] = {'\\', byte == '\n' ? 'n' : byte};
        const char full[] = {
            '\\', 'u', '0', '0', (char)('0' + byte / 16), "0123456789abcdef"[byte % 16]};
        TKM_TRY(tkm_record_put(writer, brief[1] < ' ' ? (tkm_bytes){full, sizeof full}
                                                      : (tkm_bytes){brief, sizeof brief}));
        text = tkm_bytes_slice(text, plain + 1, text.size);
    }
}

static bool is_json(tkm_bytes text) {
    tkm_json json = tkm_json_start(text, TKM_ISA_SCALAR, NULL);
    json.allows_nan = true;
    return tkm_json_skip(&json, NULL) == TKM_OK && tkm_json_finish(&json) == TKM_OK;
}

static tkm_status put_real(tkm_record_writer *writer, tkm_bytes value) {
    float narrow = 0;
    double number = 0;
    memcpy(value.size == sizeof narrow ? (void *)&narrow : &number, value.data, value.size);
    if (value.size == sizeof narrow) number = narrow;
    if (isnan(number)) return tkm_record_put(writer, tkm_bytes_of("NaN"));
    if (isinf(number))
        return tkm_record_put(writer, tkm_bytes_of(number < 0 ? "-Infinity" : "Infinity"));
    char digits[64];
    json_t *real = json_real(number);
    size_t size = json_dumpb(real, digits, sizeof digits, JSON_ENCODE_ANY);
    json_decref(real);
    return size ? tkm_record_put(writer, (tkm_bytes){digits, size})
                : tkm_fail_memory(writer->error);
}

static tkm_status put_integer(tkm_record_writer *writer, tkm_bytes value, bool is_signed) {
    bool is_negative = is_signed && (value.data[value.size - 1] & 0x80);
    uint64_t bits = is_negative ? UINT64_MAX : 0;
    memcpy(&bits, value.data, value.size);
    return tkm_buffer_printf(writer->text, writer->error, "%s%" PRIu64, is_negative ? "-" : "",
                             is_negative ? -bits : bits);
}

tkm_status tkm_record_put_value(tkm_record_writer *writer, tkm_cell_kind kind, tkm_bytes value) {
    if (kind == TKM_CELL_BOOLEAN)
        return tkm_record_put(writer, tkm_bytes_of(value.data[0] ? "true" : "false"));
    if (kind == TKM_CELL_REAL) return put_real(writer, value);
    if (kind == TKM_CELL_SIGNED || kind == TKM_CELL_UNSIGNED)
        return put_integer(writer, value, kind == TKM_CELL_SIGNED);
    if (kind == TKM_CELL_JSON && is_json(value)) return tkm_record_put(writer, value);
    return put_string(writer, value);
}
