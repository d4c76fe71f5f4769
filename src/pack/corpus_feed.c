#include "pack/corpus_feed.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "job/stages.h"
#include "pack/special_text.h"
#include "pack/tokenize.h"
#include "tokenizer/tokenizer.h"

/* A document of more than this many chunks' bytes is shared among the threads. */
enum { HUGE_CHUNKS = 4 };

/* A tkm_feed_position of this feed holds a file, an offset in it, and the lines before that. */
enum { AT_LINES = 2 };

/* Aligned so that no two threads write to one cache line. */
typedef struct feed_worker {
    _Alignas(128) tkm_record_encoder encoder;
    tkm_chunk_reader *reader; /* Here and not in the slot, so that a waiting slot holds no text. */
    tkm_chunk_records input;
    tkm_chain_workers stages;
} feed_worker;

struct tkm_corpus_feed {
    const tkm_pack *job;
    tkm_encoding_settings settings;
    feed_worker *workers;

    /* Of the source that is open. */
    const tkm_corpus *corpus;
    const tkm_stage_chain *chain;
    uint32_t flags;
    tkm_pass *pass;
    tkm_held_chunks held; /* The first chunks of a pipe, which were read to choose the flags. */
    atomic_size_t next_held;
    uint64_t lines; /* Of the file that the next slot to be placed begins in. */
    tkm_removal_log *removed;
    const char *verdicts;
    tkm_record_taker taker;
};

typedef struct feed_part {
    tkm_document_part part;
    tkm_place place;
} feed_part;

typedef struct slot_state {
    /* In a divided slot: what holds its text, and that in parts that are no longer huge. */
    tkm_chunk_reader *reader;
    tkm_arena rewritten;
    TKM_ARRAY(feed_part) parts;
    size_t parts_taken;

    /* In a piece: some of those parts. */
    const feed_part *share;
    size_t share_count;
} slot_state;

/* Each thread makes its own, so that they are made side by side and near their core. */
static tkm_status prepare_worker(const tkm_corpus_feed *feed, feed_worker *self, tkm_error *error) {
    if (!self->encoder.encoder)
        TKM_TRY(tkm_encoder_create(feed->settings.tokenizer, &self->encoder.encoder, error));
    self->encoder.corpus = feed->corpus;
    self->encoder.flags = feed->flags;
    return tkm_chain_workers_prepare(&self->stages, feed->chain, error);
}

/* Adds a document to the slot's parts, cut where that changes no id. */
static tkm_status divide(const tkm_corpus_feed *feed, slot_state *state, feed_part rest,
                         tkm_error *error) {
    size_t size = feed->settings.chunk_bytes;
    for (tkm_bytes *text = &rest.part.text; text->size > size;) {
        size_t cut = tkm_tokenizer_find_cut(feed->settings.tokenizer, *text, size);
        if (cut == text->size) break;
        feed_part first = rest;
        first.part.text.size = cut;
        first.part.continues = true;
        TKM_TRY(TKM_PUSH(&state->parts, error, first));
        *text = tkm_bytes_slice(*text, cut, text->size);
        rest.part.is_continued = true;
    }
    return TKM_PUSH(&state->parts, error, rest);
}

static tkm_status tokenize_or_divide(const tkm_corpus_feed *feed, feed_worker *self, tkm_slot *slot,
                                     tkm_error *error) {
    tkm_records *records = &self->input.records;
    if (!feed->chain->encodes && !slot->is_divided)
        return tkm_tokenize_chunk(&feed->settings, &self->encoder, &self->input, &slot->batch,
                                  error);
    TKM_EACH_RECORD (record, records) {
        if (feed->chain->encodes) {
            TKM_TRY(tkm_tokenize_by_stage(&feed->settings, &self->stages, &self->encoder, records,
                                          record, &slot->batch, error));
            continue;
        }
        feed_part whole = {tkm_chunk_part_of(&feed->settings, &self->input, record),
                           self->input.chunk->documents[record - records->data].place};
        TKM_TRY(divide(feed, slot->feed_state, whole, error));
    }
    return TKM_OK;
}

static tkm_status take_records(const tkm_corpus_feed *feed, feed_worker *self, tkm_slot *slot,
                               tkm_error *error) {
    tkm_records *records = &self->input.records;
    TKM_TRY(prepare_worker(feed, self, error));
    TKM_TRY(tkm_chain_apply(&self->stages, TKM_MOST_STAGES, records, error));
    if (!feed->chain->encodes && feed->settings.overlong == TKM_OVERLONG_SPLIT) {
        TKM_EACH_RECORD (record, records) {
            slot->is_divided |= record->text.size / HUGE_CHUNKS > feed->settings.chunk_bytes;
        }
    }
    TKM_TRY(tokenize_or_divide(feed, self, slot, error));
    if (slot->batch.counted.removed == 0) return TKM_OK;
    return tkm_records_list_removed(records, &slot->batch.removed, error);
}

