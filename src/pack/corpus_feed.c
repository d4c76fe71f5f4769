#include "pack/corpus_feed.h"

#include <stdlib.h>

#include "base/arena.h"
#include "chat/worker.h"
#include "tokenizer/tokenizer.h"

/* A document of more than this many chunks' bytes is shared among the threads. */
enum { HUGE_CHUNKS = 4 };

/* Aligned so that no two threads write to one cache line. */
typedef struct feed_worker {
    _Alignas(128) tkm_encoder *encoder;
    tkm_chunk_reader *reader; /* Here and not in the slot, so that a waiting slot holds no text. */
    tkm_rewriter *rewriter;
    tkm_ids ids;
    tkm_chat_worker *chat;
    tkm_buffer record, mask;
} feed_worker;

struct tkm_corpus_feed {
    tkm_encoding_settings settings;
    uint32_t flags;
    tkm_isa isa;
    tkm_pass *pass;
    const tkm_corpus *corpus;
    feed_worker *workers;
};

typedef struct slot_state {
    /* In a divided slot: its text, and that after the rules in parts that are no longer huge. */
    tkm_chunk_reader *reader;
    TKM_ARRAY(tkm_document) parts;
    tkm_arena rewritten;
    size_t parts_taken;

    /* In a piece: some of those parts. */
    const tkm_document *share;
    size_t share_count;
} slot_state;

/* Each thread makes its own, so that they are made side by side and near their core. */
static tkm_status prepare_worker(const tkm_corpus_feed *source, feed_worker *self,
                                 tkm_error *error) {
    if (!self->encoder)
        TKM_TRY(tkm_encoder_create(source->settings.tokenizer, &self->encoder, error));
    if (!self->chat && source->settings.chat)
        TKM_TRY(tkm_chat_worker_create(source->settings.chat, self->encoder, &self->chat, error));
    if (!self->rewriter && source->settings.rules)
        TKM_TRY(tkm_rewriter_new(source->settings.rules, &self->rewriter, error));
    return TKM_OK;
}

static tkm_status blame(const tkm_corpus_feed *source, const tkm_document *document,
                        tkm_status status, tkm_error *error) {
    if (status != TKM_OK) tkm_place_prefix(document->place, source->corpus, error);
    return status;
}

/* Whether a document must be seen whole. */
static bool keeps_whole(const tkm_encoding_settings *settings) {
    return settings->chat || settings->overlong != TKM_OVERLONG_SPLIT;
}

static tkm_status limit_length(const tkm_encoding_settings *settings, tkm_ids *ids,
                               tkm_token_batch *batch, tkm_error *error) {
    if (settings->overlong == TKM_OVERLONG_FAIL)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "has %zu tokens, and a row holds %zu; raise --length, or choose --overlong "
                        "drop, truncate or split",
                        ids->size, settings->longest);
    size_t kept = settings->overlong == TKM_OVERLONG_TRUNCATE ? settings->longest : 0;
    batch->overlong++;
    batch->overlong_tokens += ids->size - kept;
    ids->size = kept;
    return TKM_OK;
}

static tkm_status add_ids(const tkm_encoding_settings *settings, tkm_ids *ids, bool continues,
                          tkm_token_batch *batch, tkm_error *error) {
    if (settings->overlong != TKM_OVERLONG_SPLIT && ids->size > settings->longest) {
        TKM_TRY(limit_length(settings, ids, batch, error));
        if (settings->overlong == TKM_OVERLONG_DROP) return TKM_OK;
    }
    TKM_TRY(tkm_token_batch_append(batch, ids->data, ids->size, error));
    return continues ? TKM_OK : tkm_token_batch_end_document(batch, error);
}

static tkm_status encode(const tkm_corpus_feed *source, feed_worker *self,
                         const tkm_document *document, tkm_token_batch *batch, tkm_error *error) {
    const tkm_encoding_settings *settings = &source->settings;
    self->ids.size = 0;
    if (!document->is_continued && settings->before != TKM_NO_ID)
        TKM_TRY(TKM_PUSH(&self->ids, error, settings->before));
    uint32_t flags = source->flags | (document->is_continued ? TKM_ENCODE_CONTINUES : 0);
    uint64_t special_before = tkm_encoder_special_count(self->encoder);
    TKM_TRY(tkm_encoder_encode(self->encoder, document->text, flags, &self->ids, error));
    batch->special_texts += tkm_encoder_special_count(self->encoder) - special_before;
    if (!document->continues && settings->after != TKM_NO_ID)
        TKM_TRY(TKM_PUSH(&self->ids, error, settings->after));
    return add_ids(settings, &self->ids, document->continues, batch, error);
}

static tkm_status render(const tkm_corpus_feed *source, feed_worker *self,
                         const tkm_document *document, tkm_error *error) {
    tkm_bytes record;
    self->ids.size = self->mask.size = 0;
    TKM_TRY(tkm_document_conversation(source->corpus, document, source->isa, &self->record, &record,
                                      error));
    return tkm_chat_worker_encode(self->chat, record, &self->ids, &self->mask, error);
}

