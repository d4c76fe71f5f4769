/* The stage that applies text rules. */
#include "stages/stage.h"

#include "stages/rules/rules.h"

enum { REWRITTEN };

static tkm_status open_rules(const tkm_stage_context *context, void **self, tkm_error *error) {
    (void)error;
    *self = (void *)context->rules;
    return TKM_OK;
}

static tkm_status open_worker(const void *self, void **worker, tkm_error *error) {
    return tkm_rewriter_new(self, (tkm_rewriter **)worker, error);
}

static void close_worker(void *worker) {
    tkm_rewriter_free(worker);
}

static tkm_status apply(void *worker, tkm_records *records, tkm_error *error) {
    TKM_EACH_RECORD (record, records) {
        tkm_bytes text;
        TKM_TRY(tkm_rewriter_apply(worker, record->text, &text, error));
        if (text.data == record->text.data) continue;
        tkm_records_count(records, REWRITTEN,
                          record->text.size - TKM_MIN(record->text.size, text.size));
        TKM_TRY(tkm_records_rewrite(records, record, text, error));
    }
    return TKM_OK;
}

const tkm_stage_ops tkm_rules_stage = {
    .name = "rules",
    .changes = TKM_NAMES("rewritten"),
    .open = open_rules,
    .open_worker = open_worker,
    .close_worker = close_worker,
    .apply = apply,
};
