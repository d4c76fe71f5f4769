#include "tokenmill/decode.h"
#include "codec/input.h"
#include "flags/tokenizer.h"

#define BATCH_IDS 4096
#define LONGEST_WORD 40

typedef struct decode_job {
    tkm_tokenizer *tokenizer;
    uint32_t flags;
    cli_input input;
    tkm_decode_stream *stream;
    uint32_t ids[BATCH_IDS];
    size_t count;
    tkm_buffer text;
} decode_job;

static tkm_status begin_text(decode_job *job, tkm_error *error) {
    tkm_decode_stream_free(job->stream);
    job->text.size = 0;
    return tkm_decode_stream_create(job->tokenizer, NULL, 0, job->flags, &job->stream, error);
}

static tkm_status push_ids(decode_job *job, tkm_error *error) {
    size_t count = job->count;
    job->count = 0;
    return tkm_decode_stream_push(job->stream, job->ids, count, &job->text, error);
}

static tkm_status end_text(decode_job *job, tkm_error *error) {
    tkm_status status = push_ids(job, error);
    return status == TKM_OK ? tkm_decode_stream_finish(job->stream, &job->text, error) : status;
}

/* The library passes over an unknown id, but here it most likely means the wrong tokenizer. */
static tkm_status add_id(decode_job *job, double number, tkm_error *error) {
    uint32_t max_id = tkm_tokenizer_max_id(job->tokenizer);
    uint32_t id = number >= 0 && number <= max_id ? (uint32_t)number : TKM_NO_ID;
    if (id != number || !tkm_tokenizer_id_to_token(job->tokenizer, id).data)
        return cli_error(error, TKM_ERR_FORMAT,
                         "no token has the id %.15g, and the highest is %u; use the tokenizer that "
                         "made these ids",
                         number, max_id);
    job->ids[job->count++] = id;
    return job->count == BATCH_IDS ? push_ids(job, error) : TKM_OK;
}

static tkm_status add_list(decode_job *job, const json_t *list, const char *field,
                           tkm_error *error) {
    bool is_valid = json_is_array(list);
    for (size_t i = 0; is_valid && i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        is_valid = json_is_number(item);
        tkm_status status = is_valid ? add_id(job, json_number_value(item), error) : TKM_OK;
        if (status != TKM_OK) return status;
    }
    if (is_valid) return TKM_OK;
    return cli_error(error, TKM_ERR_FORMAT, "the field \"%s\" is not a list of ids", field);
}

static tkm_status decode_record(decode_job *job, tkm_bytes line, const char *field,
                                tkm_error *error) {
    json_t *list;
    tkm_status status = cli_parse_record(line, field, &list, error);
    if (status == TKM_OK) status = begin_text(job, error);
    if (status == TKM_OK) status = add_list(job, list, field, error);
    if (status == TKM_OK) status = end_text(job, error);
    json_decref(list);
    if (status != TKM_OK) return status;
    fputs("{\"text\": ", stdout);
    cli_print_json_string((tkm_bytes){job->text.data, job->text.size});
    fputs("}\n", stdout);
    return TKM_OK;
}

static tkm_status decode_records(decode_job *job, const char *field, tkm_error *error) {
    for (;;) {
        tkm_bytes text;
        uint64_t line;
        while (cli_input_line(&job->input, &text, &line)) {
            tkm_status status = decode_record(job, text, field, error);
            if (status != TKM_OK) return cli_input_blame(&job->input, line, status, error);
        }
        if (job->input.at_end) return TKM_OK;
        tkm_status status = cli_input_read(&job->input, error);
        if (status != TKM_OK) return status;
    }
}

/* Ids come as `encode`, Python or NumPy print them. */
static bool is_separator(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r') || byte == ',' || byte == ';' ||
           byte == '[' || byte == ']';
}

