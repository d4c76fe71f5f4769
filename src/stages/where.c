/* The stage that keeps the records for which an expression over their fields holds. */
#include "chat/jinja/condition.h"
#include "stages/stage.h"

enum { NOT_MET };

static const tkm_option options[] = {
    {"where", TKM_OPTION_TEXT, TKM_FOR_ALL, "Choosing documents", "EXPR",
     "keep the records for which this Jinja expression over their fields holds",
     .traits = TKM_OPTION_IN_SOURCE},
    {0},
};

static tkm_status open_where(const tkm_stage_context *context, void **self, tkm_error *error) {
    const char *expression = tkm_option_text(context->options, "where");
    if (!expression) return TKM_OK;
    tkm_status status = tkm_condition_parse(expression, (jinja_condition **)self, error);
    if (status == TKM_OK || status == TKM_ERR_MEMORY) return status;
    tkm_error_prefix(error, "--where cannot be \"%.200s\"", expression);
    if (strstr(expression, "&") || strstr(expression, "||") || strstr(expression, " = "))
        tkm_error_append(error, "; as in Python, write ==, and, or and not");
    return status == TKM_ERR_LIMIT ? status : TKM_ERR_ARGUMENT;
}

static void close_where(void *self) {
    tkm_condition_free(self);
}

static tkm_field_request fields(const void *self) {
    return (tkm_field_request){tkm_condition_fields(self), .takes_textless = true};
}

static tkm_status open_worker(const void *self, void **worker, tkm_error *error) {
    return tkm_tester_new(self, (jinja_tester **)worker, error);
}

static void close_worker(void *worker) {
    tkm_tester_free(worker);
}

static tkm_status reject(tkm_records *records, tkm_record *record, tkm_status status,
                         tkm_error *error) {
    if (status == TKM_ERR_MEMORY) return status;
    if (status == TKM_ERR_NOT_FOUND)
        tkm_error_append(error, ", which --where reads; check its spelling, or test it first with "
                                "`is defined`");
    else
        tkm_error_prefix(error, "--where cannot judge the record");
    return tkm_records_reject(records, record, TKM_ERR_FORMAT, error);
}

static tkm_status apply(void *worker, tkm_records *records, tkm_error *error) {
    TKM_EACH_RECORD (record, records) {
        bool holds = false;
        tkm_status status = tkm_tester_run(worker, record, &holds, error);
        if (status == TKM_OK && !holds)
            tkm_records_drop(records, record, NOT_MET);
        else if (record->why_no_text && status != TKM_ERR_MEMORY)
            TKM_TRY(tkm_records_reject(records, record,
                                       tkm_fail(error, TKM_ERR_FORMAT, "%s", record->why_no_text),
                                       error));
        else if (status != TKM_OK)
            TKM_TRY(reject(records, record, status, error));
    }
    return TKM_OK;
}

const tkm_stage_ops tkm_where_stage = {
    .name = "where",
    .options = options,
    .reasons = TKM_NAMES("where"),
    .open = open_where,
    .close = close_where,
    .fields = fields,
    .open_worker = open_worker,
    .close_worker = close_worker,
    .apply = apply,
};
