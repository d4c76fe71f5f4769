#include "recipe/keys.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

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

tkm_status tkm_node_text(const tkm_node *node, const char **out, tkm_error *error) {
    *out = node->text;
    if (*out) return TKM_OK;
    fail_value(node, "text", error);
    tkm_error_append(error, "; put text that has [, { or : in quotes");
    return TKM_ERR_FORMAT;
}

tkm_status tkm_node_count(const tkm_node *node, uint64_t *out, tkm_error *error) {
    if (node->text && tkm_parse_count(node->text, out)) return TKM_OK;
    return fail_value(node, "a whole number, such as 512, 100_000 or 10B", error);
}

tkm_status tkm_node_number(const tkm_node *node, double *out, tkm_error *error) {
    if (!node->text) return fail_value(node, "a number", error);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return tkm_fail_memory(error);
    char *end = NULL;
    *out = strtod_l(node->text, &end, plain);
    freelocale(plain);
    bool is_percent = strcmp(end + strspn(end, " "), "%") == 0;
    if (is_percent) *out /= 100;
    if (end != node->text && (is_percent || !*end) && isfinite(*out) && *out >= 0) return TKM_OK;
    return fail_value(node, "a number, such as 0.05 or 5%", error);
}

/* The index of the node's text among `choices`; that of their NULL if it is not there. */
static size_t find_choice(const tkm_node *node, const char *const *choices) {
    size_t i = 0;
    while (choices[i] && !(node->text && strcasecmp(node->text, choices[i]) == 0)) i++;
    return i;
}

static tkm_status read_choice(const tkm_node *node, const char *const *choices, const char **out,
                              tkm_error *error) {
    *out = choices[find_choice(node, choices)];
    if (*out) return TKM_OK;
    tkm_error wanted = {""};
    for (size_t i = 0; choices[i]; i++)
        tkm_error_append(&wanted, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    return fail_value(node, wanted.message, error);
}

static tkm_status read_switch(const tkm_node *node, void *field, size_t size, tkm_error *error) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    size_t index = find_choice(node, words);
    if (!words[index]) return fail_value(node, "true or false", error);
    uint64_t value = index % 2;
    memcpy(field, &value, size);
    return TKM_OK;
}

static tkm_status read_value(const tkm_key *key, const tkm_node *node, void *field,
                             tkm_error *error) {
    switch (key->kind) {
    case TKM_KEY_TEXT:
        return key->choices ? read_choice(node, key->choices, field, error)
                            : tkm_node_text(node, field, error);
    case TKM_KEY_COUNT: return tkm_node_count(node, field, error);
    case TKM_KEY_POSITIVE:
        TKM_TRY(tkm_node_count(node, field, error));
        return *(uint64_t *)field > 0 ? TKM_OK : fail_value(node, "a number from 1", error);
    case TKM_KEY_SWITCH: return read_switch(node, field, key->size, error);
    case TKM_KEY_FRACTION:
        TKM_TRY(tkm_node_number(node, field, error));
        return *(double *)field <= 1 ? TKM_OK : fail_value(node, "a fraction from 0 to 1", error);
    case TKM_KEY_NODE: *(const tkm_node **)field = node; break;
    }
    return TKM_OK;
}

static bool spells(const char *typed, const char *name) {
    for (; *typed; typed++, name++)
        if ((*typed == '-' ? '_' : tolower((unsigned char)*typed)) != *name) return false;
    return !*name;
}

static tkm_status fail_unknown(const tkm_node *entry, const tkm_key_target *targets,
                               tkm_error *error) {
    tkm_error_format(error, "unknown key \"%.100s\"; the keys here are", entry->key);
    for (const tkm_key_target *target = targets; target->keys; target++)
        for (const tkm_key *key = target->keys; key->name; key++)
            tkm_error_append(error, "%s %s", key == targets->keys ? "" : ",", key->name);
    return tkm_node_blame(entry, TKM_ERR_FORMAT, error);
}

static tkm_status read_entry(const tkm_node *map, const tkm_node *entry,
                             const tkm_key_target *targets, tkm_error *error) {
    for (const tkm_key_target *target = targets; target->keys; target++) {
        for (const tkm_key *key = target->keys; key->name; key++) {
            if (!spells(entry->key, key->name)) continue;
            for (const tkm_node *earlier = map->first; earlier != entry; earlier = earlier->next)
                if (spells(earlier->key, key->name))
                    return tkm_node_fail(entry, error, "\"%s\" is in line %zu too; keep one",
                                         key->name, earlier->line);
            if (entry->kind == TKM_NODE_NULL) return TKM_OK;
            return read_value(key, entry, (char *)target->fields + key->offset, error);
        }
    }
    return fail_unknown(entry, targets, error);
}

tkm_status tkm_keys_read(const tkm_node *map, const tkm_key_target *targets, tkm_error *error) {
    if (map->kind != TKM_NODE_MAP) return fail_value(map, "lines of the form `key: value`", error);
    TKM_EACH_CHILD (entry, map) TKM_TRY(read_entry(map, entry, targets, error));
    return TKM_OK;
}

void tkm_keys_fill(const tkm_key *keys, void *fields, const void *defaults) {
    static const char zeros[sizeof(uint64_t)];
    for (const tkm_key *key = keys; key->name; key++) {
        char *field = (char *)fields + key->offset;
        if (memcmp(field, zeros, key->size) == 0)
            memcpy(field, (const char *)defaults + key->offset, key->size);
    }
}
