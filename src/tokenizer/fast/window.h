/* The starts of pieces in 64 bytes, by bit arithmetic; bit i stands for byte i.
 *
 * A window always begins at the start of a piece, and no rule looks behind one, so nothing carries
 * over between windows. A rule reports only the starts that it is sure of, and the next window
 * begins at the last of them. Where there is none, match.c takes one piece. */
#ifndef TKM_TOKENIZER_FAST_WINDOW_H
#define TKM_TOKENIZER_FAST_WINDOW_H

#include "tokenizer/fast/splitter.h"

typedef struct window {
    tkm_bytes text;                   /* From the window's first byte to the end of the text. */
    uint64_t valid;                   /* The bytes before that end. */
    uint64_t wide, continuation;      /* Bytes of characters beyond ASCII; all but their first. */
    uint64_t classes[TKM_CLASS_BITS]; /* Every byte of a character has its class. */
    uint64_t blank, apostrophe, slash;
} window;

TKM_ALWAYS_INLINE uint64_t run_starts(uint64_t bits) {
    return bits & ~(bits << 1);
}

/* Each seed and the rest of its run. Adding a seed carries through the run, and flips it. */
TKM_ALWAYS_INLINE uint64_t fill(uint64_t runs, uint64_t seeds) {
    return (((runs + seeds) ^ runs) & runs) | seeds;
}

/* The position just past each seed's run. */
TKM_ALWAYS_INLINE uint64_t run_ends(uint64_t runs, uint64_t seeds) {
    return (runs + seeds) & ~runs;
}

/* From the first bytes of characters to those of the next ones. */
TKM_ALWAYS_INLINE uint64_t next_characters(const window *w, uint64_t firsts) {
    return run_ends(w->continuation, firsts << 1);
}

/* The last character of each run of `spaces` that `followers` come after. A space has up to three
 * bytes. */
TKM_ALWAYS_INLINE uint64_t last_spaces(const window *w, uint64_t spaces, uint64_t followers) {
    uint64_t last = spaces & followers >> 1;
    last |= (last & w->continuation) >> 1;
    last |= (last & w->continuation) >> 1;
    return last & ~w->continuation;
}

/* `\s*[\r\n]+|\s+(?!\S)|\s+`, on the white space that is not the `tail` of an earlier piece. */
TKM_ALWAYS_INLINE uint64_t space_starts(const window *w, uint64_t tail, uint64_t followers) {
    uint64_t newline = w->classes[TKM_BIT_NEWLINE], level = w->classes[TKM_BIT_SPACE] & ~newline;
    uint64_t indents = level & newline << 1;
    /* An indent starts a piece only if no newline follows it. */
    for (uint64_t empty = run_ends(level, indents) & newline; TKM_UNLIKELY(empty);
         empty &= empty - 1)
        indents ^= UINT64_C(1) << (63 - __builtin_clzll(indents & ((empty & -empty) - 1)));
    return run_starts(w->classes[TKM_BIT_SPACE] & ~tail) | indents |
           last_spaces(w, level, followers);
}

TKM_ALWAYS_INLINE uint64_t number_starts(const window *w, bool in_threes) {
    uint64_t number = w->classes[TKM_BIT_NUMBER];
    if (!in_threes) return number & ~w->continuation;
    uint64_t group = run_starts(number), starts = group;
    /* The first round is not conditional, which spares years a mispredicted branch. */
    do {
        for (int digit = 0; digit < 3; digit++) group = next_characters(w, group) & number;
        starts |= group;
    } while (TKM_UNLIKELY(group << 3 & number));
    return starts;
}

/* Makes a piece of each contraction that stands at a start. */
TKM_ALWAYS_INLINE uint64_t with_contractions(const window *w, uint64_t starts, bool any_case) {
    for (uint64_t left = starts & w->apostrophe; left; left &= left - 1) {
        uint64_t bit = left & -left;
        size_t size = tkm_match_contraction(w->text, (size_t)__builtin_ctzll(left), any_case);
        if (size > 0) starts = (starts & ~(bit << 1)) | bit << size;
    }
    return starts;
}

/* Joins each contraction to the word before it. A word takes only one. */
TKM_ALWAYS_INLINE uint64_t with_suffixes(const window *w, uint64_t starts) {
    uint64_t last_end = 0;
    for (uint64_t left = w->apostrophe & w->classes[TKM_BIT_LETTER] << 1; left; left &= left - 1) {
        uint64_t bit = left & -left;
        size_t size = tkm_match_contraction(w->text, (size_t)__builtin_ctzll(left), true);
        if (size == 0 || bit == last_end) continue;
        last_end = bit << size;
        starts = (starts & ~(last_end - bit)) | last_end;
    }
    return starts;
}

/* Drops the starts inside white space that reaches the window's end, as they depend on what comes
 * next, and those from the first `unsure` byte on. Adds the text's end, if that is here. */
