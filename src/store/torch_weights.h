/* The tensors of a state dict that torch.save wrote, such as pytorch_model.bin. */
#ifndef TKM_STORE_TORCH_WEIGHTS_H
#define TKM_STORE_TORCH_WEIGHTS_H

#include "base/arena.h"
#include "base/error.h"
#include "tokenmill/tensor.h"

/* `*tensors`, in the saved order, lie in `arena` and borrow `file`. Values other than tensors are
 * passed over. The caller adds the file's name to a message. */
tkm_status tkm_torch_weights_read(tkm_bytes file, tkm_arena *arena, tkm_tensor **tensors,
                                  size_t *count, tkm_error *error);

#endif
