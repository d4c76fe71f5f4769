#include "store/gguf_tensors.h"

#include <inttypes.h>

#include "store/tensor.h"

enum { MAX_RANK = 4, DEFAULT_ALIGNMENT = 32, LEAST_RECORD_SIZE = 24 };

/* Indexed by ggml's type numbers, some of which were withdrawn. */
static const struct layout {
    tkm_tensor_type type;
    uint16_t block_elements, block_size;
    const char *encoding;
} layouts[] = {
    [0] = {TKM_TENSOR_F32, 1, 4},
    [1] = {TKM_TENSOR_F16, 1, 2},
    [2] = {TKM_TENSOR_BLOCKS, 32, 18, "Q4_0"},
    [3] = {TKM_TENSOR_BLOCKS, 32, 20, "Q4_1"},
    [6] = {TKM_TENSOR_BLOCKS, 32, 22, "Q5_0"},
    [7] = {TKM_TENSOR_BLOCKS, 32, 24, "Q5_1"},
    [8] = {TKM_TENSOR_BLOCKS, 32, 34, "Q8_0"},
    [9] = {TKM_TENSOR_BLOCKS, 32, 36, "Q8_1"},
    [10] = {TKM_TENSOR_BLOCKS, 256, 84, "Q2_K"},
    [11] = {TKM_TENSOR_BLOCKS, 256, 110, "Q3_K"},
    [12] = {TKM_TENSOR_BLOCKS, 256, 144, "Q4_K"},
    [13] = {TKM_TENSOR_BLOCKS, 256, 176, "Q5_K"},
    [14] = {TKM_TENSOR_BLOCKS, 256, 210, "Q6_K"},
    [15] = {TKM_TENSOR_BLOCKS, 256, 292, "Q8_K"},
    [16] = {TKM_TENSOR_BLOCKS, 256, 66, "IQ2_XXS"},
    [17] = {TKM_TENSOR_BLOCKS, 256, 74, "IQ2_XS"},
    [18] = {TKM_TENSOR_BLOCKS, 256, 98, "IQ3_XXS"},
    [19] = {TKM_TENSOR_BLOCKS, 256, 50, "IQ1_S"},
    [20] = {TKM_TENSOR_BLOCKS, 32, 18, "IQ4_NL"},
    [21] = {TKM_TENSOR_BLOCKS, 256, 110, "IQ3_S"},
    [22] = {TKM_TENSOR_BLOCKS, 256, 82, "IQ2_S"},
    [23] = {TKM_TENSOR_BLOCKS, 256, 136, "IQ4_XS"},
    [24] = {TKM_TENSOR_I8, 1, 1},
    [25] = {TKM_TENSOR_I16, 1, 2},
    [26] = {TKM_TENSOR_I32, 1, 4},
    [27] = {TKM_TENSOR_I64, 1, 8},
    [28] = {TKM_TENSOR_F64, 1, 8},
    [29] = {TKM_TENSOR_BLOCKS, 256, 56, "IQ1_M"},
    [30] = {TKM_TENSOR_BF16, 1, 2},
    [34] = {TKM_TENSOR_BLOCKS, 256, 54, "TQ1_0"},
    [35] = {TKM_TENSOR_BLOCKS, 256, 66, "TQ2_0"},
    [39] = {TKM_TENSOR_BLOCKS, 32, 17, "MXFP4"},
    [40] = {TKM_TENSOR_BLOCKS, 64, 36, "NVFP4"},
    [41] = {TKM_TENSOR_BLOCKS, 128, 18, "Q1_0"},
};

static tkm_status measure(tkm_tensor *tensor, uint32_t type, tkm_error *error) {
    if (type >= TKM_COUNT(layouts) || layouts[type].block_size == 0)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "has the unknown ggml type %" PRIu32, type);
    const struct layout *layout = &layouts[type];
    tensor->type = layout->type;
    tensor->encoding = layout->encoding;
    uint64_t elements, row_size = tensor->rank ? tensor->shape[tensor->rank - 1] : 1;
    if (!tkm_shape_elements(tensor->shape, tensor->rank, &elements) ||
        __builtin_mul_overflow(elements / layout->block_elements, layout->block_size,
                               &tensor->size))
        return tkm_fail(error, TKM_ERR_FORMAT, "its shape overflows");
    if (row_size % layout->block_elements == 0) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT, "its rows are not whole blocks of %s", layout->encoding);
}

