#include "pack/publish/contract.h"

#include "corpus/inventory.h"
#include "job/json_chain.h"
#include "job/splits.h"
#include "job/stages.h"
#include "job/terms.h"
#include "pack/publish/input_list.h"
#include "pack/publish/same_rows.h"

tkm_status tkm_contract_terms(tkm_session *session, tkm_error *error) {
    return session->terms
               ? TKM_OK
               : tkm_job_terms(session->job, &session->terms, &session->tokenizer_digests, error);
}

tkm_status tkm_contract_compare(tkm_session *session, const json_t *manifest, tkm_error *error) {
    if (session->is_one_shot)
        return tkm_fail(error, TKM_ERR_MISMATCH,
                        "holds a dataset, which cannot be compared with a stream");
    if (tkm_manifest_is_curated(manifest) != tkm_job_curates(session->job))
        return tkm_fail(error, TKM_ERR_MISMATCH, "holds the output of `tokenmill %s`",
                        tkm_manifest_is_curated(manifest) ? "curate" : "pack");
    TKM_TRY(tkm_contract_terms(session, error));
    const json_t *contract = json_object_get(manifest, "contract");
    const char *key = NULL;
    json_t *value = NULL;
    /* The first release took a part's first documents where a blend now takes a sample. */
    json_t *sample_seed = json_object_get(session->terms, "sample_seed");
    if (sample_seed && !json_object_get(contract, "sample_seed") &&
        tkm_blends_took_whole_parts(session->job, manifest) &&
        json_object_set((json_t *)contract, "sample_seed", sample_seed) != 0 && contract)
        return tkm_fail_memory(error);
    if (tkm_spellings_stay_tokens(session->job, manifest) &&
        json_object_set_new((json_t *)contract, "special_text", json_string("auto")) != 0)
        return tkm_fail_memory(error);
    json_object_foreach(session->terms, key, value) {
        if (!json_equal(value, json_object_get(contract, key)))
            return tkm_fail(error, TKM_ERR_MISMATCH, "holds a dataset that differs in its %s", key);
    }
    if (json_object_size(contract) != json_object_size(session->terms) + 1)
        return tkm_fail(error, TKM_ERR_MISMATCH, "holds a dataset made with other options");
    TKM_TRY(tkm_session_digest_inputs(session, error));
    bool is_same = false;
    TKM_TRY(tkm_input_list_equals(session, json_object_get(contract, "inputs"), &is_same, error));
    return is_same ? tkm_check_same_rows(session->job, manifest, error)
                   : tkm_fail(error, TKM_ERR_MISMATCH, "holds a dataset made from other inputs");
}

/* What the corpus feed left out of a source is counted in the first split that draws on it. */
static bool is_first_use(const tkm_pack *job, const tkm_part *part) {
    for (const tkm_split *split = job->splits.data;; split++)
        for (size_t i = 0; i < split->parts.size; i++)
            if (split->parts.data[i].source == part->source) return &split->parts.data[i] == part;
}

static json_t *part_counts(const char *source, const tkm_part_size *part, uint64_t split_tokens) {
    return json_pack("{ss so so sf sf}", "source", source, "documents", count_json(part->documents),
                     "tokens", count_json(part->tokens), "share",
                     (double)part->tokens / (double)TKM_MAX(split_tokens, 1), "epochs",
                     (double)part->tokens / (double)TKM_MAX(part->available_tokens, 1));
}

static json_t *split_counts(const tkm_session *session, size_t index) {
    const tkm_pack *job = session->job;
    const tkm_split *split = &job->splits.data[index];
    const tkm_split_state *state = &session->splits[index];
    const tkm_rows *rows = &state->rows;
    tkm_tally read = {0};
    uint64_t tokens = 0;
    for (size_t i = 0; i < split->parts.size; i++) {
        const tkm_part *part = &split->parts.data[i];
        if (is_first_use(job, part)) tkm_tally_merge(&read, &session->sources[part->source].tally);
        tokens += state->parts[i].tokens;
    }
    json_t *counts = json_pack("{so so so}", "documents", count_json(rows->documents),
                               "dropped_tokens", count_json(rows->waiting + read.overlong_tokens),
                               "skipped_documents", count_json(read.skipped));
    if (job->options.overlong)
        counts = with(counts, "overlong_documents",
                      count_json(read.overlong + rows->window.cut_documents));
    if (job->shape.packing == TKM_PACK_BEST_FIT)
        counts = with(counts, "padding_tokens",
                      count_json(rows->cursor.rows * job->shape.length - rows->position));
    if (job->options.chat) counts = with(counts, "untrained_documents", count_json(read.untrained));
    if (split->parts.size == 1 && !tkm_split_is_blend(split)) return counts;
    json_t *parts = json_array();
    for (size_t i = 0; i < split->parts.size; i++)
        parts = appended(parts, part_counts(job->sources.data[split->parts.data[i].source].name,
                                            &state->parts[i], tokens));
    return with(counts, "parts", parts);
}

