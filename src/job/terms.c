/* An option is a term by its row alone, wherever it is not at its default. So a new option leaves
 * the contract of every earlier dataset as it is. Only those with TKM_OPTION_OWN_TERM are written
 * by hand, as what follows from them: a token's id, a template's digest, a split's bounds. */
#include "job/terms.h"

#include <inttypes.h>

#include "base/file.h"
#include "job/chat_settings.h"
#include "job/json_chain.h"
#include "job/splits.h"
#include "job/stages.h"

/* JSON's integers end at 2^63, and seeds do not. */
static json_t *seed_json(bool is_used, uint64_t seed) {
    if (!is_used) return json_null();
    return seed <= INT64_MAX ? count_json(seed) : json_sprintf("%" PRIu64, seed);
}

static json_t *bound_json(const tkm_bound *bound) {
    static const char *const units[] = {NULL, "documents", "percent", "fraction", "tokens"};
    if (bound->unit == TKM_BOUND_OPEN) return json_null();
    bool is_share = bound->unit == TKM_BOUND_PERCENT || bound->unit == TKM_BOUND_FRACTION;
    return json_pack("{so sb}", units[bound->unit],
                     is_share ? json_real(bound->share) : count_json(bound->count), "from_end",
                     bound->from_end);
}

static json_t *part_terms(const tkm_pack *job, const tkm_part *part) {
    const tkm_slice *slice = &part->slice;
    json_t *terms = json_pack("{ss so so so}", "source", job->sources.data[part->source].name,
                              "start", bound_json(&slice->start), "stop", bound_json(&slice->stop),
                              "weight", part->weight > 0 ? json_real(part->weight) : json_null());
    if (slice->hashed.unit == TKM_BOUND_OPEN) return terms;
    return with(terms, slice->takes_hashed ? "only_hashed" : "without_hashed",
                bound_json(&slice->hashed));
}

static json_t *split_terms(const tkm_pack *job, const tkm_split *split) {
    json_t *parts = json_array();
    for (size_t i = 0; i < split->parts.size; i++)
        parts = appended(parts, part_terms(job, &split->parts.data[i]));
    json_t *terms = json_pack("{ss so}", "name", split->given.name, "parts", parts);
    if (split->given.blend_tokens > 0)
        terms = with(terms, "blend_tokens", count_json(split->given.blend_tokens));
    if (!split->given.shard_prefix) return terms;
    terms = with(terms, "shard_prefix", json_string(split->given.shard_prefix));
    return with(terms, "first_shard", count_json(split->given.first_shard));
}

static json_t *with_structure(json_t *terms, const tkm_pack *job) {
    json_t *rules = json_array(), *sources = json_array(), *splits = json_array();
    for (size_t i = 0; i < job->rules.size; i++) {
        const tkm_text_rule *rule = &job->rules.data[i];
        rules = appended(rules, json_pack("{ss ss ss*}", rule->regex ? "regex" : "literal",
                                          rule->regex ? rule->regex : rule->literal, "replacement",
                                          rule->replacement, "source", rule->source));
    }
    for (size_t i = 0; i < job->sources.size; i++) {
        const tkm_pack_source *source = &job->sources.data[i];
        sources =
            appended(sources, json_pack("{ss so so}", "name", source->name, "options",
                                        tkm_corpus_contract(source->corpus, job->options.chat),
                                        "permutation_seed",
                                        seed_json(source->permute, source->permutation_seed)));
    }
    for (size_t i = 0; i < job->splits.size; i++)
        splits = appended(splits, split_terms(job, &job->splits.data[i]));
    return with(with(with(terms, "rules", rules), "sources", sources), "splits", splits);
}

/* The tokenizer's own templates are part of its digest. */
static json_t *with_chat(json_t *terms, const tkm_pack_options *options) {
    json_t *template = json_null();
    if (options->chat_template)
        template = json_string(
            tkm_digest_hex(tkm_digest_bytes(tkm_bytes_of(options->chat_template))).text);
    terms = with(terms, "chat", json_true());
    terms = with(terms, "chat_rules", json_integer(TKM_CHAT_RULES));
    terms = with(terms, "train_on", json_string(options->train_on));
    terms = with(terms, "chat_template", template);
    terms = with(terms, "chat_template_name", json_pack("s?", options->chat_template_name));
    terms = with(terms, "chat_vars", json_pack("s?", options->chat_vars));
    return with(terms, "chat_date", json_pack("s?", options->chat_date));
}

