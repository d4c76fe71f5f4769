#include "corpus/batch.h"

#include "unicode/utf8.h"

tkm_status tkm_batch_fail(tkm_batch *batch, tkm_place place, tkm_status status) {
    batch->fault.place = place;
    return status;
}

tkm_status tkm_batch_reject(tkm_batch *batch, tkm_place place, tkm_status status) {
    if (status == TKM_ERR_MEMORY) return status;
    if (!batch->skips_errors) {
        tkm_error_append(&batch->fault.error, " (--on-error skip passes over bad records)");
        return tkm_batch_fail(batch, place, status);
    }
    if (batch->skipped++ == 0) batch->first_skip = (tkm_fault){place, batch->fault.error};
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

tkm_status tkm_batch_add_rows(tkm_batch *batch, const tkm_bytes *rows, size_t count, size_t file,
                              uint64_t first_row) {
    for (size_t i = 0; i < count; i++) {
        tkm_status status = check_cell(batch->isa, rows[i], &batch->fault.error);
        tkm_place place = {file, 0, first_row + i + 1};
        TKM_TRY(status == TKM_OK ? tkm_batch_add(batch, rows[i], place, first_row + i)
                                 : tkm_batch_reject(batch, place, status));
    }
    return TKM_OK;
}
