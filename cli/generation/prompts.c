#include "generation/prompts.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "codec/input.h"
#include "flags/chat.h"
#include "tokenmill/encode.h"
#include "tokenmill/record.h"

static const cli_flag flags[] = {
    {"input", 'i', CLI_STRING, "FILE",
     "a JSONL file with a text on each line, or with --chat a conversation; - is standard input"},
    {"field", 0, CLI_STRING, "NAME", "the field of --input that holds the text (default text)"},
    {"ids", 0, CLI_BOOL, NULL,
     "each line of --input is {\"ids\": [...]}, as `encode --jsonl` prints"},
    {"no-special-tokens", 0, CLI_BOOL, NULL,
     "leave out what the tokenizer's template adds, such as BOS"},
    {"chat", 0, CLI_BOOL, NULL, "put each text into the model's chat template as the user's turn"},
    {"system", 0, CLI_STRING, "TEXT", "with --chat, a system message before that turn"},
    {0}};

const cli_flag_group cli_prompt_flags = {"Texts", flags};

typedef struct reader {
    cli_prompts *prompts;
    const tkm_tokenizer *tokenizer;
    uint32_t encode_flags;
    tkm_chat *chat; /* NULL without --chat. */
    const char *system;
    const char *field; /* NULL where a line is a whole conversation. */
    bool field_has_ids;
    tkm_buffer text;
} reader;

tkm_status cli_prompts_check(const cli_args *args, tkm_error *error) {
    bool has_input = cli_given(args, "input");
    if (has_input == (cli_operands(args).size > 0))
        return cli_error(error, TKM_ERR_ARGUMENT,
                         "give the texts either as arguments or with --input FILE");
    if ((cli_given(args, "field") || cli_given(args, "ids")) && !has_input)
        return cli_error(error, TKM_ERR_ARGUMENT, "--field and --ids need --input");
    if (cli_given(args, "ids") && cli_given(args, "chat"))
        return cli_error(error, TKM_ERR_ARGUMENT,
                         "--ids and --chat exclude each other; give one of them");
    const char *for_chat =
        cli_given(args, "system") ? "system" : cli_first_given(args, &cli_chat_flags);
    if (for_chat && !cli_given(args, "chat"))
        return cli_error(error, TKM_ERR_ARGUMENT, "--%s needs --chat", for_chat);
    if (cli_given(args, "system") && has_input && !cli_given(args, "field"))
        return cli_error(error, TKM_ERR_ARGUMENT,
                         "--system does not change whole conversations; put the message into "
                         "them, or name the user's text with --field");
    return TKM_OK;
}

/* Makes a prompt of the ids from `begin` on. */
static tkm_status add_prompt(cli_prompts *prompts, size_t begin, tkm_error *error) {
    if (prompts->count == prompts->capacity) {
        size_t capacity = 2 * prompts->capacity + 16;
        tkm_span *spans = realloc(prompts->spans, capacity * sizeof *spans);
        if (!spans) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
        prompts->spans = spans;
        prompts->capacity = capacity;
    }
    prompts->spans[prompts->count++] = (tkm_span){prompts->ids.size - begin};
    return TKM_OK;
}

static tkm_status encode_turn(reader *self, tkm_bytes text, tkm_error *error) {
    json_t *messages = json_pack("[{s:s, s:s?}, {s:s, s:s%}]", "role", "system", "content",
                                 self->system, "role", "user", "content", text.data, text.size);
    if (!messages)
        return cli_error(error, TKM_ERR_FORMAT,
                         "the text, or that of --system, is not valid UTF-8");
    if (!self->system) json_array_remove(messages, 0);
    char *json = json_dumps(messages, 0);
    json_decref(messages);
    if (!json) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
    tkm_status status = tkm_chat_encode(self->chat, (tkm_bytes){json, strlen(json)},
                                        &self->prompts->ids, NULL, error);
    free(json);
    return status;
}

static tkm_status add_text(reader *self, tkm_bytes text, tkm_error *error) {
    tkm_ids *ids = &self->prompts->ids;
    size_t begin = ids->size;
    if (!text.data) text.data = "";
    tkm_status status =
        self->chat ? encode_turn(self, text, error)
                   : tkm_tokenizer_encode(self->tokenizer, text, self->encode_flags, ids, error);
    return status == TKM_OK ? add_prompt(self->prompts, begin, error) : status;
}

