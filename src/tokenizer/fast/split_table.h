/* A splitter compiled from any pattern: one look-up for each byte.
 *
 * The table follows all claims that the automaton has not yet refuted. One byte after a place it
 * reports what they say of it: that a piece starts there, that none does, or that they disagree.
 * Where they do, as in the indent after a line break, tkm_split_table_match() settles the piece. */
#ifndef TKM_TOKENIZER_FAST_SPLIT_TABLE_H
#define TKM_TOKENIZER_FAST_SPLIT_TABLE_H

#include "tokenizer/automaton/automaton.h"
#include "tokenizer/fast/splitter.h"

/* The low bits of a state. */
enum { TKM_STARTS_BIT, TKM_UNSURE_BIT };

/* Before the table sees the first byte of a character beyond ASCII, that is replaced by this plus
 * the character's class. Continuation bytes change nothing. */
enum { TKM_FIRST_LEAD_BYTE = 0xC0 };

typedef struct tkm_split_table {
    tkm_automaton automaton;
    tkm_ids next; /* The state after a byte is `next.data[state + byte]`. The first state is 0. */
    uint64_t cuts[TKM_MOST_CLASSES]; /* See tkm_automaton_find_cuts(). */
} tkm_split_table;

/* Makes `splitter` split as `automaton` does, and takes that over. Also after a failure, the
 * splitter must be released with tkm_splitter_free(). TKM_NOT_COMPILED if the steps can remove
 * text, or if a piece depends on the text before it. */
tkm_status tkm_splitter_compile(tkm_splitter *splitter, tkm_automaton *automaton, tkm_error *error);

/* As tkm_match_piece(), for a piece that is known to reach at least to `known_end`. */
size_t tkm_split_table_match(const tkm_splitter *splitter, tkm_bytes text, size_t start,
                             size_t known_end);

tkm_split_fn tkm_split_by_table_scalar, tkm_split_by_table_avx2;

#endif
