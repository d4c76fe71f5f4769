/* BPE merges: from spellings to ids, or derived from a vocabulary that comes without them. */
#ifndef TKM_TOKENIZER_LOAD_MERGES_H
#define TKM_TOKENIZER_LOAD_MERGES_H

#include "tokenizer/model/model.h"

/* Merges as a file spells them, which may be before its vocabulary. Start from {0}. */
typedef struct tkm_spelled_merges {
    tkm_buffer text; /* All the halves, joined. */
    tkm_ids ends;    /* Of each half in `text`. */
} tkm_spelled_merges;

/* Call it twice for each merge. */
tkm_status tkm_spelled_merges_add_half(tkm_spelled_merges *merges, tkm_bytes half,
                                       tkm_error *error);

/* Takes "LEFT RIGHT", and skips a "#version" line. */
tkm_status tkm_spelled_merges_add_line(tkm_spelled_merges *merges, tkm_bytes line,
                                       tkm_error *error);

/* Fills `model->merges`. The vocabulary and the continuing prefix must be final. */
tkm_status tkm_spelled_merges_resolve(const tkm_spelled_merges *merges, tkm_model_spec *model,
                                      tkm_error *error);

void tkm_spelled_merges_free(tkm_spelled_merges *merges);

typedef enum tkm_merge_order {
    TKM_MERGES_BY_ID,   /* Then the shorter left half: transformers on a SentencePiece model. */
    TKM_MERGES_BY_RANK, /* Then the lower left id: transformers on a tiktoken file. */
    /* By `model->scores`, highest first. Then the longer halves, which lets a run of equal scores
     * grow from the left as it does in SentencePiece. */
    TKM_MERGES_BY_SCORE
} tkm_merge_order;

/* Makes a merge of every way to cut a token into two others. */
tkm_status tkm_derive_merges(tkm_model_spec *model, tkm_merge_order order, tkm_error *error);

#endif
