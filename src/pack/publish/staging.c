#include "pack/publish/staging.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/address.h"
#include "base/folder.h"
#include "base/publish.h"
#include "dataset/manifest.h"

/* Takes `path` over. NULL stays NULL, so a failed allocation is seen once, at the end. */
static const char *keep(tkm_staging *self, char *path) {
    const char *kept = path ? tkm_arena_copy(&self->strings, tkm_bytes_of(path)) : NULL;
    free(path);
    return kept;
}

/* A link is followed, so that the work lies on the file system of the folder that it replaces, and
 * two names for one output share a lock. */
static char *own_name(const char *output) {
    char *path = strdup(output);
    if (!path) return NULL;
    for (size_t size = strlen(path); size > 1 && path[size - 1] == '/';) path[--size] = '\0';
    struct stat facts;
    const char *name = tkm_path_name(path);
    bool is_alias = strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
                    (lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode));
    if (!is_alias) return path;
    char *real = realpath(path, NULL);
    int cause = errno;
    free(path);
    errno = cause;
    return real;
}

tkm_status tkm_staging_name(tkm_staging *staging, const char *output, tkm_error *error) {
    if (!output || !*output) return tkm_fail(error, TKM_ERR_ARGUMENT, "the output has no name");
    if (strcmp(output, "-") == 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the output is a folder, so it cannot be - (standard output); name one");
    TKM_TRY(tkm_require_local_path(output, error));
    const char *out = staging->output = keep(staging, own_name(output));
    if (!out)
        return errno == ENOMEM ? tkm_fail_memory(error) : tkm_fail_errno(error, output, "follow");
    size_t parent_size = (size_t)(tkm_path_name(out) - out);
    staging->parent = keep(staging, parent_size > 0 ? strndup(out, parent_size) : strdup("."));
    staging->old = keep(staging, tkm_format("%s.old", out));
    staging->folder = keep(staging, tkm_format("%s" TKM_STAGING_SUFFIX, out));
    staging->dataset = keep(staging, tkm_format("%s.staging/dataset", out));
    staging->scratch = keep(staging, tkm_format("%s.staging/scratch", out));
    staging->checkpoint = keep(staging, tkm_format("%s.staging/checkpoint", out));
    staging->replacing = keep(staging, tkm_format("%s.staging/replacing", out));
    staging->plan = keep(staging, tkm_format("%s.staging/plan", out));
    staging->plan_file = keep(staging, tkm_format("%s" TKM_PLAN_SUFFIX, out));
    staging->plan_tokenizer = keep(staging, tkm_format("%s.staging/plan/tokenizer", out));
    bool named = staging->parent && staging->old && staging->folder && staging->dataset &&
                 staging->scratch && staging->checkpoint && staging->replacing && staging->plan &&
                 staging->plan_file && staging->plan_tokenizer;
    return named ? TKM_OK : tkm_fail_memory(error);
}

static bool exists(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0;
}

/* The final rename would fail; this says so before hours of work. */
static tkm_status refuse_mount_point(const tkm_staging *self, tkm_error *error) {
    struct stat inner, outer;
    if (stat(self->output, &inner) != 0 || stat(self->parent, &outer) != 0 ||
        !S_ISDIR(inner.st_mode) || (inner.st_dev == outer.st_dev && inner.st_ino != outer.st_ino))
        return TKM_OK;
    return tkm_fail(error, TKM_ERR_EXISTS,
                    "%s: is a mount point, which cannot be replaced; write to a folder inside it",
                    self->output);
}

/* The lock's files are made first and removed last, so they show that a folder is ours. */
static tkm_status refuse_foreign_folder(const tkm_staging *self, tkm_error *error) {
    tkm_strings names = {0};
    tkm_status status = tkm_folder_list(self->folder, &names, error);
    bool is_ours = names.size == 0;
    for (size_t i = 0; i < names.size; i++)
        is_ours |= strncmp(names.data[i], TKM_LOCK_NAME, strlen(TKM_LOCK_NAME)) == 0;
    tkm_strings_free(&names);
    if (is_ours) return status;
    return tkm_fail(error, TKM_ERR_EXISTS,
                    "%s: is in the way, and tokenmill did not make it; move it, or choose another "
                    "output",
                    self->folder);
}

/* Completes or undoes a replacement by two renames. If OUT is absent, OUT.old is put back.
 * Otherwise OUT.old moves into the staging folder, so that it is never seen half removed. */
static tkm_status end_replacement(const tkm_staging *self, tkm_error *error) {
    if (!exists(self->replacing)) return TKM_OK;
    if (exists(self->old)) {
        bool was_replaced = exists(self->output);
        if (was_replaced) TKM_TRY(tkm_path_remove(self->dataset, error));
        TKM_TRY(tkm_path_rename(self->old, was_replaced ? self->dataset : self->output, error));
        TKM_TRY(tkm_folder_sync(self->parent, error));
    }
    return tkm_path_remove(self->replacing, error);
}

tkm_status tkm_staging_lock(tkm_staging *staging, tkm_error *error) {
    TKM_TRY(refuse_mount_point(staging, error));
    TKM_TRY(tkm_folder_create(staging->folder, error));
    TKM_TRY(refuse_foreign_folder(staging, error));
    tkm_status status = tkm_lock_take(&staging->lock, staging->folder, error);
    if (status == TKM_ERR_BUSY) tkm_error_prefix(error, "%s", staging->output);
    TKM_TRY(status);
    TKM_TRY(end_replacement(staging, error));
    return tkm_copy_permissions(staging->output, staging->folder, error);
}

/* A checkpoint or a plan must be gone for good before the files that it describes change. */
static tkm_status drop(const char *path, const char *folder, tkm_error *error) {
    if (!exists(path)) return TKM_OK;
    TKM_TRY(tkm_path_remove(path, error));
    return tkm_folder_sync(folder, error);
}

tkm_status tkm_staging_clear(const tkm_staging *staging, tkm_error *error) {
    TKM_TRY(drop(staging->checkpoint, staging->folder, error));
    TKM_TRY(drop(staging->plan_file, staging->plan, error));
    TKM_TRY(tkm_path_remove(staging->dataset, error));
    TKM_TRY(tkm_path_remove(staging->scratch, error));
    return tkm_path_remove(staging->plan, error);
}

/* The draft goes in a folder that tkm_staging_clear() removes, should a crash leave it behind. */
static tkm_status save(const char *drafts, const char *path, tkm_bytes content, tkm_error *error) {
    TKM_TRY(tkm_folder_sync(drafts, error));
    char *draft = tkm_format("%s/%s.draft", drafts, tkm_path_name(path));
    tkm_status status =
        draft ? tkm_publish_bytes(draft, path, content, error) : tkm_fail_memory(error);
    free(draft);
    return status;
}

tkm_status tkm_staging_save(const tkm_staging *staging, tkm_bytes checkpoint, tkm_error *error) {
    return save(staging->scratch, staging->checkpoint, checkpoint, error);
}

tkm_status tkm_staging_save_plan(const tkm_staging *staging, tkm_bytes plan, tkm_error *error) {
    return save(staging->plan, staging->plan_file, plan, error);
}

bool tkm_staging_has_plan(const tkm_staging *staging) {
    return exists(staging->plan_file);
}

tkm_status tkm_staging_drop_checkpoint(const tkm_staging *staging, tkm_error *error) {
    return drop(staging->checkpoint, staging->folder, error);
}

bool tkm_staging_has_checkpoint(const tkm_staging *staging) {
    return exists(staging->checkpoint);
}

tkm_status tkm_staging_publish(const tkm_staging *staging, bool replaces, tkm_error *error) {
    TKM_TRY(tkm_publish((tkm_publication){staging->dataset, staging->output,
                                          replaces ? staging->old : NULL, staging->replacing},
                        error));
    return end_replacement(staging, error);
}

void tkm_staging_close(tkm_staging *staging, bool keeps_work) {
    bool is_cleared = tkm_lock_is_held(&staging->lock) &&
                      end_replacement(staging, NULL) == TKM_OK && !keeps_work &&
                      tkm_staging_clear(staging, NULL) == TKM_OK;
    tkm_lock_release(&staging->lock, is_cleared);
    /* After the release: NFS does not remove a folder that holds an open file. */
    if (is_cleared) rmdir(staging->folder);
    tkm_arena_free(&staging->strings);
}

void tkm_staging_remove_leftovers(const char *output) {
    tkm_staging staging = {0};
    bool is_left = tkm_staging_name(&staging, output, NULL) == TKM_OK && exists(staging.folder) &&
                   tkm_staging_lock(&staging, NULL) == TKM_OK && !tkm_staging_has_plan(&staging) &&
                   !tkm_staging_has_checkpoint(&staging);
    tkm_staging_close(&staging, !is_left);
}
