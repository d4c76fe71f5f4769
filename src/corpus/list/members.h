/* The files in a tar or ZIP archive, which is listed as a folder is. */
#ifndef TKM_CORPUS_LIST_MEMBERS_H
#define TKM_CORPUS_LIST_MEMBERS_H

#include "corpus/list/list.h"

typedef struct tkm_listed_member {
    const char *name;
    uint64_t number, size;
    bool is_file, is_chosen;
} tkm_listed_member;

/* Start from {0}. */
typedef struct tkm_contents {
    tkm_entry archive;                    /* The file or object itself. */
    TKM_ARRAY(tkm_listed_member) members; /* Sorted by name. */
    tkm_buffer card;                      /* Its README.md. */
    tkm_arena names;
} tkm_contents;

/* Reads all headers, which means decompressing all of a compressed tar. The strings that the
 * members' entries will share go to `arena`. */
tkm_status tkm_contents_read(tkm_contents *contents, const tkm_search *search, tkm_arena *arena,
                             tkm_error *error);
void tkm_contents_free(tkm_contents *contents);

/* As tkm_walk(). */
tkm_status tkm_contents_match(const tkm_contents *contents, const char *pattern, tkm_strings *names,
                              tkm_error *error);

/* `name` is one that tkm_contents_match() gave. */
tkm_listed_member *tkm_contents_find(const tkm_contents *contents, const char *name);

/* Adds entries for `names`, in the order of the archive, since it can be read only forwards. */
tkm_status tkm_list_members(tkm_listing *listing, const tkm_search *search, tkm_contents *contents,
                            const tkm_strings *names);

#endif
