/* Scripts as the UnicodeScripts pre-tokenizer groups them: kana count as Han. */
#ifndef TKM_UNICODE_SCRIPTS_H
#define TKM_UNICODE_SCRIPTS_H

#include "unicode/table.h"

/* Of the space and of unknown characters. The other numbers only tell scripts apart. */
enum { TKM_ANY_SCRIPT = 0 };

extern const uint32_t tkm_script_runs[];
extern const size_t tkm_script_run_count;

static inline uint8_t tkm_script_of(uint32_t code_point) {
    return tkm_runs_look_up((tkm_runs){tkm_script_runs, tkm_script_run_count}, code_point);
}

#endif
