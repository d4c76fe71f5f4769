#include "columnar/records.h"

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
                        "a batch of rows holds more than %d GiB in the columns that are read; "
                        "write smaller batches or row groups",
                        MOST_PART_GIB);
    return TKM_PUSH(writer->rows, writer->error, (tkm_bytes){NULL, size});
}

void tkm_records_end(const tkm_record_writer *writer) {
    for (size_t i = 0, at = 0; i < writer->rows->size; at += writer->rows->data[i++].size)
        writer->rows->data[i].data = writer->text->data + at;
}

tkm_status tkm_record_put(tkm_record_writer *writer, tkm_bytes json) {
    if (writer->text->size - writer->record_start + json.size > MOST_RECORD_GIB * TKM_GIB)
        return tkm_fail(writer->error, TKM_ERR_LIMIT,
                        "a row holds more than %d GiB in the columns that are read",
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

tkm_status tkm_record_put_string(tkm_record_writer *writer, tkm_bytes text) {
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

static tkm_status put_uuid(tkm_record_writer *writer, tkm_bytes value) {
    char text[] = "\"00000000-0000-0000-0000-000000000000\"", *at = text + 1;
    for (size_t i = 0; i < 2 * value.size; i++) {
        at += *at == '-';
        *at++ = "0123456789abcdef"[(uint8_t)value.data[i / 2] >> (i % 2 ? 0 : 4) & 15];
    }
    return tkm_record_put(writer, tkm_bytes_of(text));
}

tkm_status tkm_record_put_cell(tkm_record_writer *writer, const tkm_schema_field *field,
                               tkm_bytes value) {
    switch (field->value) {
    case TKM_CELL_BOOLEAN:
        return tkm_record_put(writer, tkm_bytes_of(value.data[0] ? "true" : "false"));
    case TKM_CELL_SIGNED:
    case TKM_CELL_UNSIGNED: return tkm_record_put_integer(writer, field, value);
    case TKM_CELL_REAL: return tkm_record_put_real(writer, value);
    case TKM_CELL_DECIMAL: return tkm_record_put_decimal(writer, field, value);
    case TKM_CELL_UUID: return put_uuid(writer, value);
    case TKM_CELL_DATE:
    case TKM_CELL_TIMESTAMP: return tkm_record_put_time(writer, field, value);
    default:
        return field->value == TKM_CELL_JSON && is_json(value)
                   ? tkm_record_put(writer, value)
                   : tkm_record_put_string(writer, value);
    }
}
