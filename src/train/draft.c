#include "train/draft.h"

#include <stdlib.h>

#include "base/json_out.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/patterns.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/values.h"
#include "tokenizer/split/byte_alphabet.h"
#include "tokenizer/words.h"

#define END_OF_TEXT "<|endoftext|>"

static tkm_status check_trainable(const tkm_blueprint *from, bool extends, tkm_error *error) {
    const tkm_model_spec *model = &from->model;
    if (model->kind != TKM_MODEL_BPE)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "%s: is a %s tokenizer, and only BPE can be trained; name a BPE tokenizer",
                        from->origin, tkm_model_type_names[model->kind]);
    if ((model->continuing_subword_prefix && *model->continuing_subword_prefix) ||
        (model->end_of_word_suffix && *model->end_of_word_suffix))
        return tkm_fail(
            error, TKM_ERR_UNSUPPORTED,
            "%s: marks its tokens with an end_of_word_suffix or a "
            "continuing_subword_prefix, which training does not; name another tokenizer",
            from->origin);
    if (extends || tkm_blueprint_is_byte_level(from)) return TKM_OK;
    return tkm_fail(
        error, TKM_ERR_UNSUPPORTED,
        "%s: is not byte-level, as a new vocabulary is; name a byte-level tokenizer, or "
        "keep this one's tokens with --extend",
        from->origin);
}

static tkm_status copy_json(json_t **to, const json_t *from, tkm_error *error) {
    return from ? tkm_value_replace(to, json_deep_copy(from), error) : TKM_OK;
}

static tkm_status copy_settings(tkm_blueprint *to, const tkm_blueprint *from, tkm_error *error) {
    TKM_TRY(copy_json(&to->normalizer, from->normalizer, error));
    TKM_TRY(copy_json(&to->pre_tokenizer, from->pre_tokenizer, error));
    TKM_TRY(copy_json(&to->post_processor, from->post_processor, error));
    TKM_TRY(copy_json(&to->decoder, from->decoder, error));
    TKM_TRY(copy_json(&to->truncation, from->truncation, error));
    TKM_TRY(copy_json(&to->padding, from->padding, error));
    TKM_TRY(copy_json(&to->roles, from->roles, error));
    TKM_TRY(copy_json(&to->extra_special_tokens, from->extra_special_tokens, error));
    TKM_TRY(copy_json(&to->chat_templates, from->chat_templates, error));
    TKM_TRY(copy_json(&to->model_input_names, from->model_input_names, error));
    TKM_TRY(copy_json(&to->config, from->config, error));
    to->model_max_length = from->model_max_length;
    to->pad_left = from->pad_left;
    to->truncate_left = from->truncate_left;
    to->clean_up_tokenization_spaces = from->clean_up_tokenization_spaces;
    to->split_special_tokens = from->split_special_tokens;
    to->decode_finish = from->decode_finish;
    return tkm_model_set_string(&to->class_name, from->class_name, error);
}

static tkm_status set_defaults(tkm_blueprint *draft, const char *pattern, tkm_error *error) {
    tkm_loader loader = {.blueprint = draft, .error = error};
    tkm_status status = tkm_load_use_pattern(&loader, pattern ? pattern : tkm_pattern_llama3);
    tkm_buffer_free(&loader.scratch);
    TKM_TRY(status);
    TKM_TRY(tkm_value_replace(&draft->decoder, tkm_stage_byte_level(true, true, true), error));
    TKM_TRY(tkm_value_replace(&draft->model_input_names,
                              json_pack("[ss]", "input_ids", "attention_mask"), error));
    return tkm_model_set_string(&draft->class_name, TKM_GENERIC_CLASS, error);
}

static tkm_status copy_model(tkm_model_spec *to, const tkm_model_spec *from, tkm_error *error) {
    for (size_t i = 0; i < from->vocab.entries.size; i++)
        TKM_TRY(tkm_vocab_append(&to->vocab, tkm_vocab_entry_spelling(&from->vocab, i),
                                 from->vocab.entries.data[i].id, error));
    TKM_TRY(tkm_vocab_index(&to->vocab, error));
    for (size_t i = 0; i < from->merges.size; i++)
        TKM_TRY(TKM_PUSH(&to->merges, error, from->merges.data[i]));
    to->fuse_unk = from->fuse_unk;
    to->byte_fallback = from->byte_fallback;
    to->ignore_merges = from->ignore_merges;
    return tkm_model_set_string(&to->unk_token, from->unk_token, error);
}

static tkm_status add_token(tkm_blueprint *draft, const tkm_blueprint_token *token, uint32_t id,
                            tkm_error *error) {
    tkm_bytes content = {token->content, token->size};
    if (tkm_vocab_find(&draft->model.vocab, content) == TKM_NO_ID)
        TKM_TRY(tkm_vocab_add(&draft->model.vocab, content, id, error));
    return tkm_blueprint_add_token(draft, token, error);
}

