/* A stretch of a stream of encoded documents. */
#ifndef TKM_PACK_TOKEN_BATCH_H
#define TKM_PACK_TOKEN_BATCH_H

#include "base/buffer.h"
#include "record/records.h"

/* A larger buffer is not used again: one huge document must not hold memory for the whole run. */
#define TKM_BATCH_KEPT_BYTES (32 * TKM_MIB)

typedef TKM_ARRAY(uint64_t) tkm_counts;

/* What travels with each document besides its ids. */
typedef enum tkm_document_column {
    TKM_DOCUMENT_FILE, /* These two are its origin. An unfinished document has them too. */
    TKM_DOCUMENT_RECORD,
    TKM_DOCUMENT_HASH, /* Of its text. */
    TKM_DOCUMENT_KEY,  /* While documents are being reordered. */
    TKM_DOCUMENT_COLUMN_COUNT
} tkm_document_column;

/* Ids after the last end belong to a document that the next batch continues. */
typedef struct tkm_token_batch {
    size_t width; /* Bytes in an id: 2, 4 or 8. */
    tkm_buffer ids;
    tkm_counts ends; /* Of each document, in ids from the start of the batch. */
    tkm_counts
        columns[TKM_DOCUMENT_COLUMN_COUNT]; /* Each is empty, or has a value for each document. */
    tkm_removals removed;                   /* The records between them that stages dropped. */
    tkm_tally counted;                      /* All but its documents and tokens. */
} tkm_token_batch;

static inline size_t tkm_token_batch_tokens(const tkm_token_batch *batch) {
    return batch->ids.size / batch->width;
}

/* Where a document begins; one past the last, where the unfinished one does. */
static inline size_t tkm_token_batch_start(const tkm_token_batch *batch, size_t document) {
    return document > 0 ? batch->ends.data[document - 1] : 0;
}

void tkm_token_batch_clear(tkm_token_batch *batch);
void tkm_token_batch_free(tkm_token_batch *batch);

/* Appends ids, converted to the batch's width. */
tkm_status tkm_token_batch_append(tkm_token_batch *batch, const uint32_t *ids, size_t count,
                                  tkm_error *error);

static inline tkm_status tkm_token_batch_end_document(tkm_token_batch *batch, tkm_error *error) {
    return TKM_PUSH(&batch->ends, error, tkm_token_batch_tokens(batch));
}

void tkm_tally_add(tkm_tally *tally, const tkm_token_batch *batch);

#endif
