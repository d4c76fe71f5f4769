/* An object that is read as a file is. This decides which blocks to ask the fetcher for.
 *
 * A reader may say which ranges it will read in turn. Those come in large blocks, several ahead,
 * and nothing between them is fetched. Other reads get small blocks, until they turn out to follow
 * each other. */
#ifndef TKM_BASE_STORAGE_OBJECT_FILE_H
#define TKM_BASE_STORAGE_OBJECT_FILE_H

#include "base/file.h"
#include "base/storage/storage.h"

/* Asks the store nothing. Every read fails once the object has another version. `shown` becomes the
 * file's path, without its secrets. */
tkm_status tkm_file_open_object(tkm_file *file, const char *shown, tkm_pinned_object object,
                                tkm_error *error);

/* Starts fetching what the first read of such a file at `offset` will need, and gives the end of
 * that. `is_in_turn` says that the whole file will be expected. 0 if there is no room now. */
uint64_t tkm_object_prefetch(tkm_pinned_object object, uint64_t offset, bool is_in_turn);

/* The rest is for file.c. */

void tkm_object_file_free(tkm_object_file *file);
uint64_t tkm_object_file_size(const tkm_object_file *file);
uint64_t *tkm_object_file_position(tkm_object_file *file);
tkm_status tkm_object_file_expect(tkm_object_file *file, const tkm_byte_range *ranges, size_t count,
                                  tkm_error *error);

/* The range must lie inside the object. */
tkm_status tkm_object_file_read(tkm_object_file *file, uint64_t offset, char *data, size_t size,
                                tkm_error *error);

#endif
