#include "corpus/collector.h"

#include "columnar/column.h"
#include "corpus/text/json_record.h"
#include "unicode/utf8.h"

tkm_status tkm_collector_fail(tkm_collector *collector, tkm_place place, tkm_status status) {
    collector->fault.place = place;
    return status;
}

tkm_status tkm_collector_reject(tkm_collector *collector, tkm_place place, tkm_status status) {
    if (status == TKM_ERR_MEMORY) return status;
    if (!collector->skips_errors) {
        tkm_error_append(&collector->fault.error, " (--on-error skip passes over bad records)");
        return tkm_collector_fail(collector, place, status);
    }
    if (collector->skipped++ == 0)
        collector->first_skip = (tkm_fault){place, collector->fault.error};
    return TKM_OK;
}

static tkm_status check_cell(tkm_isa isa, tkm_bytes cell, tkm_error *error) {
    if (!cell.data && cell.size == TKM_CELL_NOT_A_STRING)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "the column holds JSON, and this value is not a string");
    if (!cell.data) return tkm_fail(error, TKM_ERR_FORMAT, "the text is null");
    if (cell.size > TKM_MAX_RECORD_BYTES)
        return tkm_fail(error, TKM_ERR_LIMIT, "the text is larger than the limit of 1 GiB");
    size_t valid = tkm_utf8_valid_prefix(isa, cell);
    if (valid == cell.size) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT, "invalid UTF-8: the byte 0x%02X",
                    (uint8_t)cell.data[valid]);
}

static tkm_status read_row(tkm_collector *collector, tkm_bytes row, const char *text_field,
                           tkm_document *document) {
    TKM_TRY(check_cell(collector->isa, row, &collector->fault.error));
    document->text = row;
    if (text_field || collector->keeps_records) document->fields = row;
    if (!text_field) return TKM_OK;
    char *room = tkm_arena_alloc(&collector->kept, row.size + TKM_JSON_SLACK, 1);
    if (!room) return tkm_fail_memory(&collector->fault.error);
    return tkm_json_record_text(collector, row, tkm_bytes_of(text_field), room, document);
}

tkm_status tkm_collector_add_rows(tkm_collector *collector, const tkm_bytes *rows, size_t count,
                                  const char *text_field, size_t file, uint64_t first_row) {
    for (size_t i = 0; i < count; i++) {
        tkm_document document = {.position = {file, first_row + i},
                                 .place = {file, 0, first_row + i + 1},
                                 .field_types = TKM_FIELDS_OF_TABLE};
        tkm_status status = read_row(collector, rows[i], text_field, &document);
        TKM_TRY(status == TKM_OK
                    ? TKM_PUSH(&collector->documents, &collector->fault.error, document)
                    : tkm_collector_reject(collector, document.place, status));
    }
    return TKM_OK;
}
