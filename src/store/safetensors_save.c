#include <stdlib.h>

#include "base/file.h"
#include "base/json_out.h"
#include "store/safetensors.h"

static const size_t piece_size = 1 * TKM_MIB;

static size_t width_of(const tkm_tensor *tensor) {
    return tkm_tensor_type_bits(tensor->type) / 8;
}

/* Wide types go first, which leaves every tensor aligned though the format allows no padding. */
static int compare_for_alignment(const void *a, const void *b) {
    const tkm_tensor *left = a, *right = b;
    if (width_of(left) != width_of(right)) return width_of(left) > width_of(right) ? -1 : 1;
    return strcmp(left->name, right->name);
}

static tkm_status add_record(json_t *header, const tkm_tensor *tensor, int64_t *offset,
                             tkm_error *error) {
    if (width_of(tensor) == 0 || tensor->type == TKM_TENSOR_C128)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "'%s' is %s, which cannot be written",
                        tensor->name, tkm_tensor_type_name(tensor->type));
    if (!tkm_is_utf8(tkm_bytes_of(tensor->name)))
        return tkm_fail(error, TKM_ERR_FORMAT, "the name '%s' is not UTF-8", tensor->name);
    if (json_object_get(header, tensor->name) || strcmp(tensor->name, "__metadata__") == 0)
        return tkm_fail(error, TKM_ERR_FORMAT, "the name '%s' is taken", tensor->name);
    int64_t begin = *offset, size;
    if (__builtin_mul_overflow(tkm_tensor_elements(tensor), width_of(tensor), &size) ||
        __builtin_add_overflow(begin, size, offset))
        return tkm_fail(error, TKM_ERR_LIMIT, "the size of '%s' overflows", tensor->name);
    json_t *shape = json_array();
    TKM_TRY(tkm_json_put(header, tensor->name,
                         json_pack("{ss so s[II]}", "dtype", tkm_tensor_type_name(tensor->type),
                                   "shape", shape, "data_offsets", (json_int_t)begin,
                                   (json_int_t)*offset),
                         error));
    for (size_t i = 0; i < tensor->rank; i++)
        TKM_TRY(tkm_json_push(shape, json_integer((json_int_t)tensor->shape[i]), error));
    return TKM_OK;
}

static tkm_status fill_header(json_t *header, const tkm_tensors *tensors,
                              const char *const *metadata, tkm_error *error) {
    json_t *pairs = metadata ? json_object() : NULL;
    if (metadata) TKM_TRY(tkm_json_put(header, "__metadata__", pairs, error));
    for (; metadata && *metadata; metadata += 2)
        TKM_TRY(tkm_json_put(pairs, metadata[0], json_string(metadata[1]), error));
    int64_t offset = 0;
    for (size_t i = 0; i < tensors->size; i++)
        TKM_TRY(add_record(header, &tensors->data[i], &offset, error));
    return TKM_OK;
}

static tkm_status spell_header(const tkm_tensors *tensors, const char *const *metadata,
                               tkm_buffer *out, tkm_error *error) {
    uint64_t size = 0;
    TKM_TRY(tkm_buffer_append(out, &size, sizeof size, error));
    json_t *header = json_object();
    tkm_status status =
        header ? fill_header(header, tensors, metadata, error) : tkm_fail_memory(error);
    TKM_TRY(tkm_json_emit(status, header, out, error));
    while (out->size % sizeof size != 0) TKM_TRY(tkm_buffer_append(out, " ", 1, error));
    size = out->size - sizeof size;
    memcpy(out->data, &size, sizeof size);
    return TKM_OK;
}

/* `buffer` holds the header at first, and then serves for gathering. */
static tkm_status write_all(const tkm_file *file, const tkm_tensors *tensors, tkm_buffer *buffer,
                            tkm_error *error) {
    uint64_t offset = buffer->size;
    TKM_TRY(tkm_file_write_at(file, 0, buffer->data, buffer->size, error));
    TKM_TRY(TKM_RESERVE(buffer, piece_size, error));
    for (size_t i = 0; i < tensors->size; i++) {
        const tkm_tensor *tensor = &tensors->data[i];
        size_t width = width_of(tensor), count;
        for (uint64_t done = 0, all = tkm_tensor_elements(tensor); done < all; done += count) {
            count = TKM_MIN(all - done, piece_size / width);
            tkm_tensor_gather(tensor, done, count, buffer->data);
            TKM_TRY(tkm_file_write_at(file, offset, buffer->data, count * width, error));
            offset += count * width;
        }
    }
    return tkm_file_sync(file, error);
}

tkm_status tkm_safetensors_save(const char *path, const tkm_tensor *tensors, size_t count,
                                const char *const *metadata, tkm_error *error) {
    tkm_tensors sorted = {0};
    TKM_TRY(TKM_RESERVE(&sorted, count, error));
    for (; sorted.size < count; sorted.size++) sorted.data[sorted.size] = tensors[sorted.size];
    qsort(sorted.data, count, sizeof *sorted.data, compare_for_alignment);
    tkm_buffer buffer = {0};
    tkm_file file = {0};
    tkm_status status = spell_header(&sorted, metadata, &buffer, error);
    if (status != TKM_OK) tkm_error_prefix(error, "%s", path);
    if (status == TKM_OK) status = tkm_file_open(&file, path, TKM_FILE_CREATE, error);
    if (status == TKM_OK) status = write_all(&file, &sorted, &buffer, error);
    tkm_file_close(&file);
    tkm_buffer_free(&buffer);
    free(sorted.data);
    return status;
}
