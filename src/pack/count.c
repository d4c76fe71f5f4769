#include "tokenmill/count.h"

#include <stdlib.h>

#include "base/json_out.h"
#include "base/options.h"
#include "job/job.h"
#include "job/json_chain.h"
#include "job/naming.h"
#include "job/stages.h"
#include "pack/read_through.h"

typedef struct counter {
    const tkm_pack *job;
    tkm_count_result *result;
    tkm_tally *tally;
    uint64_t open_tokens; /* Of a document that the next batch continues. */
} counter;

static void note_length(tkm_count_result *result, uint64_t tokens) {
    result->histogram[tokens == 0 ? 0 : 64 - __builtin_clzll(tokens)]++;
    result->shortest = TKM_MIN(result->shortest, tokens);
    result->longest = TKM_MAX(result->longest, tokens);
}

/* A conversation is never divided between batches. */
static void note_conversations(const counter *self, const tkm_token_batch *batch) {
    bool are_pairs = tkm_option_switch(self->job->values, "preference");
    for (size_t i = 0; i < batch->ends.size; i++) {
        size_t start = tkm_token_batch_start(batch, i), count = batch->ends.data[i] - start;
        const uint32_t *ids = (const uint32_t *)batch->ids.data + start;
        note_length(self->result, are_pairs ? tkm_pair_length(ids, count) : count);
        uint64_t trained = 0;
        for (size_t k = 0; k < count && !are_pairs; k++) trained += ids[k] >= TKM_LABEL_BIT;
        self->result->trained_tokens += trained;
    }
}

static tkm_status place(void *context, tkm_slot *slot, tkm_error *error) {
    (void)error;
    counter *self = context;
    const tkm_token_batch *batch = &slot->batch;
    if (self->job->options.chat) {
        note_conversations(self, batch);
        return TKM_OK;
    }
    for (size_t i = 0; i < batch->ends.size; i++, self->open_tokens = 0)
        note_length(self->result,
                    self->open_tokens + batch->ends.data[i] - tkm_token_batch_start(batch, i));
    self->open_tokens +=
        tkm_token_batch_tokens(batch) - tkm_token_batch_start(batch, batch->ends.size);
    return TKM_OK;
}

static tkm_status count_source(counter *self, tkm_read_through *reading, size_t source,
                               tkm_error *error) {
    static const tkm_sink_ops ops = {.place = place};
    tkm_count_result *result = self->result;
    *result = (tkm_count_result){.shortest = UINT64_MAX};
    tkm_tally *tally = self->tally;
    TKM_TRY(tkm_read_through_source(
        reading, source, (tkm_read_through_use){"encoding", .sink = {&ops, self}}, tally, error));
    result->documents = tally->documents;
    result->tokens = tally->tokens;
    /* Only what the stages kept is compared with its tokens. */
    result->text_bytes = tally->text_bytes;
    for (size_t i = 0; i < TKM_MOST_OUTCOMES; i++)
        result->text_bytes -= TKM_MIN(result->text_bytes, tally->outcomes[i].bytes);
    result->unknown_tokens = tally->unknown_tokens;
    result->skipped_documents = tally->skipped;
    result->special_spellings = tally->special_texts;
    result->untrained_documents = tally->untrained;
    if (result->documents == 0) result->shortest = 0;
    return TKM_OK;
}

/* `*out` has a result for each source, and is for free(). `tallies` has room for as many. */
static tkm_status count_sources(tkm_pack *job, tkm_count_result **out, tkm_tally *tallies,
                                tkm_error *error) {
    tkm_count_result *results = calloc(job->sources.size + 1, sizeof *results);
    if (!results) return tkm_fail_memory(error);
    tkm_read_through reading;
    tkm_status status = tkm_read_through_open(&reading, job, error);
    for (size_t i = 0; status == TKM_OK && i < job->sources.size; i++)
        status = count_source(&(counter){job, &results[i], &tallies[i]}, &reading, i, error);
    tkm_read_through_close(&reading);
    if (status == TKM_OK)
        *out = results;
    else
        free(results);
    return status;
}