TKM_ALWAYS_INLINE uint64_t sure_starts(const window *w, uint64_t starts, uint64_t spaces,
                                       uint64_t unsure) {
    uint64_t sure = UINT64_MAX >> __builtin_clzll(~spaces | ~spaces << 1 | 1);
    starts = (starts & w->valid & sure) | (w->valid + 1);
    return starts & ((unsure & -unsure) - 1) & ~UINT64_C(1);
}

TKM_ALWAYS_INLINE uint64_t gpt2_starts(const window *w) {
    uint64_t letter = w->classes[TKM_BIT_LETTER], number = w->classes[TKM_BIT_NUMBER];
    uint64_t space = w->classes[TKM_BIT_SPACE], other = ~(letter | number | space);
    uint64_t starts =
        (run_starts(letter) | run_starts(number) | run_starts(other)) & ~(w->blank << 1);
    starts |= run_starts(space) | last_spaces(w, space, w->valid & ~space);
    return sure_starts(w, with_contractions(w, starts, false), space, 0);
}

/* What Llama 3 and o200k share: words take one character before them, and punctuation takes one
 * blank before it and a run of `tail_bytes`, from a newline on, after it. */
TKM_ALWAYS_INLINE uint64_t prefixed_word_starts(const window *w, bool groups_digits,
                                                uint64_t tail_bytes) {
    uint64_t letter = w->classes[TKM_BIT_LETTER], space = w->classes[TKM_BIT_SPACE];
    uint64_t newline = w->classes[TKM_BIT_NEWLINE];
    uint64_t other = ~(letter | w->classes[TKM_BIT_NUMBER] | space);
    uint64_t tail = fill(tail_bytes, newline & other << 1);
    uint64_t other_starts = run_starts(other & ~tail) & ~(w->blank << 1);
    uint64_t prefixed = (space & ~newline) << 1 | next_characters(w, other_starts);
    return (run_starts(letter) & ~prefixed) | other_starts | number_starts(w, groups_digits) |
           space_starts(w, tail, w->valid & ~space);
}

TKM_ALWAYS_INLINE uint64_t llama3_starts(const window *w, const tkm_splitter *splitter) {
    uint64_t starts = prefixed_word_starts(w, splitter->groups_digits, w->classes[TKM_BIT_NEWLINE]);
    return sure_starts(w, with_contractions(w, starts, true), w->classes[TKM_BIT_SPACE], 0);
}

TKM_ALWAYS_INLINE uint64_t o200k_starts(const window *w, const tkm_splitter *splitter) {
    uint64_t letter = w->classes[TKM_BIT_LETTER], space = w->classes[TKM_BIT_SPACE];
    uint64_t upper = w->classes[TKM_BIT_UPPER], lower = w->classes[TKM_BIT_LOWER];
    uint64_t starts = upper & lower << 1;
    starts |=
        prefixed_word_starts(w, splitter->groups_digits, w->classes[TKM_BIT_NEWLINE] | w->slash);
    if (splitter->has_contractions) starts = with_suffixes(w, starts);
    /* A capital after a caseless letter, and a mark after punctuation, can go either way. */
    uint64_t other = ~(letter | w->classes[TKM_BIT_NUMBER] | space);
    uint64_t unsure =
        (upper & (letter & ~(upper | lower)) << 1) | (w->classes[TKM_BIT_MARK] & other << 1);
    return sure_starts(w, starts, space, unsure);
}

TKM_ALWAYS_INLINE uint64_t deepseek_starts(const window *w) {
    uint64_t letter = w->classes[TKM_BIT_LETTER], number = w->classes[TKM_BIT_NUMBER];
    uint64_t space = w->classes[TKM_BIT_SPACE], newline = w->classes[TKM_BIT_NEWLINE];
    uint64_t symbol = w->classes[TKM_BIT_SYMBOL], cjk = w->classes[TKM_BIT_CJK];
    uint64_t symbol_starts = run_starts(symbol) & ~(w->blank << 1),
             ascii_letter = letter & ~w->wide;
    /* ASCII punctuation takes the ASCII letters after it, and no others. */
    uint64_t taken = (symbol_starts & ~w->wide) << 1 & ascii_letter;
    uint64_t starts = run_starts(letter & ~cjk) & ~((space & ~newline) << 1 | taken);
    starts |=
        run_ends(ascii_letter, taken) | symbol_starts | run_starts(cjk) | number_starts(w, true);
    starts |=
        space_starts(w, fill(newline, newline & symbol << 1), w->valid & ~(space | number | cjk));
    uint64_t unsure = (w->valid & ~(letter | number | space | symbol)) | (cjk & ~letter);
    return sure_starts(w, starts, space, unsure);
}

TKM_ALWAYS_INLINE uint64_t neighbour_starts(const window *w) {
    uint64_t starts = 0;
    for (int k = 0; k < TKM_CUT_KINDS; k++)
        starts |= w->classes[k] << 1 & w->classes[TKM_CUT_KINDS + k];
    return sure_starts(w, starts & ~w->continuation, 0, 0);
}

#endif
