/* An index of the runs of words that count as quoting a benchmark.
 *
 * A run is known by its letters and digits alone, so "1,000" matches "1000", and "don't" matches
 * "dont". In a document it must begin and end with a word. */
#ifndef TKM_STAGES_DECONTAMINATE_QUOTES_H
#define TKM_STAGES_DECONTAMINATE_QUOTES_H

#include "stages/words/folded.h"

enum { TKM_QUOTE_WORDS = 13, TKM_LEAST_PASSAGE_WORDS = 8 };

/* Open addressing. No key is 0. */
typedef struct tkm_quote_entry {
    uint64_t key, value;
} tkm_quote_entry;

typedef struct tkm_quote_table {
    tkm_quote_entry *entries;
    size_t size;
} tkm_quote_table;

/* Start from {0}. Once it is sealed, any number of threads may search it. */
typedef struct tkm_quote_index {
    TKM_ARRAY(struct tkm_quote) quotes; /* Until it is sealed. */

    /* A run's anchor is its first 16 bytes. Most words of a document begin none, which `sieve`
     * shows from the processor's cache. */
    uint64_t *sieve;
    size_t sieve_mask;
    tkm_quote_table anchors; /* To a bit for the size of each run that has it, modulo 64. */
    tkm_quote_table runs;    /* To the first passage that has it. */
} tkm_quote_index;

/* Adds the runs of a passage, if it has any. `label` is what a search returns for it. */
tkm_status tkm_quotes_add(tkm_quote_index *index, const tkm_folded *passage, uint64_t label,
                          tkm_error *error);
tkm_status tkm_quotes_seal(tkm_quote_index *index, tkm_error *error);
void tkm_quotes_free(tkm_quote_index *index);

/* Whether the document has a run, and the label of the first that it has. */
bool tkm_quotes_find(const tkm_quote_index *index, const tkm_folded *document, uint64_t *label);

#endif
