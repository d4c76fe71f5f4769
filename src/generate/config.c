/* generation_config.json, or the config.json of a model that has none. */
#include <stdlib.h>

#include "store/json_tree.h"
#include "store/members.h"
#include "tokenmill/generate.h"

typedef struct owned_config {
    tkm_generation_config view; /* First, so that a pointer to it is one to the whole. */
    tkm_generate_options options;
    tkm_sampling sampling;
    tkm_arena arena;
} owned_config;

typedef struct reader {
    owned_config *config;
    tkm_members members;
    json_t *value; /* Of the member that was looked up last; NULL if it is absent or null. */
    const char *name;
    bool lacks_memory;
} reader;

/* Settings that change the output of transformers, vLLM or llama.cpp and that we lack, each with
 * the value that changes nothing. */
static const struct {
    const char *name;
    double neutral;
    bool needs_sampling;
} unfollowed[] = {{"num_beams", 1},
                  {"num_return_sequences", 1},
                  {"min_length", 0},
                  {"max_time", -1},
                  {"no_repeat_ngram_size", 0},
                  {"encoder_no_repeat_ngram_size", 0},
                  {"encoder_repetition_penalty", 1},
                  {"bad_words_ids", -1},
                  {"sequence_bias", -1},
                  {"forced_bos_token_id", -1},
                  {"forced_eos_token_id", -1},
                  {"exponential_decay_length_penalty", -1},
                  {"guidance_scale", 1},
                  {"penalty_alpha", 0},
                  {"dola_layers", -1},
                  {"token_healing", 0},
                  {"remove_invalid_values", 0},
                  {"watermarking_config", -1},
                  {"force_words_ids", -1},
                  {"constraints", -1},
                  {"forced_decoder_ids", -1},
                  {"return_timestamps", 0},
                  {"no_speech_threshold", -1},
                  {"logprob_threshold", 1},
                  {"compression_ratio_threshold", -1},
                  {"presence_penalty", 0},
                  {"frequency_penalty", 0},
                  {"penalty_last_n", -1},
                  {"sequence", -1, true},
                  {"xtc_probability", 0, true},
                  {"mirostat", 0, true},
                  {"typical_p", 1, true},
                  {"top_h", -1, true},
                  {"epsilon_cutoff", 0, true},
                  {"eta_cutoff", 0, true}};

static bool look_up(reader *self, const char *name) {
    tkm_bytes text = tkm_members_get(&self->members, name);
    json_decref(self->value);
    self->name = name;
    self->value = NULL;
    if (text.size == 0 || tkm_bytes_is(text, "null")) return false;
    /* NaN leaves NULL and a huge number null, which no setting takes. */
    self->lacks_memory |= tkm_json_parse(text, &self->value, NULL) == TKM_ERR_MEMORY;
    return true;
}

static tkm_status fail_value(const reader *self, const char *expected, tkm_error *error) {
    return tkm_fail(error, TKM_ERR_FORMAT, "\"%s\" must be %s", self->name, expected);
}

static tkm_status read_real(reader *self, const char *name, double *out, tkm_error *error) {
    if (!look_up(self, name)) return TKM_OK;
    if (!json_is_number(self->value)) return fail_value(self, "a number", error);
    *out = json_number_value(self->value);
    return TKM_OK;
}

static tkm_status read_count(reader *self, const char *name, size_t *out, tkm_error *error) {
    if (!look_up(self, name)) return TKM_OK;
    if (!json_is_integer(self->value)) return fail_value(self, "a whole number", error);
    /* Files written for vLLM say -1 for no top-k. */
    *out = (size_t)TKM_MAX(json_integer_value(self->value), 0);
    return TKM_OK;
}

/* A value that is no list counts as a list of itself. */
static size_t item_count(const json_t *value) {
    return json_is_array(value) ? json_array_size(value) : 1;
}

static const json_t *item_at(const json_t *value, size_t index) {
    return json_is_array(value) ? json_array_get(value, index) : value;
}

static tkm_status read_ids(reader *self, const char *name, const uint32_t **out, size_t *count,
                           tkm_error *error) {
    if (!look_up(self, name)) return TKM_OK;
    uint32_t *ids = tkm_arena_alloc(&self->config->arena, item_count(self->value), sizeof *ids);
    if (!ids) return tkm_fail_memory(error);
    for (size_t i = 0; i < item_count(self->value); i++) {
        const json_t *item = item_at(self->value, i);
        if (!json_is_integer(item)) return fail_value(self, "an id or a list of ids", error);
        json_int_t id = json_integer_value(item);
        if (id >= 0 && id < TKM_NO_ID) ids[(*count)++] = (uint32_t)id;
    }
    *out = ids;
    return TKM_OK;
}

