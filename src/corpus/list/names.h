/* What a file's name tells. Letter case is ignored. */
#ifndef TKM_CORPUS_LIST_NAMES_H
#define TKM_CORPUS_LIST_NAMES_H

#include "corpus/catalog.h"

typedef struct tkm_name_facts {
    tkm_input_format format;
    tkm_compression compression;
    size_t uncompressed_size; /* Of the name without the compression's suffix. */
    bool is_prose;            /* Markdown: data among text files, but notes beside a table. */
    bool is_unreadable;       /* An archive, or a compression that we lack. */
} tkm_name_facts;

tkm_name_facts tkm_name_facts_of(const char *path);

/* A README, a licence, or what `datasets` and other tools keep beside the data. */
bool tkm_name_is_metadata(const char *path);

/* "train", "validation" or "test" if a word of the path says so, and then `*at` is that word's
 * offset; else NULL. */
const char *tkm_name_split(const char *path, size_t *at);

typedef struct tkm_shard_name {
    tkm_bytes prefix; /* What comes before the number. */
    uint64_t number, total;
} tkm_shard_name;

/* Reads a name such as "train-00003-of-00008.parquet". */
bool tkm_name_shard(const char *path, tkm_shard_name *shard);

#endif
