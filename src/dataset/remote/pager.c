#include "dataset/remote/pager.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/folder.h"
#include "dataset/remote/blocks.h"

/* The open pagers share this many filled blocks, 32 MiB. One that is over its part drops them all
 * when it is next entered. */
enum { MOST_FILLED = 512 };
static atomic_size_t open_pagers;

/* A fork waits until no thread is inside a pager, or the child would inherit locks that nobody
 * releases. A thread holds this for reading while `entered` is above 0. */
static pthread_rwlock_t fork_gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Thread_local size_t entered;

static void close_gate(void) {
    pthread_rwlock_wrlock(&fork_gate);
}

static void open_gate(void) {
    pthread_rwlock_unlock(&fork_gate);
}

static void renew_gate(void) {
    fork_gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

static void watch_for_fork(void) {
    (void)pthread_atfork(close_gate, open_gate, renew_gate);
}

typedef struct region {
    char *data;
    tkm_remote_file file;
    uint8_t *is_filled; /* A bit for each block. */
    bool is_kept;
} region;

typedef struct filled_block {
    region *region;
    uint64_t block;
} filled_block;

struct tkm_pager {
    pthread_mutex_t lock;
    size_t depth;
    char *folder;
    tkm_remote_dataset store;
    TKM_ARRAY(region *) regions; /* Sorted by `data`. */
    TKM_ARRAY(filled_block) filled;
    tkm_status status;
    tkm_error error;
};

tkm_status tkm_pager_new(const char *folder, const char *manifest, tkm_pager **out,
                         tkm_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_fork);
    tkm_pager *pager = *out = malloc(sizeof *pager);
    if (!pager) return tkm_fail_memory(error);
    atomic_fetch_add(&open_pagers, 1);
    *pager = (tkm_pager){PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, .folder = strdup(folder)};
    tkm_status status = pager->folder
                            ? tkm_remote_dataset_open(&pager->store, folder, manifest, error)
                            : tkm_fail_memory(error);
    if (status == TKM_OK) return TKM_OK;
    tkm_pager_free(pager);
    *out = NULL;
    return status;
}

static uint64_t block_count(const region *file) {
    return (file->file.size + TKM_CACHE_BLOCK - 1) / TKM_CACHE_BLOCK;
}

/* A block more than the file has, so that an empty one has an address too. */
static size_t reserved_size(const region *file) {
    return (block_count(file) + 1) * TKM_CACHE_BLOCK;
}

static void free_region(region *file) {
    if (file->data) munmap(file->data, reserved_size(file));
    free(file->file.address);
    free(file->is_filled);
    free(file);
}

void tkm_pager_free(tkm_pager *pager) {
    if (!pager) return;
    atomic_fetch_sub(&open_pagers, 1);
    for (size_t i = 0; i < pager->regions.size; i++) free_region(pager->regions.data[i]);
    free((void *)pager->regions.data);
    free(pager->filled.data);
    free(pager->folder);
    tkm_remote_dataset_close(&pager->store);
    pthread_mutex_destroy(&pager->lock);
    free(pager);
}

void tkm_pager_expect(tkm_pager *pager, uint64_t bytes) {
    tkm_remote_dataset_set_size(&pager->store, bytes);
}

/* With `at`, it replaces what is there. */
static char *reserve(char *at, size_t size) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);
    void *data = mmap(at, size, PROT_NONE, flags, -1, 0);
    return data == MAP_FAILED ? NULL : data;
}

/* Takes the address over. */
static tkm_status add_region(tkm_pager *pager, tkm_remote_file remote, region **out,
                             tkm_error *error) {
    region *file = *out = calloc(1, sizeof *file);
    if (!file) {
        free(remote.address);
        return tkm_fail_memory(error);
    }
    file->file = remote;
    file->data = reserve(NULL, reserved_size(file));
    if (file->data) file->is_filled = calloc(block_count(file) / 8 + 1, 1);
    if (!file->is_filled || TKM_RESERVE(&pager->regions, 1, error) != TKM_OK) {
        free_region(file);
        return tkm_fail_memory(error);
    }
    size_t place = pager->regions.size++;
    for (; place > 0 && (uintptr_t)pager->regions.data[place - 1]->data > (uintptr_t)file->data;
         place--)
        pager->regions.data[place] = pager->regions.data[place - 1];
    pager->regions.data[place] = file;
    return TKM_OK;
}

tkm_status tkm_pager_map(tkm_pager *pager, const char *name, uint64_t size, tkm_bytes digest,
                         tkm_bytes *out, tkm_error *error) {
    char *address = tkm_path_join(pager->folder, name);
    if (!address) return tkm_fail_memory(error);
    region *file = NULL;
    for (size_t i = 0; i < pager->regions.size && !file; i++)
        if (strcmp(pager->regions.data[i]->file.address, address) == 0)
            file = pager->regions.data[i];
    if (file)
        free(address);
    else
        TKM_TRY(add_region(pager, (tkm_remote_file){address, size, tkm_digest_block(digest)}, &file,
                           error));
    *out = (tkm_bytes){file->data, size};
    return TKM_OK;
}

