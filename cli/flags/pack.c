#include "flags/pack.h"

#include <stdlib.h>
#include <string.h>

static const cli_flag output_flags[] = {
    {"output", 'o', CLI_STRING, "OUT", "the folder to write", .required = true},
    {"format", 0, CLI_CHOICE, NULL,
     "hf for datasets.load_from_disk (the default), raw for nanoGPT, llmc for llm.c",
     CLI_CHOICES("hf", "megatron", "npy", "raw", "llmc")},
    {"dtype", 0, CLI_CHOICE, NULL, "the type of an id (default: the narrowest that holds them all)",
     CLI_CHOICES("uint16", "uint32", "int32", "int64")},
    {"shard-tokens", 0, CLI_COUNT, "N", "start a new file after about this many ids", .min = 1},
    {"attention-mask", 0, CLI_BOOL, NULL, "add an attention_mask column"},
    {"checksum", 0, CLI_CHOICE, NULL, "sha256 adds each file's SHA-256 to the manifest",
     CLI_CHOICES("xxh3", "sha256")},
    {"overwrite", 0, CLI_BOOL, NULL,
     "replace a different dataset at OUT once the new one is complete"},
    {0},
};

static const cli_flag row_flags[] = {
    {"length", 'l', CLI_COUNT, "L", "ids in each row", .min = 1},
    {"packing", 0, CLI_CHOICE, NULL,
     "documents: a row each (the default); concat: the stream cut every L ids (the default with "
     "--length); framed: cut every L-2 ids, between BOS and EOS; best-fit: whole documents fitted "
     "into rows, with their lengths (the default with --chat and --length)",
     CLI_CHOICES("documents", "concat", "framed", "best-fit")},
    {"overlong", 0, CLI_CHOICE, NULL,
     "what becomes of a document longer than L, with best-fit or documents (default split; for "
     "--chat, fail)",
     CLI_CHOICES("split", "truncate", "drop", "fail")},
    {"no-labels", 0, CLI_BOOL, NULL, "with best-fit of text, leave the labels to the collator"},
    {"document-tokens", 0, CLI_CHOICE, NULL, "what marks each document (default eos)",
     CLI_CHOICES("eos", "bos", "both", "none")},
    {"bos", 0, CLI_STRING, "TOKEN", "the spelling of BOS (default: the tokenizer's, else its CLS)"},
    {"eos", 0, CLI_STRING, "TOKEN", "the spelling of EOS (default: the tokenizer's, else its SEP)"},
    {"pad", 0, CLI_STRING, "TOKEN", "the spelling of the padding token (default: the tokenizer's)"},
    {0},
};

static const cli_flag split_flags[] = {
    {"validation", 0, CLI_COUNT, "N", "hold out the last N documents"},
    {"validation-fraction", 0, CLI_FRACTION, "F", "hold out the last such share of the documents"},
    {"validation-input", 0, CLI_STRINGS, "INPUT", "make the validation split from other files"},
    {"shuffle", 0, CLI_BOOL, NULL, "put each split's documents in a random order"},
    {"seed", 0, CLI_COUNT, "N", "chooses that order (default 0)"},
    {0},
};

static const cli_flag conversation_flags[] = {
    {"chat", 0, CLI_BOOL, NULL,
     "records are conversations (messages, ShareGPT, or prompt and completion): apply the chat "
     "template, and write labels"},
    {"train-on", 0, CLI_CHOICE, NULL,
     "the tokens that get labels: the assistant's turns (the default), its last one, or all",
     CLI_TRAIN_ON_CHOICES},
    {0},
};

static const cli_flag memory_flags[] = {
    {"memory", 0, CLI_COUNT, "BYTES",
     "the most that the process may hold, such as 2GiB; fewer threads work if not all fit",
     .min = 1},
    {0},
};

const cli_flag_group cli_memory_flags = {"Memory", memory_flags};
const cli_flag_group cli_conversation_flags = {"Conversations", conversation_flags};
const cli_flag_group cli_output_flags = {"Output", output_flags};
const cli_flag_group cli_row_flags = {"Rows", row_flags};
const cli_flag_group cli_split_flags = {"Splits and order", split_flags};

