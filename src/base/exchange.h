/* Swapping two paths in one step. */
#ifndef TKM_BASE_EXCHANGE_H
#define TKM_BASE_EXCHANGE_H

#include "base/error.h"

/* Where the system or the file system cannot do it, nothing changes and `*exchanged` is false. */
tkm_status tkm_path_exchange(const char *first, const char *second, bool *exchanged,
                             tkm_error *error);

#endif
