/* Adding records to a batch of ids: the tokens around each, the limit on its length, its columns.
 */
#ifndef TKM_PACK_TOKENIZE_H
#define TKM_PACK_TOKENIZE_H

#include "job/encoding.h"
#include "pack/chunk_records.h"
#include "pack/token_batch.h"
#include "stages/chain.h"

/* A document, or one of the parts that a huge one is cut into. */
typedef struct tkm_document_part {
    tkm_bytes text;
    tkm_record_origin origin;
    uint64_t text_hash; /* Of the whole document, where the settings ask for it. */
    bool is_continued, continues;
} tkm_document_part;

/* `record` is one of the chunk's. */
tkm_document_part tkm_chunk_part_of(const tkm_encoding_settings *settings,
                                    const tkm_chunk_records *input, const tkm_record *record);

/* Encodes the part, and adds it to the batch. */
tkm_status tkm_tokenize_part(const tkm_encoding_settings *settings, tkm_record_encoder *encoder,
                             const tkm_document_part *part, tkm_token_batch *batch,
                             tkm_error *error);

/* The same for each record of the chunk that is still kept. */
tkm_status tkm_tokenize_chunk(const tkm_encoding_settings *settings, tkm_record_encoder *encoder,
                              tkm_chunk_records *input, tkm_token_batch *batch, tkm_error *error);

/* The same for a record whose ids a stage gives. */
tkm_status tkm_tokenize_by_stage(const tkm_encoding_settings *settings,
                                 const tkm_chain_workers *workers, tkm_record_encoder *encoder,
                                 tkm_records *records, tkm_record *record, tkm_token_batch *batch,
                                 tkm_error *error);

#endif
