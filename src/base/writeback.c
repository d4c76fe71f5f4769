#include "base/writeback.h"

#include <fcntl.h>

void tkm_file_start_writeback(const tkm_file *file, uint64_t offset, uint64_t size) {
#ifdef __linux__
    if (size > 0)
        sync_file_range(file->descriptor, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
#else
    (void)file, (void)offset, (void)size;
#endif
}
