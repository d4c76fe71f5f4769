/* Moving whole files and folders between a store and this machine, with many requests at once. */
#ifndef TKM_BASE_STORAGE_MOVING_H
#define TKM_BASE_STORAGE_MOVING_H

#include "base/buffer.h"
#include "base/file.h"
#include "base/storage/storage.h"

/* Writes the whole object at the start of `file`. */
tkm_status tkm_download(tkm_pinned_object object, const tkm_file *file, tkm_error *error);

/* Fills the empty `content` with the whole object, and leaves a NUL after it. */
tkm_status tkm_download_bytes(tkm_pinned_object object, tkm_buffer *content, tkm_error *error);

/* Both copy every file at any depth, and leave the other files at the destination alone. */
tkm_status tkm_download_folder(const char *address, const char *folder, tkm_error *error);
tkm_status tkm_upload_folder(const char *folder, const char *address, tkm_error *error);

/* As tkm_storage_put(). The content passes through the local file `draft`. */
tkm_status tkm_upload_bytes(const char *address, tkm_bytes content, const char *draft,
                            const char *replaces, tkm_error *error);

/* Removes every object below the address. */
tkm_status tkm_remove_objects(const char *address, tkm_error *error);

#endif
