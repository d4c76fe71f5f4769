#include "record/records.h"

#include <stdlib.h>

tkm_record *tkm_records_next(tkm_records *records, const tkm_record *previous) {
    size_t index = previous ? (size_t)(previous - records->data) + 1 : 0;
    while (index < records->size && records->data[index].fate != TKM_RECORD_KEPT) index++;
    tkm_record *next = index < records->size ? &records->data[index] : NULL;
    records->current = next;
    return next;
}

static void count_outcome(tkm_records *records, size_t outcome, uint64_t bytes) {
    records->tally->outcomes[outcome].documents++;
    records->tally->outcomes[outcome].bytes += bytes;
}

void tkm_records_drop(tkm_records *records, tkm_record *record, size_t reason) {
    record->fate = TKM_RECORD_REMOVED;
    record->outcome = records->first_reason + (uint32_t)reason;
    records->tally->removed++;
    count_outcome(records, record->outcome, record->text.size);
}

void tkm_records_count(tkm_records *records, size_t change, uint64_t lost_bytes) {
    count_outcome(records, records->first_change + change, lost_bytes);
}

tkm_status tkm_records_rewrite(tkm_records *records, tkm_record *record, tkm_bytes text,
                               tkm_error *error) {
    const char *copy = tkm_arena_copy(&records->texts, text);
    if (!copy) return tkm_fail_memory(error);
    record->text = (tkm_bytes){copy, text.size};
    return TKM_OK;
}

tkm_status tkm_records_reject(tkm_records *records, tkm_record *record, tkm_status status,
                              tkm_error *error) {
    TKM_TRY(records->reject(records->context, (size_t)(record - records->data), status, error));
    record->fate = TKM_RECORD_SKIPPED;
    records->tally->skipped++;
    return TKM_OK;
}

void tkm_records_clear(tkm_records *records) {
    records->size = 0;
    records->current = NULL;
    tkm_arena_free(&records->texts);
}

void tkm_records_free(tkm_records *records) {
    tkm_records_clear(records);
    free(records->data);
    *records = (tkm_records){0};
}