static tkm_status read_end_strings(reader *self, tkm_error *error) {
    if (!look_up(self, "stop_strings")) return TKM_OK;
    tkm_arena *arena = &self->config->arena;
    size_t count = item_count(self->value);
    tkm_bytes *strings = tkm_arena_alloc(arena, count, sizeof *strings);
    if (!strings) return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        const json_t *item = item_at(self->value, i);
        if (!json_is_string(item)) return fail_value(self, "a string or a list of strings", error);
        strings[i] = (tkm_bytes){json_string_value(item), json_string_length(item)};
        strings[i].data = tkm_arena_copy(arena, strings[i]);
        if (!strings[i].data) return tkm_fail_memory(error);
    }
    self->config->options.end_strings = strings;
    self->config->options.end_string_count = count;
    return TKM_OK;
}

static tkm_status read_sampling(reader *self, tkm_sampling *sampling, tkm_error *error) {
    if (look_up(self, "do_sample") && !json_is_boolean(self->value))
        return fail_value(self, "true or false", error);
    sampling->greedy = !json_is_true(self->value);
    sampling->top_k = 50;
    TKM_TRY(read_real(self, "temperature", &sampling->temperature, error));
    TKM_TRY(read_count(self, "top_k", &sampling->top_k, error));
    TKM_TRY(read_real(self, "top_p", &sampling->top_p, error));
    TKM_TRY(read_real(self, "min_p", &sampling->min_p, error));
    TKM_TRY(read_real(self, "repetition_penalty", &sampling->repetition_penalty, error));
    return read_ids(self, "suppress_tokens", &sampling->suppressed, &sampling->suppressed_count,
                    error);
}

static tkm_status read_all(reader *self, tkm_bytes json, tkm_error *error) {
    owned_config *result = self->config;
    tkm_generate_options *options = &result->options;
    TKM_TRY(tkm_members_parse(json, &result->arena, &self->members, error));
    TKM_TRY(read_sampling(self, &result->sampling, error));
    TKM_TRY(read_count(self, "max_length", &options->max_length, error));
    if (options->max_length > 0) options->max_new_tokens = TKM_UP_TO_MAX_LENGTH;
    TKM_TRY(read_count(self, "max_new_tokens", &options->max_new_tokens, error));
    TKM_TRY(read_count(self, "min_new_tokens", &options->min_new_tokens, error));
    TKM_TRY(read_ids(self, "eos_token_id", &options->eos_ids, &options->eos_count, error));
    TKM_TRY(read_ids(self, "begin_suppress_tokens", &options->suppressed_first,
                     &options->suppressed_first_count, error));
    const uint32_t *start = NULL;
    size_t start_count = 0;
    TKM_TRY(read_ids(self, "decoder_start_token_id", &start, &start_count, error));
    result->view.decoder_start_id = start_count > 0 ? start[0] : TKM_NO_ID;
    return read_end_strings(self, error);
}

static void warn_of_unfollowed(reader *self, tkm_warning_fn warn, void *context) {
    for (size_t i = 0; i < TKM_COUNT(unfollowed); i++) {
        if (!look_up(self, unfollowed[i].name) || json_is_false(self->value)) continue;
        if (json_is_number(self->value) && json_number_value(self->value) == unfollowed[i].neutral)
            continue;
        tkm_warn(warn, context,
                 "the model's generation settings have \"%s\", which is not supported; the output "
                 "may differ from that of other programs%s",
                 unfollowed[i].name, unfollowed[i].needs_sampling ? " when tokens are drawn" : "");
    }
}

tkm_status tkm_generation_config_parse(tkm_bytes json, tkm_warning_fn warn, void *context,
                                       tkm_generation_config **out, tkm_error *error) {
    *out = NULL;
    owned_config *result = malloc(sizeof *result);
    if (!result) return tkm_fail_memory(error);
    *result = (owned_config){
        {&result->options, &result->sampling}, TKM_GENERATE_OPTIONS_INIT, TKM_SAMPLING_INIT};
    result->options.sampling = &result->sampling;
    reader self = {result};
    tkm_status status = read_all(&self, json, error);
    if (status == TKM_OK) warn_of_unfollowed(&self, warn, context);
    json_decref(self.value);
    if (self.lacks_memory) status = tkm_fail_memory(error);
    if (status == TKM_OK)
        *out = &result->view;
    else
        tkm_generation_config_free(&result->view);
    return status;
}

void tkm_generation_config_free(tkm_generation_config *config) {
    owned_config *whole = (owned_config *)config;
    if (!whole) return;
    tkm_arena_free(&whole->arena);
    free(whole);
}
