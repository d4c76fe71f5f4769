#include "tokenmill/count.h"

#include <stdlib.h>

#include "base/options.h"
#include "corpus/inventory.h"
#include "job/settings.h"
#include "pack/corpus_feed.h"

typedef struct counter {
    tkm_count_options options;
    tkm_count_result *result;
    uint64_t total_bytes;
    uint64_t open_tokens; /* Of a document that the next batch continues. */
} counter;

static void note_length(tkm_count_result *result, uint64_t tokens) {
    result->histogram[tokens == 0 ? 0 : 64 - __builtin_clzll(tokens)]++;
    result->shortest = TKM_MIN(result->shortest, tokens);
    result->longest = TKM_MAX(result->longest, tokens);
}

static tkm_status place(void *context, tkm_slot *slot, tkm_error *error) {
    (void)error;
    counter *self = context;
    const tkm_token_batch *batch = &slot->batch;
    for (size_t i = 0; i < batch->ends.size; i++, self->open_tokens = 0)
        note_length(self->result,
                    self->open_tokens + batch->ends.data[i] - tkm_token_batch_start(batch, i));
    self->open_tokens +=
        tkm_token_batch_tokens(batch) - tkm_token_batch_start(batch, batch->ends.size);
    return TKM_OK;
}

static bool watch(void *context, const tkm_flow *flow) {
    const counter *self = context;
    tkm_pack_progress progress = {
        "encoding",        "", flow->end.progress, self->total_bytes, flow->tally.documents,
        flow->tally.tokens};
    return !self->options.progress || self->options.progress(self->options.context, &progress);
}

static tkm_status count(counter *self, const tkm_encoding_settings *settings,
                        tkm_corpus_feed *source, const tkm_corpus *corpus, tkm_error *error) {
    static const tkm_sink_ops ops = {.place = place};
    tkm_feed feed;
    tkm_pipeline *pipeline = NULL;
    TKM_TRY(tkm_corpus_feed_open(source, corpus, (tkm_feed_position){0}, &feed, error));
    /* The ids are never read, so the narrowest width will do. */
    TKM_TRY(tkm_pipeline_new(feed, (tkm_sink){&ops, self}, settings->threads, sizeof(uint16_t),
                             &pipeline, error));
    tkm_flow flow = {0};
    tkm_interval interval = {.budget = UINT64_MAX, .flow = &flow, .watch = watch, .context = self};
    tkm_status status = tkm_pipeline_run(pipeline, &interval, error);
    tkm_pipeline_free(pipeline);
    TKM_TRY(status);
    if (interval.is_cancelled) return tkm_fail(error, TKM_ERR_CANCELLED, "interrupted");
    TKM_TRY(tkm_corpus_check_unchanged(corpus, error));

    tkm_count_result *result = self->result;
    result->documents = flow.tally.documents;
    result->tokens = flow.tally.tokens;
    result->text_bytes = flow.tally.text_bytes;
    result->skipped_documents = flow.tally.skipped;
    result->special_spellings = flow.tally.special_texts;
    if (result->documents == 0) result->shortest = 0;
    tkm_encoding_warn(settings, &flow.tally, tkm_pass_first_skip(tkm_corpus_feed_pass(source)),
                      self->options.warn, self->options.context);
    return TKM_OK;
}

tkm_status tkm_count(const tkm_corpus *corpus, const tkm_tokenizer *tokenizer,
                     const tkm_count_options *options, tkm_count_result **out, tkm_error *error) {
    *out = NULL;
    TKM_TRY(tkm_corpus_check_folders(corpus, error));
    counter self = {.total_bytes = tkm_corpus_size(corpus)};
    TKM_TRY(tkm_options_copy(&self.options, sizeof self.options, options, error));
    tkm_encoding_options shared = {self.options.special_text, self.options.on_error,
                                   self.options.threads, self.options.chunk_bytes};
    tkm_encoding_settings settings;
    TKM_TRY(tkm_encoding_settle(tokenizer, shared, &settings, error));
    self.result = malloc(sizeof *self.result);
    if (!self.result) return tkm_fail_memory(error);
    *self.result = (tkm_count_result){.shortest = UINT64_MAX};
    tkm_corpus_feed *source = NULL;
    tkm_status status = tkm_corpus_feed_new(&settings, &source, error);
    if (status == TKM_OK) status = count(&self, &settings, source, corpus, error);
    tkm_corpus_feed_free(source);
    if (status == TKM_OK)
        *out = self.result;
    else
        free(self.result);
    return status;
}
