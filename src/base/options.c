#include "base/options.h"

tkm_status tkm_options_copy(void *ours, size_t our_size, const void *theirs, tkm_error *error) {
    memset(ours, 0, our_size);
    if (theirs) {
        size_t their_size = *(const size_t *)theirs;
        if (their_size < sizeof their_size)
            return tkm_fail(error, TKM_ERR_ARGUMENT,
                            "struct_size is not set; start the options from their _INIT macro");
        for (size_t i = our_size; i < their_size; i++) {
            if (((const char *)theirs)[i] != 0)
                return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                                "an option is newer than libtokenmill %s; upgrade the library",
                                tkm_version());
        }
        memcpy(ours, theirs, TKM_MIN(our_size, their_size));
    }
    memcpy(ours, &our_size, sizeof our_size);
    return TKM_OK;
}
