#include <jansson.h>

#include "codec/chat.h"
#include "codec/input.h"
#include "codec/print.h"
#include "flags/tokenizer.h"
#include "tokenmill/record.h"

#define BATCH_TEXTS 4096
#define PIECE_SIZE ((size_t)256 << 10)
#define PIECES 32

typedef struct encode_job {
    tkm_tokenizer *tokenizer;
    tkm_encode_options options;
    cli_input input;
    const char *field; /* NULL unless the input is JSONL. */
    bool shows;
    bool has_printed;
} encode_job;

static tkm_status print_rows(encode_job *job, const tkm_bytes *texts, size_t count,
                             tkm_error *error) {
    tkm_encoding *encoding;
    tkm_status status = tkm_tokenizer_encode_batch(job->tokenizer, &(tkm_texts){texts}, NULL, count,
                                                   &job->options, &encoding, error);
    if (status != TKM_OK) return status;
    for (size_t row = 0; row < count; row++) {
        const uint64_t *bounds = encoding->row_offsets + row;
        if (job->shows) {
            cli_print_tokens_in_text(job->tokenizer, encoding, row, texts[row]);
        } else if (job->field) {
            cli_print_json_row(encoding, row);
        } else if (encoding->offsets) {
            cli_print_offset_lines(encoding, row);
        } else {
            cli_print_ids(encoding->ids + bounds[0], bounds[1] - bounds[0], &job->has_printed);
        }
    }
    tkm_encoding_free(encoding);
    return TKM_OK;
}

typedef struct record_batch {
    tkm_buffer storage;
    tkm_bytes texts[BATCH_TEXTS];
    uint64_t lines[BATCH_TEXTS];
    size_t count;
} record_batch;

/* On failure, the batch holds the records before the bad one. */
static tkm_status read_records(encode_job *job, record_batch *batch, tkm_error *error) {
    tkm_status status = TKM_OK;
    tkm_bytes record;
    uint64_t line = 0;
    batch->count = batch->storage.size = 0;
    while (batch->count < BATCH_TEXTS && cli_input_line(&job->input, &record, &line)) {
        size_t begin = batch->storage.size;
        status = tkm_record_text(record, job->field, &batch->storage, error);
        if (status != TKM_OK) break;
        batch->lines[batch->count] = line;
        batch->texts[batch->count++].size = batch->storage.size - begin;
    }
    /* Only now has the storage stopped moving. */
    for (size_t i = 0, at = 0; i < batch->count; at += batch->texts[i++].size)
        batch->texts[i].data = batch->storage.data + at;
    return cli_input_blame(&job->input, line, status, error);
}

static tkm_status print_records(encode_job *job, const record_batch *batch, tkm_error *error) {
    if (print_rows(job, batch->texts, batch->count, error) == TKM_OK) return TKM_OK;
    /* One by one, the records before the bad one come out, and its line is known. */
    for (size_t i = 0; i < batch->count; i++) {
        tkm_status status = print_rows(job, &batch->texts[i], 1, error);
        if (status != TKM_OK) return cli_input_blame(&job->input, batch->lines[i], status, error);
    }
    return TKM_OK;
}

static tkm_status encode_records(encode_job *job, tkm_error *error) {
    static record_batch batch;
    tkm_status status = TKM_OK;
    while (status == TKM_OK) {
        tkm_error read_error;
        tkm_status read_status = read_records(job, &batch, &read_error);
        status = print_records(job, &batch, error);
        if (status == TKM_OK && read_status != TKM_OK)
            status = cli_error(error, read_status, "%s", read_error.message);
        if (status != TKM_OK || batch.count == BATCH_TEXTS) continue;
        if (job->input.at_end) break;
        status = cli_input_read(&job->input, error);
    }
    tkm_buffer_free(&batch.storage);
    return status;
}

/* Says where the unread text failed to encode, as far as that can be known. */
static tkm_status blame_text(cli_input *input, tkm_status status, tkm_error *error) {
    tkm_bytes text;
    uint64_t line;
    input->at_end = true;
    while (status == TKM_ERR_FORMAT && cli_input_line(input, &text, &line)) {
        json_t *checked = json_stringn(text.data, text.size);
        if (!checked) {
            cli_error(error, status, "the text is not valid UTF-8; save it as UTF-8");
            return cli_input_blame(input, line, status, error);
        }
        json_decref(checked);
    }
    tkm_error cause = *error;
    return cli_error(error, status, "%s: %s", input->name, cause.message);
}

/* Prints the unread text up to its last cut, or to the end of the input. */
static tkm_status print_pieces(encode_job *job, tkm_error *error) {
    tkm_bytes window = job->input.unread;
    /* All texts of a batch have the same flags, so the document's start goes alone. */
    size_t limit = job->options.flags & TKM_ENCODE_CONTINUES ? PIECES : 1;
    tkm_bytes pieces[PIECES];
    size_t count = 0;
    size_t done = 0;
    while (count < limit && done < window.size) {
        size_t cut = tkm_tokenizer_find_cut(job->tokenizer, window, done + PIECE_SIZE);
        if (cut == window.size && !job->input.at_end) break;
        pieces[count++] = (tkm_bytes){window.data + done, cut - done};
        done = cut;
    }
    tkm_status status = print_rows(job, pieces, count, error);
    if (status != TKM_OK) {
        job->input.unread.size = done;
        return blame_text(&job->input, status, error);
    }
    if (count > 0) job->options.flags |= TKM_ENCODE_CONTINUES;
    cli_input_take(&job->input, done);
    return TKM_OK;
}

