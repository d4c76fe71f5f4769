/* Replacing parts of a text from left to right. Nothing is copied until a part is replaced. */
#ifndef TKM_TOKENIZER_NORMALIZE_EDIT_H
#define TKM_TOKENIZER_NORMALIZE_EDIT_H

#include "base/buffer.h"

/* Copies of up to this size are made at this size, which needs no call and no branch. */
enum { TKM_SHORT_COPY = 32 };

typedef struct tkm_edit {
    tkm_bytes text;
    tkm_buffer *out; /* Empty at the start. */
    size_t done;     /* The text before this is copied or replaced. */
} tkm_edit;

/* Drops the bytes from `begin` to `end`, which is not 0. The caller may then append up to `room`
 * bytes to `out` without reserving. */
TKM_ALWAYS_INLINE tkm_status tkm_edit_cut(tkm_edit *edit, size_t begin, size_t end, size_t room,
                                          tkm_error *error) {
    size_t kept = begin - edit->done;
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
static inline tkm_status tkm_edit_finish(tkm_edit *edit, tkm_bytes *result, tkm_error *error) {
    if (edit->done == 0) return TKM_OK;
    TKM_TRY(tkm_edit_cut(edit, edit->text.size, edit->text.size, 0, error));
    *result = tkm_buffer_bytes(edit->out);
    return TKM_OK;
}

#endif
