#include "pack/publish/remote/uploads.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/thread.h"
#include "dataset/manifest.h"

/* The client sends several parts of each at once. */
enum { FILES_AT_ONCE = 4 };

tkm_status tkm_uploads_open(tkm_uploads *uploads, const char *address, const char *folder,
                            tkm_error *error) {
    *uploads = (tkm_uploads){address, strdup(folder)};
    if (!uploads->folder) return tkm_fail_memory(error);
    return tkm_objects_list(&uploads->earlier, address, error);
}

void tkm_uploads_close(tkm_uploads *uploads) {
    (void)tkm_uploads_wait(uploads, NULL);
    tkm_objects_free(&uploads->earlier);
    free(uploads->folder);
    free(uploads->files.data);
    *uploads = (tkm_uploads){0};
}

static tkm_status check_local(const tkm_uploads *uploads, const char *name, uint64_t size,
                              tkm_error *error) {
    char *path = tkm_path_join(uploads->folder, name);
    if (!path) return tkm_fail_memory(error);
    bool exists = tkm_path_kind_of(path) == TKM_PATH_FILE;
    tkm_status status = exists ? tkm_check_file_size(path, size, size, error) : TKM_OK;
    free(path);
    if (exists) return status;
    return tkm_fail(error, TKM_ERR_MISMATCH, "%s: the upload of %s has been removed",
                    uploads->address, name);
}

tkm_status tkm_uploads_add(tkm_uploads *uploads, const char *name, uint64_t size,
                           const char *digest, tkm_error *error) {
    const tkm_object *earlier = tkm_objects_find(&uploads->earlier, digest);
    tkm_upload file = {NULL, size, .is_there = earlier && earlier->size == size};
    (void)snprintf(file.digest.text, sizeof file.digest.text, "%s", digest);
    if (!file.is_there) TKM_TRY(check_local(uploads, name, size, error));
    TKM_TRY(TKM_RESERVE(&uploads->files, 1, error));
    file.name = strdup(name);
    if (!file.name) return tkm_fail_memory(error);
    uploads->files.data[uploads->files.size++] = file;
    return TKM_OK;
}

tkm_status tkm_uploads_deliver(const tkm_uploads *uploads, const tkm_upload *file,
                               const char *address, tkm_error *error) {
    char *source = file->is_there ? tkm_path_join(uploads->address, file->digest.text)
                                  : tkm_path_join(uploads->folder, file->name);
    if (!source) return tkm_fail_memory(error);
    tkm_status status = file->is_there ? tkm_storage_copy(source, address, file->size, error)
                                       : tkm_storage_put(address, source, NULL, error);
    free(source);
    return status;
}

static tkm_status send_file(void *context, size_t worker, size_t index, tkm_error *error) {
    (void)worker;
    const tkm_uploads *uploads = context;
    tkm_upload *file = &uploads->files.data[index];
    if (file->is_there) return TKM_OK;
    char *address = tkm_path_join(uploads->address, file->digest.text);
    tkm_status status =
        address ? tkm_uploads_deliver(uploads, file, address, error) : tkm_fail_memory(error);
    free(address);
    file->is_there = status == TKM_OK;
    return status;
}

tkm_status tkm_uploads_send(tkm_uploads *uploads, tkm_error *error) {
    return tkm_parallel_for(FILES_AT_ONCE, uploads->files.size, send_file, uploads, error);
}

static void *send_all(void *context) {
    tkm_uploads *uploads = context;
    uploads->status = tkm_uploads_send(uploads, &uploads->error);
    return NULL;
}

void tkm_uploads_start(tkm_uploads *uploads) {
    uploads->is_running = pthread_create(&uploads->thread, NULL, send_all, uploads) == 0;
    if (!uploads->is_running) (void)send_all(uploads);
}

tkm_status tkm_uploads_wait(tkm_uploads *uploads, tkm_error *error) {
    if (uploads->is_running) pthread_join(uploads->thread, NULL);
    uploads->is_running = false;
    while (uploads->files.size > 0) free(uploads->files.data[--uploads->files.size].name);
    if (uploads->status != TKM_OK && error) *error = uploads->error;
    return uploads->status;
}
