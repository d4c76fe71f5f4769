/* Slicing and reading strided tensors of the types that torch.save writes. */
#ifndef TKM_STORE_TORCH_VIEW_H
#define TKM_STORE_TORCH_VIEW_H

#include "store/torch_value.h"

static inline size_t tkm_view_element_size(const tkm_tensor *view) {
    return tkm_tensor_type_bits(view->type) / 8;
}

/* Derives `size` from the shape and strides, and drops strides that say row-major order. */
void tkm_view_settle(tkm_tensor *view);

/* A part of a tensor. It points into itself, so it must not be moved. */
typedef struct tkm_tensor_slice {
    tkm_torch_tensor tensor;
    uint64_t shape[TKM_TORCH_MAX_RANK], strides[TKM_TORCH_MAX_RANK];
} tkm_tensor_slice;

/* torch's whole.select(axis, index) and whole[first:first + count]. Both return the view. */
const tkm_tensor *tkm_tensor_slice_select(tkm_tensor_slice *slice, const tkm_tensor *whole,
                                          size_t axis, uint64_t index);
const tkm_tensor *tkm_tensor_slice_rows(tkm_tensor_slice *slice, const tkm_tensor *whole,
                                        uint64_t first, uint64_t count);

/* `index` counts elements in row-major order. */
const char *tkm_view_element(const tkm_tensor *view, uint64_t index);

/* An element's value. False for the complex and 8-bit floating-point types. */
bool tkm_view_number(const tkm_tensor *view, uint64_t index, double *out);

/* The number of elements that equal `value`. */
uint64_t tkm_view_count_equal(const tkm_tensor *view, int32_t value);

#endif
