#include "corpus/list/selection.h"

#include <stdlib.h>

#include "base/file.h"
#include "corpus/list/names.h"
#include "corpus/list/walk.h"

/* The manifest names so many of the files that are left out, and counts the rest. */
enum { MOST_LISTED = 1000 };

#define MOST_METADATA_BYTES (64 * TKM_MIB)

static const char *name_at(const tkm_selection *self, size_t index) {
    return self->names.data[index];
}

static char *path_of(const tkm_selection *self, const char *name) {
    const char *root = self->search->root;
    return strcmp(root, ".") == 0 ? strdup(name) : tkm_path_join(root, name);
}

/* An object's facts came with the listing. */
static tkm_status examine_name(const tkm_selection *self, const char *name, const char *path,
                               tkm_arena *arena, tkm_entry *entry, tkm_error *error) {
    const tkm_object *object = tkm_objects_find(&self->objects, name);
    if (!object) return tkm_entry_examine(entry, path, arena, error);
    return tkm_entry_of_object(entry, (tkm_pinned_object){path, object->version, object->size},
                               arena, error);
}

bool tkm_selection_examine(const tkm_selection *self, size_t index, tkm_entry *entry) {
    *entry = (tkm_entry){0};
    if (self->contents) {
        const tkm_listed_member *member = tkm_contents_find(self->contents, name_at(self, index));
        *entry = self->contents->archive;
        entry->member = member->number;
        entry->file.size = member->size;
        return member->is_file;
    }
    char *path = path_of(self, name_at(self, index));
    bool exists =
        path && examine_name(self, name_at(self, index), path, NULL, entry, NULL) == TKM_OK;
    free(path);
    return exists && !entry->file.is_one_shot;
}

bool tkm_selection_is_held_out(const tkm_selection *selection, size_t index) {
    const tkm_file_set *held_out = selection->listing->held_out;
    tkm_entry entry;
    return held_out && tkm_selection_examine(selection, index, &entry) &&
           tkm_file_set_has(held_out, &entry);
}

tkm_status tkm_selection_read(const tkm_selection *selection, const char *name, tkm_buffer *text) {
    tkm_error *error = selection->error;
    text->size = 0;
    if (selection->contents) {
        const tkm_buffer *card = &selection->contents->card;
        return tkm_buffer_append(text, card->data, strcmp(name, "README.md") ? 0 : card->size,
                                 error);
    }
    char *path = path_of(selection, name);
    if (!path) return tkm_fail_memory(error);
    tkm_file file = {0};
    uint64_t size = 0;
    bool exists =
        tkm_objects_find(&selection->objects, name) || tkm_path_kind_of(path) == TKM_PATH_FILE;
    tkm_status status = exists ? tkm_file_open(&file, path, TKM_FILE_READ, error) : TKM_OK;
    if (status == TKM_OK && exists) status = tkm_file_size(&file, &size, error);
    size = TKM_MIN(size, MOST_METADATA_BYTES);
    if (status == TKM_OK) status = TKM_RESERVE(text, size, error);
    if (status == TKM_OK) status = tkm_file_read(&file, text->data, size, &text->size, error);
    tkm_file_close(&file);
    free(path);
    return status;
}

tkm_status tkm_selection_refuse(tkm_selection *selection, const char *what, const char *one,
                                const char *other) {
    selection->is_in_doubt = true;
    return tkm_fail(selection->error, TKM_ERR_FORMAT,
                    "%s: the folder %s: it has %s and %s; name the files that you want, with a "
                    "glob in quotes",
                    selection->search->label, what, one, other);
}

static tkm_status note_left_out(const tkm_selection *self, const char *name, const char *reason) {
    tkm_corpus *corpus = self->listing->corpus;
    if (corpus->left_out_total++ >= MOST_LISTED) return TKM_OK;
    tkm_left_out file = {tkm_arena_copy(&corpus->arena, tkm_bytes_of(name)), reason};
    return file.name ? TKM_PUSH(&corpus->left_out, self->error, file)
                     : tkm_fail_memory(self->error);
}

