#include "job/given.h"

#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/address.h"
#include "base/spelling.h"
#include "option/fields.h"

tkm_status tkm_given_gather(const tkm_pack_options *options, tkm_option_values **out,
                            tkm_error *error) {
    const tkm_option_values *named = options->values;
    TKM_TRY(tkm_option_values_new(named ? named->command : TKM_FOR_PACK, out, error));
    tkm_pack_options fields = *options;
    /* Beside a template's text, the name is only for messages, and may be any path. */
    if (fields.chat_template) fields.chat_template_name = NULL;
    TKM_TRY(tkm_option_take_fields(*out, tkm_pack_fields, &fields, error));
    return tkm_option_fill(*out, named, error);
}

tkm_status tkm_given_check_needs(const tkm_option_values *values, tkm_error *error) {
    for (size_t i = 0; i < values->given.size; i++) {
        const tkm_option *option = values->given.data[i].option;
        if (option->needs && tkm_option_is_on(values, option->name) &&
            !tkm_option_is_on(values, option->needs))
            return tkm_fail(error, TKM_ERR_ARGUMENT, "%s does nothing without %s",
                            tkm_spell_option(option->name).text,
                            tkm_spell_option(option->needs).text);
    }
    return TKM_OK;
}

/* A corpus is opened before it joins a job, so a program may have told only the job how to read.
 * These are the options whose loss would give other documents, and no error. */
static tkm_status check_reading(const tkm_pack *job, const tkm_pack_source *source,
                                const tkm_option_values *values, tkm_error *error) {
    static const char *const names[] = {"field", "text_unit", "quoting"};
    json_t *reading = tkm_corpus_contract(source->corpus, job->options.chat);
    tkm_status status = reading ? TKM_OK : tkm_fail_memory(error);
    for (size_t i = 0; status == TKM_OK && i < TKM_COUNT(names); i++) {
        const char *used = json_string_value(json_object_get(reading, names[i]));
        if (tkm_option_given(values, names[i]) && used &&
            strcmp(used, tkm_option_text(values, names[i])) != 0)
            status = tkm_fail(error, TKM_ERR_ARGUMENT,
                              "source \"%s\" was opened with another %s; give the values to "
                              "tkm_corpus_open() too",
                              source->name, names[i]);
    }
    json_decref(reading);
    return status;
}

tkm_status tkm_given_for_source(const tkm_pack *job, const tkm_pack_source *source,
                                tkm_option_values **out, tkm_error *error) {
    TKM_TRY(tkm_option_values_new(job->values->command, out, error));
    (*out)->parent = job->values;
    TKM_TRY(tkm_option_fill(*out, source->values, error));
    for (size_t i = 0; i < (*out)->given.size; i++) {
        const tkm_option *option = (*out)->given.data[i].option;
        if (!(option->traits & TKM_OPTION_IN_SOURCE))
            return tkm_fail(error, TKM_ERR_ARGUMENT, "%s is for the whole job, not for one source",
                            tkm_spell_option(option->name).text);
    }
    TKM_TRY(tkm_given_check_needs(*out, error));
    return check_reading(job, source, *out, error);
}

/* Tasks may start in another folder, so a path is stored from the root. */
static tkm_status write_text(tkm_transfer *transfer, const tkm_option_value *value) {
    const char *text = value->text;
    if (value->option->kind == TKM_OPTION_PATH && text)
        TKM_TRY(tkm_require_no_secret(text, "stored in a plan", transfer->error));
    if (value->option->kind != TKM_OPTION_PATH || !text || *text == '/' || strstr(text, "://"))
        return tkm_transfer_string(transfer, &text, NULL);
    char *folder = getcwd(NULL, 0);
    if (!folder) return tkm_fail_errno(transfer->error, ".", "find the current folder");
    char *path = tkm_format("%s/%s", folder, text);
    tkm_status status = path ? tkm_transfer_string(transfer, &(const char *){path}, NULL)
                             : tkm_fail_memory(transfer->error);
    free(folder);
    free(path);
    return status;
}

static tkm_status transfer_values(tkm_transfer *transfer, tkm_option_values **set) {
    if (!transfer->out) TKM_TRY(tkm_option_values_new(TKM_FOR_PACK, set, transfer->error));
    tkm_option_values *values = *set;
    size_t count = values->given.size;
    TKM_TRANSFER(transfer, values->command);
    TKM_TRANSFER(transfer, count);
    for (size_t i = 0; i < count; i++) {
        const char *name = transfer->out ? values->given.data[i].option->name : NULL, *text = NULL;
        TKM_TRY(tkm_transfer_string(transfer, &name, &values->strings));
        if (transfer->out) {
            TKM_TRY(write_text(transfer, &values->given.data[i]));
            continue;
        }
        TKM_TRY(tkm_transfer_string(transfer, &text, &values->strings));
        TKM_TRY(tkm_option_set(values, name ? name : "", text, transfer->error));
    }
    return TKM_OK;
}

tkm_status tkm_given_transfer(tkm_transfer *transfer, tkm_pack *job) {
    tkm_pack_options *options = &job->options;
    TKM_TRY(transfer_values(transfer, &job->values));
    options->values = job->values;
    for (const tkm_option_field *field = tkm_pack_fields; field->name; field++) {
        void *member = (char *)options + field->offset;
        if (tkm_option_find(tkm_option_at, field->name, &(bool){false})->kind == TKM_OPTION_TEXT)
            TKM_TRY(tkm_transfer_string(transfer, (const char **)member, &job->strings));
        else
            TKM_TRY(tkm_transfer_bytes(transfer, member, field->size));
    }
    TKM_TRANSFER(transfer, options->struct_size);
    TKM_TRANSFER(transfer, options->checkpoint_bytes);
    TKM_TRY(tkm_transfer_string(transfer, &options->tokenizer_name, &job->strings));
    TKM_TRY(tkm_transfer_string(transfer, &options->tokenizer_revision, &job->strings));
    return tkm_transfer_string(transfer, &options->tokenizer_subfolder, &job->strings);
}

tkm_status tkm_given_transfer_source(tkm_transfer *transfer, const tkm_pack *job,
                                     tkm_pack_source *source) {
    tkm_option_values **values = (tkm_option_values **)&source->values;
    TKM_TRY(transfer_values(transfer, values));
    (*values)->parent = job->values;
    return TKM_OK;
}
