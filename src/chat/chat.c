/* Making a tkm_chat: choosing and parsing its templates, and fixing their variables. */
#include "chat/chat.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/options.h"
#include "chat/worker.h"
#include "tokenizer/tokenizer.h"

typedef struct making {
    tkm_chat *chat;
    const tkm_chat_options *options;
} making;

static const char *keep(jinja_run *run, tkm_bytes text) {
    char *copy = tkm_jinja_alloc(run, text.size + 1, 1);
    if (text.size > 0) memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

/* Reads exactly `digits` digits, and then `separator` unless the text ends. */
static int take_number(const char **text, int digits, const char *separators) {
    int number = 0;
    for (; digits > 0; digits--, ++*text) {
        if (**text < '0' || **text > '9') return -1;
        number = number * 10 + (**text - '0');
    }
    if (!**text) return number;
    return strchr(separators, *(*text)++) && **text ? number : -1;
}

static void read_date(jinja_run *run, const char *text, struct tm *date) {
    const char *at = text;
    struct tm given = {.tm_year = take_number(&at, 4, "-") - 1900};
    given.tm_mon = take_number(&at, 2, "-") - 1;
    given.tm_mday = take_number(&at, 2, "T ");
    if (*at) {
        given.tm_hour = take_number(&at, 2, ":");
        given.tm_min = take_number(&at, 2, ":");
        given.tm_sec = *at ? take_number(&at, 2, "") : 0;
    }
    /* This fills in the weekday, and moves a date that does not exist. */
    *date = given;
    (void)timegm(date);
    if (*at || given.tm_year <= -1900 || date->tm_mon != given.tm_mon ||
        date->tm_mday != given.tm_mday || date->tm_hour != given.tm_hour ||
        date->tm_min != given.tm_min || date->tm_sec != given.tm_sec)
        tkm_jinja_fail_as(run, TKM_ERR_ARGUMENT,
                          "'%.60s' is no date; write it as 2025-01-31 or 2025-01-31T18:00:00",
                          text);
}

static jinja_value read_object(jinja_run *run, tkm_bytes json, tkm_isa isa) {
    if (json.size == 0) return (jinja_value){0};
    if (json.size > CHAT_MAX_RECORD)
        tkm_jinja_fail_as(run, TKM_ERR_LIMIT, "they are limited to %zu MiB",
                          CHAT_MAX_RECORD / TKM_MIB);
    if (tkm_utf8_valid_prefix(isa, json) < json.size) jinja_fail(run, "they are not valid UTF-8");
    jinja_value object = tkm_jinja_read_json(run, (tkm_bytes){keep(run, json), json.size}, isa);
    if (object.kind != JINJA_DICT) jinja_fail(run, "they must be a JSON object");
    return object;
}

static void read_variables(jinja_run *run, void *context) {
    const making *self = context;
    tkm_chat *chat = self->chat;
    chat->variables = read_object(run, self->options->variables, chat->isa);
    tkm_chat_check_variables(run, chat->variables);
    jinja_value tools = chat_member(run, chat->variables, "tools");
    chat->has_tools = tools.kind != JINJA_ABSENT;
    if (tools.kind == JINJA_LIST) chat->tools_json = tkm_chat_to_json(run, tools);
}

bool tkm_chat_sets_variable(const tkm_chat *chat, const char *name) {
    for (size_t i = 0; i < chat->variables.size; i++)
        if (jinja_is_word(chat->variables.items[2 * i], name)) return true;
    return false;
}

static void list_top_field(jinja_run *run, tkm_chat *chat, size_t *count, const char *name) {
    chat->top_fields = tkm_chat_grow(run, (void *)chat->top_fields, *count, sizeof name);
    chat->top_fields[(*count)++] = name;
}

static void list_top_fields(jinja_run *run, tkm_chat *chat) {
    size_t count = 0;
    for (size_t column = 0; column < CHAT_COLUMN_COUNT; column++) {
        const char *path = chat->fields[column];
        for (const char *const *name = tkm_chat_usual_fields[column]; !path && *name; name++)
            list_top_field(run, chat, &count, *name);
        if (!path || !*path) continue;
        list_top_field(run, chat, &count, path);
        list_top_field(run, chat, &count, keep(run, (tkm_bytes){path, strcspn(path, ".")}));
    }
    list_top_field(run, chat, &count, NULL);
}

const char *const *tkm_chat_fields(const tkm_chat *chat) {
    return chat->top_fields;
}

static void read_columns(jinja_run *run, void *context) {
    const making *self = context;
    jinja_value columns = read_object(run, self->options->columns, self->chat->isa);
    for (size_t i = 0; i < columns.size; i++) {
        jinja_value name = columns.items[2 * i], field = columns.items[2 * i + 1];
        size_t column = 0;
        while (column < CHAT_COLUMN_COUNT && !chat_is_among(name, tkm_chat_usual_fields[column]))
            column++;
        if (column == CHAT_COLUMN_COUNT) {
            tkm_error_format(run->error, "there is no \"%.*s\"; choose from",
                             TKM_SHOW(jinja_bytes(name)));
            for (column = 0; column < CHAT_COLUMN_COUNT; column++)
                tkm_error_append(run->error, " %s", tkm_chat_usual_fields[column][0]);
            tkm_jinja_abort(run, TKM_ERR_ARGUMENT);
        }
        if (field.kind == JINJA_NONE) field = jinja_word("");
        self->chat->fields[column] = keep(run, jinja_bytes(tkm_jinja_to_string(run, field)));
    }
    list_top_fields(run, self->chat);
}

static void define_variables(const making *self, jinja_template *template) {
    jinja_value *globals = template->globals;
    tkm_jinja_define(template, globals, tkm_bytes_of("tools"), jinja_none());
    tkm_jinja_define(template, globals, tkm_bytes_of("documents"), jinja_none());
    json_t *roles =
        self->chat->tokenizer ? tkm_tokenizer_blueprint(self->chat->tokenizer)->roles : NULL;
    const char *role;
    const json_t *spelling;
    json_object_foreach(roles, role, spelling) {
        tkm_jinja_define(
            template, globals, tkm_bytes_of(role),
            jinja_string((tkm_bytes){json_string_value(spelling), json_string_length(spelling)}));
    }
    const jinja_value *entries = self->chat->variables.items;
    for (size_t i = 0; i < self->chat->variables.size; i++)
        tkm_jinja_define(template, globals, jinja_bytes(entries[2 * i]), entries[2 * i + 1]);
}

static void add_template(jinja_run *run, const making *self, chat_template **place,
                         tkm_bytes source, const char *name) {
    if (!source.data) return;
    chat_template *template = tkm_jinja_alloc(run, 1, sizeof *template);
    *template = (chat_template){.name = keep(run, tkm_bytes_of(name))};
    *place = template;
    run->name = template->name;
    tkm_jinja_parse(run, source, &template->jinja);
    template->source = (tkm_bytes){keep(run, source), source.size};
    define_variables(self, &template->jinja);
}

static void add_builtin(jinja_run *run, const making *self, const chat_builtin *builtin) {
    jinja_output_start opened = tkm_jinja_open(run);
    for (const char *const *line = builtin->lines; *line; line++) jinja_write_word(run, *line, 0);
    add_template(run, self, &self->chat->usual, jinja_bytes(tkm_jinja_close(run, opened)),
                 "the built-in chat template");
}

_Noreturn static void fail_without_template(jinja_run *run, const tkm_tokenizer *tokenizer,
                                            const char *name) {
    json_t *templates = tkm_tokenizer_blueprint(tokenizer)->chat_templates;
    if (json_object_size(templates) == 0)
        tkm_jinja_fail_as(run, TKM_ERR_NOT_FOUND,
                          "the tokenizer has no chat template; use that of an instruct model, or "
                          "give a template");
    tkm_error_format(run->error, "the tokenizer has no chat template '%.120s'; choose one of:",
                     name ? name : "default");
    for (void *at = json_object_iter(templates); at; at = json_object_iter_next(templates, at))
        tkm_error_append(run->error, " %s", json_object_iter_key(at));
    tkm_jinja_abort(run, TKM_ERR_NOT_FOUND);
}

static void add_templates(jinja_run *run, void *context) {
    const making *self = context;
    const tkm_chat_options *options = self->options;
    tkm_chat *chat = self->chat;
    chat->has_date = options->date;
    if (options->date) read_date(run, options->date, &chat->date);
    if (options->continue_field)
        chat->continue_field = keep(run, tkm_bytes_of(options->continue_field));
    if (options->source.data) {
        add_template(run, self, &chat->usual, options->source,
                     options->name ? options->name : "the chat template");
    } else {
        if (!options->name)
            add_template(run, self, &chat->with_tools,
                         tkm_tokenizer_chat_template(chat->tokenizer, "tool_use"),
                         "the chat template tool_use");
        add_template(run, self, &chat->usual,
                     tkm_tokenizer_chat_template(chat->tokenizer, options->name),
                     "the chat template");
    }
    if (chat->usual || chat->with_tools) return;
    bool has_none = json_object_size(tkm_tokenizer_blueprint(chat->tokenizer)->chat_templates) == 0;
    const chat_builtin *builtin = tkm_chat_builtin(chat->tokenizer, options->name);
    if (!has_none && !options->name) builtin = NULL;
    chat->is_base_model = !builtin && has_none && !options->name &&
                          chat->flags & TKM_CHAT_FOR_TRAINING &&
                          tkm_tokenizer_role_id(chat->tokenizer, "eos_token") != TKM_NO_ID;
    if (chat->is_base_model) builtin = &tkm_chat_plain_text;
    if (!builtin) fail_without_template(run, chat->tokenizer, options->name);
    add_builtin(run, self, builtin);
}

static tkm_status check_options(const tkm_tokenizer *tokenizer, const tkm_chat_options *options,
                                tkm_error *error) {
    if (options->flags >= 2 * TKM_CHAT_DROP_REASONING ||
        (unsigned)options->train_on > TKM_TRAIN_ON_ALL)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "a chat option is unknown to libtokenmill %s",
                        tkm_version());
    if (!tokenizer && !options->source.data)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "a chat needs a tokenizer or a template's source");
    if (options->continue_field && options->flags & TKM_CHAT_GENERATION_PROMPT)
        return tkm_fail(
            error, TKM_ERR_ARGUMENT,
            "continuing the last message excludes a generation prompt, which starts a new one");
    return TKM_OK;
}