static tkm_status add_special_token(tkm_blueprint *draft, const char *spelling, tkm_error *error) {
    tkm_bytes content = tkm_bytes_of(spelling);
    size_t first_size = 0;
    if (content.size > 0) (void)tkm_utf8_check(content, &first_size);
    if (content.size == 0 ||
        (first_size == content.size && tkm_character_to_byte(tkm_utf8_at(spelling, 0)) >= 0))
        return tkm_fail(
            error, TKM_ERR_ARGUMENT,
            "the special token \"%s\" is empty, or is how the vocabulary spells a byte; "
            "give a longer one",
            spelling);
    const tkm_blueprint_token *known = tkm_blueprint_find_added(draft, content);
    if (known && known->special) return TKM_OK;
    tkm_blueprint_token token = {(char *)spelling, content.size, .special = true};
    TKM_TRY(add_token(draft, &token, tkm_draft_next_id(draft), error));
    if (tkm_value_is(json_object_get(draft->roles, "eos_token"), spelling)) return TKM_OK;
    return tkm_json_push(draft->extra_special_tokens, json_string(spelling), error);
}

/* Unless the user has put it among the special tokens, it comes before them. */
static tkm_status add_end_of_text(tkm_blueprint *draft, const tkm_option_values *values,
                                  const char *spelling, tkm_error *error) {
    bool is_listed = false;
    const char *item;
    for (size_t i = 0; (item = tkm_option_item(values, "special_token", i)); i++)
        is_listed |= strcmp(item, spelling) == 0;
    TKM_TRY(tkm_json_put(draft->roles, "eos_token", json_string(spelling), error));
    return is_listed ? TKM_OK : add_special_token(draft, spelling, error);
}

/* In the order of their characters, as BpeTrainer has them. Ties between pairs follow from it. */
static tkm_status add_alphabet(tkm_blueprint *draft, tkm_error *error) {
    for (uint32_t character = 0, found = 0; found <= UINT8_MAX; character++) {
        if (tkm_character_to_byte(character) < 0) continue;
        found++;
        char text[TKM_UTF8_MAX_SIZE];
        tkm_bytes spelling = {text, tkm_utf8_encode(character, text)};
        if (tkm_vocab_find(&draft->model.vocab, spelling) == TKM_NO_ID)
            TKM_TRY(tkm_vocab_add(&draft->model.vocab, spelling, tkm_draft_next_id(draft), error));
    }
    return TKM_OK;
}

/* `number` is an id, or NULL. */
static tkm_status renumber(const tkm_blueprint *draft, json_t *number, const json_t *spelling,
                           tkm_error *error) {
    if (!json_is_integer(number) || !json_is_string(spelling)) return TKM_OK;
    uint32_t id = tkm_blueprint_token_id(draft, tkm_value_text(spelling));
    if (id == TKM_NO_ID)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "the template or the padding uses \"%.100s\", which is no added token and "
                        "would be lost; add it with --special-token",
                        json_string_value(spelling));
    json_integer_set(number, id);
    return TKM_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): the stages were loaded, which limits their depth. */
static tkm_status renumber_template(const tkm_blueprint *draft, json_t *stage, tkm_error *error) {
    const char *name;
    json_t *entry;
    size_t i;
    json_array_foreach(json_object_get(stage, "processors"), i, entry) {
        TKM_TRY(renumber_template(draft, entry, error));
    }
    json_object_foreach(json_object_get(stage, "special_tokens"), name, entry) {
        const json_t *ids = json_object_get(entry, "ids"),
                     *tokens = json_object_get(entry, "tokens");
        for (i = 0; i < json_array_size(ids); i++)
            TKM_TRY(renumber(draft, json_array_get(ids, i), json_array_get(tokens, i), error));
    }
    for (i = 0; i < 2; i++) {
        entry = json_object_get(stage, i == 0 ? "cls" : "sep");
        TKM_TRY(renumber(draft, json_array_get(entry, 1), json_array_get(entry, 0), error));
    }
    return TKM_OK;
}

static tkm_status follow(tkm_blueprint *draft, const tkm_blueprint *from, bool extends,
                         tkm_error *error) {
    TKM_TRY(check_trainable(from, extends, error));
    TKM_TRY(copy_settings(draft, from, error));
    if (extends) TKM_TRY(copy_model(&draft->model, &from->model, error));
    for (size_t i = 0; i < from->added.size; i++) {
        const tkm_blueprint_token *token = &from->added.data[i];
        TKM_TRY(add_token(draft, token, extends ? token->id : tkm_draft_next_id(draft), error));
    }
    return TKM_OK;
}

tkm_status tkm_draft_make(const tkm_train_options *options, const tkm_option_values *values,
                          tkm_blueprint **out, tkm_error *error) {
    TKM_TRY(tkm_blueprint_create(out, error));
    tkm_blueprint *draft = *out;
    TKM_TRY(tkm_model_set_string(&draft->origin, "the new tokenizer", error));
    const tkm_tokenizer *from = options->extend ? options->extend : options->like;
    TKM_TRY(from ? follow(draft, tkm_tokenizer_blueprint(from), options->extend != NULL, error)
                 : set_defaults(draft, options->split_pattern, error));
    const char *item = tkm_option_text(values, "end_of_text");
    if (item || !from) TKM_TRY(add_end_of_text(draft, values, item ? item : END_OF_TEXT, error));
    for (size_t i = 0; (item = tkm_option_item(values, "special_token", i)); i++)
        TKM_TRY(add_special_token(draft, item, error));
    if (options->extend) return TKM_OK;
    TKM_TRY(add_alphabet(draft, error));
    TKM_TRY(renumber(draft, json_object_get(draft->padding, "pad_id"),
                     json_object_get(draft->padding, "pad_token"), error));
    return renumber_template(draft, draft->post_processor, error);
}
