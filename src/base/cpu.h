/* The instruction set, chosen at run time. Only files named *_avx2.c or *_avx512.c are compiled
 * with those instructions, and only on x86-64; a module picks among its variants by this value. */
#ifndef TKM_BASE_CPU_H
#define TKM_BASE_CPU_H

#include "base/error.h"

/* On x86-64 in rising order: code for one set also runs where a later one was chosen. */
typedef enum tkm_isa {
    TKM_ISA_SCALAR,
    TKM_ISA_AVX2,   /* With BMI1, BMI2 and POPCNT. */
    TKM_ISA_AVX512, /* F, BW, DQ, VL, VBMI and VBMI2. */
    TKM_ISA_NEON    /* Every AArch64 has it. */
} tkm_isa;

/* The best set here, or the one that TOKENMILL_ISA names. Call it when an object is made. */
tkm_status tkm_isa_select(tkm_isa *out, tkm_error *error);

bool tkm_isa_available(tkm_isa isa);

#endif
