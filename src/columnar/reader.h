/* What the Parquet and Arrow readers have in common. Their messages leave out the file's path. */
#ifndef TKM_COLUMNAR_READER_H
#define TKM_COLUMNAR_READER_H

#include "base/arena.h"
#include "base/file.h"
#include "columnar/codec.h"
#include "columnar/column.h"

/* A footer, or one message's metadata. */
#define TKM_MOST_METADATA TKM_GIB

typedef TKM_ARRAY(uint32_t) tkm_numbers;

typedef struct tkm_cell_memory {
    tkm_buffer stored, plain; /* A part as it is in the file, and decompressed. */
    tkm_arena arena;          /* Emptied before each part. */
    tkm_codec_state codecs;
    tkm_buffer records;
    tkm_numbers levels, repetitions, numbers, prefixes;
    struct {
        uint64_t column, offset; /* Whose it is; `column` is 0 while there is none. */
        tkm_buffer stored, plain;
        tkm_cell_list entries;
    } dictionary;
} tkm_cell_memory;

struct tkm_column {
    const struct tkm_column_reader *reader;
    tkm_file file; /* Borrowed. */
    uint64_t file_size;
    uint64_t serial; /* Unlike its address, never that of an earlier column. */
    uint64_t next_row, bytes_passed;
    void *state; /* The reader's. */
    bool gives_records;
    tkm_row_request request;
    bool holds_json; /* The reader sets it for a text column of that type. */
};

typedef struct tkm_column_reader {
    size_t state_size;
    tkm_status (*open)(tkm_column *column, const char *field, tkm_error *error);
    /* Leaves `first_row` and `file_bytes` to the caller, and says how far through the file it is.
     */
    tkm_status (*next)(tkm_column *column, size_t target_bytes, tkm_column_part *part,
                       double *share_passed, tkm_error *error);
    tkm_status (*decode)(const tkm_column *column, const tkm_column_part *part, tkm_cells *cells,
                         tkm_error *error);
    void (*close)(void *state);
} tkm_column_reader;

extern const tkm_column_reader tkm_parquet_reader, tkm_parquet_record_reader, tkm_arrow_reader;

/* Makes `cells` ready for a part. */
tkm_status tkm_cells_clear(tkm_cells *cells, tkm_error *error);

/* Replaces the content of `out` with bytes that lie inside the file. */
tkm_status tkm_column_read(const tkm_column *column, uint64_t offset, size_t size, tkm_buffer *out,
                           tkm_error *error);

/* Reads the footer that ends both kinds of file: its bytes, its size (int32), then `magic`. */
tkm_status tkm_column_read_footer(const tkm_column *column, const char *magic, tkm_buffer *out,
                                  uint64_t *offset, tkm_error *error);

#define tkm_fail_damaged(error, format, ...)                                                       \
    tkm_fail(error, TKM_ERR_FORMAT,                                                                \
             format "; the file is damaged or cut short, so fetch or write "                       \
                    "it again",                                                                    \
             __VA_ARGS__)

#endif
