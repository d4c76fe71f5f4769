#include "store/tensor.h"

static const struct {
    const char *name;
    size_t bits;
} types[] = {
    [TKM_TENSOR_BOOL] = {"BOOL", 8},
    [TKM_TENSOR_U8] = {"U8", 8},
    [TKM_TENSOR_I8] = {"I8", 8},
    [TKM_TENSOR_U16] = {"U16", 16},
    [TKM_TENSOR_I16] = {"I16", 16},
    [TKM_TENSOR_U32] = {"U32", 32},
    [TKM_TENSOR_I32] = {"I32", 32},
    [TKM_TENSOR_U64] = {"U64", 64},
    [TKM_TENSOR_I64] = {"I64", 64},
    [TKM_TENSOR_F16] = {"F16", 16},
    [TKM_TENSOR_BF16] = {"BF16", 16},
    [TKM_TENSOR_F32] = {"F32", 32},
    [TKM_TENSOR_F64] = {"F64", 64},
    [TKM_TENSOR_C64] = {"C64", 64},
    [TKM_TENSOR_C128] = {"C128", 128},
    [TKM_TENSOR_F8_E4M3] = {"F8_E4M3", 8},
    [TKM_TENSOR_F8_E4M3FNUZ] = {"F8_E4M3FNUZ", 8},
    [TKM_TENSOR_F8_E5M2] = {"F8_E5M2", 8},
    [TKM_TENSOR_F8_E5M2FNUZ] = {"F8_E5M2FNUZ", 8},
    [TKM_TENSOR_F8_E8M0] = {"F8_E8M0", 8},
    [TKM_TENSOR_F6_E2M3] = {"F6_E2M3", 6},
    [TKM_TENSOR_F6_E3M2] = {"F6_E3M2", 6},
    [TKM_TENSOR_F4] = {"F4", 4},
    [TKM_TENSOR_BLOCKS] = {"BLOCKS", 0},
};

const char *tkm_tensor_type_name(tkm_tensor_type type) {
    return (size_t)type < TKM_COUNT(types) ? types[type].name : NULL;
}

size_t tkm_tensor_type_bits(tkm_tensor_type type) {
    return (size_t)type < TKM_COUNT(types) ? types[type].bits : 0;
}

bool tkm_tensor_type_from_name(const char *name, tkm_tensor_type *type) {
    for (size_t i = 0; i < TKM_COUNT(types); i++) {
        if (types[i].bits == 0 || strcmp(types[i].name, name) != 0) continue;
        *type = (tkm_tensor_type)i;
        return true;
    }
    return false;
}

bool tkm_shape_elements(const uint64_t *shape, size_t rank, uint64_t *elements) {
    int64_t product = 1;
    bool is_empty = false;
    for (size_t i = 0; i < rank; i++) {
        is_empty |= shape[i] == 0;
        if (__builtin_mul_overflow(product, TKM_MAX(shape[i], 1), &product)) return false;
    }
    *elements = is_empty ? 0 : (uint64_t)product;
    return true;
}

uint64_t tkm_tensor_elements(const tkm_tensor *tensor) {
    uint64_t elements = 1;
    for (size_t i = 0; i < tensor->rank; i++) elements *= tensor->shape[i];
    return elements;
}

static uint64_t element_offset(const tkm_tensor *tensor, uint64_t index) {
    uint64_t offset = 0;
    for (size_t axis = tensor->rank; axis-- > 0; index /= tensor->shape[axis])
        offset += index % tensor->shape[axis] * tensor->strides[axis];
    return offset;
}

void tkm_tensor_gather(const tkm_tensor *tensor, uint64_t first, size_t count, void *out) {
    size_t width = tkm_tensor_type_bits(tensor->type) / 8;
    const char *data = tensor->data;
    if (count == 0) return;
    if (!tensor->strides || tensor->rank == 0) {
        memcpy(out, data + first * width, count * width);
        return;
    }
    uint64_t row_size = tensor->shape[tensor->rank - 1], step = tensor->strides[tensor->rank - 1];
    for (size_t done = 0, run; done < count; done += run) {
        run = TKM_MIN(count - done, row_size - (first + done) % row_size);
        const char *from = data + element_offset(tensor, first + done) * width;
        char *to = (char *)out + done * width;
        if (step == 1) memcpy(to, from, run * width);
        for (size_t i = 0; step != 1 && i < run; i++)
            memcpy(to + i * width, from + i * step * width, width);
    }
}
