/* New text as the reference describes it: each character says how many old ones it uses up. That
 * decides the alignments, also where it misplaces them, as for marks that were reordered. */
#ifndef TKM_TOKENIZER_NORMALIZE_CHANGES_H
#define TKM_TOKENIZER_NORMALIZE_CHANGES_H

#include "tokenizer/normalize/aligned_text.h"

typedef struct tkm_change {
    uint32_t character;
    uint32_t consumed; /* It is aligned to the first of these; with none, to the one before. */
} tkm_change;
typedef TKM_ARRAY(tkm_change) tkm_changes;

/* Appends the text that `changes` make of `source`. */
tkm_status tkm_changes_apply(const tkm_changes *changes, tkm_aligned_text source,
                             tkm_aligned_buffer *out, tkm_error *error);

#endif
