#include "corpus/list/identity.h"

#include <stdlib.h>

static int compare_files(const void *one, const void *other) {
    return memcmp(one, other, offsetof(tkm_file_identity, entry));
}

static int compare_names(const void *one, const void *other) {
    const tkm_file_identity *a = one, *b = other;
    int order = compare_files(a, b);
    return order ? order : ((uintptr_t)a->entry > (uintptr_t)b->entry) * 2 - 1;
}

tkm_status tkm_file_set_add(tkm_file_set *set, const tkm_corpus *corpus, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(set, corpus->entries.size, error));
    for (size_t i = 0; i < corpus->entries.size; i++) {
        const tkm_entry *entry = &corpus->entries.data[i];
        if (entry->inode)
            set->data[set->size++] =
                (tkm_file_identity){entry->device, entry->inode, entry->member, entry};
    }
    qsort(set->data, set->size, sizeof *set->data, compare_names);
    return TKM_OK;
}

static int compare_inodes(const void *one, const void *other) {
    return memcmp(one, other, offsetof(tkm_file_identity, member));
}

bool tkm_file_set_has(const tkm_file_set *set, const tkm_entry *entry) {
    if (set->size == 0) return false;
    tkm_file_identity wanted = {entry->device, entry->inode, entry->member};
    const tkm_file_identity *found = bsearch(&wanted, set->data, set->size, sizeof wanted,
                                             entry->member ? compare_files : compare_inodes);
    return found && (found->member == entry->member || found->entry->is_of_whole_archive);
}

/* The hub's cache stores files of equal content once, so there only a path can repeat. */
static bool is_repeat(const tkm_entry *one, const tkm_entry *other) {
    return !one->is_cached || !other->is_cached || strcmp(one->file.path, other->file.path) == 0;
}

tkm_status tkm_refuse_repeats(const tkm_corpus *corpus, tkm_error *error) {
    tkm_file_set set = {0};
    tkm_status status = tkm_file_set_add(&set, corpus, error);
    for (size_t i = 1; status == TKM_OK && i < set.size; i++) {
        const tkm_file_identity *one = &set.data[i - 1], *other = one + 1;
        if (compare_files(one, other) == 0 && is_repeat(one->entry, other->entry))
            status =
                tkm_fail(error, TKM_ERR_FORMAT,
                         "%s and %s are the same file, which would be read twice; name it once",
                         one->entry->file.path, other->entry->file.path);
    }
    free(set.data);
    return status;
}
