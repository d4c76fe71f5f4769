/* What several targets do with the things that they have parsed. */
#ifndef TKM_FUZZ_SUBJECTS_H
#define TKM_FUZZ_SUBJECTS_H

#include "fuzz.h"
#include "tokenmill/corpus.h"

/* Text with something for every normalizer, splitter and model. */
extern const char fuzz_sample_text[];

/* Loads the store's tokenizer, and checks that all ways to encode and decode with it agree. */
bool fuzz_try_tokenizer(const tkm_store *store);

/* Opens the store's weights, and reads every tensor. */
bool fuzz_try_weights(const tkm_store *store);

/* Reads a file in one chunk and in small ones, and checks that the documents are the same. */
bool fuzz_try_corpus(const char *path, tkm_input_options options);

/* The same for the content of a file, with the fields that the seeds have. */
bool fuzz_try_table(const char *name, tkm_bytes content);

/* Compares the tuned path's ids, offsets and word ids with the general path's, unless either
 * refuses the text. Returns whether both took it. */
struct tkm_tokenizer;
bool fuzz_check_tuned_path(const struct tkm_tokenizer *tokenizer, tkm_bytes text);

#endif
