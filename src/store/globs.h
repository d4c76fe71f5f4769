/* Globs over the names of a hub repository's files, which need not be on the disk. */
#ifndef TKM_STORE_GLOBS_H
#define TKM_STORE_GLOBS_H

#include "store/names.h"

/* Adds the `names` that match. A part `**` stands for any folders, and a folder that matches gives
 * all its files. A hidden name matches only a part that begins with a dot. */
tkm_status tkm_glob_select(tkm_bytes glob, const tkm_strings *names, tkm_strings *matches,
                           tkm_error *error);

/* `*missing`, for free(), is a shard that the glob would match and that the sorted `matches` lack,
 * to judge by names such as "train-00001-of-00003.parquet"; NULL if there is none. */
tkm_status tkm_glob_find_missing_shard(tkm_bytes glob, const tkm_strings *matches, char **missing,
                                       tkm_error *error);

/* The same for names that do not tell their total: "0001.parquet" between "0000.parquet" and
 * "0002.parquet". That file is likely to exist, but need not. */
tkm_status tkm_glob_find_skipped_number(tkm_bytes glob, const tkm_strings *matches, char **missing,
                                        tkm_error *error);

/* The client's patterns differ from globs: their "*" spans folders. Both return a string for
 * free(), or NULL when memory runs out. The first gives a pattern for at least the files that the
 * glob names, and the second one for exactly that name. */
char *tkm_pattern_of_glob(tkm_bytes glob);
char *tkm_pattern_of_name(tkm_bytes name);

/* Adds the glob's pattern and, if `may_be_folder`, one for the files below its matches. */
tkm_status tkm_patterns_add_glob(tkm_bytes glob, bool may_be_folder, tkm_strings *patterns,
                                 tkm_error *error);

#endif
