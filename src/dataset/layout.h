/* The options that decide a dataset's bytes. */
#ifndef TKM_DATASET_LAYOUT_H
#define TKM_DATASET_LAYOUT_H

#include "base/error.h"
#include "tokenmill/dataset.h"

typedef struct tkm_dataset_layout {
    tkm_dataset_format format;
    tkm_id_type id_type;
    uint32_t vocab_size;   /* The highest id + 1. */
    uint64_t row_length;   /* 0 where rows differ in length. */
    uint64_t shard_tokens; /* 0 for the format's default. */
    bool attention_mask;
    bool sha256;
    bool labels, seq_lengths;
    bool trace; /* Each shard gets a file that says where its ids came from. */
} tkm_dataset_layout;

/* Fills in the defaults, and refuses what the format cannot hold. */
tkm_status tkm_dataset_layout_settle(tkm_dataset_layout *layout, tkm_error *error);

/* Refuses a name that would not do in a file name, or for `datasets`. */
tkm_status tkm_split_name_check(const char *name, tkm_error *error);

/* In the order that they are stored in. All but the last have one value per token. */
typedef enum tkm_column_role {
    TKM_COLUMN_IDS,
    TKM_COLUMN_MASK,
    TKM_COLUMN_LABELS,
    TKM_COLUMN_LENGTHS
} tkm_column_role;

enum { TKM_MOST_COLUMNS = TKM_COLUMN_LENGTHS + 1 };

typedef struct tkm_dataset_columns {
    const char *names[TKM_MOST_COLUMNS];
    tkm_id_type types[TKM_MOST_COLUMNS];
    tkm_column_role roles[TKM_MOST_COLUMNS];
    size_t count;
} tkm_dataset_columns;

tkm_dataset_columns tkm_dataset_columns_of(const tkm_dataset_layout *layout);

/* Turns on the column of that name, if there is one. */
void tkm_dataset_layout_add_column(tkm_dataset_layout *layout, const char *name);

static inline tkm_id_type tkm_label_type(const tkm_dataset_layout *layout) {
    return layout->id_type == TKM_ID_INT64 ? TKM_ID_INT64 : TKM_ID_INT32;
}

#endif
