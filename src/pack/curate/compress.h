/* Compressing a finished file. Each 4 MiB become a gzip member or a zstd frame of their own, so
 * that threads can share the work and the bytes do not depend on them. */
#ifndef TKM_PACK_CURATE_COMPRESS_H
#define TKM_PACK_CURATE_COMPRESS_H

#include "dataset/output.h"
#include "pack/run/session.h"

/* Writes the first `size` bytes of `plain` to `output`, and ends that. */
tkm_status tkm_compress_file(const tkm_session *session, const tkm_file *plain, uint64_t size,
                             bool is_zstd, tkm_output *output, tkm_error *error);

#endif
