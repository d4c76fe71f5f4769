#include "corpus/source/sums.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct open_block {
    size_t hashed;
    tkm_digester *digester;
} open_block;

struct tkm_block_sums {
    pthread_mutex_t lock;
    pthread_cond_t advanced;
    uint64_t size;
    size_t count, finished;
    bool is_abandoned;
    open_block *blocks;
    tkm_digest *digests;
    tkm_file_sum *result;
};

tkm_status tkm_block_sums_new(uint64_t size, tkm_file_sum *result, tkm_block_sums **out,
                              tkm_error *error) {
    tkm_block_sums *sums = *out = malloc(sizeof *sums);
    if (!sums) return tkm_fail_memory(error);
    size_t count = tkm_digest_block_count(size);
    *sums = (tkm_block_sums){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, size, count};
    sums->blocks = calloc(count + 1, sizeof *sums->blocks);
    sums->digests = calloc(count + 1, sizeof *sums->digests);
    sums->result = result;
    if (sums->blocks && sums->digests) return TKM_OK;
    tkm_block_sums_free(sums);
    *out = NULL;
    return tkm_fail_memory(error);
}

void tkm_block_sums_free(tkm_block_sums *sums) {
    if (!sums) return;
    for (size_t i = 0; sums->blocks && i < sums->count; i++)
        tkm_digester_free(sums->blocks[i].digester);
    free(sums->blocks);
    free(sums->digests);
    pthread_cond_destroy(&sums->advanced);
    pthread_mutex_destroy(&sums->lock);
    free(sums);
}

void tkm_block_sums_abandon(tkm_block_sums *sums) {
    if (!sums) return;
    pthread_mutex_lock(&sums->lock);
    sums->is_abandoned = true;
    pthread_cond_broadcast(&sums->advanced);
    pthread_mutex_unlock(&sums->lock);
}

static size_t block_size(const tkm_block_sums *sums, size_t block) {
    return TKM_MIN(TKM_DIGEST_BLOCK, sums->size - (uint64_t)block * TKM_DIGEST_BLOCK);
}

static bool await_turn(tkm_block_sums *sums, size_t block, size_t offset) {
    pthread_mutex_lock(&sums->lock);
    while (!sums->is_abandoned && sums->blocks[block].hashed != offset)
        pthread_cond_wait(&sums->advanced, &sums->lock);
    bool goes_on = !sums->is_abandoned;
    pthread_mutex_unlock(&sums->lock);
    return goes_on;
}

static void advance(tkm_block_sums *sums, size_t block, size_t hashed) {
    pthread_mutex_lock(&sums->lock);
    sums->blocks[block].hashed = hashed;
    if (hashed == block_size(sums, block) && ++sums->finished == sums->count)
        *sums->result =
            (tkm_file_sum){tkm_digest_combine(sums->digests, sums->count), sums->size, true};
    pthread_cond_broadcast(&sums->advanced);
    pthread_mutex_unlock(&sums->lock);
}

static tkm_status add_to_block(tkm_block_sums *sums, size_t block, size_t offset, tkm_bytes part,
                               tkm_error *error) {
    if (!await_turn(sums, block, offset)) return TKM_OK;
    tkm_digester **digester = &sums->blocks[block].digester;
    if (offset == 0) TKM_TRY(tkm_digester_new(digester, error));
    tkm_digester_add(*digester, part);
    if (offset + part.size == block_size(sums, block)) {
        sums->digests[block] = tkm_digester_finish_block(*digester);
        tkm_digester_free(*digester);
        *digester = NULL;
    }
    advance(sums, block, offset + part.size);
    return TKM_OK;
}

tkm_status tkm_block_sums_add(tkm_block_sums *sums, uint64_t offset, tkm_bytes part,
                              tkm_error *error) {
    /* Last block first: its start waits for nobody, so waits never chain from block to block. */
    while (sums && part.size > 0) {
        size_t block = (offset + part.size - 1) / TKM_DIGEST_BLOCK;
        uint64_t first = TKM_MAX(offset, (uint64_t)block * TKM_DIGEST_BLOCK);
        TKM_TRY(add_to_block(sums, block, first % TKM_DIGEST_BLOCK,
                             tkm_bytes_slice(part, first - offset, part.size), error));
        part.size = first - offset;
    }
    return TKM_OK;
}

tkm_status tkm_block_sums_read(tkm_block_sums *sums, const tkm_file *file, size_t block,
                               tkm_error *error) {
    size_t size = block_size(sums, block);
    TKM_TRY(tkm_digest_block_at(file, (uint64_t)block * TKM_DIGEST_BLOCK, size,
                                &sums->digests[block], error));
    advance(sums, block, size);
    return TKM_OK;
}
