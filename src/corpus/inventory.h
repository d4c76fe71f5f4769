/* What a job asks about a corpus's files as a whole, before and after it reads them. */
#ifndef TKM_CORPUS_INVENTORY_H
#define TKM_CORPUS_INVENTORY_H

#include "corpus/corpus.h"

/* Fails for a folder that is not plainly one split of one dataset. tkm_corpus_open() only notes
 * that, because the files that are in the way may yet be held out. */
tkm_status tkm_corpus_check_folders(const tkm_corpus *corpus, tkm_error *error);

/* Lists the corpus's folders and globs again, without the files of `held_out`. `*out` is NULL where
 * that would change nothing. A file that both name directly is an error. The new corpus borrows
 * from `corpus`. */
tkm_status tkm_corpus_without(const tkm_corpus *corpus, const tkm_corpus *const *held_out,
                              size_t count, tkm_corpus **out, tkm_error *error);

/* Whether every file of `corpus` is in `other` too. */
tkm_status tkm_corpus_is_within(const tkm_corpus *corpus, const tkm_corpus *other, bool *is_within,
                                tkm_error *error);

/* TKM_ERR_MISMATCH if one of the files `first` to `end` - 1 is no longer as it was listed. The
 * first looks at local files. The second takes a request for each object, and is seldom needed,
 * since every read of an object checks its version. */
tkm_status tkm_corpus_check_files(const tkm_corpus *corpus, size_t first, size_t end,
                                  tkm_error *error);
tkm_status tkm_corpus_check_objects(const tkm_corpus *corpus, size_t first, size_t end,
                                    tkm_error *error);

/* The same for all files, once all is read. A corpus from a plan may lack files here: the machine
 * that finishes need not have the inputs. */
tkm_status tkm_corpus_check_unchanged(const tkm_corpus *corpus, tkm_error *error);

/* A file, or a hidden folder, that a folder or a glob holds and that is not read. */
typedef struct tkm_left_out {
    const char *name, *reason;
} tkm_left_out;

/* The first `*listed` of `*total`. */
const tkm_left_out *tkm_corpus_left_out(const tkm_corpus *corpus, size_t *listed, uint64_t *total);

#endif
