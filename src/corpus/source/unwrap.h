/* A Parquet or Arrow file that is compressed as a whole. Both are read at many places at once, so
 * such a file is first decompressed into a temporary one. */
#ifndef TKM_CORPUS_SOURCE_UNWRAP_H
#define TKM_CORPUS_SOURCE_UNWRAP_H

#include "base/file.h"
#include "corpus/catalog.h"

/* Opens the entry's table. `scratch` is as for tkm_temporary_create(). Either way, the `path` of
 * `out` is the entry's. */
tkm_status tkm_table_open(const tkm_entry *entry, const char *scratch, tkm_file *out,
                          bool *is_unwrapped, tkm_error *error);

#endif
