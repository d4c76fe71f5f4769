#include "generation/settings.h"

#include <stdlib.h>
#include <string.h>

#include "tokenmill/encode.h"
#include "tokenmill/model.h"

static const cli_flag sampling_flags[] = {
    {"greedy", 0, CLI_BOOL, NULL, "always take the likeliest token"},
    {"sample", 0, CLI_BOOL, NULL, "draw tokens at random; the next four flags imply it"},
    {"temperature", 0, CLI_NUMBER, "T", "divide the logits by T; 0 is greedy (default 1)"},
    {"top-k", 0, CLI_COUNT, "N", "keep the N likeliest tokens; 0 keeps all (default 50)"},
    {"top-p", 0, CLI_FRACTION, "P", "keep the fewest tokens whose probabilities add up to P"},
    {"min-p", 0, CLI_FRACTION, "P", "keep the tokens at least P times as likely as the likeliest"},
    {"repetition-penalty", 0, CLI_NUMBER, "X", "above 1, makes tokens seen before less likely"},
    {"suppress", 0, CLI_STRINGS, "TOKEN", "never choose this token; may be repeated"},
    {"seed", 0, CLI_COUNT, "N", "makes the draws repeatable (default: random)"},
    {0}};
const cli_flag_group cli_sampling_flags = {"Choosing tokens", sampling_flags};

static const cli_flag stopping_flags[] = {
    {"max-new-tokens", 'n', CLI_COUNT, "N",
     "the most tokens for each prompt (default: the model's length, else 64)"},
    {"min-new-tokens", 0, CLI_COUNT, "N", "choose no EOS before there are N tokens"},
    {"eos", 0, CLI_STRINGS, "TOKEN", "stop at this token, not at the model's; may be repeated"},
    {"end-string", 0, CLI_STRINGS, "TEXT", "stop where the output has TEXT; may be repeated"},
    {"keep-end-string", 0, CLI_BOOL, NULL, "end the output after that text, not before it"},
    {"keep-special-tokens", 0, CLI_BOOL, NULL, "spell out special tokens, such as EOS"},
    {0}};
const cli_flag_group cli_stopping_flags = {"Stopping", stopping_flags};

static tkm_status read_defaults(const tkm_store *store, tkm_generation_config **out,
                                tkm_error *error) {
    tkm_buffer text = {0};
    tkm_status status = tkm_model_config(store, TKM_CONFIG_GENERATION, &text, error);
    if (status == TKM_OK || status == TKM_ERR_NOT_FOUND) {
        tkm_bytes json =
            status == TKM_OK ? (tkm_bytes){text.data, text.size} : (tkm_bytes){"{}", 2};
        const char *name = "generation_config.json";
        tkm_error cause;
        status = tkm_generation_config_parse(json, cli_on_warning, NULL, out, &cause);
        if (status != TKM_OK)
            cli_error(error, status, "%s/%s: %s", tkm_store_label(store),
                      tkm_store_has(store, name) ? name : "config.json", cause.message);
    }
    tkm_buffer_free(&text);
    return status;
}

static tkm_status read_sampling(const cli_args *args, tkm_sampling *sampling, tkm_error *error) {
    static const char *const implying[] = {"sample", "temperature", "top-k", "top-p", "min-p"};
    bool is_greedy = cli_given(args, "greedy");
    if (is_greedy) sampling->greedy = true;
    for (size_t i = 0; i < sizeof implying / sizeof *implying; i++) {
        if (!cli_given(args, implying[i])) continue;
        if (is_greedy)
            return cli_error(error, TKM_ERR_ARGUMENT,
                             "--greedy and --%s exclude each other; give one of them", implying[i]);
        sampling->greedy = false;
    }
    sampling->temperature = cli_number(args, "temperature", sampling->temperature);
    sampling->top_k = cli_count(args, "top-k", sampling->top_k);
    sampling->top_p = cli_number(args, "top-p", sampling->top_p);
    sampling->min_p = cli_number(args, "min-p", sampling->min_p);
    sampling->repetition_penalty =
        cli_number(args, "repetition-penalty", sampling->repetition_penalty);
    /* This checks the values before the weights are loaded. */
    tkm_sampler *trial;
    tkm_status status = tkm_sampler_create(sampling, 1, &trial, error);
    tkm_sampler_free(trial);
    return status;
}

