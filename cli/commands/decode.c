#include "tokenmill/decode.h"
#include "tokenmill/record.h"
#include <inttypes.h>

#include "codec/input.h"
#include "flags/tokenizer.h"

/* Far past any id, and short of overflow. */
#define LONGEST_WORD 19

typedef struct decode_job {
    tkm_tokenizer *tokenizer;
    uint32_t flags;
    cli_input input;
    tkm_decode_stream *stream;
    tkm_ids ids;
    tkm_buffer text;
} decode_job;

/* The library passes over an unknown id, but here it most likely means the wrong tokenizer. */
static tkm_status check_id(const decode_job *job, uint64_t id, tkm_error *error) {
    if (id < TKM_NO_ID && tkm_tokenizer_id_to_token(job->tokenizer, (uint32_t)id).data)
        return TKM_OK;
    return cli_error(error, TKM_ERR_FORMAT,
                     "no token has the id %" PRIu64 ", and the highest is %" PRIu32
                     "; use the tokenizer that made these ids",
                     id, tkm_tokenizer_max_id(job->tokenizer));
}

static tkm_status decode_record(decode_job *job, tkm_bytes line, const char *field,
                                tkm_error *error) {
    tkm_ids *ids = &job->ids;
    ids->size = job->text.size = 0;
    tkm_status status = tkm_record_ids(line, field, ids, error);
    for (size_t i = 0; i < ids->size && status == TKM_OK; i++)
        status = check_id(job, ids->data[i], error);
    if (status == TKM_OK)
        status = tkm_tokenizer_decode(job->tokenizer, ids->data, ids->size, job->flags, &job->text,
                                      error);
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
    uint64_t number = 0;
    for (size_t i = 0; i < word.size; i++) {
        if (word.data[i] < '0' || word.data[i] > '9' || word.size == LONGEST_WORD)
            return cli_error(error, TKM_ERR_FORMAT, "\"%.*s\" is not an id; %s", (int)word.size,
                             word.data,
                             word.data[0] == '{' ? "for JSON records, add --jsonl"
                                                 : "give whole numbers between spaces or commas");
        number = 10 * number + (word.data[i] - '0');
    }
    uint32_t id = (uint32_t)number;
    tkm_status status = check_id(job, number, error);
    return status == TKM_OK ? tkm_decode_stream_push(job->stream, &id, 1, &job->text, error)
                            : status;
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
    tkm_status status =
        tkm_decode_stream_create(job->tokenizer, NULL, 0, job->flags, &job->stream, error);
    for (bool is_last = false; status == TKM_OK && !is_last;) {
        is_last = job->input.at_end;
        status = add_words(job, error);
        if (status == TKM_OK && is_last)
            status = tkm_decode_stream_finish(job->stream, &job->text, error);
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
    tkm_ids_free(&job.ids);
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
