/* Choosing the data among the files of a folder or a glob. The names are narrowed step by step, and
 * each that goes is noted with its reason. */
#ifndef TKM_CORPUS_LIST_SELECTION_H
#define TKM_CORPUS_LIST_SELECTION_H

#include "base/storage/objects.h"
#include "corpus/list/members.h"

typedef struct tkm_selection {
    tkm_listing *listing;
    const tkm_search *search;
    tkm_error *error;
    tkm_strings names;      /* Below the search's root, and sorted. */
    bool is_declared;       /* A dataset card lists these files as one split. */
    bool is_in_doubt;       /* It failed in a way that holding files out may mend. */
    tkm_contents *contents; /* NULL unless the root is an archive. */
    tkm_objects objects;    /* Where the root is a folder in a store. */
} tkm_selection;

/* Lists the search's data files, and keeps the search in the corpus. */
tkm_status tkm_list_search(tkm_listing *listing, tkm_search search);

/* Leaves out, with a warning, the names for which `is_unwanted` is true. `reason` completes "left
 * out 2 files", and must last. */
typedef bool (*tkm_name_test)(const tkm_selection *selection, const void *context, size_t index);
tkm_status tkm_selection_drop(tkm_selection *selection, tkm_name_test is_unwanted,
                              const void *context, const char *reason);

/* Fills in the size and the identity. False for what is no regular file. */
bool tkm_selection_examine(const tkm_selection *self, size_t index, tkm_entry *entry);

bool tkm_selection_is_held_out(const tkm_selection *selection, size_t index);

/* Reads a file below the root into `text`, which stays empty if there is none. */
tkm_status tkm_selection_read(const tkm_selection *selection, const char *name, tkm_buffer *text);

/* Fails with "the folder WHAT: it has ONE and OTHER", and puts the selection in doubt. */
tkm_status tkm_selection_refuse(tkm_selection *selection, const char *what, const char *one,
                                const char *other);

/* Leaves out what is known not to be data, unless it outweighs the data. */
tkm_status tkm_drop_companions(tkm_selection *self);

/* The steps for a folder. A glob is taken at its word, and has none of them. */

/* Keeps what the last `save_to_disk` of `datasets` wrote. */
tkm_status tkm_follow_saved_dataset(tkm_selection *selection);

/* Keeps what the dataset card's `configs` name. */
tkm_status tkm_follow_card(tkm_selection *selection);

tkm_status tkm_check_shards(tkm_selection *selection);
tkm_status tkm_check_formats(tkm_selection *selection);

/* Refuses names that tell of several splits or configs. */
tkm_status tkm_check_splits(tkm_selection *selection);

#endif
