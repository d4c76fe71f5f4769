/* Blocks of objects on the local disk, which all of a user's processes share.
 *
 * It is one sparse file of slots, so it cannot outgrow its bound, and nothing needs to count or
 * evict. A block may lie in a few slots, which its key picks. Each slot has a digest of its
 * content, so one that another process is rewriting, or that a crash tore, only counts as absent.
 */
#ifndef TKM_DATASET_REMOTE_DISK_CACHE_H
#define TKM_DATASET_REMOTE_DISK_CACHE_H

#include "base/digest.h"
#include "base/file.h"

#define TKM_CACHE_BLOCK (64 * TKM_KIB)

typedef struct tkm_disk_cache {
    tkm_file file; /* Closed where the bound leaves no slot. */
    uint64_t slots;
} tkm_disk_cache;

/* Follows TOKENMILL_CACHE and TOKENMILL_CACHE_SIZE. Close `file` when done. */
tkm_status tkm_disk_cache_open(tkm_disk_cache *cache, tkm_error *error);

/* `object` is a tkm_object_id(). `size` is TKM_CACHE_BLOCK but for an object's last block. After a
 * miss, `data` holds anything. */
bool tkm_disk_cache_get(const tkm_disk_cache *cache, tkm_digest object, uint64_t block, char *data,
                        size_t size);

/* False if the disk did not take it. */
bool tkm_disk_cache_put(const tkm_disk_cache *cache, tkm_digest object, uint64_t block,
                        tkm_bytes content);

/* Waits until no other process is fetching that block, so that ranks which need the same one ask
 * for it once. Closing `turn` ends the turn. Where the file system has no such locks, it returns at
 * once. */
void tkm_disk_cache_take_turn(const tkm_disk_cache *cache, tkm_digest object, uint64_t block,
                              tkm_file *turn);

#endif
