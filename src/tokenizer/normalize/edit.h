/* Replacing parts of a text from left to right. Nothing is copied until a part is replaced. */
#ifndef TKM_TOKENIZER_NORMALIZE_EDIT_H
#define TKM_TOKENIZER_NORMALIZE_EDIT_H

#include "tokenizer/normalize/aligned_text.h"

/* Copies of up to this size are made at this size, which needs no call and no branch. */
enum { TKM_SHORT_COPY = 32 };

typedef struct tkm_edit {
    tkm_bytes text;
    tkm_buffer *out;                 /* Empty at the start. */
    size_t done;                     /* The text before this is copied or replaced. */
    const tkm_alignment *alignments; /* Those of `text`, or NULL. */
    tkm_aligned_buffer *aligned;     /* What `out` is the text of. */
} tkm_edit;

static inline tkm_edit tkm_edit_start(tkm_aligned_text text, tkm_aligned_buffer *out) {
    return (tkm_edit){text.text, &out->text, 0, text.alignments, out};
}

/* Aligns what replaced the last part as that part's last byte is, unless the step has aligned it,
 * and then the `kept` bytes that follow the part. */
static inline tkm_status tkm_edit_align(const tkm_edit *edit, size_t kept, tkm_error *error) {
    tkm_aligned_buffer *out = edit->aligned;
    size_t at = out->alignments.size;
    TKM_TRY(TKM_RESERVE(&out->alignments, out->text.size - at + kept, error));
    while (at < out->text.size) out->alignments.data[at++] = edit->alignments[edit->done - 1];
    memcpy(out->alignments.data + at, edit->alignments + edit->done, kept * sizeof(tkm_alignment));
    out->alignments.size = at + kept;
    return TKM_OK;
}

/* Drops the bytes from `begin` to `end`, which is not 0. The caller may then append up to `room`
 * bytes to `out` without reserving. */
TKM_ALWAYS_INLINE tkm_status tkm_edit_cut(tkm_edit *edit, size_t begin, size_t end, size_t room,
                                          tkm_error *error) {
    size_t kept = begin - edit->done;
    if (TKM_UNLIKELY(edit->alignments)) TKM_TRY(tkm_edit_align(edit, kept, error));
    TKM_TRY(TKM_RESERVE(edit->out, kept + room + TKM_SHORT_COPY, error));
    char *to = edit->out->data + edit->out->size;
    const char *from = edit->text.data + edit->done;
    edit->out->size += kept;
    if (kept <= TKM_SHORT_COPY && edit->text.size - edit->done >= TKM_SHORT_COPY)
        memcpy(to, from, TKM_SHORT_COPY);
    else
        memcpy(to, from, kept);
    edit->done = end;
    return TKM_OK;
}

static inline tkm_status tkm_edit_replace(tkm_edit *edit, size_t begin, size_t end, tkm_bytes with,
                                          tkm_error *error) {
    TKM_TRY(tkm_edit_cut(edit, begin, end, with.size, error));
    return tkm_buffer_append(edit->out, with.data, with.size, error);
}

/* Sets `*result` to the edited text, unless there was no edit. */
static inline tkm_status tkm_edit_finish(tkm_edit *edit, tkm_aligned_text *result,
                                         tkm_error *error) {
    if (edit->done == 0) return TKM_OK;
    TKM_TRY(tkm_edit_cut(edit, edit->text.size, edit->text.size, 0, error));
    *result = tkm_aligned_view(edit->aligned);
    return TKM_OK;
}

#endif
