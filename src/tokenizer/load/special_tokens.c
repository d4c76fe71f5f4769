/* From the settings to roles and added tokens, in the order in which transformers adds them. */
#include <stdlib.h>

#include "tokenizer/load/classes.h"
#include "tokenizer/load/values.h"

typedef struct special_tokens {
    json_t *named;     /* Roles to tokens, as the settings give them. */
    json_t *spellings; /* A set: those of `named`. */
    json_t *seen;      /* A set: the tokens of the settings that were added, with their flags. */
    size_t known;      /* How many added tokens there were before those. */
} special_tokens;

static tkm_status name_token(tkm_loader *loader, special_tokens *all, const char *role,
                             json_t *token) {
    if (!token || json_is_null(token)) return TKM_OK;
    if (!tkm_value_token_content(token))
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "\"%.120s\" must be a string, or an object with \"content\"", role);
    return tkm_json_put(all->named, role, json_incref(token), loader->error);
}

/* Any key of `keys` that ends in "_token" is a role if the settings give it a token. */
static tkm_status name_own_roles(tkm_loader *loader, special_tokens *all, json_t *keys) {
    const char *role;
    json_t *token;
    json_object_foreach(keys, role, token) {
        token = json_object_get(loader->settings, role);
        bool is_token =
            json_is_string(token) || tkm_value_is(json_object_get(token, "__type"), "AddedToken");
        if (is_token && tkm_bytes_ends_with(tkm_bytes_of(role), tkm_bytes_of("_token")))
            TKM_TRY(name_token(loader, all, role, token));
    }
    return TKM_OK;
}

static tkm_status collect_named(tkm_loader *loader, special_tokens *all) {
    for (size_t i = 0; i < TKM_COUNT(tkm_role_names); i++)
        TKM_TRY(name_token(loader, all, tkm_role_names[i],
                           json_object_get(loader->settings, tkm_role_names[i])));
    const char *role;
    json_t *token, *defaults;
    TKM_TRY(tkm_class_part(loader, "defaults", &defaults));
    TKM_TRY(name_own_roles(loader, all, defaults));
    TKM_TRY(name_own_roles(loader, all, loader->settings));
    json_object_foreach(json_object_get(loader->settings, "model_specific_special_tokens"), role,
                        token) {
        TKM_TRY(name_token(loader, all, role, token));
    }
    json_object_foreach(all->named, role, token) {
        tkm_bytes content = tkm_value_text(tkm_value_token_content(token));
        if (json_object_setn(all->spellings, content.data, content.size, json_true()) != 0)
            return tkm_fail_memory(loader->error);
    }
    return TKM_OK;
}

static tkm_status add_listed(tkm_loader *loader, const special_tokens *all,
                             tkm_listed_token listed) {
    tkm_blueprint_token *token = &listed.token;
    token->special |= json_object_getn(all->spellings, token->content, token->size) != NULL;
    if (!listed.has_normalized) token->normalized = !token->special;
    return tkm_blueprint_add_token(loader->blueprint, token, loader->error);
}

static char flags_of(const tkm_blueprint_token *token) {
    return (char)(token->special | token->normalized << 1 | token->single_word << 2 |
                  token->lstrip << 3 | token->rstrip << 4);
}

static int compare_listed(const void *a, const void *b) {
    const tkm_listed_token *first = a, *second = b;
    if (first->token.id != second->token.id) return first->token.id < second->token.id ? -1 : 1;
    return first->place < second->place ? -1 : 1;
}

/* In the order of their ids. Of those that claim one id, the last counts. */
static tkm_status add_all_listed(tkm_loader *loader, const special_tokens *all) {
    tkm_listed_token *listed = loader->listed.data;
    size_t count = loader->listed.size;
    for (size_t i = 0; i < count; i++) listed[i].place = i;
    if (count > 0) qsort(listed, count, sizeof *listed, compare_listed);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && listed[i + 1].token.id == listed[i].token.id) continue;
        TKM_TRY(add_listed(loader, all, listed[i]));
    }
    return TKM_OK;
}

