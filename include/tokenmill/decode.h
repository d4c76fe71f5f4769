/** Ids to text. The text is always valid UTF-8: bytes that form no character become U+FFFD. As in
 *  transformers, an id that no token has gives nothing. */
#ifndef TOKENMILL_DECODE_H
#define TOKENMILL_DECODE_H

#include "tokenmill/tokenizer.h"

/** With 0, decoding does what transformers does by default. */
enum {
    TKM_DECODE_SKIP_SPECIAL = 1, /**< `skip_special_tokens=True` */
    TKM_DECODE_CLEAN_UP = 2,     /**< `clean_up_tokenization_spaces=True`, which BPE ignores. */
    TKM_DECODE_NO_CLEAN_UP = 4   /**< `clean_up_tokenization_spaces=False` */
};

/** Appends the text of `ids`. On failure `text` keeps its size. Threads may call it at once. */
TKM_API tkm_status tkm_tokenizer_decode(const tkm_tokenizer *tokenizer, const uint32_t *ids,
                                        size_t count, uint32_t flags, tkm_buffer *text,
                                        tkm_error *error);

/** Appends the text of tokens that are given by their spellings: `convert_tokens_to_string`. */
TKM_API tkm_status tkm_tokenizer_join_tokens(const tkm_tokenizer *tokenizer,
                                             const tkm_bytes *tokens, size_t count,
                                             tkm_buffer *text, tkm_error *error);

/** Decodes ids as they arrive. It holds back what a later id could still change, so its pieces are
 *  whole characters and join to the text of tkm_tokenizer_decode(). For one thread at a time. The
 *  tokenizer must outlive it. After a failure it can only be freed. */
typedef struct tkm_decode_stream tkm_decode_stream;

/** The stream goes on from the `prompt_count` ids of `prompt`, and leaves their text out. A
 *  character that the prompt only begins is part of the stream's text. */
TKM_API tkm_status tkm_decode_stream_create(const tkm_tokenizer *tokenizer, const uint32_t *prompt,
                                            size_t prompt_count, uint32_t flags,
                                            tkm_decode_stream **out, tkm_error *error);
TKM_API void tkm_decode_stream_free(tkm_decode_stream *stream);

/** Appends the text that these ids make certain, which may be none. */
TKM_API tkm_status tkm_decode_stream_push(tkm_decode_stream *stream, const uint32_t *ids,
                                          size_t count, tkm_buffer *text, tkm_error *error);

/** Appends what was held back. The stream takes no more ids. */
TKM_API tkm_status tkm_decode_stream_finish(tkm_decode_stream *stream, tkm_buffer *text,
                                            tkm_error *error);

#endif
