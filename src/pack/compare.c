/* Counting with several tokenizers in one reading of the corpus. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/json_out.h"
#include "corpus/catalog.h"
#include "job/json_chain.h"
#include "job/naming.h"
#include "job/stages.h"
#include "pack/read_through.h"
#include "pack/special_text.h"
#include "tokenizer/tokenizer.h"
#include "tokenmill/count.h"
#include "unicode/utf8.h"

/* Each input takes a bit for each token, so more than this many are counted only together. */
enum { MOST_INPUTS = 1000 };

/* What one tokenizer made of one input, or of one source. */
typedef struct group_counts {
    _Atomic uint64_t documents, bytes, tokens, unknown_tokens;
    _Atomic uint64_t *used; /* A bit for each id. */
} group_counts;

typedef struct contender {
    const tkm_named_tokenizer *given;
    size_t used_words; /* The size of each `used`. */
    uint32_t flags;
    group_counts *groups;
} contender;

typedef struct comparison {
    tkm_pack *job;
    tkm_arena arena;
    contender *contenders;
    size_t contender_count, group_count, source;
    /* With one source, the groups are its inputs and have these. Else they are the sources. */
    const char **input_names;
    size_t *group_of_file;
    tkm_tally *tallies; /* By source. */
} comparison;

static tkm_status find_inputs(comparison *self, tkm_error *error) {
    const tkm_corpus *corpus = self->job->sources.data[0].corpus;
    size_t files = corpus->entries.size, count = 0;
    const char **names = tkm_arena_alloc(&self->arena, files + 1, sizeof *names);
    size_t *groups = tkm_arena_alloc(&self->arena, files + 1, sizeof *groups);
    if (!names || !groups) return tkm_fail_memory(error);
    const tkm_search *search = corpus->searches.data, *end = search + corpus->searches.size;
    for (size_t file = 0; file < files; file++) {
        while (search != end && search->end <= file) search++;
        bool is_found = search != end && search->first <= file;
        if (!is_found || search->first == file)
            names[count++] = is_found ? search->label : corpus->entries.data[file].file.path;
        groups[file] = count - 1;
    }
    if (count == 0 || count > MOST_INPUTS) return TKM_OK;
    self->input_names = names;
    self->group_of_file = groups;
    self->group_count = count;
    return TKM_OK;
}

static tkm_status prepare(comparison *self, const tkm_named_tokenizer *tokenizers,
                          tkm_error *error) {
    self->group_count = self->job->sources.size;
    if (self->job->sources.size == 1) TKM_TRY(find_inputs(self, error));
    self->tallies = tkm_arena_alloc(&self->arena, self->job->sources.size + 1, sizeof(tkm_tally));
    self->contenders = tkm_arena_alloc(&self->arena, self->contender_count, sizeof(contender));
    if (!self->tallies || !self->contenders) return tkm_fail_memory(error);
    for (size_t i = 0; i < self->contender_count; i++) {
        contender *one = &self->contenders[i];
        *one = (contender){&tokenizers[i], tkm_tokenizer_max_id(tokenizers[i].tokenizer) / 64 + 1};
        /* One more group is for the total. */
        one->groups = tkm_arena_alloc(&self->arena, self->group_count + 1, sizeof *one->groups);
        if (!one->groups) return tkm_fail_memory(error);
        for (size_t k = 0; k <= self->group_count; k++) {
            one->groups[k].used = tkm_arena_alloc(&self->arena, one->used_words, sizeof(uint64_t));
            if (!one->groups[k].used) return tkm_fail_memory(error);
        }
    }
    return TKM_OK;
}

/* In parts, so that a huge document's ids are never held at once. */
static tkm_status count_text(const contender *one, group_counts *group, tkm_bytes text,
                             size_t part_size, tkm_ids *ids, tkm_error *error) {
    const tkm_tokenizer *tokenizer = one->given->tokenizer;
    uint32_t unknown_id = tkm_tokenizer_unknown_id(tokenizer);
    uint64_t tokens = 0, unknown = 0;
    group->documents++;
    group->bytes += text.size;
    for (uint32_t flags = one->flags; text.size > 0; flags |= TKM_ENCODE_CONTINUES) {
        size_t cut =
            text.size > part_size ? tkm_tokenizer_find_cut(tokenizer, text, part_size) : text.size;
        ids->size = 0;
        TKM_TRY(tkm_tokenizer_encode(tokenizer, tkm_bytes_slice(text, 0, cut), flags, ids, error));
        for (size_t i = 0; i < ids->size; i++) {
            _Atomic uint64_t *word = &group->used[ids->data[i] / 64];
            uint64_t bit = UINT64_C(1) << ids->data[i] % 64;
            if (!(atomic_load_explicit(word, memory_order_relaxed) & bit)) *word |= bit;
            unknown += ids->data[i] == unknown_id;
        }
        tokens += ids->size;
        text = tkm_bytes_slice(text, cut, text.size);
    }
    group->tokens += tokens;
    if (unknown > 0) group->unknown_tokens += unknown;
    return TKM_OK;
}

static tkm_status count_records(const comparison *self, tkm_records *records, tkm_ids *ids,
                                tkm_error *error) {
    for (const contender *one = self->contenders; one != self->contenders + self->contender_count;
         one++) {
        TKM_EACH_RECORD (record, records) {
            size_t group =
                self->group_of_file ? self->group_of_file[record->origin.file] : self->source;
            TKM_TRY(count_text(one, &one->groups[group], record->text,
                               self->job->encoding.chunk_bytes, ids, error));
        }
    }
    return TKM_OK;
}

