/* What an output format provides. A split is stored as shards; a shard is a data file, with an
 * index file where the format needs one; a data file is a header and one or more batches of rows.
 * The writer puts the ids in place, and the format supplies every other byte. */
#ifndef TKM_DATASET_FORMAT_H
#define TKM_DATASET_FORMAT_H

#include "base/folder.h"
#include "dataset/columns.h"
#include "dataset/output.h"
#include "dataset/remote/pager.h"

/* Arrow's offsets and Megatron's lengths have 31 bits. */
#define TKM_MOST_ROW_TOKENS UINT64_C(2000000000)

/* Where a format has batches, one ends with the row that brings it to either count. */
enum { TKM_BATCH_TOKENS = 1 << 20, TKM_BATCH_ROWS = 8192 };

/* What waits beside a shard until that is closed. */
typedef enum tkm_scratch_kind {
    TKM_SCRATCH_ROW_ENDS,  /* Where rows differ in length. */
    TKM_SCRATCH_TRAINED,   /* For conversations: a byte for each token. */
    TKM_SCRATCH_SEQUENCES, /* For seq_lengths. */
    TKM_SCRATCH_SPANS,     /* For a trace. */
    TKM_SCRATCH_IDS,       /* For pairs, whose ids go to three columns. */
    TKM_SCRATCH_KINDS
} tkm_scratch_kind;

/* Where a batch begins: in the data file, and in the shard's rows, tokens and sequences. */
typedef struct tkm_batch_start {
    uint64_t offset, row, token, sequence;
} tkm_batch_start;

typedef struct tkm_label_piece tkm_label_piece;

/* A shard whose ids have all been written; for close_batch(), the shard up to that batch's end. */
typedef struct tkm_shard {
    const tkm_dataset_layout *layout;
    uint64_t rows, tokens, sequences, spans;
    tkm_output *data, *index, *lengths, *trace;
    tkm_file scratch[TKM_SCRATCH_KINDS];
    size_t threads;             /* That may close it. */
    tkm_batch_start first_open; /* The batches before it are closed already. */
    tkm_label_piece *labels;    /* A list of those that wait for their batch to be closed. */
} tkm_shard;

/* Where rows end, in tokens from the shard's start: those from `first` on, but at most
 * TKM_BATCH_ROWS. */
typedef struct tkm_row_ends {
    uint64_t ends[TKM_BATCH_ROWS];
    size_t count;
} tkm_row_ends;

tkm_status tkm_shard_row_ends(const tkm_shard *shard, uint64_t first, tkm_row_ends *out,
                              tkm_error *error);
tkm_status tkm_shard_check_row(const tkm_shard *shard, uint64_t tokens, tkm_error *error);

/* The whole dataset, for the small files that describe it. */
typedef struct tkm_split_summary {
    const char *name;
    tkm_strings data_files;
} tkm_split_summary;

typedef struct tkm_dataset_summary {
    const tkm_dataset_layout *layout;
    const tkm_split_summary *splits;
    size_t split_count;
    const char *contract_digest;
    tkm_status (*add_file)(void *context, const char *name, tkm_bytes content, tkm_error *error);
    void *context;
} tkm_dataset_summary;

/* Rows that lie together in a mapped shard. */
typedef struct tkm_row_batch {
    uint64_t first_row; /* In the split. */
    uint64_t rows, tokens;
    const char *values[TKM_COLUMN_ROLES]; /* By tkm_column_role. */
    const char *index;                    /* For the format's row_span(). */
    uint64_t sequences;
    const char *sequence_index;
    size_t shard;
    uint64_t first_token; /* In that shard. */
    /* In a format with columns, by tkm_extent: the values' count, and their 32-bit offsets. */
    uint64_t counts[TKM_EXTENTS];
    const char *offsets[TKM_EXTENTS];
    tkm_pager *pager; /* The shard's. */
} tkm_row_batch;

/* The values of a column in a batch. */
static inline uint64_t tkm_row_batch_count(const tkm_row_batch *batch, tkm_column_role role) {
    tkm_extent extent = tkm_column_kinds[role].extent;
    return extent == TKM_PER_TOKEN ? batch->tokens : batch->counts[extent];
}

typedef TKM_ARRAY(tkm_row_batch) tkm_batches;

typedef struct tkm_mapped_shard {
    const tkm_dataset_layout *layout;
    uint64_t rows, tokens; /* As the manifest has them. */
    tkm_bytes data, index, lengths;
    tkm_pager *pager; /* Unless NULL, bytes must pass through tkm_paged() before they are read. */
} tkm_mapped_shard;

typedef struct tkm_row_span {
    uint64_t begin, end; /* Tokens, or sequences, from the batch's start. */
} tkm_row_span;

typedef struct tkm_format_ops {
    const char *name;
    const char *data_suffix, *index_suffix;
    bool indexes_fixed_rows;
    bool has_split_folders;
    bool has_columns;
    bool cuts_rows; /* A shard has exactly shard_tokens ids, even if that cuts a row in two. */
    uint64_t default_shard_tokens, most_shard_tokens; /* 0 for no limit. */

    uint32_t most_uint16_vocab;
    tkm_id_type wide_types[4]; /* Those beyond 16 bits: the default first, TKM_ID_AUTO last. */

    size_t header_size, batch_header_size;
    /* The bytes of a batch, its header included. NULL where a shard is a single batch. */
    uint64_t (*batch_size)(const tkm_dataset_layout *layout, uint64_t rows, uint64_t tokens,
                           uint64_t sequences);

    /* Writes all of one batch but its ids, which are written. May be NULL. */
    tkm_status (*close_batch)(const tkm_shard *shard, tkm_batch_start first, tkm_error *error);

    /* Writes all that is left, and ends both files. */
    tkm_status (*close_shard)(const tkm_shard *shard, tkm_error *error);
    tkm_status (*describe)(const tkm_dataset_summary *dataset, tkm_error *error); /* May be NULL. */

    /* Appends the shard's batches. TKM_ERR_FORMAT, with no message, where the files do not fit. */
    tkm_status (*read_shard)(const tkm_mapped_shard *shard, tkm_batches *out, tkm_error *error);
    /* Where rows differ in length. The caller checks the result. */
    tkm_row_span (*row_span)(const tkm_row_batch *batch, uint64_t row, size_t id_size);
    /* Checks what row_span() does not read. May be NULL. */
    bool (*index_is_sound)(const tkm_row_batch *batch, const tkm_dataset_layout *layout);
} tkm_format_ops;

extern const tkm_format_ops tkm_format_hf, tkm_format_megatron, tkm_format_npy, tkm_format_raw,
    tkm_format_llmc;

const tkm_format_ops *tkm_format_of(const tkm_dataset_layout *layout);

/* Whether a shard has the scratch file TKM_SCRATCH_TRAINED. */
static inline bool tkm_layout_stores_trained(const tkm_dataset_layout *layout) {
    return (layout->labels && !layout->trains_all) || layout->pairs;
}

bool tkm_format_has_index(const tkm_dataset_layout *layout);
bool tkm_format_has_lengths_file(const tkm_dataset_layout *layout);

#endif
