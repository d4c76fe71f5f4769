/* A job's description, checked and with its defaults filled in. Running does not change it. */
#ifndef TKM_JOB_JOB_H
#define TKM_JOB_JOB_H

#include "base/arena.h"
#include "corpus/corpus.h"
#include "dataset/layout.h"
#include "job/encoding.h"
#include "job/row_shape.h"
#include "job/slice.h"
#include "option/option.h"
#include "stages/chain.h"
#include "stages/rules/rules.h"

typedef struct tkm_part {
    size_t source;
    tkm_slice slice;
    double weight;
} tkm_part;

typedef struct tkm_split {
    tkm_pack_split given;
    TKM_ARRAY(tkm_part) parts;
} tkm_split;

struct tkm_pack {
    tkm_arena strings;
    tkm_option_values *values; /* The options as they were given. */
    tkm_option_values
        *given_over_recipe; /* Those of them that the caller gave; NULL with no recipe. */
    /* Those that have a field, with the defaults filled in. `bos`, `eos` and `pad` are NULL. */
    tkm_pack_options options;
    tkm_encoding_settings encoding;
    tkm_row_shape shape;
    tkm_dataset_layout layout;
    uint32_t pad;
    size_t width; /* The bytes of an id in batches and spills. */
    tkm_chat *chat;

    TKM_ARRAY(tkm_text_rule) rules;
    tkm_rules *compiled_rules; /* Those for every source. */
    /* A source's `values` are the job's own copy. Their parent is the job's `values`. */
    TKM_ARRAY(tkm_pack_source) sources;
    TKM_ARRAY(tkm_split) splits;

    /* Made by tkm_job_open_stages(), for so many sources and rules. */
    tkm_stage_chain shared_stages;
    struct tkm_source_chain *source_chains;
    size_t source_chain_count, chained_rule_count;

    /* For each source, once the job is checked: whether only held-out splits draw on it. */
    bool *is_held_out;
    TKM_ARRAY(tkm_corpus *) own_corpora; /* Those of sources that had files held out. */

    /* May be NULL. Whether an output that has no manifest of ours may be replaced, because another
     * program's manifest lists its files. */
    bool (*foreign_manifest_lists_output)(const void *foreign_manifest);
    const void *foreign_manifest;

    bool has_run;
    tkm_buffer manifest;
    tkm_pack_result result;
};

/* Points `*string`, unless it is NULL, at the job's own copy. */
tkm_status tkm_job_keep(tkm_pack *job, const char **string, tkm_error *error);

/* Refuses splits and sources that do not fit together, and ends with tkm_job_hold_out_files(). */
tkm_status tkm_job_check(tkm_pack *job, tkm_error *error);

/* Takes the files that validate out of the sources that train, and then refuses a folder that is
 * not one split. A second call changes nothing. */
tkm_status tkm_job_hold_out_files(tkm_pack *job, tkm_error *error);

/* Fails if an input is no longer as it was listed. */
tkm_status tkm_job_check_inputs(const tkm_pack *job, tkm_error *error);

/* Whether its documents go from the encoder to their rows. If not, its sources are spilled. */
bool tkm_split_is_direct(const tkm_pack *job, const tkm_split *split);

/* Whether its name says that it is for validation or testing. */
bool tkm_split_is_held_out(const tkm_split *split);

/* The other commands need no tokenizer. */
static inline bool tkm_command_encodes(uint32_t command) {
    return command == TKM_FOR_PACK || command == TKM_FOR_COUNT;
}

/* Such a job writes records, and has no tokenizer. */
static inline bool tkm_job_curates(const tkm_pack *job) {
    return job->values->command == TKM_FOR_CURATE;
}

/* Whether some input can be read only once. */
bool tkm_job_is_one_shot(const tkm_pack *job);

/* `kind` is "source" or "split". An `expected` of 0 accepts any count. */
tkm_status tkm_expect_documents(const char *kind, const char *name, uint64_t expected,
                                uint64_t found, tkm_error *error);

#endif
