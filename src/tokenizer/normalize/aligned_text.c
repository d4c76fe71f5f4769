#include "tokenizer/normalize/aligned_text.h"

#include <stdlib.h>

#include "tokenizer/split/byte_alphabet.h"

/* Gives the bytes that have none yet the alignment `from`. */
static tkm_status align_rest(tkm_aligned_buffer *buffer, tkm_alignment from, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(&buffer->alignments, buffer->text.size - buffer->alignments.size, error));
    while (buffer->alignments.size < buffer->text.size)
        buffer->alignments.data[buffer->alignments.size++] = from;
    return TKM_OK;
}

tkm_status tkm_aligned_start(tkm_aligned_buffer *buffer, tkm_bytes text, tkm_error *error) {
    if (text.size > UINT32_MAX)
        return tkm_fail(error, TKM_ERR_LIMIT, "offsets need a text under 4 GiB; cut it in pieces");
    tkm_aligned_reset(buffer, true);
    TKM_TRY(tkm_buffer_append(&buffer->text, text.data, text.size, error));
    TKM_TRY(TKM_RESERVE(&buffer->alignments, text.size, error));
    tkm_alignment *restrict alignments = buffer->alignments.data;
    for (uint32_t i = 0; i < text.size;) {
        uint64_t eight = UINT64_MAX;
        if (text.size - i >= sizeof eight) memcpy(&eight, text.data + i, sizeof eight);
        if ((eight & UINT64_C(0x8080808080808080)) == 0) {
            tkm_alignment *to = alignments + i;
            for (uint32_t k = 0; k < sizeof eight; k++) to[k] = (tkm_alignment){i + k, i + k + 1};
            i += sizeof eight;
            continue;
        }
        tkm_alignment own = {i, (uint32_t)(i + tkm_utf8_size(text.data[i]))};
        while (i < own.end) alignments[i++] = own;
    }
    buffer->alignments.size = text.size;
    return TKM_OK;
}

tkm_status tkm_aligned_append(tkm_aligned_buffer *buffer, tkm_aligned_text text, tkm_error *error) {
    TKM_TRY(tkm_buffer_append(&buffer->text, text.text.data, text.text.size, error));
    if (!text.alignments) return TKM_OK;
    TKM_TRY(TKM_RESERVE(&buffer->alignments, text.text.size, error));
    memcpy(buffer->alignments.data + buffer->alignments.size, text.alignments,
           text.text.size * sizeof *text.alignments);
    buffer->alignments.size += text.text.size;
    return TKM_OK;
}

tkm_status tkm_aligned_insert(tkm_aligned_buffer *buffer, tkm_bytes text, tkm_aligned_text source,
                              size_t offset, tkm_error *error) {
    TKM_TRY(tkm_buffer_append(&buffer->text, text.data, text.size, error));
    if (!source.alignments) return TKM_OK;
    return align_rest(buffer, offset ? source.alignments[offset - 1] : (tkm_alignment){0}, error);
}

tkm_status tkm_aligned_replace(tkm_aligned_buffer *buffer, tkm_aligned_text source,
                               const tkm_text_ranges *matches, tkm_bytes content,
                               tkm_error *error) {
    size_t copied = 0;
    for (size_t i = 0; i < matches->size; i++) {
        tkm_text_range match = matches->data[i];
        TKM_TRY(tkm_aligned_append(buffer, tkm_aligned_slice(source, copied, match.begin), error));
        TKM_TRY(tkm_aligned_insert(buffer, content, source, match.end, error));
        copied = match.end;
    }
    return tkm_aligned_append(buffer, tkm_aligned_slice(source, copied, source.text.size), error);
}

tkm_status tkm_aligned_spell_bytes(tkm_aligned_buffer *buffer, tkm_aligned_text text,
                                   tkm_error *error) {
    tkm_buffer *out = &buffer->text;
    TKM_TRY(TKM_RESERVE(out, 2 * text.text.size, error));
    size_t stride = text.alignments ? 1 : text.text.size;
    for (size_t i = 0; i < text.text.size; i += stride) {
        out->size += tkm_byte_alphabet_spell(tkm_bytes_slice(text.text, i, i + stride),
                                             out->data + out->size);
        if (text.alignments) TKM_TRY(align_rest(buffer, text.alignments[i], error));
    }
    return TKM_OK;
}

void tkm_aligned_free(tkm_aligned_buffer *buffer) {
    tkm_buffer_free(&buffer->text);
    free(buffer->alignments.data);
    *buffer = (tkm_aligned_buffer){0};
}
