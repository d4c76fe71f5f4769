/* The text of ids as they arrive, with each token's place in it, up to an end string. */
#ifndef TKM_GENERATE_TRANSCRIPT_H
#define TKM_GENERATE_TRANSCRIPT_H

#include "base/buffer.h"
#include "tokenmill/decode.h"

typedef struct tkm_end_strings {
    const tkm_bytes *strings; /* Valid UTF-8, and none is empty. */
    size_t count;
    bool are_kept;
} tkm_end_strings;

/* Start from {0}. */
typedef struct tkm_transcript {
    tkm_decode_stream *stream; /* NULL once the text is final. */
    tkm_buffer text;           /* As it would be if it ended now. */
    size_t certain;            /* No later token changes this much of it. */
    size_t cleared;            /* No end string begins in this much of it. */
    size_t taken;              /* This much has been streamed. */
    TKM_ARRAY(size_t) offsets; /* Where each token begins. */
} tkm_transcript;

/* The text goes on from that of the `count` ids of `before`. `flags` are TKM_DECODE_* bits. */
tkm_status tkm_transcript_open(tkm_transcript *transcript, const tkm_tokenizer *tokenizer,
                               const uint32_t *before, size_t count, uint32_t flags,
                               tkm_error *error);

tkm_status tkm_transcript_push(tkm_transcript *transcript, uint32_t id, tkm_error *error);

/* If the text has an end string, cuts it at the one that is complete first, and makes it final. */
bool tkm_transcript_cut(tkm_transcript *transcript, const tkm_end_strings *ends);

/* Makes the text final. A character that is only begun becomes U+FFFD, unless the text
 * `is_continued` by another transcript. */
tkm_status tkm_transcript_close(tkm_transcript *transcript, bool is_continued, tkm_error *error);

/* The text that is sure to stay and was not yet taken. The next push makes it invalid. */
tkm_bytes tkm_transcript_take(tkm_transcript *transcript, const tkm_end_strings *ends);

void tkm_transcript_free(tkm_transcript *transcript);

#endif
