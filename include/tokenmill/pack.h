/** Packing: corpora in, a dataset that trainers read out.
 *
 *  A job has sources (corpora) and splits, and each split is made of parts of sources. Most jobs
 *  need only tkm_pack_new(), tkm_pack_add_inputs() and tkm_pack_run(). The bytes written depend on
 *  the inputs and on the options under "What is written", and on nothing else.
 *
 *  A job is for one thread at a time. It copies the structs and strings that it is given; the
 *  tokenizer and the corpora are borrowed, and must outlive it. */
#ifndef TOKENMILL_PACK_H
#define TOKENMILL_PACK_H

#include "tokenmill/corpus.h"
#include "tokenmill/tokenizer.h"

typedef struct tkm_pack tkm_pack;

/** Replaces every match in a document before it is encoded, as Python's str.replace or re.sub. */
typedef struct tkm_text_rule {
    size_t struct_size;
    const char *literal; /**< Give either this or `regex`. */
    const char *regex;
    const char *replacement; /**< After a regex, `\1` and `\g<name>` stand for its groups. */
    const char *source;      /**< The one source that it is for, or NULL for all. */
} tkm_text_rule;

/** Where a run stands. Later versions may add fields. */
typedef struct tkm_pack_progress {
    const char *stage; /**< Such as "checking", "signing", "encoding" or "writing". */
    const char *name;  /**< The source or split in hand, or "". */
    uint64_t done;     /**< Bytes of this stage's work on `name`. */
    uint64_t total;    /**< 0 where it is not known, as for a pipe. */
    uint64_t documents, tokens;
} tkm_pack_progress;

/** Called about ten times a second, on the thread that called the library. Return false to stop
 *  with TKM_ERR_CANCELLED; running the same job again continues from there. */
typedef bool (*tkm_pack_progress_fn)(void *context, const tkm_pack_progress *progress);

/** Choices are spelled as on the command line. NULL and 0 mean the default, which comes first. */
typedef struct tkm_pack_options {
    size_t struct_size;

    /* What is written. */
    const char *packing; /**< "documents", or "concat" given a length; "framed", "best-fit". */
    uint64_t length;     /**< Ids in a row. */
    const char *format;  /**< "hf", "megatron", "npy", "raw", "llmc". */
    const char *dtype;   /**< The narrowest that holds every id; "uint16", "int32", ... */
    const char *document_tokens; /**< What marks a document: "eos", "bos", "both", "none". */
    const char *bos, *eos, *pad; /**< Spellings of tokens, in place of the tokenizer's own. */
    const char *special_text;    /**< A special token's spelling: "auto", "token", "plain". */
    const char *on_error;        /**< At a bad record: "fail", "skip". */
    const char *checksum;        /**< "xxh3"; "sha256" records both. */
    uint64_t shard_tokens;       /**< Ids in a shard; the default depends on the format. */
    uint64_t seed;               /**< For `shuffle`, and for the samples of a blend. */
    uint32_t shuffle;            /**< Nonzero: every split's documents in a uniform random order. */
    uint32_t attention_mask;     /**< Nonzero: add that column. */
    /** Where the tokenizer came from, noted in the manifest so that rows can be decoded later. */
    const char *tokenizer_name, *tokenizer_revision, *tokenizer_subfolder;

    /* How the work is done. */
    uint64_t expected_vocabulary; /**< Tokens, without added ones. Another count is an error. */
    size_t threads;               /**< The CPUs that this process may use. */
    uint64_t overwrite;           /**< Nonzero: replace another dataset at the output. */
    size_t chunk_bytes;           /**< Input that a thread takes at once; TOKENMILL_CHUNK_BYTES. */
    uint64_t checkpoint_bytes; /**< Input per thread and checkpoint; TOKENMILL_CHECKPOINT_BYTES. */
    tkm_pack_progress_fn progress;
    tkm_warning_fn warn;
    void *context; /**< For both callbacks. */

    /* More of what is written. */
    /** What becomes of a document longer than `length`, with the packing "best-fit" or "documents":
     *  "split" (for text), "truncate", "drop", "fail" (for conversations). */
    const char *overlong;
    uint64_t no_labels; /**< Nonzero: best-fit of text leaves that column to the collator. */

    /** Nonzero: each record is a conversation, as chat.h describes it, and gets labels. Given a
     *  length, the packing is then "best-fit". An input's `field` names the list of messages. */
    uint64_t chat;
    const char *train_on;      /**< "assistant", "last", "all". */
    const char *chat_template; /**< A template's text, in place of the tokenizer's. */
    /** One of the tokenizer's named templates; with `chat_template`, what messages call that. */
    const char *chat_template_name;
    const char *chat_vars; /**< A JSON object of variables for the template. */
    const char *chat_date; /**< Such as "2025-01-31". Needed if the template asks for the date. */

    /** Bytes that the whole process may hold; it changes nothing that is written. Fewer threads
     *  work if not all fit, and a run that still passes it stops with TKM_ERR_MEMORY. */
    uint64_t memory;

    /** Options by name, or NULL; newer ones have no field here. A field that is not 0 or NULL wins.
     *  Give the same set to tkm_corpus_open(), which takes the options for reading. */
    const tkm_option_values *values;
} tkm_pack_options;
#define TKM_PACK_OPTIONS_INIT                                                                      \
    { sizeof(tkm_pack_options) }

