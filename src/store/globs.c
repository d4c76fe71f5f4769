#include "store/globs.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_SHARD_DIGITS = 6 };

/* Takes the first part off a path. */
static tkm_bytes next_part(tkm_bytes *path) {
    const char *slash = memchr(path->data, '/', path->size);
    size_t end = slash ? (size_t)(slash - path->data) : path->size;
    tkm_bytes part = tkm_bytes_slice(*path, 0, end);
    while (end < path->size && path->data[end] == '/') end++;
    *path = tkm_bytes_slice(*path, end, path->size);
    return part;
}

static bool part_matches(tkm_bytes pattern, tkm_bytes part) {
    if (tkm_bytes_equal(pattern, part)) return true;
    char pattern_text[PATH_MAX], part_text[PATH_MAX];
    if (pattern.size >= PATH_MAX || part.size >= PATH_MAX) return false;
    snprintf(pattern_text, sizeof pattern_text, "%.*s", (int)pattern.size, pattern.data);
    snprintf(part_text, sizeof part_text, "%.*s", (int)part.size, part.data);
    return fnmatch(pattern_text, part_text, FNM_PERIOD) == 0;
}

static bool has_hidden_part(tkm_bytes name) {
    return name.size > 0 && (name.data[0] == '.' || memmem(name.data, name.size, "/.", 2));
}

static bool glob_matches(tkm_bytes glob, tkm_bytes name) {
    /* After a mismatch, the last `**` takes one more folder and the rest is tried again. */
    tkm_bytes retry_glob = {0}, retry_name = {0};
    while (glob.size > 0) {
        tkm_bytes pattern = next_part(&glob);
        if (tkm_bytes_is(pattern, ".")) continue;
        if (tkm_bytes_is(pattern, "**") && glob.size > 0) {
            retry_glob = glob;
            retry_name = name;
        } else if (name.size == 0 || !part_matches(pattern, next_part(&name))) {
            if (retry_name.size == 0 || retry_name.data[0] == '.') return false;
            next_part(&retry_name);
            glob = retry_glob;
            name = retry_name;
        }
    }
    return !has_hidden_part(name);
}

tkm_status tkm_glob_select(tkm_bytes glob, const tkm_strings *names, tkm_strings *matches,
                           tkm_error *error) {
    for (size_t i = 0; i < names->size; i++) {
        if (glob_matches(glob, tkm_bytes_of(names->data[i])))
            TKM_TRY(tkm_strings_take(matches, strdup(names->data[i]), error));
    }
    return TKM_OK;
}

typedef struct numbered_name {
    const char *name, *after_number;
    int prefix_size, width;
    size_t number, total;
} numbered_name;

static bool read_numbers(const char *name, numbered_name *out) {
    const char *of = strstr(tkm_path_name(name), "-of-");
    for (; of; of = strstr(of + 1, "-of-")) {
        const char *digits = of;
        while (digits > name && isdigit((unsigned char)digits[-1])) digits--;
        size_t total_width = strspn(of + strlen("-of-"), "0123456789");
        if (digits == of || of - digits > MAX_SHARD_DIGITS) continue;
        if (total_width == 0 || total_width > MAX_SHARD_DIGITS) continue;
        *out = (numbered_name){name,
                               of,
                               (int)(digits - name),
                               (int)(of - digits),
                               strtoul(digits, NULL, 10),
                               strtoul(of + strlen("-of-"), NULL, 10)};
        return out->number <= out->total;
    }
    return false;
}

/* Checks the series that starts at `*index`, and moves that past it. */
static tkm_status check_series(tkm_bytes glob, const tkm_strings *matches, numbered_name first,
                               size_t *index, char **missing, tkm_error *error) {
    bool *is_there = calloc(first.total + 1, sizeof *is_there);
    if (!is_there) return tkm_fail_memory(error);
    int width = first.width;
    for (numbered_name next; *index < matches->size; ++*index) {
        if (!read_numbers(matches->data[*index], &next)) continue;
        if (next.total != first.total || next.prefix_size != first.prefix_size ||
            strncmp(next.name, first.name, first.prefix_size) != 0)
            break;
        is_there[next.number] = true;
        width = TKM_MIN(width, next.width);
    }
    size_t base = is_there[first.total] && !is_there[0]; /* A series starts at 0 or at 1. */
    char name[PATH_MAX];
    bool is_missing = false;
    for (size_t number = base; number < base + first.total && !is_missing; number++) {
        if (is_there[number]) continue;
        snprintf(name, sizeof name, "%.*s%0*zu%s", first.prefix_size, first.name, width, number,
                 first.after_number);
        is_missing = glob_matches(glob, tkm_bytes_of(name));
    }
    free(is_there);
    if (is_missing && !(*missing = strdup(name))) return tkm_fail_memory(error);
    return TKM_OK;
}

