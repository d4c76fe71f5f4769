#include "base/cpu.h"

#include <stdlib.h>
#include <strings.h>

static const char *const isa_names[] = {"scalar", "avx2", "avx512", "neon"};

bool tkm_isa_available(tkm_isa isa) {
#if defined(__x86_64__)
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
    if (isa == TKM_ISA_AVX2) return avx2;
    if (isa == TKM_ISA_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2");
#elif defined(__aarch64__)
    if (isa == TKM_ISA_NEON) return true;
#endif
    return isa == TKM_ISA_SCALAR;
}

tkm_status tkm_isa_select(tkm_isa *out, tkm_error *error) {
    const char *forced = getenv("TOKENMILL_ISA");
    for (size_t i = TKM_COUNT(isa_names); i-- > 0;) {
        if (forced && *forced && strcasecmp(forced, isa_names[i]) != 0) continue;
        if (!tkm_isa_available((tkm_isa)i)) continue;
        *out = (tkm_isa)i;
        return TKM_OK;
    }
    /* No fallback: a test that asked for one variant must not pass on another. */
    return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                    "TOKENMILL_ISA=%s is not available on this CPU; unset it, or choose among "
                    "scalar, avx2, avx512 and neon",
                    forced);
}

tkm_status tkm_isa_name(const char **name, tkm_error *error) {
    tkm_isa isa;
    TKM_TRY(tkm_isa_select(&isa, error));
    *name = isa_names[isa];
    return TKM_OK;
}
