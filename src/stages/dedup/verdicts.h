/* What deduplication decided, as a file with one verdict for each document that reached it, in
 * corpus order. */
#ifndef TKM_STAGES_DEDUP_VERDICTS_H
#define TKM_STAGES_DEDUP_VERDICTS_H

#include "record/origin.h"

typedef enum tkm_copy_kind { TKM_EXACT_COPY, TKM_NEAR_COPY, TKM_NO_COPY } tkm_copy_kind;

typedef struct tkm_copy_verdict {
    uint64_t file, offset;
    uint64_t kind;
    tkm_record_origin like; /* Its `file` counts the files of all sources. */
} tkm_copy_verdict;

#endif