static tkm_status drop(tkm_selection *self, tkm_name_test is_unwanted, const void *context,
                       const char *reason, bool warns) {
    tkm_strings *names = &self->names;
    tkm_status status = TKM_OK;
    char *example = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < names->size; i++) {
        char *name = names->data[i];
        if (status != TKM_OK || !is_unwanted(self, context, i)) {
            names->data[kept++] = name;
            continue;
        }
        status = note_left_out(self, name, reason);
        if (example)
            free(name);
        else
            example = name;
    }
    const tkm_input_options *options = self->listing->options;
    size_t count = names->size - kept;
    if (example && warns)
        tkm_warn(options->warn, options->context, "%s: left out %zu %s %s, such as %s",
                 self->search->label, count, count == 1 ? "file" : "files", reason, example);
    free(example);
    names->size = kept;
    return status;
}

tkm_status tkm_selection_drop(tkm_selection *selection, tkm_name_test is_unwanted,
                              const void *context, const char *reason) {
    return drop(selection, is_unwanted, context, reason, true);
}

static bool is_metadata(const tkm_selection *self, const void *context, size_t index) {
    (void)context;
    return tkm_name_is_metadata(name_at(self, index));
}

static bool is_scratch(const tkm_selection *self, const void *context, size_t index) {
    (void)context;
    const char *pattern = self->search->pattern;
    if (pattern && (pattern[0] == '_' || strstr(pattern, "/_"))) return false;
    const tkm_dialect *dialect = &self->listing->corpus->dialect;
    const char *name = name_at(self, index);
    return strchr(name, '_') &&
           tkm_name_is_scratch(name, tkm_format_for(dialect, tkm_name_facts_of(name).format));
}

static bool is_held_out(const tkm_selection *self, const void *context, size_t index) {
    (void)context;
    return tkm_selection_is_held_out(self, index);
}

/* Such a folder keeps the files of the table's earlier versions too. */
static tkm_status refuse_versioned_table(const tkm_selection *self, const tkm_strings *names) {
    for (size_t i = 0; !self->search->pattern && i < names->size; i++) {
        bool is_hudi = strcmp(tkm_path_name(names->data[i]), ".hoodie") == 0;
        if (is_hudi || strstr(names->data[i], "_delta_log/"))
            return tkm_fail(self->error, TKM_ERR_UNSUPPORTED,
                            "%s: holds a %s table, whose log says which of its files count; "
                            "export it as Parquet, or name the files with a glob in quotes",
                            self->search->label, is_hudi ? "Hudi" : "Delta");
    }
    return TKM_OK;
}

/* Not even a glob takes both: an archive is often kept beside what was unpacked from it. */
static tkm_status refuse_archive_beside_data(tkm_selection *self) {
    const char *archive = NULL, *other = NULL;
    for (size_t i = 0; i < self->names.size; i++)
        *(tkm_name_facts_of(name_at(self, i)).is_archive ? &archive : &other) = name_at(self, i);
    return archive && other ? tkm_selection_refuse(self, "mixes formats", other, archive) : TKM_OK;
}

static tkm_status find_names(tkm_selection *self) {
    const tkm_search *search = self->search;
    if (self->contents) {
        TKM_TRY(
            tkm_contents_read(self->contents, search, &self->listing->corpus->arena, self->error));
        return tkm_contents_match(self->contents, search->pattern ? search->pattern : "*",
                                  &self->names, self->error);
    }
    tkm_strings hidden = {0};
    tkm_status status = tkm_walk(search->root, search->pattern ? search->pattern : "*",
                                 &self->names, &hidden, &self->objects, self->error);
    for (size_t i = 0; status == TKM_OK && i < hidden.size; i++)
        status = note_left_out(self, hidden.data[i], "hidden");
    if (status == TKM_OK) status = refuse_versioned_table(self, &hidden);
    tkm_strings_free(&hidden);
    return status;
}

static bool lists_removals(const tkm_selection *self, const void *context, size_t index) {
    (void)context;
    return tkm_bytes_starts_with(tkm_bytes_of(name_at(self, index)), tkm_bytes_of("removed/"));
}

static bool has_our_manifest(const tkm_selection *self) {
    for (size_t i = 0; i < self->names.size; i++)
        if (strcmp(name_at(self, i), "tokenmill.json") == 0) return true;
    return false;
}