static void add_to_total(tkm_count_result *total, const tkm_count_result *more) {
    if (more->documents > 0 && (total->documents == 0 || more->shortest < total->shortest))
        total->shortest = more->shortest;
    total->longest = TKM_MAX(total->longest, more->longest);
    total->documents += more->documents;
    total->tokens += more->tokens;
    total->text_bytes += more->text_bytes;
    total->skipped_documents += more->skipped_documents;
    total->special_spellings += more->special_spellings;
    total->trained_tokens += more->trained_tokens;
    total->untrained_documents += more->untrained_documents;
    for (size_t bin = 0; bin < TKM_LENGTH_BINS; bin++)
        total->histogram[bin] += more->histogram[bin];
}

static json_t *result_json(const tkm_pack *job, const tkm_count_result *result,
                           const tkm_tally *tally) {
    json_t *bins = json_array();
    for (size_t bin = 0; result->documents > 0 && bin < TKM_LENGTH_BINS; bin++) {
        uint64_t low = bin == 0 ? 0 : UINT64_C(1) << (bin - 1), high = bin == 0 ? 0 : 2 * low - 1;
        if (high >= result->shortest && low <= result->longest)
            bins = appended(bins,
                            json_pack("{so so so}", "min", count_json(low), "max", count_json(high),
                                      "documents", count_json(result->histogram[bin])));
    }
    double ratio = result->tokens > 0 ? (double)result->text_bytes / (double)result->tokens : 0;
    json_t *counts = with(json_object(), "documents", count_json(result->documents));
    counts = with(counts, "tokens", count_json(result->tokens));
    counts = with(counts, "bytes", count_json(result->text_bytes));
    counts = with(counts, "bytes_per_token", json_real(ratio));
    counts = with(counts, "skipped_documents", count_json(result->skipped_documents));
    counts = with(counts, "special_spellings", count_json(result->special_spellings));
    if (job->options.chat && !tkm_option_switch(job->values, "preference")) {
        counts = with(counts, "trained_tokens", count_json(result->trained_tokens));
        counts = with(counts, "untrained_documents", count_json(result->untrained_documents));
    }
    counts = with(counts, "unknown_tokens", count_json(tally->unknown_tokens));
    counts = tkm_with_outcomes(counts, tally);
    counts = with(counts, "shortest", count_json(result->shortest));
    counts = with(counts, "longest", count_json(result->longest));
    return with(counts, "histogram", bins);
}

tkm_status tkm_pack_count(tkm_pack *job, tkm_buffer *json, tkm_error *error) {
    if (job->values->command != TKM_FOR_COUNT)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "make the job's values with TKM_FOR_COUNT");
    tkm_count_result *results = NULL, total = {0};
    tkm_tally *tallies = tkm_arena_alloc(&job->strings, job->sources.size, sizeof *tallies);
    if (!tallies) return tkm_fail_memory(error);
    tkm_tally all_tallies = {0};
    tkm_name_options_of(job);
    tkm_status status = count_sources(job, &results, tallies, error);
    tkm_name_options_as_usual();
    TKM_TRY(status);
    json_t *sources = json_object();
    for (size_t i = 0; i < job->sources.size; i++) {
        add_to_total(&total, &results[i]);
        tkm_tally_merge(&all_tallies, &tallies[i]);
        sources =
            with(sources, job->sources.data[i].name, result_json(job, &results[i], &tallies[i]));
    }
    free(results);
    json_t *all = with(result_json(job, &total, &all_tallies), "sources", sources);
    return tkm_json_emit(all ? TKM_OK : tkm_fail_memory(error), all, json, error);
}

tkm_status tkm_count(const tkm_corpus *corpus, const tkm_tokenizer *tokenizer,
                     const tkm_count_options *options, tkm_count_result **out, tkm_error *error) {
    *out = NULL;
    tkm_count_options given;
    TKM_TRY(tkm_options_copy(&given, sizeof given, options, error));
    tkm_pack_options counting = {.struct_size = sizeof counting,
                                 .special_text = given.special_text,
                                 .on_error = given.on_error,
                                 .threads = given.threads,
                                 .chunk_bytes = given.chunk_bytes,
                                 .progress = given.progress,
                                 .warn = given.warn,
                                 .context = given.context,
                                 .values = &(tkm_option_values){tkm_option_at, TKM_FOR_COUNT}};
    tkm_pack *job = NULL;
    TKM_TRY(tkm_pack_new(tokenizer, &counting, &job, error));
    tkm_status status = tkm_pack_add_source(
        job, &(tkm_pack_source){sizeof(tkm_pack_source), "train", corpus}, error);
    if (status == TKM_OK) status = count_sources(job, out, &(tkm_tally){0}, error);
    tkm_pack_free(job);
    return status;
}
