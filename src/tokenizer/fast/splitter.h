/* Tuned splitters: text in, the ends of its pieces out. match.c says plainly what a piece is, and
 * window.h derives the same from bit masks, 64 bytes at a time. */
#ifndef TKM_TOKENIZER_FAST_SPLITTER_H
#define TKM_TOKENIZER_FAST_SPLITTER_H

#include "base/cpu.h"

typedef enum tkm_split_rule {
    TKM_SPLIT_GPT2,
    TKM_SPLIT_LLAMA3, /* Qwen's too, with one digit in a number. */
    TKM_SPLIT_O200K,  /* Mistral's Tekken too, with one digit and no contractions. */
    TKM_SPLIT_DEEPSEEK,
    TKM_SPLIT_NEIGHBOURS, /* Between two characters whose classes say so. */
    TKM_SPLIT_TABLE       /* Any other pattern; see split_table.h. */
} tkm_split_rule;

/* A character's class is a byte. These are its bits under the rules that stand for a pattern. */
enum {
    TKM_BIT_LETTER, /* Marks too, for o200k and DeepSeek. */
    TKM_BIT_NUMBER,
    TKM_BIT_SPACE,
    TKM_BIT_NEWLINE,
    TKM_BIT_UPPER = 4, /* These three are o200k's. */
    TKM_BIT_LOWER = 5,
    TKM_BIT_MARK = 6,
    TKM_BIT_SYMBOL = 4, /* These two are DeepSeek's. Punctuation counts as a symbol. */
    TKM_BIT_CJK = 5,
    TKM_CLASS_BITS = 7
};

/* Under TKM_SPLIT_NEIGHBOURS a piece ends between a character with TKM_BEFORE_CUT(k) and one with
 * TKM_AFTER_CUT(k), for the same k. */
enum { TKM_CUT_KINDS = 3 };
#define TKM_BEFORE_CUT(k) (1U << (k))
#define TKM_AFTER_CUT(k) (1U << (TKM_CUT_KINDS + (k)))

/* A batch stops once it has TKM_BATCH pieces. Vector stores may write up to TKM_BATCH_ROOM. */
enum { TKM_BATCH = 768, TKM_BATCH_ROOM = TKM_BATCH + 96 };

typedef struct tkm_splitter tkm_splitter;

/* Writes the ends of the first pieces of `text`, and returns how many. `text` is valid UTF-8 and
 * not empty. A piece that ends past 4 GiB is reported as ending at UINT32_MAX. */
typedef size_t tkm_split_fn(const tkm_splitter *splitter, tkm_bytes text, uint32_t *ends);

struct tkm_splitter {
    tkm_split_fn *split;
    tkm_split_rule rule;
    bool groups_digits; /* In threes; else each is a piece. */
    bool has_contractions;
    struct tkm_split_table *table; /* For TKM_SPLIT_TABLE, whose classes are its alphabet's. */
    /* The ASCII classes again, for a byte shuffle: by class bit, then by a byte's low four bits,
     * with a bit for each value of its high four. */
    uint8_t ascii_rows[TKM_CLASS_BITS][16];
    uint8_t classes[UINT16_MAX + 1];
};

/* Fills in the classes of a pattern; those of TKM_SPLIT_NEIGHBOURS are the caller's to set. */
void tkm_splitter_classify(tkm_splitter *splitter);

/* Call once `rule` and `classes` are final. */
tkm_status tkm_splitter_finish(tkm_splitter *splitter, tkm_error *error);

void tkm_splitter_free(tkm_splitter *splitter);

unsigned tkm_splitter_astral_class(const tkm_splitter *splitter, uint32_t code_point);

static inline unsigned tkm_splitter_class(const tkm_splitter *splitter, uint32_t code_point) {
    return TKM_LIKELY(code_point <= UINT16_MAX) ? splitter->classes[code_point]
                                                : tkm_splitter_astral_class(splitter, code_point);
}

static inline bool tkm_classes_part(unsigned before, unsigned after) {
    return (before & after >> TKM_CUT_KINDS) != 0;
}

/* The end of the piece that starts at `start`. No rule looks behind a piece's start. */
size_t tkm_match_piece(const tkm_splitter *splitter, tkm_bytes text, size_t start);

/* The size of 's, 't, 'm, 'd, 're, 've or 'll at `at`, or 0. */
size_t tkm_match_contraction(tkm_bytes text, size_t at, bool any_case);

tkm_split_fn tkm_split_scalar, tkm_split_avx2, tkm_split_avx512, tkm_split_neon;

#endif
