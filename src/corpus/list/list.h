/* From what the user names to the corpus's entries. */
#ifndef TKM_CORPUS_LIST_LIST_H
#define TKM_CORPUS_LIST_LIST_H

#include "base/folder.h"
#include "corpus/list/identity.h"

#define TKM_HUB_PREFIX "hf://datasets/"
#define TKM_FORMAT_CHOICES "--input-format jsonl, json, csv, tsv, text, parquet, arrow or wet"

typedef struct tkm_listing {
    tkm_corpus *corpus;
    const tkm_input_options *options;
    tkm_error *error;
    const tkm_file_set *held_out; /* May be NULL. Folders and globs leave these out. */
} tkm_listing;

tkm_status tkm_list_inputs(tkm_listing *listing, const tkm_input *inputs, size_t count);

/* Adds a file, a folder or a glob. A path that exists is never taken as a glob, nor are its first
 * `literal` bytes, which name a snapshot in the hub's cache. */
tkm_status tkm_list_path(tkm_listing *listing, const char *path, size_t literal);

/* Asks for the facts of all inputs that are addresses, many at once. `*out`, for free(), has one
 * for each input, or is NULL if none is an address. */
typedef struct tkm_asked_object {
    tkm_status status;
    tkm_object_facts facts;
} tkm_asked_object;
tkm_status tkm_ask_for_objects(const tkm_input *inputs, size_t count, tkm_asked_object **out,
                               tkm_error *error);

/* Adds what an address names, given the answer for it. */
tkm_status tkm_list_address(tkm_listing *listing, const char *address,
                            const tkm_asked_object *asked);

/* Adds the files that an hf:// address names. */
tkm_status tkm_list_hub_files(tkm_listing *listing, const char *address);

/* Adds one file that has been examined. Its name in the manifest is the last `name_size` bytes of
 * `path`. */
tkm_status tkm_list_entry(tkm_listing *listing, tkm_entry entry, const char *path,
                          size_t name_size);

/* Narrows `names`, which are sorted and lie below `root`, to those that would be read, and makes
 * the refusals that names and a dataset card allow. The data files need not exist yet. `pattern` is
 * the glob that gave them, or NULL for a whole folder. */
tkm_status tkm_choose_files(const tkm_listing *listing, const char *label, const char *root,
                            const char *pattern, tkm_strings *names);

/* The format of a file whose name tells `named`. */
static inline tkm_input_format tkm_format_for(const tkm_dialect *dialect, tkm_input_format named) {
    return dialect->format ? dialect->format : named ? named : dialect->implied;
}

#endif
