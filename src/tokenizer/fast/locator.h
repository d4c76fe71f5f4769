/* The inside of a tkm_locator. */
#ifndef TKM_TOKENIZER_FAST_LOCATOR_H
#define TKM_TOKENIZER_FAST_LOCATOR_H

#include "tokenizer/fast/locate.h"
#include "tokenizer/fast/plan.h"

/* How tokens cover a text. */
typedef enum tkm_cover {
    TKM_COVER_UNKNOWN,
    TKM_COVER_BYTES,  /* Byte after byte. */
    TKM_COVER_MARKED, /* Likewise, but SentencePiece's mark may stand for a space, or for nothing.
                       */
    TKM_COVER_BERT,   /* These two leave white space out, and their affixes tell words apart. */
    TKM_COVER_CLIP
} tkm_cover;

enum {
    TKM_SHAPE_AFFIX = 1,      /* It has BERT's prefix or CLIP's suffix, or begins with the mark. */
    TKM_SHAPE_INNER_MARK = 2, /* It has the mark elsewhere. */
    TKM_SHAPE_UNKNOWN = 4     /* It stands for text that the vocabulary cannot spell. */
};

typedef struct tkm_token_shape {
    uint16_t size; /* The bytes that it covers, where each mark stands for a space. */
    uint16_t flags;
} tkm_token_shape;

struct tkm_locator {
    const tkm_fast_plan *plan;
    tkm_cover cover;
    bool gives_words;
    bool marks_start_words, drops_whitespace; /* For TKM_COVER_MARKED. */
    const tkm_outer_spaces *spaces;           /* By id, or NULL. */
    tkm_token_shape shapes[];                 /* By id. */
};

#endif
