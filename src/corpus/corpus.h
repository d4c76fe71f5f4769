/* Documents out of files. A pass reads a corpus once, as a sequence of chunks: a reader claims the
 * next chunk in turn, then reads and parses it beside the others. The documents and their positions
 * never depend on the chunk size or on the threads. */
#ifndef TKM_CORPUS_CORPUS_H
#define TKM_CORPUS_CORPUS_H

#include "base/buffer.h"
#include "base/cpu.h"
#include "base/digest.h"
#include "record/fields.h"
#include "tokenmill/corpus.h"

/* The most bytes of one record, or of one stretch of a text file that has no cut. */
#define TKM_MAX_RECORD_BYTES TKM_GIB

typedef struct tkm_corpus_file {
    const char *name;   /* Relative to the folder or glob that gave it; a lone file's own name. */
    const char *path;   /* For messages. */
    const char *format; /* As tkm_input_options spells it, or "callback". */
    bool is_one_shot;   /* A pipe or a callback: it has no size yet, and cannot resume. */
    uint64_t size;
    uint64_t stamp; /* Differs once the file was written to or replaced. Not for the manifest. */
    /* An object's, or NULL. It stands for the content, which need never be read whole. */
    const char *version;
} tkm_corpus_file;

size_t tkm_corpus_file_count(const tkm_corpus *corpus);
const tkm_corpus_file *tkm_corpus_file_at(const tkm_corpus *corpus, size_t file);

/* The options that shape the documents, as a new Jansson object; NULL when memory runs out. */
struct json_t *tkm_corpus_contract(const tkm_corpus *corpus, bool gives_records);

/* `offset` counts the bytes of decoded text, or the rows of a table. */
typedef struct tkm_corpus_position {
    uint64_t file, offset;
} tkm_corpus_position;

static inline bool tkm_position_is_before(tkm_corpus_position one, tkm_corpus_position other) {
    return one.file < other.file || (one.file == other.file && one.offset < other.offset);
}

/* As tkm_tokenizer_find_cut(): a place at or after `from`, or `window.size` for none. */
typedef size_t (*tkm_cut_fn)(const void *context, tkm_bytes window, size_t from);

typedef struct tkm_pass_settings {
    size_t chunk_size;         /* 0 gives the default. */
    size_t threads;            /* For digests, and to bound what is decompressed ahead. */
    bool skips_errors;         /* Count bad records and go on. */
    bool wants_digests;        /* Hash the bytes as they are read. */
    tkm_corpus_position start; /* {0}, or the `end` of a chunk of any earlier pass. */
    tkm_cut_fn find_cut;       /* For a text file that is one document. NULL keeps it whole. */
    const void *cut_context;
    tkm_corpus_position end; /* {0} for the corpus's end, or a place that could be a `start`. */
    bool gives_records; /* A document is a JSON record, or a table's row as one, not just a text. */
    tkm_field_request fields; /* Its names must outlive the pass. */
} tkm_pass_settings;

typedef struct tkm_pass tkm_pass;

/* It fails as tkm_corpus_check_folders() does. */
tkm_status tkm_pass_new(const tkm_corpus *corpus, const tkm_pass_settings *settings, tkm_pass **out,
                        tkm_error *error);
void tkm_pass_free(tkm_pass *pass); /* After its readers. */

/* Says, before reading, where temporary files go (a folder that outlives the pass) and whether
 * memory is scarce. Otherwise they go to the system's folder, and it is not. */
void tkm_pass_set_room(tkm_pass *pass, const char *scratch, bool saves_memory);

/* The digest and size of a file's stored bytes, while no reader is at work. It reads only the
 * blocks that the readers have not hashed, so it works before reading too, except for a one-shot
 * input, which must have been read to its end. An object's digest is that of its version. */
tkm_status tkm_pass_digest(tkm_pass *pass, size_t file, tkm_digest *digest, uint64_t *size,
                           tkm_error *error);

/* The place and cause of the first record that was skipped, or NULL. Call it after reading. */
const char *tkm_pass_first_skip(tkm_pass *pass);

/* A worker cannot know how many lines precede its part of a file. They are counted only when a
 * message needs them. */
typedef struct tkm_place {
    size_t file;
    uint64_t uncounted; /* The line ends in so many of the file's first bytes are still to add. */
    uint64_t number;    /* The line or row, from 1. 0 if the message already names its place. */
    bool counts_items;  /* It counts the items of a JSON array, and those before `uncounted` not. */
} tkm_place;

/* Puts the file and the line or row before the message. */
void tkm_place_prefix(tkm_place place, const tkm_corpus *corpus, tkm_error *error);

typedef struct tkm_document {
    tkm_bytes text;               /* Valid UTF-8. */
    tkm_corpus_position position; /* Of its record; the same for all pieces of a document. */
    bool is_continued;            /* The chunk before this one holds an earlier piece. */
    bool continues;               /* The next chunk holds a later piece. */
    tkm_place place;
    /* A JSON object with at least the fields that were asked for, as far as the record has them.
     * `data` is NULL if none were asked for, or if the input is bare text. */
    tkm_bytes fields;
    tkm_field_types field_types;
    const char *why_no_text; /* NULL if it has one; see tkm_field_request. */
} tkm_document;

/* The field that --field names; NULL if it was not given. */
const char *tkm_corpus_named_field(const tkm_corpus *corpus);

/* It may have no documents. */
typedef struct tkm_chunk {
    uint64_t index; /* 0, 1, 2 and so on, wherever the pass starts. */
    const tkm_document *documents;
    size_t count;
    uint64_t skipped;        /* Bad records that were passed over. */
    uint64_t progress;       /* About how many of the corpus's stored bytes lie before its end. */
    tkm_corpus_position end; /* Where the next chunk starts. */

    /* Where a place in the chunk has `uncounted` bytes, its `number` counts from the chunk's start,
     * and so does `end_line`. Whoever takes the chunks in order can add those up. */
    bool counts_from_start;
    uint64_t end_line; /* The line ends before `end`, in a text file that goes on there. */
} tkm_chunk;

/* Holds one chunk and the memory behind it. A pass may have any number; each is for one thread at
 * a time. */
typedef struct tkm_chunk_reader tkm_chunk_reader;

tkm_status tkm_chunk_reader_new(tkm_pass *pass, tkm_chunk_reader **out, tkm_error *error);
void tkm_chunk_reader_free(tkm_chunk_reader *reader);

/* Gives the next chunk, valid until the reader's next call, or NULL after the last. Call it with no
 * lock held; it waits only for readers inside this call. Once a chunk is bad, calls fail with the
 * first error in corpus order. All earlier chunks are still delivered, and some later may be. */
tkm_status tkm_chunk_read(tkm_chunk_reader *reader, const tkm_chunk **chunk, tkm_error *error);

/* Treats a document of the reader's chunk as a bad record, for the reason in `error`: TKM_OK if it
 * is to be skipped, which the caller counts. TKM_ERR_UNSUPPORTED is for a fault that the whole file
 * is likely to share, so that skipping is not advised. */
tkm_status tkm_chunk_reject(tkm_chunk_reader *reader, const tkm_document *document,
                            tkm_status status, tkm_error *error);

#endif
