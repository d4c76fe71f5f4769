#include "dataset/output.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/direct.h"
#include "base/folder.h"
#include "base/page_cache.h"
#include "base/thread.h"

/* The ends of a write are left alone, as its neighbours will dirty those pages again. */
enum { WRITEBACK_ALIGNMENT = 64 * 1024 };

struct tkm_output {
    tkm_queued_file file;
    tkm_write_queue *queue; /* May be NULL. */
    char *name;
    uint64_t size;
    pthread_mutex_t lock;
    TKM_ARRAY(size_t) filled; /* The bytes of each block that this process has put in the file. */
    TKM_ARRAY(tkm_digest) digests; /* Known for the blocks that it has filled. */
};

static tkm_status create_file(tkm_file *file, char *path, tkm_error *error) {
    tkm_status status = tkm_file_open(file, path, TKM_FILE_UPDATE, error);
    char *slash = strrchr(path, '/');
    if (status != TKM_ERR_NOT_FOUND || !slash) return status;
    *slash = '\0';
    TKM_TRY(tkm_folder_create(path, error));
    *slash = '/';
    return tkm_file_open(file, path, TKM_FILE_UPDATE, error);
}

tkm_status tkm_output_open(const char *folder, const char *name, tkm_output **out,
                           tkm_error *error) {
    tkm_output *output = *out = calloc(1, sizeof *output);
    if (!output) return tkm_fail_memory(error);
    pthread_mutex_init(&output->lock, NULL);
    output->name = strdup(name);
    char *path = tkm_path_join(folder, name);
    tkm_status status = output->name && path ? create_file(&output->file.cached, path, error)
                                             : tkm_fail_memory(error);
    free(path);
    if (status == TKM_OK) return TKM_OK;
    tkm_output_free(output);
    *out = NULL;
    return status;
}

void tkm_output_free(tkm_output *output) {
    if (!output) return;
    if (output->queue) tkm_write_queue_forget(output->queue, &output->file);
    tkm_file_close(&output->file.direct);
    tkm_file_close(&output->file.cached);
    pthread_mutex_destroy(&output->lock);
    free(output->name);
    free(output->filled.data);
    free(output->digests.data);
    free(output);
}

void tkm_output_use_queue(tkm_output *output, tkm_write_queue *queue) {
    tkm_file_open_direct(&output->file.cached, &output->file.direct);
    if (output->file.direct.path) output->queue = queue;
}

const char *tkm_output_name(const tkm_output *output) {
    return output->name;
}

const tkm_file *tkm_output_file(const tkm_output *output) {
    return &output->file.cached;
}

static tkm_status track_blocks(tkm_output *output, size_t count, tkm_error *error) {
    while (output->filled.size < count) {
        TKM_TRY(TKM_PUSH(&output->digests, error, (tkm_digest){{0}}));
        TKM_TRY(TKM_PUSH(&output->filled, error, 0));
    }
    return TKM_OK;
}

static tkm_status keep_digest(tkm_output *output, size_t block, tkm_digest digest,
                              tkm_error *error) {
    pthread_mutex_lock(&output->lock);
    tkm_status status = track_blocks(output, block + 1, error);
    if (status == TKM_OK) {
        output->filled.data[block] = TKM_DIGEST_BLOCK;
        output->digests.data[block] = digest;
    }
    pthread_mutex_unlock(&output->lock);
    return status;
}

