#include "pack/tokenize.h"

#include "tokenizer/encoder.h"
#include "tokenizer/tokenizer.h"

static uint64_t hash_of(tkm_bytes bytes) {
    return tkm_load64(tkm_digest_block(bytes).bytes);
}

static tkm_document_part whole_document(const tkm_encoding_settings *settings,
                                        const tkm_record *record) {
    return (tkm_document_part){record->text, record->origin,
                               settings->wants_text_hashes ? hash_of(record->text) : 0};
}

tkm_document_part tkm_chunk_part_of(const tkm_encoding_settings *settings,
                                    const tkm_chunk_records *input, const tkm_record *record) {
    const tkm_document *document = &input->chunk->documents[record - input->records.data];
    tkm_document_part part = whole_document(settings, record);
    part.is_continued = document->is_continued;
    part.continues = document->continues;
    return part;
}

static tkm_status limit_length(const tkm_encoding_settings *settings, tkm_ids *ids,
                               tkm_tally *tally, tkm_error *error) {
    if (settings->overlong == TKM_OVERLONG_FAIL)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "has %zu tokens, and a row holds %zu; raise --length, or choose --overlong "
                        "drop, truncate or split",
                        ids->size, settings->longest);
    size_t kept = settings->overlong == TKM_OVERLONG_TRUNCATE ? settings->longest : 0;
    tally->overlong++;
    tally->overlong_tokens += ids->size - kept;
    ids->size = kept;
    return TKM_OK;
}

static uint64_t count_id(const tkm_ids *ids, uint32_t wanted) {
    uint32_t count = 0;
    for (size_t i = 0; i < ids->size; i++) count += (ids->data[i] & ~TKM_LABEL_BIT) == wanted;
    return count;
}

/* No model learns a sequence's first token. */
static bool has_trained_token(const tkm_ids *ids) {
    uint32_t bits = 0;
    for (size_t i = 1; i < ids->size; i++) bits |= ids->data[i];
    return bits & TKM_LABEL_BIT;
}

static tkm_status add_columns(const tkm_encoding_settings *settings, const tkm_document_part *part,
                              tkm_token_batch *batch, tkm_error *error) {
    tkm_counts *columns = batch->columns;
    /* An earlier part of this document may be in the batch already. */
    if (columns[TKM_DOCUMENT_FILE].size == batch->ends.size) {
        TKM_TRY(TKM_PUSH(&columns[TKM_DOCUMENT_FILE], error, part->origin.file));
        TKM_TRY(TKM_PUSH(&columns[TKM_DOCUMENT_RECORD], error, part->origin.record));
    }
    if (part->continues || !settings->wants_text_hashes) return TKM_OK;
    return TKM_PUSH(&columns[TKM_DOCUMENT_HASH], error, part->text_hash);
}

static tkm_text_job job_of(const tkm_encoding_settings *settings, const tkm_record_encoder *encoder,
                           const tkm_document_part *part) {
    return (tkm_text_job){part->text,
                          encoder->flags | (part->is_continued ? TKM_ENCODE_CONTINUES : 0),
                          part->is_continued ? TKM_NO_ID : settings->before,
                          part->continues ? TKM_NO_ID : settings->after};
}

/* `ids` are the part's, with the tokens around it, and `encoder` has counted its special texts. */
static tkm_status add_ids(const tkm_encoding_settings *settings, const tkm_record_encoder *encoder,
                          const tkm_document_part *part, tkm_ids ids, tkm_token_batch *batch,
                          tkm_error *error) {
    batch->counted.special_texts += encoder->special_texts;
    if (encoder->flags & TKM_ENCODE_SPECIAL_AS_TEXT)
        batch->counted.special_texts_kept += encoder->special_texts;
    /* A text that was rendered from a template spells its own BOS, and must not get a second. */
    if (!part->is_continued && encoder->special_texts > 0 && ids.size > 1 &&
        ids.data[0] == settings->before && ids.data[1] == settings->before)
        ids.data++, ids.size--;
    if (settings->overlong != TKM_OVERLONG_SPLIT && ids.size > settings->longest) {
        TKM_TRY(limit_length(settings, &ids, &batch->counted, error));
        if (settings->overlong == TKM_OVERLONG_DROP) return TKM_OK;
    }
    uint32_t unknown = tkm_tokenizer_unknown_id(settings->tokenizer);
    if (unknown != TKM_NO_ID) batch->counted.unknown_tokens += count_id(&ids, unknown);
    if (settings->chat) batch->counted.untrained += !has_trained_token(&ids);
    TKM_TRY(add_columns(settings, part, batch, error));
    TKM_TRY(tkm_token_batch_append(batch, ids.data, ids.size, error));
    return part->continues ? TKM_OK : tkm_token_batch_end_document(batch, error);
}

