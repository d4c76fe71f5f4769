#include "pack/publish/same_chats.h"

#include <xxhash.h>

#include "pack/corpus_feed.h"

/* The sum of the sequences' hashes, which does not depend on their order. */
typedef struct sequence_sum {
    uint64_t value;
    size_t longest; /* A conversation is cut into sequences of this length. */
} sequence_sum;

/* The ids bear their label bits. The first one's is left out, since best-fit clears it. */
static void add_sequences(sequence_sum *sum, const uint32_t *ids, size_t count) {
    for (size_t at = 0, size; at < count; at += size) {
        size = TKM_MIN(count - at, sum->longest);
        sum->value +=
            XXH3_64bits_withSeed(ids + at + 1, (size - 1) * sizeof *ids, ids[at] & ~TKM_LABEL_BIT);
    }
}

static tkm_status add_batch(void *context, tkm_slot *slot, tkm_error *error) {
    (void)error;
    const tkm_token_batch *batch = &slot->batch;
    for (size_t i = 0; i < batch->ends.size; i++) {
        size_t start = tkm_token_batch_start(batch, i);
        add_sequences(context, (const uint32_t *)batch->ids.data + start,
                      batch->ends.data[i] - start);
    }
    return TKM_OK;
}

static bool goes_on(void *context, const tkm_flow *flow) {
    const tkm_pack_options *options = &((const tkm_pack *)context)->options;
    tkm_pack_progress progress = {
        "encoding", "", flow->end.progress, 0, flow->tally.documents, flow->tally.tokens};
    return !options->progress || options->progress(options->context, &progress);
}

static tkm_status add_source(tkm_pack *job, tkm_corpus_feed *reader, size_t source,
                             sequence_sum *sum, tkm_error *error) {
    static const tkm_sink_ops ops = {.place = add_batch};
    tkm_feed feed;
    tkm_pipeline *pipeline = NULL;
    TKM_TRY(tkm_corpus_feed_open(reader, source, (tkm_source_reading){0}, &feed, error));
    TKM_TRY(tkm_pipeline_new(feed, (tkm_sink){&ops, sum}, job->encoding.threads, sizeof(uint32_t),
                             &pipeline, error));
    tkm_flow flow = {0};
    tkm_interval interval = {.budget = UINT64_MAX, .flow = &flow, .watch = goes_on, .context = job};
    tkm_status status = tkm_pipeline_run(pipeline, &interval, error);
    tkm_pipeline_free(pipeline);
    if (status != TKM_OK || !interval.is_cancelled) return status;
    return tkm_fail(error, TKM_ERR_CANCELLED, "interrupted");
}

static tkm_status add_row(const tkm_dataset *dataset, uint64_t row, tkm_ids *ids, sequence_sum *sum,
                          tkm_error *error) {
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    ids->size = 0;
    TKM_TRY(tkm_dataset_row_ids(dataset, row, SIZE_MAX, ids, error));
    const int32_t *lengths = &(int32_t){(int32_t)ids->size};
    size_t sequences = 1;
    for (size_t column = 1; column < info->column_count; column++) {
        const void *values;
        size_t count;
        TKM_TRY(tkm_dataset_row(dataset, row, column, &values, &count, error));
        if (strcmp(info->columns[column], "seq_lengths") == 0) lengths = values, sequences = count;
        if (strcmp(info->columns[column], "labels") != 0) continue;
        size_t size = tkm_id_type_size(info->column_types[column]);
        for (size_t i = 0; i < count; i++)
            if ((int32_t)tkm_load32((const char *)values + i * size) != TKM_IGNORED_LABEL)
                ids->data[i] |= TKM_LABEL_BIT;
    }
    for (size_t i = 0, at = 0; i < sequences; i++) {
        size_t size = TKM_MIN((size_t)lengths[i], ids->size - at);
        add_sequences(sum, ids->data + at, size);
        at += size;
    }
    return TKM_OK;
}

static tkm_status add_split(const char *folder, const char *split, sequence_sum *sum,
                            tkm_error *error) {
    tkm_dataset *dataset;
    TKM_TRY(tkm_dataset_open(folder, split, &dataset, error));
    tkm_ids ids = {0};
    tkm_status status = TKM_OK;
    for (uint64_t row = 0; row < tkm_dataset_describe(dataset)->rows && status == TKM_OK; row++)
        status = add_row(dataset, row, &ids, sum, error);
    tkm_ids_free(&ids);
    tkm_dataset_free(dataset);
    return status;
}

tkm_status tkm_check_same_chats(tkm_pack *job, const char *folder, tkm_error *error) {
    bool is_fitted = job->shape.packing == TKM_PACK_BEST_FIT;
    sequence_sum stored = {0, is_fitted ? job->shape.length : SIZE_MAX}, fresh = stored;
    for (size_t i = 0; i < job->splits.size; i++)
        TKM_TRY(add_split(folder, job->splits.data[i].given.name, &stored, error));
    tkm_corpus_feed *reader = NULL;
    tkm_status status = tkm_corpus_feed_new(job, &reader, error);
    for (size_t i = 0; i < job->sources.size && status == TKM_OK; i++)
        status = add_source(job, reader, i, &fresh, error);
    tkm_corpus_feed_free(reader);
    /* A record that is now refused is one that was packed wrongly. */
    if (status == TKM_ERR_FORMAT || (status == TKM_OK && fresh.value != stored.value))
        return tkm_fail(error, TKM_ERR_MISMATCH,
                        "holds a dataset of an earlier version, which may lack parts of its "
                        "conversations");
    return status;
}