/* The write that completes a block digests it, while it is still in the page cache. */
static tkm_status write_cached(tkm_output *output, uint64_t offset, tkm_bytes bytes,
                               tkm_error *error) {
    const tkm_file *file = &output->file.cached;
    TKM_TRY(tkm_file_write_at(file, offset, bytes.data, bytes.size, error));
    const uint64_t mask = WRITEBACK_ALIGNMENT - 1;
    uint64_t inner_start = (offset + mask) & ~mask, inner_end = (offset + bytes.size) & ~mask;
    if (inner_start < inner_end)
        tkm_file_start_writeback(file, inner_start, inner_end - inner_start);

    size_t block = offset / TKM_DIGEST_BLOCK;
    pthread_mutex_lock(&output->lock);
    tkm_status status = track_blocks(output, block + 1, error);
    bool is_full =
        status == TKM_OK && (output->filled.data[block] += bytes.size) == TKM_DIGEST_BLOCK;
    pthread_mutex_unlock(&output->lock);
    if (!is_full) return status;
    tkm_digest digest;
    TKM_TRY(tkm_digest_block_at(file, (uint64_t)block * TKM_DIGEST_BLOCK, TKM_DIGEST_BLOCK, &digest,
                                error));
    return keep_digest(output, block, digest, error);
}

/* The first block is never queued: its header comes last, and a small file needs no buffer. */
static tkm_status write_in_block(tkm_output *output, uint64_t offset, tkm_bytes bytes,
                                 tkm_error *error) {
    size_t block = offset / TKM_DIGEST_BLOCK;
    if (!output->queue || block == 0) return write_cached(output, offset, bytes, error);
    tkm_queued_write write = {&output->file, offset, bytes};
    pthread_mutex_lock(&output->lock);
    write.may_begin = block >= output->filled.size || output->filled.data[block] == 0;
    pthread_mutex_unlock(&output->lock);
    TKM_TRY(tkm_write_queue_put(output->queue, &write, error));
    if (!write.is_taken) return write_cached(output, offset, bytes, error);
    return write.fills_block ? keep_digest(output, block, write.digest, error) : TKM_OK;
}

tkm_status tkm_output_write(tkm_output *output, uint64_t offset, const void *data, size_t size,
                            tkm_error *error) {
    for (size_t done = 0; done < size;) {
        size_t part = TKM_MIN(size - done, TKM_DIGEST_BLOCK - (offset + done) % TKM_DIGEST_BLOCK);
        TKM_TRY(write_in_block(output, offset + done, (tkm_bytes){(const char *)data + done, part},
                               error));
        done += part;
    }
    return TKM_OK;
}

tkm_status tkm_output_flush(tkm_output *output, tkm_error *error) {
    return output->queue ? tkm_write_queue_flush(output->queue, &output->file, error) : TKM_OK;
}

tkm_status tkm_output_end(tkm_output *output, uint64_t size, tkm_error *error) {
    if (output->queue) {
        TKM_TRY(tkm_write_queue_flush(output->queue, &output->file, error));
        tkm_write_queue_forget(output->queue, &output->file);
    }
    uint64_t found;
    TKM_TRY(tkm_file_size(&output->file.cached, &found, error));
    if (found != size) TKM_TRY(tkm_file_truncate(&output->file.cached, size, error));
    output->size = size;
    tkm_file_start_writeback(&output->file.cached, 0, size);
    return TKM_OK;
}

static tkm_status digest_open_block(void *context, size_t worker, size_t block, tkm_error *error) {
    (void)worker;
    tkm_output *output = context;
    if (output->filled.data[block] == TKM_DIGEST_BLOCK) return TKM_OK;
    uint64_t offset = (uint64_t)block * TKM_DIGEST_BLOCK;
    size_t size = TKM_MIN(TKM_DIGEST_BLOCK, output->size - offset);
    return tkm_digest_block_at(&output->file.cached, offset, size, &output->digests.data[block],
                               error);
}

tkm_status tkm_output_facts(tkm_output *output, bool sha256, size_t threads, tkm_file_facts *out,
                            tkm_error *error) {
    size_t count = tkm_digest_block_count(output->size);
    TKM_TRY(track_blocks(output, count, error));
    TKM_TRY(tkm_parallel_for(threads, count, digest_open_block, output, error));
    *out = (tkm_file_facts){output->size, tkm_digest_combine(output->digests.data, count)};
    return sha256 ? tkm_sha256_file(output->file.cached.path, &out->sha256, error) : TKM_OK;
}
