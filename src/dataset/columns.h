/* The columns that a dataset may have. A new one is a role here and a row of the table in
 * columns.c, with a function that writes its values; formats, the reader and the manifest take
 * everything else from that row. */
#ifndef TKM_DATASET_COLUMNS_H
#define TKM_DATASET_COLUMNS_H

#include "dataset/layout.h"

/* In the order that they are stored in. */
typedef enum tkm_column_role {
    TKM_COLUMN_IDS,
    TKM_COLUMN_MASK,
    TKM_COLUMN_LABELS,
    TKM_COLUMN_LENGTHS,
    TKM_COLUMN_PROMPT,
    TKM_COLUMN_CHOSEN,
    TKM_COLUMN_REJECTED,
    TKM_COLUMN_ROLES
} tkm_column_role;

/* What a column has one value for. The last three are the thirds of a preference pair's row. */
typedef enum tkm_extent {
    TKM_PER_TOKEN,
    TKM_PER_SEQUENCE,
    TKM_PER_PROMPT_TOKEN,
    TKM_PER_CHOSEN_TOKEN,
    TKM_PER_REJECTED_TOKEN,
    TKM_EXTENTS
} tkm_extent;

typedef struct tkm_closing_batch tkm_closing_batch;

typedef struct tkm_column_kind {
    const char *name;
    size_t switch_offset; /* Of the bool in the layout that asks for it. */
    tkm_extent extent;
    tkm_id_type type; /* Unless it holds ids or labels, whose types follow the layout. */
    enum { TKM_HOLDS_OTHER, TKM_HOLDS_IDS, TKM_HOLDS_LABELS } holds;
    /* Writes its values for one batch, from `offset` on in the data file. NULL for the ids, which
     * the writer has put in place. */
    tkm_status (*write)(const tkm_closing_batch *batch, tkm_extent extent, uint64_t offset,
                        tkm_error *error);
} tkm_column_kind;

extern const tkm_column_kind tkm_column_kinds[TKM_COLUMN_ROLES];

/* Those of one layout. */
typedef struct tkm_dataset_columns {
    const char *names[TKM_COLUMN_ROLES];
    tkm_id_type types[TKM_COLUMN_ROLES];
    tkm_column_role roles[TKM_COLUMN_ROLES];
    size_t count;
} tkm_dataset_columns;

tkm_dataset_columns tkm_dataset_columns_of(const tkm_dataset_layout *layout);

/* Turns on the column of that name, if there is one. */
void tkm_dataset_layout_add_column(tkm_dataset_layout *layout, const char *name);

#endif
