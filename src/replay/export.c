/* A folder with one safetensors file for each batch. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/address.h"
#include "base/folder.h"
#include "base/publish.h"
#include "replay/replay.h"
#include "store/safetensors.h"

/* What goes into one file. */
typedef struct contents {
    tkm_tensors tensors;
    TKM_ARRAY(const char *) metadata;
    tkm_strings strings; /* Those that the two lists borrow. */
    tkm_buffer name;     /* Of the value in hand, such as "images.0.pixels". */
} contents;

static tkm_status keep(contents *c, tkm_bytes text, const char **copy, tkm_error *error) {
    TKM_TRY(tkm_strings_take(&c->strings, strndup(text.data, text.size), error));
    *copy = c->strings.data[c->strings.size - 1];
    return TKM_OK;
}

static tkm_status append_key(contents *c, const char *separator, const tkm_value *key,
                             tkm_error *error) {
    json_t *name = tkm_replay_key_name(key);
    if (!name) return tkm_fail_memory(error);
    tkm_status status =
        tkm_buffer_printf(&c->name, error, "%s%s", separator, json_string_value(name));
    json_decref(name);
    return status;
}

static tkm_status add_tensor(contents *c, const tkm_value *value, tkm_error *error) {
    tkm_tensor tensor = *tkm_value_tensor(value);
    TKM_TRY(keep(c, tkm_buffer_bytes(&c->name), &tensor.name, error));
    return TKM_PUSH(&c->tensors, error, tensor);
}

static json_t *hexadecimal(tkm_bytes bytes) {
    char *digits = malloc(2 * bytes.size + 1);
    if (!digits) return NULL;
    for (size_t i = 0; i < bytes.size; i++)
        snprintf(digits + 2 * i, 3, "%02x", (unsigned char)bytes.data[i]);
    json_t *wrapped = json_pack("{s:s%}", "hex", digits, 2 * bytes.size);
    free(digits);
    return wrapped;
}

static json_t *scalar_as_json(const tkm_value *value) {
    switch (value->kind) {
    case TKM_VALUE_NONE: return json_null();
    case TKM_VALUE_BOOL: return json_boolean(value->integer);
    case TKM_VALUE_INTEGER: return json_integer(value->integer);
    case TKM_VALUE_REAL:
        if (isfinite(value->real)) return json_real(value->real);
        return json_pack("{s:s}", "float", tkm_phrase_of_value(value).text);
    default:
        if (tkm_value_is_text(value)) return json_stringn(value->text, value->size);
        return hexadecimal(tkm_value_bytes(value));
    }
}

/* Adds the tensors that lie inside `value`, and describes it. Release `*out` on failure too. */
static tkm_status convert(contents *c, const tkm_value *value, json_t **out, tkm_error *error) {
    bool is_dict = value->kind == TKM_VALUE_DICT;
    if (value->kind == TKM_VALUE_TENSOR) {
        TKM_TRY(add_tensor(c, value, error));
        *out = json_pack("{s:s%}", "tensor", c->name.data, c->name.size);
    } else if (is_dict) {
        *out = json_object();
    } else {
        *out = tkm_value_is_sequence(value) ? json_array() : scalar_as_json(value);
    }
    if (!*out) return tkm_fail_memory(error);
    for (size_t i = 0, outer_size = c->name.size; i < tkm_value_count(value); i++) {
        c->name.size = outer_size;
        TKM_TRY(is_dict ? append_key(c, ".", tkm_value_key(value, i), error)
                        : tkm_buffer_printf(&c->name, error, ".%zu", i));
        size_t name_size = c->name.size;
        json_t *item = NULL;
        tkm_status status = convert(c, tkm_value_item(value, i), &item, error);
        if (status != TKM_OK) {
            json_decref(item);
            return status;
        }
        c->name.data[name_size] = '\0';
        TKM_TRY(is_dict ? tkm_json_put(*out, c->name.data + outer_size + 1, item, error)
                        : tkm_json_push(*out, item, error));
    }
    return TKM_OK;
}

