#include "corpus/collector.h"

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
    if (!cell.data) return tkm_fail(error, TKM_ERR_FORMAT, "the text is null");
    if (cell.size > TKM_MAX_RECORD_BYTES)
        return tkm_fail(error, TKM_ERR_LIMIT, "the text is larger than the limit of 1 GiB");
    size_t valid = tkm_utf8_valid_prefix(isa, cell);
    if (valid == cell.size) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT, "invalid UTF-8: the byte 0x%02X",
                    (uint8_t)cell.data[valid]);
}

tkm_status tkm_collector_add_rows(tkm_collector *collector, const tkm_bytes *rows, size_t count,
                                  size_t file, uint64_t first_row) {
    for (size_t i = 0; i < count; i++) {
        tkm_status status = check_cell(collector->isa, rows[i], &collector->fault.error);
        tkm_place place = {file, 0, first_row + i + 1};
        TKM_TRY(status == TKM_OK ? tkm_collector_add(collector, rows[i], place, first_row + i)
                                 : tkm_collector_reject(collector, place, status));
    }
    return TKM_OK;
}
