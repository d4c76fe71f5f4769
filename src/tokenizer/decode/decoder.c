#include "tokenizer/decode/decoder.h"

#include <stdlib.h>

#include "unicode/utf8.h"

/* Real decoders have up to four. */
#define MAX_STEPS 32
#define MAX_GROWTH 4096

static tkm_bytes string_field(const json_t *json, const char *key) {
    const json_t *value = json_object_get(json, key);
    return (tkm_bytes){json_string_value(value), json_string_length(value)};
}

static tkm_status read_string(const json_t *json, const char *key, tkm_bytes *out,
                              tkm_error *error) {
    *out = string_field(json, key);
    return out->data ? TKM_OK : tkm_fail(error, TKM_ERR_FORMAT, "\"%s\" must be a string", key);
}

static tkm_status read_marker(const json_t *json, const char *key, tkm_bytes *out,
                              tkm_error *error) {
    TKM_TRY(read_string(json, key, out, error));
    return out->size ? TKM_OK : tkm_fail(error, TKM_ERR_UNSUPPORTED, "\"%s\" is empty", key);
}

static tkm_status read_character(const json_t *json, const char *key, tkm_bytes *out,
                                 tkm_error *error) {
    *out = string_field(json, key);
    if (out->size > 0 && tkm_utf8_size(out->data[0]) == out->size) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT, "\"%s\" must be one character", key);
}

static tkm_status read_count(const json_t *json, const char *key, size_t *out, tkm_error *error) {
    const json_t *value = json_object_get(json, key);
    *out = (size_t)json_integer_value(value);
    if (json_is_integer(value) && json_integer_value(value) >= 0) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT, "\"%s\" must be a whole number", key);
}

static tkm_status read_cleanup(const json_t *json, tkm_decode_step *step, tkm_error *error) {
    const json_t *value = json_object_get(json, "cleanup");
    step->cleans_up = json_is_true(value);
    if (json_is_boolean(value)) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT, "\"cleanup\" must be true or false");
}

static tkm_status read_metaspace(const json_t *json, tkm_decode_step *step, tkm_error *error) {
    tkm_bytes scheme = string_field(json, "prepend_scheme");
    step->drops_first =
        !tkm_bytes_is(scheme, "never") && !json_is_false(json_object_get(json, "add_prefix_space"));
    if (scheme.data && step->drops_first && !tkm_bytes_is(scheme, "always") &&
        !tkm_bytes_is(scheme, "first"))
        return tkm_fail(error, TKM_ERR_FORMAT, "\"prepend_scheme\" must be always, first or never");
    return read_character(json, "replacement", &step->marker, error);
}

static tkm_status read_replace(const json_t *json, tkm_decode_step *step, tkm_error *error) {
    const json_t *pattern = json_object_get(json, "pattern");
    TKM_TRY(read_string(json, "content", &step->replacement, error));
    step->marker = string_field(pattern, "String");
    return step->marker.size ? TKM_OK : tkm_pattern_create(pattern, &step->pattern, error);
}

static tkm_status read_fields(const json_t *json, tkm_decode_step *step, tkm_error *error) {
    switch (step->kind) {
    case TKM_STEP_REPLACE: return read_replace(json, step, error);
    case TKM_STEP_METASPACE: return read_metaspace(json, step, error);
    case TKM_STEP_BPE: return read_marker(json, "suffix", &step->marker, error);
    case TKM_STEP_STRIP:
        TKM_TRY(read_count(json, "start", &step->start, error));
        TKM_TRY(read_count(json, "stop", &step->stop, error));
        return read_character(json, "content", &step->marker, error);
    case TKM_STEP_WORDPIECE:
        TKM_TRY(read_string(json, "prefix", &step->marker, error));
        return read_cleanup(json, step, error);
    case TKM_STEP_CTC:
        TKM_TRY(read_marker(json, "pad_token", &step->marker, error));
        TKM_TRY(read_marker(json, "word_delimiter_token", &step->replacement, error));
        return read_cleanup(json, step, error);
    default: return TKM_OK;
    }
}

/* A bound on how many times as long the steps can make a text. A regex may match before each byte.
 */
static double growth_of(const tkm_decoder *decoder) {
    double growth = 1;
    for (size_t i = 0; i < decoder->steps.size; i++) {
        const tkm_decode_step *step = &decoder->steps.data[i];
        double written = (double)step->replacement.size;
        if (step->kind == TKM_STEP_REPLACE)
            growth *= step->pattern ? 1 + written : TKM_MAX(1, written / (double)step->marker.size);
    }
    return growth;
}