static tkm_status pass_records_on(const tkm_corpus_feed *feed, size_t worker, tkm_slot *slot,
                                  tkm_error *error) {
    feed_worker *self = &feed->workers[worker];
    tkm_records *records = &self->input.records;
    TKM_TRY(tkm_chain_workers_prepare(&self->stages, feed->chain, error));
    TKM_TRY(tkm_chain_apply(&self->stages, feed->taker.end_stage, records, error));
    TKM_TRY(feed->taker.take(feed->taker.context, worker, &self->input, slot, error));
    return tkm_records_list_removed(records, &slot->batch.removed, error);
}

static tkm_status next_chunk(tkm_corpus_feed *feed, feed_worker *self, const tkm_chunk **chunk,
                             tkm_error *error) {
    size_t held = feed->held.size > 0 ? atomic_fetch_add(&feed->next_held, 1) : 0;
    if (held < feed->held.size) {
        tkm_chunk_reader_free(self->reader);
        self->reader = feed->held.data[held].reader;
        *chunk = feed->held.data[held].chunk;
        return TKM_OK;
    }
    if (!self->reader) TKM_TRY(tkm_chunk_reader_new(feed->pass, &self->reader, error));
    return tkm_chunk_read(self->reader, chunk, error);
}

static tkm_status fill(void *context, tkm_slot *slot, size_t worker, tkm_error *error) {
    tkm_corpus_feed *feed = context;
    slot_state *state = slot->feed_state;
    tkm_arena_free(&state->rewritten);
    state->parts.size = state->parts_taken = 0;
    feed_worker *self = &feed->workers[worker];
    if (self->reader)
        tkm_chunk_reader_free(state->reader);
    else
        self->reader = state->reader;
    state->reader = NULL;
    const tkm_chunk *chunk = NULL;
    TKM_TRY(next_chunk(feed, self, &chunk, error));
    if (!chunk) return TKM_OK;

    slot->index = chunk->index;
    slot->end = (tkm_feed_position){
        chunk->progress, {chunk->end.file, chunk->end.offset, tkm_chunk_end_line(chunk)}};
    TKM_TRY(tkm_chunk_records_load(&self->input, feed->corpus, self->reader, chunk,
                                   &slot->batch.counted, error));
    self->input.records.verdicts = feed->verdicts;
    tkm_status status = feed->taker.take ? pass_records_on(feed, worker, slot, error)
                                         : take_records(feed, self, slot, error);
    TKM_TRY(tkm_chunk_records_blame(&self->input, status, error));
    if (!slot->is_divided) return TKM_OK;
    /* Other threads will read the text, so the slot keeps what holds it. */
    state->reader = self->reader;
    state->rewritten = self->input.records.texts;
    self->reader = NULL;
    self->input.records.texts = (tkm_arena){0};
    return TKM_OK;
}

static bool take_piece(void *context, tkm_slot *whole, tkm_slot *piece) {
    const tkm_corpus_feed *feed = context;
    slot_state *from = whole->feed_state, *to = piece->feed_state;
    size_t first = from->parts_taken, bytes = 0;
    while (from->parts_taken < from->parts.size && bytes < feed->settings.chunk_bytes)
        bytes += from->parts.data[from->parts_taken++].part.text.size;
    to->share = from->parts.data + first;
    to->share_count = from->parts_taken - first;
    return from->parts_taken < from->parts.size;
}

static tkm_status fill_piece(void *context, tkm_slot *piece, size_t worker, tkm_error *error) {
    tkm_corpus_feed *feed = context;
    const slot_state *state = piece->feed_state;
    feed_worker *self = &feed->workers[worker];
    TKM_TRY(prepare_worker(feed, self, error));
    for (const feed_part *at = state->share; at != state->share + state->share_count; at++) {
        tkm_status status =
            tkm_tokenize_part(&feed->settings, &self->encoder, &at->part, &piece->batch, error);
        if (status != TKM_OK) tkm_place_prefix(at->place, feed->corpus, error);
        TKM_TRY(status);
    }
    return TKM_OK;
}

/* Only now is it known how many lines precede the slot's records. */
static tkm_status place(void *context, tkm_slot *slot, tkm_error *error) {
    tkm_corpus_feed *feed = context;
    tkm_counts *numbers = &slot->batch.columns[TKM_DOCUMENT_RECORD];
    for (size_t i = 0; i < numbers->size; i++)
        numbers->data[i] = tkm_record_number_resolve(numbers->data[i], feed->lines);
    tkm_removals *removed = &slot->batch.removed;
    for (size_t i = 0; i < removed->size; i++) {
        tkm_record_origin *origin = &removed->data[i].origin;
        origin->record = tkm_record_number_resolve(origin->record, feed->lines);
    }
    if (feed->removed) TKM_TRY(tkm_removal_log_append(feed->removed, removed, error));
    if (slot->index == TKM_NO_INDEX) return TKM_OK; /* A piece, whose whole comes after it. */
    feed->lines = tkm_record_number_resolve(slot->end.at[AT_LINES], feed->lines);
    slot->end.at[AT_LINES] = feed->lines;
    return TKM_OK;
}

