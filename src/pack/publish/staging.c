#include "pack/publish/staging.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/publish.h"
#include "base/storage/moving.h"
#include "dataset/manifest.h"
#include "pack/publish/remote/claim.h"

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

static tkm_status name_local(tkm_staging *self, const char *output, tkm_error *error) {
    TKM_TRY(tkm_require_local_path(output, error));
    const char *out = self->output = keep(self, own_name(output));
    if (!out)
        return errno == ENOMEM ? tkm_fail_memory(error) : tkm_fail_errno(error, output, "follow");
    size_t parent_size = (size_t)(tkm_path_name(out) - out);
    self->parent = keep(self, parent_size > 0 ? strndup(out, parent_size) : strdup("."));
    self->old = keep(self, tkm_format("%s.old", out));
    self->folder = keep(self, tkm_format("%s" TKM_STAGING_SUFFIX, out));
    return self->parent && self->old && self->folder ? TKM_OK : tkm_fail_memory(error);
}

static tkm_status name_remote(tkm_staging *self, const char *output, tkm_error *error) {
    TKM_TRY(tkm_require_no_secret(output, "part of a folder's address", error));
    size_t size = strlen(output), host = (size_t)(strstr(output, "://") + 3 - output);
    while (size > host && output[size - 1] == '/') size--;
    if (tkm_is_http(output))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: a web server cannot be written to; use s3://, gs:// or az://", output);
    if (!memchr(output + host, '/', size - host))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: is a whole bucket, with no place beside it for unfinished work; name "
                        "a folder in it",
                        output);
    const char *out = self->output = keep(self, strndup(output, size));
    char *parent = NULL;
    TKM_TRY(tkm_cache_path("staging", &parent, error));
    self->parent = keep(self, parent);
    if (!out || !self->parent) return tkm_fail_memory(error);
    self->folder = keep(self, tkm_format("%s/%.40s-%.16s", self->parent, tkm_path_name(out),
                                         tkm_digest_hex(tkm_digest_block(tkm_bytes_of(out))).text));
    self->claim = keep(self, tkm_format("%s" TKM_STAGING_SUFFIX "/" TKM_LOCK_NAME, out));
    self->draft = self->folder ? keep(self, tkm_path_join(self->folder, "draft")) : NULL;
    return self->claim && self->draft ? TKM_OK : tkm_fail_memory(error);
}

