/* The special tokens that a class brings, or changes. */
#include "tokenizer/load/classes.h"
#include "tokenizer/load/values.h"

#define EXTRA "extra_special_tokens"
#define ADDITIONAL "additional_special_tokens"

tkm_status tkm_load_sentinel_count(tkm_loader *loader, int *count) {
    enum { USUAL = 100, MOST = 100000 };
    const json_t *given = tkm_value_get(loader->settings, "extra_ids");
    json_int_t value = given ? json_integer_value(given) : USUAL;
    if (value < 0 || value > MOST)
        return tkm_fail(loader->error, TKM_ERR_LIMIT, "\"extra_ids\" must be from 0 to %d", MOST);
    *count = (int)value;
    return TKM_OK;
}

/* The sentinels join the extra special tokens unless some are among them. */
static tkm_status add_sentinels(tkm_loader *loader) {
    json_t *extra = tkm_value_get(loader->settings, ADDITIONAL);
    for (size_t i = 0; i < json_array_size(extra); i++) {
        const char *spelling = json_string_value(tkm_value_token_content(json_array_get(extra, i)));
        if (spelling && strstr(spelling, "<extra_id_")) return TKM_OK;
    }
    if (!json_is_array(extra)) {
        extra = json_array();
        TKM_TRY(tkm_json_put(loader->settings, ADDITIONAL, extra, loader->error));
    }
    int count;
    TKM_TRY(tkm_load_sentinel_count(loader, &count));
    for (int i = 0; i < count; i++)
        TKM_TRY(tkm_json_push(extra, json_sprintf("<extra_id_%d>", i), loader->error));
    return TKM_OK;
}

static bool lists(const json_t *tokens, json_t *token) {
    for (size_t i = 0; i < json_array_size(tokens); i++)
        if (json_equal(tkm_value_token_content(json_array_get(tokens, i)),
                       tkm_value_token_content(token)))
            return true;
    return false;
}

static tkm_status add_extra_tokens(tkm_loader *loader) {
    json_t *own, *token;
    TKM_TRY(tkm_class_part(loader, "extra_tokens", &own));
    if (!own) return TKM_OK;
    json_t *given = tkm_value_get(loader->settings, EXTRA), *all = json_array();
    if (!given) given = tkm_value_get(loader->settings, ADDITIONAL);
    int failed = !all;
    size_t i;
    json_array_foreach(own, i, token) {
        if (tkm_value_is(token, "$given"))
            failed |= json_array_extend(all, given);
        else if (!lists(all, token))
            failed |= json_array_append(all, token);
    }
    TKM_TRY(tkm_json_put(loader->settings, EXTRA, all, loader->error));
    return failed ? tkm_fail_memory(loader->error) : TKM_OK;
}

static tkm_status give_roles_their_flags(tkm_loader *loader) {
    json_t *all, *flags;
    const char *role;
    TKM_TRY(tkm_class_part(loader, "role_flags", &all));
    json_object_foreach(all, role, flags) {
        json_t *spelling = json_object_get(loader->settings, role);
        if (!json_is_string(spelling)) continue;
        TKM_TRY(tkm_json_put(flags, "content", json_incref(spelling), loader->error));
        TKM_TRY(tkm_json_put(loader->settings, role, json_incref(flags), loader->error));
    }
    return TKM_OK;
}

tkm_status tkm_load_class_tokens(tkm_loader *loader) {
    TKM_TRY(give_roles_their_flags(loader));
    return tkm_class_has_part(loader, "has_sentinels") ? add_sentinels(loader)
                                                       : add_extra_tokens(loader);
}

static tkm_status add_plain_special(tkm_loader *loader, const json_t *spelling) {
    tkm_blueprint_token token = {(char *)json_string_value(spelling), json_string_length(spelling),
                                 .special = true};
    return tkm_blueprint_add_token(loader->blueprint, &token, loader->error);
}

tkm_status tkm_load_reset_class_tokens(tkm_loader *loader) {
    const char *name;
    json_t *spelling;
    size_t i;
    if (tkm_class_has_part(loader, "resets_roles")) {
        json_object_foreach(loader->blueprint->roles, name, spelling) {
            TKM_TRY(add_plain_special(loader, spelling));
        }
    }
    if (!tkm_class_has_part(loader, "resets_extra_tokens")) return TKM_OK;
    json_array_foreach(loader->blueprint->extra_special_tokens, i, spelling) {
        TKM_TRY(add_plain_special(loader, spelling));
    }
    return TKM_OK;
}
