/* Digests of files. Ours is XXH3-128 over the XXH3-128s of fixed blocks, so that threads, tasks and
 * resumed runs can each do a part. Only the last block may be short; no bytes make no blocks. */
#ifndef TKM_BASE_DIGEST_H
#define TKM_BASE_DIGEST_H

#include "base/error.h"

#define TKM_DIGEST_BLOCK (4 * TKM_MIB)

/* In xxHash's canonical (big-endian) order, as `xxhsum -H2` prints it. */
typedef struct tkm_digest {
    unsigned char bytes[16];
} tkm_digest;

/* Lower-case hexadecimal, ending in NUL. */
typedef struct tkm_hex {
    char text[65];
} tkm_hex;

static inline bool tkm_digest_equal(tkm_digest a, tkm_digest b) {
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

static inline uint64_t tkm_digest_block_count(uint64_t size) {
    return size / TKM_DIGEST_BLOCK + (size % TKM_DIGEST_BLOCK != 0);
}

tkm_hex tkm_digest_hex(tkm_digest digest);

/* Plain XXH3-128, of any size: the digest of one block. */
tkm_digest tkm_digest_block(tkm_bytes block);

/* The digest of a whole, from those of its blocks in order. */
tkm_digest tkm_digest_combine(const tkm_digest *blocks, size_t count);

/* The digest of a whole that is in memory. */
tkm_digest tkm_digest_bytes(tkm_bytes bytes);

/* Plain XXH3-128 of `size` bytes of an open file: for one block that is not in memory. */
struct tkm_file;
tkm_status tkm_digest_block_at(const struct tkm_file *file, uint64_t offset, size_t size,
                               tkm_digest *out, tkm_error *error);

/* The digest of a whole regular file. `size` may be NULL. */
tkm_status tkm_digest_file(const char *path, size_t threads, tkm_digest *out, uint64_t *size,
                           tkm_error *error);

/* The digest of a whole that arrives in pieces of any size. Its memory is constant. */
typedef struct tkm_digester tkm_digester;

tkm_status tkm_digester_new(tkm_digester **out, tkm_error *error);
void tkm_digester_add(tkm_digester *digester, tkm_bytes bytes);
tkm_digest tkm_digester_finish(tkm_digester *digester); /* And starts again. */
/* The same, but the plain XXH3-128 of what was added, which must be one block at most. */
tkm_digest tkm_digester_finish_block(tkm_digester *digester);
void tkm_digester_free(tkm_digester *digester);

/* Plain SHA-256, as `sha256sum` prints it. */
tkm_status tkm_sha256_bytes(tkm_bytes bytes, tkm_hex *out, tkm_error *error);
tkm_status tkm_sha256_file(const char *path, tkm_hex *out, tkm_error *error);

#endif