/** Checks the options against each other and the tokenizer. `options` may be NULL. The caller
 *  releases `*out` with tkm_pack_free(). */
TKM_API tkm_status tkm_pack_new(const tkm_tokenizer *tokenizer, const tkm_pack_options *options,
                                tkm_pack **out, tkm_error *error);
TKM_API void tkm_pack_free(tkm_pack *job);

/** The split "train", and with one of the three ways to hold data out, "validation". */
typedef struct tkm_pack_inputs {
    size_t struct_size;
    const tkm_corpus *corpus;
    const tkm_corpus *validation_corpus;
    /** So many documents of `corpus`, or such a share of them: the last, or with `shuffle`, those
     *  chosen by a hash of their text. */
    uint64_t validation_documents;
    double validation_fraction;
} tkm_pack_inputs;

TKM_API tkm_status tkm_pack_add_inputs(tkm_pack *job, const tkm_pack_inputs *inputs,
                                       tkm_error *error);

/** Rules apply in the order of these calls: first those for every source, then a source's own. */
TKM_API tkm_status tkm_pack_add_rule(tkm_pack *job, const tkm_text_rule *rule, tkm_error *error);

/** Documents that are encoded once, however many parts draw on them. */
typedef struct tkm_pack_source {
    size_t struct_size;
    const char *name;
    const tkm_corpus *corpus;
    uint64_t expected_documents; /**< Another count is TKM_ERR_MISMATCH; 0 accepts any. */

    /** Nonzero: slices see the documents in the order of NumPy's
     *  default_rng(permutation_seed).permutation(), as after train_test_split() of `datasets`.
     *  This takes 4 bytes of memory for each document; `shuffle` takes none. */
    uint64_t permute;
    uint64_t permutation_seed;

    /** Options with TKM_OPTION_IN_SOURCE, which win over the job's for this source. May be NULL. */
    const tkm_option_values *values;
} tkm_pack_source;

TKM_API tkm_status tkm_pack_add_source(tkm_pack *job, const tkm_pack_source *source,
                                       tkm_error *error);

typedef struct tkm_pack_split {
    size_t struct_size;
    const char *name;
    uint64_t expected_documents; /**< Another count is TKM_ERR_MISMATCH; 0 accepts any. */

    /** The size of a blend; a part that is too small for its share is repeated. With 0, the blend
     *  is as large as it can be without repeating a document. */
    uint64_t blend_tokens;

    /** Shard files are named PREFIX and a number of six digits, from `first_shard`. NULL leaves
     *  the names to the format. */
    const char *shard_prefix;
    uint64_t first_shard;
} tkm_pack_split;

TKM_API tkm_status tkm_pack_add_split(tkm_pack *job, const tkm_pack_split *split, tkm_error *error);

/** Puts documents of a source into a split; add both first. Parts follow each other, unless they
 *  have weights: then they are interleaved, with tokens in proportion to the weights, and a part
 *  that is not needed whole gives a random sample. A run refuses splits that overlap. */
typedef struct tkm_pack_part {
    size_t struct_size;
    const char *split;
    const char *source;

    /** "START:STOP", or NULL for all. Either bound may be left out, and a minus sign counts from
     *  the end. A bound is a number of documents ("-100000"), a percentage of them ("90%", to the
     *  nearest), a fraction ("0.0005", rounded up), or a number of tokens ("100000000 tokens"),
     *  which may fall inside a document. */
    const char *slice;
    double weight; /**< Positive in all the parts of a split, or 0 in all. */
} tkm_pack_part;

TKM_API tkm_status tkm_pack_add_part(tkm_pack *job, const tkm_pack_part *part, tkm_error *error);

/** What a run did. Later versions may add fields. */
typedef struct tkm_pack_result {
    const char *manifest;   /**< The JSON of tokenmill.json, which holds every count. */
    uint64_t input_bytes;   /**< The size of all inputs, as stored. */
    uint64_t resumed_bytes; /**< The part of it that an interrupted run had done. */
    bool already_complete;  /**< The output was there and intact, so nothing was written. */
} tkm_pack_result;

/** Writes the dataset to the folder `output`, which appears complete or not at all. A job runs
 *  once. `*result` lives as long as the job; `result` may be NULL.
 *
 *  TKM_ERR_EXISTS: something else is at `output`. TKM_ERR_BUSY: another run is writing it. */
TKM_API tkm_status tkm_pack_run(tkm_pack *job, const char *output, const tkm_pack_result **result,
                                tkm_error *error);

#endif
