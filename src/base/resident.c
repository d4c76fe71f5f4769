#include "base/resident.h"

#include <sys/mman.h>

void tkm_resident_release(tkm_bytes mapped) {
    if (mapped.size > 0) madvise((void *)mapped.data, mapped.size, MADV_DONTNEED);
}
