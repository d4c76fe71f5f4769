#include "base/address.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A colon may stand inside the scheme for fsspec's chains, as in simplecache::s3://bucket. */
bool tkm_is_address(const char *path) {
    size_t size = strspn(path, LETTERS "0123456789+-.:");
    return strspn(path, LETTERS) > 0 && path[size - 1] == ':' && path[size] == '/';
}

tkm_status tkm_require_local_path(const char *path, tkm_error *error) {
    /* Python and --output=~/x leave it as it is, and a folder named ~ is a hazard to remove. */
    if (path[0] == '~' && (path[1] == '/' || path[1] == '\0'))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: only a shell expands ~; give the home folder's own path, or put ./ "
                        "before a folder that has this name",
                        path);
    if (!tkm_is_address(path)) return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "%s: is an address, and only a local path can stand here; use a local or "
                    "mounted folder, or put ./ before a folder that has this name",
                    path);
}