static region *region_of(const tkm_pager *pager, const char *data) {
    region *const *file = pager->regions.data;
    for (size_t count = pager->regions.size; count > 1; count -= count / 2)
        if ((uintptr_t)file[count / 2]->data <= (uintptr_t)data) file += count / 2;
    return *file;
}

/* Only a block that was read whole is marked, and each one that has memory is listed. */
static void fill(tkm_pager *pager, region *file, uint64_t block, uint64_t end, bool are_values) {
    char *data = file->data + block * TKM_CACHE_BLOCK;
    tkm_error *error = pager->status == TKM_OK ? &pager->error : NULL;
    if (mprotect(data, TKM_CACHE_BLOCK, PROT_READ | PROT_WRITE) != 0) {
        /* The process is out of memory or of mappings. One readable mapping takes neither. */
        (void)mprotect(file->data, reserved_size(file), PROT_READ);
        if (error) pager->status = tkm_fail_memory(error);
        return;
    }
    tkm_status status =
        file->is_kept ? TKM_OK : TKM_PUSH(&pager->filled, error, (filled_block){file, block});
    if (pager->status == TKM_OK && status == TKM_OK)
        status =
            tkm_remote_read_block(&pager->store, &file->file, block, end, are_values, data, error);
    if (pager->status == TKM_OK) pager->status = status;
    if (pager->status == TKM_OK)
        file->is_filled[block / 8] |= (uint8_t)(1U << block % 8);
    else
        memset(data, 0, TKM_CACHE_BLOCK);
}

void tkm_pager_load(tkm_pager *pager, const char *data, size_t size, bool are_values) {
    if (size == 0) return;
    region *file = region_of(pager, data);
    uint64_t offset = (uint64_t)(data - file->data);
    uint64_t end = TKM_MIN((offset + size - 1) / TKM_CACHE_BLOCK + 1, block_count(file));
    for (uint64_t block = offset / TKM_CACHE_BLOCK; block < end; block++)
        if (!(file->is_filled[block / 8] >> block % 8 & 1))
            fill(pager, file, block, end, are_values);
}

tkm_status tkm_pager_keep(tkm_pager *pager, tkm_bytes file, tkm_error *error) {
    region_of(pager, file.data)->is_kept = true;
    tkm_pager_load(pager, file.data, file.size, false);
    return tkm_pager_failure(pager, error);
}

static pthread_key_t copy_key;

static void free_copy(void *copy) {
    tkm_buffer_free(copy);
    free(copy);
}

static void make_copy_key(void) {
    (void)pthread_key_create(&copy_key, free_copy);
}

tkm_status tkm_pager_copy_out(tkm_pager *pager, const void **values, size_t size,
                              tkm_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_copy_key);
    tkm_buffer *copy = pthread_getspecific(copy_key);
    if (!copy) copy = calloc(1, sizeof *copy);
    if (!copy || pthread_setspecific(copy_key, copy) != 0) {
        free(copy);
        return tkm_fail_memory(error);
    }
    tkm_pager_load(pager, *values, size, true);
    copy->size = 0;
    TKM_TRY(tkm_buffer_append(copy, *values, size, error));
    *values = copy->data;
    return TKM_OK;
}

static void drop_filled(tkm_pager *pager) {
    while (pager->filled.size > 0) {
        filled_block last = pager->filled.data[--pager->filled.size];
        last.region->is_filled[last.block / 8] &= (uint8_t) ~(1U << last.block % 8);
        (void)reserve(last.region->data + last.block * TKM_CACHE_BLOCK, TKM_CACHE_BLOCK);
    }
}

void tkm_pager_lock(tkm_pager *pager) {
    if (entered++ == 0) pthread_rwlock_rdlock(&fork_gate);
    pthread_mutex_lock(&pager->lock);
    if (pager->depth++ > 0) return;
    pager->status = TKM_OK;
    if (pager->filled.size > MOST_FILLED / atomic_load(&open_pagers)) drop_filled(pager);
}

tkm_status tkm_pager_failure(const tkm_pager *pager, tkm_error *error) {
    if (pager->status != TKM_OK && error) *error = pager->error;
    return pager->status;
}

tkm_status tkm_pager_unlock(tkm_pager *pager, tkm_error *error) {
    tkm_status status = tkm_pager_failure(pager, error);
    pager->depth--;
    pthread_mutex_unlock(&pager->lock);
    if (--entered == 0) open_gate();
    return status;
}
