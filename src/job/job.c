#include "job/job.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/options.h"
#include "corpus/inventory.h"
#include "job/given.h"
#include "job/overlap.h"
#include "job/splits.h"
#include "job/stages.h"
#include "unicode/utf8.h"

tkm_status tkm_job_keep(tkm_pack *job, const char **string, tkm_error *error) {
    if (!*string) return TKM_OK;
    tkm_bytes text = tkm_bytes_of(*string);
    if (tkm_utf8_valid_prefix(TKM_ISA_SCALAR, text) < text.size)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "\"%.100s\" is not valid UTF-8", *string);
    *string = tkm_arena_copy(&job->strings, text);
    return *string ? TKM_OK : tkm_fail_memory(error);
}

void tkm_pack_free(tkm_pack *job) {
    if (!job) return;
    tkm_job_close_stages(job);
    for (size_t i = 0; i < job->splits.size; i++) free(job->splits.data[i].parts.data);
    free(job->splits.data);
    for (size_t i = 0; i < job->sources.size; i++)
        tkm_option_values_free((tkm_option_values *)job->sources.data[i].values);
    tkm_option_values_free(job->values);
    tkm_option_values_free(job->given_over_recipe);
    free(job->sources.data);
    for (size_t i = 0; i < job->own_corpora.size; i++) tkm_corpus_free(job->own_corpora.data[i]);
    free(job->own_corpora.data);
    free(job->rules.data);
    tkm_chat_free(job->chat);
    tkm_rules_free(job->compiled_rules);
    tkm_buffer_free(&job->manifest);
    tkm_arena_free(&job->strings);
    free(job);
}

tkm_status tkm_pack_add_rule(tkm_pack *job, const tkm_text_rule *rule, tkm_error *error) {
    tkm_text_rule ours;
    TKM_TRY(tkm_options_copy(&ours, sizeof ours, rule, error));
    if (job->options.chat)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "text rules do not apply to conversations");
    if (!ours.literal == !ours.regex || !ours.replacement)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "a text rule needs a replacement, and either a literal or a regex");
    TKM_TRY(tkm_job_keep(job, &ours.literal, error));
    TKM_TRY(tkm_job_keep(job, &ours.regex, error));
    TKM_TRY(tkm_job_keep(job, &ours.replacement, error));
    TKM_TRY(TKM_RESERVE(&job->rules, 1, error));
    TKM_TRY(tkm_job_keep(job, &ours.source, error));
    /* A source's own rule is compiled here only to be checked. */
    tkm_rules *trial = NULL, **rules = ours.source ? &trial : &job->compiled_rules;
    if (!*rules) TKM_TRY(tkm_rules_new(rules, error));
    tkm_status status = tkm_rules_add(*rules, &ours, error);
    tkm_rules_free(trial);
    if (status == TKM_OK) job->rules.data[job->rules.size++] = ours;
    return status;
}

/* The number of sources if there is none of that name. */
static size_t find_source(const tkm_pack *job, const char *name) {
    size_t i = 0;
    while (i < job->sources.size && strcmp(job->sources.data[i].name, name) != 0) i++;
    return i;
}

static tkm_split *find_split(const tkm_pack *job, const char *name) {
    for (size_t i = 0; i < job->splits.size; i++)
        if (strcmp(job->splits.data[i].given.name, name) == 0) return &job->splits.data[i];
    return NULL;
}

tkm_status tkm_pack_add_source(tkm_pack *job, const tkm_pack_source *source, tkm_error *error) {
    tkm_pack_source ours;
    TKM_TRY(tkm_options_copy(&ours, sizeof ours, source, error));
    if (!ours.name || !ours.corpus)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "a source needs a name and a corpus");
    if (find_source(job, ours.name) < job->sources.size)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "two sources are named \"%s\"", ours.name);
    TKM_TRY(tkm_job_keep(job, &ours.name, error));
    tkm_option_values *values = NULL;
    tkm_status status = tkm_given_for_source(job, &ours, &values, error);
    ours.values = values;
    if (status == TKM_OK) status = TKM_PUSH(&job->sources, error, ours);
    if (status != TKM_OK) tkm_option_values_free(values);
    return status;
}

