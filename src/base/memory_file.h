/* A file that lies in memory, for a library that reads only by path. */
#ifndef TKM_BASE_MEMORY_FILE_H
#define TKM_BASE_MEMORY_FILE_H

#include "base/file.h"

/* Its `path` opens it in this process until it is closed. It is gone once nothing maps it. */
tkm_status tkm_memory_file_create(tkm_file *file, tkm_error *error);

#endif