static json_t *with_own_terms(json_t *terms, const tkm_pack *job) {
    const tkm_pack_options *options = &job->options;
    if (options->chat) terms = with_chat(terms, options);
    terms = with(terms, "packing", json_string(options->packing));
    terms = with(terms, "length", options->length > 0 ? count_json(options->length) : json_null());
    terms = with(terms, "format", json_string(options->format));
    terms = with(terms, "dtype", json_string(options->dtype));
    terms = with(terms, "document_tokens", json_string(options->document_tokens));
    terms = with(terms, "bos", id_json(job->shape.bos));
    terms = with(terms, "eos", id_json(job->shape.eos));
    terms = with(terms, "pad", id_json(job->pad));
    terms = with(terms, "special_text", json_string(options->special_text));
    terms = with(terms, "on_error", json_string(options->on_error));
    terms = with(terms, "checksum", json_string(options->checksum));
    terms = with(terms, "shard_tokens", count_json(TKM_MIN(job->layout.shard_tokens, INT64_MAX)));
    terms = with(terms, "attention_mask", json_boolean(job->layout.attention_mask));
    terms = with(terms, "shuffle_seed", seed_json(options->shuffle, options->seed));
    if (tkm_job_has_blend(job)) terms = with(terms, "sample_seed", seed_json(true, options->seed));
    if (options->overlong) terms = with(terms, "overlong", json_string(options->overlong));
    if (job->layout.seq_lengths) terms = with(terms, "labels", json_boolean(job->layout.labels));
    return terms;
}

static tkm_status digest_file(const char *path, json_t **out, tkm_error *error) {
    tkm_bytes content;
    TKM_TRY(tkm_file_map(path, &content, error));
    *out = json_string(tkm_digest_hex(tkm_digest_bytes(content)).text);
    tkm_file_unmap(&content);
    return TKM_OK;
}

/* A file counts by its content, wherever it lies. */
static tkm_status item_json(const tkm_option *option, const char *text, json_t **out,
                            tkm_error *error) {
    tkm_option_value value = {0};
    if (text) TKM_TRY(tkm_option_parse(option, text, &value, error));
    switch (option->kind) {
    case TKM_OPTION_SWITCH: *out = json_boolean(value.count); break;
    case TKM_OPTION_COUNT: *out = seed_json(true, value.count); break;
    case TKM_OPTION_NUMBER:
    case TKM_OPTION_FRACTION: *out = json_real(value.number); break;
    default:
        if (text && option->kind == TKM_OPTION_PATH) return digest_file(text, out, error);
        *out = json_pack("s?", value.text);
    }
    return TKM_OK;
}

/* Free `*out` after a failure too. */
static tkm_status value_json(const tkm_option_values *values, const tkm_option *option,
                             json_t **out, tkm_error *error) {
    const char *text = tkm_option_item(values, option->name, 0);
    if (!(option->traits & TKM_OPTION_LIST)) return item_json(option, text, out, error);
    *out = json_array();
    for (size_t i = 1; text; text = tkm_option_item(values, option->name, i++)) {
        json_t *item = NULL;
        TKM_TRY(item_json(option, text, &item, error));
        *out = appended(*out, item);
    }
    return TKM_OK;
}

/* Adds each option that differs from the parent's, or from its default where there is none. */
static tkm_status put_options(json_t *terms, const tkm_option_values *values, tkm_error *error) {
    const tkm_option_values defaults = {tkm_option_at};
    const tkm_option *option = NULL;
    for (size_t i = 0; (option = tkm_option_at(i)); i++) {
        if (option->traits & (TKM_OPTION_SAME_BYTES | TKM_OPTION_OWN_TERM) ||
            !tkm_option_given_here(values, option))
            continue;
        json_t *value = NULL, *usual = NULL;
        tkm_status status = value_json(values, option, &value, error);
        if (status == TKM_OK)
            status = value_json(values->parent ? values->parent : &defaults, option, &usual, error);
        if (status == TKM_OK && !json_equal(value, usual) &&
            (!usual || json_object_set(terms, option->name, value) != 0))
            status = tkm_fail_memory(error);
        json_decref(value);
        json_decref(usual);
        TKM_TRY(status);
    }
    return TKM_OK;
}

tkm_status tkm_job_terms(const tkm_pack *job, json_t **out, tkm_tokenizer_digests *digests,
                         tkm_error *error) {
    *out = NULL;
    json_t *terms = json_object();
    tkm_status status = TKM_OK;
    if (job->values->command == TKM_FOR_PACK) {
        *digests = (tkm_tokenizer_digests){0};
        status = tkm_tokenizer_take_digests(job->encoding.tokenizer, digests, error);
        terms = with_own_terms(with(terms, "tokenizer", json_string(digests->whole.text)), job);
    }
    if (tkm_job_curates(job))
        terms = with(with(terms, "on_error", json_string(job->options.on_error)), "chat",
                     json_boolean(job->options.chat));
    terms = with_structure(terms, job);
    if (status == TKM_OK)
        status = terms ? put_options(terms, job->values, error) : tkm_fail_memory(error);
    if (status == TKM_OK) status = tkm_chain_add_terms(&job->shared_stages, terms, error);
    for (size_t i = 0; status == TKM_OK && i < job->sources.size; i++) {
        json_t *source = json_array_get(json_object_get(terms, "sources"), i);
        status = put_options(source, job->sources.data[i].values, error);
        if (status == TKM_OK && tkm_job_curates(job) && job->is_held_out[i])
            status = tkm_json_put(source, "held_out", json_true(), error);
        if (status == TKM_OK)
            status = tkm_chain_add_terms(tkm_source_stages(job, i), source, error);
    }
    if (status == TKM_OK)
        *out = terms;
    else
        json_decref(terms);
    return status;
}
