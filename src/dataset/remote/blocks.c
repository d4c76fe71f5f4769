#include "dataset/remote/blocks.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/folder.h"
#include "base/storage/fetcher.h"

#define MOST_BLOCKS (TKM_MOST_READ_BYTES / TKM_CACHE_BLOCK)

/* A reader that has needed no more than this is only looking at a few rows. */
enum { FEW_PARTS = 8 };

/* Of all the datasets that this process has open. */
static atomic_uint_least64_t open_bytes;

tkm_status tkm_remote_dataset_open(tkm_remote_dataset *dataset, const char *folder,
                                   const char *manifest, tkm_error *error) {
    TKM_TRY(tkm_require_no_secret(folder, "part of a folder's address", error));
    dataset->manifest_address = tkm_path_join(folder, manifest);
    if (!dataset->manifest_address) return tkm_fail_memory(error);
    TKM_TRY(tkm_storage_stat(dataset->manifest_address, &dataset->manifest, error));
    tkm_status status = tkm_disk_cache_open(&dataset->cache, error);
    return status == TKM_ERR_NOT_FOUND ? TKM_ERR_IO : status;
}

void tkm_remote_dataset_set_size(tkm_remote_dataset *dataset, uint64_t bytes) {
    atomic_fetch_add(&open_bytes, bytes - dataset->bytes);
    dataset->bytes = bytes;
}

void tkm_remote_dataset_close(tkm_remote_dataset *dataset) {
    tkm_remote_dataset_set_size(dataset, 0);
    free(dataset->manifest_address);
    tkm_file_close(&dataset->cache.file);
}

/* A run that replaces a dataset removes its manifest before it touches another file. So if the
 * manifest is still the same after a look at the file, that was the file which it lists. */
static tkm_status pin(const tkm_remote_dataset *dataset, tkm_remote_file *file, tkm_error *error) {
    tkm_object_facts found, manifest;
    tkm_status status = tkm_storage_stat(file->address, &found, error);
    if (status != TKM_ERR_NOT_FOUND) TKM_TRY(status);
    tkm_status again = tkm_storage_stat(dataset->manifest_address, &manifest, error);
    if (again != TKM_ERR_NOT_FOUND) TKM_TRY(again);
    if (strcmp(manifest.version, dataset->manifest.version) != 0)
        return tkm_fail(error, TKM_ERR_MISMATCH,
                        "%s: was replaced or removed after the dataset was opened; open it again",
                        dataset->manifest_address);
    if (status != TKM_OK)
        return tkm_fail(error, TKM_ERR_MISMATCH, "%s: is missing; restore it, or pack again",
                        file->address);
    if (found.size != file->size)
        return tkm_fail(error, TKM_ERR_MISMATCH,
                        "%s: has %" PRIu64 " bytes in place of %" PRIu64
                        "; restore it, or pack again",
                        file->address, found.size, file->size);
    file->facts = found;
    /* A web server's version may be only a date, which a new file can have too. */
    tkm_digest object =
        tkm_object_id((tkm_pinned_object){file->address, found.version, found.size});
    file->id = tkm_digest_combine((tkm_digest[]){file->id, object}, 2);
    return TKM_OK;
}

/* Training reads at random. Where all will fit in the cache, large requests bring it there soonest.
 * Where it will not, their surplus would be gone again before it is needed, unless the reader goes
 * through the file in order. Both ranges are in blocks. */
static tkm_byte_range choose_part(tkm_remote_dataset *dataset, tkm_remote_file *file,
                                  tkm_byte_range needed) {
    if (dataset->is_cache_full) return needed;
    bool fits = atomic_load(&open_bytes) <= dataset->cache.slots * TKM_CACHE_BLOCK / 4 * 3;
    uint64_t aligned = needed.begin - needed.begin % MOST_BLOCKS;
    if (fits && dataset->fetched_parts >= FEW_PARTS)
        return (tkm_byte_range){aligned, aligned + MOST_BLOCKS};
    uint64_t run = needed.begin == file->next_block ? 2 * file->run_blocks : 0;
    run = TKM_MIN(run, TKM_MIN(dataset->cache.slots / 4, (uint64_t)MOST_BLOCKS));
    return (tkm_byte_range){needed.begin, TKM_MAX(needed.end, needed.begin + run)};
}

static size_t block_size(const tkm_remote_file *file, uint64_t block) {
    return TKM_MIN(file->size - block * TKM_CACHE_BLOCK, TKM_CACHE_BLOCK);
}

static tkm_status fetch(tkm_remote_dataset *dataset, const tkm_remote_file *file,
                        tkm_byte_range part, uint64_t wanted, char *data, tkm_error *error) {
    uint64_t offset = part.begin * TKM_CACHE_BLOCK;
    size_t size = TKM_MIN(part.end * TKM_CACHE_BLOCK, file->size) - offset;
    char *bytes = malloc(size);
    if (!bytes) return tkm_fail_memory(error);
    tkm_status status =
        tkm_storage_read((tkm_pinned_object){file->address, file->facts.version, file->size},
                         offset, bytes, size, error);
    for (uint64_t block = part.begin; status == TKM_OK && block * TKM_CACHE_BLOCK < offset + size;
         block++) {
        tkm_bytes content = {bytes + (block - part.begin) * TKM_CACHE_BLOCK,
                             block_size(file, block)};
        if (block == wanted) memcpy(data, content.data, content.size);
        dataset->is_cache_full |= !tkm_disk_cache_put(&dataset->cache, file->id, block, content);
    }
    free(bytes);
    return status;
}

/* Whether another block of its large part is cached, so that this one was likely pushed out alone.
 */
static bool has_neighbour(tkm_remote_dataset *dataset, const tkm_remote_file *file, uint64_t block,
                          char *room) {
    uint64_t other = block ^ (MOST_BLOCKS / 2);
    return other * TKM_CACHE_BLOCK < file->size &&
           tkm_disk_cache_get(&dataset->cache, file->id, other, room, block_size(file, other));
}

tkm_status tkm_remote_read_block(tkm_remote_dataset *dataset, tkm_remote_file *file, uint64_t block,
                                 uint64_t end, bool are_values, char *data, tkm_error *error) {
    if (!file->facts.version[0]) TKM_TRY(pin(dataset, file, error));
    const tkm_disk_cache *cache = &dataset->cache;
    size_t size = block_size(file, block);
    if (tkm_disk_cache_get(cache, file->id, block, data, size)) return TKM_OK;
    tkm_byte_range part = {block, dataset->is_cache_full || cache->slots == 0
                                      ? block + 1
                                      : TKM_MIN(end, block + MOST_BLOCKS)};
    if (are_values && !has_neighbour(dataset, file, block, data)) {
        part = choose_part(dataset, file, part);
        dataset->fetched_parts++;
        file->next_block = part.end;
        file->run_blocks = part.end - part.begin;
    }
    tkm_file turn;
    tkm_disk_cache_take_turn(cache, file->id, part.begin, &turn);
    tkm_status status = tkm_disk_cache_get(cache, file->id, block, data, size)
                            ? TKM_OK
                            : fetch(dataset, file, part, block, data, error);
    tkm_file_close(&turn);
    return status;
}
