/* Cutting an input's one or two texts down to a length, as the reference does. */
#ifndef TKM_TOKENIZER_TRUNCATE_H
#define TKM_TOKENIZER_TRUNCATE_H

#include "base/error.h"
#include "tokenmill/encode.h"

/* The windows onto one text's tokens. The first is what truncation keeps; the rest overflow. */
typedef struct tkm_windows {
    size_t tokens, width, step, count;
    bool from_end;
} tkm_windows;

typedef struct tkm_truncation_window {
    size_t begin, size;
} tkm_truncation_window;

/* `sizes[1]` is 0 unless `is_pair`. `options` has its defaults filled in. */
tkm_status tkm_truncate(const tkm_encode_options *options, size_t template_size,
                        const size_t sizes[2], bool is_pair, tkm_windows out[2], tkm_error *error);

tkm_truncation_window tkm_window_at(const tkm_windows *windows, size_t index);

#endif
