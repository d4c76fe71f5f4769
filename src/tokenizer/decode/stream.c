/* Decoding, which is always a stream: ids are gathered into text, and that passes the filters. */
#include "tokenizer/decode/stream.h"

#include <stdlib.h>

#include "tokenizer/decode/filter.h"
#include "tokenizer/decode/gather.h"
#include "tokenizer/pipeline.h"
#include "unicode/utf8.h"

/* So many ids' text stays in the cache on its way through the filters. */
#define IDS_PER_ROUND ((size_t)4096)

/* Whisper's decoding can leave out an earlier transcript that the ids begin with. */
typedef enum preamble_state { PREAMBLE_OVER, PREAMBLE_POSSIBLE, PREAMBLE_INSIDE } preamble_state;

struct tkm_decode_stream {
    tkm_gatherer gatherer;
    TKM_ARRAY(tkm_filter) filters;
    preamble_state preamble;
    uint32_t previous_id; /* Plus 1, for CTC. */
    tkm_buffer prompt;    /* Its text, of which `prompt_done` bytes have been met and left out. */
    size_t prompt_done;
    bool is_finished;
};

static tkm_status add_replace(tkm_decode_stream *stream, tkm_bytes from, tkm_bytes to,
                              tkm_error *error) {
    return TKM_PUSH(&stream->filters, error,
                    (tkm_filter){TKM_FILTER_REPLACE, .from = from, .to = to});
}

static tkm_status add_decoder_filters(tkm_decode_stream *stream, const tkm_tokenizer *tokenizer,
                                      tkm_error *error) {
    const tkm_decoder *decoder = &tokenizer->decoder;
    if (!decoder->is_incremental) return TKM_OK;
    if (decoder->gives_bytes)
        TKM_TRY(TKM_PUSH(&stream->filters, error, (tkm_filter){TKM_FILTER_UTF8, tokenizer->isa}));
    for (size_t i = decoder->first_text_step; i < decoder->steps.size; i++) {
        const tkm_decode_step *step = &decoder->steps.data[i];
        tkm_filter strip = {TKM_FILTER_STRIP, .from = step->marker, .start = step->start,
                            .stop = step->stop};
        if (step->kind == TKM_STEP_STRIP) TKM_TRY(TKM_PUSH(&stream->filters, error, strip));
        if (step->kind == TKM_STEP_REPLACE)
            TKM_TRY(add_replace(stream, step->marker, step->replacement, error));
    }
    return TKM_OK;
}

/* What transformers does to the decoder's text. */
static tkm_status add_finishing_filters(tkm_decode_stream *stream, const tkm_blueprint *blueprint,
                                        uint32_t flags, tkm_error *error) {
    if (blueprint->decode_finish == TKM_FINISH_CLIP) {
        TKM_TRY(add_replace(stream, tkm_bytes_of("</w>"), tkm_bytes_of(" "), error));
        TKM_TRY(TKM_PUSH(&stream->filters, error, (tkm_filter){TKM_FILTER_TRIM}));
    }
    bool cleans_up = flags & TKM_DECODE_CLEAN_UP ? tkm_can_clean_up(blueprint)
                                                 : blueprint->clean_up_tokenization_spaces &&
                                                       !(flags & TKM_DECODE_NO_CLEAN_UP);
    for (size_t i = 0; cleans_up && i < TKM_CLEAN_UP_RULES; i++) {
        const tkm_clean_up_rule *rule = &tkm_clean_up_rules[i];
        if (!rule->only_in_tokens) TKM_TRY(add_replace(stream, rule->from, rule->to, error));
    }
    if (blueprint->decode_finish != TKM_FINISH_WHISPER) return TKM_OK;
    if (flags & TKM_DECODE_SKIP_SPECIAL) stream->preamble = PREAMBLE_POSSIBLE;
    return TKM_PUSH(&stream->filters, error, (tkm_filter){TKM_FILTER_TIMESTAMPS});
}

/* Start from {0}, and close it on failure too. */
static tkm_status open_stream(tkm_decode_stream *stream, const tkm_tokenizer *tokenizer,
                              uint32_t flags, tkm_error *error) {
    if (flags >= (TKM_DECODE_CLEAN_UP | TKM_DECODE_NO_CLEAN_UP))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the decoding flags are unknown, or contradict each other");
    TKM_TRY(
        tkm_gatherer_init(&stream->gatherer, tokenizer, flags & TKM_DECODE_SKIP_SPECIAL, error));
    TKM_TRY(add_decoder_filters(stream, tokenizer, error));
    return add_finishing_filters(stream, tokenizer->blueprint, flags, error);
}

static void close_stream(tkm_decode_stream *stream) {
    tkm_gatherer_free(&stream->gatherer);
    for (size_t i = 0; i < stream->filters.size; i++)
        tkm_buffer_free(&stream->filters.data[i].pending);
    free(stream->filters.data);
    tkm_buffer_free(&stream->prompt);
}

