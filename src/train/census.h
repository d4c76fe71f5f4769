/* The exact count of every word, gathered from many threads.
 *
 * Words are dealt into shards by their hash. A shard that outgrows its share of the memory goes to
 * a temporary file and starts again; at the end each shard's parts are added up. */
#ifndef TKM_TRAIN_CENSUS_H
#define TKM_TRAIN_CENSUS_H

#include "train/lexicon.h"
#include "train/word_table.h"

typedef struct tkm_census tkm_census;

/* `memory` is for the shards together, or 0 for no limit. */
tkm_status tkm_census_new(size_t memory, tkm_census **out, tkm_error *error);
void tkm_census_free(tkm_census *self);

/* Moves the counts out of `table`, whose stirrer is 1. Threads may call it at once. */
tkm_status tkm_census_absorb(tkm_census *self, tkm_word_table *table, tkm_error *error);

/* The counts from now on are a new group, which may have another weight. The first is group 0. */
tkm_status tkm_census_next_group(tkm_census *self, tkm_error *error);

enum { TKM_CENSUS_SHARDS = 64 };

/* Moves the words of one shard to `lexicon`, with each group's counts times its factor. */
tkm_status tkm_census_collect(tkm_census *self, size_t index, const uint64_t *factors,
                              tkm_lexicon *lexicon, tkm_error *error);

uint64_t tkm_census_spilled_bytes(const tkm_census *self);

#endif
