/* What a file's name tells. Letter case is ignored. */
#ifndef TKM_CORPUS_LIST_NAMES_H
#define TKM_CORPUS_LIST_NAMES_H

#include "corpus/catalog.h"

typedef struct tkm_name_facts {
    tkm_input_format format;
    tkm_compression compression;
    size_t uncompressed_size; /* Of the name without the compression's suffix. */
    size_t stem_size;         /* Without the format's suffix too. */
    bool is_prose;            /* Markdown: data among text files, but notes beside a table. */
    bool is_unreadable;       /* A kind of archive or compression that we lack. */
    bool is_archive;
} tkm_name_facts;

tkm_name_facts tkm_name_facts_of(const char *path);

/* A README, a licence, or what `datasets` and other tools keep beside the data. */
bool tkm_name_is_metadata(const char *path);

/* What a file is whose name tells no format of data. */
typedef enum tkm_name_role {
    TKM_ROLE_UNKNOWN,  /* It may be data. */
    TKM_ROLE_SOURCE,   /* A script, its settings, or notes. */
    TKM_ROLE_COMPANION /* A picture, a checksum, a log or an index. */
} tkm_name_role;

tkm_name_role tkm_name_role_of(const char *path);

/* Whether a leading underscore marks a file of this format, or its folder, as a writer's own. */
bool tkm_name_is_scratch(const char *path, tkm_input_format format);

typedef struct tkm_shard_name {
    tkm_bytes prefix; /* What comes before the number. */
    uint64_t number, total;
} tkm_shard_name;

/* Reads a name such as "train-00003-of-00008.parquet". */
bool tkm_name_shard(const char *path, tkm_shard_name *shard);

#endif
