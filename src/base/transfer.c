#include "base/transfer.h"

#include "base/digest.h"
#include "base/file.h"

static tkm_status take(tkm_transfer *self, size_t size, tkm_bytes *taken) {
    if (self->in.size < size)
        return tkm_fail(self->error, TKM_ERR_MISMATCH, "another build of tokenmill saved the work");
    *taken = tkm_bytes_slice(self->in, 0, size);
    self->in = tkm_bytes_slice(self->in, size, self->in.size);
    return TKM_OK;
}

tkm_status tkm_transfer_bytes(tkm_transfer *self, void *data, size_t size) {
    if (self->out) return tkm_buffer_append(self->out, data, size, self->error);
    tkm_bytes taken;
    TKM_TRY(take(self, size, &taken));
    if (size > 0) memcpy(data, taken.data, size);
    return TKM_OK;
}

tkm_status tkm_transfer_string(tkm_transfer *self, const char **string, tkm_arena *arena) {
    size_t size = self->out && *string ? strlen(*string) + 1 : 0;
    TKM_TRANSFER(self, size);
    if (self->out) return tkm_buffer_append(self->out, *string, size, self->error);
    tkm_bytes taken;
    TKM_TRY(take(self, size, &taken));
    *string = size > 0 ? tkm_arena_copy(arena, taken) : NULL;
    return *string || size == 0 ? TKM_OK : tkm_fail_memory(self->error);
}

tkm_status tkm_transfer_seal(tkm_transfer_fn describe, void *context, tkm_buffer *out,
                             tkm_error *error) {
    out->size = 0;
    TKM_TRY(describe(&(tkm_transfer){.out = out, .error = error}, context));
    tkm_digest seal = tkm_digest_block(tkm_buffer_bytes(out));
    return tkm_buffer_append(out, &seal, sizeof seal, error);
}

tkm_status tkm_transfer_save(tkm_transfer_fn describe, void *context, const char *path,
                             tkm_error *error) {
    tkm_buffer content = {0};
    tkm_status status = tkm_transfer_seal(describe, context, &content, error);
    if (status == TKM_OK) status = tkm_file_save(path, tkm_buffer_bytes(&content), error);
    tkm_buffer_free(&content);
    return status;
}

static bool unseal(tkm_bytes file, tkm_bytes *body) {
    if (file.size < sizeof(tkm_digest)) return false;
    *body = tkm_bytes_slice(file, 0, file.size - sizeof(tkm_digest));
    tkm_digest seal = tkm_digest_block(*body);
    return memcmp(&seal, body->data + body->size, sizeof seal) == 0;
}

tkm_status tkm_transfer_unseal(tkm_transfer_fn describe, void *context, tkm_bytes content,
                               const char *path, tkm_error *error) {
    tkm_transfer reading = {.error = error};
    return unseal(content, &reading.in) ? describe(&reading, context)
                                        : tkm_fail(error, TKM_ERR_MISMATCH, "%s is damaged", path);
}

tkm_status tkm_transfer_load(tkm_transfer_fn describe, void *context, const char *path,
                             tkm_error *error) {
    tkm_bytes file;
    TKM_TRY(tkm_file_map(path, &file, error));
    tkm_status status = tkm_transfer_unseal(describe, context, file, path, error);
    tkm_file_unmap(&file);
    return status;
}
