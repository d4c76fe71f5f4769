#include "base/publish.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"

tkm_status tkm_path_rename(const char *from, const char *to, tkm_error *error) {
    if (rename(from, to) == 0) return TKM_OK;
    tkm_status status = tkm_fail_errno(error, from, "rename");
    tkm_error_append(error, " (to %s)", to);
    return status;
}

static tkm_status copy_acl(const char *path, const char *draft, const char *name,
                           tkm_error *error) {
    char *list = malloc(XATTR_SIZE_MAX);
    if (!list) return tkm_fail_memory(error);
    ssize_t size = getxattr(path, name, list, XATTR_SIZE_MAX);
    tkm_status status = TKM_OK;
    if (size < 0)
        (void)removexattr(draft, name); /* It may have inherited one from its parent. */
    else if (setxattr(draft, name, list, (size_t)size, 0) != 0)
        status = tkm_fail_errno(error, draft, "set the permissions");
    free(list);
    return status;
}

tkm_status tkm_copy_permissions(const char *path, const char *draft, tkm_error *error) {
    struct stat old, new;
    if (lstat(path, &old) != 0 || lstat(draft, &new) != 0 ||
        (old.st_mode & S_IFMT) != (new.st_mode &S_IFMT) ||
        (new.st_uid != geteuid() && geteuid() != 0))
        return TKM_OK;
    mode_t mode =
        S_ISDIR(old.st_mode) ? (old.st_mode & ALLPERMS) | S_IRWXU : old.st_mode & ACCESSPERMS;
    /* Only root may give a file away, and only a member may give it to a group. */
    bool has_group = chown(draft, old.st_uid, old.st_gid) == 0 || old.st_gid == new.st_gid ||
                     chown(draft, (uid_t)-1, old.st_gid) == 0;
    if (has_group) {
        TKM_TRY(copy_acl(path, draft, "system.posix_acl_access", error));
        if (S_ISDIR(old.st_mode)) TKM_TRY(copy_acl(path, draft, "system.posix_acl_default", error));
    } else {
        /* Another group gets what everyone had. */
        mode = (mode & ~(mode_t)(S_ISGID | S_IRWXG)) | (mode & S_IRWXO) << 3;
    }
    if (mode == (new.st_mode &ALLPERMS) || chmod(draft, mode) == 0) return TKM_OK;
    return tkm_fail_errno(error, draft, "set the permissions");
}

static tkm_status sync_parent(const char *path, tkm_error *error) {
    size_t size = (size_t)(tkm_path_name(path) - path);
    char *parent = size > 0 ? strndup(path, size) : strdup(".");
    tkm_status status = parent ? tkm_folder_sync(parent, error) : tkm_fail_memory(error);
    free(parent);
    return status;
}

static tkm_status replace_in_two_steps(const tkm_publication *what, tkm_error *error) {
    struct stat facts;
    if (lstat(what->aside, &facts) == 0)
        return tkm_fail(error, TKM_ERR_EXISTS,
                        "%s: is in the way, as this file system cannot exchange two folders; move "
                        "it, and run the same command again",
                        what->aside);
    if (what->aside_marker) {
        TKM_TRY(tkm_file_save(what->aside_marker, tkm_bytes_of(""), error));
        TKM_TRY(sync_parent(what->aside_marker, error));
    }
    TKM_TRY(tkm_path_rename(what->path, what->aside, error));
    tkm_status status = tkm_path_rename(what->draft, what->path, error);
    if (status != TKM_OK && rename(what->aside, what->path) != 0)
        tkm_error_append(error, "; the old folder is now %s", what->aside);
    return status;
}

static tkm_status replace_folder(const tkm_publication *what, tkm_error *error) {
    if (renameat2(AT_FDCWD, what->draft, AT_FDCWD, what->path, RENAME_EXCHANGE) == 0) return TKM_OK;
    if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP)
        return tkm_fail_errno(error, what->path, "replace");
    return replace_in_two_steps(what, error);
}

tkm_status tkm_publish(tkm_publication what, tkm_error *error) {
    TKM_TRY(tkm_copy_permissions(what.path, what.draft, error));
    TKM_TRY(what.aside ? replace_folder(&what, error)
                       : tkm_path_rename(what.draft, what.path, error));
    return sync_parent(what.path, error);
}

tkm_status tkm_publish_bytes(const char *draft, const char *path, tkm_bytes content,
                             tkm_error *error) {
    tkm_status status = tkm_file_save(draft, content, error);
    if (status == TKM_OK) status = tkm_publish((tkm_publication){draft, path}, error);
    if (status != TKM_OK) (void)remove(draft);
    return status;
}
