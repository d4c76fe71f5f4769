/* Upper case, and the traits of letters and digits that Python's str methods test. */
#ifndef TKM_UNICODE_UPPERCASE_H
#define TKM_UNICODE_UPPERCASE_H

#include "unicode/table.h"

enum {
    TKM_CASED = 1,
    TKM_CASE_IGNORABLE = 2, /* It is passed over in deciding whether a sigma is final. */
    TKM_LOWER_CASE = 4,
    TKM_UPPER_CASE = 8,
    TKM_DIGIT = 16
};

/* A character whose upper case is several characters, or differs from its title case. */
typedef struct tkm_special_capital {
    uint32_t character;
    char upper[8], title[8];
} tkm_special_capital;

TKM_DECLARE_TABLE(int32_t, tkm_uppercase);
extern const uint32_t tkm_casing_runs[];
extern const tkm_special_capital tkm_special_capitals[];
extern const size_t tkm_casing_run_count, tkm_special_capital_count;

/* Of any character that is no special capital. */
static inline uint32_t tkm_uppercase(uint32_t code_point) {
    return code_point + (uint32_t)TKM_LOOK_UP(tkm_uppercase, code_point);
}

static inline bool tkm_has_casing(uint32_t code_point, int trait) {
    return tkm_runs_look_up((tkm_runs){tkm_casing_runs, tkm_casing_run_count}, code_point) & trait;
}

#endif
