/* Knowing a file under any of its names, by its device and inode. */
#ifndef TKM_CORPUS_LIST_IDENTITY_H
#define TKM_CORPUS_LIST_IDENTITY_H

#include "corpus/catalog.h"

typedef struct tkm_file_identity {
    uint64_t device, inode, member;
    const tkm_entry *entry;
} tkm_file_identity;

/* Sorted. Start from {0}, and release `data` with free(). */
typedef TKM_ARRAY(tkm_file_identity) tkm_file_set;

tkm_status tkm_file_set_add(tkm_file_set *set, const tkm_corpus *corpus, tkm_error *error);

/* It has an archive if it has the members of the whole of it. */
bool tkm_file_set_has(const tkm_file_set *set, const tkm_entry *entry);

/* Refuses a corpus that has one file under two names. */
tkm_status tkm_refuse_repeats(const tkm_corpus *corpus, tkm_error *error);

#endif
