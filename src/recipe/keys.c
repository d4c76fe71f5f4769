#include "recipe/keys.h"

#include <stdlib.h>

#include "recipe/recipe.h"

static const char *name_of(const tkm_node *node) {
    return node->key ? node->key : "this item";
}

static tkm_status fail_value(const tkm_node *node, const char *wanted, tkm_error *error) {
    if (node->text)
        return tkm_node_fail(node, error, "%.100s takes %s, not \"%.100s\"", name_of(node), wanted,
                             node->text);
    static const char *const kinds[] = {
        [TKM_NODE_NULL] = "nothing", [TKM_NODE_LIST] = "a list", [TKM_NODE_MAP] = "a mapping"};
    return tkm_node_fail(node, error, "%.100s takes %s, not %s", name_of(node), wanted,
                         kinds[node->kind]);
}

const tkm_node *tkm_node_next_item(const tkm_node *list, const tkm_node *item) {
    if (!list || list->kind == TKM_NODE_NULL) return NULL;
    if (list->kind != TKM_NODE_LIST) return item ? NULL : list;
    return item ? item->next : list->first;
}

tkm_status tkm_node_text(const tkm_node *node, const char **out, tkm_error *error) {
    *out = node->text;
    if (*out) return TKM_OK;
    fail_value(node, "text", error);
    tkm_error_append(error, "; put text that has [, { or : in quotes");
    return TKM_ERR_FORMAT;
}

/* Reads the node as an option of that kind is read. */
static tkm_status parse(const tkm_node *node, tkm_option_kind kind, const char *wanted,
                        tkm_option_value *out, tkm_error *error) {
    tkm_status status =
        tkm_option_parse(&(tkm_option){"", kind}, node->text ? node->text : "", out, error);
    return status == TKM_ERR_ARGUMENT ? fail_value(node, wanted, error) : status;
}

tkm_status tkm_node_count(const tkm_node *node, uint64_t *out, tkm_error *error) {
    if (node->text && tkm_parse_count(node->text, out)) return TKM_OK;
    return fail_value(node, "a whole number, such as 512, 100_000 or 10B", error);
}

tkm_status tkm_node_number(const tkm_node *node, double *out, tkm_error *error) {
    tkm_option_value value;
    TKM_TRY(parse(node, TKM_OPTION_NUMBER, "a number, such as 0.05 or 5%", &value, error));
    *out = value.number;
    return TKM_OK;
}

static tkm_status read_field(const tkm_key *key, const tkm_node *node, void *field,
                             tkm_error *error) {
    tkm_option_value value;
    switch (key->kind) {
    case TKM_KEY_TEXT: return tkm_node_text(node, field, error);
    case TKM_KEY_COUNT: return tkm_node_count(node, field, error);
    case TKM_KEY_POSITIVE:
        TKM_TRY(tkm_node_count(node, field, error));
        return *(uint64_t *)field > 0 ? TKM_OK : fail_value(node, "a number from 1", error);
    case TKM_KEY_SWITCH:
        TKM_TRY(parse(node, TKM_OPTION_SWITCH, "true or false", &value, error));
        memcpy(field, &value.count, key->size);
        break;
    case TKM_KEY_NODE: *(const tkm_node **)field = node; break;
    }
    return TKM_OK;
}

/* A mapping within the mapping gives names with dots: {c4: {min_words: 3}} is "c4.min_words=3". */
static tkm_status set_pairs(tkm_option_values *values, const char *name, const char *prefix,
                            const tkm_node *map, tkm_error *error) {
    TKM_EACH_CHILD (entry, map) {
        bool is_nested = entry->kind == TKM_NODE_MAP;
        const char *text = "";
        if (!is_nested) TKM_TRY(tkm_node_text(entry, &text, error));
        char *pair = tkm_format("%s%s%c%s", prefix, entry->key, is_nested ? '.' : '=', text);
        if (!pair) return tkm_fail_memory(error);
        tkm_status status =
            is_nested ? set_pairs(values, name, pair, entry, error)
                      : tkm_node_blame(entry, tkm_option_set(values, name, pair, error), error);
        free(pair);
        TKM_TRY(status);
    }
    return TKM_OK;
}

