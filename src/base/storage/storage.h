/* Single requests to the caller's storage, with messages that name the address. */
#ifndef TKM_BASE_STORAGE_STORAGE_H
#define TKM_BASE_STORAGE_STORAGE_H

#include "base/address.h"

enum { TKM_MOST_REQUESTS = 32, TKM_VERSION_SIZE = 128 };
#define TKM_MOST_READ_BYTES (4 * TKM_MIB)

/* A tkm_object that holds its own version. */
typedef struct tkm_object_facts {
    uint64_t size;
    int64_t modified;
    char version[TKM_VERSION_SIZE];
} tkm_object_facts;

/* One version of one object. */
typedef struct tkm_pinned_object {
    const char *address, *version;
    uint64_t size;
} tkm_pinned_object;

/* `folder` may end in a slash. */
tkm_status tkm_storage_list(const char *folder, tkm_list_depth depth, tkm_object_fn visit,
                            void *context, tkm_error *error);
tkm_status tkm_storage_stat(const char *address, tkm_object_facts *out, tkm_error *error);

/* Up to TKM_MOST_READ_BYTES. Every failure is TKM_ERR_IO, so that no caller takes it for damage. */
tkm_status tkm_storage_read(tkm_pinned_object object, uint64_t offset, void *data, size_t size,
                            tkm_error *error);

/* As in tkm_storage_callbacks, but `file` may be relative. */
tkm_status tkm_storage_put(const char *address, const char *file, const char *replaces,
                           tkm_error *error);
tkm_status tkm_storage_copy(const char *from, const char *to, uint64_t size, tkm_error *error);
tkm_status tkm_storage_remove(const char *address, tkm_error *error);

/* Hexadecimal digits that no other run picks. */
typedef struct tkm_nonce {
    char text[24];
} tkm_nonce;
tkm_status tkm_nonce_new(tkm_nonce *out, tkm_error *error);

/* `name` in the folder for this user's work on addresses, for free(). It creates nothing. */
tkm_status tkm_cache_path(const char *name, char **out, tkm_error *error);

/* Creates a folder in there that only this user can enter, since it holds the data of buckets. */
tkm_status tkm_cache_create_folder(const char *path, tkm_error *error);

#endif
