/* Telling an address, such as s3://bucket/key, from a local path, and keeping its secrets. */
#ifndef TKM_BASE_ADDRESS_H
#define TKM_BASE_ADDRESS_H

#include "base/error.h"
#include "tokenmill/storage.h"

/* Whatever looks like one, remote or not. One slash after the colon is enough, since Python's
 * pathlib makes s3:/bucket of s3://bucket. */
bool tkm_is_address(const char *path);

/* A web server gives single files, and cannot be listed or written to. */
bool tkm_is_http(const char *path);

/* TKM_ERR_ARGUMENT for an address, or a ~ that no shell has expanded. Opening, listing and creating
 * on the local disk all ask this. */
tkm_status tkm_require_local_path(const char *path, tkm_error *error);

/* Cuts any password and query out of an address. A local path stays as it is. */
void tkm_address_strip(char *address);

/* TKM_ERR_ARGUMENT where it has either. `use` completes "which cannot be". */
tkm_status tkm_require_no_secret(const char *address, const char *use, tkm_error *error);

#endif
