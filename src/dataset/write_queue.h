/* Writing large files past the page cache.
 *
 * An ordinary write takes the file's lock, and has the kernel find, clear and fill new pages; the
 * digest then copies them out again. Here threads copy their bytes, side by side, into a few
 * buffers of one digest block each. A full buffer is digested where it lies, and a background
 * thread sends it to the disk with direct I/O.
 *
 * The queue may decline any write, and the caller then makes an ordinary one. */
#ifndef TKM_DATASET_WRITE_QUEUE_H
#define TKM_DATASET_WRITE_QUEUE_H

#include "base/digest.h"
#include "base/file.h"

typedef struct tkm_write_queue tkm_write_queue;

/* A file, open both ways. A block that stays incomplete is written through `cached`. */
typedef struct tkm_queued_file {
    tkm_file cached, direct;
} tkm_queued_file;

/* The buffers and the thread are made when they are first needed. */
tkm_status tkm_write_queue_new(size_t most_buffers, tkm_write_queue **out, tkm_error *error);
void tkm_write_queue_free(tkm_write_queue *queue); /* Every file must have been forgotten. */

typedef struct tkm_queued_write {
    const tkm_queued_file *file;
    uint64_t offset;
    tkm_bytes bytes; /* They lie within one block. */
    bool may_begin;  /* Whether a block that has no buffer yet may get one. */
    bool is_taken;   /* Results. */
    bool fills_block;
    tkm_digest digest; /* Of the block that it filled. */
} tkm_queued_write;

/* Any threads. It waits while the disk is behind, and reports an earlier write that failed. */
tkm_status tkm_write_queue_put(tkm_write_queue *queue, tkm_queued_write *write, tkm_error *error);

/* Returns when all that was put before is in its file, for a sync. Puts may go on meanwhile. A NULL
 * `file` stands for every file. */
tkm_status tkm_write_queue_flush(tkm_write_queue *queue, const tkm_queued_file *file,
                                 tkm_error *error);

/* Takes back the file's buffers, written or not. Nobody may be putting to that file. */
void tkm_write_queue_forget(tkm_write_queue *queue, const tkm_queued_file *file);

#endif
