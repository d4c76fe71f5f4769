/* tokenmill.json, which says what a dataset was made from and vouches for its files. */
#ifndef TKM_DATASET_MANIFEST_H
#define TKM_DATASET_MANIFEST_H

#include <jansson.h>

#include "base/buffer.h"
#include "base/digest.h"

#define TKM_MANIFEST_NAME "tokenmill.json"
enum { TKM_MANIFEST_VERSION = 1 };

/* The digest of the contract's compact JSON with sorted keys: "contract_digest". */
tkm_status tkm_contract_digest(const json_t *contract, tkm_hex *out, tkm_error *error);

/* Fills the empty `text` with the file's content, which ends in a digest of itself. */
tkm_status tkm_manifest_print(const json_t *manifest, tkm_buffer *text, tkm_error *error);

/* Reads the manifest of the dataset in `folder`, for json_decref(). TKM_ERR_NOT_FOUND where there
 * is none; TKM_ERR_MISMATCH where it was changed. `text`, unless NULL, receives it with a NUL. */
tkm_status tkm_manifest_read(const char *folder, json_t **out, tkm_buffer *text, tkm_error *error);

#endif
