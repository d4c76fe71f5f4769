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
} tkm_dataset_layout;

/* Fills in the defaults, and refuses what the format cannot hold. */
tkm_status tkm_dataset_layout_settle(tkm_dataset_layout *layout, tkm_error *error);

/* Refuses a name that would not do in a file name, or for `datasets`. */
tkm_status tkm_split_name_check(const char *name, tkm_error *error);

enum { TKM_MOST_COLUMNS = 2 };

/* Each column has one value per token. The first holds the ids. */
typedef struct tkm_dataset_columns {
    const char *names[TKM_MOST_COLUMNS];
    tkm_id_type types[TKM_MOST_COLUMNS];
    size_t count;
} tkm_dataset_columns;

tkm_dataset_columns tkm_dataset_columns_of(const tkm_dataset_layout *layout);

#endif
