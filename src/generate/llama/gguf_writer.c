#include "generate/llama/gguf_writer.h"

#include <math.h>
#include <stdlib.h>

#include "store/gguf.h"

/* The format's default. llama.cpp computes on the mapped file, and needs its tensors aligned. */
#define ALIGNMENT ((uint64_t)32)
#define WRITE_SIZE TKM_MIB

enum { GGUF_VERSION = 3, GGML_F32 = 0, GGML_F16 = 1, GGML_BF16 = 30 };

static uint64_t aligned(uint64_t offset) {
    return (offset + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static tkm_status append_number(tkm_buffer *out, uint64_t value, size_t size, tkm_error *error) {
    return tkm_buffer_append(out, &value, size, error);
}

static tkm_status append_string(tkm_buffer *out, const char *text, tkm_error *error) {
    TKM_TRY(append_number(out, strlen(text), 8, error));
    return tkm_buffer_append(out, text, strlen(text), error);
}

static tkm_status put_key(tkm_gguf_writer *writer, const char *scope, const char *name,
                          tkm_gguf_type type, tkm_error *error) {
    writer->value_count++;
    TKM_TRY(append_number(&writer->values, strlen(scope) + 1 + strlen(name), 8, error));
    TKM_TRY(tkm_buffer_printf(&writer->values, error, "%s.%s", scope, name));
    return append_number(&writer->values, type, 4, error);
}

tkm_status tkm_gguf_put_string(tkm_gguf_writer *writer, const char *scope, const char *name,
                               const char *value, tkm_error *error) {
    TKM_TRY(put_key(writer, scope, name, TKM_GGUF_STRING, error));
    return append_string(&writer->values, value, error);
}

tkm_status tkm_gguf_put_count(tkm_gguf_writer *writer, const char *scope, const char *name,
                              uint32_t value, tkm_error *error) {
    TKM_TRY(put_key(writer, scope, name, TKM_GGUF_U32, error));
    return append_number(&writer->values, value, 4, error);
}

tkm_status tkm_gguf_put_real(tkm_gguf_writer *writer, const char *scope, const char *name,
                             float value, tkm_error *error) {
    TKM_TRY(put_key(writer, scope, name, TKM_GGUF_F32, error));
    return tkm_buffer_append(&writer->values, &value, sizeof value, error);
}

static size_t written_item_size(const tkm_gguf_view *view) {
    return view->is_widened ? sizeof(float) : tkm_tensor_type_bits(view->type) / 8;
}

tkm_status tkm_gguf_put_tensor(tkm_gguf_writer *writer, const char *name, tkm_gguf_view view,
                               tkm_error *error) {
    tkm_buffer *table = &writer->table;
    uint64_t half_type = view.type == TKM_TENSOR_F16 ? GGML_F16 : GGML_BF16;
    size_t item_size = written_item_size(&view);
    TKM_TRY(append_string(table, name, error));
    TKM_TRY(append_number(table, view.is_vector ? 1 : 2, 4, error));
    TKM_TRY(append_number(table, view.columns, 8, error));
    if (!view.is_vector) TKM_TRY(append_number(table, view.rows, 8, error));
    TKM_TRY(append_number(table, item_size == sizeof(float) ? GGML_F32 : half_type, 4, error));
    TKM_TRY(append_number(table, writer->data_size, 8, error));
    writer->data_size = aligned(writer->data_size + view.rows * view.columns * item_size);
    return TKM_PUSH(&writer->views, error, view);
}

static uint32_t widen(uint16_t half, tkm_tensor_type type) {
    if (type == TKM_TENSOR_BF16) return (uint32_t)half << 16;
    int exponent = half >> 10 & 31;
    int fraction = half & 1023;
    float value = ldexpf((float)(exponent ? fraction + 1024 : fraction), TKM_MAX(exponent, 1) - 25);
    if (exponent == 31) value = fraction ? NAN : INFINITY;
    return tkm_load32(&value) | (uint32_t)(half >> 15) << 31;
}

static size_t source_index(size_t index, size_t group) {
    if (group == 0) return index;
    size_t place = index % group;
    return index - place + place / 2 + place % 2 * (group / 2);
}

static void copy_row(const tkm_gguf_view *view, size_t row, char *to) {
    size_t size = tkm_tensor_type_bits(view->type) / 8;
    size_t column_group = view->is_vector ? view->group : 0;
    const char *from = view->data + source_index(row, view->group) * view->row_stride * size;
    if (view->column_stride == 1 && column_group == 0 && size == written_item_size(view)) {
        memcpy(to, from, view->columns * size);
        return;
    }
    for (size_t column = 0; column < view->columns; column++) {
        const char *item = from + source_index(column, column_group) * view->column_stride * size;
        if (size == 4)
            memcpy(to + column * 4, item, 4);
        else if (view->is_widened)
            memcpy(to + column * 4, &(uint32_t){widen(tkm_load16(item), view->type)}, 4);
        else
            memcpy(to + column * 2, item, 2);
    }
}

/* Writes `pending` at `*offset`, and empties it. */
static tkm_status flush(const tkm_file *file, uint64_t *offset, tkm_buffer *pending,
                        tkm_error *error) {
    TKM_TRY(tkm_file_write_at(file, *offset, pending->data, pending->size, error));
    *offset += pending->size;
    pending->size = 0;
    return TKM_OK;
}

static tkm_status write_all(const tkm_gguf_writer *writer, const tkm_file *file,
                            tkm_buffer *pending, tkm_error *error) {
    TKM_TRY(tkm_buffer_append(pending, "GGUF", 4, error));
    TKM_TRY(append_number(pending, GGUF_VERSION, 4, error));
    TKM_TRY(append_number(pending, writer->views.size, 8, error));
    TKM_TRY(append_number(pending, writer->value_count, 8, error));
    TKM_TRY(tkm_buffer_append(pending, writer->values.data, writer->values.size, error));
    TKM_TRY(tkm_buffer_append(pending, writer->table.data, writer->table.size, error));
    uint64_t offset = 0;
    TKM_TRY(flush(file, &offset, pending, error));
    for (size_t i = 0; i < writer->views.size; i++) {
        const tkm_gguf_view *view = &writer->views.data[i];
        size_t row_size = view->columns * written_item_size(view);
        offset = aligned(offset);
        for (size_t row = 0; row < view->rows; row++) {
            TKM_TRY(TKM_RESERVE(pending, row_size, error));
            copy_row(view, row, pending->data + pending->size);
            pending->size += row_size;
            if (pending->size >= WRITE_SIZE) TKM_TRY(flush(file, &offset, pending, error));
        }
        TKM_TRY(flush(file, &offset, pending, error));
    }
    return tkm_file_truncate(file, aligned(offset), error);
}

tkm_status tkm_gguf_write(const tkm_gguf_writer *writer, const tkm_file *file, tkm_error *error) {
    tkm_buffer pending = {0};
    tkm_status status = write_all(writer, file, &pending, error);
    tkm_buffer_free(&pending);
    return status;
}

void tkm_gguf_writer_free(tkm_gguf_writer *writer) {
    tkm_buffer_free(&writer->values);
    tkm_buffer_free(&writer->table);
    free(writer->views.data);
}
