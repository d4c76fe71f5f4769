#include "generate/request.h"

#include "base/options.h"
#include "unicode/utf8.h"

#define KNOWN_FLAGS ((size_t)TKM_GENERATE_KEEP_SPECIAL * 2 - 1)

static tkm_status take_options(tkm_request *request, const tkm_generate_options *given,
                               size_t prompt_count, tkm_error *error) {
    static const tkm_generate_options defaults = TKM_GENERATE_OPTIONS_INIT;
    tkm_generate_options *options = &request->options;
    TKM_TRY(tkm_options_copy(options, sizeof *options, given ? given : &defaults, error));
    if (options->flags & ~KNOWN_FLAGS)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "a flag is newer than libtokenmill %s; upgrade the library", tkm_version());
    if (options->seed_count > 1 && options->seed_count != prompt_count)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "there are %zu seeds for %zu prompts; give one, or one for each",
                        options->seed_count, prompt_count);
    for (size_t i = 0; i < options->end_string_count; i++) {
        tkm_bytes string = options->end_strings[i];
        if (string.size == 0 || tkm_utf8_valid_prefix(TKM_ISA_SCALAR, string) < string.size)
            return tkm_fail(error, TKM_ERR_ARGUMENT, "end string %zu of %zu is %s", i + 1,
                            options->end_string_count, string.size ? "not valid UTF-8" : "empty");
    }
    request->ends = (tkm_end_strings){options->end_strings, options->end_string_count,
                                      options->flags & TKM_GENERATE_KEEP_END_STRING};
    options->top_logprobs = TKM_MIN(options->top_logprobs, request->backend.vocab_size);
    if (options->top_logprobs > 0 ||
        options->flags & (TKM_GENERATE_PROMPT_LOGPROBS | TKM_GENERATE_DISTRIBUTIONS))
        options->flags |= TKM_GENERATE_LOGPROBS;
    if (options->batch_size == 0 || options->batch_size > prompt_count)
        options->batch_size = prompt_count;
    return TKM_OK;
}

static tkm_status list_bans(tkm_request *request, tkm_error *error) {
    const tkm_generate_options *options = &request->options;
    uint32_t own = tkm_tokenizer_role_id(request->tokenizer, "eos_token");
    request->eos_count = options->eos_ids ? options->eos_count : own != TKM_NO_ID;
    TKM_TRY(tkm_ids_append(&request->banned, options->eos_ids ? options->eos_ids : &own,
                           request->eos_count, error));
    return tkm_ids_append(&request->banned, options->suppressed_first,
                          options->suppressed_first_count, error);
}

/* A model's logits are often padded past the tokenizer's ids, and those can have gaps. */
static tkm_status make_sampler(tkm_request *request, tkm_ids *suppressed, tkm_error *error) {
    const tkm_tokenizer *tokenizer = request->tokenizer;
    tkm_sampling sampling = TKM_SAMPLING_INIT;
    sampling.greedy = true;
    if (request->options.sampling)
        TKM_TRY(tkm_options_copy(&sampling, sizeof sampling, request->options.sampling, error));
    TKM_TRY(tkm_ids_append(suppressed, sampling.suppressed, sampling.suppressed_count, error));
    size_t id_count = (size_t)tkm_tokenizer_max_id(tokenizer) + 1;
    size_t size = TKM_MIN(id_count, request->backend.vocab_size);
    bool has_gaps = tkm_tokenizer_vocab_size(tokenizer) != id_count;
    for (uint32_t id = 0; has_gaps && id < size; id++) {
        if (!tkm_tokenizer_id_to_token(tokenizer, id).data)
            TKM_TRY(TKM_PUSH(suppressed, error, id));
    }
    sampling.suppressed = suppressed->data;
    sampling.suppressed_count = suppressed->size;
    return tkm_sampler_create(&sampling, size, &request->sampler, error);
}

tkm_status tkm_request_init(tkm_request *request, const tkm_backend *backend,
                            const tkm_tokenizer *tokenizer, size_t prompt_count,
                            const tkm_generate_options *options, tkm_error *error) {
    request->tokenizer = tokenizer;
    TKM_TRY(tkm_options_copy(&request->backend, sizeof request->backend, backend, error));
    if (!request->backend.prefill || !request->backend.step || !request->backend.keep)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "a back end needs prefill, step and keep");
    TKM_TRY(take_options(request, options, prompt_count, error));
    TKM_TRY(list_bans(request, error));
    tkm_ids suppressed = {0};
    tkm_status status = make_sampler(request, &suppressed, error);
    tkm_ids_free(&suppressed);
    return status;
}

void tkm_request_free(tkm_request *request) {
    tkm_ids_free(&request->banned);
    tkm_sampler_free(request->sampler);
}

static tkm_status check_spans(const tkm_span *spans, size_t count, size_t id_count, size_t limit,
                              const char *reader, size_t *length, tkm_error *error) {
    *length = 0;
    for (size_t s = 0; s < count; s++) {
        if (__builtin_add_overflow(*length, spans[s].length, length)) *length = SIZE_MAX;
    }
    if (limit == 0) limit = UINT32_MAX;
    if (*length > limit)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "it has %zu positions, and the model's %s holds %zu; shorten it", *length,
                        reader, limit);
    for (size_t s = 0; s < count; s++) {
        for (size_t i = 0; spans[s].ids && i < spans[s].length; i++) {
            if (spans[s].ids[i] >= id_count)
                return tkm_fail(error, TKM_ERR_ARGUMENT,
                                "it has id %u, and the model has %zu tokens; use the model's own "
                                "tokenizer",
                                spans[s].ids[i], id_count);
        }
    }
    return TKM_OK;
}

tkm_status tkm_request_check_prompt(const tkm_request *request, const tkm_prompt *prompt,
                                    tkm_error *error) {
    const tkm_backend *backend = &request->backend;
    /* An encoder may have a vocabulary of its own. */
    size_t encoder_ids =
        TKM_MAX(backend->vocab_size, (size_t)tkm_tokenizer_max_id(request->tokenizer) + 1);
    size_t length;
    TKM_TRY(check_spans(prompt->encoder_spans, prompt->encoder_span_count, encoder_ids,
                        backend->encoder_length, "encoder", &length, error));
    TKM_TRY(check_spans(prompt->spans, prompt->span_count, backend->vocab_size,
                        backend->context_length, "context", &length, error));
    if (length > 0) return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "it is empty, and a model needs a token to go on from; give at least its BOS");
}