static tkm_status add_word(decode_job *job, tkm_bytes word, tkm_error *error) {
    double number = 0;
    for (size_t i = 0; i < word.size; i++) {
        if (word.data[i] < '0' || word.data[i] > '9' || word.size == LONGEST_WORD)
            return cli_error(error, TKM_ERR_FORMAT, "\"%.*s\" is not an id; %s", (int)word.size,
                             word.data,
                             word.data[0] == '{' ? "for JSON records, add --jsonl"
                                                 : "give whole numbers between spaces or commas");
        number = 10 * number + (word.data[i] - '0');
    }
    return add_id(job, number, error);
}

/* Takes the unread ids, except one that the next read may lengthen. */
static tkm_status add_words(decode_job *job, tkm_error *error) {
    cli_input *input = &job->input;
    tkm_bytes text = input->unread;
    tkm_status status = TKM_OK;
    size_t at = 0;
    while (at < text.size && status == TKM_OK) {
        size_t end = at;
        while (end < text.size && end - at < LONGEST_WORD && !is_separator(text.data[end])) end++;
        if (end == text.size && !input->at_end) break;
        if (end > at) status = add_word(job, (tkm_bytes){text.data + at, end - at}, error);
        if (status == TKM_OK) at = end > at ? end : at + 1;
    }
    cli_input_take(input, at);
    return cli_input_blame(input, input->line, status, error);
}

static tkm_status decode_words(decode_job *job, tkm_error *error) {
    tkm_status status = begin_text(job, error);
    for (bool is_last = false; status == TKM_OK && !is_last;) {
        is_last = job->input.at_end;
        status = add_words(job, error);
        if (status == TKM_OK) status = is_last ? end_text(job, error) : push_ids(job, error);
        if (status == TKM_OK) status = cli_write(job->text.data, job->text.size, error);
        if (status == TKM_OK && !is_last) status = cli_input_read(&job->input, error);
        job->text.size = 0;
    }
    if (status == TKM_OK && cli_is_terminal(stdout)) putchar('\n');
    return status;
}

static int run(const cli_args *args) {
    decode_job job = {0};
    if (cli_given(args, "skip-special-tokens")) job.flags = TKM_DECODE_SKIP_SPECIAL;
    const char *field = cli_string(args, "field");
    if (!field && cli_given(args, "jsonl")) field = "ids";
    tkm_error error;
    tkm_status status = cli_load_tokenizer(args, &job.tokenizer, &error);
    if (status == TKM_OK) status = cli_input_open(&job.input, args, &error);
    if (status == TKM_OK)
        status = field ? decode_records(&job, field, &error) : decode_words(&job, &error);
    tkm_buffer_free(&job.text);
    tkm_decode_stream_free(job.stream);
    cli_input_close(&job.input);
    tkm_tokenizer_free(job.tokenizer);
    return cli_report(status, &error);
}

static const cli_flag flags[] = {
    {"jsonl", 0, CLI_BOOL, NULL, "each line {\"ids\": [...]} gives a line {\"text\": ...}"},
    {"field", 0, CLI_STRING, "NAME", "the field that holds the ids; implies --jsonl"},
    {"skip-special-tokens", 0, CLI_BOOL, NULL, "leave out special tokens, such as BOS and EOS"},
    {0}};

static const cli_flag_group group = {"Options", flags};

static const cli_example examples[] = {
    {"The text of a file of ids", "tokenmill decode -t gpt2 ids.txt"},
    {"One text for each record",
     "tokenmill decode -t gpt2 --jsonl --skip-special-tokens ids.jsonl"},
    {0}};

const cli_command cli_command_decode = {
    .name = "decode",
    .usage = "-t TOKENIZER [FILE]",
    .summary = "turn token ids into text",
    .description = "Reads ids from FILE, or standard input, and prints their text. Spaces, line "
                   "breaks, commas and square brackets may stand between the ids.",
    .max_operands = 1,
    .groups = CLI_GROUPS(&group, CLI_TOKENIZER_GROUPS),
    .examples = examples,
    .run = run};
