#include "generate/llama/architecture.h"

#include <float.h>
#include <math.h>

#define WAY_OUT "convert the model to GGUF, or run it with tokenmill.generate in Python"

/* llama.cpp ends the process at more layers than this. */
enum { MOST_LAYERS = 512, MOST_COUNT = 1 << 28 };

static const struct family {
    const char *model_type, *architecture;
    uint32_t head_size, window; /* transformers' defaults; 0 for none. */
} families[] = {{"gpt2", "gpt2"},
                {"llama", "llama"},
                {"mistral", "llama", .window = 4096},
                {"qwen2", "qwen2"},
                {"qwen3", "qwen3", .head_size = 128}};

typedef struct sizes {
    uint32_t vocabulary, context, width, inner_width, layers, heads;
} sizes;

static const json_t *setting(const json_t *object, const char *name) {
    const json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

static bool is_text(const json_t *value, const char *text) {
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

/* Both keep `*out` for a setting that is absent, unless it is 0. */
static tkm_status read_count(const json_t *object, const char *name, uint32_t most, uint32_t *out,
                             tkm_error *error) {
    json_int_t value = setting(object, name) ? json_integer_value(setting(object, name)) : *out;
    if (value < 1 || value > most)
        return tkm_fail(error, TKM_ERR_FORMAT, "\"%s\" must be a whole number from 1 to %u", name,
                        most);
    *out = (uint32_t)value;
    return TKM_OK;
}

static tkm_status read_real(const json_t *object, const char *name, double *out, tkm_error *error) {
    if (setting(object, name)) *out = json_number_value(setting(object, name));
    if (*out >= FLT_MIN && *out <= FLT_MAX) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT, "\"%s\" must be a number above 0", name);
}

static tkm_status refuse(const char *name, tkm_error *error) {
    return tkm_fail(error, TKM_ERR_UNSUPPORTED, "its \"%s\" is not supported here; " WAY_OUT, name);
}

static tkm_status read_gpt2(const json_t *config, sizes *size, tkm_gguf_writer *writer,
                            tkm_error *error) {
    const json_t *activation = setting(config, "activation_function");
    if (activation && !is_text(activation, "gelu_new") && !is_text(activation, "gelu_pytorch_tanh"))
        return refuse("activation_function", error);
    if (json_is_false(setting(config, "scale_attn_weights")))
        return refuse("scale_attn_weights", error);
    if (json_is_true(setting(config, "scale_attn_by_inverse_layer_idx")))
        return refuse("scale_attn_by_inverse_layer_idx", error);
    TKM_TRY(read_count(config, "n_positions", MOST_COUNT, &size->context, error));
    TKM_TRY(read_count(config, "n_embd", MOST_COUNT, &size->width, error));
    TKM_TRY(read_count(config, "n_layer", MOST_LAYERS, &size->layers, error));
    TKM_TRY(read_count(config, "n_head", size->width, &size->heads, error));
    if (size->width % size->heads != 0)
        return tkm_fail(error, TKM_ERR_FORMAT, "\"n_head\" must divide \"n_embd\"");
    size->inner_width = 4 * size->width;
    TKM_TRY(read_count(config, "n_inner", MOST_COUNT, &size->inner_width, error));
    double epsilon = 1e-5;
    TKM_TRY(read_real(config, "layer_norm_epsilon", &epsilon, error));
    return tkm_gguf_put_real(writer, "gpt2", "attention.layer_norm_epsilon", (float)epsilon, error);
}

/* Llama 3.1 slows the long waves by `factor`, keeps the short ones, and blends those between. */
static tkm_status read_llama3_rope(const json_t *rope, double base, double factor,
                                   tkm_architecture *out, tkm_error *error) {
    double fewest = 0, most = 0, length = 0;
    TKM_TRY(read_real(rope, "low_freq_factor", &fewest, error));
    TKM_TRY(read_real(rope, "high_freq_factor", &most, error));
    TKM_TRY(read_real(rope, "original_max_position_embeddings", &length, error));
    out->rope_divisor_count = out->head_size / 2;
    for (size_t i = 0; i < out->rope_divisor_count; i++) {
        double turns = length / (2 * M_PI) * pow(base, -2.0 * (double)i / out->head_size);
        double kept = turns <= fewest ? 0 : turns >= most ? 1 : (turns - fewest) / (most - fewest);
        out->rope_divisors[i] = (float)(1 / (kept + (1 - kept) / factor));
    }
    return TKM_OK;
}

static tkm_status read_rope(const json_t *config, tkm_architecture *out, tkm_gguf_writer *writer,
                            tkm_error *error) {
    const char *name = setting(config, "rope_scaling") ? "rope_scaling" : "rope_parameters";
    const json_t *rope = setting(config, name);
    double base = 10000, factor = 0;
    TKM_TRY(read_real(config, "rope_theta", &base, error));
    TKM_TRY(read_real(rope, "rope_theta", &base, error));
    TKM_TRY(tkm_gguf_put_real(writer, out->name, "rope.freq_base", (float)base, error));
    TKM_TRY(tkm_gguf_put_count(writer, out->name, "rope.dimension_count", out->head_size, error));
    const json_t *type = setting(rope, setting(rope, "rope_type") ? "rope_type" : "type");
    if (!type || is_text(type, "default")) return TKM_OK;
    bool is_llama3 = is_text(type, "llama3") && out->interleaves_heads;
    if (!is_llama3 && !is_text(type, "linear")) return refuse(name, error);
    TKM_TRY(read_real(rope, "factor", &factor, error));
    if (is_llama3) return read_llama3_rope(rope, base, factor, out, error);
    TKM_TRY(tkm_gguf_put_string(writer, out->name, "rope.scaling.type", "linear", error));
    return tkm_gguf_put_real(writer, out->name, "rope.scaling.factor", (float)factor, error);
}

/* Up to the size of a sliding window, attention is the same without one. */
static tkm_status stay_within_window(const json_t *config, const struct family *family, sizes *size,
                                     tkm_error *error) {
    bool may_slide = family->window || json_is_true(setting(config, "use_sliding_window"));
    if (!may_slide || json_is_null(json_object_get(config, "sliding_window"))) return TKM_OK;
    uint32_t window = family->window;
    TKM_TRY(read_count(config, "sliding_window", MOST_COUNT, &window, error));
    size->context = TKM_MIN(size->context, window);
    return TKM_OK;
}

static tkm_status read_llama(const json_t *config, const struct family *family, sizes *size,
                             tkm_architecture *out, tkm_gguf_writer *writer, tkm_error *error) {
    if (setting(config, "hidden_act") && !is_text(setting(config, "hidden_act"), "silu"))
        return refuse("hidden_act", error);
    TKM_TRY(read_count(config, "max_position_embeddings", MOST_COUNT, &size->context, error));
    TKM_TRY(stay_within_window(config, family, size, error));
    TKM_TRY(read_count(config, "hidden_size", MOST_COUNT, &size->width, error));
    TKM_TRY(read_count(config, "intermediate_size", MOST_COUNT, &size->inner_width, error));
    TKM_TRY(read_count(config, "num_hidden_layers", MOST_LAYERS, &size->layers, error));
    TKM_TRY(read_count(config, "num_attention_heads", size->width, &size->heads, error));
    uint32_t key_heads = size->heads;
    TKM_TRY(read_count(config, "num_key_value_heads", size->heads, &key_heads, error));
    out->head_size = family->head_size ? family->head_size : size->width / size->heads;
    TKM_TRY(read_count(config, "head_dim", TKM_MOST_HEAD_SIZE, &out->head_size, error));
    if (size->heads % key_heads != 0 || out->head_size % 2 != 0)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "\"num_key_value_heads\" must divide \"num_attention_heads\", and a "
                        "head's size must be even");
    double epsilon = 1e-6;
    TKM_TRY(read_real(config, "rms_norm_eps", &epsilon, error));
    const char *scope = out->name;
    TKM_TRY(tkm_gguf_put_real(writer, scope, "attention.layer_norm_rms_epsilon", (float)epsilon,
                              error));
    TKM_TRY(tkm_gguf_put_count(writer, scope, "attention.head_count_kv", key_heads, error));
    TKM_TRY(tkm_gguf_put_count(writer, scope, "attention.key_length", out->head_size, error));
    TKM_TRY(tkm_gguf_put_count(writer, scope, "attention.value_length", out->head_size, error));
    return read_rope(config, out, writer, error);
}

