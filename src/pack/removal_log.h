/* The records that stages drop. While a source is encoded they go to a log of fixed entries, which
 * a checkpoint can describe by a count. At the end, the logs are printed as `removed/`. */
#ifndef TKM_PACK_REMOVAL_LOG_H
#define TKM_PACK_REMOVAL_LOG_H

#include "base/file.h"
#include "dataset/output.h"
#include "job/job.h"

/* {0} is a closed one. */
typedef struct tkm_removal_log {
    tkm_file file;
    uint64_t count;
} tkm_removal_log;

/* The log of a source in `folder`, to be continued after `count` entries. */
tkm_status tkm_removal_log_open(tkm_removal_log *log, const char *folder, size_t source,
                                uint64_t count, tkm_error *error);
tkm_status tkm_removal_log_append(tkm_removal_log *log, const tkm_removals *removals,
                                  tkm_error *error);

typedef TKM_ARRAY(const char *) tkm_sorted_names;

/* The JSON lines of one source's removed records, in the dataset's folder. */
typedef struct tkm_removed_file {
    const tkm_pack *job;
    size_t source;
    struct json_t *samples; /* An object, which gains a list for each reason. */
    tkm_output *output;
    uint64_t size;                       /* So far. */
    tkm_sorted_names inputs, benchmarks; /* They show which names two files share. */
} tkm_removed_file;

enum { TKM_REMOVED_NAME_SIZE = 160 };

/* SOURCE.jsonl, between `prefix` and `suffix`. */
void tkm_source_file_name(const tkm_pack *job, size_t source, const char *prefix,
                          const char *suffix, char name[TKM_REMOVED_NAME_SIZE]);

/* Appends the first `count` entries of the source's log in `folder`. `lines_before` is as for
 * tkm_record_number_resolve(). */
tkm_status tkm_removed_file_add(tkm_removed_file *self, const char *folder, uint64_t count,
                                uint64_t lines_before, tkm_error *error);
void tkm_removed_file_free(tkm_removed_file *self);

#endif
