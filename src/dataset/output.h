/* A file of a dataset while it is being written, each byte once, from any threads in any order. */
#ifndef TKM_DATASET_OUTPUT_H
#define TKM_DATASET_OUTPUT_H

#include "dataset/write_queue.h"

typedef struct tkm_output tkm_output;

typedef struct tkm_file_facts {
    uint64_t size;
    tkm_digest digest;
    tkm_hex sha256; /* "" unless asked for. */
} tkm_file_facts;

/* Creates the folders on the way. What an interrupted run wrote there is kept. */
tkm_status tkm_output_open(const char *folder, const char *name, tkm_output **out,
                           tkm_error *error);
void tkm_output_free(tkm_output *output);

/* Sends its writes through `queue`, where the file system allows. The file then lacks some of its
 * bytes until the queue is flushed or the output ends. */
void tkm_output_use_queue(tkm_output *output, tkm_write_queue *queue);

const char *tkm_output_name(const tkm_output *output);
const tkm_file *tkm_output_file(const tkm_output *output);

/* Digests each block that it completes. */
tkm_status tkm_output_write(tkm_output *output, uint64_t offset, const void *data, size_t size,
                            tkm_error *error);

/* Makes all that was written readable through tkm_output_file(). */
tkm_status tkm_output_flush(tkm_output *output, tkm_error *error);

/* Gives the file its final size, and starts the disk on the rest of it. */
tkm_status tkm_output_end(tkm_output *output, uint64_t size, tkm_error *error);

/* For a file that has ended. */
tkm_status tkm_output_facts(tkm_output *output, bool sha256, size_t threads, tkm_file_facts *out,
                            tkm_error *error);

#endif