static tkm_status set_item(tkm_option_keys to, const tkm_option *option, const char *name,
                           const tkm_node *item, tkm_error *error) {
    if (option->kind == TKM_OPTION_PAIR && item->kind == TKM_NODE_MAP)
        return set_pairs(to.values, name, "", item, error);
    const char *text = item->text;
    if (!text && (option->choices || option->kind < TKM_OPTION_TEXT))
        return fail_value(item, "one value", error);
    TKM_TRY(tkm_node_text(item, &text, error));
    if (option->kind == TKM_OPTION_PATH && !(text = tkm_recipe_path(to.recipe, text)))
        return tkm_fail_memory(error);
    return tkm_node_blame(item, tkm_option_set(to.values, name, text, error), error);
}

static tkm_status read_option(tkm_option_keys to, const tkm_option *option, const tkm_node *entry,
                              tkm_error *error) {
    if (!(option->traits & TKM_OPTION_LIST)) return set_item(to, option, entry->key, entry, error);
    TKM_TRY(tkm_option_set(to.values, entry->key, NULL, error));
    for (const tkm_node *item = NULL; (item = tkm_node_next_item(entry, item));)
        TKM_TRY(set_item(to, option, entry->key, item, error));
    return TKM_OK;
}

static bool may_stand(const tkm_option *option, tkm_option_keys where) {
    return where.values && (option->traits & (where.traits | TKM_OPTION_NO_KEY)) == where.traits;
}

static tkm_status fail_unknown(const tkm_node *entry, const tkm_key_target *targets,
                               tkm_option_keys options, tkm_error *error) {
    tkm_error_format(error, "unknown key \"%.100s\"; the keys here are", entry->key);
    for (const tkm_key_target *target = targets; target->keys; target++)
        for (const tkm_key *key = target->keys; key->name; key++)
            tkm_error_append(error, "%s %s", key == targets->keys ? "" : ",", key->name);
    const tkm_option *option = NULL;
    for (size_t i = 0; (option = tkm_option_at(i)); i++)
        if (may_stand(option, options)) tkm_error_append(error, ", %s", option->name);
    return tkm_node_blame(entry, TKM_ERR_FORMAT, error);
}

static tkm_status refuse_repeat(const tkm_node *map, const tkm_node *entry, const char *name,
                                tkm_error *error) {
    for (const tkm_node *earlier = map->first; earlier != entry; earlier = earlier->next) {
        const tkm_option *option = tkm_option_find(tkm_option_at, earlier->key, &(bool){false});
        if (tkm_option_spells(option ? option->name : earlier->key, name))
            return tkm_node_fail(entry, error, "\"%s\" is in line %zu too; keep one", name,
                                 earlier->line);
    }
    return TKM_OK;
}

static tkm_status read_entry(const tkm_node *map, const tkm_node *entry,
                             const tkm_key_target *targets, tkm_option_keys options,
                             tkm_error *error) {
    for (const tkm_key_target *target = targets; target->keys; target++) {
        for (const tkm_key *key = target->keys; key->name; key++) {
            if (!tkm_option_spells(entry->key, key->name)) continue;
            TKM_TRY(refuse_repeat(map, entry, key->name, error));
            if (entry->kind == TKM_NODE_NULL) return TKM_OK;
            return read_field(key, entry, (char *)target->fields + key->offset, error);
        }
    }
    const tkm_option *option = tkm_option_find(tkm_option_at, entry->key, &(bool){false});
    if (!option || !may_stand(option, options)) return fail_unknown(entry, targets, options, error);
    TKM_TRY(refuse_repeat(map, entry, option->name, error));
    return entry->kind == TKM_NODE_NULL ? TKM_OK : read_option(options, option, entry, error);
}

tkm_status tkm_keys_read(const tkm_node *map, const tkm_key_target *targets,
                         tkm_option_keys options, tkm_error *error) {
    if (map->kind != TKM_NODE_MAP) return fail_value(map, "lines of the form `key: value`", error);
    TKM_EACH_CHILD (entry, map) TKM_TRY(read_entry(map, entry, targets, options, error));
    return TKM_OK;
}