static void free_state(void *memory) {
    slot_state *state = memory;
    tkm_chunk_reader_free(state->reader);
    free(state->parts.data);
    tkm_arena_free(&state->rewritten);
}

static const tkm_feed_ops feed_ops = {sizeof(slot_state), fill,       take_piece,
                                      fill_piece,         free_state, place};

void tkm_corpus_feed_release_input(tkm_corpus_feed *feed) {
    if (!feed) return;
    for (size_t i = feed->next_held; i < feed->held.size; i++)
        tkm_chunk_reader_free(feed->held.data[i].reader);
    feed->next_held = feed->held.size = 0;
    for (size_t i = 0; i < feed->settings.threads; i++) {
        tkm_records_clear(&feed->workers[i].input.records);
        tkm_chunk_reader_free(feed->workers[i].reader);
        feed->workers[i].reader = NULL;
    }
}

tkm_status tkm_corpus_feed_open_pass(tkm_corpus_feed *feed, size_t source,
                                     tkm_source_reading reading, tkm_error *error) {
    tkm_corpus_feed_release_input(feed);
    tkm_pass_free(feed->pass);
    feed->pass = NULL;
    feed->corpus = feed->job->sources.data[source].corpus;
    feed->chain = tkm_source_stages(feed->job, source);
    feed->lines = reading.lines;
    feed->removed = reading.removed;
    feed->verdicts = reading.verdicts;
    feed->taker = reading.taker;
    tkm_pass_settings settings = tkm_source_pass_settings(feed->job, source);
    settings.start = reading.start;
    settings.end = reading.end;
    return tkm_pass_new(feed->corpus, &settings, &feed->pass, error);
}

static bool is_one_shot(const tkm_corpus *corpus) {
    for (size_t i = 0; i < tkm_corpus_file_count(corpus); i++)
        if (tkm_corpus_file_at(corpus, i)->is_one_shot) return true;
    return false;
}

tkm_status tkm_corpus_feed_open(tkm_corpus_feed *feed, size_t source, tkm_source_reading reading,
                                tkm_feed *out, tkm_error *error) {
    *out = (tkm_feed){&feed_ops, feed};
    TKM_TRY(tkm_corpus_feed_open_pass(feed, source, reading, error));
    if (reading.taker.take) return TKM_OK;
    bool stays_text = false;
    TKM_TRY(is_one_shot(feed->corpus) ? tkm_special_text_of_stream(feed->job, source, feed->pass,
                                                                   &feed->held, &stays_text, error)
                                      : tkm_special_text_of(feed->job, source, &stays_text, error));
    feed->flags = TKM_ENCODE_NO_TEMPLATE | TKM_ENCODE_VALIDATED |
                  (stays_text ? TKM_ENCODE_SPECIAL_AS_TEXT : TKM_ENCODE_SPECIAL_AS_TOKEN);
    return TKM_OK;
}

tkm_pass *tkm_corpus_feed_pass(const tkm_corpus_feed *feed) {
    return feed->pass;
}

tkm_status tkm_corpus_feed_new(tkm_pack *job, tkm_corpus_feed **out, tkm_error *error) {
    *out = NULL;
    TKM_TRY(tkm_job_open_stages(job, error));
    const tkm_encoding_settings *settings = &job->encoding;
    tkm_corpus_feed *feed = malloc(sizeof *feed);
    feed_worker *workers =
        aligned_alloc(_Alignof(feed_worker), settings->threads * sizeof *workers);
    if (!feed || !workers) {
        free(feed);
        free(workers);
        return tkm_fail_memory(error);
    }
    memset(workers, 0, settings->threads * sizeof *workers);
    *feed = (tkm_corpus_feed){.job = job, .settings = *settings, .workers = workers};
    *out = feed;
    return TKM_OK;
}

void tkm_corpus_feed_free(tkm_corpus_feed *feed) {
    if (!feed) return;
    tkm_corpus_feed_release_input(feed);
    for (feed_worker *at = feed->workers; at < feed->workers + feed->settings.threads; at++) {
        tkm_chain_workers_close(&at->stages);
        tkm_records_free(&at->input.records);
        tkm_encoder_free(at->encoder.encoder);
        tkm_ids_free(&at->encoder.ids);
    }
    tkm_pass_free(feed->pass);
    free(feed->held.data);
    free(feed->workers);
    free(feed);
}

uint64_t tkm_corpus_size(const tkm_corpus *corpus) {
    uint64_t size = 0;
    for (size_t i = 0; i < tkm_corpus_file_count(corpus); i++)
        size += tkm_corpus_file_at(corpus, i)->size;
    return is_one_shot(corpus) ? 0 : size;
}
