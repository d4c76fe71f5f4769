/* Python's values, as far as a template can see them. All but namespaces, generators and loops are
 * immutable, and none owns memory. */
#ifndef TKM_CHAT_JINJA_VALUE_H
#define TKM_CHAT_JINJA_VALUE_H

#include "base/buffer.h"

typedef struct jinja_run jinja_run;

typedef enum jinja_kind {
    JINJA_ABSENT, /* An argument that was not given, or a failed search. Templates never see it. */
    JINJA_UNDEFINED, /* `text` is the name that was looked for. */
    JINJA_NONE,
    JINJA_BOOLEAN,
    JINJA_INTEGER,
    JINJA_REAL,
    JINJA_HUGE, /* An integer past 64 bits. `text` is its digits, and it can only be printed. */
    JINJA_STRING,
    JINJA_LIST, /* From here to JINJA_ITEMS, `items` holds `size` values. */
    JINJA_TUPLE,
    JINJA_RANGE,
    JINJA_KEYS,
    JINJA_VALUES,
    JINJA_ITEMS,
    JINJA_DICT, /* `items` holds `size` keys, each followed by its value. */
    JINJA_GENERATOR,
    JINJA_NAMESPACE,
    JINJA_LOOP,
    JINJA_MACRO,
    JINJA_FUNCTION
} jinja_kind;

/* An origin is a number that the caller gives to a value, and that its bytes keep all the way into
 * the output. What the template itself writes has origin 0. */
#define JINJA_ORIGIN_BITS 25

typedef struct jinja_value {
    uint32_t kind : 5;
    uint32_t is_markup : 1; /* A string marked safe, which escapes what is added to it. */
    uint32_t
        is_mixed : 1; /* A string of several origins: `origin` is a place in `run->mixtures`. */
    uint32_t origin : JINJA_ORIGIN_BITS;
    uint32_t size;
    union {
        int64_t integer;
        double real;
        const char *text;
        struct jinja_value *items;
        struct jinja_value *rest; /* Of a generator: the list of what it has not yet given. */
        struct jinja_binding **attributes;
        struct jinja_loop *loop;
        const struct jinja_macro *macro;
        const struct jinja_function *function;
    };
} jinja_value;

/* A name of the template, by its number, or an attribute of a namespace. */
typedef struct jinja_binding {
    struct jinja_binding *next;
    jinja_value name, value;
} jinja_binding;

static inline jinja_value jinja_none(void) {
    return (jinja_value){.kind = JINJA_NONE};
}

static inline jinja_value jinja_boolean(bool value) {
    return (jinja_value){.kind = JINJA_BOOLEAN, .integer = value};
}

static inline jinja_value jinja_integer(int64_t value) {
    return (jinja_value){.kind = JINJA_INTEGER, .integer = value};
}

static inline jinja_value jinja_real(double value) {
    return (jinja_value){.kind = JINJA_REAL, .real = value};
}

/* Borrows `text`, which is UTF-8. */
static inline jinja_value jinja_string(tkm_bytes text) {
    return (jinja_value){.kind = JINJA_STRING, .size = (uint32_t)text.size, .text = text.data};
}

static inline jinja_value jinja_word(const char *text) {
    return jinja_string(tkm_bytes_of(text));
}

static inline jinja_value jinja_undefined(jinja_value name) {
    if (name.kind != JINJA_STRING) name = jinja_word("");
    return (jinja_value){.kind = JINJA_UNDEFINED, .size = name.size, .text = name.text};
}

static inline jinja_value jinja_sequence(jinja_kind kind, jinja_value *items, size_t count) {
    return (jinja_value){.kind = kind & 31, .size = (uint32_t)count, .items = items};
}

static inline tkm_bytes jinja_bytes(jinja_value string) {
    return (tkm_bytes){string.text, string.size};
}

static inline jinja_value jinja_with_origin(jinja_value value, size_t origin) {
    value.is_mixed = false;
    value.origin = origin & ((1U << JINJA_ORIGIN_BITS) - 1);
    return value;
}

