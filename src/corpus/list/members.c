#include "corpus/list/members.h"

#include <stdlib.h>

#include "corpus/list/names.h"
#include "corpus/source/archive.h"
#include "store/globs.h"

/* A header counts towards an archive's size as it does in a tar. */
enum { HEADER_SIZE = 512 };

#define MOST_CARD_BYTES (2 * TKM_MIB)

static int compare_names(const void *one, const void *other) {
    return strcmp(((const tkm_listed_member *)one)->name, ((const tkm_listed_member *)other)->name);
}

static int compare_numbers(const void *one, const void *other) {
    const tkm_listed_member *a = one, *b = other;
    return (a->number > b->number) - (a->number < b->number);
}

static int compare_versions(const void *one, const void *other) {
    int order = compare_names(one, other);
    return order ? order : compare_numbers(one, other);
}

static tkm_status add_member(tkm_contents *self, tkm_archive *archive, tkm_member member,
                             tkm_error *error) {
    const char *name = member.name;
    while (*name == '/' || strncmp(name, "./", 2) == 0) name++;
    if (member.is_folder || !*name) return TKM_OK;
    tkm_listed_member listed = {tkm_arena_copy(&self->names, tkm_bytes_of(name)), member.number,
                                member.size, member.is_file};
    if (!listed.name) return tkm_fail_memory(error);
    TKM_TRY(TKM_PUSH(&self->members, error, listed));
    if (!member.is_file || strcmp(name, "README.md") != 0) return TKM_OK;
    size_t size = TKM_MIN(member.size, MOST_CARD_BYTES);
    self->card.size = 0;
    TKM_TRY(TKM_RESERVE(&self->card, size, error));
    return tkm_archive_read(archive, self->card.data, size, &self->card.size, error);
}

static tkm_status read_headers(tkm_contents *self, tkm_archive *archive, tkm_error *error) {
    for (uint64_t size = 0;;) {
        tkm_member member;
        TKM_TRY(tkm_archive_next(archive, &member, error));
        if (!member.name) return TKM_OK;
        size += HEADER_SIZE + strlen(member.name) + TKM_MIN(member.size, (uint64_t)INT64_MAX / 2);
        TKM_TRY(tkm_check_expansion(size, self->archive.file.size, error));
        TKM_TRY(add_member(self, archive, member, error));
    }
}

/* `tar --append` adds a newer version of a file, and unpacking gives the last. */
static void keep_last_versions(tkm_contents *self) {
    tkm_listed_member *members = self->members.data;
    size_t count = self->members.size;
    if (count > 1) qsort(members, count, sizeof *members, compare_versions);
    self->members.size = 0;
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || compare_names(&members[i], &members[i + 1]) != 0)
            members[self->members.size++] = members[i];
}

tkm_status tkm_contents_read(tkm_contents *contents, const tkm_search *search, tkm_arena *arena,
                             tkm_error *error) {
    const char *path = contents->archive.file.path = search->root;
    TKM_TRY(tkm_entry_examine(&contents->archive, search->address ? search->address : path, arena,
                              error));
    if (contents->archive.file.is_one_shot)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "%s: an archive cannot be read from a pipe; save it as a file", path);
    tkm_archive *archive = NULL;
    tkm_status status = tkm_archive_open(&contents->archive, &archive, error);
    if (status == TKM_OK) status = read_headers(contents, archive, error);
    tkm_archive_free(archive);
    if (status != TKM_OK && status != TKM_ERR_IO) tkm_error_prefix(error, "%s", path);
    keep_last_versions(contents);
    return status;
}

void tkm_contents_free(tkm_contents *contents) {
    free(contents->members.data);
    tkm_buffer_free(&contents->card);
    tkm_arena_free(&contents->names);
}

tkm_status tkm_contents_match(const tkm_contents *contents, const char *pattern, tkm_strings *names,
                              tkm_error *error) {
    for (size_t i = 0; i < contents->members.size; i++) {
        char *name = (char *)contents->members.data[i].name;
        TKM_TRY(tkm_glob_select(tkm_bytes_of(pattern), &(tkm_strings){&name, 1}, names, error));
    }
    return TKM_OK;
}

tkm_listed_member *tkm_contents_find(const tkm_contents *contents, const char *name) {
    return bsearch(&(tkm_listed_member){name}, contents->members.data, contents->members.size,
                   sizeof(tkm_listed_member), compare_names);
}

static tkm_status add_entry(tkm_listing *listing, const tkm_search *search, tkm_entry entry,
                            const tkm_listed_member *member) {
    char *path = tkm_path_join(search->root, member->name);
    if (!path) return tkm_fail_memory(listing->error);
    entry.archive_size = entry.file.size;
    entry.file.size = member->size;
    entry.member = member->number;
    entry.member_name_size = (uint32_t)strlen(member->name);
    entry.is_cached = search->is_cached;
    entry.is_of_whole_archive = !search->pattern;
    tkm_name_facts facts = tkm_name_facts_of(member->name);
    const char *obstacle = NULL;
    if (facts.is_archive ||
        tkm_format_is_columnar(tkm_format_for(&listing->corpus->dialect, facts.format)))
        obstacle = "Parquet, Arrow and archives are";
    if (!member->is_file) obstacle = "links are";
    tkm_status status =
        obstacle
            ? tkm_fail(listing->error, TKM_ERR_UNSUPPORTED,
                       "%s: %s not read inside an archive; unpack it", path, obstacle)
            : tkm_list_entry(listing, entry, path, search->name_size + 1 + entry.member_name_size);
    free(path);
    return status;
}

tkm_status tkm_list_members(tkm_listing *listing, const tkm_search *search, tkm_contents *contents,
                            const tkm_strings *names) {
    for (size_t i = 0; i < names->size; i++)
        tkm_contents_find(contents, names->data[i])->is_chosen = true;
    tkm_listed_member *all = contents->members.data;
    qsort(all, contents->members.size, sizeof *all, compare_numbers);
    for (size_t i = 0; i < contents->members.size; i++)
        if (all[i].is_chosen) TKM_TRY(add_entry(listing, search, contents->archive, &all[i]));
    return TKM_OK;
}