tkm_status tkm_tokenize_part(const tkm_encoding_settings *settings, tkm_record_encoder *encoder,
                             const tkm_document_part *part, tkm_token_batch *batch,
                             tkm_error *error) {
    tkm_text_job job = job_of(settings, encoder, part);
    encoder->ids.size = 0;
    TKM_TRY(tkm_encoder_encode_many(encoder->encoder, &job, 1, &encoder->ids, error));
    encoder->special_texts = job.special_count;
    return add_ids(settings, encoder, part, encoder->ids, batch, error);
}

/* Records that are encoded in one call. */
enum { GROUP_RECORDS = 128, GROUP_BYTES = 32768 };
typedef struct record_group {
    const tkm_record *records[GROUP_RECORDS];
    tkm_document_part parts[GROUP_RECORDS];
    tkm_text_job jobs[GROUP_RECORDS];
    size_t count;
} record_group;

static tkm_status tokenize_group(const tkm_encoding_settings *settings, tkm_record_encoder *encoder,
                                 record_group *group, tkm_records *records, tkm_token_batch *batch,
                                 tkm_error *error) {
    encoder->ids.size = 0;
    TKM_TRY(TKM_RESERVE(&encoder->ids, 1, error));
    /* After a failure the records are encoded one by one, to find the one to blame. */
    bool failed = tkm_encoder_encode_many(encoder->encoder, group->jobs, group->count,
                                          &encoder->ids, NULL) != TKM_OK;
    for (size_t i = 0, begin = 0; i < group->count; begin = group->jobs[i++].end) {
        records->current = group->records[i];
        if (failed) {
            TKM_TRY(tkm_tokenize_part(settings, encoder, &group->parts[i], batch, error));
            continue;
        }
        encoder->special_texts = group->jobs[i].special_count;
        tkm_ids ids = {encoder->ids.data + begin, group->jobs[i].end - begin};
        TKM_TRY(add_ids(settings, encoder, &group->parts[i], ids, batch, error));
    }
    records->current = NULL;
    return TKM_OK;
}

tkm_status tkm_tokenize_chunk(const tkm_encoding_settings *settings, tkm_record_encoder *encoder,
                              tkm_chunk_records *input, tkm_token_batch *batch, tkm_error *error) {
    const tkm_record *record = tkm_records_next(&input->records, NULL);
    while (record) {
        record_group group;
        group.count = 0;
        for (size_t bytes = 0; record && group.count < GROUP_RECORDS && bytes < GROUP_BYTES;
             group.count++) {
            group.records[group.count] = record;
            group.parts[group.count] = tkm_chunk_part_of(settings, input, record);
            group.jobs[group.count] = job_of(settings, encoder, &group.parts[group.count]);
            bytes += record->text.size;
            record = tkm_records_next(&input->records, record);
        }
        TKM_TRY(tokenize_group(settings, encoder, &group, &input->records, batch, error));
    }
    return TKM_OK;
}

tkm_status tkm_tokenize_by_stage(const tkm_encoding_settings *settings,
                                 const tkm_chain_workers *workers, tkm_record_encoder *encoder,
                                 tkm_records *records, tkm_record *record, tkm_token_batch *batch,
                                 tkm_error *error) {
    tkm_document_part part = whole_document(settings, record);
    encoder->ids.size = encoder->special_texts = 0;
    if (settings->before != TKM_NO_ID) TKM_TRY(TKM_PUSH(&encoder->ids, error, settings->before));
    TKM_TRY(tkm_chain_encode(workers, records, record, encoder, error));
    if (record->fate != TKM_RECORD_KEPT) return TKM_OK;
    /* Equal conversations may differ in their records' ids and spacing, but not as rendered. */
    if (settings->chat && settings->wants_text_hashes)
        part.text_hash = hash_of((tkm_bytes){(const char *)encoder->ids.data,
                                             encoder->ids.size * sizeof *encoder->ids.data});
    if (settings->after != TKM_NO_ID) TKM_TRY(TKM_PUSH(&encoder->ids, error, settings->after));
    return add_ids(settings, encoder, &part, encoder->ids, batch, error);
}
