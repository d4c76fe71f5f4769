#include "store/names.h"

#include <stdlib.h>

#include "unicode/utf8.h"

bool tkm_name_stays_inside(tkm_bytes name) {
    if (name.size >= 2 && name.data[1] == ':') return false; /* A Windows drive. */
    for (size_t begin = 0, end = 0; end <= name.size; end++) {
        if (end < name.size && (name.data[end] == '\0' || name.data[end] == '\\')) return false;
        if (end < name.size && name.data[end] != '/') continue;
        tkm_bytes part = tkm_bytes_slice(name, begin, end);
        if (part.size == 0 || tkm_bytes_is(part, ".") || tkm_bytes_is(part, "..")) return false;
        begin = end + 1;
    }
    return true;
}

tkm_status tkm_name_check(const char *what, tkm_bytes name, tkm_error *error) {
    if (tkm_name_stays_inside(name)) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "%s '%.*s' could lead outside the store; a name must be relative, with no "
                    "'..', '.', empty part or backslash",
                    what, TKM_SHOW(name));
}

bool tkm_is_utf8(tkm_bytes text) {
    return tkm_utf8_valid_prefix(TKM_ISA_SCALAR, text) == text.size;
}

tkm_bytes tkm_name_tidy(const char *subfolder) {
    if (!subfolder || strcmp(subfolder, ".") == 0) return tkm_bytes_of("");
    tkm_bytes name = tkm_bytes_of(strncmp(subfolder, "./", 2) == 0 ? subfolder + 2 : subfolder);
    while (name.size > 1 && name.data[name.size - 1] == '/') name.size--;
    return name;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *tkm_sort_by_name(void *items, size_t count, size_t item_size) {
    if (count > 1) qsort(items, count, item_size, compare_names);
    for (size_t i = 1; i < count; i++) {
        const void *item = (const char *)items + i * item_size;
        if (compare_names((const char *)item - item_size, item) == 0)
            return *(const char *const *)item;
    }
    return NULL;
}

const void *tkm_find_by_name(const void *items, size_t count, size_t item_size, const char *name) {
    return count ? bsearch((const void *)&name, items, count, item_size, compare_names) : NULL;
}

bool tkm_strings_hold(const tkm_strings *strings, const char *string) {
    for (size_t i = 0; i < strings->size; i++) {
        if (strcmp(strings->data[i], string) == 0) return true;
    }
    return false;
}
