#include "train/gather.h"

#include <math.h>
#include <stdlib.h>

#include "base/json_out.h"
#include "job/json_chain.h"
#include "job/memory.h"
#include "job/stages.h"
#include "pack/read_through.h"
#include "stages/spoken.h"
#include "tokenizer/words.h"
#include "train/census.h"
#include "unicode/utf8.h"

/* A thread's own table takes the frequent words without a lock. It is emptied into the census
 * before it outgrows 2^18 slots, which are 6 MiB. */
enum { OWN_WORDS = 150000, OWN_LONG_BYTES = 2 << 20 };

/* In a blend, the counts of the source that weighs least for its size are multiplied by this, so
 * that the others' factors can be whole numbers too. */
#define LEAST_FACTOR 65536.0

/* Aligned so that no two threads write to one cache line. */
typedef struct gather_worker {
    _Alignas(128) tkm_word_reader reader;
    tkm_spoken spoken;
    tkm_word_table table;
    tkm_census *census;
} gather_worker;

typedef struct source_share {
    bool trains;
    double weight; /* 0 unless the sources are blended. */
    uint64_t bytes;
} source_share;

typedef struct gathering {
    tkm_pack *job;
    tkm_read_through reading;
    tkm_census *census;
    gather_worker *workers;
    source_share *shares;
    uint64_t *factors; /* One for each group of the census. */
} gathering;

tkm_status tkm_train_report(const tkm_pack *job, tkm_pack_progress progress, tkm_error *error) {
    const tkm_pack_options *options = &job->options;
    TKM_TRY(tkm_memory_check(options->memory, error));
    if (!options->progress || options->progress(options->context, &progress)) return TKM_OK;
    return tkm_fail(error, TKM_ERR_CANCELLED, "interrupted");
}

static tkm_status count_words(void *context, tkm_bytes text, const uint32_t *ends, size_t count,
                              tkm_error *error) {
    gather_worker *self = context;
    TKM_TRY(tkm_word_table_add_each(&self->table, text, ends, count, error));
    if (self->table.size < OWN_WORDS && self->table.long_words.size < OWN_LONG_BYTES) return TKM_OK;
    return tkm_census_absorb(self->census, &self->table, error);
}

/* tkm_spoken puts a control character after each text, which is not to be learned. */
static tkm_status read_conversation(gather_worker *self, tkm_records *records, tkm_record *record,
                                    tkm_tally *tally, tkm_error *error) {
    TKM_TRY(tkm_spoken_read(&self->spoken, records, record, error));
    tkm_bytes all = self->spoken.all;
    if (tkm_utf8_valid_prefix(self->spoken.isa, all) < all.size)
        return tkm_records_reject(
            records, record,
            tkm_fail(error, TKM_ERR_FORMAT, "is not valid UTF-8; convert it to UTF-8"), error);
    for (size_t start = 0, end = 0; start < all.size; start = ++end) {
        while (end < all.size && all.data[end] != '\x1E' && all.data[end] != '\x1D') end++;
        TKM_TRY(tkm_read_words(&self->reader, tkm_bytes_slice(all, start, end), false, error));
        tally->printed_bytes += end - start;
    }
    tally->documents++;
    return TKM_OK;
}

static tkm_status take(void *context, size_t worker, tkm_chunk_records *input, tkm_slot *slot,
                       tkm_error *error) {
    gather_worker *self = (gather_worker *)context + worker;
    TKM_EACH_RECORD (record, &input->records) {
        if (self->spoken.is_chat) {
            TKM_TRY(read_conversation(self, &input->records, record, &slot->batch.counted, error));
            continue;
        }
        const tkm_document *document = &input->chunk->documents[record - input->records.data];
        TKM_TRY(tkm_read_words(&self->reader, record->text, document->is_continued, error));
        slot->batch.counted.documents += !document->continues;
        slot->batch.counted.printed_bytes += record->text.size;
    }
    return TKM_OK;
}

/* Returns whether the sources are blended. */
static bool find_shares(const tkm_pack *job, source_share *shares) {
    size_t parts = 0, weighted = 0;
    for (size_t place = 0; place < job->splits.size; place++) {
        const tkm_split *split = &job->splits.data[place];
        for (size_t i = 0; i < split->parts.size && !tkm_split_is_held_out(split); i++) {
            const tkm_part *part = &split->parts.data[i];
            if (!tkm_slice_is_whole(&part->slice))
                tkm_warn(job->options.warn, job->options.context,
                         "source \"%s\" is read whole: a tokenizer's training leaves slices aside",
                         job->sources.data[part->source].name);
            shares[part->source].trains = true;
            shares[part->source].weight += part->weight;
            parts++;
            weighted += part->weight > 0;
        }
    }
    if (weighted > 0 && weighted < parts)
        tkm_warn(job->options.warn, job->options.context,
                 "the blend's weights are left aside, as another split trains without any");
    for (size_t i = 0; i < job->sources.size; i++) {
        shares[i].trains |= parts == 0;
        if (weighted < parts) shares[i].weight = 0;
    }
    return weighted > 0 && weighted == parts;
}