/* Takes the vocabulary's spelling, such as "Ġthe", or a text that is one token, such as " the". */
static uint32_t find_token(const tkm_tokenizer *tokenizer, const char *spelling) {
    tkm_bytes text = {spelling, strlen(spelling)};
    uint32_t id = tkm_tokenizer_token_to_id(tokenizer, text);
    tkm_ids ids = {0};
    if (id == TKM_NO_ID &&
        tkm_tokenizer_encode(tokenizer, text, TKM_ENCODE_NO_TEMPLATE, &ids, NULL) == TKM_OK &&
        ids.size == 1)
        id = ids.data[0];
    tkm_ids_free(&ids);
    return id;
}

/* Where `flag` is given, makes `*owned`: the `*count` ids of `*ids`, then the flag's. */
static tkm_status add_tokens(const cli_args *args, const char *flag, const tkm_tokenizer *tokenizer,
                             uint32_t **owned, const uint32_t **ids, size_t *count,
                             tkm_error *error) {
    cli_list spellings = cli_strings(args, flag);
    if (spellings.size == 0) return TKM_OK;
    *owned = calloc(*count + spellings.size, sizeof **owned);
    if (!*owned) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
    if (*count > 0) memcpy(*owned, *ids, *count * sizeof **ids);
    *ids = *owned;
    for (size_t i = 0; i < spellings.size; i++) {
        uint32_t id = find_token(tokenizer, spellings.data[i]);
        if (id == TKM_NO_ID)
            return cli_error(error, TKM_ERR_ARGUMENT,
                             "--%s takes one token, and '%s' is none; `tokenmill encode --show` "
                             "shows a text's tokens",
                             flag, spellings.data[i]);
        (*owned)[(*count)++] = id;
    }
    return TKM_OK;
}

static tkm_status read_stopping(cli_settings *settings, const cli_args *args,
                                const tkm_tokenizer *tokenizer, tkm_error *error) {
    tkm_generate_options *options = settings->config->options;
    options->max_new_tokens = cli_count(args, "max-new-tokens", options->max_new_tokens);
    options->min_new_tokens = cli_count(args, "min-new-tokens", options->min_new_tokens);
    if (cli_given(args, "keep-end-string")) options->flags |= TKM_GENERATE_KEEP_END_STRING;
    if (cli_given(args, "keep-special-tokens")) options->flags |= TKM_GENERATE_KEEP_SPECIAL;
    cli_list ends = cli_strings(args, "end-string");
    if (ends.size > 0) {
        options->end_strings = settings->end_strings = calloc(ends.size, sizeof(tkm_bytes));
        if (!settings->end_strings) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
        options->end_string_count = ends.size;
        for (size_t i = 0; i < ends.size; i++)
            settings->end_strings[i] = (tkm_bytes){ends.data[i], strlen(ends.data[i])};
    }
    if (cli_given(args, "eos")) options->eos_count = 0;
    return add_tokens(args, "eos", tokenizer, &settings->eos_ids, &options->eos_ids,
                      &options->eos_count, error);
}

tkm_status cli_settings_read(cli_settings *settings, const cli_args *args,
                             const cli_session *session, tkm_error *error) {
    tkm_status status = read_defaults(session->store, &settings->config, error);
    if (status != TKM_OK) return status;
    settings->seed = cli_count(args, "seed", 0);
    settings->config->options->seeds = &settings->seed;
    settings->config->options->seed_count = cli_given(args, "seed");
    tkm_sampling *sampling = settings->config->sampling;
    status = read_sampling(args, sampling, error);
    if (status == TKM_OK)
        status = add_tokens(args, "suppress", session->tokenizer, &settings->suppressed,
                            &sampling->suppressed, &sampling->suppressed_count, error);
    return status == TKM_OK ? read_stopping(settings, args, session->tokenizer, error) : status;
}

void cli_settings_free(cli_settings *settings) {
    tkm_generation_config_free(settings->config);
    free(settings->eos_ids);
    free(settings->suppressed);
    free(settings->end_strings);
}
