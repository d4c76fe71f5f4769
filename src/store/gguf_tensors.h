/* The tensor table of a GGUF file, for gguf.c. */
#ifndef TKM_STORE_GGUF_TENSORS_H
#define TKM_STORE_GGUF_TENSORS_H

#include "store/cursor.h"
#include "store/gguf.h"

#define CUT_SHORT "; the file is cut short or damaged, so download it again"

/* Of keys, and of tensors. Real files have a few thousand at most. */
enum { TKM_GGUF_MAX_COUNT = 1 << 20 };

static inline bool tkm_gguf_take_string(tkm_bytes *rest, tkm_bytes *string) {
    uint64_t size;
    return tkm_take_copy(rest, &size, sizeof size) && tkm_take_bytes(rest, size, string);
}

/* Copies a key or a tensor's name into the arena. */
tkm_status tkm_gguf_keep_name(tkm_gguf *gguf, tkm_bytes name, const char **out, tkm_error *error);

/* `rest` is what follows the metadata in `file`. */
tkm_status tkm_gguf_read_tensors(tkm_gguf *gguf, tkm_bytes file, tkm_bytes rest, uint64_t count,
                                 tkm_error *error);

#endif
