#include "pack/special_text.h"

#include <inttypes.h>

#include "base/json_scan.h"
#include "job/stages.h"
#include "pack/chunk_records.h"
#include "tokenizer/finder.h"
#include "tokenizer/tokenizer.h"

/* Datasets' bytes depend on these two. The second bounds the time before a run's threads start, and
 * the memory that is held of a pipe. */
enum { SAMPLE_DOCUMENTS = 1000, SAMPLE_BYTES = 32 << 20 };

/* A job that stops at a bad record is not kept waiting while more than these are passed over. */
enum { MOST_BAD_RECORDS = 1000 };

typedef struct sample {
    const tkm_encoding_settings *settings;
    const tkm_stage_chain *chain;
    const tkm_corpus *corpus;
    tkm_pass *pass;
    tkm_held_chunks *held; /* May be NULL. */

    tkm_finder spellings;
    tkm_chain_workers stages;
    tkm_chunk_reader *reader;
    tkm_chunk_records input;
    tkm_tally tally;
    tkm_record_encoder encoder; /* For conversations. */
    tkm_buffer string;

    uint64_t documents, with_spelling, bytes;
    tkm_error fault; /* Unless empty, the bad record or damage that ended the look. */
    bool skips_anyway, gave_up;
    bool is_counted; /* The document whose pieces are passing has a spelling. */
    tkm_place example_place;
    tkm_error example;
} sample;

static tkm_status collect_spellings(const tkm_tokenizer *tokenizer, tkm_finder *finder,
                                    tkm_error *error) {
    size_t count = 0;
    tkm_added_token token;
    while (tkm_tokenizer_added_token(tokenizer, count, &token)) count++;
    TKM_TRY(tkm_finder_init(finder, count, error));
    for (size_t i = 0; tkm_tokenizer_added_token(tokenizer, i, &token); i++)
        if (token.flags & TKM_TOKEN_SPECIAL && token.content.size > 0)
            TKM_TRY(tkm_finder_add(finder, token.content, token.id, error));
    return TKM_OK;
}

static bool find_spelling(const tkm_finder *finder, tkm_bytes text, tkm_bytes *spelling) {
    tkm_match match;
    for (size_t at = 0; (at = tkm_finder_skip(finder, text, at)) < text.size; at++) {
        if (!tkm_finder_match_at(finder, text, at, &match)) continue;
        *spelling = tkm_bytes_slice(text, match.begin, match.end);
        return true;
    }
    return false;
}

/* JSON may escape any character of a spelling, so each string is decoded. */
static bool find_in_strings(sample *self, tkm_bytes record, tkm_bytes *spelling) {
    tkm_json json = tkm_json_start(record, TKM_ISA_SCALAR, NULL);
    tkm_bytes text;
    while ((json.at = memchr(json.at, '"', (size_t)(json.end - json.at))) &&
           tkm_json_string(&json, &self->string, &text) == TKM_OK)
        if (find_spelling(&self->spellings, text, spelling)) return true;
    return false;
}

/* A record may have spellings in fields that its conversation does not show, such as a copy that is
 * rendered already. Only rendering it tells. */
static tkm_status find_in_conversation(sample *self, tkm_record *record, tkm_bytes *spelling,
                                       bool *found, tkm_error *error) {
    *found = find_in_strings(self, record->text, spelling);
    if (!*found) return TKM_OK;
    tkm_record_encoder *encoder = &self->encoder;
    if (!encoder->encoder)
        TKM_TRY(tkm_encoder_create(self->settings->tokenizer, &encoder->encoder, error));
    encoder->ids.size = encoder->special_texts = 0;
    TKM_TRY(tkm_chain_encode(&self->stages, &self->input.records, record, encoder, error));
    *found = encoder->special_texts > 0;
    return TKM_OK;
}

static tkm_status judge(sample *self, tkm_record *record, const tkm_document *document,
                        tkm_error *error) {
    if (!document->is_continued) {
        self->documents++;
        self->is_counted = false;
    }
    tkm_bytes spelling = {0}, text = record->text;
    /* The limit falls at one byte, however a large document is cut into pieces. */
    text.size = TKM_MIN(text.size, SAMPLE_BYTES - self->bytes);
    bool found = false;
    if (self->settings->chat)
        TKM_TRY(find_in_conversation(self, record, &spelling, &found, error));
    else
        found = !self->is_counted && find_spelling(&self->spellings, text, &spelling);
    if (!found) return TKM_OK;
    self->is_counted = true;
    if (self->with_spelling++ > 0) return TKM_OK;
    self->example_place = document->place;
    tkm_error_format(&self->example, "%.*s", TKM_SHOW(spelling));
    return TKM_OK;
}

static tkm_status next_chunk(sample *self, tkm_error *error) {
    if (!self->reader) TKM_TRY(tkm_chunk_reader_new(self->pass, &self->reader, error));
    if (self->held) TKM_TRY(TKM_RESERVE(self->held, 1, error));
    TKM_TRY(tkm_chunk_records_read(&self->input, self->corpus, self->reader, &self->tally, error));
    if (!self->held || !self->input.chunk) return TKM_OK;
    self->held->data[self->held->size++] = (tkm_held_chunk){self->reader, self->input.chunk};
    self->reader = NULL;
    return TKM_OK;
}

