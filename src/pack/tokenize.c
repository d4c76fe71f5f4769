#include "pack/tokenize.h"

#include "tokenizer/tokenizer.h"

static uint64_t hash_of(tkm_bytes bytes) {
    return tkm_load64(tkm_digest_block(bytes).bytes);
}

tkm_document_part tkm_document_part_of(const tkm_encoding_settings *settings,
                                       const tkm_record *record) {
    return (tkm_document_part){record->text, record->origin,
                               settings->wants_text_hashes ? hash_of(record->text) : 0};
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

static tkm_status begin_ids(const tkm_encoding_settings *settings, tkm_record_encoder *encoder,
                            const tkm_document_part *part, tkm_error *error) {
    encoder->ids.size = encoder->special_texts = 0;
    if (part->is_continued || settings->before == TKM_NO_ID) return TKM_OK;
    return TKM_PUSH(&encoder->ids, error, settings->before);
}

static tkm_status end_ids(const tkm_encoding_settings *settings, tkm_record_encoder *encoder,
                          const tkm_document_part *part, tkm_token_batch *batch, tkm_error *error) {
    if (!part->continues && settings->after != TKM_NO_ID)
        TKM_TRY(TKM_PUSH(&encoder->ids, error, settings->after));
    tkm_ids ids = encoder->ids;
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
    TKM_TRY(begin_ids(settings, encoder, part, error));
    TKM_TRY(tkm_record_encoder_add(encoder, part->text, part->is_continued, error));
    return end_ids(settings, encoder, part, batch, error);
}

tkm_status tkm_tokenize_by_stage(const tkm_encoding_settings *settings,
                                 const tkm_chain_workers *workers, tkm_record_encoder *encoder,
                                 tkm_records *records, tkm_record *record, tkm_token_batch *batch,
                                 tkm_error *error) {
    tkm_document_part part = tkm_document_part_of(settings, record);
    TKM_TRY(begin_ids(settings, encoder, &part, error));
    TKM_TRY(tkm_chain_encode(workers, records, record, encoder, error));
    if (record->fate != TKM_RECORD_KEPT) return TKM_OK;
    /* Equal conversations may differ in their records' ids and spacing, but not as rendered. */
    if (settings->chat && settings->wants_text_hashes)
        part.text_hash = hash_of((tkm_bytes){(const char *)encoder->ids.data,
                                             encoder->ids.size * sizeof *encoder->ids.data});
    return end_ids(settings, encoder, &part, batch, error);
}