static inline bool jinja_is_word(jinja_value value, const char *word) {
    return value.kind == JINJA_STRING && tkm_bytes_is(jinja_bytes(value), word);
}

static inline bool jinja_is_whole(jinja_value value) {
    return value.kind == JINJA_BOOLEAN || value.kind == JINJA_INTEGER;
}

static inline bool jinja_is_number(jinja_value value) {
    return jinja_is_whole(value) || value.kind == JINJA_REAL;
}

static inline double jinja_as_real(jinja_value number) {
    return number.kind == JINJA_REAL ? number.real : (double)number.integer;
}

static inline bool jinja_has_items(jinja_value value) {
    return value.kind >= JINJA_LIST && value.kind <= JINJA_ITEMS;
}

/* Whether an optional argument has a value other than none. */
static inline bool jinja_is_given(jinja_value value) {
    return value.kind != JINJA_ABSENT && value.kind != JINJA_NONE;
}

static inline jinja_value jinja_or(jinja_value value, jinja_value fallback) {
    return value.kind == JINJA_ABSENT ? fallback : value;
}

static inline bool jinja_is_true(jinja_value value) {
    if (value.kind <= JINJA_NONE) return false;
    if (jinja_is_whole(value)) return value.integer != 0;
    if (value.kind == JINJA_REAL) return value.real != 0;
    return value.kind > JINJA_DICT || value.size > 0;
}

/* "a string", "none" and so on, for messages. */
const char *tkm_jinja_kind_name(jinja_value value);

/* Fails with "ACTION a string", or, if the value is undefined, by naming it. */
_Noreturn void tkm_jinja_refuse(jinja_run *run, const char *action, jinja_value value);

/* Both check an argument's type. */
int64_t tkm_jinja_need_integer(jinja_run *run, jinja_value value);
jinja_value tkm_jinja_need_string(jinja_run *run, jinja_value value);

bool tkm_jinja_equal(jinja_run *run, jinja_value a, jinja_value b);

/* -1, 0 or 1; JINJA_UNORDERED if a NaN decides. */
enum { JINJA_UNORDERED = 2 };
int tkm_jinja_order(jinja_run *run, jinja_value a, jinja_value b);

/* A list or other sequence with a copy of `items`. */
jinja_value tkm_jinja_copy_items(jinja_run *run, jinja_kind kind, const jinja_value *items,
                                 size_t count);

/* Gathering an unknown number of values: note `run->stack.size`, push them, then collect. */
void tkm_jinja_push(jinja_run *run, jinja_value value);
jinja_value tkm_jinja_collect(jinja_run *run, jinja_kind kind, size_t base);
jinja_value tkm_jinja_collect_generator(jinja_run *run, size_t base);
jinja_value tkm_jinja_collect_dict(jinja_run *run, size_t base); /* Keys and values in turn. */

/* Where the dict holds the value of `key`; NULL if nowhere. */
jinja_value *tkm_jinja_find_entry(jinja_run *run, jinja_value dict, jinja_value key);

static inline jinja_value jinja_get(jinja_run *run, jinja_value dict, jinja_value key) {
    const jinja_value *found = tkm_jinja_find_entry(run, dict, key);
    return found ? *found : (jinja_value){0};
}

/* A dict's JINJA_KEYS, JINJA_VALUES or JINJA_ITEMS. */
jinja_value tkm_jinja_view(jinja_run *run, jinja_value dict, jinja_kind kind);

static inline bool jinja_is_iterable(jinja_value value) {
    return value.kind == JINJA_UNDEFINED ||
           (value.kind >= JINJA_STRING && value.kind <= JINJA_GENERATOR);
}

/* The list of what a loop over `value` sees. It uses a generator up. */
jinja_value tkm_jinja_iterate(jinja_run *run, jinja_value value);

size_t tkm_jinja_length(jinja_run *run, jinja_value value);

/* Sets `name` in a list of bindings. */
void tkm_jinja_bind(jinja_run *run, jinja_binding **list, jinja_value name, jinja_value value);

#endif
