#include "job/chat_settings.h"

#include <strings.h>

#include "job/settings.h"

tkm_status tkm_chat_settings_check(tkm_pack_options *options, tkm_error *error) {
    if (!options->chat) return TKM_OK;
    if (options->document_tokens && strcasecmp(options->document_tokens, "none") != 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "with --chat the template writes every special token; leave "
                        "--document-tokens out");
    options->document_tokens = "none";
    if (options->packing && strcasecmp(options->packing, "framed") == 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "--packing framed would cut conversations and add tokens to them; use "
                        "best-fit");
    if (options->length == 0) return TKM_OK;
    if (!options->packing) options->packing = "best-fit";
    if (!options->overlong && strcasecmp(options->packing, "concat") != 0)
        options->overlong = "fail";
    return TKM_OK;
}

static tkm_status keep_strings(tkm_pack *job, tkm_error *error) {
    tkm_pack_options *options = &job->options;
    /* With a template's text, the name is only for messages, and may be any path. */
    if (options->chat_template) options->chat_template_name = NULL;
    TKM_TRY(tkm_job_keep(job, &options->chat_template, error));
    TKM_TRY(tkm_job_keep(job, &options->chat_template_name, error));
    TKM_TRY(tkm_job_keep(job, &options->chat_vars, error));
    return tkm_job_keep(job, &options->chat_date, error);
}

static tkm_bytes bytes_or_none(const char *string) {
    return string ? tkm_bytes_of(string) : (tkm_bytes){0};
}

tkm_status tkm_chat_settings_open(tkm_pack *job, tkm_error *error) {
    tkm_pack_options *options = &job->options;
    if (!options->chat) return TKM_OK;
    size_t train_on = tkm_choose("train_on", &options->train_on);
    if (options->chat_vars && strcmp(options->chat_vars, "{}") == 0) options->chat_vars = NULL;
    tkm_chat_options chat = {.struct_size = sizeof chat,
                             .source = bytes_or_none(options->chat_template),
                             .name = options->chat_template_name,
                             .variables = bytes_or_none(options->chat_vars),
                             .date = options->chat_date,
                             .flags = job->encoding.special_as_text ? TKM_CHAT_SPECIAL_AS_TEXT : 0,
                             .train_on = (tkm_train_on)train_on};
    tkm_status status = tkm_chat_create(job->encoding.tokenizer, &chat, &job->chat, error);
    if (status == TKM_ERR_NOT_FOUND && !options->chat_template_name)
        tkm_error_append(error, " (--chat-template FILE)");
    TKM_TRY(status);
    job->encoding.chat = job->chat;
    if (!tkm_chat_uses_date(job->chat))
        options->chat_date = NULL;
    else if (!options->chat_date)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the chat template asks for today's date, and a dataset must not depend on "
                        "the day that it is packed; give one, as in --chat-date 2025-01-31");
    TKM_TRY(tkm_chat_check_masks(job->chat, error));
    return keep_strings(job, error);
}