/* Each source's words count so that its share of all bytes is its weight. */
static void find_factors(gathering *self) {
    const source_share *first = self->shares, *end = first + self->job->sources.size;
    double least = INFINITY, total = 0;
    for (const source_share *at = first; at != end; at++) {
        if (at->trains && at->bytes > 0) least = fmin(least, at->weight / (double)at->bytes);
        total += at->weight;
    }
    /* No count may pass 64 bits, even where a normalizer makes the text longer. */
    double scale = fmin(LEAST_FACTOR / least, 0x1p58 / total);
    uint64_t *factor = self->factors;
    for (const source_share *at = first; at != end; at++)
        if (at->trains)
            *factor++ = (uint64_t)fmax(round(scale * at->weight / fmax((double)at->bytes, 1)), 1);
}

static tkm_status read_source(gathering *self, size_t index, json_t *sources, tkm_error *error) {
    const tkm_pack_source *source = &self->job->sources.data[index];
    tkm_tally tally;
    tkm_read_through_use use = {"counting words", {take, self->workers, TKM_MOST_STAGES}};
    TKM_TRY(tkm_read_through_source(&self->reading, index, use, &tally, error));
    TKM_TRY(tkm_expect_documents("source", source->name, source->expected_documents,
                                 tally.documents, error));
    for (size_t i = 0; i < self->job->encoding.threads; i++)
        TKM_TRY(tkm_census_absorb(self->census, &self->workers[i].table, error));
    source_share *share = &self->shares[index];
    share->bytes = tally.printed_bytes;
    json_t *counts = with(json_object(), "documents", count_json(tally.documents));
    counts = with(counts, "bytes", count_json(share->bytes));
    counts = with(counts, "skipped_documents", count_json(tally.skipped));
    if (share->weight > 0) counts = with(counts, "weight", json_real(share->weight));
    return tkm_json_put(sources, source->name, tkm_with_outcomes(counts, &tally), error);
}

static tkm_status read_sources(gathering *self, json_t *summary, tkm_error *error) {
    tkm_pack *job = self->job;
    json_t *sources = json_object();
    TKM_TRY(tkm_json_put(summary, "sources", sources, error));
    bool is_blend = find_shares(job, self->shares);
    TKM_TRY(tkm_read_through_open(&self->reading, job, error));
    for (size_t i = 0; i < job->sources.size; i++) {
        if (!self->shares[i].trains) continue;
        if (is_blend && json_object_size(sources) > 0)
            TKM_TRY(tkm_census_next_group(self->census, error));
        TKM_TRY(read_source(self, i, sources, error));
    }
    self->factors[0] = 1;
    if (is_blend) find_factors(self);
    return TKM_OK;
}

static tkm_status read_with_workers(gathering *self, const tkm_tokenizer *splitter, json_t *summary,
                                    tkm_error *error) {
    tkm_pack *job = self->job;
    gather_worker first = {{splitter, count_words}, .table = {1}, .census = self->census};
    TKM_TRY(tkm_spoken_init(&first.spoken, job->values, error));
    self->workers = aligned_alloc(_Alignof(gather_worker), job->encoding.threads * sizeof first);
    if (!self->workers) return tkm_fail_memory(error);
    gather_worker *end = self->workers + job->encoding.threads;
    for (gather_worker *worker = self->workers; worker != end; worker++) {
        *worker = first;
        worker->reader.context = worker;
    }
    /* With a tokenizer, readers hand a huge document over in parts. */
    const tkm_tokenizer *own = job->encoding.tokenizer;
    job->encoding.tokenizer = splitter;
    tkm_status status = read_sources(self, summary, error);
    tkm_read_through_close(&self->reading);
    job->encoding.tokenizer = own;
    for (gather_worker *worker = self->workers; worker != end; worker++) {
        tkm_word_reader_free(&worker->reader);
        tkm_spoken_free(&worker->spoken);
        tkm_word_table_free(&worker->table);
    }
    free(self->workers);
    return status;
}

static tkm_status collect(gathering *self, tkm_lexicon *lexicon, json_t *summary,
                          tkm_error *error) {
    for (size_t shard = 0; shard < TKM_CENSUS_SHARDS; shard++) {
        TKM_TRY(tkm_census_collect(self->census, shard, self->factors, lexicon, error));
        TKM_TRY(tkm_train_report(self->job,
                                 (tkm_pack_progress){"adding up", "", lexicon->text.size}, error));
    }
    TKM_TRY(tkm_lexicon_settle(lexicon, error));
    return tkm_json_put(summary, "spilled_bytes",
                        count_json(tkm_census_spilled_bytes(self->census)), error);
}

tkm_status tkm_gather_words(tkm_pack *job, const tkm_tokenizer *splitter, tkm_lexicon *lexicon,
                            json_t *summary, tkm_error *error) {
    gathering self = {job};
    self.shares = tkm_arena_alloc(&job->strings, job->sources.size + 1, sizeof *self.shares);
    self.factors = tkm_arena_alloc(&job->strings, job->sources.size + 1, sizeof *self.factors);
    if (!self.shares || !self.factors) return tkm_fail_memory(error);
    tkm_status status = tkm_census_new(job->options.memory / 4, &self.census, error);
    if (status == TKM_OK) status = read_with_workers(&self, splitter, summary, error);
    if (status == TKM_OK) status = collect(&self, lexicon, summary, error);
    tkm_census_free(self.census);
    return status;
}
