/* What tkm_corpus_open() makes: the files, and the checked options for reading them. */
#ifndef TKM_CORPUS_CATALOG_H
#define TKM_CORPUS_CATALOG_H

#include <limits.h>
#include <stdatomic.h>
#include <time.h>

#include "base/arena.h"
#include "base/storage/storage.h"
#include "corpus/inventory.h"

typedef enum tkm_input_format {
    TKM_FORMAT_UNKNOWN,
    TKM_FORMAT_JSONL,
    TKM_FORMAT_JSON,
    TKM_FORMAT_CSV,
    TKM_FORMAT_TSV,
    TKM_FORMAT_TEXT,
    TKM_FORMAT_PARQUET,
    TKM_FORMAT_ARROW,
    TKM_FORMAT_WET,
    TKM_FORMAT_CALLBACK
} tkm_input_format;

typedef enum tkm_compression { TKM_PLAIN, TKM_GZIP, TKM_ZSTD, TKM_XZ, TKM_BZIP2 } tkm_compression;

typedef enum tkm_text_unit {
    TKM_UNIT_FILE,
    TKM_UNIT_LINE,
    TKM_UNIT_PARAGRAPH,
    TKM_UNIT_SEPARATED
} tkm_text_unit;

typedef struct tkm_dialect {
    tkm_input_format format;  /* Overrides every file's name, unless unknown. */
    tkm_input_format implied; /* What the other options suggest, for names that tell nothing. */
    tkm_bytes field;          /* It ends in NUL too. */
    bool names_field;         /* It is not just the default. */
    tkm_text_unit unit;
    tkm_bytes separator; /* Its line ends are LF. */
    char delimiter;      /* NUL if not given. */
    bool has_quotes;
    bool takes_any_record; /* See modes.h. */
    const char *encoding;  /* NULL for UTF-8. */
} tkm_dialect;

typedef struct tkm_entry {
    tkm_corpus_file file;
    tkm_input_format format;
    tkm_compression compression;
    uint64_t device, inode; /* Both 0 for a callback, and in a corpus from a plan. */
    struct timespec modified;
    const tkm_input *origin; /* For stdin, a callback or an Arrow stream; else NULL. */
    atomic_bool is_spent;    /* A pass has begun to read this one-shot input. */
    const char *copy;        /* Unless NULL, that pass saves its bytes there. */
    bool reads_copy;         /* A later pass has begun. */
    bool is_cached;          /* It lies in the hub's cache. */
    const char *address;     /* Of an object, with any secrets, which `file.path` lacks. */

    /* In an archive. The stamp, version, inode, time and address above are then the archive's. */
    bool is_of_whole_archive;  /* No glob chose among its members. */
    uint32_t member_name_size; /* The path is the archive's, a slash and this name. */
    uint64_t member;           /* From 1; 0 for a file of its own. */
    uint64_t archive_size;
} tkm_entry;

/* Fills in what the file system or the store says of `path`. Strings go to `arena`. */
tkm_status tkm_entry_examine(tkm_entry *entry, const char *path, tkm_arena *arena,
                             tkm_error *error);

/* The same for an object whose facts are at hand. With a NULL `arena` it keeps no string, and the
 * entry cannot be opened. */
tkm_status tkm_entry_of_object(tkm_entry *entry, tkm_pinned_object object, tkm_arena *arena,
                               tkm_error *error);

/* The entry's object, or that of the archive which holds it. */
static inline tkm_pinned_object tkm_entry_object(const tkm_entry *entry) {
    return (tkm_pinned_object){entry->address, entry->file.version,
                               entry->member ? entry->archive_size : entry->file.size};
}

/* The path of the entry's file, or of the archive that holds it. */
const char *tkm_entry_disk_path(const tkm_entry *entry, char room[PATH_MAX]);

/* A folder, an archive or a glob, kept so that it can be listed again without the files that are
 * held out. */
typedef struct tkm_search {
    const char *label, *root;
    const char *pattern; /* Below the root; NULL for a folder. */
    bool is_cached, is_archive;
    size_t name_size;    /* Of an archive: how much of `root` is in the names of its entries. */
    size_t first, end;   /* The entries that it gave. */
    const char *address; /* Of an archive: `root` with its secrets; or NULL. */
} tkm_search;

struct tkm_corpus {
    tkm_dialect dialect;
    TKM_ARRAY(tkm_entry) entries;
    TKM_ARRAY(tkm_search) searches;
    TKM_ARRAY(tkm_left_out) left_out;
    uint64_t left_out_total;
    const char *doubt; /* Why a folder is refused, or NULL. Such a folder gave no entries. */
    tkm_arena arena;
};

struct stat;
uint64_t tkm_stamp_of(const struct stat *facts);

static inline bool tkm_format_is_columnar(tkm_input_format format) {
    return format == TKM_FORMAT_PARQUET || format == TKM_FORMAT_ARROW;
}

/* A separator may hold line ends, so those of such a file are unified before it is sought. */
static inline bool tkm_is_separated_text(const tkm_entry *entry, const tkm_dialect *dialect) {
    return entry->format == TKM_FORMAT_TEXT && dialect->unit == TKM_UNIT_SEPARATED;
}

/* Where conversations lie; NULL for the usual places. */
static inline const char *tkm_messages_field(const tkm_dialect *dialect) {
    return dialect->names_field ? dialect->field.data : NULL;
}

const char *tkm_input_format_name(tkm_input_format format);

/* Checks `options`, and copies its strings to `arena`. */
tkm_status tkm_dialect_init(tkm_dialect *dialect, const tkm_input_options *options,
                            tkm_arena *arena, tkm_error *error);

#endif