static tkm_status build(tkm_chat *chat, const tkm_chat_options *options, tkm_error *error) {
    TKM_TRY(tkm_isa_select(&chat->isa, error));
    tkm_jinja_reset(&chat->memory, TKM_MIN(options->variables.size, CHAT_MAX_RECORD));
    making self = {chat, options};
    tkm_status status = tkm_jinja_guard(&chat->memory, read_variables, &self, error);
    const char *subject =
        status == TKM_OK ? "the names of the columns" : "the template's variables";
    if (status == TKM_OK) status = tkm_jinja_guard(&chat->memory, read_columns, &self, error);
    if (status == TKM_OK) return tkm_jinja_guard(&chat->memory, add_templates, &self, error);
    tkm_error_prefix(error, "%s", subject);
    return status == TKM_ERR_FORMAT ? TKM_ERR_ARGUMENT : status;
}

tkm_status tkm_chat_create(const tkm_tokenizer *tokenizer, const tkm_chat_options *options,
                           tkm_chat **out, tkm_error *error) {
    *out = NULL;
    tkm_chat_options ours;
    TKM_TRY(tkm_options_copy(&ours, sizeof ours, options, error));
    TKM_TRY(check_options(tokenizer, &ours, error));
    tkm_chat *chat = calloc(1, sizeof *chat);
    if (!chat) return tkm_fail_memory(error);
    chat->tokenizer = tokenizer;
    chat->flags = ours.flags;
    chat->train_on = ours.train_on;
    chat->variables_size = ours.variables.size;
    tkm_status status = build(chat, &ours, error);
    if (status == TKM_OK)
        *out = chat;
    else
        tkm_chat_free(chat);
    return status;
}

