#include "job/stages.h"

#include <stdlib.h>

#include "job/json_chain.h"

typedef struct tkm_source_chain {
    tkm_stage_chain chain;
    tkm_rules *rules; /* NULL unless the source has rules of its own. */
    tkm_left_out_columns left_out;
} tkm_source_chain;

static bool is_rule_of(const tkm_text_rule *rule, const tkm_pack_source *source) {
    return rule->source && strcmp(rule->source, source->name) == 0;
}

/* A source's own rules follow those of the job. */
static tkm_status compile_own_rules(const tkm_pack *job, const tkm_pack_source *source,
                                    tkm_rules **out, tkm_error *error) {
    if (job->rules.size == 0) return TKM_OK;
    const tkm_text_rule *first = job->rules.data, *end = first + job->rules.size, *own = first;
    while (own != end && !is_rule_of(own, source)) own++;
    if (own == end) return TKM_OK;
    TKM_TRY(tkm_rules_new(out, error));
    for (const tkm_text_rule *rule = first; rule != end; rule++)
        if (!rule->source) TKM_TRY(tkm_rules_add(*out, rule, error));
    for (; own != end; own++)
        if (is_rule_of(own, source)) TKM_TRY(tkm_rules_add(*out, own, error));
    return TKM_OK;
}

static tkm_status check_rule_sources(const tkm_pack *job, tkm_error *error) {
    for (size_t i = 0; i < job->rules.size; i++) {
        const tkm_text_rule *rule = &job->rules.data[i];
        bool is_used = !rule->source;
        for (size_t k = 0; k < job->sources.size; k++)
            is_used |= is_rule_of(rule, &job->sources.data[k]);
        if (!is_used)
            return tkm_fail(error, TKM_ERR_ARGUMENT,
                            "a text rule is for the source \"%.100s\", and none has that name",
                            rule->source);
    }
    return TKM_OK;
}

static tkm_status open_stages(tkm_pack *job, tkm_error *error) {
    TKM_TRY(check_rule_sources(job, error));
    tkm_stage_context context = {job->values, job->encoding.tokenizer, job->chat};
    TKM_TRY(tkm_chain_open(&job->shared_stages, &context, NULL, error));
    for (size_t i = 0; i < job->sources.size; i++) {
        tkm_source_chain *own = &job->source_chains[i];
        TKM_TRY(compile_own_rules(job, &job->sources.data[i], &own->rules, error));
        context.options = job->sources.data[i].values;
        context.rules = own->rules ? own->rules : job->compiled_rules;
        tkm_status status = tkm_chain_open(&own->chain, &context, &job->shared_stages, error);
        if (status != TKM_OK) tkm_error_prefix(error, "source \"%s\"", job->sources.data[i].name);
        TKM_TRY(status);
    }
    return TKM_OK;
}

tkm_status tkm_job_open_stages(tkm_pack *job, tkm_error *error) {
    if (job->source_chains && job->source_chain_count == job->sources.size &&
        job->chained_rule_count == job->rules.size)
        return TKM_OK;
    tkm_job_close_stages(job);
    job->source_chains = calloc(job->sources.size + 1, sizeof *job->source_chains);
    if (!job->source_chains) return tkm_fail_memory(error);
    job->source_chain_count = job->sources.size;
    job->chained_rule_count = job->rules.size;
    tkm_status status = open_stages(job, error);
    if (status != TKM_OK) tkm_job_close_stages(job);
    return status;
}

void tkm_job_close_stages(tkm_pack *job) {
    for (size_t i = 0; job->source_chains && i < job->source_chain_count; i++) {
        tkm_chain_close(&job->source_chains[i].chain);
        tkm_rules_free(job->source_chains[i].rules);
    }
    tkm_chain_close(&job->shared_stages);
    free(job->source_chains);
    job->source_chains = NULL;
    job->source_chain_count = 0;
}

const tkm_stage_chain *tkm_source_stages(const tkm_pack *job, size_t source) {
    return &job->source_chains[source].chain;
}

bool tkm_sources_choose_apart(const tkm_pack_source *one, const tkm_pack_source *other) {
    const char *first = tkm_option_text(one->values, "where");
    const char *second = tkm_option_text(other->values, "where");
    return first && second && strcmp(first, second) != 0;
}

static size_t find_cut(const void *tokenizer, tkm_bytes window, size_t from) {
    return tkm_tokenizer_find_cut(tokenizer, window, from);
}

tkm_pass_settings tkm_source_pass_settings(const tkm_pack *job, size_t source) {
    const tkm_encoding_settings *settings = &job->encoding;
    const tkm_stage_chain *chain = tkm_source_stages(job, source);
    bool needs_whole_documents = chain->has_stages || settings->wants_text_hashes ||
                                 settings->overlong != TKM_OVERLONG_SPLIT || !settings->tokenizer;
    tkm_field_request fields = chain->fields;
    fields.wants_all |= tkm_job_curates(job);
    if (tkm_job_curates(job)) fields.left_out = &job->source_chains[source].left_out;
    return (tkm_pass_settings){
        .chunk_size = settings->chunk_bytes,
        .threads = settings->threads,
        .skips_errors = settings->skips_errors,
        .wants_digests = settings->wants_digests,
        .find_cut = needs_whole_documents ? NULL : find_cut,
        .cut_context = settings->tokenizer,
        .gives_records = job->options.chat != 0,
        .fields = fields,
    };
}

/* The object under `key`, which is made if absent; NULL when memory runs out. */
static json_t *member(json_t *object, const char *key) {
    if (!json_object_get(object, key)) json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static json_t *stages_json(const tkm_tally *tally) {
    json_t *stages = json_object();
    tkm_outcome outcome;
    for (size_t i = 0; (outcome = tkm_outcome_at(i)).name; i++) {
        tkm_outcome_count count = tally->outcomes[i];
        if (count.documents == 0) continue;
        json_t *stage = member(stages, tkm_stages[outcome.stage]->name);
        if (json_object_set_new(member(stage, outcome.removes ? "removed" : "changed"),
                                outcome.name,
                                json_pack("{so so}", "documents", count_json(count.documents),
                                          "bytes", count_json(count.bytes))) == 0)
            continue;
        json_decref(stages);
        return NULL;
    }
    return stages;
}

json_t *tkm_with_outcomes(json_t *counts, const tkm_tally *tally) {
    if (tally->unknown_tokens > 0)
        counts = with(counts, "unknown_tokens", count_json(tally->unknown_tokens));
    if (tally->removed > 0) counts = with(counts, "removed_documents", count_json(tally->removed));
    json_t *stages = stages_json(tally);
    if (!stages || json_object_size(stages) > 0) return with(counts, "stages", stages);
    json_decref(stages);
    return counts;
}
