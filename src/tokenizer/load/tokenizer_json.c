/* tokenizer.json. The vocabulary and merges go straight from the scanner into the model. */
#include <math.h>
#include <stdlib.h>

#include "base/decimal.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/merges.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"

typedef struct contents {
    json_t *top, *model; /* The small members. */
    tkm_spelled_merges merges;
    bool has_vocab, has_scores, has_merges;
} contents;

typedef tkm_status (*item_fn)(tkm_loader *loader, tkm_json *json, contents *file);

TKM_ALWAYS_INLINE tkm_status read_items(tkm_loader *loader, tkm_json *json, item_fn read,
                                        contents *file) {
    TKM_TRY(tkm_json_enter(json, TKM_JSON_ARRAY));
    for (;;) {
        bool found;
        TKM_TRY(tkm_json_next_item(json, &found));
        if (!found) return TKM_OK;
        TKM_TRY(read(loader, json, file));
    }
}

/* Steps through an array that must have two items. */
static tkm_status step_in_pair(tkm_json *json, bool expected, const char *what) {
    bool found;
    TKM_TRY(tkm_json_next_item(json, &found));
    if (found == expected) return TKM_OK;
    return tkm_fail(json->error, TKM_ERR_FORMAT, "%s must be a list of two items", what);
}

static tkm_status read_merge(tkm_loader *loader, tkm_json *json, contents *file) {
    tkm_bytes text;
    if (tkm_json_peek(json) == TKM_JSON_STRING) {
        TKM_TRY(tkm_json_string(json, &loader->scratch, &text));
        return tkm_spelled_merges_add_line(&file->merges, text, loader->error);
    }
    TKM_TRY(tkm_json_enter(json, TKM_JSON_ARRAY));
    for (int half = 0; half < 2; half++) {
        TKM_TRY(step_in_pair(json, true, "a merge"));
        TKM_TRY(tkm_json_string(json, &loader->scratch, &text));
        TKM_TRY(tkm_spelled_merges_add_half(&file->merges, text, loader->error));
    }
    return step_in_pair(json, false, "a merge");
}

static tkm_status read_scored_token(tkm_loader *loader, tkm_json *json, contents *file) {
    (void)file;
    tkm_model_spec *model = &loader->blueprint->model;
    tkm_bytes spelling, number;
    TKM_TRY(tkm_json_enter(json, TKM_JSON_ARRAY));
    TKM_TRY(step_in_pair(json, true, "a token with its score"));
    TKM_TRY(tkm_json_string(json, &loader->scratch, &spelling));
    TKM_TRY(step_in_pair(json, true, "a token with its score"));
    TKM_TRY(tkm_json_number(json, &number));
    bool read_by_python = tkm_loader_rebuilds(loader) && loader->class->model == TKM_MODEL_UNIGRAM;
    double score = read_by_python ? tkm_parse_real(number) : tkm_parse_real_roughly(number);
    if (!isfinite(score))
        return tkm_fail(loader->error, TKM_ERR_FORMAT, "the score %.*s is not finite",
                        TKM_SHOW(number));
    TKM_TRY(tkm_vocab_append(&model->vocab, spelling, (uint32_t)model->scores.size, loader->error));
    TKM_TRY(TKM_PUSH(&model->scores, loader->error, score));
    return step_in_pair(json, false, "a token with its score");
}

static tkm_status read_once(tkm_loader *loader, tkm_bytes key, bool *seen) {
    if (*seen)
        return tkm_fail(loader->error, TKM_ERR_FORMAT, "\"%.*s\" comes twice", TKM_SHOW(key));
    *seen = true;
    return TKM_OK;
}

static tkm_status read_model_member(tkm_loader *loader, tkm_json *json, tkm_bytes key,
                                    void *context) {
    contents *file = context;
    if (tkm_bytes_is(key, "merges")) {
        TKM_TRY(read_once(loader, key, &file->has_merges));
        return read_items(loader, json, read_merge, file);
    }
    if (!tkm_bytes_is(key, "vocab")) return tkm_load_keep_member(loader, json, key, file->model);
    TKM_TRY(read_once(loader, key, &file->has_vocab));
    file->has_scores = tkm_json_peek(json) == TKM_JSON_ARRAY;
    TKM_TRY(file->has_scores ? read_items(loader, json, read_scored_token, file)
                             : tkm_load_members(loader, json, tkm_load_vocab_member, NULL));
    return tkm_vocab_index(&loader->blueprint->model.vocab, loader->error);
}