static tkm_status add_metadata(contents *c, const tkm_value *value, tkm_error *error) {
    const char *copy;
    TKM_TRY(keep(c, tkm_buffer_bytes(&c->name), &copy, error));
    TKM_TRY(TKM_PUSH(&c->metadata, error, copy));
    json_t *json = NULL;
    tkm_status status = convert(c, value, &json, error);
    tkm_buffer text = {0};
    status = tkm_json_emit(status, json, &text, error);
    if (status == TKM_OK) status = keep(c, tkm_buffer_bytes(&text), &copy, error);
    tkm_buffer_free(&text);
    return status == TKM_OK ? TKM_PUSH(&c->metadata, error, copy) : status;
}

static tkm_status collect(contents *c, const tkm_value *dict, tkm_error *error) {
    for (size_t i = 0; i < tkm_value_count(dict); i++) {
        const tkm_value *value = tkm_value_item(dict, i);
        c->name.size = 0;
        TKM_TRY(append_key(c, "", tkm_value_key(dict, i), error));
        TKM_TRY(value->kind == TKM_VALUE_TENSOR ? add_tensor(c, value, error)
                                                : add_metadata(c, value, error));
    }
    return TKM_PUSH(&c->metadata, error, NULL);
}

static tkm_status write_batch(const tkm_recorded_batch *batch, const char *folder,
                              tkm_error *error) {
    contents c = {0};
    char *path =
        tkm_format("%s/step-%06zu-rank-%03zu.safetensors", folder, batch->step, batch->rank);
    tkm_status status = path ? collect(&c, batch->dict, error) : tkm_fail_memory(error);
    if (status == TKM_OK)
        status = tkm_safetensors_save(path, c.tensors.data, c.tensors.size, c.metadata.data, error);
    free(path);
    free(c.tensors.data);
    free(c.metadata.data);
    tkm_strings_free(&c.strings);
    tkm_buffer_free(&c.name);
    return status;
}

static tkm_status report(tkm_replay_progress_fn progress, void *context, uint64_t done,
                         uint64_t total, tkm_error *error) {
    if (!progress || progress(context, done, total)) return TKM_OK;
    return tkm_fail(error, TKM_ERR_CANCELLED, "stopped; nothing was exported");
}

static tkm_status write_batches(const tkm_replay *replay, const char *folder,
                                tkm_replay_progress_fn progress, void *context, tkm_error *error) {
    uint64_t total = replay->file->mapped.size;
    for (size_t i = 0; i < replay->batches.size; i++) {
        TKM_TRY(report(progress, context, total / replay->batches.size * i, total, error));
        TKM_TRY(write_batch(&replay->batches.data[i], folder, error));
        tkm_replay_passed(replay, i);
    }
    TKM_TRY(tkm_folder_sync(folder, error));
    return report(progress, context, total, total, error);
}

static tkm_status check_free(const char *folder, tkm_error *error) {
    tkm_path_kind kind = tkm_path_kind_of(folder);
    tkm_strings names = {0};
    tkm_status status = kind == TKM_PATH_FOLDER ? tkm_folder_list(folder, &names, error) : TKM_OK;
    bool is_free = kind == TKM_PATH_ABSENT || (kind == TKM_PATH_FOLDER && names.size == 0);
    tkm_strings_free(&names);
    if (status != TKM_OK || is_free) return status;
    return tkm_fail(error, TKM_ERR_EXISTS, "%s: it exists already; remove it, or name a new folder",
                    folder);
}

tkm_status tkm_replay_export(const tkm_replay *replay, const char *folder,
                             tkm_replay_progress_fn progress, void *context, tkm_error *error) {
    int length = (int)strlen(folder);
    while (length > 1 && folder[length - 1] == '/') length--;
    if (length == 0) return tkm_fail(error, TKM_ERR_ARGUMENT, "the folder's name is empty");
    TKM_TRY(tkm_require_local_path(folder, error));
    TKM_TRY(check_free(folder, error));
    char *staging = tkm_format("%.*s.staging-%ld", length, folder, (long)getpid());
    char *path = strndup(folder, (size_t)length);
    tkm_status status = staging && path ? check_free(staging, error) : tkm_fail_memory(error);
    if (status == TKM_OK) {
        status = tkm_folder_create(staging, error);
        if (status == TKM_OK) status = tkm_copy_permissions(path, staging, error);
        if (status == TKM_OK) status = write_batches(replay, staging, progress, context, error);
        if (status == TKM_OK) status = tkm_publish((tkm_publication){staging, path}, error);
        if (status != TKM_OK) tkm_path_remove(staging, NULL);
    }
    free(staging);
    free(path);
    return status;
}