static void set_label_bits(uint32_t *restrict ids, const char *restrict mask, size_t count) {
    for (size_t i = 0; i < count; i++) ids[i] |= (uint32_t)mask[i] * TKM_LABEL_BIT;
}

static tkm_status take_conversation(const tkm_corpus_feed *source, feed_worker *self,
                                    const tkm_document *document, tkm_slot *slot,
                                    tkm_error *error) {
    tkm_token_batch *batch = &slot->batch;
    uint64_t special_before = tkm_chat_worker_special_count(self->chat);
    tkm_status status = render(source, self, document, error);
    if (status != TKM_OK) {
        batch->skipped++;
        return tkm_chunk_reject(self->reader, document, status, error);
    }
    batch->special_texts += tkm_chat_worker_special_count(self->chat) - special_before;
    set_label_bits(self->ids.data, self->mask.data, self->ids.size);
    size_t documents = batch->ends.size;
    TKM_TRY(add_ids(&source->settings, &self->ids, false, batch, error));
    /* No model learns a sequence's first token. */
    bool is_trained = self->ids.size > 1 && memchr(self->mask.data + 1, 1, self->ids.size - 1);
    batch->untrained += batch->ends.size > documents && !is_trained;
    return TKM_OK;
}

/* Adds a document to the slot's parts, cut where that changes no id. */
static tkm_status divide(const tkm_corpus_feed *source, slot_state *state, tkm_document rest,
                         tkm_error *error) {
    size_t size = source->settings.chunk_bytes;
    while (rest.text.size > size) {
        size_t cut = tkm_tokenizer_find_cut(source->settings.tokenizer, rest.text, size);
        if (cut == rest.text.size) break;
        tkm_document part = rest;
        part.text.size = cut;
        part.continues = true;
        TKM_TRY(TKM_PUSH(&state->parts, error, part));
        rest.text = tkm_bytes_slice(rest.text, cut, rest.text.size);
        rest.is_continued = true;
    }
    return TKM_PUSH(&state->parts, error, rest);
}

static tkm_status take_document(const tkm_corpus_feed *source, feed_worker *self,
                                tkm_document document, tkm_slot *slot, tkm_error *error) {
    if (self->chat) return take_conversation(source, self, &document, slot, error);
    tkm_bytes read = document.text;
    if (self->rewriter) TKM_TRY(tkm_rewriter_apply(self->rewriter, read, &document.text, error));
    if (!slot->is_divided) return encode(source, self, &document, &slot->batch, error);
    slot_state *state = slot->feed_state;
    if (document.text.data != read.data) {
        document.text.data = tkm_arena_copy(&state->rewritten, document.text);
        if (!document.text.data) return tkm_fail_memory(error);
    }
    return divide(source, state, document, error);
}

static tkm_status fill(void *context, tkm_slot *slot, size_t worker, tkm_error *error) {
    tkm_corpus_feed *source = context;
    slot_state *state = slot->feed_state;
    tkm_arena_free(&state->rewritten);
    state->parts.size = state->parts_taken = 0;
    feed_worker *self = &source->workers[worker];
    if (self->reader)
        tkm_chunk_reader_free(state->reader);
    else
        self->reader = state->reader;
    state->reader = NULL;
    if (!self->reader) TKM_TRY(tkm_chunk_reader_new(source->pass, &self->reader, error));
    const tkm_chunk *chunk = NULL;
    TKM_TRY(tkm_chunk_read(self->reader, &chunk, error));
    if (!chunk) return TKM_OK;

    slot->index = chunk->index;
    slot->end = (tkm_feed_position){chunk->progress, {chunk->end.file, chunk->end.offset}};
    slot->batch.skipped = chunk->skipped;
    for (size_t i = 0; i < chunk->count; i++) {
        slot->batch.text_bytes += chunk->documents[i].text.size;
        slot->is_divided |=
            chunk->documents[i].text.size / HUGE_CHUNKS > source->settings.chunk_bytes;
    }
    slot->is_divided &= !keeps_whole(&source->settings);
    if (slot->is_divided) {
        state->reader = self->reader;
        self->reader = NULL;
    }
    TKM_TRY(prepare_worker(source, self, error));
    for (const tkm_document *at = chunk->documents; at != chunk->documents + chunk->count; at++)
        TKM_TRY(blame(source, at, take_document(source, self, *at, slot, error), error));
    return TKM_OK;
}

static bool take_piece(void *context, tkm_slot *whole, tkm_slot *piece) {
    const tkm_corpus_feed *source = context;
    slot_state *from = whole->feed_state, *to = piece->feed_state;
    size_t first = from->parts_taken, bytes = 0;
    while (from->parts_taken < from->parts.size && bytes < source->settings.chunk_bytes)
        bytes += from->parts.data[from->parts_taken++].text.size;
    to->share = from->parts.data + first;
    to->share_count = from->parts_taken - first;
    return from->parts_taken < from->parts.size;
}