static tkm_status narrow(tkm_selection *self) {
    bool is_folder = !self->search->pattern;
    TKM_TRY(refuse_versioned_table(self, &self->names));
    if (is_folder) TKM_TRY(tkm_follow_saved_dataset(self));
    if (is_folder && has_our_manifest(self))
        TKM_TRY(drop(self, lists_removals, NULL, "a list of removed records", false));
    TKM_TRY(drop(self, is_metadata, NULL, "metadata", false));
    TKM_TRY(tkm_selection_drop(self, is_scratch, NULL, "marked as scratch by a leading _"));
    if (is_folder) TKM_TRY(tkm_follow_card(self));
    TKM_TRY(tkm_drop_companions(self));
    if (self->names.size == 0)
        return tkm_fail(self->error, TKM_ERR_NOT_FOUND, "%s: no data file is there",
                        self->search->label);
    /* A shard that is held out is not missing. */
    if (is_folder) TKM_TRY(tkm_check_shards(self));
    TKM_TRY(tkm_selection_drop(self, is_held_out, NULL, "given for validation"));
    TKM_TRY(refuse_archive_beside_data(self));
    if (is_folder) TKM_TRY(tkm_check_formats(self));
    return is_folder && !self->is_declared ? tkm_check_splits(self) : TKM_OK;
}

/* NOLINTBEGIN(misc-no-recursion): a folder may hold archives, but an archive holds none. */

static tkm_status run_search(tkm_listing *listing, const tkm_search *search);

static tkm_status add_name(const tkm_selection *self, const char *name, const char *path) {
    bool is_cached = self->search->is_cached;
    if (tkm_name_facts_of(name).is_archive)
        return run_search(self->listing,
                          &(tkm_search){path, path, NULL, is_cached, true, strlen(name)});
    tkm_listing *listing = self->listing;
    tkm_entry entry = {.is_cached = is_cached};
    TKM_TRY(examine_name(self, name, path, &listing->corpus->arena, &entry, listing->error));
    tkm_status status = tkm_list_entry(listing, entry, path, strlen(name));
    if (status != TKM_ERR_ARGUMENT && status != TKM_ERR_UNSUPPORTED) return status;
    tkm_error_append(self->listing->error,
                     "; to leave it out, name the others with a glob in quotes");
    return TKM_ERR_FORMAT;
}

static tkm_status add_names(const tkm_selection *self) {
    tkm_listing *listing = self->listing;
    TKM_TRY(TKM_RESERVE(&listing->corpus->entries, self->names.size, listing->error));
    if (self->contents)
        return tkm_list_members(listing, self->search, self->contents, &self->names);
    for (size_t i = 0; i < self->names.size; i++) {
        char *path = path_of(self, name_at(self, i));
        tkm_status status =
            path ? add_name(self, name_at(self, i), path) : tkm_fail_memory(listing->error);
        free(path);
        TKM_TRY(status);
    }
    return TKM_OK;
}

static tkm_status note_doubt(tkm_corpus *corpus, const tkm_error *cause, tkm_error *error) {
    if (!corpus->doubt)
        corpus->doubt = tkm_arena_copy(&corpus->arena, tkm_bytes_of(cause->message));
    return corpus->doubt ? TKM_OK : tkm_fail_memory(error);
}

static tkm_status run_search(tkm_listing *listing, const tkm_search *search) {
    tkm_error cause;
    tkm_contents contents = {0};
    tkm_selection self = {listing, search, &cause,
                          .contents = search->is_archive ? &contents : NULL};
    tkm_status status = find_names(&self);
    if (status == TKM_OK) status = narrow(&self);
    if (status == TKM_OK)
        status = add_names(&self);
    else if (self.is_in_doubt)
        status = note_doubt(listing->corpus, &cause, listing->error);
    else
        tkm_error_format(listing->error, "%s", cause.message);
    tkm_strings_free(&self.names);
    tkm_contents_free(&contents);
    tkm_objects_free(&self.objects);
    return status;
}

/* NOLINTEND(misc-no-recursion) */

tkm_status tkm_list_search(tkm_listing *listing, tkm_search search) {
    search.first = listing->corpus->entries.size;
    TKM_TRY(run_search(listing, &search));
    search.end = listing->corpus->entries.size;
    return TKM_PUSH(&listing->corpus->searches, listing->error, search);
}

tkm_status tkm_choose_files(const tkm_listing *listing, const char *label, const char *root,
                            const char *pattern, tkm_strings *names) {
    tkm_corpus *notes = calloc(1, sizeof *notes);
    if (!notes) return tkm_fail_memory(listing->error);
    notes->dialect = listing->corpus->dialect;
    tkm_listing quiet = {notes, &(tkm_input_options){0}, listing->error};
    tkm_selection self = {&quiet, &(tkm_search){label, root, pattern}, listing->error, *names};
    tkm_status status = narrow(&self);
    *names = self.names;
    tkm_corpus_free(notes);
    return status;
}
