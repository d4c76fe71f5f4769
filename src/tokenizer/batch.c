#include "tokenizer/batch.h"

#include <stdlib.h>

#include "base/options.h"
#include "base/thread.h"
#include "unicode/utf8.h"

/* A task's text must outweigh starting a thread. Offsets are slower per byte. */
#define TASK_BYTES (64 * TKM_KIB)
#define TRACED_TASK_BYTES (32 * TKM_KIB)
#define BYTES_PER_CALL 16

typedef struct batch_job {
    tkm_text_batch batch;
    bool traces;
    size_t bytes;                /* Of all texts. */
    TKM_ARRAY(size_t) task_ends; /* Each task takes the inputs from the end of the one before. */
    tkm_batch_worker *workers;
    size_t worker_count;
} batch_job;

/* An input that was not split into words counts as one word. */
static size_t first_word(const tkm_texts *side, size_t input) {
    return side->word_starts ? side->word_starts[input] : input;
}

/* `characters` is working memory, for the character that holds each byte past the text's ASCII. */
static tkm_status count_in_chars(tkm_bytes text, tkm_origin *origins, size_t count,
                                 tkm_ids *characters, tkm_error *error) {
    size_t ascii = tkm_ascii_prefix(text);
    TKM_TRY(TKM_RESERVE(characters, text.size - ascii + 1, error));
    uint32_t *restrict holders = characters->data, seen = (uint32_t)ascii;
    for (size_t at = ascii; at < text.size;) {
        enum { STEP = 8 };
        uint32_t *to = holders + (at - ascii);
        size_t size = TKM_MIN(text.size - at, (size_t)STEP);
        if (size == STEP && !(tkm_load64(text.data + at) & UINT64_C(0x8080808080808080))) {
            for (uint32_t i = 0; i < STEP; i++) to[i] = seen + i;
            seen += STEP;
        } else {
            for (size_t i = 0; i < size; i++)
                to[i] = (seen += !tkm_utf8_is_continuation(text.data[at + i])) - 1;
        }
        at += size;
    }
    holders[text.size - ascii] = seen;
    for (tkm_origin *origin = origins; origin < origins + count; origin++) {
        /* The reference has the same answers to offsets that a model put past the text. */
        if (origin->begin >= text.size) continue;
        if (origin->begin > ascii) origin->begin = holders[origin->begin - ascii];
        if (origin->end > text.size)
            origin->end = origin->begin + 2;
        else if (origin->end > ascii)
            origin->end = holders[origin->end - ascii];
    }
    return TKM_OK;
}

/* `word` is the text's place among words that the caller split, or -1. */
static tkm_status trace_text(const tkm_text_batch *batch, tkm_batch_worker *worker, tkm_bytes text,
                             int32_t word, tkm_error *error) {
    uint32_t flags = batch->options.flags;
    size_t first = worker->ids.size;
    TKM_TRY(tkm_encode_prepare(batch->tokenizer, text, &flags, error));
    bool wants_words = batch->options.want & TKM_WANT_WORD_IDS && word < 0;
    TKM_TRY(tkm_encoder_locate(worker->encoder, text, flags, wants_words, &worker->ids,
                               &worker->origins, error));
    size_t count = worker->ids.size - first;
    if (count == 0) return TKM_OK;
    tkm_origin *origins = worker->origins.data + first;
    if (batch->options.want & TKM_WANT_CHAR_OFFSETS)
        TKM_TRY(count_in_chars(text, origins, count, &worker->characters, error));
    for (size_t i = 0; i < count && word >= 0; i++) origins[i].word = word;
    return TKM_OK;
}

static tkm_status encode_side(const batch_job *job, tkm_batch_worker *worker, const tkm_texts *side,
                              size_t input, tkm_error *error) {
    uint32_t flags = job->batch.options.flags | TKM_ENCODE_NO_TEMPLATE;
    size_t begin = first_word(side, input);
    size_t end = first_word(side, input + 1);
    for (size_t i = begin; i < end; i++) {
        if (job->traces) {
            int32_t word = side->word_starts ? (int32_t)(i - begin) : -1;
            TKM_TRY(trace_text(&job->batch, worker, side->texts[i], word, error));
        } else {
            TKM_TRY(
                tkm_encoder_encode(worker->encoder, side->texts[i], flags, &worker->ids, error));
        }
    }
    return TKM_OK;
}

/* Room for the whole batch spares copying, and only the pages that are used take memory. */
static tkm_status expect_origins(const batch_job *job, tkm_origins *origins, tkm_error *error) {
    if (!origins->data) TKM_TRY(TKM_RESERVE(origins, job->bytes / job->worker_count / 3, error));
    size_t room = TKM_MIN(origins->capacity - origins->size, TRACED_TASK_BYTES / 4);
    tkm_batch_populate(origins->data + origins->size, room * sizeof *origins->data);
    return TKM_OK;
}

static tkm_status run_task(void *context, size_t worker_index, size_t task, tkm_error *error) {
    const batch_job *job = context;
    const tkm_text_batch *batch = &job->batch;
    tkm_batch_worker *worker = &job->workers[worker_index];
    if (!worker->encoder) TKM_TRY(tkm_encoder_borrow(batch->tokenizer, &worker->encoder, error));
    if (job->traces) TKM_TRY(expect_origins(job, &worker->origins, error));
    for (size_t i = task ? job->task_ends.data[task - 1] : 0; i < job->task_ends.data[task]; i++) {
        tkm_batch_item *item = &batch->items[i];
        item->worker = worker;
        for (size_t side = 0; side < batch->side_count; side++) {
            item->begin[side] = worker->ids.size;
            tkm_status status = encode_side(job, worker, batch->sides[side], i, error);
            if (status != TKM_OK) {
                if (batch->count > 1) tkm_error_prefix(error, "input %zu", i);
                return status;
            }
            item->size[side] = worker->ids.size - item->begin[side];
        }
    }
    return TKM_OK;
}