static tkm_status fill_piece(void *context, tkm_slot *piece, size_t worker, tkm_error *error) {
    tkm_corpus_feed *source = context;
    const slot_state *state = piece->feed_state;
    feed_worker *self = &source->workers[worker];
    TKM_TRY(prepare_worker(source, self, error));
    for (const tkm_document *at = state->share; at != state->share + state->share_count; at++)
        TKM_TRY(blame(source, at, encode(source, self, at, &piece->batch, error), error));
    return TKM_OK;
}

static void free_state(void *memory) {
    slot_state *state = memory;
    tkm_chunk_reader_free(state->reader);
    free(state->parts.data);
    tkm_arena_free(&state->rewritten);
}

static const tkm_feed_ops feed_ops = {sizeof(slot_state), fill, take_piece, fill_piece, free_state};

static size_t find_cut(const void *tokenizer, tkm_bytes window, size_t from) {
    return tkm_tokenizer_find_cut(tokenizer, window, from);
}

tkm_pass_settings tkm_corpus_feed_pass_settings(const tkm_encoding_settings *settings) {
    return (tkm_pass_settings){
        .chunk_size = settings->chunk_bytes,
        .threads = settings->threads,
        .skips_errors = settings->skips_errors,
        .wants_digests = settings->wants_digests,
        /* A rule may match across any cut. */
        .find_cut = settings->rules || keeps_whole(settings) ? NULL : find_cut,
        .cut_context = settings->tokenizer,
        .gives_records = settings->chat != NULL,
    };
}

void tkm_corpus_feed_release_input(tkm_corpus_feed *source) {
    for (size_t i = 0; source && i < source->settings.threads; i++) {
        tkm_chunk_reader_free(source->workers[i].reader);
        source->workers[i].reader = NULL;
    }
}

tkm_status tkm_corpus_feed_open_until(tkm_corpus_feed *source, const tkm_corpus *corpus,
                                      tkm_corpus_position start, tkm_corpus_position end,
                                      tkm_feed *feed, tkm_error *error) {
    tkm_corpus_feed_release_input(source);
    tkm_pass_free(source->pass);
    source->pass = NULL;
    source->corpus = corpus;
    *feed = (tkm_feed){&feed_ops, source};
    tkm_pass_settings pass = tkm_corpus_feed_pass_settings(&source->settings);
    pass.start = start;
    pass.end = end;
    return tkm_pass_new(corpus, &pass, &source->pass, error);
}

tkm_status tkm_corpus_feed_open(tkm_corpus_feed *source, const tkm_corpus *corpus,
                                tkm_feed_position start, tkm_feed *feed, tkm_error *error) {
    return tkm_corpus_feed_open_until(source, corpus,
                                      (tkm_corpus_position){start.at[0], start.at[1]},
                                      (tkm_corpus_position){0}, feed, error);
}

tkm_pass *tkm_corpus_feed_pass(const tkm_corpus_feed *source) {
    return source->pass;
}

tkm_status tkm_corpus_feed_new(const tkm_encoding_settings *settings, tkm_corpus_feed **out,
                               tkm_error *error) {
    *out = NULL;
    tkm_isa isa;
    TKM_TRY(tkm_isa_select(&isa, error));
    tkm_corpus_feed *source = malloc(sizeof *source);
    feed_worker *workers =
        aligned_alloc(_Alignof(feed_worker), settings->threads * sizeof *workers);
    if (!source || !workers) {
        free(source);
        free(workers);
        return tkm_fail_memory(error);
    }
    memset(workers, 0, settings->threads * sizeof *workers);
    uint32_t special =
        settings->special_as_text ? TKM_ENCODE_SPECIAL_AS_TEXT : TKM_ENCODE_SPECIAL_AS_TOKEN;
    *source = (tkm_corpus_feed){.settings = *settings,
                                .flags = TKM_ENCODE_NO_TEMPLATE | TKM_ENCODE_VALIDATED | special,
                                .isa = isa,
                                .workers = workers};
    *out = source;
    return TKM_OK;
}

void tkm_corpus_feed_free(tkm_corpus_feed *source) {
    if (!source) return;
    tkm_corpus_feed_release_input(source);
    for (size_t i = 0; i < source->settings.threads; i++) {
        tkm_chat_worker_free(source->workers[i].chat);
        tkm_buffer_free(&source->workers[i].record);
        tkm_buffer_free(&source->workers[i].mask);
        tkm_encoder_free(source->workers[i].encoder);
        tkm_rewriter_free(source->workers[i].rewriter);
        tkm_ids_free(&source->workers[i].ids);
    }
    tkm_pass_free(source->pass);
    free(source->workers);
    free(source);
}

uint64_t tkm_corpus_size(const tkm_corpus *corpus) {
    uint64_t size = 0;
    for (size_t i = 0; i < tkm_corpus_file_count(corpus); i++) {
        if (tkm_corpus_file_at(corpus, i)->is_one_shot) return 0;
        size += tkm_corpus_file_at(corpus, i)->size;
    }
    return size;
}
