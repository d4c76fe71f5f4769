#include "base/digest.h"

#include <openssl/evp.h>
#include <stdlib.h>

#include "base/cpu.h"
#include "base/digest_kernel.h"
#include "base/file.h"
#include "base/thread.h"

/* Small enough that the bytes are hashed from the cache that the read has just filled. */
enum { READ_SIZE = 64 * 1024 };

static const tkm_digest_kernel *best_kernel(void) {
    static const tkm_digest_kernel baseline = {XXH3_128bits, XXH3_128bits_update};
#if defined(__x86_64__)
    tkm_isa isa;
    /* Every kernel gives the same digest, so a bad TOKENMILL_ISA is left for others to report. */
    if (tkm_isa_select(&isa, NULL) != TKM_OK) return &baseline;
    if (isa == TKM_ISA_AVX512) return &tkm_digest_avx512;
    if (isa == TKM_ISA_AVX2) return &tkm_digest_avx2;
#endif
    return &baseline;
}

static tkm_digest canonical(XXH128_hash_t hash) {
    uint64_t halves[] = {__builtin_bswap64(hash.high64), __builtin_bswap64(hash.low64)};
    tkm_digest digest;
    memcpy(digest.bytes, halves, sizeof halves);
    return digest;
}

static tkm_hex hex_of(const unsigned char *bytes, size_t size) {
    tkm_hex hex = {{0}};
    for (size_t i = 0; i < size; i++) {
        hex.text[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
        hex.text[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
    }
    return hex;
}

tkm_hex tkm_digest_hex(tkm_digest digest) {
    return hex_of(digest.bytes, sizeof digest.bytes);
}

tkm_digest tkm_digest_block(tkm_bytes block) {
    return canonical(best_kernel()->hash(block.data, block.size));
}

tkm_digest tkm_digest_combine(const tkm_digest *blocks, size_t count) {
    return tkm_digest_block((tkm_bytes){count ? (const char *)blocks : "", count * sizeof *blocks});
}

struct tkm_digester {
    XXH3_state_t block, whole;
    const tkm_digest_kernel *kernel;
    size_t block_size;
};

static void start(tkm_digester *digester) {
    memset(digester, 0, sizeof *digester);
    XXH3_128bits_reset(&digester->block);
    XXH3_128bits_reset(&digester->whole);
    digester->kernel = best_kernel();
}

static void end_block(tkm_digester *digester) {
    tkm_digest block = canonical(XXH3_128bits_digest(&digester->block));
    digester->kernel->update(&digester->whole, block.bytes, sizeof block.bytes);
    XXH3_128bits_reset(&digester->block);
    digester->block_size = 0;
}

tkm_status tkm_digester_new(tkm_digester **out, tkm_error *error) {
    *out = aligned_alloc(_Alignof(tkm_digester), sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    start(*out);
    return TKM_OK;
}

void tkm_digester_add(tkm_digester *digester, tkm_bytes bytes) {
    while (bytes.size > 0) {
        if (digester->block_size == TKM_DIGEST_BLOCK) end_block(digester);
        size_t size = TKM_MIN(bytes.size, TKM_DIGEST_BLOCK - digester->block_size);
        digester->kernel->update(&digester->block, bytes.data, size);
        digester->block_size += size;
        bytes = tkm_bytes_slice(bytes, size, bytes.size);
    }
}

tkm_digest tkm_digester_finish(tkm_digester *digester) {
    if (digester->block_size > 0) end_block(digester);
    tkm_digest digest = canonical(XXH3_128bits_digest(&digester->whole));
    start(digester);
    return digest;
}

tkm_digest tkm_digester_finish_block(tkm_digester *digester) {
    tkm_digest digest = canonical(XXH3_128bits_digest(&digester->block));
    start(digester);
    return digest;
}

void tkm_digester_free(tkm_digester *digester) {
    free(digester);
}

tkm_digest tkm_digest_bytes(tkm_bytes bytes) {
    tkm_digester digester;
    start(&digester);
    tkm_digester_add(&digester, bytes);
    return tkm_digester_finish(&digester);
}

tkm_status tkm_digest_block_at(const tkm_file *file, uint64_t offset, size_t size, tkm_digest *out,
                               tkm_error *error) {
    _Alignas(64) char piece[READ_SIZE];
    tkm_digester digester;
    start(&digester);
    for (size_t done = 0; done < size; done += sizeof piece) {
        size_t piece_size = TKM_MIN(sizeof piece, size - done);
        TKM_TRY(tkm_file_read_at(file, offset + done, piece, piece_size, error));
        digester.kernel->update(&digester.block, piece, piece_size);
    }
    *out = canonical(XXH3_128bits_digest(&digester.block));
    return TKM_OK;
}

typedef struct file_job {
    tkm_file file;
    uint64_t size;
    tkm_digest *blocks;
} file_job;

static tkm_status digest_file_block(void *context, size_t worker, size_t block, tkm_error *error) {
    (void)worker;
    const file_job *job = context;
    uint64_t offset = (uint64_t)block * TKM_DIGEST_BLOCK;
    return tkm_digest_block_at(&job->file, offset, TKM_MIN(TKM_DIGEST_BLOCK, job->size - offset),
                               &job->blocks[block], error);
}

tkm_status tkm_digest_file(const char *path, size_t threads, tkm_digest *out, uint64_t *size,
                           tkm_error *error) {
    file_job job = {0};
    TKM_TRY(tkm_file_open(&job.file, path, TKM_FILE_READ, error));
    tkm_status status = tkm_file_size(&job.file, &job.size, error);
    size_t count = tkm_digest_block_count(job.size);
    job.blocks = calloc(count + 1, sizeof *job.blocks);
    if (status == TKM_OK && !job.blocks) status = tkm_fail_memory(error);
    if (status == TKM_OK) status = tkm_parallel_for(threads, count, digest_file_block, &job, error);
    if (status == TKM_OK) *out = tkm_digest_combine(job.blocks, count);
    if (size) *size = job.size;
    free(job.blocks);
    tkm_file_close(&job.file);
    return status;
}

static tkm_status fail_sha256(tkm_error *error) {
    return tkm_fail(error, TKM_ERR_MEMORY,
                    "OpenSSL could not compute a SHA-256; it is out of memory, or misconfigured");
}

tkm_status tkm_sha256_bytes(tkm_bytes bytes, tkm_hex *out, tkm_error *error) {
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned size;
    if (!EVP_Digest(bytes.data, bytes.size, sum, &size, EVP_sha256(), NULL))
        return fail_sha256(error);
    *out = hex_of(sum, size);
    return TKM_OK;
}

static tkm_status sha256_of_open_file(const tkm_file *file, EVP_MD_CTX *state, tkm_hex *out,
                                      tkm_error *error) {
    if (!state || !EVP_DigestInit_ex(state, EVP_sha256(), NULL)) return fail_sha256(error);
    char piece[READ_SIZE];
    for (size_t got = sizeof piece; got == sizeof piece;) {
        TKM_TRY(tkm_file_read(file, piece, sizeof piece, &got, error));
        if (!EVP_DigestUpdate(state, piece, got)) return fail_sha256(error);
    }
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned size;
    if (!EVP_DigestFinal_ex(state, sum, &size)) return fail_sha256(error);
    *out = hex_of(sum, size);
    return TKM_OK;
}

tkm_status tkm_sha256_file(const char *path, tkm_hex *out, tkm_error *error) {
    tkm_file file;
    TKM_TRY(tkm_file_open(&file, path, TKM_FILE_READ, error));
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    tkm_status status = sha256_of_open_file(&file, state, out, error);
    EVP_MD_CTX_free(state);
    tkm_file_close(&file);
    return status;
}