static tkm_status read_added_token(tkm_loader *loader, tkm_json *json, contents *file) {
    (void)file;
    return tkm_load_listed_token(loader, json, TKM_NO_ID, &loader->file_tokens);
}

static tkm_status read_top_member(tkm_loader *loader, tkm_json *json, tkm_bytes key,
                                  void *context) {
    contents *file = context;
    if (tkm_bytes_is(key, "model")) return tkm_load_members(loader, json, read_model_member, file);
    if (tkm_bytes_is(key, "added_tokens")) return read_items(loader, json, read_added_token, file);
    return tkm_load_keep_member(loader, json, key, file->top);
}

/* Files from before 2021 name no type, and are told apart by their members. */
static tkm_status find_model_kind(const contents *file, tkm_model_kind *kind, tkm_error *error) {
    if (file->has_merges)
        *kind = TKM_MODEL_BPE;
    else if (file->has_scores)
        *kind = TKM_MODEL_UNIGRAM;
    else if (json_object_get(file->model, "max_input_chars_per_word"))
        *kind = TKM_MODEL_WORDPIECE;
    else
        *kind = TKM_MODEL_WORDLEVEL;
    const json_t *type = tkm_value_get(file->model, "type");
    if (!type) return TKM_OK;
    for (*kind = TKM_MODEL_BPE; *kind <= TKM_MODEL_WORDLEVEL; ++*kind)
        if (tkm_value_is(type, tkm_model_type_names[*kind])) return TKM_OK;
    return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                    "the model type \"%.*s\" is not one of BPE, Unigram, WordPiece and WordLevel",
                    TKM_SHOW(tkm_value_text(type)));
}

static tkm_status fail_member(const char *key, const char *expected, tkm_error *error) {
    return tkm_fail(error, TKM_ERR_FORMAT, "the model's \"%s\" must be %s", key, expected);
}

static tkm_status read_string(const json_t *model, const char *key, bool required, char **out,
                              tkm_error *error) {
    const json_t *value = tkm_value_get(model, key);
    if (!value && !required) return TKM_OK;
    tkm_bytes text = tkm_value_text(value);
    if (!text.data || strlen(text.data) != text.size) return fail_member(key, "a string", error);
    return tkm_model_set_string(out, text.data, error);
}

static tkm_status read_flag(const json_t *model, const char *key, bool *out, tkm_error *error) {
    const json_t *value = tkm_value_get(model, key);
    *out = json_is_true(value);
    return !value || json_is_boolean(value) ? TKM_OK : fail_member(key, "true or false", error);
}

static tkm_status read_bpe(const contents *file, tkm_model_spec *model, tkm_error *error) {
    if (!file->has_merges) return fail_member("merges", "a list", error);
    TKM_TRY(read_string(file->model, "unk_token", false, &model->unk_token, error));
    TKM_TRY(read_string(file->model, "continuing_subword_prefix", false,
                        &model->continuing_subword_prefix, error));
    TKM_TRY(
        read_string(file->model, "end_of_word_suffix", false, &model->end_of_word_suffix, error));
    TKM_TRY(read_flag(file->model, "fuse_unk", &model->fuse_unk, error));
    TKM_TRY(read_flag(file->model, "byte_fallback", &model->byte_fallback, error));
    TKM_TRY(read_flag(file->model, "ignore_merges", &model->ignore_merges, error));
    return tkm_spelled_merges_resolve(&file->merges, model, error);
}

static tkm_status read_unigram(const json_t *members, tkm_model_spec *model, tkm_error *error) {
    const json_t *unk = tkm_value_get(members, "unk_id");
    if (unk && (!json_is_integer(unk) || (uint64_t)json_integer_value(unk) >= model->scores.size))
        return fail_member("unk_id", "the id of a token", error);
    if (unk) model->unk_id = (uint32_t)json_integer_value(unk);
    return read_flag(members, "byte_fallback", &model->byte_fallback, error);
}

