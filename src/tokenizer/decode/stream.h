/* What the library itself may ask of a decode stream. */
#ifndef TKM_TOKENIZER_DECODE_STREAM_H
#define TKM_TOKENIZER_DECODE_STREAM_H

#include "tokenmill/decode.h"

/* Appends what finishing the stream would, less a character that is only begun, and leaves the
 * stream as it is. Appends nothing if more than `limit` bytes or tokens are held back. */
tkm_status tkm_decode_stream_peek(const tkm_decode_stream *stream, size_t limit, tkm_buffer *text,
                                  tkm_error *error);

#endif
