/** Packed datasets on disk: reading their rows by memory map, and checking them. */
#ifndef TOKENMILL_DATASET_H
#define TOKENMILL_DATASET_H

#include "tokenmill/base.h"

typedef enum tkm_dataset_format {
    TKM_FORMAT_HF = 0,       /**< A DatasetDict for datasets.load_from_disk(). */
    TKM_FORMAT_MEGATRON = 1, /**< .bin and .idx pairs. */
    TKM_FORMAT_NPY = 2,      /**< NumPy arrays. */
    TKM_FORMAT_RAW = 3,      /**< Bare ids, as nanoGPT reads them. */
    TKM_FORMAT_LLMC = 4      /**< Shards with llm.c's header. */
} tkm_dataset_format;

/** The type of a column's values. All are little-endian. */
typedef enum tkm_id_type {
    TKM_ID_AUTO = 0, /**< In options only: the narrowest that the format and tokenizer allow. */
    TKM_ID_UINT16 = 1,
    TKM_ID_UINT32 = 2,
    TKM_ID_INT32 = 3,
    TKM_ID_INT64 = 4,
    TKM_ID_INT8 = 5 /**< For masks, never for ids. */
} tkm_id_type;

/** The value in the column "labels" of a token that is not to be learnt. */
#define TKM_IGNORED_LABEL (-100)

/** The names are those of --format and --dtype (NumPy's). An unknown value has the name NULL. */
TKM_API const char *tkm_dataset_format_name(tkm_dataset_format format);
TKM_API const char *tkm_id_type_name(tkm_id_type type);
TKM_API tkm_status tkm_dataset_format_parse(const char *name, tkm_dataset_format *out,
                                            tkm_error *error);
TKM_API tkm_status tkm_id_type_parse(const char *name, tkm_id_type *out, tkm_error *error);

/** The bytes of one value. */
TKM_API size_t tkm_id_type_size(tkm_id_type type);

/** One split of a dataset. It is immutable, so any number of threads may share it. */
typedef struct tkm_dataset tkm_dataset;

/** Whether `path` is a folder with a manifest. */
TKM_API bool tkm_is_dataset(const char *path);

/** Appends the checked manifest of a folder that `pack` or `curate` wrote. */
TKM_API tkm_status tkm_dataset_manifest(const char *path, tkm_buffer *json, tkm_error *error);

/** Maps one split (NULL for the first) of the dataset in the folder `path`. It checks the manifest,
 *  the files' sizes and their headers, and reads no ids. Release `*out` with tkm_dataset_free().
 *  At an address it reads only the manifest, and fetches the rest when it is needed. */
TKM_API tkm_status tkm_dataset_open(const char *path, const char *split, tkm_dataset **out,
                                    tkm_error *error);
TKM_API void tkm_dataset_free(tkm_dataset *dataset);

/** The library owns it, and adds new fields last. */
typedef struct tkm_dataset_info {
    const char *manifest; /**< The JSON text of tokenmill.json, ending in NUL. */
    tkm_dataset_format format;
    const char *const *splits; /**< All of the dataset's. */
    size_t split_count;
    const char *split; /**< The one that is open, which the counts describe. */
    uint64_t rows, tokens, documents;
    uint64_t row_length; /**< 0 where rows differ in length. */
    size_t shard_count;
    /** "input_ids", then any of "attention_mask", "labels" and "seq_lengths". The last has a value
     *  for each sequence of a row; the others have one for each token. Preference pairs have
     *  "prompt_ids", "chosen_ids" and "rejected_ids" instead. */
    const char *const *columns;
    const tkm_id_type *column_types;
    size_t column_count;
    bool is_remote; /**< It is at an address, so reading a row may wait for the store. */
} tkm_dataset_info;

/** Valid until the dataset is freed. */
TKM_API const tkm_dataset_info *tkm_dataset_describe(const tkm_dataset *dataset);

/** Points `*values` at the `*count` values of one row and column, in the read-only mapped file.
 *  They are aligned for their type, and valid until the dataset is freed. Those of a dataset at an
 *  address are a copy, valid until this thread next asks for such a row. */
TKM_API tkm_status tkm_dataset_row(const tkm_dataset *dataset, uint64_t row, size_t column,
                                   const void **values, size_t *count, tkm_error *error);

/** Appends the first `limit` ids of a row, whatever their type on disk; SIZE_MAX takes all. Those
 * of a preference pair are its three columns, one after another. */
TKM_API tkm_status tkm_dataset_row_ids(const tkm_dataset *dataset, uint64_t row, size_t limit,
                                       tkm_ids *ids, tkm_error *error);

/** A stretch of a row that comes from one document. Later versions may add fields. */
typedef struct tkm_trace_span {
    uint64_t start, end; /**< In ids from the row's start. */
    /** As the manifest names them. Both are UTF-8, and valid until the dataset is freed. */
    const char *source, *file;
    uint64_t record;     /**< From 1: the line or row that an error message would name. */
    uint64_t input;      /**< The file's place in the manifest's list of inputs, from 0. */
    bool name_is_shared; /**< Another file of the source has that name; `input` tells which. */
} tkm_trace_span;

/** Return false to pass over the rest of the row. */
typedef bool (*tkm_trace_fn)(void *context, const tkm_trace_span *span);

/** Calls `visit` for each stretch of a row, in order. They cover the row, except for padding and
 *  the BOS and EOS around a framed row. It takes a binary search, and reads no ids and no inputs.
 *  TKM_ERR_NOT_FOUND where the dataset has no trace. */
TKM_API tkm_status tkm_dataset_trace(const tkm_dataset *dataset, uint64_t row, tkm_trace_fn visit,
                                     void *context, tkm_error *error);

/** New fields go last, add no padding, and read as 0 (the default) for older callers. */
typedef struct tkm_verify_options {
    size_t struct_size;
    size_t threads; /**< 0 means every CPU. */
    /** Called now and then on the caller's thread. Returning false cancels. May be NULL. */
    bool (*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
    void *context;
} tkm_verify_options;
#define TKM_VERIFY_OPTIONS_INIT                                                                    \
    { sizeof(tkm_verify_options), 0, NULL, NULL }

/** Checks every file, digest, count and id of every split against the manifest, and the manifest
 *  against its own digest. A difference is TKM_ERR_MISMATCH. `options` may be NULL. */
TKM_API tkm_status tkm_dataset_verify(const char *path, const tkm_verify_options *options,
                                      tkm_error *error);

#endif
