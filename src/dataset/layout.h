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
    bool pairs;      /* A row is a prompt, a chosen and a rejected reply, each in its own column. */
    bool trains_all; /* The only labels that are -100 are each sequence's first. */
    bool trace;      /* Each shard gets a file that says where its ids came from. */
} tkm_dataset_layout;

/* Fills in the defaults, and refuses what the format cannot hold. */
tkm_status tkm_dataset_layout_settle(tkm_dataset_layout *layout, tkm_error *error);

/* Refuses a name that would not do in a file name, or for `datasets`. */
tkm_status tkm_split_name_check(const char *name, tkm_error *error);

static inline tkm_id_type tkm_label_type(const tkm_dataset_layout *layout) {
    return layout->id_type == TKM_ID_INT64 ? TKM_ID_INT64 : TKM_ID_INT32;
}

#endif
