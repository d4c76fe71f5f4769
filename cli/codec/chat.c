#include "codec/chat.h"

#include <ctype.h>

#include "codec/input.h"
#include "codec/print.h"
#include "flags/tokenizer.h"

static const cli_flag flags[] = {
    {"chat", 0, CLI_BOOL, NULL,
     "each conversation (a list of messages, or a record with \"messages\", \"conversations\", or "
     "\"prompt\" and \"completion\") gives a line {\"ids\": [...]}"},
    {"train-on", 0, CLI_CHOICE, NULL, "also print \"labels\", as pack would write them",
     CLI_TRAIN_ON_CHOICES},
    {"render", 0, CLI_BOOL, NULL,
     "print the text in place of its ids; with --jsonl, as a line {\"text\": ...}"},
    {"add-generation-prompt", 0, CLI_BOOL, NULL,
     "end with the header of the assistant's next turn"},
    {"continue-final-message", 0, CLI_BOOL, NULL,
     "end inside the last message, for a model to go on with it"},
    {0}};
const cli_flag_group cli_encode_chat_flags = {"Conversations", flags};

typedef struct chat_job {
    tkm_tokenizer *tokenizer;
    tkm_chat *chat;
    cli_input input;
    tkm_ids ids;
    tkm_buffer bytes; /* The text, or the mask. */
    bool renders, as_jsonl, has_labels;
} chat_job;

const char *cli_stray_chat_flag(const cli_args *args) {
    const char *name = cli_first_given(args, &cli_encode_chat_flags);
    return name ? name : cli_first_given(args, &cli_chat_flags);
}

static tkm_status print_conversation(chat_job *job, tkm_bytes record, tkm_error *error) {
    job->ids.size = job->bytes.size = 0;
    tkm_status status = job->renders ? tkm_chat_render(job->chat, record, &job->bytes, NULL, error)
                                     : tkm_chat_encode(job->chat, record, &job->ids,
                                                       job->has_labels ? &job->bytes : NULL, error);
    if (status != TKM_OK) return status;
    if (!job->renders) {
        cli_print_labelled_row(&job->ids, job->has_labels ? job->bytes.data : NULL);
    } else if (job->as_jsonl) {
        fputs("{\"text\": ", stdout);
        cli_print_json_string((tkm_bytes){job->bytes.data, job->bytes.size});
        fputs("}\n", stdout);
    } else {
        return cli_write(job->bytes.data, job->bytes.size, error);
    }
    return TKM_OK;
}

/* How far a search for the end of a JSON value has come. The library checks the value itself. */
typedef struct value_search {
    size_t at, depth;
    bool is_in_string;
} value_search;

/* A conversation may span lines: it ends at the first line break outside all brackets. No string
 * holds a line break, so one there ends a damaged record. */
static bool find_record_end(value_search *search, tkm_bytes text) {
    for (; search->at < text.size; search->at++) {
        char byte = text.data[search->at];
        if ((byte == '\n' || byte == '\r') && (search->depth == 0 || search->is_in_string))
            return true;
        if (byte == '"') search->is_in_string = !search->is_in_string;
        if (search->is_in_string)
            search->at += byte == '\\';
        else if (byte == '[' || byte == '{')
            search->depth++;
        else if ((byte == ']' || byte == '}') && search->depth > 0)
            search->depth--;
    }
    return false;
}

static tkm_status print_conversations(chat_job *job, tkm_error *error) {
    cli_input *input = &job->input;
    value_search search = {0};
    tkm_status status = TKM_OK;
    while (status == TKM_OK && (input->unread.size > 0 || !input->at_end)) {
        size_t spaces = 0;
        while (spaces < input->unread.size && isspace((unsigned char)input->unread.data[spaces]))
            spaces++;
        if (spaces > 0) {
            cli_input_take(input, spaces);
        } else if (find_record_end(&search, input->unread) || input->at_end) {
            uint64_t line = input->line;
            tkm_bytes record = cli_input_take(
                input, search.at < input->unread.size ? search.at : input->unread.size);
            status = cli_input_blame(input, line, print_conversation(job, record, error), error);
            search = (value_search){0};
        } else {
            status = cli_input_read(input, error);
        }
    }
    return status;
}

static tkm_status open_chat(chat_job *job, const cli_args *args, tkm_error *error) {
    tkm_chat_options options;
    tkm_status status = cli_read_chat_options(args, &options, error);
    options.train_on = (tkm_train_on)cli_choice(args, "train-on", TKM_TRAIN_ON_ASSISTANT);
    options.flags |= TKM_CHAT_FOR_TRAINING;
    if (cli_given(args, "add-generation-prompt")) options.flags |= TKM_CHAT_GENERATION_PROMPT;
    if (cli_choice(args, "special-text", 0) == 1) options.flags |= TKM_CHAT_SPECIAL_AS_TEXT;
    if (cli_given(args, "continue-final-message")) options.continue_field = "content";
    if (status == TKM_OK) status = cli_load_tokenizer(args, &job->tokenizer, error);
    if (status == TKM_OK) status = tkm_chat_create(job->tokenizer, &options, &job->chat, error);
    if (status == TKM_OK && job->has_labels) status = tkm_chat_check_masks(job->chat, error);
    cli_free_chat_options(&options);
    return status;
}

int cli_encode_conversations(const cli_args *args) {
    static const char *const excluded[] = {"field", "offsets", "show"};
    for (size_t i = 0; i < sizeof excluded / sizeof *excluded; i++)
        if (cli_given(args, excluded[i]))
            return cli_usage_error("--%s does not go with --chat; leave it out", excluded[i]);
    chat_job job = {.renders = cli_given(args, "render"),
                    .as_jsonl = cli_given(args, "jsonl"),
                    .has_labels = cli_given(args, "train-on")};
    if (job.renders && job.has_labels)
        return cli_usage_error("--render and --train-on exclude each other; give one of them");
    tkm_error error;
    tkm_status status = open_chat(&job, args, &error);
    if (status == TKM_OK) status = cli_input_open(&job.input, args, &error);
    if (status == TKM_OK) status = print_conversations(&job, &error);
    cli_input_close(&job.input);
    tkm_ids_free(&job.ids);
    tkm_buffer_free(&job.bytes);
    tkm_chat_free(job.chat);
    tkm_tokenizer_free(job.tokenizer);
    return cli_report(status, &error);
}
