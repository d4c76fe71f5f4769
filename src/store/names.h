/* The names of files inside a store, and tables sorted by them. */
#ifndef TKM_STORE_NAMES_H
#define TKM_STORE_NAMES_H

#include "base/folder.h"
#include "tokenmill/store.h"

#define TKM_WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Whether `name` is relative, and has no empty, "." or ".." part, no backslash and no NUL. */
bool tkm_name_stays_inside(tkm_bytes name);

/* The same as an error, in which `what` says what the name is, such as "the entry". */
tkm_status tkm_name_check(const char *what, tkm_bytes name, tkm_error *error);

bool tkm_is_utf8(tkm_bytes text);

/* A subfolder as people type it, less "./" before and slashes after. Accepts NULL. */
tkm_bytes tkm_name_tidy(const char *subfolder);

/* Both take an array of structs whose first field is their name. Sorting returns a name that
 * occurs twice, or NULL. */
const char *tkm_sort_by_name(void *items, size_t count, size_t item_size);
const void *tkm_find_by_name(const void *items, size_t count, size_t item_size, const char *name);

bool tkm_strings_hold(const tkm_strings *strings, const char *string);

/* Options treat an empty string as an absent one. */
static inline bool tkm_given(const char *option) {
    return option && *option;
}

#endif
