/* Filling the caller's tkm_error. Each macro yields the status, so `return tkm_fail(...)` reads
 * well, and is a macro so that static analysis sees that the result is never TKM_OK. */
#ifndef TKM_BASE_ERROR_H
#define TKM_BASE_ERROR_H

#include <errno.h>

#include "base/common.h"

#define tkm_fail(error, status, ...) (tkm_error_format(error, __VA_ARGS__), (tkm_status)(status))
#define tkm_fail_memory(error) tkm_fail(error, TKM_ERR_MEMORY, "out of memory")

/* Reports errno as "PATH: cannot ACTION: cause". */
#define tkm_fail_errno(error, path, action)                                                        \
    (tkm_error_from_errno(error, path, action) == ENOENT ? TKM_ERR_NOT_FOUND : TKM_ERR_IO)

/* Returns from the calling function unless `call` succeeds. */
#define TKM_TRY(call)                                                                              \
    do {                                                                                           \
        tkm_status tried_ = (call);                                                                \
        if (TKM_UNLIKELY(tried_ != TKM_OK)) return tried_;                                         \
    } while (0)

/* The arguments of "%.*s" for users' bytes, cut so that they cannot crowd out the message. */
#define TKM_SHOW(bytes) (int)TKM_MIN((bytes).size, (size_t)120), (bytes).data

TKM_PRINTF(2) void tkm_error_format(tkm_error *error, const char *format, ...);
int tkm_error_from_errno(tkm_error *error, const char *path, const char *action);

/* Puts "PLACE: " before the message, for a caller that knows the file or line. */
TKM_PRINTF(2) void tkm_error_prefix(tkm_error *error, const char *format, ...);

/* Adds to the end of the message. */
TKM_PRINTF(2) void tkm_error_append(tkm_error *error, const char *format, ...);

/* Formats a warning for `callback`, which may be NULL. */
TKM_PRINTF(3) void tkm_warn(tkm_warning_fn callback, void *context, const char *format, ...);

#endif
