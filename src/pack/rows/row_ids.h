/* Copies the ids of placed rows out of the token stream, and turns their label bits into labels. */
#ifndef TKM_PACK_ROWS_ROW_IDS_H
#define TKM_PACK_ROWS_ROW_IDS_H

#include "pack/rows/rows.h"

/* The rows that one batch completes. Start from {0}. */
typedef struct tkm_row_ids {
    tkm_placed_rows run;    /* Placing sets all but its `ids` and `trained`. */
    tkm_fitted_rows fitted; /* For best-fit. */
    tkm_run_spans spans;
    tkm_buffer lead;      /* The ids that waited; the batch's come after. */
    tkm_buffer_list kept; /* More that waited, between those two. */
    tkm_buffer plain_ids, trained;
} tkm_row_ids;

/* Completes `self->run`, whose ids may then lie in the room of `gathered`. */
tkm_status tkm_row_ids_build(tkm_row_ids *self, const tkm_row_shape *shape, tkm_bytes batch,
                             tkm_buffer *gathered, tkm_error *error);
void tkm_row_ids_free(tkm_row_ids *self);

#endif
