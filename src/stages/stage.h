/* A stage takes batches of records between reading and tokenizing. It may drop records, rewrite
 * them, or give their ids itself. A stage is one file that defines a tkm_stage_ops, and one row of
 * the table in table.c, which also fixes their order.
 *
 * What a stage does to a record must depend only on the record and the options, and never on the
 * batch: batches differ with the number of threads and tasks. */
#ifndef TKM_STAGES_STAGE_H
#define TKM_STAGES_STAGE_H

#include "base/json_out.h"
#include "corpus/corpus.h"
#include "option/option.h"
#include "record/records.h"
#include "tokenmill/chat.h"
#include "tokenmill/encode.h"

/* What a stage is opened with. All of it outlives the stage. */
typedef struct tkm_stage_context {
    const tkm_option_values *options;
    const tkm_tokenizer *tokenizer; /* NULL where nothing is tokenized. */
    const tkm_chat *chat;           /* Unless NULL, records are conversations. */
    const struct tkm_rules *rules;  /* May be NULL. */
} tkm_stage_context;

/* One thread's means to turn a record into ids. */
typedef struct tkm_record_encoder {
    const tkm_corpus *corpus;
    tkm_encoder *encoder;
    uint32_t flags;         /* For tkm_encoder_encode(). */
    tkm_ids ids;            /* A stage appends to them. */
    uint64_t special_texts; /* A stage adds the special tokens' spellings that it met. */
} tkm_record_encoder;

/* Appends the ids of `text`. With `is_continued`, it follows other text of the same document. */
tkm_status tkm_record_encoder_add(tkm_record_encoder *self, tkm_bytes text, bool is_continued,
                                  tkm_error *error);

/* What a stage did to a whole source. */
typedef struct tkm_stage_review {
    const char *source;
    uint64_t reached;                 /* The documents that came as far as the stage. */
    const tkm_outcome_count *reasons; /* In the order of its `reasons`. */
    tkm_warning_fn warn;
    void *context;
} tkm_stage_review;

/* Every function but `open` may be NULL. */
typedef struct tkm_stage_ops {
    const char *name;
    const tkm_option
        *options; /* Each becomes a flag, a recipe key, a keyword and a contract term. */
    const char *const *reasons; /* For which it drops records. NULL follows the last. */
    const char *const *changes; /* What else it counts. NULL follows the last. */

    /* Leaves `*self` NULL if the options do not ask for this stage. All threads share `*self`, and
     * `close` is called for it after a failure too. */
    tkm_status (*open)(const tkm_stage_context *context, void **self, tkm_error *error);
    void (*close)(void *self);

    /* What it reads besides the text. */
    tkm_field_request (*fields)(const void *self);

    /* Adds to the contract what the options do not tell, such as the digests of files. */
    tkm_status (*add_terms)(const void *self, json_t *terms, tkm_error *error);

    /* One thread's working memory. Without `open_worker`, the worker is `self`. */
    tkm_status (*open_worker)(const void *self, void **worker, tkm_error *error);
    void (*close_worker)(void *worker);

    tkm_status (*apply)(void *worker, tkm_records *records, tkm_error *error);

    /* In place of plain tokenizing, after every stage's `apply`: appends the ids of one record,
     * without BOS and EOS, or drops or rejects it. At most one open stage has this. */
    tkm_status (*encode)(void *worker, tkm_records *records, tkm_record *record,
                         tkm_record_encoder *encoder, tkm_error *error);

    /* Names the file in the `like` of a record that this stage dropped. Without it, that is one of
     * the job's inputs, whose files are numbered through all sources. */
    const char *(*name_like)(const void *self, uint64_t file);

    /* Warns of what the user is unlikely to have meant. */
    void (*review)(const tkm_stage_review *seen);

    /* The manifest may quote the start of a few records that it dropped. That is not for a stage
     * with which users keep text out. */
    bool shows_samples;
} tkm_stage_ops;

#define TKM_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Every stage, in the order in which they apply. NULL follows the last. */
extern const tkm_stage_ops *const tkm_stages[];
enum { TKM_MOST_STAGES = 16 };

/* The place in the table of the stage `name`, which must be there. */
size_t tkm_stage_place(const char *name);

/* An *outcome* is a reason or a change. Tallies number them through the table: each stage's
 * reasons, then its changes. */
typedef struct tkm_outcome {
    size_t stage;
    const char *name; /* NULL past the last. */
    bool removes;
} tkm_outcome;

tkm_outcome tkm_outcome_at(size_t number);

/* Calls each stage's `review`. */
void tkm_stages_review(const char *source, const tkm_tally *tally, tkm_warning_fn warn,
                       void *context);

/* Where the stage's reasons, or with `of_changes` its changes, begin. */
uint32_t tkm_first_outcome(size_t stage, bool of_changes);

#endif
