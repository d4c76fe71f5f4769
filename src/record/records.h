/* A batch of records on its way through the stages. One thread has it at a time. */
#ifndef TKM_RECORD_RECORDS_H
#define TKM_RECORD_RECORDS_H

#include "base/arena.h"
#include "base/buffer.h"
#include "record/fields.h"
#include "record/origin.h"
#include "record/tally.h"

/* In the ids of conversations, this bit says that the token is to be learnt. So labels go wherever
 * the ids go, through spills and shuffles. */
#define TKM_LABEL_BIT (UINT32_C(1) << 31)

/* The longer of the two sequences that a preference pair's ids stand for. They are its prompt, its
 * chosen reply, which has the bit, and its rejected reply. */
static inline size_t tkm_pair_length(const uint32_t *ids, size_t count) {
    size_t prompt = 0, end = count;
    while (prompt < count && !(ids[prompt] & TKM_LABEL_BIT)) prompt++;
    while (end > prompt && !(ids[end - 1] & TKM_LABEL_BIT)) end--;
    return TKM_MAX(end, prompt + count - end);
}

typedef enum tkm_record_fate {
    TKM_RECORD_KEPT,
    TKM_RECORD_REMOVED, /* By a stage, for a reason. */
    TKM_RECORD_SKIPPED  /* It is a bad record. */
} tkm_record_fate;

/* The record that a removed one resembles. `file` is a name that the stage resolves; see
 * `name_like` in stages/stage.h. A `record` of 0 stands for none. */
typedef tkm_record_origin tkm_likeness;

typedef struct tkm_record {
    tkm_bytes text;   /* Valid UTF-8. For a conversation, its JSON record. */
    tkm_bytes fields; /* A JSON object. `data` is NULL where the input is bare text. */
    tkm_field_types field_types;

    /* The record's number may still count from the batch's start, until batches are put in order.
     * `offset` is final: with `origin.file` it tells records apart, and sorts them in corpus order.
     */
    tkm_record_origin origin;
    uint64_t offset;

    tkm_record_fate fate;
    uint32_t outcome; /* Why it was removed, among the outcomes of all stages. */
    tkm_likeness like;
    const char *why_no_text; /* See tkm_field_request. */
} tkm_record;

/* Treats record number `index` as bad, for the cause in `error`. TKM_OK if it is to be skipped. */
typedef tkm_status (*tkm_reject_fn)(void *context, size_t index, tkm_status status,
                                    tkm_error *error);

typedef struct tkm_records {
    tkm_record *data;
    size_t size, capacity;
    tkm_arena texts; /* Those that stages wrote. */

    const char
        *messages_field;  /* Where the source's conversations lie; NULL for the usual places. */
    const char *verdicts; /* The file of deduplication's verdicts on them, or NULL. */

    tkm_tally *tally;
    uint32_t first_reason, first_change; /* Of the stage at work. */
    tkm_reject_fn reject;
    void *context;

    /* The record that TKM_EACH_RECORD is at, which a failure is blamed on; NULL outside it. */
    const tkm_record *current;
} tkm_records;

/* The first record after `previous` that is still kept, or NULL. */
tkm_record *tkm_records_next(tkm_records *records, const tkm_record *previous);

/* NOLINTBEGIN(bugprone-macro-parentheses): a declared name cannot have them. */
#define TKM_EACH_RECORD(record, records)                                                           \
    for (tkm_record *record = tkm_records_next(records, NULL); record;                             \
         record = tkm_records_next(records, record))
/* NOLINTEND(bugprone-macro-parentheses) */

/* `reason` is a place in the stage's `reasons`. Set the record's `like` too, if it has one. */
void tkm_records_drop(tkm_records *records, tkm_record *record, size_t reason);

/* Counts one document under a place in the stage's `changes`, with the bytes that it lost. */
void tkm_records_count(tkm_records *records, size_t change, uint64_t lost_bytes);

/* Gives the record a copy of `text`. */
tkm_status tkm_records_rewrite(tkm_records *records, tkm_record *record, tkm_bytes text,
                               tkm_error *error);

/* For a failure that spoils this record alone: TKM_OK if bad records are skipped. */
tkm_status tkm_records_reject(tkm_records *records, tkm_record *record, tkm_status status,
                              tkm_error *error);

void tkm_records_clear(tkm_records *records);
void tkm_records_free(tkm_records *records);

/* What is kept of a removed record. */
typedef struct tkm_removal {
    tkm_record_origin origin;
    tkm_likeness like;
    uint64_t outcome;
    char excerpt[120]; /* The start of its text, if its stage shows samples. It ends in NUL. */
} tkm_removal;

typedef TKM_ARRAY(tkm_removal) tkm_removals;

#endif
