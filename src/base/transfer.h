/* State that another process of the same version reads back. One function describes a file, and
 * serves for writing and for reading. */
#ifndef TKM_BASE_TRANSFER_H
#define TKM_BASE_TRANSFER_H

#include "base/arena.h"
#include "base/buffer.h"

typedef struct tkm_transfer {
    tkm_buffer *out; /* NULL to read. */
    tkm_bytes in;
    tkm_error *error;
} tkm_transfer;

typedef tkm_status (*tkm_transfer_fn)(tkm_transfer *transfer, void *context);

tkm_status tkm_transfer_bytes(tkm_transfer *self, void *data, size_t size);

/* `*string` may be NULL. One that is read is copied to `arena`. */
tkm_status tkm_transfer_string(tkm_transfer *self, const char **string, tkm_arena *arena);

/* For a value with no pointer in it. */
#define TKM_TRANSFER(self, value) TKM_TRY(tkm_transfer_bytes(self, &(value), sizeof(value)))

/* For a TKM_ARRAY of such values. One that is read must start empty. */
#define TKM_TRANSFER_ARRAY(self, array)                                                            \
    do {                                                                                           \
        size_t count_ = (array)->size;                                                             \
        TKM_TRANSFER(self, count_);                                                                \
        if (!(self)->out) TKM_TRY(TKM_RESERVE(array, count_, (self)->error));                      \
        (array)->size = count_;                                                                    \
        TKM_TRY(tkm_transfer_bytes(self, (array)->data, count_ * sizeof *(array)->data));          \
    } while (0)

/* Replaces the content of `out` with what `describe` transfers, and a digest of it. */
tkm_status tkm_transfer_seal(tkm_transfer_fn describe, void *context, tkm_buffer *out,
                             tkm_error *error);

/* The same into a new file, which is synced. */
tkm_status tkm_transfer_save(tkm_transfer_fn describe, void *context, const char *path,
                             tkm_error *error);

/* TKM_ERR_MISMATCH where the file is damaged. `describe` need not read all of it. The first takes
 * the content of the file at `path`. */
tkm_status tkm_transfer_unseal(tkm_transfer_fn describe, void *context, tkm_bytes content,
                               const char *path, tkm_error *error);
tkm_status tkm_transfer_load(tkm_transfer_fn describe, void *context, const char *path,
                             tkm_error *error);

#endif
