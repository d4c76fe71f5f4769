/* Encoded documents that wait on disk for their place: a file of ids, and an index beside it. The
 * index has an entry for each document, with any of the batches' columns. */
#ifndef TKM_PACK_SPILL_SPILL_H
#define TKM_PACK_SPILL_SPILL_H

#include "base/file.h"
#include "pack/token_batch.h"

/* A view has one more column than a batch: where each document ends in the view's base. */
enum { TKM_BASE_END = TKM_DOCUMENT_COLUMN_COUNT, TKM_SPILL_COLUMNS };

/* A set of columns, as bits. */
typedef uint32_t tkm_column_set;
#define TKM_COLUMN_BIT(column) ((tkm_column_set)1 << (column))

/* On disk, an entry has only the columns that its spill has. */
typedef struct tkm_spill_entry {
    uint64_t end; /* In ids from the start of the spill. */
    uint64_t columns[TKM_SPILL_COLUMNS];
} tkm_spill_entry;

typedef TKM_ARRAY(tkm_spill_entry) tkm_spill_entries;

typedef struct tkm_spill_size {
    uint64_t documents, tokens;
} tkm_spill_size;

static inline tkm_spill_size tkm_spill_plus(tkm_spill_size one, tkm_spill_size other) {
    return (tkm_spill_size){one.documents + other.documents, one.tokens + other.tokens};
}

static inline tkm_spill_size tkm_spill_minus(tkm_spill_size one, tkm_spill_size other) {
    return (tkm_spill_size){one.documents - other.documents, one.tokens - other.tokens};
}

typedef struct tkm_spill_chain tkm_spill_chain;

/* {width, columns} is a closed, empty one. Closing keeps the size. */
typedef struct tkm_spill {
    size_t width;
    tkm_column_set columns;
    tkm_spill_size size;
    tkm_spill_size absent; /* Its first documents, where they are counted but not stored. */
    tkm_file ids, index;
    tkm_spill_chain *chain; /* In place of the two files, where others wrote it in parts. */

    /* Unless NULL, this is a view: an index of some of the base's documents, with no copy of their
     * ids. It is read like any other spill. */
    const struct tkm_spill *base;
} tkm_spill;

/* A closed, empty view. */
static inline tkm_spill tkm_spill_view_of(const tkm_spill *base) {
    return (tkm_spill){base->width, base->columns | TKM_COLUMN_BIT(TKM_BASE_END), .base = base};
}

/* The spill that has the ids. */
static inline const tkm_spill *tkm_spill_base(const tkm_spill *spill) {
    return spill->base ? spill->base : spill;
}

/* Opens or creates STEM.ids and STEM.index. TKM_ERR_MISMATCH if they hold less than its size. */
tkm_status tkm_spill_open(tkm_spill *spill, const char *stem, tkm_error *error);
/* The same for a spill that must exist. It is closed after a failure. */
tkm_status tkm_spill_open_to_read(tkm_spill *spill, const char *stem, tkm_error *error);
void tkm_spill_close(tkm_spill *spill);
tkm_status tkm_spill_sync(const tkm_spill *spill, tkm_error *error);
tkm_status tkm_spill_remove(tkm_spill *spill, tkm_error *error); /* Unless it is closed. */

/* The memory that so many documents take once they are read. */
static inline uint64_t tkm_spill_bytes(tkm_spill_size size, size_t width) {
    return size.tokens * width + size.documents * sizeof(tkm_spill_entry);
}

/* The columns that the spill lacks are read as 0. */
tkm_status tkm_spill_read_index(const tkm_spill *spill, uint64_t first, size_t count,
                                tkm_spill_entry *entries, tkm_error *error);
/* It leaves `entries` overwritten. */
tkm_status tkm_spill_write_index(const tkm_spill *spill, uint64_t first, size_t count,
                                 tkm_spill_entry *entries, tkm_error *error);

/* Neither is for a view. */
tkm_status tkm_spill_write_ids(const tkm_spill *spill, uint64_t first, tkm_bytes ids,
                               tkm_error *error);
tkm_status tkm_spill_read_ids(const tkm_spill *spill, uint64_t first, size_t count, char *ids,
                              tkm_error *error);

/* Has the system read these ids into its cache, if the spill is no chain. */
void tkm_spill_read_ahead(const tkm_spill *spill, uint64_t first, uint64_t count);

/* Consecutive ids of a spill, and where they are wanted. */
typedef struct tkm_spill_piece {
    uint64_t first, count;
    char *to;
} tkm_spill_piece;

typedef TKM_ARRAY(tkm_spill_piece) tkm_spill_pieces;

/* Not for a view. Small pieces that follow each other closely in the spill take one read. */
tkm_status tkm_spill_read_pieces(const tkm_spill *spill, const tkm_spill_pieces *pieces,
                                 tkm_error *error);

/* Appends to a batch those of an entry's values that are in `columns`. */
tkm_status tkm_spill_entry_to_batch(const tkm_spill_entry *entry, tkm_column_set columns,
                                    tkm_token_batch *batch, tkm_error *error);

/* For an index whose ends do not rise. */
tkm_status tkm_spill_fail_damaged(const tkm_spill *spill, tkm_error *error);

/* Where a document begins; one past the last, the number of tokens. */
tkm_status tkm_spill_start(const tkm_spill *spill, uint64_t document, uint64_t *token,
                           tkm_error *error);

#endif
