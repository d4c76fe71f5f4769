#include "tokenmill/base.h"

const char *tkm_version(void) {
    return TKM_VERSION;
}
