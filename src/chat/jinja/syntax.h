/* The tree that the parser builds and the interpreter walks. */
#ifndef TKM_CHAT_JINJA_SYNTAX_H
#define TKM_CHAT_JINJA_SYNTAX_H

#include "chat/jinja/builtins.h"

/* Each comment names the fields that the kind uses. */
typedef enum jinja_node_kind {
    JINJA_NODE_CONSTANT,  /* value */
    JINJA_NODE_NAME,      /* symbol, and value for its spelling */
    JINJA_NODE_LIST,      /* items */
    JINJA_NODE_TUPLE,     /* items */
    JINJA_NODE_DICT,      /* items: keys and values in turn */
    JINJA_NODE_ATTRIBUTE, /* subject, value, builtin for the method of that name */
    JINJA_NODE_ITEM,      /* subject, items: the key; builtin as above if that is constant */
    JINJA_NODE_SLICE,     /* subject, items: three bounds */
    JINJA_NODE_CALL,      /* subject, items: the arguments */
    JINJA_NODE_BUILTIN, /* A filter or test: as a call, with builtin, or NULL and value for its name
                         */
    JINJA_NODE_KEYWORD, /* An argument with a name: value, subject. For `**subject`, no value */
    JINJA_NODE_NOT,     /* subject */
    JINJA_NODE_MINUS,   /* subject */
    JINJA_NODE_PLUS,    /* subject */
    JINJA_NODE_OR,      /* items */
    JINJA_NODE_AND,     /* items */
    JINJA_NODE_COMPARISON, /* items, with their joined_by */
    JINJA_NODE_ARITHMETIC, /* items, with their joined_by */
    JINJA_NODE_JOINED,     /* a ~ b: items */
    JINJA_NODE_CHOICE,     /* subject if condition else otherwise */
    JINJA_NODE_CAPTURE,    /* The output of body, as a string */
    JINJA_NODE_MACRO,      /* items: names, whose subject is the default; body, implied */

    JINJA_NODE_PRINT, /* subject */
    JINJA_NODE_SET,   /* items: the target; subject */
    JINJA_NODE_IF,    /* condition, body, otherwise */
    JINJA_NODE_FOR,   /* items: the target; subject, condition, body, otherwise, is_recursive */
    JINJA_NODE_WITH,  /* items: nodes of JINJA_NODE_SET; body */
    JINJA_NODE_GENERATION, /* body */
    JINJA_NODE_BREAK,
    JINJA_NODE_CONTINUE
} jinja_node_kind;

/* The names that have these numbers in every template. */
enum {
    JINJA_SYMBOL_LOOP,
    JINJA_SYMBOL_CALLER,
    JINJA_SYMBOL_VARARGS,
    JINJA_SYMBOL_KWARGS,
    JINJA_SYMBOL_COUNT
};

typedef struct jinja_node {
    jinja_node_kind kind;
    jinja_operator joined_by; /* To the item before. */
    unsigned line;
    uint32_t symbol;
    unsigned implied; /* A bit for each of the fixed symbols that a macro uses. */
    bool is_recursive;
    jinja_value value;
    const jinja_builtin *builtin;
    struct jinja_node *subject, *items, *condition, *body, *otherwise;
    struct jinja_node *next; /* Among items, or the statements of a body. */
} jinja_node;

#endif
