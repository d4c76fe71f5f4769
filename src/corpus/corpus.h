/* Documents out of files. A corpus is an ordered list of files, read once as a sequence of chunks.
 * Each worker has a reader: it claims the next chunk in turn, then reads and parses it alone.
 * The documents and their positions never depend on the chunk size or on the threads. */
#ifndef TKM_CORPUS_CORPUS_H
#define TKM_CORPUS_CORPUS_H

#include "base/buffer.h"
#include "base/digest.h"
#include "tokenmill/corpus.h"

/* The most bytes of one record, or of one stretch of a text file that has no cut. */
#define TKM_MAX_RECORD_BYTES TKM_GIB

typedef struct tkm_corpus tkm_corpus;
typedef struct tkm_corpus_reader tkm_corpus_reader;

/* A place at or after `from` where a longer text may be cut, or 0 if `text` shows none. `text` is
 * valid UTF-8 out of the middle of a document. */
typedef size_t (*tkm_cut_fn)(const void *context, tkm_bytes text, size_t from);

typedef struct tkm_corpus_settings {
    size_t chunk_size;   /* 0 gives the default. */
    size_t threads;      /* For digests, and to bound what is decompressed ahead. */
    bool wants_digests;  /* Hash the bytes as they are read. */
    tkm_cut_fn find_cut; /* NULL keeps every document in one piece. */
    const void *cut_context;
    tkm_warning_fn warn; /* Called only by tkm_corpus_open() and tkm_corpus_warn_skipped(). */
    void *warn_context;
} tkm_corpus_settings;

typedef struct tkm_corpus_file {
    const char *name;   /* Relative to the folder or glob that gave it; a lone file's own name. */
    const char *path;   /* For messages. */
    const char *format; /* As tkm_input_options spells it, or "callback". */
    size_t input;       /* Which of the inputs gave it. */
    bool is_one_shot;   /* A pipe or a callback: it has no size yet, and cannot resume. */
    uint64_t size;
    uint64_t stamp; /* Differs once the file was written to or replaced. Not for the manifest. */
} tkm_corpus_file;

/* `offset` counts the bytes of decoded text, or the rows of a table. */
typedef struct tkm_corpus_position {
    uint64_t file, offset;
} tkm_corpus_position;

typedef struct tkm_document {
    tkm_bytes text;               /* Valid UTF-8. */
    tkm_corpus_position position; /* Of its record; the same for all pieces of a document. */
    bool is_continued;            /* The chunk before this one holds an earlier piece. */
    bool continues;               /* The next chunk holds a later piece. */
} tkm_document;

/* It lives until its reader's next call. It may have no documents. */
typedef struct tkm_chunk {
    uint64_t index; /* 0, 1, 2 and so on, also after tkm_corpus_seek(). */
    const tkm_document *documents;
    size_t count;
    uint64_t skipped;        /* Bad records that on_error "skip" passed over. */
    uint64_t progress;       /* About how many of the files' stored bytes are behind its end. */
    tkm_corpus_position end; /* Where the next chunk starts: seek here to resume. */
} tkm_chunk;

/* Lists and checks the files. It copies what it keeps; `options` may be NULL. */
tkm_status tkm_corpus_open(const tkm_input *inputs, size_t input_count,
                           const tkm_input_options *options, const tkm_corpus_settings *settings,
                           tkm_corpus **out, tkm_error *error);
void tkm_corpus_free(tkm_corpus *corpus); /* After its readers. */

size_t tkm_corpus_file_count(const tkm_corpus *corpus);
const tkm_corpus_file *tkm_corpus_file_at(const tkm_corpus *corpus, size_t file);

/* Starts at the `end` of a chunk of an earlier run, of any chunk size. Call it before reading. */
void tkm_corpus_seek(tkm_corpus *corpus, tkm_corpus_position position);

/* The digest and size of a file's stored bytes, while no reader is at work. It reads only the
 * blocks that the readers have not hashed, so it works before reading too, except for a one-shot
 * input, which must have been read to its end. */
tkm_status tkm_corpus_digest(tkm_corpus *corpus, size_t file, tkm_digest *digest, uint64_t *size,
                             tkm_error *error);

/* If records were skipped, warns with the place and cause of the first. Call it after reading. */
void tkm_corpus_warn_skipped(tkm_corpus *corpus);

/* A reader belongs to one thread. Threads may make and free theirs at any time. */
tkm_status tkm_corpus_reader_new(tkm_corpus *corpus, tkm_corpus_reader **out, tkm_error *error);
void tkm_corpus_reader_free(tkm_corpus_reader *reader);

/* Gives the next chunk, or NULL after the last. It waits only for readers inside this call. Once a
 * chunk is bad, every call for it or a later one fails with the first error in corpus order, while
 * all earlier chunks are still delivered. */
tkm_status tkm_corpus_next(tkm_corpus_reader *reader, const tkm_chunk **chunk, tkm_error *error);

#endif
