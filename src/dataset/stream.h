/* A split whose rows are documents, read as one stream of ids from any place in it. */
#ifndef TKM_DATASET_STREAM_H
#define TKM_DATASET_STREAM_H

#include "dataset/reader.h"

/* Ids of one row that lie together in a mapped file. */
typedef struct tkm_stream_piece {
    uint64_t row;
    const char *ids;
    size_t count;
    bool continues; /* The document of the piece before, which a shard's end cut in two. */
} tkm_stream_piece;

typedef struct tkm_id_stream {
    const tkm_dataset *dataset;
    const tkm_row_batch *batch, *batch_before;
    uint64_t row, token; /* The next ones, in that batch. */
    uint64_t last_row;   /* Of the piece before, in the split. */
} tkm_id_stream;

/* Starts at the split's id number `token`, which must exist. It takes three binary searches. */
tkm_status tkm_id_stream_at(const tkm_dataset *dataset, uint64_t token, tkm_id_stream *out,
                            tkm_error *error);

/* Gives the next 1 to `most` ids, up to the end of their row. The split must have some left. Enter
 * the dataset's pager first, and use the ids before leaving it. */
tkm_status tkm_id_stream_next(tkm_id_stream *stream, size_t most, tkm_stream_piece *out,
                              tkm_error *error);

/* Where the document in a row came from. The row must have ids. */
tkm_status tkm_document_origin(const tkm_dataset *dataset, uint64_t row, tkm_trace_span *out,
                               tkm_error *error);

#endif
