/* Growing arrays: any struct with `data`, `size` and `capacity`, tkm_buffer and tkm_ids included.
 */
#ifndef TKM_BASE_BUFFER_H
#define TKM_BASE_BUFFER_H

#include "base/error.h"

#define TKM_ARRAY(type)                                                                            \
    struct {                                                                                       \
        type *data; /* NOLINT(bugprone-macro-parentheses): a type cannot have them. */             \
        size_t size, capacity;                                                                     \
    }

/* Makes room for `extra` more items. On success `data` is never NULL. */
#define TKM_RESERVE(array, extra, error)                                                           \
    (TKM_LIKELY((array)->data && (array)->capacity - (array)->size >= (size_t)(extra))             \
         ? TKM_OK                                                                                  \
         : tkm_array_grow(&(array)->data, &(array)->capacity, (array)->size, extra,                \
                          sizeof(__typeof__(*(array)->data)), error))

/* Appends one item. It is the last argument so that it may be a compound literal. */
#define TKM_PUSH(array, error, ...)                                                                \
    (TKM_RESERVE(array, 1, error) == TKM_OK                                                        \
         ? ((array)->data[(array)->size] = (__VA_ARGS__), (array)->size++, TKM_OK)                 \
         : TKM_ERR_MEMORY)

tkm_status tkm_array_grow(void *data_field, size_t *capacity, size_t size, size_t extra,
                          size_t item_size, tkm_error *error);

static inline tkm_bytes tkm_buffer_bytes(const tkm_buffer *buffer) {
    return (tkm_bytes){buffer->data ? buffer->data : "", buffer->size};
}

static inline tkm_status tkm_buffer_append(tkm_buffer *buffer, const void *data, size_t size,
                                           tkm_error *error) {
    TKM_TRY(TKM_RESERVE(buffer, size, error));
    if (size > 0) memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    return TKM_OK;
}

static inline tkm_status tkm_ids_append(tkm_ids *ids, const uint32_t *data, size_t count,
                                        tkm_error *error) {
    TKM_TRY(TKM_RESERVE(ids, count, error));
    if (count > 0) memcpy(ids->data + ids->size, data, count * sizeof *data);
    ids->size += count;
    return TKM_OK;
}

/* Appends, and leaves a NUL after the last byte that `size` does not count. */
TKM_PRINTF(3)
tkm_status tkm_buffer_printf(tkm_buffer *buffer, tkm_error *error, const char *format, ...);

/* A new string for free(), or NULL when memory runs out. */
TKM_PRINTF(1) char *tkm_format(const char *format, ...);

#endif
