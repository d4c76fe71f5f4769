#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

tkm_status tkm_array_grow(void *data_field, size_t *capacity, size_t size, size_t extra,
                          size_t item_size, tkm_error *error) {
    size_t most = PTRDIFF_MAX / 2 / item_size;
    if (extra > most || size > most - extra) return tkm_fail_memory(error);
    size_t wanted = TKM_MAX(size + extra, *capacity + *capacity / 2 + 16);
    void *data;
    memcpy(&data, data_field, sizeof data);
    data = realloc(data, wanted * item_size);
    if (!data) return tkm_fail_memory(error);
    memcpy(data_field, &data, sizeof data);
    *capacity = wanted;
    return TKM_OK;
}

tkm_status tkm_buffer_printf(tkm_buffer *buffer, tkm_error *error, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0) return tkm_fail_memory(error);
    tkm_status status = tkm_buffer_append(buffer, text, (size_t)size + 1, error);
    if (status == TKM_OK) buffer->size--;
    free(text);
    return status;
}

char *tkm_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return size < 0 ? NULL : text;
}

void tkm_buffer_free(tkm_buffer *buffer) {
    if (!buffer) return;
    free(buffer->data);
    *buffer = (tkm_buffer){0};
}

void tkm_ids_free(tkm_ids *ids) {
    if (!ids) return;
    free(ids->data);
    *ids = (tkm_ids){0};
}

void tkm_free(void *memory) {
    free(memory);
}