static tkm_status add_step(tkm_decoder *decoder, tkm_step_kind kind, const json_t *json,
                           tkm_error *error) {
    if (decoder->steps.size == MAX_STEPS)
        return tkm_fail(error, TKM_ERR_LIMIT, "there are more than %d steps", MAX_STEPS);
    TKM_TRY(TKM_PUSH(&decoder->steps, error, (tkm_decode_step){.kind = kind}));
    TKM_TRY(read_fields(json, &decoder->steps.data[decoder->steps.size - 1], error));
    if (growth_of(decoder) <= MAX_GROWTH) return TKM_OK;
    return tkm_fail(error, TKM_ERR_LIMIT, "the steps can make a text more than %d times as long",
                    MAX_GROWTH);
}

/* Jansson's limit on nesting bounds the recursion. */
static tkm_status read_steps(tkm_decoder *decoder, const json_t *json, tkm_error *error) {
    static const char *const types[] = {[TKM_STEP_REPLACE] = "Replace",
                                        [TKM_STEP_STRIP] = "Strip",
                                        [TKM_STEP_WORDPIECE] = "WordPiece",
                                        [TKM_STEP_METASPACE] = "Metaspace",
                                        [TKM_STEP_BPE] = "BPEDecoder",
                                        [TKM_STEP_CTC] = "CTC",
                                        [TKM_STEP_BYTE_LEVEL] = "ByteLevel",
                                        [TKM_STEP_BYTE_FALLBACK] = "ByteFallback",
                                        [TKM_STEP_FUSE] = "Fuse"};
    tkm_bytes type;
    TKM_TRY(read_string(json, "type", &type, error));
    for (size_t kind = TKM_STEP_REPLACE; kind < TKM_COUNT(types); kind++) {
        if (!tkm_bytes_is(type, types[kind])) continue;
        tkm_status status = add_step(decoder, (tkm_step_kind)kind, json, error);
        if (status != TKM_OK) tkm_error_prefix(error, "%s", types[kind]);
        return status;
    }
    if (!tkm_bytes_is(type, "Sequence"))
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "the type \"%.*s\" is unknown", TKM_SHOW(type));
    const json_t *steps = json_object_get(json, "decoders");
    if (!json_is_array(steps))
        return tkm_fail(error, TKM_ERR_FORMAT, "Sequence needs a list \"decoders\"");
    for (size_t i = 0; i < json_array_size(steps); i++)
        TKM_TRY(read_steps(decoder, json_array_get(steps, i), error));
    return TKM_OK;
}

/* Moves `*at` past the step there if it is of that kind. */
static bool take_step(const tkm_decoder *decoder, size_t *at, tkm_step_kind kind) {
    bool found = *at < decoder->steps.size && decoder->steps.data[*at].kind == kind;
    *at += found;
    return found;
}

static void find_shape(tkm_decoder *decoder) {
    const tkm_decode_step *steps = decoder->steps.data;
    size_t count = decoder->steps.size;
    size_t at = 0;
    /* CTC drops tokens, so no step after it can know a token's place in advance. */
    decoder->drops_repeats = take_step(decoder, &at, TKM_STEP_CTC);
    if (!decoder->drops_repeats) {
        for (; at < count && steps[at].kind <= TKM_STEP_BPE; at++)
            decoder->treats_last_apart |= steps[at].kind == TKM_STEP_BPE;
        decoder->gives_bytes = take_step(decoder, &at, TKM_STEP_BYTE_LEVEL);
    }
    decoder->token_steps = at;
    if (!decoder->drops_repeats && !decoder->gives_bytes)
        decoder->has_byte_fallback = take_step(decoder, &at, TKM_STEP_BYTE_FALLBACK);
    bool is_joined = decoder->gives_bytes || take_step(decoder, &at, TKM_STEP_FUSE);
    decoder->first_text_step = at;
    for (; is_joined && at < count; at++) {
        tkm_step_kind kind = steps[at].kind;
        bool is_simple_replace = kind == TKM_STEP_REPLACE && !steps[at].pattern;
        if (kind != TKM_STEP_FUSE && kind != TKM_STEP_STRIP && !is_simple_replace) break;
    }
    decoder->is_incremental = at == count;
}

tkm_status tkm_decoder_init(tkm_decoder *decoder, const json_t *json, tkm_error *error) {
    tkm_status status =
        json ? read_steps(decoder, json, error) : add_step(decoder, TKM_STEP_SPACES, NULL, error);
    if (status == TKM_OK) {
        find_shape(decoder);
    } else {
        tkm_error_prefix(error, "decoder");
    }
    return status;
}

void tkm_decoder_free(tkm_decoder *decoder) {
    for (size_t i = 0; i < decoder->steps.size; i++)
        tkm_pattern_free(decoder->steps.data[i].pattern);
    free(decoder->steps.data);
}

bool tkm_can_clean_up(const tkm_blueprint *blueprint) {
    const char *insists = "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output";
    return blueprint->model.kind != TKM_MODEL_BPE ||
           json_is_true(json_object_get(blueprint->config, insists));
}