static json_t *source_counts(const tkm_tally *tally) {
    json_t *counts = json_pack(
        "{so so so so so}", "documents", count_json(tally->documents), "tokens",
        count_json(tally->tokens), "text_bytes", count_json(tally->text_bytes), "skipped_documents",
        count_json(tally->skipped), "special_spellings", count_json(tally->special_texts));
    return tkm_with_outcomes(counts, tally);
}

static json_t *with_left_out(json_t *source, const tkm_corpus *corpus) {
    size_t listed;
    uint64_t total;
    const tkm_left_out *files = tkm_corpus_left_out(corpus, &listed, &total);
    if (total == 0) return source;
    json_t *names = json_array();
    for (size_t i = 0; i < listed; i++)
        names = appended(names, json_pack("{so ss}", "name", tkm_file_name_json(files[i].name),
                                          "reason", files[i].reason));
    return with(with(source, "left_out_files", count_json(total)), "left_out", names);
}

static json_t *vocabulary_json(const tkm_session *session) {
    const tkm_pack *job = session->job;
    uint32_t lowest = UINT32_MAX, highest = 0;
    for (size_t i = 0; i < job->splits.size; i++) {
        lowest = TKM_MIN(lowest, session->splits[i].rows.lowest);
        highest = TKM_MAX(highest, session->splits[i].rows.highest);
    }
    return json_pack("{so so so so so}", "min_token_id", id_json(lowest), "max_token_id",
                     id_json(highest), "bos_token_id", id_json(job->shape.bos), "eos_token_id",
                     id_json(job->shape.eos), "pad_token_id", id_json(job->pad));
}

static json_t *tokenizer_json(const tkm_session *session) {
    const tkm_pack_options *options = &session->job->options;
    json_t *notes = json_pack("{ss ss}", "digest", session->tokenizer_digests.whole.text,
                              "encoding_digest", session->tokenizer_digests.encoding.text);
    if (options->tokenizer_name) notes = with(notes, "name", json_string(options->tokenizer_name));
    if (options->tokenizer_revision)
        notes = with(notes, "revision", json_string(options->tokenizer_revision));
    if (options->tokenizer_subfolder)
        notes = with(notes, "subfolder", json_string(options->tokenizer_subfolder));
    return notes;
}

tkm_status tkm_contract_manifest(tkm_session *session, json_t **out, tkm_error *error) {
    const tkm_pack *job = session->job;
    *out = NULL;
    TKM_TRY(tkm_job_check_inputs(job, error));
    TKM_TRY(tkm_contract_terms(session, error));
    json_t *inputs = NULL;
    TKM_TRY(tkm_input_list_write(session, &inputs, error));
    json_t *contract = json_object(), *sources = json_object(), *splits = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(session->terms, key, value) contract =
        with(contract, key, json_incref(value));
    for (size_t i = 0; i < job->sources.size; i++)
        sources = with(
            sources, job->sources.data[i].name,
            with_left_out(source_counts(&session->sources[i].tally), job->sources.data[i].corpus));
    for (size_t i = 0; i < job->splits.size; i++)
        splits = with(splits, job->splits.data[i].given.name, split_counts(session, i));
    contract = with(contract, "inputs", inputs);
    if (tkm_job_curates(job)) {
        json_decref(splits);
        *out = json_pack("{so so ss}", "contract", contract, "sources", sources, "format",
                         TKM_CURATED_FORMAT);
        return *out ? TKM_OK : tkm_fail_memory(error);
    }
    *out = json_pack("{so so so so so}", "contract", contract, "tokenizer", tokenizer_json(session),
                     "vocabulary", vocabulary_json(session), "sources", sources, "splits", splits);
    if (!tkm_option_switch(job->values, "trace")) *out = with(*out, "trace", json_false());
    return *out ? TKM_OK : tkm_fail_memory(error);
}
