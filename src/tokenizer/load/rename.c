/* Giving tokens new spellings, wherever the blueprint has them. Ids stay. */
#include <stdlib.h>

#include "tokenizer/load/loader.h"
#include "tokenizer/load/values.h"
#include "unicode/utf8.h"

#define NEMOTRON_VISION "nemotron-vision"

static const tkm_token_rename nemotron_vision[] = {
    {"<SPECIAL_20>", "<|vision_start|>"},
    {"<SPECIAL_21>", "<|vision_end|>"},
    {"<SPECIAL_22>", "<|image_pad|>"},
};

/* Rename N has the id N in both. */
typedef struct renaming {
    tkm_vocab from, to;
    tkm_blueprint *blueprint;
    tkm_error *error;
} renaming;

static tkm_bytes renamed(const renaming *all, tkm_bytes spelling) {
    uint32_t index = tkm_vocab_find(&all->from, spelling);
    return index == TKM_NO_ID ? spelling : tkm_vocab_spelling(&all->to, index);
}

static tkm_status collect(renaming *all, const tkm_token_rename *renames, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tkm_bytes from = tkm_bytes_of(renames[i].from ? renames[i].from : "");
        tkm_bytes to = tkm_bytes_of(renames[i].to ? renames[i].to : "");
        tkm_status status = TKM_ERR_EXISTS;
        const char *fault = NULL;
        if (from.size == 0 || to.size == 0 || tkm_utf8_valid_prefix(TKM_ISA_SCALAR, to) < to.size) {
            status = TKM_ERR_ARGUMENT;
            fault = "a spelling is empty or not UTF-8";
        } else if (tkm_blueprint_token_id(all->blueprint, from) == TKM_NO_ID) {
            status = TKM_ERR_NOT_FOUND;
            fault = "there is no such token; spell it as the vocabulary does";
        } else if (tkm_blueprint_token_id(all->blueprint, to) != TKM_NO_ID) {
            fault = "the new spelling is a token already; choose another";
        } else if (tkm_vocab_find(&all->from, from) != TKM_NO_ID ||
                   tkm_vocab_find(&all->to, to) != TKM_NO_ID) {
            fault = "it collides with another rename; name each spelling once";
        }
        if (fault)
            return tkm_fail(all->error, status, "cannot rename \"%.*s\" to \"%.*s\": %s",
                            TKM_SHOW(from), TKM_SHOW(to), fault);
        uint32_t index = (uint32_t)all->from.entries.size;
        TKM_TRY(tkm_vocab_add(&all->from, from, index, all->error));
        TKM_TRY(tkm_vocab_add(&all->to, to, index, all->error));
    }
    return TKM_OK;
}

/* A merge's result is spelled as its halves joined, so none of the three can change alone. */
static tkm_status check_merges(const renaming *all) {
    const tkm_model_spec *model = &all->blueprint->model;
    for (size_t i = 0; i < model->merges.size; i++) {
        tkm_merge merge = model->merges.data[i];
        uint32_t ids[] = {merge.left, merge.right, merge.merged};
        for (size_t part = 0; part < TKM_COUNT(ids); part++) {
            tkm_bytes spelling = tkm_vocab_spelling(&model->vocab, ids[part]);
            if (tkm_vocab_find(&all->from, spelling) != TKM_NO_ID)
                return tkm_fail(
                    all->error, TKM_ERR_UNSUPPORTED,
                    "cannot rename \"%.*s\": BPE merges use it; rename an added or reserved token",
                    TKM_SHOW(spelling));
        }
    }
    return TKM_OK;
}

static tkm_status rename_vocab(const renaming *all, tkm_vocab *vocab) {
    tkm_vocab next = {0};
    tkm_status status = tkm_vocab_reserve(&next, vocab->entries.size, all->error);
    for (size_t i = 0; status == TKM_OK && i < vocab->entries.size; i++)
        status = tkm_vocab_add(&next, renamed(all, tkm_vocab_entry_spelling(vocab, i)),
                               vocab->entries.data[i].id, all->error);
    tkm_vocab_free(vocab);
    *vocab = next;
    return status;
}

static tkm_status rename_string(const renaming *all, char **string, size_t *size) {
    tkm_bytes spelling = renamed(all, (tkm_bytes){*string, *size});
    if (!spelling.data || spelling.data == *string) return TKM_OK;
    free(*string);
    *string = strndup(spelling.data, spelling.size);
    *size = spelling.size;
    return *string ? TKM_OK : tkm_fail_memory(all->error);
}

/* Renames a string, or those in an array or object. Accepts NULL. */
static tkm_status rename_strings(const renaming *all, json_t *value) {
    if (json_is_string(value)) {
        tkm_bytes spelling = renamed(all, tkm_value_text(value));
        if (spelling.data == json_string_value(value)) return TKM_OK;
        return json_string_setn(value, spelling.data, spelling.size) == 0
                   ? TKM_OK
                   : tkm_fail_memory(all->error);
    }
    const char *key;
    size_t i;
    json_t *item;
    json_array_foreach(value, i, item) {
        TKM_TRY(rename_strings(all, item));
    }
    json_object_foreach(value, key, item) {
        TKM_TRY(rename_strings(all, item));
    }
    return TKM_OK;
}

