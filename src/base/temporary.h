/* A file without a name, which is gone once it is closed, however the process ends. */
#ifndef TKM_BASE_TEMPORARY_H
#define TKM_BASE_TEMPORARY_H

#include "base/file.h"

/* A NULL `folder` stands for $TMPDIR, or /tmp. */
tkm_status tkm_temporary_create(const char *folder, tkm_file *file, tkm_error *error);

/* The free bytes of the disk that holds it; 0 where its files lie in memory. */
uint64_t tkm_temporary_room(const tkm_file *file);

/* Gives back the space of bytes that will not be read again, where the file system can. */
void tkm_temporary_discard(const tkm_file *file, uint64_t offset, uint64_t size);

#endif