static tkm_status put_sizes(const sizes *size, const char *scope, tkm_gguf_writer *writer,
                            tkm_error *error) {
    TKM_TRY(tkm_gguf_put_string(writer, "general", "architecture", scope, error));
    TKM_TRY(tkm_gguf_put_string(writer, "tokenizer", "ggml.model", "none", error));
    TKM_TRY(tkm_gguf_put_count(writer, scope, "vocab_size", size->vocabulary, error));
    TKM_TRY(tkm_gguf_put_count(writer, scope, "context_length", size->context, error));
    TKM_TRY(tkm_gguf_put_count(writer, scope, "embedding_length", size->width, error));
    TKM_TRY(tkm_gguf_put_count(writer, scope, "feed_forward_length", size->inner_width, error));
    TKM_TRY(tkm_gguf_put_count(writer, scope, "block_count", size->layers, error));
    return tkm_gguf_put_count(writer, scope, "attention.head_count", size->heads, error);
}

tkm_status tkm_architecture_read(const json_t *config, tkm_architecture *out,
                                 tkm_gguf_writer *writer, tkm_error *error) {
    const json_t *type = setting(config, "model_type");
    const struct family *family = NULL;
    for (size_t i = 0; i < TKM_COUNT(families); i++) {
        if (is_text(type, families[i].model_type)) family = &families[i];
    }
    if (!family)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "the model type is '%.60s', and only gpt2, llama, mistral, qwen2 and qwen3 "
                        "run from a checkpoint; " WAY_OUT,
                        json_is_string(type) ? json_string_value(type) : "");
    if (setting(config, "quantization_config")) return refuse("quantization_config", error);
    *out = (tkm_architecture){family->architecture, .is_gpt2 = is_text(type, "gpt2"),
                              .interleaves_heads = strcmp(family->architecture, "llama") == 0};
    const json_t *ties = setting(config, "tie_word_embeddings");
    out->ties_embeddings = ties ? json_is_true(ties) : out->is_gpt2;
    sizes size = {0};
    TKM_TRY(read_count(config, "vocab_size", MOST_COUNT, &size.vocabulary, error));
    TKM_TRY(out->is_gpt2 ? read_gpt2(config, &size, writer, error)
                         : read_llama(config, family, &size, out, writer, error));
    return put_sizes(&size, out->name, writer, error);
}
