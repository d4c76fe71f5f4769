/* A source turns one file, or a run of small ones, into chunks, in two steps: one thread at a time
 * claims the next part, and then any number load theirs. */
#ifndef TKM_CORPUS_SOURCE_SOURCE_H
#define TKM_CORPUS_SOURCE_SOURCE_H

#include "columnar/column.h"
#include "corpus/catalog.h"
#include "corpus/collector.h"
#include "corpus/source/archive.h"
#include "corpus/source/sums.h"
#include "corpus/text/syntax.h"

/* What all sources of a pass share. */
typedef struct tkm_reading {
    const tkm_corpus *corpus;
    tkm_pass_settings settings;
    tkm_file_sum *sums;  /* One for each file. */
    const char *scratch; /* A folder for temporary files; NULL for the system's. */
    tkm_archive *
        *archive; /* Where the reader whose turn it is keeps the open archive; may be NULL. */
} tkm_reading;

/* A decoded part of a table that is too large for one chunk, so that several share it. */
typedef struct tkm_shared_part {
    atomic_size_t users;
    tkm_cells cells;
} tkm_shared_part;

/* Sets `*part`, which may be NULL, to NULL. */
void tkm_shared_part_release(tkm_shared_part **part);

/* One part of a source, and a reader's memory for it. */
typedef struct tkm_claim {
    uint64_t begin, end; /* Bytes of text, or rows. */
    uint64_t progress;   /* The source's stored bytes before `end`. */
    bool is_last;
    uint64_t first_line;
    uint64_t line_ends, counted_size; /* A stream source counts them in so many bytes. */
    tkm_column_part part;
    tkm_shared_part *shared; /* NULL unless `part` is decoded already. */
    size_t first_block, end_block;
    bool is_spooled; /* The text was decoded early, and lies in a temporary file. */
    uint64_t spooled_at;

    tkm_buffer bytes; /* Empty at first. */
    tkm_cells cells;
    tkm_collector collector; /* Claims report failures here too. */
} tkm_claim;

typedef struct tkm_source tkm_source;

typedef struct tkm_source_ops {
    tkm_status (*claim)(tkm_source *source, tkm_claim *claim);
    tkm_status (*load)(tkm_source *source, tkm_claim *claim);
    void (*destroy)(tkm_source *source); /* Releases what the source owns, but not the struct. */
} tkm_source_ops;

/* The first member of each kind's struct. */
struct tkm_source {
    const tkm_source_ops *ops;
    const tkm_reading *reading;
    const tkm_entry *entry;
    size_t file, end_file;
    uint64_t offset;     /* Where the next claim begins. */
    atomic_size_t users; /* The pass, and the readers that hold its chunks. */
};

/* Sets `*out` to a zeroed struct of `size` bytes that begins with a tkm_source; NULL when memory
 * runs out. */
void *tkm_source_new(size_t size, const tkm_source_ops *ops, const tkm_reading *reading,
                     tkm_corpus_position start, tkm_source **out);
void tkm_source_free(tkm_source *source);

/* Picks the kind of source. The caller frees `*out`, also after a failure. */
tkm_status tkm_source_open(const tkm_reading *reading, tkm_corpus_position start, tkm_source **out,
                           tkm_error *error);

/* The kinds, on the same terms. The first two leave `*out` NULL for a file that they cannot take.
 */
typedef tkm_status tkm_source_opener(const tkm_reading *reading, tkm_corpus_position start,
                                     tkm_source **out, tkm_error *error);
tkm_source_opener tkm_small_files_open, tkm_range_source_open, tkm_stream_source_open,
    tkm_column_source_open, tkm_callback_source_open;

/* As tkm_stream_memory(), for a stream source; 0 after its last claim. */
uint64_t tkm_stream_source_memory(const tkm_source *source);

/* Gives the layout the pass's way to cut a document, where cutting is safe. */
tkm_status tkm_source_allow_cuts(const tkm_source *source, tkm_layout *layout, tkm_error *error);

/* Parses the text that follows TKM_PIECE_LEAD bytes in `claim->bytes`. */
tkm_status tkm_claim_parse(tkm_claim *claim, const tkm_layout *layout, tkm_place place);

tkm_status tkm_claim_fail_too_large(tkm_claim *claim, const tkm_layout *layout, tkm_place place);

/* A table's rows are read as JSON objects when more than one column of them is needed. */
static inline bool tkm_reads_whole_rows(const tkm_reading *reading) {
    return reading->settings.gives_records || tkm_field_request_is_any(reading->settings.fields);
}

static inline tkm_row_request tkm_row_request_of(const tkm_reading *reading) {
    return (tkm_row_request){!reading->settings.gives_records, reading->settings.fields,
                             reading->corpus->dialect.takes_any_record};
}

/* The column of a table that holds the text, or the messages; NULL for their usual places. */
static inline const char *tkm_main_column(const tkm_reading *reading) {
    const tkm_dialect *dialect = &reading->corpus->dialect;
    return reading->settings.gives_records ? tkm_messages_field(dialect) : dialect->field.data;
}

/* The `text_field` of tkm_collector_add_rows(), for the cells of a table. */
static inline const char *tkm_text_field_of_rows(const tkm_reading *reading) {
    bool has_text_inside = tkm_reads_whole_rows(reading) && !reading->settings.gives_records;
    return has_text_inside ? tkm_main_column(reading) : NULL;
}

/* An object's version stands for its content. */
static inline bool tkm_needs_digest(const tkm_reading *reading, const tkm_entry *entry) {
    return reading->settings.wants_digests && !entry->address;
}

static inline bool tkm_is_stored_as_text(const tkm_entry *entry, const tkm_dialect *dialect) {
    return !entry->file.is_one_shot && entry->compression == TKM_PLAIN && !entry->member &&
           !dialect->encoding && !tkm_format_is_columnar(entry->format);
}

#endif