static tkm_status read_wordpiece(const json_t *members, tkm_model_spec *model, tkm_error *error) {
    const json_t *limit = json_object_get(members, "max_input_chars_per_word");
    if (!json_is_integer(limit) || json_integer_value(limit) < 0)
        return fail_member("max_input_chars_per_word", "a whole number", error);
    model->max_input_chars_per_word = (size_t)json_integer_value(limit);
    TKM_TRY(read_string(members, "unk_token", true, &model->unk_token, error));
    return read_string(members, "continuing_subword_prefix", true,
                       &model->continuing_subword_prefix, error);
}

static tkm_status read_model(const contents *file, tkm_model_spec *model, tkm_error *error) {
    if (!file->has_vocab)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "it has no \"model\" with a \"vocab\"; name a tokenizer.json, or the "
                        "tokenizer's folder");
    TKM_TRY(find_model_kind(file, &model->kind, error));
    if (file->has_scores != (model->kind == TKM_MODEL_UNIGRAM))
        return fail_member("vocab", file->has_scores ? "an object" : "a list", error);
    switch (model->kind) {
    case TKM_MODEL_BPE: return read_bpe(file, model, error);
    case TKM_MODEL_UNIGRAM: return read_unigram(file->model, model, error);
    case TKM_MODEL_WORDPIECE: return read_wordpiece(file->model, model, error);
    default: return read_string(file->model, "unk_token", true, &model->unk_token, error);
    }
}

static void take_stages(tkm_loader *loader, const json_t *top) {
    tkm_blueprint *blueprint = loader->blueprint;
    blueprint->normalizer = json_incref(tkm_value_get(top, "normalizer"));
    blueprint->pre_tokenizer = json_incref(tkm_value_get(top, "pre_tokenizer"));
    blueprint->post_processor = json_incref(tkm_value_get(top, "post_processor"));
    blueprint->decoder = json_incref(tkm_value_get(top, "decoder"));
    blueprint->truncation = json_incref(tkm_value_get(top, "truncation"));
    blueprint->padding = json_incref(tkm_value_get(top, "padding"));
    loader->precompiled = json_incref(tkm_stage_find(blueprint->normalizer, "Precompiled"));
}

static tkm_status interpret(tkm_loader *loader, const contents *file) {
    const json_t *version = json_object_get(file->top, "version");
    if (version && !tkm_value_is(version, "1.0"))
        return tkm_fail(loader->error, TKM_ERR_UNSUPPORTED,
                        "version \"%.*s\" of the format is unknown; only \"1.0\" exists",
                        TKM_SHOW(tkm_value_text(version)));
    TKM_TRY(read_model(file, &loader->blueprint->model, loader->error));
    take_stages(loader, file->top);
    TKM_TRY(tkm_load_check_class(loader));

    if (!tkm_loader_rebuilds(loader)) {
        if (json_number_value(json_object_get(file->model, "dropout")) != 0)
            return tkm_fail(loader->error, TKM_ERR_UNSUPPORTED,
                            "BPE dropout makes the ids random; set \"dropout\" to null");
        for (size_t i = 0; i < loader->file_tokens.size; i++)
            TKM_TRY(tkm_blueprint_add_token(loader->blueprint, &loader->file_tokens.data[i].token,
                                            loader->error));
    }
    for (size_t i = 0; !loader->settings_list_tokens && i < loader->file_tokens.size; i++)
        TKM_TRY(TKM_PUSH(&loader->listed, loader->error, loader->file_tokens.data[i]));
    return TKM_OK;
}

tkm_status tkm_load_tokenizer_json(tkm_loader *loader) {
    contents file = {json_object(), json_object()};
    tkm_status status = file.top && file.model ? TKM_OK : tkm_fail_memory(loader->error);
    if (status == TKM_OK)
        status = tkm_load_object_file(loader, loader->file, read_top_member, &file);
    if (status == TKM_OK)
        status = tkm_load_blame(loader, loader->file, 0, interpret(loader, &file));
    json_decref(file.top);
    json_decref(file.model);
    tkm_spelled_merges_free(&file.merges);
    return status;
}
