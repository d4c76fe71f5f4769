/* Chooses the quickest way that is exact for a pipeline. */
#include "tokenizer/fast/plan.h"

#include <stdlib.h>

#include "tokenizer/model/kinds.h"

bool tkm_stage_has(const json_t *stage, const char *key, const char *value) {
    const json_t *found = json_object_get(stage, key);
    return json_is_string(found) &&
           tkm_bytes_is((tkm_bytes){json_string_value(found), json_string_length(found)}, value);
}

bool tkm_stage_is(const json_t *stage, const char *type) {
    return tkm_stage_has(stage, "type", type);
}

bool tkm_stage_marks_spaces(const json_t *stage) {
    return tkm_stage_is(stage, "Replace") && tkm_stage_has(stage, "content", "▁") &&
           tkm_stage_has(json_object_get(stage, "pattern"), "String", " ");
}

static void unfold(const json_t *json, const char *list_key, tkm_stages *stages) {
    if (tkm_stage_is(json, "Sequence")) {
        const json_t *list = json_object_get(json, list_key);
        for (size_t i = 0; i < json_array_size(list); i++)
            unfold(json_array_get(list, i), list_key, stages);
    } else if (json_is_object(json)) {
        stages->overflowed |= stages->count == TKM_COUNT(stages->at);
        if (!stages->overflowed) stages->at[stages->count++] = json;
    }
}

tkm_stages tkm_stages_of(const json_t *json, const char *list_key) {
    tkm_stages stages = {0};
    unfold(json, list_key, &stages);
    return stages;
}

tkm_status tkm_plan_add_splitter(tkm_fast_plan *plan, tkm_split_rule rule, tkm_error *error) {
    plan->splitter = calloc(1, sizeof *plan->splitter);
    if (!plan->splitter) return tkm_fail_memory(error);
    plan->splitter->rule = rule;
    return TKM_OK;
}

bool tkm_plan_has_distinct_tokens(const tkm_fast_plan *plan) {
    const tkm_vocab *vocab = &plan->pipeline.model_spec->vocab;
    size_t ids = 0;
    for (size_t id = 0; id < vocab->entry_of_id.size; id++)
        ids += vocab->entry_of_id.data[id] != TKM_NO_ID;
    return ids == vocab->entries.size && ids == vocab->distinct;
}

bool tkm_plan_has_plain_bpe(const tkm_fast_plan *plan) {
    const tkm_model *model = plan->pipeline.model;
    return model->spec->kind == TKM_MODEL_BPE && model->prefix.size + model->suffix.size == 0 &&
           tkm_plan_has_distinct_tokens(plan);
}

static tkm_status choose(tkm_fast_plan *plan, tkm_error *error) {
    const char *forced = getenv("TOKENMILL_SPLITTER");
    if (forced && *forced && strcmp(forced, "general") != 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "TOKENMILL_SPLITTER=%s is unknown; unset it or use general", forced);
    tkm_stages splits = tkm_stages_of(plan->pipeline.pre_tokenizer_json, "pretokenizers");
    if (!(forced && *forced) && !splits.overflowed) {
        TKM_TRY(tkm_plan_byte_level(plan, &splits, error));
        if (!plan->name) TKM_TRY(tkm_plan_sentences(plan, &splits, error));
        if (!plan->name) TKM_TRY(tkm_plan_neighbours(plan, &splits, error));
    }
    if (plan->name)
        tkm_plan_cuts(plan);
    else
        plan->name = "general";
    bool is_byte_level = plan->piece_kind == TKM_PIECE_BYTE_LEVEL;
    if (is_byte_level || plan->piece_kind == TKM_PIECE_SENTENCE)
        TKM_TRY(tkm_symbol_tables_create(plan->pipeline.model, plan->byte_ids, is_byte_level,
                                         &plan->symbols, error));
    return plan->splitter ? tkm_splitter_finish(plan->splitter, error) : TKM_OK;
}

tkm_status tkm_fast_plan_create(const tkm_fast_pipeline *pipeline, tkm_fast_plan **out,
                                tkm_error *error) {
    tkm_fast_plan *plan = *out = calloc(1, sizeof *plan);
    if (!plan) return tkm_fail_memory(error);
    plan->pipeline = *pipeline;
    tkm_status status = choose(plan, error);
    if (status != TKM_OK) {
        tkm_fast_plan_free(plan);
        *out = NULL;
    }
    return status;
}

void tkm_fast_plan_free(tkm_fast_plan *plan) {
    if (!plan) return;
    tkm_splitter_free(plan->splitter);
    free(plan->word_matcher);
    free(plan->early_merges);
    free(plan->junctions);
    free(plan->symbols);
    free(plan);
}

const char *tkm_fast_plan_name(const tkm_fast_plan *plan) {
    return plan->name;
}

bool tkm_fast_plan_normalizes(const tkm_fast_plan *plan) {
    return plan->normalizes;
}