/* How many of the ids belong to Whisper's preamble. */
static size_t skip_preamble(tkm_decode_stream *stream, const uint32_t *ids, size_t count) {
    if (stream->preamble == PREAMBLE_OVER || count == 0) return 0;
    const tkm_tokenizer *tokenizer = stream->gatherer.tokenizer;
    uint32_t opener = tkm_tokenizer_token_to_id(tokenizer, tkm_bytes_of("<|startofprev|>"));
    uint32_t closer = tkm_tokenizer_token_to_id(tokenizer, tkm_bytes_of("<|startoftranscript|>"));
    size_t skipped = 0;
    if (stream->preamble == PREAMBLE_INSIDE || ids[0] == opener) {
        while (skipped < count && ids[skipped] != closer) skipped++;
    }
    stream->preamble = skipped == count ? PREAMBLE_INSIDE : PREAMBLE_OVER;
    return skipped;
}

/* Where the input of filter `index` goes. */
static tkm_buffer *inlet(tkm_decode_stream *stream, size_t index, tkm_buffer *text) {
    return index < stream->filters.size ? &stream->filters.data[index].pending : text;
}

static tkm_status run_filters(tkm_decode_stream *stream, bool is_last, tkm_buffer *text,
                              tkm_error *error) {
    for (size_t i = 0; i < stream->filters.size; i++)
        TKM_TRY(
            tkm_filter_run(&stream->filters.data[i], is_last, inlet(stream, i + 1, text), error));
    return TKM_OK;
}

/* CTC gives an id for each frame of sound, with padding between two equal tokens. */
static tkm_status gather_frames(tkm_decode_stream *stream, const uint32_t *ids, size_t count,
                                tkm_buffer *text, tkm_error *error) {
    uint32_t padding = tkm_tokenizer_role_id(stream->gatherer.tokenizer, "pad_token");
    for (size_t i = 0; i < count; i++) {
        if (ids[i] + 1 != stream->previous_id && ids[i] != padding)
            TKM_TRY(tkm_gather(&stream->gatherer, &ids[i], 1, text, error));
        stream->previous_id = ids[i] + 1;
    }
    return TKM_OK;
}

static tkm_status feed(tkm_decode_stream *stream, const uint32_t *ids, size_t count, bool is_last,
                       tkm_buffer *text, tkm_error *error) {
    for (size_t done = skip_preamble(stream, ids, count); done < count; done += IDS_PER_ROUND) {
        size_t round = TKM_MIN(count - done, IDS_PER_ROUND);
        tkm_buffer *out = inlet(stream, 0, text);
        TKM_TRY(stream->gatherer.tokenizer->blueprint->decode_finish == TKM_FINISH_CTC
                    ? gather_frames(stream, ids + done, round, out, error)
                    : tkm_gather(&stream->gatherer, ids + done, round, out, error));
        if (!is_last || done + round < count) TKM_TRY(run_filters(stream, false, text, error));
    }
    if (!is_last) return TKM_OK;
    TKM_TRY(tkm_gather_rest(&stream->gatherer, inlet(stream, 0, text), error));
    return run_filters(stream, true, text, error);
}

tkm_status tkm_tokenizer_decode(const tkm_tokenizer *tokenizer, const uint32_t *ids, size_t count,
                                uint32_t flags, tkm_buffer *text, tkm_error *error) {
    size_t old_size = text->size;
    tkm_decode_stream stream = {0};
    tkm_status status = open_stream(&stream, tokenizer, flags, error);
    if (status == TKM_OK) status = feed(&stream, ids, count, true, text, error);
    if (status != TKM_OK) text->size = old_size;
    close_stream(&stream);
    return status;
}

tkm_status tkm_tokenizer_join_tokens(const tkm_tokenizer *tokenizer, const tkm_bytes *tokens,
                                     size_t count, tkm_buffer *text, tkm_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (tkm_utf8_valid_prefix(tokenizer->isa, tokens[i]) < tokens[i].size)
            return tkm_fail(error, TKM_ERR_FORMAT, "token %zu is not valid UTF-8", i);
    }
    return tkm_decoder_join(&tokenizer->decoder, tokenizer->isa, tokens, count, text, error);
}

static void drop_incomplete_character(tkm_decode_stream *stream) {
    tkm_buffer *bytes = &stream->gatherer.byte_run;
    bytes->size -= tkm_incomplete_tail(tkm_buffer_bytes(bytes));
    if (stream->filters.size == 0) return;
    bytes = &stream->filters.data[0].pending;
    bytes->size -= tkm_incomplete_tail(tkm_buffer_bytes(bytes));
}

/* Decodes the prompt as a whole text, less a character that it only begins. */
static tkm_status decode_prompt(tkm_decode_stream *trial, const uint32_t *prompt, size_t count,
                                tkm_buffer *text, tkm_error *error) {
    TKM_TRY(feed(trial, prompt, count, false, text, error));
    drop_incomplete_character(trial);
    return feed(trial, NULL, 0, true, text, error);
}

