/* The stage that drops copies. It only applies verdicts, which phases before it have left on disk;
 * see search.h and pack/curate/copies.h. */
#ifndef TKM_STAGES_DEDUP_DEDUP_H
#define TKM_STAGES_DEDUP_DEDUP_H

#include "stages/stage.h"

static inline bool tkm_dedup_is_on(const tkm_option_values *options) {
    return tkm_option_text(options, "dedup") != NULL;
}

/* As for tkm_signature_size(). */
double tkm_dedup_threshold(const tkm_option_values *values);

#endif
