#include "dataset/remote/disk_cache.h"

#include <stdlib.h>
#include <time.h>

#include "base/folder.h"
#include "base/lock.h"
#include "base/storage/storage.h"

#define USUAL_BOUND (32 * TKM_GIB)

/* With four slots to choose from, a cache that is half full has lost under 2% of its blocks. */
enum { WAYS = 4 };

typedef struct slot_header {
    tkm_digest key, content;
    int64_t written; /* In nanoseconds; 0 in a slot that was never used. */
} slot_header;

/* A whole page for the header keeps the slots from sharing any. */
#define HEADER_BYTES (4 * TKM_KIB)
#define SLOT_BYTES (HEADER_BYTES + TKM_CACHE_BLOCK)

/* Every process that has the file open shares a lock on it. The bytes before it are for turns. */
#define IN_USE_BYTE (UINT64_C(1) << 62)

static tkm_status open_file(tkm_disk_cache *cache, const char *folder, tkm_error *error) {
    TKM_TRY(tkm_cache_create_folder(folder, error));
    char *path = tkm_path_join(folder, "slots");
    if (!path) return tkm_fail_memory(error);
    tkm_status status = tkm_file_open(&cache->file, path, TKM_FILE_UPDATE, error);
    free(path);
    TKM_TRY(status);
    uint64_t size = 0, bound = cache->slots * SLOT_BYTES;
    TKM_TRY(tkm_file_size(&cache->file, &size, error));
    /* A process with a larger bound keeps its blocks for as long as it runs. */
    if (size > bound && tkm_lock_byte(&cache->file, IN_USE_BYTE, TKM_LOCK_ALONE_IF_FREE))
        status = tkm_file_truncate(&cache->file, bound, error);
    (void)tkm_lock_byte(&cache->file, IN_USE_BYTE, TKM_LOCK_SHARED);
    return status;
}

tkm_status tkm_disk_cache_open(tkm_disk_cache *cache, tkm_error *error) {
    const char *given = getenv("TOKENMILL_CACHE_SIZE");
    uint64_t bound = USUAL_BOUND;
    if (given && *given && !tkm_parse_count(given, &bound))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "TOKENMILL_CACHE_SIZE is \"%.60s\"; give a size, such as 100GiB", given);
    *cache = (tkm_disk_cache){.slots = TKM_MIN(bound, (uint64_t)INT64_MAX) / SLOT_BYTES};
    if (cache->slots == 0) return TKM_OK;
    char *folder = NULL;
    TKM_TRY(tkm_cache_path("blocks", &folder, error));
    tkm_status status = open_file(cache, folder, error);
    free(folder);
    return status;
}

static tkm_digest key_of(tkm_digest object, uint64_t block) {
    tkm_digest parts[2] = {object};
    memcpy(parts[1].bytes, &block, sizeof block);
    return tkm_digest_combine(parts, TKM_COUNT(parts));
}

/* Gives the offset of one of the key's slots, and its header. */
static uint64_t look_at(const tkm_disk_cache *cache, tkm_digest key, size_t way,
                        slot_header *header) {
    uint64_t slot = (tkm_load64(key.bytes) + way * tkm_load64(key.bytes + 8)) % cache->slots;
    if (tkm_file_read_at(&cache->file, slot * SLOT_BYTES, header, sizeof *header, NULL) != TKM_OK)
        *header = (slot_header){0};
    return slot * SLOT_BYTES;
}

/* The key is digested too, or a header that two writers tore could vouch for the other's block. */
static tkm_digest seal(tkm_digest key, tkm_bytes content) {
    return tkm_digest_combine((tkm_digest[]){key, tkm_digest_block(content)}, 2);
}

bool tkm_disk_cache_get(const tkm_disk_cache *cache, tkm_digest object, uint64_t block, char *data,
                        size_t size) {
    tkm_digest key = key_of(object, block);
    for (size_t way = 0; cache->slots > 0 && way < WAYS; way++) {
        slot_header header;
        uint64_t at = look_at(cache, key, way, &header);
        if (tkm_digest_equal(header.key, key) &&
            tkm_file_read_at(&cache->file, at + HEADER_BYTES, data, size, NULL) == TKM_OK &&
            tkm_digest_equal(header.content, seal(key, (tkm_bytes){data, size})))
            return true;
    }
    return false;
}

/* It takes the slot that has the key already, or else the one that was written longest ago. */
bool tkm_disk_cache_put(const tkm_disk_cache *cache, tkm_digest object, uint64_t block,
                        tkm_bytes content) {
    if (cache->slots == 0) return false;
    tkm_digest key = key_of(object, block);
    uint64_t chosen = 0;
    int64_t oldest = INT64_MAX;
    for (size_t way = 0; way < WAYS; way++) {
        slot_header header;
        uint64_t at = look_at(cache, key, way, &header);
        if (tkm_digest_equal(header.key, key)) header.written = INT64_MIN;
        if (way == 0 || header.written < oldest) chosen = at, oldest = header.written;
    }
    struct timespec now;
    (void)timespec_get(&now, TIME_UTC);
    slot_header header = {key, seal(key, content), now.tv_sec * INT64_C(1000000000) + now.tv_nsec};
    const tkm_file *file = &cache->file;
    return tkm_file_write_at(file, chosen + HEADER_BYTES, content.data, content.size, NULL) ==
               TKM_OK &&
           tkm_file_write_at(file, chosen, &header, sizeof header, NULL) == TKM_OK;
}

/* The file is opened anew, because a lock belongs to one opening, and forked workers share theirs.
 */
void tkm_disk_cache_take_turn(const tkm_disk_cache *cache, tkm_digest object, uint64_t block,
                              tkm_file *turn) {
    *turn = (tkm_file){0};
    if (cache->slots > 0 && tkm_file_open(turn, cache->file.path, TKM_FILE_UPDATE, NULL) == TKM_OK)
        (void)tkm_lock_byte(turn, tkm_load64(key_of(object, block).bytes) % IN_USE_BYTE,
                            TKM_LOCK_ALONE);
}
