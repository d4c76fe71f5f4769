#include "base/digest_kernel.h"

const tkm_digest_kernel tkm_digest_avx2 = {XXH3_128bits, XXH3_128bits_update};
