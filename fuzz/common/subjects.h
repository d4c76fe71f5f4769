/* What several targets do with the things that they have parsed. */
#ifndef TKM_FUZZ_SUBJECTS_H
#define TKM_FUZZ_SUBJECTS_H

#include "fuzz.h"
#include "record/fields.h"
#include "tokenmill/pack.h"

/* Text with something for every normalizer, splitter and model. */
extern const char fuzz_sample_text[];

/* Loads the store's tokenizer, and checks that all ways to encode and decode with it agree. */
bool fuzz_try_tokenizer(const tkm_store *store);

/* Opens the store's weights, and reads every tensor. */
bool fuzz_try_weights(const tkm_store *store);

/* What is asked of each record. {0} asks for its text alone. */
typedef struct fuzz_view {
    tkm_field_request fields;
    bool gives_records, takes_any_record;
} fuzz_view;

/* Reads an input in one chunk and in small ones, and checks that the documents are the same. */
bool fuzz_try_corpus(const char *path, tkm_input_options options, fuzz_view view);

/* The options that words in a file's name ask for, such as "lines" or "utf16". */
tkm_input_options fuzz_options_in_name(const char *name);

/* The same for the content of a file, with the fields that the seeds have. */
bool fuzz_try_table(const char *name, tkm_bytes content);

/* A job as a bundle gives it: the first file has a line NAME=VALUE for each option, and the second
 * is the input. Paths start from `folder`, where the bundle was saved. */
typedef struct fuzz_job {
    tkm_option_values *values;
    tkm_corpus *corpus;
    tkm_pack *pack;
} fuzz_job;

/* False if the job is refused, or too dear to run. Close it either way. */
bool fuzz_job_open(fuzz_job *job, const fuzz_bundle *bundle, const char *folder, uint32_t command,
                   size_t chunk_bytes);
void fuzz_job_close(fuzz_job *job);

/* Compares the tuned path's ids, offsets and word ids with the general path's, unless either
 * refuses the text. Returns whether both took it. */
struct tkm_tokenizer;
bool fuzz_check_tuned_path(const struct tkm_tokenizer *tokenizer, tkm_bytes text);

#endif