static tkm_pack_options pack_options(const cli_args *args) {
    return (tkm_pack_options){
        .struct_size = sizeof(tkm_pack_options),
        .packing = cli_string(args, "packing"),
        .length = cli_count(args, "length", 0),
        .format = cli_string(args, "format"),
        .dtype = cli_string(args, "dtype"),
        .document_tokens = cli_string(args, "document-tokens"),
        .bos = cli_string(args, "bos"),
        .eos = cli_string(args, "eos"),
        .pad = cli_string(args, "pad"),
        .special_text = cli_string(args, "special-text"),
        .on_error = cli_string(args, "on-error"),
        .checksum = cli_string(args, "checksum"),
        .shard_tokens = cli_count(args, "shard-tokens", 0),
        .seed = cli_count(args, "seed", 0),
        .shuffle = cli_given(args, "shuffle"),
        .attention_mask = cli_given(args, "attention-mask"),
        .tokenizer_name = cli_string(args, "tokenizer"),
        .tokenizer_revision = cli_string(args, "revision"),
        .tokenizer_subfolder = cli_string(args, "subfolder"),
        .threads = cli_count(args, "threads", 0),
        .overwrite = cli_given(args, "overwrite"),
        .progress = cli_on_work_progress,
        .warn = cli_on_warning,
        .overlong = cli_string(args, "overlong"),
        .no_labels = cli_given(args, "no-labels"),
        .chat = cli_given(args, "chat"),
        .memory = cli_count(args, "memory", 0),
        .train_on = cli_string(args, "train-on"),
    };
}

static tkm_status open_recipe(const cli_args *args, const tkm_pack_options *options,
                              cli_pack_job *self, tkm_error *error) {
    tkm_status status = cli_load_recipe(args, &self->recipe, error);
    if (status == TKM_OK && cli_given(args, "tokenizer"))
        status = cli_load_tokenizer(args, &self->named_tokenizer, error);
    if (status != TKM_OK) return status;
    tkm_store_options hub = cli_source_options(args);
    tkm_input_options reading;
    tkm_recipe_options added = {sizeof added,
                                self->named_tokenizer,
                                &hub,
                                options,
                                &reading,
                                cli_count(args, "validation", 0),
                                cli_number(args, "validation-fraction", 0)};
    status = cli_input_options(args, &hub, &reading, error);
    if (status == TKM_OK) status = tkm_recipe_make_job(self->recipe, &added, &self->job, error);
    cli_input_options_free(&reading);
    self->tokenizer = tkm_recipe_tokenizer(self->recipe);
    return status;
}

static tkm_status open_job(const cli_args *args, const tkm_pack_options *options,
                           cli_pack_job *self, tkm_error *error) {
    tkm_store_options hub = cli_source_options(args);
    if (cli_given(args, "recipe")) return open_recipe(args, options, self, error);
    if (cli_given(args, "source"))
        return cli_error(error, TKM_ERR_ARGUMENT, "--source does nothing without --recipe");
    if (cli_operands(args).size == 0)
        return cli_error(error, TKM_ERR_ARGUMENT, "too few arguments; give an INPUT, or --recipe");
    cli_list held_out = cli_strings(args, "validation-input");
    tkm_status status = cli_load_tokenizer(args, &self->named_tokenizer, error);
    self->tokenizer = self->named_tokenizer;
    if (status == TKM_OK) status = tkm_pack_new(self->tokenizer, options, &self->job, error);
    if (status == TKM_OK)
        status = cli_open_corpus(args, cli_operands(args), &hub, &self->corpus, error);
    if (status == TKM_OK && held_out.size > 0)
        status = cli_open_corpus(args, held_out, &hub, &self->validation_corpus, error);
    tkm_pack_inputs inputs = {sizeof inputs, self->corpus, self->validation_corpus,
                              cli_count(args, "validation", 0),
                              cli_number(args, "validation-fraction", 0)};
    return status == TKM_OK ? tkm_pack_add_inputs(self->job, &inputs, error) : status;
}

/* `*text` is for free(). */
static tkm_status copy_template(const tkm_chat_options *chat, char **text, tkm_error *error) {
    if (memchr(chat->source.data, 0, chat->source.size))
        return cli_error(error, TKM_ERR_FORMAT, "%s: holds a NUL byte; save it as UTF-8",
                         chat->name);
    *text = strndup(chat->source.data, chat->source.size);
    return *text ? TKM_OK : cli_error(error, TKM_ERR_MEMORY, "out of memory");
}

tkm_status cli_pack_job_open(const cli_args *args, cli_pack_job *self, tkm_error *error) {
    tkm_chat_options chat;
    char *template = NULL;
    tkm_status status = cli_read_chat_options(args, &chat, error);
    if (status == TKM_OK && chat.source.data) status = copy_template(&chat, &template, error);
    tkm_pack_options options = pack_options(args);
    options.chat_template = template;
    options.chat_template_name = chat.name;
    options.chat_vars = chat.variables.data;
    options.chat_date = chat.date;
    if (status == TKM_OK) status = open_job(args, &options, self, error);
    cli_keep_memory_flat();
    free(template);
    cli_free_chat_options(&chat);
    return status;
}

void cli_pack_job_close(cli_pack_job *self) {
    tkm_pack_free(self->job);
    tkm_corpus_free(self->corpus);
    tkm_corpus_free(self->validation_corpus);
    tkm_recipe_free(self->recipe);
    tkm_tokenizer_free(self->named_tokenizer);
}
