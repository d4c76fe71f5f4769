/* What a run counts as documents pass. */
#ifndef TKM_RECORD_TALLY_H
#define TKM_RECORD_TALLY_H

#include "base/common.h"

typedef struct tkm_tally {
    uint64_t documents, tokens;
    uint64_t skipped;       /* Bad records. */
    uint64_t special_texts; /* Special tokens' spellings inside documents. */
    uint64_t text_bytes;
    uint64_t overlong, overlong_tokens; /* Documents truncated or dropped, and the tokens lost. */
    uint64_t untrained;                 /* Conversations with no token to learn. */
} tkm_tally;

#endif
