/* Running the stages on the documents of a chunk. */
#ifndef TKM_PACK_CHUNK_RECORDS_H
#define TKM_PACK_CHUNK_RECORDS_H

#include "stages/chain.h"

/* Start from {0}. Record I is document I of the chunk, and both last until the reader moves on. */
typedef struct tkm_chunk_records {
    tkm_records records;
    const tkm_corpus *corpus;
    tkm_chunk_reader *reader;
    const tkm_chunk *chunk;
} tkm_chunk_records;

/* Reads the reader's next chunk, and counts its bytes and bad records in `tally`, as the stages
 * will count what they do. After the last chunk, `self->chunk` is NULL. */
tkm_status tkm_chunk_records_read(tkm_chunk_records *self, const tkm_corpus *corpus,
                                  tkm_chunk_reader *reader, tkm_tally *tally, tkm_error *error);

/* The same for the chunk that the reader holds already. */
tkm_status tkm_chunk_records_load(tkm_chunk_records *self, const tkm_corpus *corpus,
                                  tkm_chunk_reader *reader, const tkm_chunk *chunk,
                                  tkm_tally *tally, tkm_error *error);

/* After a failure inside TKM_EACH_RECORD, puts that record's file and line before the message. */
tkm_status tkm_chunk_records_blame(const tkm_chunk_records *self, tkm_status status,
                                   tkm_error *error);

/* The count of lines at the chunk's end, for tkm_record_number_resolve(). */
uint64_t tkm_chunk_end_line(const tkm_chunk *chunk);

tkm_status tkm_records_list_removed(const tkm_records *records, tkm_removals *out,
                                    tkm_error *error);

#endif
