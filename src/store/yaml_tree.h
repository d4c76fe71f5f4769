/* A YAML document as a tree whose nodes know their lines. Scalars stay text: the reader of a key
 * knows what it should be, so `no` and `010` are never guessed at. */
#ifndef TKM_STORE_YAML_TREE_H
#define TKM_STORE_YAML_TREE_H

#include "base/arena.h"
#include "base/error.h"

#define TKM_MOST_YAML_BYTES TKM_MIB

typedef enum tkm_node_kind {
    TKM_NODE_NULL,
    TKM_NODE_TEXT,
    TKM_NODE_LIST,
    TKM_NODE_MAP
} tkm_node_kind;

typedef struct tkm_node {
    tkm_node_kind kind;
    const char *file;
    size_t line;      /* In a mapping, that of its key. */
    const char *key;  /* NULL outside a mapping. */
    const char *text; /* NULL unless it is TKM_NODE_TEXT. */
    struct tkm_node *first, *next;
    size_t weight; /* The bytes below it with every alias written out, roughly. */
} tkm_node;

/* NOLINTBEGIN(bugprone-macro-parentheses): `child` is declared here. */
#define TKM_EACH_CHILD(child, parent)                                                              \
    for (const tkm_node *child = (parent) ? (parent)->first : NULL; (child);                       \
         (child) = (child)->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The document must be a mapping. The tree and a copy of `file` live in `arena`. */
tkm_status tkm_tree_parse(const char *file, tkm_bytes text, tkm_arena *arena, const tkm_node **root,
                          tkm_error *error);
tkm_status tkm_tree_load(const char *path, tkm_arena *arena, const tkm_node **root,
                         tkm_error *error);

/* NULL where `map` is NULL or no mapping, or the key is absent or null. */
const tkm_node *tkm_node_child(const tkm_node *map, const char *key);

/* Puts the node's file and line before the message of a failure. What was a wrong argument to the
 * library is a mistake in the file. */
tkm_status tkm_node_blame(const tkm_node *node, tkm_status status, tkm_error *error);

#define tkm_node_fail(node, error, ...)                                                            \
    (tkm_node_blame(node, tkm_fail(error, TKM_ERR_FORMAT, __VA_ARGS__), error), TKM_ERR_FORMAT)

#endif
