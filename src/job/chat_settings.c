#include "job/chat_settings.h"

#include <strings.h>

#include "base/json_out.h"
#include "job/settings.h"

static bool is_other_than(const char *choice, const char *allowed) {
    return choice && strcasecmp(choice, allowed) != 0;
}

static tkm_status check_pairs(tkm_pack_options *options, tkm_error *error) {
    if (is_other_than(options->packing, "documents") || options->attention_mask ||
        is_other_than(options->train_on, "assistant"))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "with --preference each pair is a row, with no labels or mask; leave "
                        "--packing, --train-on and --attention-mask out");
    if (is_other_than(options->overlong, "fail") && is_other_than(options->overlong, "drop"))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "a preference pair cannot be cut; use --overlong drop");
    options->packing = "documents";
    return TKM_OK;
}

tkm_status tkm_chat_settings_check(tkm_pack_options *options, tkm_error *error) {
    if (!options->chat) return TKM_OK;
    if (options->document_tokens && strcasecmp(options->document_tokens, "none") != 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "with --chat the template writes every special token; leave "
                        "--document-tokens out");
    options->document_tokens = "none";
    if (tkm_option_switch(options->values, "preference")) TKM_TRY(check_pairs(options, error));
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

/* The items of --chat-column as a JSON object. */
static tkm_status print_columns(const tkm_option_values *values, tkm_buffer *out,
                                tkm_error *error) {
    json_t *columns = json_object();
    bool has_failed = false;
    const char *item;
    for (size_t i = 0; (item = tkm_option_item(values, "chat_column", i)); i++) {
        size_t size = strcspn(item, "=");
        has_failed |= json_object_setn_new(columns, item, size, json_string(item + size + 1)) != 0;
    }
    return tkm_json_emit(has_failed || !columns ? tkm_fail_memory(error) : TKM_OK, columns, out,
                         error);
}

static tkm_status create_chat(tkm_pack *job, tkm_error *error) {
    static const uint32_t reasoning[] = {0, TKM_CHAT_INLINE_REASONING, TKM_CHAT_DROP_REASONING};
    tkm_pack_options *options = &job->options;
    tkm_buffer columns = {0};
    tkm_status status = print_columns(job->values, &columns, error);
    tkm_chat_options chat = {.struct_size = sizeof chat,
                             .source = bytes_or_none(options->chat_template),
                             .name = options->chat_template_name,
                             .variables = bytes_or_none(options->chat_vars),
                             .date = options->chat_date,
                             .flags = TKM_CHAT_FOR_TRAINING |
                                      reasoning[tkm_option_choice(job->values, "reasoning")],
                             .train_on = (tkm_train_on)tkm_choose("train_on", &options->train_on),
                             .columns = tkm_buffer_bytes(&columns)};
    if (status == TKM_OK)
        status = tkm_chat_create(job->encoding.tokenizer, &chat, &job->chat, error);
    tkm_buffer_free(&columns);
    return status;
}

static tkm_status settle_pairs(tkm_pack *job, tkm_error *error) {
    /* The chat stage measures a pair, whose two replies never share a sequence. */
    job->encoding.overlong = TKM_OVERLONG_SPLIT;
    if (job->values->command != TKM_FOR_PACK) return TKM_OK;
    job->layout.labels = false;
    job->layout.pairs = true;
    return tkm_dataset_layout_settle(&job->layout, error);
}

tkm_status tkm_chat_settings_open(tkm_pack *job, tkm_error *error) {
    tkm_pack_options *options = &job->options;
    if (!options->chat || !tkm_command_encodes(job->values->command)) return TKM_OK;
    if (options->chat_vars && strcmp(options->chat_vars, "{}") == 0) options->chat_vars = NULL;
    tkm_status status = create_chat(job, error);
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
    TKM_TRY(tkm_option_switch(job->values, "preference") ? settle_pairs(job, error)
                                                         : tkm_chat_check_masks(job->chat, error));
    return keep_strings(job, error);
}
