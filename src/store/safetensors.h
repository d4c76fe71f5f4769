/* The safetensors format: the size of a JSON header, the header, then the tensors with no gaps. */
#ifndef TKM_STORE_SAFETENSORS_H
#define TKM_STORE_SAFETENSORS_H

#include "store/members.h"
#include "store/tensor.h"

/* Touches only the header. Appends views that borrow `file` and `arena`. `*metadata` is the
 * header's `__metadata__`. The caller adds the file's name to a message. */
tkm_status tkm_safetensors_read(tkm_bytes file, tkm_arena *arena, tkm_tensors *tensors,
                                tkm_members *metadata, tkm_error *error);

/* Creates `path` and syncs it. The tensors may be strided, and their names must differ. `metadata`
 * is NULL, or keys and values in turn and then NULL. A failure may leave a partial file. */
tkm_status tkm_safetensors_save(const char *path, const tkm_tensor *tensors, size_t count,
                                const char *const *metadata, tkm_error *error);

#endif
