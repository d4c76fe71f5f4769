/* Writing a GGUF file whose tensors are rearranged views of a checkpoint's. */
#ifndef TKM_GENERATE_LLAMA_GGUF_WRITER_H
#define TKM_GENERATE_LLAMA_GGUF_WRITER_H

#include "base/buffer.h"
#include "base/file.h"
#include "tokenmill/tensor.h"

/* A matrix, or with `is_vector` its one row. */
typedef struct tkm_gguf_view {
    const char *data;
    tkm_tensor_type type; /* F32, F16 or BF16. */
    bool is_vector;
    bool is_widened; /* It is written as F32. */
    size_t rows, columns;
    size_t row_stride, column_stride; /* In elements. */
    /* Unless 0, the rows (of a vector, the items) come in groups of this many, and the two halves
     * of each are interleaved. */
    size_t group;
} tkm_gguf_view;

/* Start from {0}. */
typedef struct tkm_gguf_writer {
    tkm_buffer values, table;
    uint64_t value_count, data_size;
    TKM_ARRAY(tkm_gguf_view) views;
} tkm_gguf_writer;

/* The key is "SCOPE.NAME". */
tkm_status tkm_gguf_put_string(tkm_gguf_writer *writer, const char *scope, const char *name,
                               const char *value, tkm_error *error);
tkm_status tkm_gguf_put_count(tkm_gguf_writer *writer, const char *scope, const char *name,
                              uint32_t value, tkm_error *error);
tkm_status tkm_gguf_put_real(tkm_gguf_writer *writer, const char *scope, const char *name,
                             float value, tkm_error *error);

/* The view's data must last until the file is written. */
tkm_status tkm_gguf_put_tensor(tkm_gguf_writer *writer, const char *name, tkm_gguf_view view,
                               tkm_error *error);

tkm_status tkm_gguf_write(const tkm_gguf_writer *writer, const tkm_file *file, tkm_error *error);
void tkm_gguf_writer_free(tkm_gguf_writer *writer);

#endif