tkm_status tkm_glob_find_missing_shard(tkm_bytes glob, const tkm_strings *matches, char **missing,
                                       tkm_error *error) {
    *missing = NULL;
    for (size_t i = 0; i < matches->size && !*missing;) {
        numbered_name first;
        if (read_numbers(matches->data[i], &first))
            TKM_TRY(check_series(glob, matches, first, &i, missing, error));
        else
            i++;
    }
    return TKM_OK;
}

/* The number in which two names differ. */
typedef struct differing_number {
    int start, width;
    size_t low, high;
} differing_number;

/* False unless the files' own names differ in nothing but one number that is padded with zeros. */
static bool find_difference(const char *low, const char *high, differing_number *out) {
    enum { LEAST_WIDTH = 3, MOST_WIDTH = 18 };
    static const char digits[] = "0123456789";
    size_t start = 0;
    while (low[start] && low[start] == high[start]) start++;
    while (start > 0 && isdigit((unsigned char)low[start - 1])) start--;
    size_t width = strspn(low + start, digits);
    if (width < LEAST_WIDTH || width > MOST_WIDTH || strspn(high + start, digits) != width ||
        strcmp(low + start + width, high + start + width) != 0 || strchr(low + start, '/'))
        return false;
    *out = (differing_number){(int)start, (int)width, strtoul(low + start, NULL, 10),
                              strtoul(high + start, NULL, 10)};
    return true;
}

tkm_status tkm_glob_find_skipped_number(tkm_bytes glob, const tkm_strings *matches, char **missing,
                                        tkm_error *error) {
    *missing = NULL;
    bool is_counting = false; /* The names so far count up from 0 or 1, unlike years or dates. */
    for (size_t i = 1; i < matches->size; i++) {
        const char *name = matches->data[i - 1];
        differing_number number = {0};
        is_counting =
            find_difference(name, matches->data[i], &number) && (is_counting || number.low <= 1);
        if (!is_counting || number.high == number.low + 1) continue;
        char skipped[PATH_MAX];
        snprintf(skipped, sizeof skipped, "%.*s%0*zu%s", number.start, name, number.width,
                 number.low + 1, name + number.start + number.width);
        if (glob_matches(glob, tkm_bytes_of(skipped)))
            return (*missing = strdup(skipped)) ? TKM_OK : tkm_fail_memory(error);
    }
    return TKM_OK;
}

char *tkm_pattern_of_glob(tkm_bytes glob) {
    if (tkm_bytes_starts_with(glob, tkm_bytes_of("./"))) glob = tkm_bytes_slice(glob, 2, glob.size);
    while (glob.size > 0 && glob.data[glob.size - 1] == '/') glob.size--;
    char *pattern = strndup(glob.data, glob.size);
    /* A "**" folder may be no folder at all, so its slash must not be demanded. */
    for (char *at = pattern; at && (at = strstr(at, "**/"));)
        memmove(at + 1, at + 3, strlen(at + 3) + 1);
    return pattern;
}

char *tkm_pattern_of_name(tkm_bytes name) {
    char *pattern = malloc(3 * name.size + 1), *end = pattern;
    if (!pattern) return NULL;
    for (size_t i = 0; i < name.size; i++) {
        bool is_wildcard = strchr("*?[", name.data[i]);
        if (is_wildcard) *end++ = '[';
        *end++ = name.data[i];
        if (is_wildcard) *end++ = ']';
    }
    *end = '\0';
    return pattern;
}

tkm_status tkm_patterns_add_glob(tkm_bytes glob, bool may_be_folder, tkm_strings *patterns,
                                 tkm_error *error) {
    TKM_TRY(tkm_strings_take(patterns, tkm_pattern_of_glob(glob), error));
    if (!may_be_folder) return TKM_OK;
    return tkm_strings_take(patterns, tkm_path_join(patterns->data[patterns->size - 1], "*"),
                            error);
}
