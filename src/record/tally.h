/* What a run counts as documents pass. */
#ifndef TKM_RECORD_TALLY_H
#define TKM_RECORD_TALLY_H

#include "base/common.h"

/* All the reasons and changes of all stages, which stages/table.c numbers. */
enum { TKM_MOST_OUTCOMES = 96 };

typedef struct tkm_outcome_count {
    uint64_t documents, bytes;
} tkm_outcome_count;

/* It holds nothing but uint64_t, so that tallies can be added up, and stored, as they are. */
typedef struct tkm_tally {
    uint64_t documents, tokens;
    uint64_t skipped;                   /* Bad records. */
    uint64_t special_texts;             /* Special tokens' spellings inside documents. */
    uint64_t special_texts_kept;        /* Those of them that stayed text. */
    uint64_t text_bytes;                /* As read, before any stage. */
    uint64_t overlong, overlong_tokens; /* Documents truncated or dropped, and the tokens lost. */
    uint64_t untrained;                 /* Conversations with no token to learn. */
    uint64_t unknown_tokens;
    uint64_t removed;       /* Records that a stage dropped. */
    uint64_t printed_bytes; /* Of signatures or kept records, in a pass that does not tokenize. */
    tkm_outcome_count outcomes[TKM_MOST_OUTCOMES];
} tkm_tally;

void tkm_tally_merge(tkm_tally *tally, const tkm_tally *other);

#endif
