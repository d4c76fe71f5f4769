/* Splits and configs that only the names of files tell of. `datasets` keeps them apart by these
 * rules, and leaves out the files that belong to no split; so such a folder is refused. */
#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

#include "corpus/list/names.h"
#include "corpus/list/selection.h"

enum { TRAIN = 1, VALIDATION = 2, TEST = 4 };

static unsigned split_of_word(tkm_bytes word) {
    static const struct {
        const char *word;
        unsigned split;
    } words[] = {{"train", TRAIN},      {"training", TRAIN}, {"validation", VALIDATION},
                 {"valid", VALIDATION}, {"val", VALIDATION}, {"dev", VALIDATION},
                 {"test", TEST},        {"testing", TEST},   {"eval", TEST},
                 {"evaluation", TEST}};
    for (size_t i = 0; i < TKM_COUNT(words); i++)
        if (word.size == strlen(words[i].word) &&
            strncasecmp(word.data, words[i].word, word.size) == 0)
            return words[i].split;
    return 0;
}

/* Takes the next word off `*rest`. At the end the word is empty. */
static tkm_bytes next_word(tkm_bytes *rest) {
    static const char breaks[] = "-._ 0123456789";
    size_t begin = 0;
    while (begin < rest->size && strchr(breaks, rest->data[begin])) begin++;
    size_t end = begin;
    while (end < rest->size && !strchr(breaks, rest->data[end])) end++;
    tkm_bytes word = tkm_bytes_slice(*rest, begin, end);
    *rest = tkm_bytes_slice(*rest, end, rest->size);
    return word;
}

/* The splits that one name in a path tells of. The value of a partition, as in "domain=dev.to",
 * counts only as a whole. */
static unsigned splits_of(tkm_bytes name) {
    const char *equals = memchr(name.data, '=', name.size);
    if (equals && name.data[name.size] == '/')
        return split_of_word(tkm_bytes_slice(name, (size_t)(equals + 1 - name.data), name.size));
    unsigned splits = 0;
    while (name.size > 0) splits |= split_of_word(next_word(&name));
    return splits;
}

typedef struct split_name {
    const char *path;
    unsigned by_folder, by_file;
    size_t config_size; /* Of the folders before the first name that tells of a split. */
    uint64_t title;     /* A hash of the file name's other words; 0 if it has none. */
} split_name;

static split_name read_name(const char *path) {
    split_name name = {path};
    const char *file = tkm_path_name(path);
    for (const char *at = path; at < file; at += strcspn(at, "/") + 1) {
        name.by_folder |= splits_of((tkm_bytes){at, strcspn(at, "/")});
        if (!name.by_folder) name.config_size = (size_t)(at - path) + strcspn(at, "/") + 1;
    }
    tkm_bytes stem = {file, tkm_name_facts_of(file).stem_size};
    name.by_file = splits_of(stem);
    for (tkm_bytes word; (word = next_word(&stem)).size > 0;)
        if (!split_of_word(word))
            name.title = name.title * 31 + tkm_load64(tkm_digest_block(word).bytes);
    return name;
}

static int compare_titles(const void *one, const void *other) {
    const split_name *a = one, *b = other;
    return a->title == b->title ? strcmp(a->path, b->path) : (a->title > b->title) * 2 - 1;
}

static int compare_paths(const void *one, const void *other) {
    return strcmp(((const split_name *)one)->path, ((const split_name *)other)->path);
}

/* "blood-test.txt" may be a document's title. Its word counts only if another file has the same
 * title with a different split, or with none: "wiki.txt" and "wiki_test.txt". */
static void forget_titles(split_name *names, size_t count) {
    qsort(names, count, sizeof *names, compare_titles);
    for (size_t first = 0, end; first < count; first = end) {
        bool counts = names[first].title == 0;
        for (end = first; end < count && names[end].title == names[first].title; end++)
            counts |= names[end].by_file != names[first].by_file;
        for (size_t i = first; !counts && i < end; i++) names[i].by_file = 0;
    }
    qsort(names, count, sizeof *names, compare_paths);
}

/* Where folders tell the splits, and in a tree of plain text, file names are likely titles. */
static bool has_titles(const tkm_selection *self, const split_name *names, size_t count) {
    const char *first = names[0].path, *last = names[count - 1].path;
    size_t size = (size_t)(tkm_path_name(first) - first);
    tkm_input_format format =
        tkm_format_for(&self->listing->corpus->dialect, tkm_name_facts_of(first).format);
    bool is_tree = tkm_path_name(last) != last + size || strncmp(first, last, size) != 0;
    return names[0].by_folder || (is_tree && format == TKM_FORMAT_TEXT);
}

/* The same split under two folders, as in en/train.csv and de/train.csv, is two configs. */
static tkm_status compare_with_first(tkm_selection *self, const split_name *names, size_t count) {
    const split_name *first = names;
    unsigned splits = first->by_folder | first->by_file;
    for (const split_name *name = names + 1; name < names + count; name++) {
        if (name->by_folder != first->by_folder || (name->by_folder | name->by_file) != splits)
            return tkm_selection_refuse(self, "mixes splits", first->path, name->path);
        if (splits && !tkm_bytes_equal((tkm_bytes){first->path, first->config_size},
                                       (tkm_bytes){name->path, name->config_size}))
            return tkm_selection_refuse(self, "mixes configs", first->path, name->path);
    }
    return TKM_OK;
}

/* `push_to_hub` writes data/SPLIT-00000-of-00001.parquet, and a split may have any name. */
static tkm_bytes pushed_split(const tkm_selection *self, const char *name) {
    const char *root = self->search->root;
    bool is_in_data = strchr(name, '/')
                          ? fnmatch("data/*", name, FNM_PATHNAME) == 0
                          : tkm_path_has_suffix(root, "data") || tkm_path_has_suffix(root, "data/");
    tkm_shard_name shard;
    if (!is_in_data || fnmatch("*-[0-9][0-9][0-9][0-9][0-9]-of-*", name, 0) != 0 ||
        !tkm_name_shard(name, &shard))
        return tkm_bytes_of("");
    return shard.prefix;
}

static tkm_status check_pushed(tkm_selection *self) {
    char **names = self->names.data;
    tkm_bytes first = pushed_split(self, names[0]);
    for (size_t i = 1; i < self->names.size; i++)
        if (!tkm_bytes_equal(first, pushed_split(self, names[i])))
            return tkm_selection_refuse(self, "mixes splits", names[0], names[i]);
    return TKM_OK;
}

tkm_status tkm_check_splits(tkm_selection *selection) {
    size_t count = selection->names.size;
    if (count < 2) return TKM_OK;
    TKM_TRY(check_pushed(selection));
    split_name *names = calloc(count, sizeof *names);
    if (!names) return tkm_fail_memory(selection->error);
    unsigned by_file = 0;
    for (size_t i = 0; i < count; i++) {
        names[i] = read_name(selection->names.data[i]);
        by_file |= names[i].by_file;
    }
    if (by_file && has_titles(selection, names, count)) forget_titles(names, count);
    tkm_status status = compare_with_first(selection, names, count);
    free(names);
    return status;
}
