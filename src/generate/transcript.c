#include "generate/transcript.h"

#include <stdlib.h>

#include "tokenizer/decode/stream.h"
#include "unicode/utf8.h"

/* Looking at more held-back text than this after each token would take quadratic time. */
#define MOST_HELD_BACK ((size_t)4096)

tkm_status tkm_transcript_open(tkm_transcript *transcript, const tkm_tokenizer *tokenizer,
                               const uint32_t *before, size_t count, uint32_t flags,
                               tkm_error *error) {
    TKM_TRY(TKM_RESERVE(&transcript->text, 1, error));
    TKM_TRY(TKM_RESERVE(&transcript->offsets, 1, error));
    return tkm_decode_stream_create(tokenizer, before, count, flags, &transcript->stream, error);
}

tkm_status tkm_transcript_push(tkm_transcript *transcript, uint32_t id, tkm_error *error) {
    tkm_buffer *text = &transcript->text;
    TKM_TRY(TKM_PUSH(&transcript->offsets, error, text->size));
    text->size = transcript->certain;
    TKM_TRY(tkm_decode_stream_push(transcript->stream, &id, 1, text, error));
    transcript->certain = text->size;
    /* A newline is a byte token in Llama 2, and held back; as an end string it must act now. */
    return tkm_decode_stream_peek(transcript->stream, MOST_HELD_BACK, text, error);
}

static void make_final(tkm_transcript *transcript) {
    tkm_decode_stream_free(transcript->stream);
    transcript->stream = NULL;
    const tkm_buffer *text = &transcript->text;
    transcript->certain = text->size;
    /* An offset may lie in text that was cut off, or that a later token changed. */
    size_t next = text->size;
    for (size_t i = transcript->offsets.size; i-- > 0;) {
        next = TKM_MIN(next, transcript->offsets.data[i]);
        while (next < text->size && tkm_utf8_is_continuation(text->data[next])) next--;
        transcript->offsets.data[i] = next;
    }
}

static bool begins_an_end_string(tkm_bytes text, const tkm_end_strings *ends) {
    for (size_t i = 0; i < ends->count; i++) {
        if (tkm_bytes_starts_with(ends->strings[i], text)) return true;
    }
    return false;
}

bool tkm_transcript_cut(tkm_transcript *transcript, const tkm_end_strings *ends) {
    tkm_bytes text = tkm_buffer_bytes(&transcript->text);
    tkm_bytes open = tkm_bytes_slice(text, transcript->cleared, text.size);
    size_t begin = SIZE_MAX;
    size_t end = SIZE_MAX;
    for (size_t i = 0; i < ends->count; i++) {
        tkm_bytes string = ends->strings[i];
        const char *found = memmem(open.data, open.size, string.data, string.size);
        if (!found) continue;
        size_t at = (size_t)(found - text.data);
        if (at + string.size > end || (at + string.size == end && at > begin)) continue;
        begin = at;
        end = at + string.size;
    }
    if (end != SIZE_MAX) {
        transcript->text.size = ends->are_kept ? end : begin;
        make_final(transcript);
        return true;
    }
    while (transcript->cleared < transcript->certain &&
           !begins_an_end_string(tkm_bytes_slice(text, transcript->cleared, transcript->certain),
                                 ends))
        transcript->cleared++;
    return false;
}

tkm_status tkm_transcript_close(tkm_transcript *transcript, bool is_continued, tkm_error *error) {
    if (!transcript->stream) return TKM_OK;
    tkm_buffer *text = &transcript->text;
    text->size = transcript->certain;
    TKM_TRY(is_continued ? tkm_decode_stream_peek(transcript->stream, SIZE_MAX, text, error)
                         : tkm_decode_stream_finish(transcript->stream, text, error));
    make_final(transcript);
    return TKM_OK;
}

tkm_bytes tkm_transcript_take(tkm_transcript *transcript, const tkm_end_strings *ends) {
    size_t begin = transcript->taken;
    bool may_be_cut = transcript->stream && !ends->are_kept;
    transcript->taken = may_be_cut ? transcript->cleared : transcript->certain;
    return tkm_bytes_slice(tkm_buffer_bytes(&transcript->text), begin, transcript->taken);
}

void tkm_transcript_free(tkm_transcript *transcript) {
    tkm_decode_stream_free(transcript->stream);
    tkm_buffer_free(&transcript->text);
    free(transcript->offsets.data);
}
