/** Read-only views of tensors that lie in mapped files. */
#ifndef TOKENMILL_TENSOR_H
#define TOKENMILL_TENSOR_H

#include "tokenmill/base.h"

/** All are little-endian. New types are added at the end. */
typedef enum tkm_tensor_type {
    TKM_TENSOR_BOOL,
    TKM_TENSOR_U8,
    TKM_TENSOR_I8,
    TKM_TENSOR_U16,
    TKM_TENSOR_I16,
    TKM_TENSOR_U32,
    TKM_TENSOR_I32,
    TKM_TENSOR_U64,
    TKM_TENSOR_I64,
    TKM_TENSOR_F16,
    TKM_TENSOR_BF16,
    TKM_TENSOR_F32,
    TKM_TENSOR_F64,
    TKM_TENSOR_C64,
    TKM_TENSOR_C128,
    TKM_TENSOR_F8_E4M3,
    TKM_TENSOR_F8_E4M3FNUZ,
    TKM_TENSOR_F8_E5M2,
    TKM_TENSOR_F8_E5M2FNUZ,
    TKM_TENSOR_F8_E8M0,
    TKM_TENSOR_F6_E2M3,
    TKM_TENSOR_F6_E3M2,
    TKM_TENSOR_F4,
    TKM_TENSOR_BLOCKS /**< One of GGUF's quantized types; the tensor's `encoding` names it. */
} tkm_tensor_type;

/** Its owner hands it out by pointer, so new fields may be added at the end. */
typedef struct tkm_tensor {
    const char *name;
    tkm_tensor_type type;
    size_t rank;
    const uint64_t *shape;   /**< Outermost first, as in PyTorch. */
    const uint64_t *strides; /**< In elements; NULL when the elements lie in row-major order. */
    const void *data;        /**< The first element. It may be unaligned. */
    size_t size;             /**< The bytes from `data` to the end of the last element. */
    const char *encoding;    /**< For TKM_TENSOR_BLOCKS, such as "Q4_K"; otherwise NULL. */
} tkm_tensor;

/** The name that safetensors uses, such as "BF16". */
TKM_API const char *tkm_tensor_type_name(tkm_tensor_type type);

/** The bits of one element; 0 for TKM_TENSOR_BLOCKS. */
TKM_API size_t tkm_tensor_type_bits(tkm_tensor_type type);

/** The product of the shape. */
TKM_API uint64_t tkm_tensor_elements(const tkm_tensor *tensor);

#endif
