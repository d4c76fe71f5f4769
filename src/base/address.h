/* Telling an address, such as s3://bucket/key, from a local path. */
#ifndef TKM_BASE_ADDRESS_H
#define TKM_BASE_ADDRESS_H

#include "base/error.h"

/* One slash after the colon is enough, since Python's pathlib makes s3:/bucket of s3://bucket. */
bool tkm_is_address(const char *path);

/* TKM_ERR_ARGUMENT for an address, or a ~ that no shell has expanded. Opening,
 * listing and creating all ask this. */
tkm_status tkm_require_local_path(const char *path, tkm_error *error);

#endif
