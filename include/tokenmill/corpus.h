/** Where documents come from, and how files are read: the inputs of packing and counting. */
#ifndef TOKENMILL_CORPUS_H
#define TOKENMILL_CORPUS_H

#include "tokenmill/base.h"
#include "tokenmill/option.h"
#include "tokenmill/store.h"

/** Gives the next document, or sets `*found` to false after the last. The text must stay valid
 *  until the next call; text whose `data` is NULL is a bad record. Calls come from any of the
 *  library's threads, but never two at once. A failure ends the whole job with its message. */
typedef tkm_status (*tkm_document_fn)(void *context, tkm_bytes *text, bool *found,
                                      tkm_error *error);

typedef enum tkm_input_kind {
    /** A file, a folder, a glob, "hf://datasets/OWNER/NAME[@REVISION]/GLOB", or "-" for stdin. */
    TKM_INPUT_PATH = 0,
    /** The documents that `next` gives. */
    TKM_INPUT_CALLBACK = 1,
    /** `context` is a `struct ArrowArrayStream *`. It is read like a callback, to its end; the
     *  caller releases it afterwards. */
    TKM_INPUT_ARROW_STREAM = 2,
    /** `next` gives records as JSON objects, like the lines of a JSONL file. */
    TKM_INPUT_RECORDS = 3
} tkm_input_kind;

/** One input. `{.name = "corpus.jsonl"}` is a path. */
typedef struct tkm_input {
    const char *name; /**< The path; for the other kinds, a label for messages, or NULL. */
    tkm_input_kind kind;
    tkm_document_fn next;
    void *context;
} tkm_input;

/** How inputs are read. NULL and 0 give the defaults. Choices are spelled as in the command. */
typedef struct tkm_input_options {
    size_t struct_size;
    /** "jsonl", "json", "csv", "tsv", "text", "parquet", "arrow" or "wet". Default: by the file's
     *  name. */
    const char *format;
    /** The field or column that holds the text; dots step into nested ones. Default: "text",
     *  or for conversations the whole record. */
    const char *field;
    /** One document of plain text: "file" (the default), "line" or "paragraph". */
    const char *text_unit;
    /** Cuts plain text into documents wherever this stands. */
    const char *separator;
    /** The byte between the cells of CSV or TSV. */
    const char *delimiter;
    /** "double" (the default), or "none" where quotes in CSV or TSV are ordinary text. */
    const char *quoting;
    /** The encoding of text files, by any name that iconv knows. Default: UTF-8. */
    const char *encoding;
    /** The cache folder and the fetch callback for hf:// inputs. Its other fields are not used. */
    const tkm_store_options *hub;
    tkm_warning_fn warn; /**< Called only by tkm_corpus_open(). */
    void *context;
    /** Options by name, or NULL. Those for reading count where the field above is NULL. */
    const tkm_option_values *values;
} tkm_input_options;
#define TKM_INPUT_OPTIONS_INIT                                                                     \
    { sizeof(tkm_input_options) }

/** An ordered list of files, and how to read them. It is immutable, so jobs may share it; but a
 *  pipe, a callback or an Arrow stream gives its documents only once. */
typedef struct tkm_corpus tkm_corpus;

/** Lists and checks the files. Keeps only each input's `next` and `context`; `options` may be NULL.
 *  The caller releases `*out` with tkm_corpus_free(). */
TKM_API tkm_status tkm_corpus_open(const tkm_input *inputs, size_t input_count,
                                   const tkm_input_options *options, tkm_corpus **out,
                                   tkm_error *error);
TKM_API void tkm_corpus_free(tkm_corpus *corpus);

#endif