static tkm_status take(void *context, size_t worker, tkm_chunk_records *input, tkm_slot *slot,
                       tkm_error *error) {
    (void)worker;
    TKM_EACH_RECORD (record, &input->records) {
        slot->batch.counted.documents++;
    }
    tkm_ids ids = {0};
    tkm_status status = count_records(context, &input->records, &ids, error);
    tkm_ids_free(&ids);
    return status;
}

/* As each tokenizer's own count would. A pipe cannot be looked at first, so there the default keeps
 * the spellings of special tokens as text. */
static tkm_status choose_flags(comparison *self, contender *one, tkm_error *error) {
    tkm_encoding_settings *settings = &self->job->encoding;
    bool stays_text = settings->special_text != TKM_SPECIAL_TEXT_TOKEN;
    if (tkm_corpus_size(self->job->sources.data[self->source].corpus) > 0) {
        settings->tokenizer = one->given->tokenizer;
        tkm_status status = tkm_special_text_of(self->job, self->source, &stays_text, error);
        settings->tokenizer = NULL;
        TKM_TRY(status);
    }
    one->flags = TKM_ENCODE_NO_TEMPLATE | TKM_ENCODE_VALIDATED |
                 (stays_text ? TKM_ENCODE_SPECIAL_AS_TEXT : TKM_ENCODE_SPECIAL_AS_TOKEN);
    return TKM_OK;
}

static tkm_status read_sources(comparison *self, tkm_read_through *reading, tkm_error *error) {
    for (; self->source < self->job->sources.size; self->source++) {
        for (size_t i = 0; i < self->contender_count; i++)
            TKM_TRY(choose_flags(self, &self->contenders[i], error));
        tkm_read_through_use use = {"encoding", {take, self, TKM_MOST_STAGES}};
        TKM_TRY(tkm_read_through_source(reading, self->source, use, &self->tallies[self->source],
                                        error));
    }
    return TKM_OK;
}

/* A path need not be UTF-8. */
static json_t *name_json(const char *name) {
    return json_stringn(name, tkm_utf8_valid_prefix(TKM_ISA_SCALAR, tkm_bytes_of(name)));
}

static json_t *with_counts(json_t *counts, const contender *one, const group_counts *group) {
    uint64_t used = 0, tokens = group->tokens, bytes = group->bytes;
    for (size_t i = 0; i < one->used_words; i++)
        used += (uint64_t)__builtin_popcountll(group->used[i]);
    size_t vocab_size = tkm_tokenizer_vocab_size(one->given->tokenizer);
    counts = with(counts, "documents", count_json(group->documents));
    counts = with(counts, "tokens", count_json(tokens));
    counts = with(counts, "bytes", count_json(bytes));
    counts =
        with(counts, "bytes_per_token", json_real(tokens > 0 ? (double)bytes / (double)tokens : 0));
    counts = with(counts, "unknown_tokens", count_json(group->unknown_tokens));
    counts = with(counts, "distinct_tokens", count_json(used));
    return with(counts, "vocabulary_used", json_real((double)used / (double)vocab_size));
}

static json_t *contender_json(const comparison *self, const contender *one) {
    group_counts *total = &one->groups[self->group_count];
    json_t *inputs = json_array(), *sources = json_object();
    for (size_t i = 0; i < self->group_count; i++) {
        const group_counts *group = &one->groups[i];
        total->documents += group->documents;
        total->bytes += group->bytes;
        total->tokens += group->tokens;
        total->unknown_tokens += group->unknown_tokens;
        for (size_t k = 0; k < one->used_words; k++) total->used[k] |= group->used[k];
        if (!self->input_names) continue;
        json_t *named = with(json_object(), "input", name_json(self->input_names[i]));
        inputs = appended(inputs, with_counts(named, one, group));
    }
    tkm_tally all = {0};
    for (size_t i = 0; i < self->job->sources.size; i++) {
        tkm_tally_merge(&all, &self->tallies[i]);
        json_t *counts =
            with_counts(json_object(), one, self->input_names ? total : &one->groups[i]);
        sources = with(sources, self->job->sources.data[i].name,
                       tkm_with_outcomes(counts, &self->tallies[i]));
    }
    json_t *counts = with(json_object(), "tokenizer", name_json(one->given->name));
    counts =
        with(counts, "vocab_size", count_json(tkm_tokenizer_vocab_size(one->given->tokenizer)));
    counts = with(with_counts(counts, one, total), "skipped_documents", count_json(all.skipped));
    return with(with(tkm_with_outcomes(counts, &all), "inputs", inputs), "sources", sources);
}

tkm_status tkm_pack_compare(tkm_pack *job, const tkm_named_tokenizer *tokenizers, size_t count,
                            tkm_buffer *json, tkm_error *error) {
    if (job->values->command != TKM_FOR_COUNT || count == 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "make the job's values with TKM_FOR_COUNT, and give a tokenizer");
    if (job->options.chat)
        return tkm_fail(
            error, TKM_ERR_ARGUMENT,
            "with --chat each tokenizer renders another text; count them one at a time");
    /* Without a tokenizer, readers cut no document. A place that suits one may not suit another. */
    const tkm_tokenizer *own = job->encoding.tokenizer;
    job->encoding.tokenizer = NULL;
    comparison self = {job, .contender_count = count};
    tkm_read_through reading;
    tkm_name_options_of(job);
    tkm_status status = tkm_read_through_open(&reading, job, error);
    if (status == TKM_OK) status = prepare(&self, tokenizers, error);
    if (status == TKM_OK) status = read_sources(&self, &reading, error);
    tkm_name_options_as_usual();
    tkm_read_through_close(&reading);
    job->encoding.tokenizer = own;
    json_t *list = json_array();
    for (size_t i = 0; status == TKM_OK && i < count; i++)
        status = tkm_json_push(list, contender_json(&self, &self.contenders[i]), error);
    tkm_arena_free(&self.arena);
    return tkm_json_emit(status, list, json, error);
}
