#include "pack/chunk_records.h"

#include "corpus/catalog.h"
#include "unicode/utf8.h"

static tkm_status reject(void *context, size_t index, tkm_status status, tkm_error *error) {
    const tkm_chunk_records *self = context;
    return tkm_chunk_reject(self->reader, &self->chunk->documents[index], status, error);
}

tkm_status tkm_chunk_records_load(tkm_chunk_records *self, const tkm_corpus *corpus,
                                  tkm_chunk_reader *reader, const tkm_chunk *chunk,
                                  tkm_tally *tally, tkm_error *error) {
    tkm_records *records = &self->records;
    tkm_records_clear(records);
    self->corpus = corpus;
    self->reader = reader;
    self->chunk = chunk;
    if (!chunk) return TKM_OK;
    records->messages_field = tkm_messages_field(&corpus->dialect);
    records->tally = tally;
    records->reject = reject;
    records->context = self;
    tally->skipped += chunk->skipped;
    TKM_TRY(TKM_RESERVE(records, chunk->count, error));
    for (const tkm_document *at = chunk->documents; records->size < chunk->count; at++) {
        uint64_t number = at->place.number | (at->place.uncounted ? TKM_RECORD_IS_RELATIVE : 0);
        records->data[records->size++] = (tkm_record){at->text,
                                                      at->fields,
                                                      at->field_types,
                                                      {at->position.file, number},
                                                      at->position.offset,
                                                      .why_no_text = at->why_no_text};
        tally->text_bytes += at->text.size;
    }
    return TKM_OK;
}

tkm_status tkm_chunk_records_read(tkm_chunk_records *self, const tkm_corpus *corpus,
                                  tkm_chunk_reader *reader, tkm_tally *tally, tkm_error *error) {
    const tkm_chunk *chunk = NULL;
    TKM_TRY(tkm_chunk_read(reader, &chunk, error));
    return tkm_chunk_records_load(self, corpus, reader, chunk, tally, error);
}

tkm_status tkm_chunk_records_blame(const tkm_chunk_records *self, tkm_status status,
                                   tkm_error *error) {
    const tkm_record *record = self->records.current;
    if (status != TKM_OK && record)
        tkm_place_prefix(self->chunk->documents[record - self->records.data].place, self->corpus,
                         error);
    return status;
}

uint64_t tkm_chunk_end_line(const tkm_chunk *chunk) {
    if (chunk->end.offset == 0) return 0;
    return chunk->end_line | (chunk->counts_from_start ? TKM_RECORD_IS_RELATIVE : 0);
}

static tkm_removal removal_of(const tkm_record *record) {
    tkm_removal removal = {record->origin, record->like, record->outcome};
    if (!tkm_stages[tkm_outcome_at(record->outcome).stage]->shows_samples) return removal;
    tkm_bytes start = {record->text.data, TKM_MIN(record->text.size, sizeof removal.excerpt - 1)};
    size_t size = tkm_utf8_valid_prefix(TKM_ISA_SCALAR, start);
    if (size > 0) memcpy(removal.excerpt, start.data, size);
    return removal;
}

tkm_status tkm_records_list_removed(const tkm_records *records, tkm_removals *out,
                                    tkm_error *error) {
    for (size_t i = 0; i < records->size; i++)
        if (records->data[i].fate == TKM_RECORD_REMOVED)
            TKM_TRY(TKM_PUSH(out, error, removal_of(&records->data[i])));
    return TKM_OK;
}
