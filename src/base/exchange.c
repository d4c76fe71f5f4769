#include "base/exchange.h"

#include <fcntl.h>
#include <stdio.h>

tkm_status tkm_path_exchange(const char *first, const char *second, bool *exchanged,
                             tkm_error *error) {
#ifdef RENAME_EXCHANGE
    *exchanged = renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) == 0;
    if (!*exchanged && errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP)
        return tkm_fail_errno(error, second, "replace");
#else
    (void)first, (void)second, (void)error;
    *exchanged = false;
#endif
    return TKM_OK;
}
