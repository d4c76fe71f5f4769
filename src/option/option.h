/* Reading the values of options. The type of a row, tkm_option, is in tokenmill/option.h.
 *
 * A module declares its rows as an array that ends in {0}:
 *
 *     {"dedup_threshold", TKM_OPTION_FRACTION, TKM_FOR_ALL, "Choosing documents", "J",
 *      "how alike near copies are (default 0.8)", .fallback = "0.8", .needs = "dedup"},
 *
 * A set of values may have a parent, which answers for what the set itself was not given: the
 * parent of a source's values is the job's. Getters search by name, so call them when a job or a
 * stage opens and not for each document. A name that the table lacks is a bug, and asserts. */
#ifndef TKM_OPTION_OPTION_H
#define TKM_OPTION_OPTION_H

#include "base/arena.h"
#include "base/buffer.h"
#include "tokenmill/option.h"

#define TKM_FOR_ALL (TKM_FOR_PACK | TKM_FOR_COUNT | TKM_FOR_CURATE | TKM_FOR_TRAIN)
#define TKM_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The table is put together in a higher layer, which passes it down as this function. */
typedef const tkm_option *(*tkm_option_table)(size_t index);

typedef struct tkm_option_value {
    const tkm_option *option;
    const char *text; /* A choice is spelled as in its row. NULL stands for an empty list. */
    uint64_t count;   /* Also 0 or 1 for a switch, and the index of a choice. */
    double number;
} tkm_option_value;

struct tkm_option_values {
    tkm_option_table table;
    uint32_t command;
    const tkm_option_values *parent;   /* Borrowed; may be NULL. */
    TKM_ARRAY(tkm_option_value) given; /* A list has an entry for each item. */
    tkm_arena strings;
};

/* Whether the option was set, here or in a parent, even if to its default. */
bool tkm_option_given(const tkm_option_values *values, const char *name);

/* Each gives the value in force: the one that was set, or else the row's fallback. */
bool tkm_option_switch(const tkm_option_values *values, const char *name);
uint64_t tkm_option_count(const tkm_option_values *values, const char *name);
double tkm_option_number(const tkm_option_values *values, const char *name);    /* Fractions too. */
const char *tkm_option_text(const tkm_option_values *values, const char *name); /* May be NULL. */
int tkm_option_choice(const tkm_option_values *values, const char *name); /* Its index, or -1. */

/* An item of a list, or NULL past the last. A set's own list replaces its parent's. */
const char *tkm_option_item(const tkm_option_values *values, const char *name, size_t index);

/* The rest is for the code that fills sets and passes them on. */

tkm_status tkm_option_values_create(tkm_option_table table, uint32_t command,
                                    tkm_option_values **out, tkm_error *error);

/* Whether `typed` is `name` in any letter case, and with "-" or "_". */
bool tkm_option_spells(const char *typed, const char *name);

/* The row that `name` spells; NULL if there is none.
 * `*is_negated` says whether the name is a switch's with "no_" before it. */
const tkm_option *tkm_option_find(tkm_option_table table, const char *name, bool *is_negated);

/* Checks `text` against the row. The result may borrow `text`. */
tkm_status tkm_option_parse(const tkm_option *option, const char *text, tkm_option_value *out,
                            tkm_error *error);

/* The value in force; for a list, its first item. */
tkm_option_value tkm_option_get(const tkm_option_values *values, const char *name);

/* Whether it was set in this set itself. */
bool tkm_option_given_here(const tkm_option_values *values, const tkm_option *option);

/* Whether a switch is on, a number is above 0, or there is a text. */
bool tkm_option_is_on(const tkm_option_values *values, const char *name);

void tkm_option_unset(tkm_option_values *values, const char *name);

/* Copies into `values` each option that `other` itself was given and `values` was not, if the
 * command of `values` takes it. `other` may be NULL. */
tkm_status tkm_option_fill(tkm_option_values *values, const tkm_option_values *other,
                           tkm_error *error);

#endif
