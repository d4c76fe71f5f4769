/* Starting the disk early, so that a later sync has little left to wait for. */
#ifndef TKM_BASE_WRITEBACK_H
#define TKM_BASE_WRITEBACK_H

#include "base/file.h"

/* Only a hint: it promises nothing, and leaves errors for tkm_file_sync() to report. */
void tkm_file_start_writeback(const tkm_file *file, uint64_t offset, uint64_t size);

#endif