static void free_template(chat_template *template) {
    if (!template) return;
    tkm_jinja_template_free(&template->jinja);
    tkm_chat_profile_free(atomic_load(&template->profile));
}

void tkm_chat_free(tkm_chat *chat) {
    if (!chat) return;
    free_template(chat->usual);
    free_template(chat->with_tools);
    tkm_jinja_run_free(&chat->memory);
    free(chat);
}

bool tkm_chat_uses_date(const tkm_chat *chat) {
    return (chat->usual && tkm_jinja_mentions(&chat->usual->jinja, "strftime_now")) ||
           (chat->with_tools && tkm_jinja_mentions(&chat->with_tools->jinja, "strftime_now"));
}

/* The one for a conversation that brings no tools of its own. */
static chat_template *main_template(const tkm_chat *chat) {
    return !chat->usual || (chat->has_tools && chat->with_tools) ? chat->with_tools : chat->usual;
}

bool tkm_chat_has_generation_tags(const tkm_chat *chat) {
    return main_template(chat)->jinja.has_generation_tags;
}

tkm_status tkm_chat_check_masks(const tkm_chat *chat, tkm_error *error) {
    if (chat->train_on == TKM_TRAIN_ON_ALL) return TKM_OK;
    const chat_profile *profile;
    TKM_TRY(tkm_chat_profile(chat, main_template(chat), &profile, error));
    const char *refusal = profile->framing.refusal.message;
    return refusal[0] ? tkm_fail(error, TKM_ERR_UNSUPPORTED, "%s", refusal) : TKM_OK;
}