/* The stream holds back the end of the prompt's text like any other, and must know it later. */
static tkm_status take_prompt(tkm_decode_stream *stream, const uint32_t *prompt, size_t count,
                              uint32_t flags, tkm_error *error) {
    TKM_TRY(feed(stream, prompt, count, false, &stream->prompt, error));
    stream->prompt_done = stream->prompt.size;
    stream->prompt.size = 0;
    tkm_decode_stream trial = {0};
    tkm_status status = open_stream(&trial, stream->gatherer.tokenizer, flags, error);
    if (status == TKM_OK) status = decode_prompt(&trial, prompt, count, &stream->prompt, error);
    close_stream(&trial);
    return status;
}

tkm_status tkm_decode_stream_create(const tkm_tokenizer *tokenizer, const uint32_t *prompt,
                                    size_t prompt_count, uint32_t flags, tkm_decode_stream **out,
                                    tkm_error *error) {
    *out = NULL;
    tkm_decode_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return tkm_fail_memory(error);
    tkm_status status = open_stream(stream, tokenizer, flags, error);
    if (status == TKM_OK && prompt_count > 0)
        status = take_prompt(stream, prompt, prompt_count, flags, error);
    if (status != TKM_OK) {
        tkm_decode_stream_free(stream);
        return status;
    }
    *out = stream;
    return TKM_OK;
}

void tkm_decode_stream_free(tkm_decode_stream *stream) {
    if (!stream) return;
    close_stream(stream);
    free(stream);
}

/* Removes what the text from `begin` on has in common with the rest of the prompt's. */
static void leave_out_prompt(tkm_decode_stream *stream, tkm_buffer *text, size_t begin) {
    if (stream->prompt_done >= stream->prompt.size || text->size == begin) return;
    const char *expected = stream->prompt.data + stream->prompt_done;
    char *fresh = text->data + begin;
    size_t size = text->size - begin;
    size_t limit = TKM_MIN(size, stream->prompt.size - stream->prompt_done);
    size_t common = 0;
    while (common < limit && fresh[common] == expected[common]) common++;
    while (common < size && tkm_utf8_is_continuation(fresh[common])) common--;
    stream->prompt_done = common == size ? stream->prompt_done + common : stream->prompt.size;
    memmove(fresh, fresh + common, size - common);
    text->size -= common;
}

static tkm_status advance(tkm_decode_stream *stream, const uint32_t *ids, size_t count,
                          bool is_last, tkm_buffer *text, tkm_error *error) {
    if (stream->is_finished)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "the decode stream has ended; make a new one");
    size_t old_size = text->size;
    tkm_status status = feed(stream, ids, count, is_last, text, error);
    stream->is_finished = is_last || status != TKM_OK;
    if (status != TKM_OK) text->size = old_size;
    leave_out_prompt(stream, text, old_size);
    return status;
}

tkm_status tkm_decode_stream_push(tkm_decode_stream *stream, const uint32_t *ids, size_t count,
                                  tkm_buffer *text, tkm_error *error) {
    return advance(stream, ids, count, false, text, error);
}

tkm_status tkm_decode_stream_finish(tkm_decode_stream *stream, tkm_buffer *text, tkm_error *error) {
    return advance(stream, NULL, 0, true, text, error);
}

/* Gives `twin`, a plain copy of `stream`, its own copy of each buffer that finishing changes. */
static tkm_status copy_held_text(tkm_decode_stream *twin, const tkm_decode_stream *stream,
                                 tkm_error *error) {
    const tkm_buffer *run = &stream->gatherer.byte_run;
    twin->gatherer.byte_run = (tkm_buffer){0};
    twin->gatherer.scratch = (tkm_step_scratch){0};
    memset(&twin->filters, 0, sizeof twin->filters);
    TKM_TRY(tkm_buffer_append(&twin->gatherer.byte_run, run->data, run->size, error));
    for (size_t i = 0; i < stream->filters.size; i++) {
        tkm_filter filter = stream->filters.data[i];
        tkm_bytes held = tkm_buffer_bytes(&filter.pending);
        filter.pending = (tkm_buffer){0};
        TKM_TRY(TKM_PUSH(&twin->filters, error, filter));
        TKM_TRY(tkm_buffer_append(&twin->filters.data[i].pending, held.data, held.size, error));
    }
    return TKM_OK;
}

tkm_status tkm_decode_stream_peek(const tkm_decode_stream *stream, size_t limit, tkm_buffer *text,
                                  tkm_error *error) {
    const tkm_gatherer *gatherer = &stream->gatherer;
    size_t held = gatherer->byte_run.size + gatherer->tokens.size +
                  gatherer->tokenizer->decoder.treats_last_apart;
    for (size_t i = 0; i < stream->filters.size; i++) held += stream->filters.data[i].pending.size;
    if (held == 0 || held > limit) return TKM_OK;
    tkm_decode_stream twin = *stream;
    tkm_status status = copy_held_text(&twin, stream, error);
    if (status == TKM_OK) {
        drop_incomplete_character(&twin);
        status = tkm_decode_stream_finish(&twin, text, error);
    }
    /* These two were only read, and are the stream's. */
    twin.gatherer.tokens.data = NULL;
    twin.prompt = (tkm_buffer){0};
    close_stream(&twin);
    return status;
}
