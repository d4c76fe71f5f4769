/* A compressed file that is decoded before its turn.
 *
 * One stream has one decoder, and a decoder feeds only a few threads. The others would wait, so
 * they decode the files that come later and cut them into chunks. Those wait in memory or, as a
 * file may be of any size, in a temporary file. Claiming one costs nothing when its turn comes, and
 * any number of threads load them at once. */
#ifndef TKM_CORPUS_SOURCE_AHEAD_H
#define TKM_CORPUS_SOURCE_AHEAD_H

#include "corpus/source/source.h"

/* What all such files of a pass may hold together. */
typedef struct tkm_ahead_budget {
    uint64_t most_memory;
    atomic_uint_least64_t chunk_memory, decoder_memory, disk;
} tkm_ahead_budget;

/* On the terms of tkm_source_open(). */
tkm_status tkm_ahead_source_open(const tkm_reading *reading, size_t file, tkm_ahead_budget *budget,
                                 tkm_source **out, tkm_error *error);

typedef enum tkm_ahead_result {
    TKM_AHEAD_DECODED,
    TKM_AHEAD_NO_ROOM, /* There may be some later. */
    TKM_AHEAD_OVER     /* The file has ended, or has failed; the failure waits for its turn. */
} tkm_ahead_result;

/* Decodes one more chunk, before anything is claimed. `workspace` is an empty claim, whose buffer
 * is borrowed. */
tkm_ahead_result tkm_ahead_source_advance(tkm_source *source, tkm_claim *workspace);

#endif
