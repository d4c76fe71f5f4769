#include "codec/chat.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "codec/input.h"
#include "codec/marked.h"
#include "codec/print.h"
#include "flags/tokenizer.h"
#include "tokenmill/conversations.h"

static const cli_flag flags[] = {
    {"chat", 0, CLI_BOOL, NULL,
     "each conversation, in any form that pack reads, gives a line {\"ids\": [...]}; with --show, "
     "its text with the trained tokens marked"},
    {"chat-column", 0, CLI_STRINGS, "PART=FIELD",
     "the field that holds a part of a conversation, as in prompt=question; may be repeated",
     .sets_names = true},
    {"reasoning", 0, CLI_CHOICE, NULL, "what becomes of reasoning, as in pack",
     CLI_CHOICES("keep", "inline", "drop")},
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
    bool renders, as_jsonl, shows, has_labels;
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
    if (job->shows)
        return cli_print_marked(job->tokenizer, job->ids.data, job->bytes.data, job->ids.size,
                                false, error);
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
static bool find_record_end(value_search *search, tkm_bytes text, bool ends_at_comma) {
    for (; search->at < text.size; search->at++) {
        char byte = text.data[search->at];
        if ((byte == '\n' || byte == '\r') && (search->depth == 0 || search->is_in_string))
            return true;
        if (ends_at_comma && byte == ',' && search->depth == 0 && !search->is_in_string)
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

/* The next item of an array's inside. It passes white space and commas, and counts the lines. */
static tkm_bytes take_item(tkm_bytes *rest, uint64_t *line) {
    for (; rest->size > 0 && (isspace((unsigned char)*rest->data) || *rest->data == ',');
         rest->size--)
        *line += *rest->data++ == '\n';
    value_search search = {0};
    if (!find_record_end(&search, *rest, true)) search.at = rest->size;
    tkm_bytes item = {rest->data, search.at};
    *rest = (tkm_bytes){rest->data + item.size, rest->size - item.size};
    return item;
}

static bool is_array_of_records(tkm_bytes inside) {
    tkm_bytes item = take_item(&inside, &(uint64_t){0});
    json_t *first = item.size > 0 ? cli_parse_json(item.data, item.size) : NULL;
    bool is_record = json_is_object(first) && !json_object_get(first, "role") &&
                     !json_object_get(first, "from") && !json_object_get(first, "content");
    json_decref(first);
    return is_record;
}

/* A .json file is one array of records, where a conversation is one of messages. */
static tkm_status print_value(chat_job *job, tkm_bytes value, uint64_t line, tkm_error *error) {
    size_t size = value.size;
    while (size > 0 && isspace((unsigned char)value.data[size - 1])) size--;
    bool is_array = size > 2 && value.data[0] == '[' && value.data[size - 1] == ']';
    tkm_bytes rest = {value.data + 1, size - 2};
    if (!is_array || !is_array_of_records(rest))
        return cli_input_blame(&job->input, line, print_conversation(job, value, error), error);
    tkm_status status = TKM_OK;
    for (tkm_bytes item; status == TKM_OK && (item = take_item(&rest, &line)).size > 0;) {
        status = cli_input_blame(&job->input, line, print_conversation(job, item, error), error);
        for (size_t i = 0; i < item.size; i++) line += item.data[i] == '\n';
    }
    return status;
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
        } else if (find_record_end(&search, input->unread, false) || input->at_end) {
            uint64_t line = input->line;
            tkm_bytes record = cli_input_take(
                input, search.at < input->unread.size ? search.at : input->unread.size);
            status = print_value(job, record, line, error);
            search = (value_search){0};
        } else {
            status = cli_input_read(input, error);
        }
    }
    return status;
}

/* Plain JSON is read here, as it arrives. The library reads the other inputs that pack takes. */
static bool needs_corpus(const char *path) {
    static const char *const suffixes[] = {
        ".csv",  ".tsv", ".parquet", ".pq", ".arrow", ".arrows", ".ipc", ".feather", ".gz",
        ".gzip", ".zst", ".zstd",    ".xz", ".bz2",   ".zip",    ".tar", ".tgz"};
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < sizeof suffixes / sizeof *suffixes; i++)
        if (strcasecmp(suffix, suffixes[i]) == 0) return true;
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static tkm_status print_record(void *job, tkm_bytes record, tkm_error *error) {
    return print_conversation(job, record, error);
}

static tkm_status print_input(chat_job *job, const cli_args *args, tkm_error *error) {
    cli_list operands = cli_operands(args);
    if (operands.size == 0 || !needs_corpus(operands.data[0])) {
        tkm_status status = cli_input_open(&job->input, args, error);
        return status == TKM_OK ? print_conversations(job, error) : status;
    }
    tkm_input_options options = {sizeof options, .field = cli_string(args, "field")};
    tkm_corpus *corpus = NULL;
    tkm_status status =
        tkm_corpus_open(&(tkm_input){operands.data[0]}, 1, &options, &corpus, error);
    if (status == TKM_OK)
        status = tkm_corpus_each_conversation(corpus, job->chat, print_record, job, error);
    tkm_corpus_free(corpus);
    return status;
}

/* The caller frees `json->data`. */
static tkm_status read_columns(const cli_args *args, tkm_bytes *json, tkm_error *error) {
    cli_list items = cli_strings(args, "chat-column");
    const char *field = cli_string(args, "field");
    json_t *columns = json_object();
    bool is_sound = !field || json_object_set_new(columns, "messages", json_string(field)) == 0;
    for (size_t i = 0; i < items.size && is_sound; i++) {
        const char *item = items.data[i], *equals = strchr(item, '=');
        is_sound = equals && json_object_setn_new(columns, item, (size_t)(equals - item),
                                                  json_string(equals + 1)) == 0;
    }
    char *text = is_sound ? json_dumps(columns, JSON_COMPACT) : NULL;
    json_decref(columns);
    *json = (tkm_bytes){text, text ? strlen(text) : 0};
    return text ? TKM_OK
                : cli_error(error, TKM_ERR_ARGUMENT, "--chat-column takes PART=FIELD, in UTF-8");
}

static tkm_status open_chat(chat_job *job, const cli_args *args, tkm_error *error) {
    tkm_chat_options options;
    tkm_status status = cli_read_chat_options(args, &options, error);
    options.train_on = (tkm_train_on)cli_choice(args, "train-on", TKM_TRAIN_ON_ASSISTANT);
    static const uint32_t reasoning[] = {0, TKM_CHAT_INLINE_REASONING, TKM_CHAT_DROP_REASONING};
    options.flags |= TKM_CHAT_FOR_TRAINING | reasoning[cli_choice(args, "reasoning", 0)];
    if (status == TKM_OK) status = read_columns(args, &options.columns, error);
    if (cli_given(args, "add-generation-prompt")) options.flags |= TKM_CHAT_GENERATION_PROMPT;
    if (cli_choice(args, "special-text", 0) == 1) options.flags |= TKM_CHAT_SPECIAL_AS_TEXT;
    if (cli_given(args, "continue-final-message")) options.continue_field = "content";
    if (status == TKM_OK) status = cli_load_tokenizer(args, &job->tokenizer, error);
    if (status == TKM_OK) status = tkm_chat_create(job->tokenizer, &options, &job->chat, error);
    if (status == TKM_OK && job->has_labels) status = tkm_chat_check_masks(job->chat, error);
    free((char *)options.columns.data);
    cli_free_chat_options(&options);
    return status;
}

int cli_encode_conversations(const cli_args *args) {
    if (cli_given(args, "offsets"))
        return cli_usage_error("--offsets does not go with --chat; leave it out");
    chat_job job = {.renders = cli_given(args, "render"),
                    .as_jsonl = cli_given(args, "jsonl"),
                    .shows = cli_given(args, "show")};
    job.has_labels = job.shows || cli_given(args, "train-on");
    if (job.renders && job.has_labels)
        return cli_usage_error("--render and --%s exclude each other; give one of them",
                               job.shows ? "show" : "train-on");
    tkm_error error;
    tkm_status status = open_chat(&job, args, &error);
    if (status == TKM_OK) status = print_input(&job, args, &error);
    cli_input_close(&job.input);
    tkm_ids_free(&job.ids);
    tkm_buffer_free(&job.bytes);
    tkm_chat_free(job.chat);
    tkm_tokenizer_free(job.tokenizer);
    return cli_report(status, &error);
}
