#include "base/storage/moving.h"

#include <stdlib.h>

#include "base/storage/objects.h"
#include "base/thread.h"

/* Each of these moves a large file in several requests of its own. */
enum { PIECES_AT_ONCE = 8, FILES_AT_ONCE = 8 };

typedef struct download {
    tkm_pinned_object object;
    const tkm_file *file;
    tkm_buffer pieces[PIECES_AT_ONCE];
} download;

static tkm_status download_piece(void *context, size_t worker, size_t number, tkm_error *error) {
    download *self = context;
    tkm_buffer *piece = &self->pieces[worker];
    uint64_t offset = (uint64_t)number * TKM_MOST_READ_BYTES;
    size_t size = TKM_MIN(self->object.size - offset, TKM_MOST_READ_BYTES);
    TKM_TRY(TKM_RESERVE(piece, size, error));
    TKM_TRY(tkm_storage_read(self->object, offset, piece->data, size, error));
    return tkm_file_write_at(self->file, offset, piece->data, size, error);
}

tkm_status tkm_download(tkm_pinned_object object, const tkm_file *file, tkm_error *error) {
    download self = {object, file};
    size_t count = (object.size + TKM_MOST_READ_BYTES - 1) / TKM_MOST_READ_BYTES;
    tkm_status status = tkm_parallel_for(PIECES_AT_ONCE, count, download_piece, &self, error);
    for (size_t i = 0; i < PIECES_AT_ONCE; i++) tkm_buffer_free(&self.pieces[i]);
    return status;
}

tkm_status tkm_download_bytes(tkm_pinned_object object, tkm_buffer *content, tkm_error *error) {
    for (size_t size = 1; size > 0; content->size += size) {
        size = TKM_MIN(object.size - content->size, TKM_MOST_READ_BYTES);
        TKM_TRY(TKM_RESERVE(content, size + 1, error));
        TKM_TRY(
            tkm_storage_read(object, content->size, content->data + content->size, size, error));
    }
    content->data[content->size] = '\0';
    return TKM_OK;
}

typedef struct folder_job {
    const char *address, *folder;
    tkm_objects objects;
    tkm_strings names;
} folder_job;

static tkm_status download_to(tkm_pinned_object object, char *path, tkm_error *error) {
    char *slash = strrchr(path, '/');
    *slash = '\0';
    TKM_TRY(tkm_folder_create(path, error));
    *slash = '/';
    tkm_file file;
    TKM_TRY(tkm_file_open(&file, path, TKM_FILE_CREATE, error));
    tkm_status status = tkm_download(object, &file, error);
    tkm_file_close(&file);
    return status;
}

static tkm_status download_file(void *context, size_t worker, size_t index, tkm_error *error) {
    (void)worker;
    const folder_job *job = context;
    const tkm_object *object = &job->objects.data[index];
    if (object->name[0] == '.' || strstr(object->name, "/."))
        return tkm_fail(error, TKM_ERR_FORMAT, "%s/%s: tokenmill did not write it; remove it",
                        job->address, object->name);
    char *address = tkm_path_join(job->address, object->name);
    char *path = tkm_path_join(job->folder, object->name);
    tkm_status status =
        address && path
            ? download_to((tkm_pinned_object){address, object->version, object->size}, path, error)
            : tkm_fail_memory(error);
    free(address);
    free(path);
    return status;
}

static tkm_status for_each_object(folder_job *job, size_t threads, tkm_task_fn run,
                                  tkm_error *error) {
    tkm_status status = tkm_objects_list(&job->objects, job->address, error);
    if (status == TKM_OK) status = tkm_parallel_for(threads, job->objects.size, run, job, error);
    tkm_objects_free(&job->objects);
    return status;
}

tkm_status tkm_download_folder(const char *address, const char *folder, tkm_error *error) {
    return for_each_object(&(folder_job){address, folder}, FILES_AT_ONCE, download_file, error);
}

static tkm_status remove_object(void *context, size_t worker, size_t index, tkm_error *error) {
    (void)worker;
    const folder_job *job = context;
    char *address = tkm_path_join(job->address, job->objects.data[index].name);
    tkm_status status = address ? tkm_storage_remove(address, error) : tkm_fail_memory(error);
    free(address);
    return status;
}

tkm_status tkm_remove_objects(const char *address, tkm_error *error) {
    return for_each_object(&(folder_job){address}, TKM_MOST_REQUESTS, remove_object, error);
}

/* Appends what the entry `index` holds if it is a folder, and then blanks it. */
static tkm_status expand_folder(folder_job *job, size_t index, tkm_error *error) {
    char *name = job->names.data[index], *path = tkm_path_join(job->folder, name);
    if (!path) return tkm_fail_memory(error);
    tkm_strings inside = {0};
    bool is_folder = tkm_path_kind_of(path) == TKM_PATH_FOLDER;
    tkm_status status = is_folder ? tkm_folder_list(path, &inside, error) : TKM_OK;
    for (size_t i = 0; i < inside.size && status == TKM_OK; i++)
        status = tkm_strings_take(&job->names, tkm_path_join(name, inside.data[i]), error);
    if (is_folder) *name = '\0';
    tkm_strings_free(&inside);
    free(path);
    return status;
}

static tkm_status upload_file(void *context, size_t worker, size_t index, tkm_error *error) {
    (void)worker;
    const folder_job *job = context;
    const char *name = job->names.data[index];
    if (!*name) return TKM_OK;
    char *address = tkm_path_join(job->address, name), *path = tkm_path_join(job->folder, name);
    tkm_status status =
        address && path ? tkm_storage_put(address, path, NULL, error) : tkm_fail_memory(error);
    free(address);
    free(path);
    return status;
}

tkm_status tkm_upload_folder(const char *folder, const char *address, tkm_error *error) {
    folder_job job = {address, folder};
    tkm_status status = tkm_folder_list(folder, &job.names, error);
    for (size_t i = 0; i < job.names.size && status == TKM_OK; i++)
        status = expand_folder(&job, i, error);
    if (status == TKM_OK)
        status = tkm_parallel_for(FILES_AT_ONCE, job.names.size, upload_file, &job, error);
    tkm_strings_free(&job.names);
    return status;
}

tkm_status tkm_upload_bytes(const char *address, tkm_bytes content, const char *draft,
                            const char *replaces, tkm_error *error) {
    tkm_status status = tkm_file_save(draft, content, error);
    if (status == TKM_OK) status = tkm_storage_put(address, draft, replaces, error);
    (void)tkm_path_remove(draft, NULL);
    return status;
}