static tkm_status add_record(reader *self, tkm_bytes record, tkm_error *error) {
    if (self->field && !self->field_has_ids) {
        self->text.size = 0;
        tkm_status status = tkm_record_text(record, self->field, &self->text, error);
        if (status != TKM_OK) return status;
        return add_text(self, (tkm_bytes){self->text.data, self->text.size}, error);
    }
    tkm_ids *ids = &self->prompts->ids;
    size_t begin = ids->size;
    tkm_status status = self->field ? tkm_record_ids(record, self->field, ids, error)
                                    : tkm_chat_encode(self->chat, record, ids, NULL, error);
    return status == TKM_OK ? add_prompt(self->prompts, begin, error) : status;
}

/* Takes each line as a record, or all of the file as one text. */
static tkm_status add_file(reader *self, const char *path, bool has_records, tkm_error *error) {
    cli_input input;
    tkm_status status = cli_input_open_path(&input, path, error);
    if (status == TKM_OK) status = cli_input_fill(&input, SIZE_MAX, error);
    if (status == TKM_OK && !has_records) status = add_text(self, input.unread, error);
    tkm_bytes record;
    uint64_t line;
    while (status == TKM_OK && has_records && cli_input_line(&input, &record, &line))
        status = cli_input_blame(&input, line, add_record(self, record, error), error);
    cli_input_close(&input);
    return status;
}

static tkm_status add_operands(reader *self, cli_list operands, tkm_error *error) {
    for (size_t i = 0; i < operands.size; i++) {
        tkm_bytes text = {operands.data[i], strlen(operands.data[i])};
        tkm_error cause;
        tkm_status status = strcmp(text.data, "-") == 0 ? add_file(self, "-", false, &cause)
                                                        : add_text(self, text, &cause);
        if (status != TKM_OK)
            return cli_error(error, status, "prompt %zu of %zu: %s", i + 1, operands.size,
                             cause.message);
    }
    return TKM_OK;
}

static tkm_status open_chat(reader *self, const cli_args *args, bool awaits_answer,
                            tkm_error *error) {
    tkm_chat_options options = TKM_CHAT_OPTIONS_INIT;
    tkm_status status = cli_read_chat_options(args, &options, error);
    if (awaits_answer) options.flags |= TKM_CHAT_GENERATION_PROMPT;
    if (status == TKM_OK) status = tkm_chat_create(self->tokenizer, &options, &self->chat, error);
    cli_free_chat_options(&options);
    return status;
}

/* Points the prompts at their ids, which have stopped moving. An empty one starts from BOS. */
static tkm_status link_prompts(cli_prompts *prompts, uint32_t bos, tkm_error *error) {
    prompts->list = calloc(prompts->count + 1, sizeof *prompts->list);
    if (!prompts->list) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
    prompts->bos = bos;
    for (size_t i = 0, at = 0; i < prompts->count; i++) {
        tkm_span *span = &prompts->spans[i];
        if (span->length > 0) span->ids = prompts->ids.data + at;
        at += span->length;
        if (span->length == 0 && bos != TKM_NO_ID) *span = (tkm_span){1, &prompts->bos};
        prompts->list[i] = (tkm_prompt){span, 1};
    }
    return TKM_OK;
}

tkm_status cli_prompts_read(cli_prompts *prompts, const cli_args *args,
                            const tkm_tokenizer *tokenizer, bool awaits_answer, tkm_error *error) {
    reader self = {prompts, tokenizer,
                   cli_given(args, "no-special-tokens") ? TKM_ENCODE_NO_TEMPLATE : 0,
                   .system = cli_string(args, "system"), .field = cli_string(args, "field")};
    self.field_has_ids = cli_given(args, "ids");
    tkm_status status = TKM_OK;
    if (cli_given(args, "chat"))
        status = open_chat(&self, args, awaits_answer, error);
    else if (!self.field)
        self.field = self.field_has_ids ? "ids" : "text";
    const char *input = cli_string(args, "input");
    if (status == TKM_OK)
        status = input ? add_file(&self, input, true, error)
                       : add_operands(&self, cli_operands(args), error);
    tkm_chat_free(self.chat);
    tkm_buffer_free(&self.text);
    if (status != TKM_OK) return status;
    return link_prompts(prompts, tkm_tokenizer_role_id(tokenizer, "bos_token"), error);
}

void cli_prompts_free(cli_prompts *prompts) {
    free(prompts->list);
    free(prompts->spans);
    tkm_ids_free(&prompts->ids);
}
