#include "generate/llama/checkpoint.h"

#include <stdio.h>

#include "generate/llama/architecture.h"
#include "store/json_tree.h"
#include "store/store.h"

enum {
    TRANSPOSED = 1, /* GPT-2's Conv1D keeps its matrix the other way round. */
    ROTATED = 2,    /* Its output gets rotary positions. */
    WIDENED = 4     /* llama.cpp takes it only as F32, as it does all vectors. */
};

/* A module's name in transformers and in llama.cpp; a # stands for the layer. */
static const struct module {
    const char *from, *to;
    unsigned traits;
} modules[] = {
    {"lm_head", "output"},
    {"wte", "token_embd"},
    {"wpe", "position_embd", WIDENED},
    {"ln_f", "output_norm"},
    {"h.#.ln_1", "attn_norm"},
    {"h.#.attn.c_attn", "attn_qkv", TRANSPOSED},
    {"h.#.attn.c_proj", "attn_output", TRANSPOSED},
    {"h.#.ln_2", "ffn_norm"},
    {"h.#.mlp.c_fc", "ffn_up", TRANSPOSED},
    {"h.#.mlp.c_proj", "ffn_down", TRANSPOSED},
    {"embed_tokens", "token_embd"},
    {"norm", "output_norm"},
    {"layers.#.input_layernorm", "attn_norm"},
    {"layers.#.self_attn.q_proj", "attn_q", ROTATED},
    {"layers.#.self_attn.k_proj", "attn_k", ROTATED},
    {"layers.#.self_attn.v_proj", "attn_v"},
    {"layers.#.self_attn.q_norm", "attn_q_norm"},
    {"layers.#.self_attn.k_norm", "attn_k_norm"},
    {"layers.#.self_attn.o_proj", "attn_output"},
    {"layers.#.post_attention_layernorm", "ffn_norm"},
    {"layers.#.mlp.gate_proj", "ffn_gate"},
    {"layers.#.mlp.up_proj", "ffn_up"},
    {"layers.#.mlp.down_proj", "ffn_down"},
};

/* Older checkpoints hold these tables, which are no weights. */
static const char *const derived[] = {".attn.bias", ".attn.masked_bias", "rotary_emb.inv_freq"};

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

/* If `name` is the module's weight or bias, writes llama.cpp's name for it. */
static bool rename_for(const struct module *module, const char *name, char *out, size_t size) {
    tkm_bytes layer = {0};
    for (const char *pattern = module->from; *pattern; pattern++) {
        if (*pattern == '#') {
            layer = (tkm_bytes){name, strspn(name, "0123456789")};
            name += layer.size;
        } else if (*name++ != *pattern) {
            return false;
        }
    }
    if (strcmp(name, ".weight") != 0 && strcmp(name, ".bias") != 0) return false;
    int length = layer.data
                     ? snprintf(out, size, "blk.%.*s.%s%s", TKM_SHOW(layer), module->to, name)
                     : snprintf(out, size, "%s%s", module->to, name);
    return (size_t)length < size;
}

static tkm_status view_of(const tkm_tensor *tensor, unsigned traits, const tkm_architecture *model,
                          tkm_gguf_view *out, tkm_error *error) {
    if (tensor->type != TKM_TENSOR_F32 && tensor->type != TKM_TENSOR_F16 &&
        tensor->type != TKM_TENSOR_BF16)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "is %s; save the model as F32, F16 or BF16",
                        tkm_tensor_type_name(tensor->type));
    size_t group = traits & ROTATED && model->interleaves_heads ? model->head_size : 0;
    /* The last test refuses a view that repeats its elements, and could be of any size. */
    if (tensor->rank < 1 || tensor->rank > 2 || tensor->size == 0 ||
        (group > 0 && tensor->shape[0] % group != 0) || tkm_tensor_elements(tensor) > tensor->size)
        return tkm_fail(error, TKM_ERR_FORMAT, "has a shape that does not fit config.json");
    size_t last = tensor->rank - 1;
    size_t strides[2] = {last ? tensor->shape[1] : 1, 1};
    for (size_t i = 0; tensor->strides && i <= last; i++) strides[i] = tensor->strides[i];
    size_t column_axis = traits & TRANSPOSED ? 0 : last;
    *out = (tkm_gguf_view){tensor->data,
                           tensor->type,
                           .is_vector = last == 0,
                           .is_widened = last == 0 || traits & WIDENED,
                           .rows = last ? tensor->shape[1 - column_axis] : 1,
                           .columns = tensor->shape[column_axis],
                           .row_stride = strides[1 - column_axis],
                           .column_stride = strides[column_axis],
                           .group = group};
    return TKM_OK;
}

