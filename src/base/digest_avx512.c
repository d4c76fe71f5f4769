#include "base/digest_kernel.h"

const tkm_digest_kernel tkm_digest_avx512 = {XXH3_128bits, XXH3_128bits_update};
