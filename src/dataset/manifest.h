/* tokenmill.json, which says what a dataset was made from and lists its files. */
#ifndef TKM_DATASET_MANIFEST_H
#define TKM_DATASET_MANIFEST_H

#include <jansson.h>

#include "base/digest.h"
#include "base/folder.h"

#define TKM_MANIFEST_NAME "tokenmill.json"
/* Beside a dataset that is being written: its staging folder, and in that any plan's file. */
#define TKM_STAGING_SUFFIX ".staging"
#define TKM_PLAN_SUFFIX TKM_STAGING_SUFFIX "/plan/job"
enum { TKM_MANIFEST_VERSION = 1 };

/* The digest of the contract's compact JSON with sorted keys: "contract_digest". */
tkm_status tkm_contract_digest(const json_t *contract, tkm_hex *out, tkm_error *error);

/* Fills the empty `text` with the file's content, which ends in a digest of itself. */
tkm_status tkm_manifest_print(const json_t *manifest, tkm_buffer *text, tkm_error *error);

/* Reads the manifest of the dataset in `folder`, for json_decref(). TKM_ERR_NOT_FOUND where there
 * is none; TKM_ERR_MISMATCH where it was changed. `text`, unless NULL, receives it with a NUL. */
tkm_status tkm_manifest_read(const char *folder, json_t **out, tkm_buffer *text, tkm_error *error);

/* Says why `folder` has none. */
tkm_status tkm_fail_no_manifest(const char *folder, tkm_error *error);

/* The output of `curate` has this "format", files of records, and no splits. */
#define TKM_CURATED_FORMAT "jsonl"
bool tkm_manifest_is_curated(const json_t *manifest);

/* The entry of "files" for `name`, or NULL. */
const json_t *tkm_manifest_file(const json_t *manifest, const char *name);

/* Appends the path of everything in `folder` that the manifest does not list. The caches
 * that `datasets` leaves beside the shards are no part of a dataset, and are passed over. */
tkm_status tkm_manifest_find_unlisted(const json_t *manifest, const char *folder,
                                      tkm_strings *paths, tkm_error *error);

/* TKM_ERR_MISMATCH, naming the first of those, if there are any. */
tkm_status tkm_manifest_check_strays(const char *folder, const json_t *manifest, tkm_error *error);

/* TKM_ERR_MISMATCH unless `path` is a file whose size is within the bounds. */
tkm_status tkm_check_file_size(const char *path, uint64_t least, uint64_t most, tkm_error *error);

/* Appends `value` as JSON with a last newline. A NULL `value` is a failed allocation. */
tkm_status tkm_json_print(const json_t *value, size_t flags, tkm_buffer *text, tkm_error *error);

#endif
