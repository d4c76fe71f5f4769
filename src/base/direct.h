/* Direct I/O: writes that go from the caller's memory to the disk, past the page cache. */
#ifndef TKM_BASE_DIRECT_H
#define TKM_BASE_DIRECT_H

#include "base/file.h"

/* Opens `file` a second time, for writes whose place and size are multiples of 2 MiB. `out` stays
 * closed unless the kernel says that the file supports that, as it does on a local ext4 or XFS. */
void tkm_file_open_direct(const tkm_file *file, tkm_file *out);

/* Memory for such writes, in huge pages if there are any: the disk then gets a few large requests,
 * where small pages halve its speed. `size` is a multiple of 2 MiB. NULL when memory runs out. */
void *tkm_direct_buffer_alloc(size_t size);
void tkm_direct_buffer_free(void *buffer, size_t size);

#endif
