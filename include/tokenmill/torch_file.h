/** Files written by torch.save, read as plain data: mapped, and with no code ever run. */
#ifndef TOKENMILL_TORCH_FILE_H
#define TOKENMILL_TORCH_FILE_H

#include "tokenmill/tensor.h"

/** One saved object. It lasts as long as its file. Values form a tree at most 64 levels deep. */
typedef struct tkm_value tkm_value;

typedef enum tkm_value_kind {
    TKM_VALUE_NONE,
    TKM_VALUE_BOOL,
    TKM_VALUE_INTEGER,
    TKM_VALUE_REAL,
    TKM_VALUE_STRING,
    TKM_VALUE_BYTES,
    TKM_VALUE_LIST,
    TKM_VALUE_TUPLE, /**< torch.Size too. */
    TKM_VALUE_DICT,  /**< OrderedDict, BatchEncoding and BatchFeature too. */
    TKM_VALUE_TENSOR
} tkm_value_kind;

TKM_API tkm_value_kind tkm_value_kind_of(const tkm_value *value);

/** Each gives 0, no bytes or NULL for a value of another kind. A bool counts as an integer. A
 *  string is UTF-8, in which Python also lets lone surrogates pass. A tensor's name is empty. */
TKM_API int64_t tkm_value_integer(const tkm_value *value);
TKM_API double tkm_value_real(const tkm_value *value);
TKM_API tkm_bytes tkm_value_bytes(const tkm_value *value);
TKM_API const tkm_tensor *tkm_value_tensor(const tkm_value *value);

/** The items of a list, tuple or dict, and a dict's keys, in their saved order. NULL if absent. */
TKM_API size_t tkm_value_count(const tkm_value *value);
TKM_API const tkm_value *tkm_value_item(const tkm_value *value, size_t index);
TKM_API const tkm_value *tkm_value_key(const tkm_value *dict, size_t index);
TKM_API const tkm_value *tkm_value_find(const tkm_value *dict, const char *key);

/** An open file. It is immutable, so any number of threads may share it. */
typedef struct tkm_torch_file tkm_torch_file;

/** Whether `path` is a file that begins as those of torch.save do, whatever its name. */
TKM_API bool tkm_torch_file_recognize(const char *path);

/** Reads the structure and checks every tensor's bounds, but touches no tensor's data. An object
 *  of any other class is TKM_ERR_UNSUPPORTED. On failure `*out` is NULL. */
TKM_API tkm_status tkm_torch_file_open(const char *path, tkm_torch_file **out, tkm_error *error);
TKM_API void tkm_torch_file_free(tkm_torch_file *file);

TKM_API const tkm_value *tkm_torch_file_root(const tkm_torch_file *file);

/** Appends a JSON object: `format` ("zip" or "legacy"), `bytes`, `holds` (such as "a list of 12"),
 *  `tensors`, `elements`, and `tensor_types` with the number of tensors of each type. */
TKM_API tkm_status tkm_torch_file_describe(const tkm_torch_file *file, tkm_buffer *json,
                                           tkm_error *error);

#endif
