/* A dataset as its manifest describes it: the way from a split's name to its mapped shards. */
#ifndef TKM_DATASET_CATALOG_H
#define TKM_DATASET_CATALOG_H

#include "dataset/format.h"
#include "dataset/manifest.h"

typedef struct tkm_catalog {
    const char *folder; /* The caller's. */
    json_t *manifest, *splits;
    tkm_dataset_layout layout;
    tkm_pager *pager; /* The caller's, or NULL. With one, the mappings are the pager's to undo. */
} tkm_catalog;

/* `text` is as for tkm_manifest_read(). Close the catalog after a failure too. */
tkm_status tkm_catalog_open(tkm_catalog *catalog, const char *folder, tkm_buffer *text,
                            tkm_error *error);
void tkm_catalog_close(tkm_catalog *catalog);

/* A count in the manifest; 0 where it is absent. */
uint64_t tkm_catalog_count(const json_t *object, const char *key);

/* Checks that the split's shards add up to its counts, and gives their list. */
tkm_status tkm_catalog_shards(const tkm_catalog *catalog, const char *split, const json_t **shards,
                              tkm_error *error);

/* Checks that a listed file is there with its size, and gives its path for free(). */
tkm_status tkm_catalog_find_file(const tkm_catalog *catalog, const json_t *file, char **path,
                                 tkm_error *error);

/* Maps the listed file of that name, after the same check. */
tkm_status tkm_catalog_map_file(const tkm_catalog *catalog, const char *name, tkm_bytes *out,
                                tkm_error *error);

/* Maps an entry of that list, and appends its batches. Unmap it after a failure too. */
tkm_status tkm_catalog_map(const tkm_catalog *catalog, const json_t *shard, tkm_mapped_shard *out,
                           tkm_batches *batches, tkm_error *error);
void tkm_catalog_unmap(tkm_mapped_shard *shard);

/* Returns false where the index is damaged. */
bool tkm_row_batch_row(const tkm_row_batch *batch, const tkm_dataset_layout *layout, uint64_t row,
                       tkm_row_span *out);

/* The same for the values of any column. */
bool tkm_row_batch_column(const tkm_row_batch *batch, const tkm_dataset_layout *layout,
                          tkm_column_role role, uint64_t row, tkm_row_span *out);

#endif
