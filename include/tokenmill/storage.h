/** Object stores and web servers. Wherever the library takes a path to read, and for the output of
 *  a pack, it also takes an address such as "s3://bucket/key". It opens no socket: it hands each
 *  request to the callbacks here, which serve the whole process. */
#ifndef TOKENMILL_STORAGE_H
#define TOKENMILL_STORAGE_H

#include "tokenmill/base.h"

/** An object, or in a listing also a folder: the common start of several keys, up to a slash. */
typedef struct tkm_object {
    const char *name; /**< In a listing: below the folder, with no slash at either end. */
    /** Under 128 bytes that change whenever the content does, such as its ETag. They are recorded
     *  in manifests and plans. */
    const char *version;
    uint64_t size;
    int64_t modified; /**< Milliseconds since 1970. */
    bool is_folder;
} tkm_object;

/** Receives an object, whose strings need last only for the call. Pass a failure on. */
typedef tkm_status (*tkm_object_fn)(void *context, const tkm_object *object, tkm_error *error);

typedef enum tkm_list_depth {
    TKM_LIST_CHILDREN = 0, /**< The objects and the folders directly below. */
    TKM_LIST_ALL = 1,      /**< The objects at any depth. */
    TKM_LIST_ANY = 2       /**< At least one object at any depth, if there is one. */
} tkm_list_depth;

/** Each callback blocks until its request is done, retries included, and is called from up to 32
 *  threads at once. A failure's message gives the cause and the way out; the library adds the
 *  address. TKM_ERR_NOT_FOUND must mean that the store has answered so. */
typedef struct tkm_storage_callbacks {
    size_t struct_size;
    void *context;
    /** Visits in any order. A folder that does not exist is empty. */
    tkm_status (*list)(void *context, const char *folder, tkm_list_depth depth, tkm_object_fn visit,
                       void *visit_context, tkm_error *error);
    tkm_status (*stat)(void *context, const char *address, tkm_object_fn visit, void *visit_context,
                       tkm_error *error);
    /** Reads 1 byte to 4 MiB inside the object. It must fail if the version is no longer that. */
    tkm_status (*read)(void *context, const char *address, const tkm_object *object,
                       uint64_t offset, void *data, size_t size, tkm_error *error);

    /* The rest may be NULL where nothing is written. An object appears whole or not at all. */

    /** Uploads the local file at the absolute path `file`. Unless `replaces` is NULL, the store
     *  must hold that version, or for "" no object, at that moment: else TKM_ERR_EXISTS. */
    tkm_status (*put)(void *context, const char *address, const char *file, const char *replaces,
                      tkm_error *error);
    /** Both lie in one bucket. */
    tkm_status (*copy)(void *context, const char *from, const char *to, uint64_t size,
                       tkm_error *error);
    /** An object that does not exist is no failure. */
    tkm_status (*remove)(void *context, const char *address, tkm_error *error);
} tkm_storage_callbacks;

/** Copies `storage`; NULL takes the callbacks away. Call it while no address is in use. */
TKM_API tkm_status tkm_set_storage(const tkm_storage_callbacks *storage, tkm_error *error);

/** Sets callbacks that pass each request to the program `tokenmill-storage`, as the command does.
 *  `command` is that program and any words before its own, ending in NULL. It is copied, and is
 *  started when a process first uses an address. */
TKM_API tkm_status tkm_set_storage_client(const char *const *command, tkm_error *error);

/** Whether `path` is an address for these callbacks: SCHEME://..., other than hf:// and file://. */
TKM_API bool tkm_is_remote(const char *path);

/** Cuts the passwords and the queries, where signatures travel, out of the addresses in a message.
 *  The library's own messages have none. */
TKM_API void tkm_hide_secrets(char *message);

#endif