tkm_status tkm_pack_add_split(tkm_pack *job, const tkm_pack_split *split, tkm_error *error) {
    tkm_pack_split ours;
    TKM_TRY(tkm_options_copy(&ours, sizeof ours, split, error));
    if (!ours.name) return tkm_fail(error, TKM_ERR_ARGUMENT, "a split needs a name");
    TKM_TRY(tkm_split_name_check(ours.name, error));
    if (find_split(job, ours.name))
        return tkm_fail(error, TKM_ERR_ARGUMENT, "two splits are named \"%s\"", ours.name);
    TKM_TRY(tkm_job_keep(job, &ours.name, error));
    TKM_TRY(tkm_job_keep(job, &ours.shard_prefix, error));
    return TKM_PUSH(&job->splits, error, (tkm_split){.given = ours});
}

static tkm_status add_part(tkm_pack *job, tkm_split *split, tkm_part part, tkm_error *error) {
    const char *name = split->given.name;
    if (!isfinite(part.weight) || part.weight < 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "split \"%s\": a weight must be positive", name);
    const tkm_part *first = split->parts.size > 0 ? split->parts.data : NULL;
    if (first && (first->weight > 0) != (part.weight > 0))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "split \"%s\": give a weight to each of its parts, or to none", name);
    bool is_permuted = job->sources.data[part.source].permute ||
                       (first && job->sources.data[first->source].permute);
    bool cuts_tokens =
        part.slice.start.unit == TKM_BOUND_TOKENS || part.slice.stop.unit == TKM_BOUND_TOKENS;
    if (is_permuted && (first || cuts_tokens || part.weight > 0))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "split \"%s\": a permuted source must be its only part, with no weight, "
                        "and sliced by documents",
                        name);
    return TKM_PUSH(&split->parts, error, part);
}

tkm_status tkm_pack_add_part(tkm_pack *job, const tkm_pack_part *part, tkm_error *error) {
    tkm_pack_part given;
    TKM_TRY(tkm_options_copy(&given, sizeof given, part, error));
    if (!given.split || !given.source)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "a part needs a split and a source");
    tkm_split *split = find_split(job, given.split);
    tkm_part ours = {.source = find_source(job, given.source), .weight = given.weight};
    if (!split) return tkm_fail(error, TKM_ERR_ARGUMENT, "no split is named \"%s\"", given.split);
    if (ours.source == job->sources.size)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "no source is named \"%s\"", given.source);
    if (given.slice) TKM_TRY(tkm_slice_parse(given.slice, &ours.slice, error));
    return add_part(job, split, ours, error);
}

/* A split that is all of a source of the same name. */
static tkm_status add_plain_split(tkm_pack *job, const char *name, const tkm_corpus *corpus,
                                  tkm_error *error) {
    tkm_pack_source source = {sizeof source, .name = name, .corpus = corpus};
    TKM_TRY(tkm_pack_add_source(job, &source, error));
    tkm_pack_split split = {sizeof split, .name = name};
    TKM_TRY(tkm_pack_add_split(job, &split, error));
    tkm_part part = {.source = job->sources.size - 1};
    return add_part(job, find_split(job, name), part, error);
}

tkm_status tkm_pack_add_inputs(tkm_pack *job, const tkm_pack_inputs *inputs, tkm_error *error) {
    tkm_pack_inputs given;
    TKM_TRY(tkm_options_copy(&given, sizeof given, inputs, error));
    if (!given.corpus) return tkm_fail(error, TKM_ERR_ARGUMENT, "there is no corpus to pack");
    tkm_bound held_out;
    TKM_TRY(tkm_job_held_out_size(job, given.validation_documents, given.validation_fraction,
                                  &held_out, error));
    if (held_out.unit != TKM_BOUND_OPEN && given.validation_corpus) return tkm_fail_two_ways(error);
    TKM_TRY(add_plain_split(job, "train", given.corpus, error));
    if (given.validation_corpus)
        return add_plain_split(job, "validation", given.validation_corpus, error);
    return tkm_job_hold_out(job, held_out, error);
}

