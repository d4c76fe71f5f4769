/* Tables that say which field of a struct each key of a mapping fills. */
#ifndef TKM_RECIPE_KEYS_H
#define TKM_RECIPE_KEYS_H

#include "option/option.h"
#include "store/yaml_tree.h"

typedef enum tkm_key_kind {
    TKM_KEY_TEXT,     /* const char *. */
    TKM_KEY_COUNT,    /* uint64_t, written as on the command line. */
    TKM_KEY_POSITIVE, /* The same, where 0 would be taken for "not given". */
    TKM_KEY_SWITCH,   /* An integer of any size. */
    TKM_KEY_NODE      /* const tkm_node *, for the caller to read. */
} tkm_key_kind;

typedef struct tkm_key {
    const char *name; /* NULL ends a table. */
    tkm_key_kind kind;
    size_t offset, size;
} tkm_key;

#define TKM_KEY_AS(name, type, field, kind)                                                        \
    { name, TKM_KEY_##kind, offsetof(type, field), sizeof(__typeof__(((type *)0)->field)) }
#define TKM_KEY(type, field, kind) TKM_KEY_AS(#field, type, field, kind)

typedef struct tkm_key_target {
    const tkm_key *keys; /* NULL ends a list. */
    void *fields;
} tkm_key_target;

/* Where a mapping's other keys go: those that the table of options has. */
typedef struct tkm_option_keys {
    struct tkm_recipe *recipe;
    tkm_option_values *values; /* NULL where no option may stand. */
    uint32_t traits;           /* What a row needs in order to stand here. */
} tkm_option_keys;

/* Fills the targets and options from `map`. A key may have capitals, and dashes for underscores;
 * one that no table has is an error, and one whose value is null is not given. */
tkm_status tkm_keys_read(const tkm_node *map, const tkm_key_target *targets,
                         tkm_option_keys options, tkm_error *error);

/* The item after `item`, or the first. Where a list is expected, one value is a list of one. */
const tkm_node *tkm_node_next_item(const tkm_node *list, const tkm_node *item);

tkm_status tkm_node_text(const tkm_node *node, const char **out, tkm_error *error);
tkm_status tkm_node_count(const tkm_node *node, uint64_t *out, tkm_error *error);

/* At least 0. "5%" is 0.05. */
tkm_status tkm_node_number(const tkm_node *node, double *out, tkm_error *error);

#endif