static tkm_status plan_tasks(batch_job *job, tkm_error *error) {
    const tkm_text_batch *batch = &job->batch;
    size_t task_bytes = job->traces ? TRACED_TASK_BYTES : TASK_BYTES;
    size_t bytes = 0;
    for (size_t i = 0; i < batch->count; i++) {
        for (size_t side = 0; side < batch->side_count; side++) {
            const tkm_texts *texts = batch->sides[side];
            for (size_t word = first_word(texts, i); word < first_word(texts, i + 1); word++)
                bytes += texts->texts[word].size + BYTES_PER_CALL;
        }
        if (bytes < task_bytes && i + 1 < batch->count) continue;
        TKM_TRY(TKM_PUSH(&job->task_ends, error, i + 1));
        job->bytes += bytes;
        bytes = 0;
    }
    return TKM_OK;
}

static tkm_status check_options(const tkm_tokenizer *tokenizer, const tkm_encode_options *options,
                                tkm_error *error) {
    uint32_t flags = options->flags;
    TKM_TRY(tkm_encode_prepare(tokenizer, tkm_bytes_of(""), &flags, error));
    if (options->want >= 2 * TKM_WANT_OVERFLOW ||
        (unsigned)options->truncation > TKM_TRUNCATE_ONLY_SECOND ||
        (unsigned)options->padding > TKM_PAD_MAX_LENGTH ||
        (unsigned)options->truncation_side > TKM_SIDE_LEFT ||
        (unsigned)options->padding_side > TKM_SIDE_LEFT)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "an encoding option is unknown to libtokenmill %s",
                        tkm_version());
    if ((options->want & TKM_WANT_OFFSETS) == TKM_WANT_OFFSETS)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "ask for offsets in bytes or in characters");
    if (options->padding && tkm_tokenizer_role_id(tokenizer, "pad_token") == TKM_NO_ID)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the tokenizer has no pad_token to pad with; set one, such as its EOS");
    return TKM_OK;
}

static void fill_in_defaults(const tkm_blueprint *blueprint, tkm_encode_options *options) {
    if (!options->max_length) options->max_length = blueprint->model_max_length;
    if (!options->max_length) {
        options->truncation = TKM_TRUNCATE_NONE;
        if (options->padding == TKM_PAD_MAX_LENGTH) options->padding = TKM_PAD_NONE;
    }
    if (!options->truncation_side)
        options->truncation_side = blueprint->truncate_left ? TKM_SIDE_LEFT : TKM_SIDE_RIGHT;
    if (!options->padding_side)
        options->padding_side = blueprint->pad_left ? TKM_SIDE_LEFT : TKM_SIDE_RIGHT;
}

static tkm_status run_job(batch_job *job, tkm_encoding *encoding, tkm_error *error) {
    tkm_text_batch *batch = &job->batch;
    tkm_encode_options *options = &batch->options;
    TKM_TRY(check_options(batch->tokenizer, options, error));
    fill_in_defaults(batch->tokenizer->blueprint, options);
    job->traces = options->want & (TKM_WANT_OFFSETS | TKM_WANT_WORD_IDS);
    TKM_TRY(plan_tasks(job, error));

    size_t tasks = job->task_ends.size;
    if (tasks > 1 && !options->threads) options->threads = tkm_cpu_count();
    options->threads = TKM_MAX(TKM_MIN(options->threads, tasks), 1);
    batch->items = calloc(batch->count + 1, sizeof *batch->items);
    job->workers = calloc(options->threads, sizeof *job->workers);
    if (!batch->items || !job->workers) return tkm_fail_memory(error);
    job->worker_count = options->threads;
    TKM_TRY(tkm_parallel_for(job->worker_count, tasks, run_task, job, error));
    return tkm_batch_lay_out(batch, encoding, error);
}

static void free_job(batch_job *job) {
    for (size_t i = 0; i < job->worker_count; i++) {
        tkm_encoder_give_back(job->workers[i].encoder);
        tkm_ids_free(&job->workers[i].ids);
        tkm_origins_free(&job->workers[i].origins);
        tkm_ids_free(&job->workers[i].characters);
    }
    free(job->workers);
    free(job->batch.items);
    free(job->task_ends.data);
}

tkm_status tkm_tokenizer_encode_batch(const tkm_tokenizer *tokenizer, const tkm_texts *first,
                                      const tkm_texts *second, size_t count,
                                      const tkm_encode_options *options, tkm_encoding **out,
                                      tkm_error *error) {
    *out = NULL;
    batch_job job = {.batch = {.tokenizer = tokenizer,
                               .sides = {first, second},
                               .side_count = second ? 2 : 1,
                               .count = count}};
    TKM_TRY(tkm_options_copy(&job.batch.options, sizeof job.batch.options, options, error));
    tkm_encoding *encoding = calloc(1, sizeof *encoding);
    if (!encoding) return tkm_fail_memory(error);
    tkm_status status = run_job(&job, encoding, error);
    free_job(&job);
    if (status != TKM_OK) {
        tkm_encoding_free(encoding);
        return status;
    }
    *out = encoding;
    return TKM_OK;
}
