/* Reading a source without tokenizing it: each batch of records is printed as bytes, and those go
 * to one file in corpus order. */
#ifndef TKM_PACK_CURATE_PRINTED_H
#define TKM_PACK_CURATE_PRINTED_H

#include "dataset/output.h"
#include "pack/phases/encode.h"

typedef struct tkm_printer {
    /* Appends what is to be written of the records that the stages kept. */
    tkm_status (*print)(void *context, size_t worker, tkm_chunk_records *input, tkm_buffer *out,
                        tkm_error *error);
    /* May be NULL. Puts in the kept records' numbers, which are known only once a batch has its
     * place. */
    void (*number)(void *context, tkm_buffer *printed, const tkm_counts *numbers);
    void *context;
    size_t end_stage; /* As for tkm_chain_apply(). */
} tkm_printer;

/* Goes on from where the session's flow stands, whose tally has the `printed_bytes` so far. `use`
 * gets its sink and its taker here. The output is synced, and not ended. */
tkm_status tkm_print_range(tkm_session *session, tkm_source_use use, const tkm_printer *printer,
                           tkm_output *output, tkm_error *error);

#endif