static tkm_status read_record(tkm_gguf *gguf, tkm_bytes *rest, tkm_tensor *tensor, uint64_t *offset,
                              tkm_error *error) {
    tkm_bytes name, sizes;
    uint32_t rank, type;
    if (!tkm_gguf_take_string(rest, &name) || !tkm_take_copy(rest, &rank, sizeof rank) ||
        !tkm_take_bytes(rest, rank * sizeof(uint64_t), &sizes) ||
        !tkm_take_copy(rest, &type, sizeof type) || !tkm_take_copy(rest, offset, sizeof *offset))
        return tkm_fail(error, TKM_ERR_FORMAT, "the tensor table overflows the file" CUT_SHORT);
    TKM_TRY(tkm_gguf_keep_name(gguf, name, &tensor->name, error));
    if (rank > MAX_RANK)
        return tkm_fail(error, TKM_ERR_FORMAT, "the tensor '%.*s' has more than %d dimensions",
                        TKM_SHOW(name), MAX_RANK);
    uint64_t *shape = tkm_arena_alloc(&gguf->arena, rank, sizeof *shape);
    if (!shape) return tkm_fail_memory(error);
    /* ggml lists the innermost size first. */
    for (size_t i = 0; i < rank; i++)
        shape[rank - 1 - i] = tkm_load64(sizes.data + i * sizeof *shape);
    tensor->shape = shape;
    tensor->rank = rank;
    tkm_status status = measure(tensor, type, error);
    if (status != TKM_OK) tkm_error_prefix(error, "the tensor '%.*s'", TKM_SHOW(name));
    return status;
}

/* Each tensor must start after the one before it, which is what ggml asks too. */
static tkm_status place(tkm_gguf *gguf, const uint64_t *offsets, tkm_bytes data, tkm_error *error) {
    uint64_t used = 0;
    for (size_t i = 0; i < gguf->tensor_count; i++) {
        tkm_tensor *tensor = &gguf->tensors[i];
        if (offsets[i] < used)
            return tkm_fail(error, TKM_ERR_FORMAT, "the tensor '%s' overlaps the one before it",
                            tensor->name);
        if (offsets[i] > data.size || tensor->size > data.size - offsets[i])
            return tkm_fail(error, TKM_ERR_FORMAT, "the tensor '%s' overflows the file" CUT_SHORT,
                            tensor->name);
        tensor->data = data.data + offsets[i];
        used = offsets[i] + tensor->size;
    }
    return TKM_OK;
}

tkm_status tkm_gguf_read_tensors(tkm_gguf *gguf, tkm_bytes file, tkm_bytes rest, uint64_t count,
                                 tkm_error *error) {
    if (count > rest.size / LEAST_RECORD_SIZE)
        return tkm_fail(error, TKM_ERR_FORMAT, "the count of tensors overflows the file" CUT_SHORT);
    int64_t alignment = DEFAULT_ALIGNMENT;
    TKM_TRY(tkm_gguf_integer(gguf, "general.alignment", &alignment, error));
    if (alignment <= 0 || (alignment & (alignment - 1)) != 0)
        return tkm_fail(error, TKM_ERR_FORMAT, "'general.alignment' is no power of two");
    gguf->tensors = tkm_arena_alloc(&gguf->arena, count, sizeof *gguf->tensors);
    uint64_t *offsets = tkm_arena_alloc(&gguf->arena, count, sizeof *offsets);
    if (!gguf->tensors || !offsets) return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        TKM_TRY(read_record(gguf, &rest, &gguf->tensors[i], &offsets[i], error));
    gguf->tensor_count = count;
    size_t start = (file.size - rest.size + alignment - 1) / alignment * alignment;
    return place(gguf, offsets, tkm_bytes_slice(file, TKM_MIN(start, file.size), file.size), error);
}