static tkm_listed_token listed_from_setting(json_t *value) {
    tkm_bytes content = tkm_value_text(tkm_value_token_content(value));
    bool special = tkm_value_flag(value, "special", json_is_string(value));
    tkm_blueprint_token token = {
        .content = (char *)content.data,
        .size = content.size,
        .special = special,
        .normalized = tkm_value_flag(value, "normalized", !special),
        .single_word = tkm_value_flag(value, "single_word", false),
        .lstrip = tkm_value_flag(value, "lstrip", false),
        .rstrip = tkm_value_flag(value, "rstrip", false),
    };
    return (tkm_listed_token){token, tkm_value_get(value, "normalized") != NULL};
}

/* A listed token keeps its flags. Among the others, a later one with new flags sets them anew. */
static tkm_status add_from_setting(tkm_loader *loader, special_tokens *all, json_t *value) {
    tkm_listed_token listed = listed_from_setting(value);
    tkm_bytes content = {listed.token.content, listed.token.size};
    if (tkm_vocab_find(&loader->blueprint->added_index, content) < all->known) return TKM_OK;
    tkm_buffer *key = &loader->scratch;
    char kind[] = {flags_of(&listed.token), json_is_string(value)};
    key->size = 0;
    TKM_TRY(tkm_buffer_append(key, kind, sizeof kind, loader->error));
    TKM_TRY(tkm_buffer_append(key, content.data, content.size, loader->error));
    if (json_object_getn(all->seen, key->data, key->size)) return TKM_OK;
    if (json_object_setn(all->seen, key->data, key->size, json_true()) != 0)
        return tkm_fail_memory(loader->error);
    return add_listed(loader, all, listed);
}

/* Adds the token, unless the file is followed as written. `*content` is NULL if it does not exist.
 */
static tkm_status admit(tkm_loader *loader, special_tokens *all, json_t *token, json_t **content) {
    *content = tkm_value_token_content(token);
    if (!*content)
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "an extra special token must be a string, or an object with \"content\"");
    if (!tkm_loader_as_written(loader)) TKM_TRY(add_from_setting(loader, all, token));
    if (tkm_blueprint_token_id(loader->blueprint, tkm_value_text(*content)) == TKM_NO_ID)
        *content = NULL;
    return TKM_OK;
}

static tkm_status add_all(tkm_loader *loader, special_tokens *all) {
    tkm_blueprint *blueprint = loader->blueprint;
    TKM_TRY(collect_named(loader, all));
    if (!tkm_loader_as_written(loader)) TKM_TRY(add_all_listed(loader, all));
    all->known = blueprint->added.size;

    const char *role;
    json_t *token, *content;
    json_object_foreach(all->named, role, token) {
        TKM_TRY(admit(loader, all, token, &content));
        if (content)
            TKM_TRY(tkm_json_put(blueprint->roles, role, json_incref(content), loader->error));
        json_object_del(loader->settings, role);
    }
    json_t *extra = json_object_get(loader->settings, "extra_special_tokens");
    if (!extra) extra = json_object_get(loader->settings, "additional_special_tokens");
    if (extra && !json_is_null(extra) && !json_is_array(extra))
        return tkm_fail(loader->error, TKM_ERR_FORMAT, "the extra special tokens must be a list");
    size_t i;
    json_array_foreach(extra, i, token) {
        TKM_TRY(admit(loader, all, token, &content));
        if (content)
            TKM_TRY(tkm_json_push(blueprint->extra_special_tokens, json_incref(content),
                                  loader->error));
    }
    return TKM_OK;
}

tkm_status tkm_load_special_tokens(tkm_loader *loader) {
    special_tokens all = {json_object(), json_object(), json_object()};
    tkm_status status = all.named && all.spellings && all.seen ? add_all(loader, &all)
                                                               : tkm_fail_memory(loader->error);
    json_decref(all.named);
    json_decref(all.spellings);
    json_decref(all.seen);
    return status;
}

tkm_status tkm_load_own_token(tkm_loader *loader, const char *role, tkm_bytes spelling,
                              bool special) {
    tkm_blueprint_token token = {(char *)spelling.data, spelling.size, .special = special};
    TKM_TRY(tkm_blueprint_add_token(loader->blueprint, &token, loader->error));
    if (!role) return TKM_OK;
    return tkm_value_set_default(loader->settings, role, json_stringn(spelling.data, spelling.size),
                                 loader->error);
}