static tkm_status rename_template_tokens(const renaming *all, json_t *stage) {
    json_t *tokens = json_object_get(stage, "special_tokens"), *token;
    if (!json_is_object(tokens)) return TKM_OK;
    TKM_TRY(rename_strings(all, tokens));
    json_t *next = json_object();
    const char *key;
    json_object_foreach(tokens, key, token) {
        tkm_bytes name = renamed(all, tkm_bytes_of(key));
        if (json_object_setn(next, name.data, name.size, token) == 0) continue;
        json_decref(next);
        return tkm_fail_memory(all->error);
    }
    return tkm_json_put(stage, "special_tokens", next, all->error);
}

static tkm_status rename_post_processor(const renaming *all, json_t *stage) {
    TKM_TRY(rename_strings(all, json_object_get(stage, "cls")));
    TKM_TRY(rename_strings(all, json_object_get(stage, "sep")));
    TKM_TRY(rename_strings(all, json_object_get(stage, "SpecialToken")));
    static const char *const lists[] = {"processors", "single", "pair"};
    for (size_t list = 0; list < TKM_COUNT(lists); list++) {
        const json_t *items = json_object_get(stage, lists[list]);
        for (size_t i = 0; i < json_array_size(items); i++)
            TKM_TRY(rename_post_processor(all, json_array_get(items, i)));
    }
    return rename_template_tokens(all, stage);
}

/* The old spelling of a special token at the start of `text`; TKM_NO_ID if there is none. */
static uint32_t special_token_at(const renaming *all, tkm_bytes text) {
    for (size_t size = TKM_MIN(text.size, all->from.longest); size > 0; size--) {
        uint32_t index = tkm_vocab_find(&all->from, tkm_bytes_slice(text, 0, size));
        if (index == TKM_NO_ID) continue;
        const tkm_blueprint_token *token =
            tkm_blueprint_find_added(all->blueprint, tkm_bytes_slice(text, 0, size));
        if (token && token->special) return index;
    }
    return TKM_NO_ID;
}

/* A chat template that spells a special token must go on giving its id. */
static tkm_status rename_in_template(const renaming *all, json_t *source, tkm_buffer *next) {
    next->size = 0;
    for (tkm_bytes rest = tkm_value_text(source); rest.size > 0;) {
        uint32_t index = special_token_at(all, rest);
        tkm_bytes old = index == TKM_NO_ID ? tkm_bytes_slice(rest, 0, 1)
                                           : tkm_vocab_spelling(&all->from, index);
        tkm_bytes new = index == TKM_NO_ID ? old : tkm_vocab_spelling(&all->to, index);
        TKM_TRY(tkm_buffer_append(next, new.data, new.size, all->error));
        rest = tkm_bytes_slice(rest, old.size, rest.size);
    }
    if (json_string_setn(source, tkm_buffer_bytes(next).data, next->size) == 0) return TKM_OK;
    return tkm_fail_memory(all->error);
}

static tkm_status rename_everywhere(const renaming *all, tkm_buffer *scratch) {
    tkm_blueprint *blueprint = all->blueprint;
    TKM_TRY(check_merges(all));
    const char *name;
    json_t *source;
    json_object_foreach(blueprint->chat_templates, name, source) {
        TKM_TRY(rename_in_template(all, source, scratch));
    }
    TKM_TRY(rename_vocab(all, &blueprint->model.vocab));
    TKM_TRY(rename_vocab(all, &blueprint->added_index));
    for (size_t i = 0; i < blueprint->added.size; i++)
        TKM_TRY(
            rename_string(all, &blueprint->added.data[i].content, &blueprint->added.data[i].size));
    char **unk = &blueprint->model.unk_token;
    if (*unk) TKM_TRY(rename_string(all, unk, &(size_t){strlen(*unk)}));
    TKM_TRY(rename_strings(all, blueprint->roles));
    TKM_TRY(rename_strings(all, blueprint->extra_special_tokens));
    TKM_TRY(rename_strings(all, json_object_get(blueprint->padding, "pad_token")));
    return rename_post_processor(all, blueprint->post_processor);
}

tkm_status tkm_load_rename(tkm_loader *loader) {
    const tkm_load_options *options = &loader->options;
    const char *preset = options->rename_preset;
    bool has_preset = preset && *preset;
    if (has_preset && strcmp(preset, NEMOTRON_VISION) != 0)
        return tkm_fail(loader->error, TKM_ERR_ARGUMENT,
                        "there is no rename preset \"%.120s\"; use " NEMOTRON_VISION, preset);
    if (!has_preset && options->rename_count == 0) return TKM_OK;

    renaming all = {.blueprint = loader->blueprint, .error = loader->error};
    tkm_status status = collect(&all, nemotron_vision, has_preset ? TKM_COUNT(nemotron_vision) : 0);
    if (status == TKM_OK) status = collect(&all, options->renames, options->rename_count);
    if (status == TKM_OK) status = rename_everywhere(&all, &loader->scratch);
    if (status != TKM_OK) tkm_error_prefix(loader->error, "%s", loader->blueprint->origin);
    tkm_vocab_free(&all.from);
    tkm_vocab_free(&all.to);
    return status;
}
