/* Text that remembers where each of its bytes came from. */
#ifndef TKM_TOKENIZER_NORMALIZE_ALIGNED_TEXT_H
#define TKM_TOKENIZER_NORMALIZE_ALIGNED_TEXT_H

#include "tokenizer/regex/pattern.h"

/* A range of bytes of the original text. All bytes of a character have the same one. */
typedef struct tkm_alignment {
    uint32_t begin, end;
} tkm_alignment;

/* Borrowed. Bytes `a` to `b` come from `alignments[a].begin` to `alignments[b - 1].end`. */
typedef struct tkm_aligned_text {
    tkm_bytes text;
    const tkm_alignment *alignments; /* One for each byte; NULL where none are kept. */
} tkm_aligned_text;

static inline tkm_aligned_text tkm_aligned_slice(tkm_aligned_text whole, size_t begin, size_t end) {
    return (tkm_aligned_text){tkm_bytes_slice(whole.text, begin, end),
                              whole.alignments ? whole.alignments + begin : NULL};
}

/* Where aligned text is built. Start from {0}. */
typedef struct tkm_aligned_buffer {
    tkm_buffer text;
    TKM_ARRAY(tkm_alignment) alignments;
    bool is_aligned; /* Else the functions below build the text alone. */
} tkm_aligned_buffer;

static inline void tkm_aligned_reset(tkm_aligned_buffer *buffer, bool is_aligned) {
    buffer->text.size = buffer->alignments.size = 0;
    buffer->is_aligned = is_aligned;
}

static inline tkm_aligned_text tkm_aligned_view(const tkm_aligned_buffer *buffer) {
    return (tkm_aligned_text){tkm_buffer_bytes(&buffer->text),
                              buffer->is_aligned ? buffer->alignments.data : NULL};
}

/* Fills `buffer` with a copy of `text` in which each character is aligned to itself. */
tkm_status tkm_aligned_start(tkm_aligned_buffer *buffer, tkm_bytes text, tkm_error *error);

tkm_status tkm_aligned_append(tkm_aligned_buffer *buffer, tkm_aligned_text text, tkm_error *error);

/* Appends `text`, all of it aligned as the byte before `offset` of `source` is, or to nothing at
 * the start where there is none. */
tkm_status tkm_aligned_insert(tkm_aligned_buffer *buffer, tkm_bytes text, tkm_aligned_text source,
                              size_t offset, tkm_error *error);

/* Appends `source` with `content` in place of each match, aligned as the match's last byte is. */
tkm_status tkm_aligned_replace(tkm_aligned_buffer *buffer, tkm_aligned_text source,
                               const tkm_text_ranges *matches, tkm_bytes content, tkm_error *error);

/* Appends `text`, spelled in the byte-level alphabet. */
tkm_status tkm_aligned_spell_bytes(tkm_aligned_buffer *buffer, tkm_aligned_text text,
                                   tkm_error *error);

void tkm_aligned_free(tkm_aligned_buffer *buffer);

/* Steps that each double a text would soon take all memory. Real ones, together, stay below 30. */
enum { TKM_MOST_GROWTH = 256, TKM_FREE_GROWTH_BYTES = 64 * 1024 };

static inline tkm_status tkm_check_growth(size_t original, size_t size, tkm_error *error) {
    if (TKM_LIKELY(size <= TKM_FREE_GROWTH_BYTES || size / TKM_MOST_GROWTH <= original))
        return TKM_OK;
    return tkm_fail(error, TKM_ERR_LIMIT,
                    "the tokenizer's steps make a text more than %d times as long; check its "
                    "normalizer and pre_tokenizer",
                    TKM_MOST_GROWTH);
}

#endif
