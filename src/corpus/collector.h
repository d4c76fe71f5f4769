/* The documents of one chunk as they are collected, and what becomes of bad records. */
#ifndef TKM_CORPUS_COLLECTOR_H
#define TKM_CORPUS_COLLECTOR_H

#include "base/arena.h"
#include "base/cpu.h"
#include "corpus/corpus.h"

typedef struct tkm_fault {
    tkm_place place;
    tkm_error error;
} tkm_fault;

/* Moves the place into the message. A second call changes nothing. */
void tkm_fault_locate(tkm_fault *fault, const tkm_corpus *corpus);

typedef struct tkm_collector {
    TKM_ARRAY(tkm_document) documents;
    tkm_isa isa;
    bool skips_errors, keeps_records;
    uint64_t skipped;
    tkm_fault fault, first_skip; /* Whatever fills it reports to `fault.error`. */
    tkm_buffer scratch;

    tkm_field_request request;
    tkm_buffer members; /* The requested fields of the record that is being read. */
    tkm_arena kept;     /* Fields and texts that do not lie in the chunk's own bytes. */

    bool counts_from_start; /* Both as in tkm_chunk. */
    uint64_t end_line;
} tkm_collector;

static inline tkm_status tkm_collector_add(tkm_collector *collector, tkm_bytes text,
                                           tkm_place place, uint64_t offset) {
    return TKM_PUSH(&collector->documents, &collector->fault.error,
                    (tkm_document){text, {place.file, offset}, .place = place});
}

/* Gives the failure in `fault.error` its place, and returns `status`. */
tkm_status tkm_collector_fail(tkm_collector *collector, tkm_place place, tkm_status status);

/* The same for a failure that spoils one record only: TKM_OK if that is to be skipped. */
tkm_status tkm_collector_reject(tkm_collector *collector, tkm_place place, tkm_status status);

/* Adds the cells of a table, the first of which is row `first_row`, from 0. Nulls are rejected.
 * Unless `text_field` is NULL, each cell is a JSON object, whose text lies in that field. */
tkm_status tkm_collector_add_rows(tkm_collector *collector, const tkm_bytes *rows, size_t count,
                                  const char *text_field, size_t file, uint64_t first_row);

#endif