static size_t count_uses(const tkm_pack *job, size_t source) {
    size_t uses = 0;
    for (size_t i = 0; i < job->splits.size; i++)
        for (size_t k = 0; k < job->splits.data[i].parts.size; k++)
            uses += job->splits.data[i].parts.data[k].source == source;
    return uses;
}

static bool uses_seed(const tkm_pack *job) {
    for (size_t i = 0; i < job->sources.size; i++)
        if (tkm_option_is_on(job->sources.data[i].values, "fim")) return true;
    return job->options.shuffle || tkm_job_has_blend(job);
}

/* A recipe's seed is no mistake where the caller has turned off what used it. */
static bool is_seed_left_over(const tkm_pack *job) {
    const tkm_option_values *callers = job->given_over_recipe;
    return callers && !tkm_option_given(callers, "seed") &&
           (tkm_option_given(callers, "shuffle") || tkm_option_given(callers, "fim"));
}

tkm_status tkm_job_check(tkm_pack *job, tkm_error *error) {
    if (job->values->command == TKM_FOR_COUNT)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "the job was made with TKM_FOR_COUNT");
    if (job->splits.size == 0) return tkm_fail(error, TKM_ERR_ARGUMENT, "the job has no splits");
    for (size_t i = 0; i < job->splits.size; i++) {
        const tkm_split *split = &job->splits.data[i];
        if (split->parts.size == 0)
            return tkm_fail(error, TKM_ERR_ARGUMENT, "split \"%s\" has no source",
                            split->given.name);
        if (split->given.blend_tokens > 0 && split->parts.data[0].weight == 0)
            return tkm_fail(error, TKM_ERR_ARGUMENT,
                            "split \"%s\" has a size in tokens, so its parts need weights",
                            split->given.name);
    }
    for (size_t i = 0; i < job->sources.size; i++)
        if (count_uses(job, i) == 0)
            return tkm_fail(error, TKM_ERR_ARGUMENT, "no split uses the source \"%s\"",
                            job->sources.data[i].name);
    if (job->options.seed != 0 && !uses_seed(job) && !is_seed_left_over(job))
        return tkm_fail(error, TKM_ERR_ARGUMENT, "--seed does nothing without --shuffle or --fim");
    TKM_TRY(tkm_job_hold_out_files(job, error));
    return tkm_job_check_overlaps(job, error);
}

tkm_status tkm_job_check_inputs(const tkm_pack *job, tkm_error *error) {
    for (size_t i = 0; i < job->sources.size; i++)
        TKM_TRY(tkm_corpus_check_unchanged(job->sources.data[i].corpus, error));
    return TKM_OK;
}

bool tkm_split_is_direct(const tkm_pack *job, const tkm_split *split) {
    for (size_t i = 0; i < split->parts.size; i++) {
        const tkm_part *part = &split->parts.data[i];
        if (part->weight > 0 || !tkm_slice_is_whole(&part->slice) ||
            job->sources.data[part->source].permute || count_uses(job, part->source) > 1)
            return false;
    }
    return !job->options.shuffle;
}

bool tkm_job_is_one_shot(const tkm_pack *job) {
    for (size_t i = 0; i < job->sources.size; i++) {
        const tkm_corpus *corpus = job->sources.data[i].corpus;
        for (size_t file = 0; file < tkm_corpus_file_count(corpus); file++)
            if (tkm_corpus_file_at(corpus, file)->is_one_shot) return true;
    }
    return false;
}

tkm_status tkm_expect_documents(const char *kind, const char *name, uint64_t expected,
                                uint64_t found, tkm_error *error) {
    if (expected == 0 || expected == found) return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s \"%s\" has %" PRIu64 " documents, but %" PRIu64 " were expected; check "
                    "that the inputs are complete, and of the right revision",
                    kind, name, found, expected);
}
