/* A shard's trace: where each document begins among the shard's ids, and where it came from. A span
 * lasts until the next begins. docs/formats.md describes the file. */
#ifndef TKM_DATASET_TRACE_SPANS_H
#define TKM_DATASET_TRACE_SPANS_H

#include "dataset/cursor.h"
#include "dataset/format.h"

/* The name has a dot, which no split's may, and keeps the files out of every glob for shards. */
#define TKM_TRACE_FOLDER "tokenmill.trace"

/* Puts a stretch's spans in the shard's scratch file. */
tkm_status tkm_spans_store(const tkm_shard *shard, const tkm_placed_rows *run,
                           const tkm_stretch *stretch, tkm_error *error);

/* Writes the shard's trace from that scratch file. */
tkm_status tkm_spans_write(const tkm_shard *shard, tkm_error *error);

/* Reads a mapped trace from some span on. */
typedef struct tkm_span_reader {
    tkm_bytes file;
    uint64_t count, next; /* The spans of the file, and the number of the next. */
    size_t offset;
    tkm_stored_span span; /* The one that was read last. */
    bool is_damaged;
    tkm_pager *pager;
} tkm_span_reader;

/* Starts a little before the span that holds the shard's id number `token`, by binary search. */
tkm_span_reader tkm_span_reader_at(tkm_bytes file, tkm_pager *pager, uint64_t token);

/* Moves to the next span. False after the last, or where the file turns out to be damaged. */
bool tkm_span_reader_next(tkm_span_reader *reader);

/* Whether the whole file is well formed, covers a shard of `tokens` ids, and names only inputs
 * below `inputs`. */
bool tkm_spans_are_sound(tkm_bytes file, uint64_t tokens, uint64_t inputs);

#endif