/* Text rules may write spellings or remove them, so the stages up to those apply. */
static tkm_status take_sample(sample *self, tkm_error *error) {
    tkm_records *records = &self->input.records;
    for (;;) {
        TKM_TRY(next_chunk(self, error));
        if (!self->input.chunk) return TKM_OK;
        TKM_TRY(tkm_chain_apply(&self->stages, tkm_stage_place("rules") + 1, records, error));
        for (size_t i = 0; i < records->size; i++) {
            const tkm_document *document = &self->input.chunk->documents[i];
            if (records->data[i].fate == TKM_RECORD_KEPT)
                TKM_TRY(judge(self, &records->data[i], document, error));
            self->bytes += document->text.size;
            if (self->bytes >= SAMPLE_BYTES ||
                (self->documents == SAMPLE_DOCUMENTS && !document->continues))
                return TKM_OK;
        }
        self->gave_up = !self->settings->skips_errors && self->tally.skipped > MOST_BAD_RECORDS;
        if (self->gave_up) return TKM_OK;
    }
}

static tkm_status decide(sample *self, bool *stays_text, tkm_error *error) {
    *stays_text = true;
    TKM_TRY(collect_spellings(self->settings->tokenizer, &self->spellings, error));
    if (self->spellings.longest == 0) return TKM_OK;
    TKM_TRY(tkm_chain_workers_prepare(&self->stages, self->chain, error));
    tkm_status status = take_sample(self, error);
    if (status == TKM_ERR_FORMAT) self->fault = *error;
    if (status != TKM_OK || self->gave_up) return status == TKM_ERR_FORMAT ? TKM_OK : status;
    *stays_text = 2 * self->with_spelling <= self->documents;
    if (!*stays_text || 100 * self->with_spelling <= self->documents) return TKM_OK;
    tkm_error_format(error,
                     "spells the special token %s, as %" PRIu64 " of the first %" PRIu64
                     " documents spell some: too many to be strays, and too few to be markup; "
                     "choose --special-text plain to keep such spellings as text, or "
                     "--special-text token to make them those tokens",
                     self->example.message, self->with_spelling, self->documents);
    tkm_place_prefix(self->example_place, self->corpus, error);
    return TKM_ERR_FORMAT;
}

static tkm_status look(sample *self, const tkm_pack *job, size_t source, bool *stays_text,
                       tkm_error *error) {
    *stays_text = job->encoding.special_text == TKM_SPECIAL_TEXT_PLAIN;
    if (job->encoding.special_text != TKM_SPECIAL_TEXT_AUTO) return TKM_OK;
    self->settings = &job->encoding;
    self->chain = tkm_source_stages(job, source);
    self->corpus = self->encoder.corpus = job->sources.data[source].corpus;
    self->encoder.flags =
        TKM_ENCODE_NO_TEMPLATE | TKM_ENCODE_VALIDATED | TKM_ENCODE_SPECIAL_AS_TOKEN;
    tkm_status status = decide(self, stays_text, error);
    tkm_chain_workers_close(&self->stages);
    tkm_records_free(&self->input.records);
    tkm_chunk_reader_free(self->reader);
    tkm_encoder_free(self->encoder.encoder);
    tkm_ids_free(&self->encoder.ids);
    tkm_buffer_free(&self->string);
    tkm_finder_free(&self->spellings);
    return status;
}

tkm_status tkm_special_text_of_stream(const tkm_pack *job, size_t source, tkm_pass *pass,
                                      tkm_held_chunks *held, bool *stays_text, tkm_error *error) {
    return look(&(sample){.pass = pass, .held = held}, job, source, stays_text, error);
}

static tkm_status look_at_files(sample *self, const tkm_pack *job, size_t source, bool *stays_text,
                                tkm_error *error) {
    tkm_pass_settings settings = tkm_source_pass_settings(job, source);
    settings.wants_digests = false;
    settings.threads = 1;
    settings.skips_errors |= self->skips_anyway;
    TKM_TRY(tkm_pass_new(job->sources.data[source].corpus, &settings, &self->pass, error));
    tkm_status status = look(self, job, source, stays_text, error);
    tkm_pass_free(self->pass);
    return status;
}

tkm_status tkm_special_text_of(const tkm_pack *job, size_t source, bool *stays_text,
                               tkm_error *error) {
    sample first = {0}, second = {.skips_anyway = true};
    TKM_TRY(look_at_files(&first, job, source, stays_text, error));
    if (!first.fault.message[0] || job->encoding.skips_errors) return TKM_OK;
    TKM_TRY(look_at_files(&second, job, source, stays_text, error));
    if (!second.gave_up) return TKM_OK;
    *error = first.fault;
    return TKM_ERR_FORMAT;
}
