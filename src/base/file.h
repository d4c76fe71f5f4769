/* Reading, writing and mapping one file. Short transfers and interruptions are handled here. */
#ifndef TKM_BASE_FILE_H
#define TKM_BASE_FILE_H

#include "base/error.h"

typedef struct tkm_object_file tkm_object_file;

/* An open file with its path, for messages. {0} is a closed one. */
typedef struct tkm_file {
    int descriptor;
    char *path;
    tkm_object_file *object; /* In place of the descriptor, for an address. */
} tkm_file;

typedef struct tkm_byte_range {
    uint64_t begin, end;
} tkm_byte_range;

typedef enum tkm_file_mode {
    TKM_FILE_READ,   /* The path may be an address. */
    TKM_FILE_CREATE, /* To read and write; emptied if it exists. */
    TKM_FILE_UPDATE  /* To read and write; created if absent, else kept. */
} tkm_file_mode;

tkm_status tkm_file_open(tkm_file *file, const char *path, tkm_file_mode mode, tkm_error *error);

/* Reports nothing: a writer learns of late errors from tkm_file_sync(). */
void tkm_file_close(tkm_file *file);

tkm_status tkm_file_size(const tkm_file *file, uint64_t *size, tkm_error *error);

/* Reads from the current position, so pipes work. `*got` < `size` only at the end of the file. */
tkm_status tkm_file_read(const tkm_file *file, void *data, size_t size, size_t *got,
                         tkm_error *error);

/* Sets that position. */
tkm_status tkm_file_seek(const tkm_file *file, uint64_t offset, tkm_error *error);

/* Says, before threads share the file, that these ranges will be read from first to last. An object
 * is then fetched ahead; a local file needs no such hint. */
tkm_status tkm_file_expect(const tkm_file *file, const tkm_byte_range *ranges, size_t count,
                           tkm_error *error);

/* Both move all `size` bytes or fail. Threads may share the file. */
tkm_status tkm_file_read_at(const tkm_file *file, uint64_t offset, void *data, size_t size,
                            tkm_error *error);
tkm_status tkm_file_write_at(const tkm_file *file, uint64_t offset, const void *data, size_t size,
                             tkm_error *error);

tkm_status tkm_file_truncate(const tkm_file *file, uint64_t size, tkm_error *error);
tkm_status tkm_file_sync(const tkm_file *file, tkm_error *error);

/* Creates `path` with `content` and syncs it. */
tkm_status tkm_file_save(const char *path, tkm_bytes content, tkm_error *error);

/* Maps a whole regular file, read-only; an object is downloaded to a temporary file for that.
 * Release it with tkm_file_unmap(), which accepts {0}. */
tkm_status tkm_file_map(const char *path, tkm_bytes *out, tkm_error *error);
void tkm_file_unmap(tkm_bytes *mapped);

#endif
