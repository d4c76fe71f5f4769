#include <inttypes.h>
#include <stdlib.h>

#include "base/folder.h"
#include "store/torch_load.h"

bool tkm_torch_file_recognize(const char *path) {
    tkm_bytes mapped = {0};
    bool recognized = tkm_path_kind_of(path) == TKM_PATH_FILE &&
                      tkm_file_map(path, &mapped, NULL) == TKM_OK &&
                      tkm_torch_format_of(mapped) != TKM_TORCH_OTHER;
    tkm_file_unmap(&mapped);
    return recognized;
}

static tkm_status load(tkm_torch_file *out, const char *path, tkm_error *error) {
    out->path = tkm_arena_copy(&out->arena, tkm_bytes_of(path));
    if (!out->path) return tkm_fail_memory(error);
    TKM_TRY(tkm_file_map(path, &out->mapped, error));
    tkm_file file;
    TKM_TRY(tkm_file_open(&file, path, TKM_FILE_READ, error));
    tkm_status status = tkm_torch_load(out->mapped, &file, &out->arena, &out->root, error);
    if (status != TKM_OK) tkm_error_prefix(error, "%s", path);
    tkm_file_close(&file);
    return status;
}

tkm_status tkm_torch_file_open(const char *path, tkm_torch_file **out, tkm_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    tkm_status status = load(*out, path, error);
    if (status != TKM_OK) {
        tkm_torch_file_free(*out);
        *out = NULL;
    }
    return status;
}

void tkm_torch_file_free(tkm_torch_file *file) {
    if (!file) return;
    tkm_file_unmap(&file->mapped);
    tkm_arena_free(&file->arena);
    free(file);
}

const tkm_value *tkm_torch_file_root(const tkm_torch_file *file) {
    return &file->root;
}

typedef struct census {
    uint64_t tensors, elements;
    uint64_t of_type[TKM_TENSOR_BLOCKS];
} census;

static void count_tensors(const tkm_value *value, census *found) {
    const tkm_tensor *tensor = tkm_value_tensor(value);
    if (tensor) {
        found->tensors++;
        found->elements += tkm_tensor_elements(tensor);
        found->of_type[tensor->type]++;
    }
    for (size_t i = 0; i < tkm_value_count(value); i++)
        count_tensors(tkm_value_item(value, i), found);
}

tkm_status tkm_torch_file_describe(const tkm_torch_file *file, tkm_buffer *json, tkm_error *error) {
    census found = {0};
    count_tensors(&file->root, &found);
    /* A string is the one phrase that could need escapes. */
    bool is_string = file->root.kind == TKM_VALUE_STRING;
    TKM_TRY(tkm_buffer_printf(
        json, error,
        "{\"format\": \"%s\", \"bytes\": %zu, \"holds\": \"%s\", \"tensors\": %" PRIu64
        ", \"elements\": %" PRIu64 ", \"tensor_types\": {",
        tkm_torch_format_of(file->mapped) == TKM_TORCH_ZIP ? "zip" : "legacy", file->mapped.size,
        is_string ? "a string" : tkm_phrase_of_value(&file->root).text, found.tensors,
        found.elements));
    const char *separator = "";
    for (tkm_tensor_type type = 0; type < TKM_TENSOR_BLOCKS; type++) {
        if (found.of_type[type] == 0) continue;
        TKM_TRY(tkm_buffer_printf(json, error, "%s\"%s\": %" PRIu64, separator,
                                  tkm_tensor_type_name(type), found.of_type[type]));
        separator = ", ";
    }
    return tkm_buffer_printf(json, error, "}}");
}
