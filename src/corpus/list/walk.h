/* Finding the files below a folder. */
#ifndef TKM_CORPUS_LIST_WALK_H
#define TKM_CORPUS_LIST_WALK_H

#include "base/storage/objects.h"

/* Fills `names` with the paths below `root` that match `pattern`, relative and sorted bytewise. A
 * part `**` stands for any folders, and a folder that matches gives all its files. Hidden names
 * match only a part that begins with a dot; those that would match otherwise go to `hidden`.
 * Datasets that we wrote are left out. Where `root` is an address, the empty `objects` receives at
 * least those that match. */
tkm_status tkm_walk(const char *root, const char *pattern, tkm_strings *names, tkm_strings *hidden,
                    tkm_objects *objects, tkm_error *error);

/* Whether the whole of a file's relative path matches. A part `**` stands for any parts. */
bool tkm_glob_matches(const char *pattern, const char *path);

#endif
