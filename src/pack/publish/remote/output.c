#include "pack/publish/remote/output.h"

#include <stdlib.h>

#include "base/thread.h"
#include "dataset/catalog.h"
#include "dataset/manifest.h"
#include "pack/publish/remote/claim.h"
#include "pack/publish/remote/uploads.h"

/* Each may be an upload in several parts. */
enum { FILES_AT_ONCE = 8 };

tkm_status tkm_remote_output_is_unused(const tkm_staging *staging, bool *is_unused,
                                       tkm_error *error) {
    tkm_objects objects = {0};
    tkm_output_claim claim = {0};
    tkm_status status = tkm_objects_list(&objects, staging->output, error);
    if (status == TKM_OK && objects.size > 0)
        status = tkm_output_claim_read(&claim, staging, error);
    *is_unused = true;
    for (size_t i = 0; i < objects.size; i++)
        *is_unused &=
            objects.data[i].size == 0 || tkm_output_claim_covers(&claim, objects.data[i].name);
    tkm_output_claim_free(&claim);
    tkm_objects_free(&objects);
    return status;
}

static const char *path_of(const json_t *file) {
    return json_string_value(json_object_get(file, "path"));
}

tkm_status tkm_remote_output_is_untouched(const char *output, const json_t *manifest,
                                          bool *is_untouched, tkm_error *error) {
    tkm_objects objects = {0};
    tkm_status status = tkm_objects_list(&objects, output, error);
    const json_t *files = json_object_get(manifest, "files");
    const tkm_object *last = tkm_objects_find(&objects, TKM_MANIFEST_NAME);
    *is_untouched = last != NULL;
    for (const tkm_object *at = objects.data; *is_untouched && at < objects.data + objects.size;
         at++)
        *is_untouched = at == last || at->size == 0 || tkm_manifest_file(manifest, at->name);
    for (size_t i = 0; *is_untouched && i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        const tkm_object *found = tkm_objects_find(&objects, path_of(file));
        *is_untouched = found && found->size == tkm_catalog_count(file, "size") &&
                        found->modified <= last->modified;
    }
    tkm_objects_free(&objects);
    return status;
}

typedef struct publishing {
    const tkm_staging *staging;
    json_t *manifest;
    tkm_uploads uploads;
    tkm_objects old;
    tkm_output_claim claim;
} publishing;

/* Puts `file` in the output under `name`; for NULL, removes what is there. */
static tkm_status change(const publishing *self, const char *name, const tkm_upload *file,
                         tkm_error *error) {
    TKM_TRY(tkm_output_claim_check(&self->claim, self->staging, error));
    char *address = tkm_path_join(self->staging->output, name);
    if (!address) return tkm_fail_memory(error);
    tkm_status status = file ? tkm_uploads_deliver(&self->uploads, file, address, error)
                             : tkm_storage_remove(address, error);
    free(address);
    return status;
}

/* The manifest has gone first. */
static tkm_status remove_old(void *context, size_t worker, size_t index, tkm_error *error) {
    (void)worker;
    const publishing *self = context;
    const char *name = self->old.data[index].name;
    return strcmp(name, TKM_MANIFEST_NAME) == 0 ? TKM_OK : change(self, name, NULL, error);
}

static tkm_status deliver(void *context, size_t worker, size_t index, tkm_error *error) {
    (void)worker;
    const publishing *self = context;
    const tkm_upload *file = &self->uploads.files.data[index];
    return change(self, file->name, file, error);
}

/* Another run may have published between the first listing and the claim. Its files are claimed
 * too, before any is removed. */
static tkm_status claim_old_files(publishing *self, tkm_error *error) {
    for (size_t i = 0; i < self->old.size; i++)
        if (!tkm_output_claim_covers(&self->claim, self->old.data[i].name))
            return tkm_output_claim_take(&self->claim, self->staging, self->manifest, &self->old,
                                         error);
    return TKM_OK;
}

static tkm_status remove_old_files(publishing *self, tkm_error *error) {
    TKM_TRY(claim_old_files(self, error));
    bool has_manifest = tkm_objects_find(&self->old, TKM_MANIFEST_NAME) != NULL;
    if (has_manifest) TKM_TRY(change(self, TKM_MANIFEST_NAME, NULL, error));
    /* Where no run has written, the empty objects are the user's. */
    if (has_manifest || self->claim.is_inherited)
        TKM_TRY(tkm_parallel_for(TKM_MOST_REQUESTS, self->old.size, remove_old, self, error));
    return tkm_output_claim_mark_cleared(&self->claim, self->staging, error);
}

/* All old files go before a new one comes, so that not even a reader which ignores the manifest
 * sees files of both. */
static tkm_status replace_files(publishing *self, tkm_error *error) {
    if (!tkm_output_claim_is_cleared(&self->claim)) TKM_TRY(remove_old_files(self, error));
    TKM_TRY(tkm_parallel_for(FILES_AT_ONCE, self->uploads.files.size, deliver, self, error));
    return change(self, TKM_MANIFEST_NAME, &(tkm_upload){TKM_MANIFEST_NAME}, error);
}

static tkm_status list_new_files(publishing *self, tkm_error *error) {
    const tkm_staging *staging = self->staging;
    TKM_TRY(tkm_manifest_read(staging->dataset, &self->manifest, NULL, error));
    TKM_TRY(tkm_uploads_open(&self->uploads, staging->uploads, staging->dataset, error));
    const json_t *files = json_object_get(self->manifest, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        const char *digest = json_string_value(json_object_get(file, "digest"));
        TKM_TRY(tkm_uploads_add(&self->uploads, path_of(file), tkm_catalog_count(file, "size"),
                                digest, error));
    }
    return TKM_OK;
}

static tkm_status publish(publishing *self, tkm_examine_fn examine, void *context,
                          tkm_error *error) {
    const tkm_staging *staging = self->staging;
    bool is_there = false;
    TKM_TRY(list_new_files(self, error));
    TKM_TRY(tkm_objects_list(&self->old, staging->output, error));
    TKM_TRY(examine(context, &is_there, error));
    if (is_there) return TKM_OK;
    /* An old dataset stays until all of the new one has reached the store. */
    if (tkm_objects_find(&self->old, TKM_MANIFEST_NAME))
        TKM_TRY(tkm_uploads_send(&self->uploads, error));
    TKM_TRY(tkm_output_claim_take(&self->claim, staging, self->manifest, &self->old, error));
    /* Only what was there before this last look is removed. */
    tkm_objects_free(&self->old);
    tkm_status status = tkm_objects_list(&self->old, staging->output, error);
    if (status == TKM_OK) status = examine(context, &is_there, error);
    if (status != TKM_OK && !self->claim.is_inherited)
        (void)tkm_output_claim_release(&self->claim, staging, NULL);
    TKM_TRY(status);
    if (!is_there) TKM_TRY(replace_files(self, error));
    /* The dataset is published. A claim that stays is spent, and is in nobody's way. */
    (void)tkm_output_claim_release(&self->claim, staging, NULL);
    return TKM_OK;
}

tkm_status tkm_remote_output_publish(const tkm_staging *staging, tkm_examine_fn examine,
                                     void *context, tkm_error *error) {
    publishing self = {staging};
    tkm_status status = publish(&self, examine, context, error);
    tkm_output_claim_free(&self.claim);
    tkm_objects_free(&self.old);
    tkm_uploads_close(&self.uploads);
    json_decref(self.manifest);
    return status;
}