tkm_status tkm_staging_name(tkm_staging *staging, const char *output, tkm_error *error) {
    if (!output || !*output) return tkm_fail(error, TKM_ERR_ARGUMENT, "the output has no name");
    if (strcmp(output, "-") == 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the output is a folder, so it cannot be - (standard output); name one");
    staging->is_remote = tkm_is_remote(output);
    TKM_TRY((staging->is_remote ? name_remote : name_local)(staging, output, error));
    const char *out = staging->output, *folder = staging->folder;
    staging->dataset = keep(staging, tkm_path_join(folder, "dataset"));
    staging->scratch = keep(staging, tkm_path_join(folder, "scratch"));
    staging->checkpoint = keep(staging, tkm_path_join(folder, "checkpoint"));
    staging->replacing = keep(staging, tkm_path_join(folder, "replacing"));
    staging->plan = keep(staging, tkm_format("%s.staging/plan", out));
    staging->plan_file = keep(staging, tkm_format("%s" TKM_PLAN_SUFFIX, out));
    staging->plan_tokenizer = keep(staging, tkm_format("%s.staging/plan/tokenizer", out));
    bool named = staging->dataset && staging->scratch && staging->checkpoint &&
                 staging->replacing && staging->plan && staging->plan_file &&
                 staging->plan_tokenizer;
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

/* Containers share host names, and machines may start from one image. So each staging folder draws
 * a name, and keeps it in a link, which appears whole or not at all. */
static tkm_status name_owner(tkm_staging *self, tkm_error *error) {
    tkm_nonce drawn;
    TKM_TRY(tkm_nonce_new(&drawn, error));
    const char *link = self->owner_link = keep(self, tkm_path_join(self->folder, "owner"));
    if (!link) return tkm_fail_memory(error);
    if ((symlink(drawn.text, link) != 0 && errno != EEXIST) ||
        readlink(link, self->owner.text, sizeof self->owner.text - 1) < 0)
        return tkm_fail_errno(error, link, "create");
    self->uploads = keep(self, tkm_format("%s.staging/uploads/%s", self->output, self->owner.text));
    return self->uploads ? TKM_OK : tkm_fail_memory(error);
}

tkm_status tkm_staging_lock(tkm_staging *staging, tkm_error *error) {
    TKM_TRY(staging->is_remote ? tkm_cache_create_folder(staging->parent, error)
                               : refuse_mount_point(staging, error));
    TKM_TRY(tkm_folder_create(staging->folder, error));
    TKM_TRY(refuse_foreign_folder(staging, error));
    tkm_status status = tkm_lock_take(&staging->lock, staging->folder, error);
    if (status == TKM_ERR_BUSY) tkm_error_prefix(error, "%s", staging->output);
    TKM_TRY(status);
    if (staging->is_remote) return name_owner(staging, error);
    TKM_TRY(end_replacement(staging, error));
    return tkm_copy_permissions(staging->output, staging->folder, error);
}

tkm_status tkm_staging_try_store(const tkm_staging *staging, tkm_error *error) {
    if (!staging->is_remote) return TKM_OK;
    char *address = tkm_path_join(staging->uploads, "started");
    tkm_status status =
        address ? tkm_upload_bytes(address, tkm_bytes_of(""), staging->draft, NULL, error)
                : tkm_fail_memory(error);
    free(address);
    return status;
}

/* A checkpoint or a plan must be gone for good before the files that it describes change. */
static tkm_status drop(const char *path, const char *folder, tkm_error *error) {
    if (!exists(path)) return TKM_OK;
    TKM_TRY(tkm_path_remove(path, error));
    return tkm_folder_sync(folder, error);
}

/* A plan's folders are its tokenizer's, and one that its digest names. Others are the user's. */
static tkm_status remove_plan_folders(const tkm_staging *self, tkm_error *error) {
    tkm_objects objects = {0};
    tkm_strings folders = {0};
    tkm_status status =
        tkm_objects_add(&objects, self->plan, "", TKM_LIST_CHILDREN, &folders, error);
    for (size_t i = 0; i < folders.size && status == TKM_OK; i++) {
        const char *name = folders.data[i];
        bool is_digest = strspn(name, "0123456789abcdef") == 16 && !name[16];
        if (!is_digest && strcmp(name, tkm_path_name(self->plan_tokenizer)) != 0) continue;
        char *address = tkm_path_join(self->plan, name);
        status = address ? tkm_remove_objects(address, error) : tkm_fail_memory(error);
        free(address);
    }
    tkm_strings_free(&folders);
    tkm_objects_free(&objects);
    return status;
}

static tkm_status clear_store(const tkm_staging *self, tkm_error *error) {
    bool has_plan = false;
    TKM_TRY(tkm_staging_find_plan(self, &has_plan, error));
    if (has_plan) TKM_TRY(tkm_storage_remove(self->plan_file, error));
    TKM_TRY(remove_plan_folders(self, error));
    if (self->uploads) TKM_TRY(tkm_remove_objects(self->uploads, error));
    return tkm_output_claim_remove_spent(self, error);
}

tkm_status tkm_staging_clear(const tkm_staging *staging, tkm_error *error) {
    TKM_TRY(drop(staging->checkpoint, staging->folder, error));
    if (!staging->is_remote) TKM_TRY(drop(staging->plan_file, staging->plan, error));
    TKM_TRY(tkm_path_remove(staging->dataset, error));
    TKM_TRY(tkm_path_remove(staging->scratch, error));
    return staging->is_remote ? clear_store(staging, error) : tkm_path_remove(staging->plan, error);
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
    if (staging->is_remote)
        return tkm_upload_bytes(staging->plan_file, plan, staging->draft, NULL, error);
    return save(staging->plan, staging->plan_file, plan, error);
}

tkm_status tkm_staging_find_plan(const tkm_staging *staging, bool *has_plan, tkm_error *error) {
    *has_plan = !staging->is_remote && exists(staging->plan_file);
    if (!staging->is_remote) return TKM_OK;
    tkm_status status = tkm_storage_stat(staging->plan_file, &(tkm_object_facts){0}, error);
    *has_plan = status == TKM_OK;
    return status == TKM_ERR_NOT_FOUND ? TKM_OK : status;
}

bool tkm_staging_has_plan(const tkm_staging *staging) {
    bool has_plan = false;
    return tkm_staging_find_plan(staging, &has_plan, NULL) != TKM_OK || has_plan;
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
    /* The owner's name must outlast its claim, or no run could take that over. */
    if (is_cleared && staging->owner_link)
        is_cleared = !tkm_output_claim_may_be_own(staging) && unlink(staging->owner_link) == 0;
    tkm_lock_release(&staging->lock, is_cleared);
    /* After the release: NFS does not remove a folder that holds an open file. */
    if (is_cleared) rmdir(staging->folder);
    tkm_arena_free(&staging->strings);
}

void tkm_staging_remove_leftovers(const char *output) {
    tkm_staging staging = {0};
    bool is_left = tkm_staging_name(&staging, output, NULL) == TKM_OK &&
                   (staging.is_remote || exists(staging.folder)) &&
                   tkm_staging_lock(&staging, NULL) == TKM_OK && !tkm_staging_has_plan(&staging) &&
                   !tkm_staging_has_checkpoint(&staging);
    tkm_staging_close(&staging, !is_left);
}
