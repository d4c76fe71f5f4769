#include "store/weights.h"

#include <stdlib.h>

#include "base/json_out.h"
#include "base/options.h"
#include "store/safetensors.h"
#include "store/torch_weights.h"

static tkm_status add_tensors(tkm_weights *weights, const tkm_tensor *tensors, size_t count,
                              tkm_error *error) {
    for (size_t i = 0; i < count; i++) TKM_TRY(TKM_PUSH(&weights->tensors, error, tensors[i]));
    return TKM_OK;
}

static tkm_status add_gguf(tkm_weights *weights, const char *name, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(&weights->gguf_parts, 1, error));
    tkm_gguf *part = &weights->gguf_parts.data[weights->gguf_parts.size];
    TKM_TRY(tkm_gguf_open(part, weights->store, name, error));
    weights->gguf_parts.size++;
    int64_t parts = 1;
    tkm_status status = tkm_gguf_integer(part, "split.count", &parts, error);
    if (status == TKM_OK && parts > (int64_t)weights->checkpoint.files.size)
        status = tkm_fail(error, TKM_ERR_NOT_FOUND,
                          "is one part of a split model; name the folder that holds them all");
    if (status == TKM_OK) return add_tensors(weights, part->tensors, part->tensor_count, error);
    tkm_store_blame(weights->store, name, error);
    return status;
}

static tkm_status add_safetensors(tkm_weights *weights, tkm_bytes file, tkm_error *error) {
    tkm_members metadata;
    TKM_TRY(tkm_safetensors_read(file, &weights->arena, &weights->tensors, &metadata, error));
    return TKM_PUSH(&weights->metadata, error, metadata);
}

static tkm_status add_pytorch(tkm_weights *weights, tkm_bytes file, tkm_error *error) {
    tkm_tensor *tensors;
    size_t count;
    TKM_TRY(tkm_torch_weights_read(file, &weights->arena, &tensors, &count, error));
    return add_tensors(weights, tensors, count, error);
}

static tkm_status add_file(tkm_weights *weights, const char *name, tkm_error *error) {
    tkm_checkpoint_format format = weights->checkpoint.format;
    if (format == TKM_CHECKPOINT_GGUF) return add_gguf(weights, name, error);
    tkm_bytes file;
    TKM_TRY(tkm_store_read(weights->store, name, &file, error));
    tkm_status status = format == TKM_CHECKPOINT_SAFETENSORS ? add_safetensors(weights, file, error)
                                                             : add_pytorch(weights, file, error);
    if (status != TKM_OK) tkm_store_blame(weights->store, name, error);
    return status;
}

static tkm_status sort_and_check(tkm_weights *weights, tkm_error *error) {
    const tkm_checkpoint *checkpoint = &weights->checkpoint;
    const char *repeated =
        tkm_sort_by_name(weights->tensors.data, weights->tensors.size, sizeof(tkm_tensor));
    if (repeated) return tkm_fail(error, TKM_ERR_FORMAT, "the tensor '%s' occurs twice", repeated);
    for (size_t i = 0; i < checkpoint->tensors.size; i++) {
        const char *name = checkpoint->tensors.data[i].name;
        if (!tkm_weights_find(weights, name))
            return tkm_fail(error, TKM_ERR_FORMAT,
                            "lists the tensor '%s', which no shard holds; are the files from "
                            "different versions?",
                            name);
    }
    return TKM_OK;
}

static tkm_status load(tkm_weights *weights, const tkm_weights_options *options, tkm_error *error) {
    const tkm_store *store = weights->store;
    tkm_checkpoint *checkpoint = &weights->checkpoint;
    TKM_TRY(tkm_checkpoint_find(checkpoint, store, options->variant, options->adapter, error));
    if (!checkpoint->format)
        return tkm_checkpoint_explain_absence(store, options->variant, options->adapter, error);
    TKM_TRY(tkm_checkpoint_check_whole(checkpoint, store, error));
    for (size_t i = 0; i < checkpoint->files.size; i++)
        TKM_TRY(add_file(weights, checkpoint->files.data[i], error));
    tkm_status status = sort_and_check(weights, error);
    if (status != TKM_OK)
        tkm_store_blame(store, checkpoint->index ? checkpoint->index : checkpoint->files.data[0],
                        error);
    return status;
}

tkm_status tkm_weights_open(const tkm_store *store, const tkm_weights_options *options,
                            tkm_weights **out, tkm_error *error) {
    *out = NULL;
    tkm_weights_options ours;
    TKM_TRY(tkm_options_copy(&ours, sizeof ours, options, error));
    tkm_weights *weights = calloc(1, sizeof *weights);
    if (!weights) return tkm_fail_memory(error);
    weights->store = tkm_store_retain(store);
    tkm_status status = load(weights, &ours, error);
    if (status == TKM_OK)
        *out = weights;
    else
        tkm_weights_free(weights);
    return status;
}

void tkm_weights_free(tkm_weights *weights) {
    if (!weights) return;
    for (size_t i = 0; i < weights->gguf_parts.size; i++)
        tkm_gguf_close(&weights->gguf_parts.data[i]);
    free(weights->gguf_parts.data);
    free(weights->metadata.data);
    free(weights->tensors.data);
    tkm_checkpoint_free(&weights->checkpoint);
    tkm_arena_free(&weights->arena);
    tkm_store_free(weights->store);
    free(weights);
}

const char *tkm_weights_format(const tkm_weights *weights) {
    static const char *const names[] = {[TKM_CHECKPOINT_SAFETENSORS] = "safetensors",
                                        [TKM_CHECKPOINT_PYTORCH] = "pytorch",
                                        [TKM_CHECKPOINT_GGUF] = "gguf"};
    return names[weights->checkpoint.format];
}

size_t tkm_weights_count(const tkm_weights *weights) {
    return weights->tensors.size;
}

const tkm_tensor *tkm_weights_at(const tkm_weights *weights, size_t index) {
    return index < weights->tensors.size ? &weights->tensors.data[index] : NULL;
}

const tkm_tensor *tkm_weights_find(const tkm_weights *weights, const char *name) {
    return tkm_find_by_name(weights->tensors.data, weights->tensors.size, sizeof(tkm_tensor), name);
}

tkm_status tkm_weights_metadata(const tkm_weights *weights, tkm_buffer *json, tkm_error *error) {
    json_t *merged = json_object();
    tkm_status status = TKM_OK;
    for (size_t file = 0; file < weights->metadata.size; file++) {
        const tkm_members *members = &weights->metadata.data[file];
        for (size_t i = 0; i < members->size && status == TKM_OK; i++)
            status = tkm_value_put(merged, members->data[i].name, members->data[i].content, error);
    }
    return tkm_json_emit(status, merged, json, error);
}
