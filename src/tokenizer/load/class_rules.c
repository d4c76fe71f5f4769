/* Looking things up in the table of classes. */
#include <stdio.h>

#include "store/json_tree.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/values.h"

const char *const tkm_role_names[7] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                       "pad_token", "cls_token", "mask_token"};

bool tkm_words_contain(const char *words, tkm_bytes word) {
    while (*words) {
        size_t size = strcspn(words, " ");
        if (tkm_bytes_equal((tkm_bytes){words, size}, word)) return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

const tkm_tokenizer_class *tkm_class_find(const char *name) {
    tkm_bytes wanted = tkm_bytes_of(name), fast = tkm_bytes_of("Fast");
    if (tkm_bytes_ends_with(wanted, fast)) wanted.size -= fast.size;
    for (const tkm_tokenizer_class *class = tkm_tokenizer_classes; class->name; class ++)
        if (tkm_bytes_is(wanted, class->name) || tkm_words_contain(class->aliases, wanted))
            return class;
    return NULL;
}

static char state_of(const tkm_loader *loader, const char *name) {
    if (strcmp(name, "precompiled") == 0) return loader->precompiled ? 't' : 'f';
    const json_t *value = tkm_value_get(loader->settings, name);
    if (!value) return 'u';
    return json_is_array(value) || tkm_value_flag(loader->settings, name, false) ? 't' : 'f';
}

static bool holds(const tkm_loader *loader, const char *when) {
    char name[64], states[4];
    for (int used; sscanf(when, " %63[a-z_]=%3[tfu]%n", name, states, &used) == 2; when += used)
        if (!strchr(states, state_of(loader, name))) return false;
    return true;
}

static const tkm_class_rule *find_rule(const tkm_loader *loader, const char *part) {
    for (const tkm_class_rule *rule = loader->class->rules; rule && rule->part; rule++)
        if (strcmp(rule->part, part) == 0 && holds(loader, rule->when)) return rule;
    return NULL;
}

bool tkm_class_has_part(const tkm_loader *loader, const char *part) {
    return find_rule(loader, part) != NULL;
}

tkm_status tkm_class_part(tkm_loader *loader, const char *part, json_t **out) {
    *out = NULL;
    const tkm_class_rule *rule = find_rule(loader, part);
    if (!rule) return TKM_OK;
    if (!loader->class_parts)
        TKM_TRY(tkm_value_replace(&loader->class_parts, json_array(), loader->error));
    json_t *value;
    TKM_TRY(tkm_json_parse(tkm_bytes_of(rule->json), &value, loader->error));
    TKM_TRY(tkm_json_push(loader->class_parts, value, loader->error));
    *out = value;
    return TKM_OK;
}