static tkm_status put_tensor(const tkm_tensor *tensor, const tkm_architecture *model,
                             tkm_gguf_writer *writer, tkm_error *error) {
    const char *name = after(tensor->name, model->is_gpt2 ? "transformer." : "model.");
    for (size_t i = 0; i < TKM_COUNT(derived); i++) {
        if (tkm_bytes_ends_with(tkm_bytes_of(name), tkm_bytes_of(derived[i]))) return TKM_OK;
    }
    for (size_t i = 0; i < TKM_COUNT(modules); i++) {
        char renamed[64];
        if (!rename_for(&modules[i], name, renamed, sizeof renamed)) continue;
        tkm_gguf_view view;
        TKM_TRY(view_of(tensor, modules[i].traits, model, &view, error));
        return tkm_gguf_put_tensor(writer, renamed, view, error);
    }
    return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                    "is no part of a plain %s language model; run it with tokenmill.generate in "
                    "Python",
                    model->name);
}

static tkm_status put_tensors(const tkm_weights *weights, const tkm_architecture *model,
                              tkm_gguf_writer *writer, tkm_error *error) {
    /* llama.cpp would take the embeddings in its place. */
    if (!model->ties_embeddings && !tkm_weights_find(weights, "lm_head.weight"))
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "has no lm_head.weight; save the model with AutoModelForCausalLM");
    for (size_t i = 0; i < tkm_weights_count(weights); i++) {
        const tkm_tensor *tensor = tkm_weights_at(weights, i);
        tkm_status status = put_tensor(tensor, model, writer, error);
        if (status == TKM_OK) continue;
        tkm_error_prefix(error, "tensor %.120s", tensor->name);
        return status;
    }
    if (model->rope_divisor_count == 0) return TKM_OK;
    tkm_gguf_view divisors = {
        (const char *)model->rope_divisors,   TKM_TENSOR_F32,    .is_vector = true, .rows = 1,
        .columns = model->rope_divisor_count, .column_stride = 1};
    return tkm_gguf_put_tensor(writer, "rope_freqs.weight", divisors, error);
}

static tkm_status read_config(const tkm_store *store, tkm_architecture *model,
                              tkm_gguf_writer *writer, tkm_error *error) {
    tkm_buffer text = {0};
    json_t *config = NULL;
    tkm_status status = tkm_model_config(store, TKM_CONFIG_MODEL, &text, error);
    if (status == TKM_OK) {
        status = tkm_json_parse(tkm_buffer_bytes(&text), &config, error);
        if (status == TKM_OK) status = tkm_architecture_read(config, model, writer, error);
        if (status != TKM_OK) tkm_store_blame(store, "config.json", error);
    }
    json_decref(config);
    tkm_buffer_free(&text);
    return status;
}

tkm_status tkm_checkpoint_to_gguf(const tkm_store *store, const tkm_weights *weights,
                                  const tkm_file *file, tkm_error *error) {
    if (tkm_store_has(store, "adapter_config.json"))
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "%s: has an adapter, which would be left out; merge it into the weights",
                        tkm_store_label(store));
    tkm_architecture model;
    tkm_gguf_writer writer = {0};
    tkm_status status = read_config(store, &model, &writer, error);
    if (status == TKM_OK) {
        status = put_tensors(weights, &model, &writer, error);
        if (status == TKM_OK) status = tkm_gguf_write(&writer, file, error);
        if (status != TKM_OK) tkm_error_prefix(error, "%s", tkm_store_label(store));
    }
    tkm_gguf_writer_free(&writer);
    return status;
}
