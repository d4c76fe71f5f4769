#include "store/torch_view.h"

#include <math.h>

void tkm_view_settle(tkm_tensor *view) {
    uint64_t elements = 1;
    uint64_t last = 0;
    bool is_row_major = true;
    for (size_t i = view->rank; i-- > 0;) {
        if (view->shape[i] > 1 && view->strides[i] != elements) is_row_major = false;
        elements *= view->shape[i];
        last += (view->shape[i] - 1) * view->strides[i];
    }
    view->size = elements ? (last + 1) * tkm_view_element_size(view) : 0;
    if (is_row_major || elements == 0) view->strides = NULL;
}

/* Makes the slice all of `whole` from `first` on along `axis`, with its strides spelled out. */
static tkm_tensor *start_slice(tkm_tensor_slice *slice, const tkm_tensor *whole, size_t axis,
                               uint64_t first) {
    uint64_t row_major = 1;
    for (size_t i = whole->rank; i-- > 0;) {
        slice->shape[i] = whole->shape[i];
        slice->strides[i] = whole->strides ? whole->strides[i] : row_major;
        row_major *= whole->shape[i];
    }
    bool has_data = whole->size > 0 && first < whole->shape[axis];
    size_t skipped = has_data ? first * slice->strides[axis] * tkm_view_element_size(whole) : 0;
    slice->tensor = (tkm_torch_tensor){{"", whole->type, whole->rank, slice->shape, slice->strides,
                                        (const char *)whole->data + skipped}};
    return &slice->tensor.view;
}

const tkm_tensor *tkm_tensor_slice_select(tkm_tensor_slice *slice, const tkm_tensor *whole,
                                          size_t axis, uint64_t index) {
    tkm_tensor *view = start_slice(slice, whole, axis, index);
    view->rank--;
    for (size_t i = axis; i < view->rank; i++) {
        slice->shape[i] = slice->shape[i + 1];
        slice->strides[i] = slice->strides[i + 1];
    }
    tkm_view_settle(view);
    return view;
}

const tkm_tensor *tkm_tensor_slice_rows(tkm_tensor_slice *slice, const tkm_tensor *whole,
                                        uint64_t first, uint64_t count) {
    tkm_tensor *view = start_slice(slice, whole, 0, first);
    slice->shape[0] = count;
    tkm_view_settle(view);
    return view;
}

const char *tkm_view_element(const tkm_tensor *view, uint64_t index) {
    uint64_t offset = view->strides ? 0 : index;
    for (size_t i = view->rank; view->strides && i-- > 0;) {
        offset += index % view->shape[i] * view->strides[i];
        index /= view->shape[i];
    }
    return (const char *)view->data + offset * tkm_view_element_size(view);
}

static double from_half(uint16_t bits) {
    int exponent = bits >> 10 & 0x1F;
    int fraction = bits & 0x3FF;
    double magnitude = exponent ? ldexp(0x400 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 0x1F) magnitude = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -magnitude : magnitude;
}

static double from_single(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

bool tkm_view_number(const tkm_tensor *view, uint64_t index, double *out) {
    const char *at = tkm_view_element(view, index);
    switch (view->type) {
    case TKM_TENSOR_BOOL:
    case TKM_TENSOR_U8: *out = (uint8_t)*at; break;
    case TKM_TENSOR_I8: *out = (int8_t)*at; break;
    case TKM_TENSOR_U16: *out = tkm_load16(at); break;
    case TKM_TENSOR_I16: *out = (int16_t)tkm_load16(at); break;
    case TKM_TENSOR_U32: *out = tkm_load32(at); break;
    case TKM_TENSOR_I32: *out = (int32_t)tkm_load32(at); break;
    case TKM_TENSOR_U64: *out = (double)tkm_load64(at); break;
    case TKM_TENSOR_I64: *out = (double)(int64_t)tkm_load64(at); break;
    case TKM_TENSOR_F16: *out = from_half(tkm_load16(at)); break;
    case TKM_TENSOR_BF16: *out = from_single((uint32_t)tkm_load16(at) << 16); break;
    case TKM_TENSOR_F32: *out = from_single(tkm_load32(at)); break;
    case TKM_TENSOR_F64: memcpy(out, at, sizeof *out); break;
    default: return false;
    }
    return true;
}

uint64_t tkm_view_count_equal(const tkm_tensor *view, int32_t value) {
    uint64_t elements = tkm_tensor_elements(view);
    uint64_t count = 0;
    /* The usual type of labels, which are counted for every sample of a pass. */
    if (view->type == TKM_TENSOR_I64 && !view->strides) {
        for (uint64_t i = 0; i < elements; i++)
            count += (int64_t)tkm_load64((const char *)view->data + i * sizeof(int64_t)) == value;
        return count;
    }
    double number;
    for (uint64_t i = 0; i < elements; i++)
        count += tkm_view_number(view, i, &number) && number == value;
    return count;
}