static tkm_status encode_long_text(encode_job *job, tkm_error *error) {
    cli_input *input = &job->input;
    bool has_template = !(job->options.flags & TKM_ENCODE_NO_TEMPLATE);
    job->options.flags |= TKM_ENCODE_NO_TEMPLATE;
    size_t count;
    const uint32_t *ids = tkm_tokenizer_prefix_ids(job->tokenizer, &count);
    if (has_template) cli_print_ids(ids, count, &job->has_printed);
    for (size_t wanted = PIECES * PIECE_SIZE; !input->at_end || input->unread.size > 0;) {
        tkm_status status = cli_input_fill(input, wanted, error);
        size_t offered = input->unread.size;
        if (status == TKM_OK) status = print_pieces(job, error);
        if (status != TKM_OK) return status;
        /* Doubling keeps the time linear in a long stretch that has no cut. */
        wanted = input->unread.size == offered ? 2 * offered : PIECES * PIECE_SIZE;
    }
    ids = tkm_tokenizer_suffix_ids(job->tokenizer, &count);
    if (has_template) cli_print_ids(ids, count, &job->has_printed);
    putchar('\n');
    return TKM_OK;
}

static tkm_status encode_whole_text(encode_job *job, tkm_error *error) {
    tkm_status status = cli_input_fill(&job->input, SIZE_MAX, error);
    if (status != TKM_OK) return status;
    status = print_rows(job, &job->input.unread, 1, error);
    return status == TKM_OK ? TKM_OK : blame_text(&job->input, status, error);
}

static void read_flags(encode_job *job, const cli_args *args) {
    static const uint32_t special_text[] = {TKM_ENCODE_SPECIAL_AS_TOKEN, TKM_ENCODE_SPECIAL_AS_TEXT,
                                            0};
    job->options.flags = special_text[cli_choice(args, "special-text", 2)];
    if (cli_given(args, "no-special-tokens")) job->options.flags |= TKM_ENCODE_NO_TEMPLATE;
    if (cli_given(args, "offsets")) job->options.want = TKM_WANT_CHAR_OFFSETS;
    job->shows = cli_given(args, "show");
    if (job->shows) job->options.want = TKM_WANT_BYTE_OFFSETS | TKM_WANT_SPECIAL_MASK;
    job->options.threads = cli_count(args, "threads", 0);
    job->field = cli_string(args, "field");
    if (!job->field && cli_given(args, "jsonl")) job->field = "text";
}

static tkm_status encode(encode_job *job, tkm_error *error) {
    if (job->field) return encode_records(job, error);
    return job->options.want ? encode_whole_text(job, error) : encode_long_text(job, error);
}

static int run(const cli_args *args) {
    if (cli_given(args, "show") && cli_given(args, "offsets"))
        return cli_usage_error("--show and --offsets exclude each other; give one of them");
    if (cli_given(args, "chat")) return cli_encode_conversations(args);
    const char *stray = cli_stray_chat_flag(args);
    if (stray) return cli_usage_error("--%s needs --chat", stray);
    encode_job job = {.options = TKM_ENCODE_OPTIONS_INIT};
    read_flags(&job, args);
    tkm_error error;
    tkm_status status = cli_load_tokenizer(args, &job.tokenizer, &error);
    if (status == TKM_OK) status = cli_input_open(&job.input, args, &error);
    if (status == TKM_OK) status = encode(&job, &error);
    cli_input_close(&job.input);
    tkm_tokenizer_free(job.tokenizer);
    return cli_report(status, &error);
}

static const cli_flag flags[] = {
    {"jsonl", 0, CLI_BOOL, NULL, "each line {\"text\": ...} gives a line {\"ids\": [...]}"},
    {"field", 0, CLI_STRING, "NAME", "the field that holds the text; implies --jsonl"},
    {"no-special-tokens", 0, CLI_BOOL, NULL,
     "leave out what the tokenizer's template adds, such as BOS"},
    {"special-text", 0, CLI_CHOICE, NULL,
     "what a special token's spelling in the text becomes (default: as the tokenizer's settings "
     "say, nearly always token)",
     CLI_CHOICES("token", "plain")},
    {"offsets", 0, CLI_BOOL, NULL, "also print where each token begins and ends, in characters"},
    {"show", 0, CLI_BOOL, NULL, "print the text with its tokens in alternating colours"},
    {"threads", 0, CLI_COUNT, "N", "use at most N threads (default: one for each CPU)", .min = 1},
    {0}};

static const cli_flag_group group = {"Options", flags};

static const cli_example examples[] = {
    {"The ids of a file", "tokenmill encode -t gpt2 story.txt"},
    {"See where the tokens begin and end", "tokenmill encode -t gpt2 --show story.txt"},
    {"One line of ids for each record", "tokenmill encode -t gpt2 --jsonl corpus.jsonl"},
    {"Ids and labels for each conversation",
     "tokenmill encode -t Qwen/Qwen3-0.6B --chat --train-on assistant chats.jsonl"},
    {0}};

const cli_command cli_command_encode = {
    .name = "encode",
    .usage = "-t TOKENIZER [FILE]",
    .summary = "turn text into token ids",
    .description = "Encodes FILE, or standard input, as one text, and prints its ids on one line. "
                   "A line break at the end is part of the text.",
    .max_operands = 1,
    .groups = CLI_GROUPS(&group, &cli_encode_chat_flags, &cli_chat_flags, CLI_TOKENIZER_GROUPS),
    .examples = examples,
    .run = run};
