#include "flags/pack.h"

#include <stdlib.h>
#include <string.h>

static const cli_flag output_flags[] = {
    {"output", 'o', CLI_STRING, "OUT", "the folder to write, here or at s3://, gs:// or az://",
     .required = true},
    {0},
};

static const cli_flag split_flags[] = {
    {"validation-input", 0, CLI_STRINGS, "INPUT", "make the validation split from other files"},
    {0},
};

const cli_flag_group cli_output_flags = {"Output", output_flags};
const cli_flag_group cli_split_flags = {"Splits and order", split_flags};

static tkm_status load_tokenizer(const cli_args *args, cli_pack_job *self, tkm_error *error) {
    if (cli_given(args, "tokenizer") || !cli_given(args, "recipe"))
        return cli_load_tokenizer(args, &self->named_tokenizer, error);
    if (!cli_tokenizer_rules_given(args)) return TKM_OK;
    return cli_error(error, TKM_ERR_ARGUMENT,
                     "--as-written and the renames apply to -t; give it too, or put them under "
                     "`tokenizer:` in the recipe");
}

tkm_status cli_pack_job_make(const cli_args *args, tkm_pack_options options, cli_pack_job *self,
                             tkm_error *error) {
    options.struct_size = sizeof options;
    options.values = cli_option_values(args);
    options.progress = cli_on_work_progress;
    options.warn = cli_on_warning;
    tkm_store_options hub = cli_source_options(args);
    tkm_input_options reading = {sizeof reading, .hub = &hub, .warn = cli_on_warning};
    tkm_recipe_options added = {sizeof added, self->named_tokenizer, &hub, &options, &reading};
    tkm_status status = tkm_recipe_make_job(self->recipe, &added, &self->job, error);
    self->tokenizer = tkm_recipe_tokenizer(self->recipe);
    cli_keep_memory_flat();
    return status;
}

/* `*text` is for free(). */
static tkm_status copy_template(const tkm_chat_options *chat, char **text, tkm_error *error) {
    if (memchr(chat->source.data, 0, chat->source.size))
        return cli_error(error, TKM_ERR_FORMAT, "%s: holds a NUL byte; save it as UTF-8",
                         chat->name);
    *text = strndup(chat->source.data, chat->source.size);
    return *text ? TKM_OK : cli_error(error, TKM_ERR_MEMORY, "out of memory");
}

tkm_status cli_pack_job_open(const cli_args *args, cli_list held_out, cli_pack_job *self,
                             tkm_error *error) {
    tkm_chat_options chat;
    char *template = NULL;
    tkm_status status = cli_read_chat_options(args, &chat, error);
    if (status == TKM_OK && chat.source.data) status = copy_template(&chat, &template, error);
    if (status == TKM_OK) status = cli_load_recipe(args, held_out, &self->recipe, error);
    if (status == TKM_OK) status = load_tokenizer(args, self, error);
    tkm_pack_options options = {.tokenizer_name = cli_string(args, "tokenizer"),
                                .tokenizer_revision = cli_string(args, "revision"),
                                .tokenizer_subfolder = cli_string(args, "subfolder"),
                                .chat_template = template,
                                .chat_template_name = chat.name,
                                .chat_vars = chat.variables.data,
                                .chat_date = chat.date};
    if (status == TKM_OK) status = cli_pack_job_make(args, options, self, error);
    free(template);
    cli_free_chat_options(&chat);
    return status;
}

void cli_pack_job_close(cli_pack_job *self) {
    tkm_pack_free(self->job);
    tkm_recipe_free(self->recipe);
    tkm_tokenizer_free(self->named_tokenizer);
}
