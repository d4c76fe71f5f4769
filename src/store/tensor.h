/* Work on tensor views that the readers and the writer share. */
#ifndef TKM_STORE_TENSOR_H
#define TKM_STORE_TENSOR_H

#include "base/buffer.h"
#include "tokenmill/tensor.h"

/* NumPy's limit. */
#define TKM_TENSOR_MAX_RANK 64

typedef TKM_ARRAY(tkm_tensor) tkm_tensors;

/* False for a name that safetensors does not have. */
bool tkm_tensor_type_from_name(const char *name, tkm_tensor_type *type);

/* The product of the shape. False if that of its sizes other than 0 is past 2^63 - 1. */
bool tkm_shape_elements(const uint64_t *shape, size_t rank, uint64_t *elements);

/* Copies `count` elements, from the one at `first` in row-major order, to `out`. The elements must
 * be whole bytes. */
void tkm_tensor_gather(const tkm_tensor *tensor, uint64_t first, size_t count, void *out);

#endif
