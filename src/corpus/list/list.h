/* From what the user names to the corpus's entries. */
#ifndef TKM_CORPUS_LIST_LIST_H
#define TKM_CORPUS_LIST_LIST_H

#include "corpus/catalog.h"

typedef struct tkm_listing {
    tkm_corpus *corpus;
    const tkm_input_options *options;
    tkm_error *error;
} tkm_listing;

tkm_status tkm_list_input(tkm_listing *listing, const tkm_input *input);

/* Refuses a folder whose files, sorted by name, do not look like one whole split of one dataset. */
tkm_status tkm_check_folder(const char *folder, const tkm_entry *entries, size_t count,
                            tkm_error *error);

#endif
