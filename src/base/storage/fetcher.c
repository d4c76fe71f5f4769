#include "base/storage/fetcher.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/buffer.h"

/* Small files are blocks too, so the blocks ahead are bounded by their number as well. */
enum { MOST_BLOCKS_AHEAD = 256, MOST_BLOCKS_KEPT = 256, REMEMBERED_OBJECTS = 4096 };
#define USUAL_WINDOW (8 * TKM_MOST_READ_BYTES)

typedef enum block_state { QUEUED, LOADING, READY, FAILED } block_state;

typedef struct block {
    struct block *next; /* Offered later, or read later. */
    tkm_digest id;
    tkm_byte_range range;
    tkm_pinned_object object; /* Its strings follow the struct. */
    block_state state;
    bool is_ahead; /* Nobody has read it yet. */
    size_t users;
    tkm_buffer bytes;
} block;

typedef struct remembered {
    tkm_digest address;
    tkm_object_facts facts;
} remembered;

typedef struct block_total {
    size_t count;
    uint64_t bytes;
} block_total;

static struct fetcher {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_changed;
    size_t holders, streams;
    uint64_t window;
    block *blocks;
    block_total totals[2]; /* By `is_ahead`. */
    tkm_buffer spare;      /* A new buffer costs a fault for each page, so one is kept. */
    pthread_t threads[TKM_MOST_REQUESTS];
    size_t thread_count, idle_threads, queued;
    bool is_stopping;
    remembered *objects;
} self = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void count(const block *item, int change) {
    block_total *total = &self.totals[item->is_ahead];
    total->count += (size_t)change;
    total->bytes += (uint64_t)change * (item->range.end - item->range.begin);
}

static void append(block *item) {
    block **link = &self.blocks;
    while (*link) link = &(*link)->next;
    *link = item;
    item->next = NULL;
    count(item, 1);
}

static void detach(block *item) {
    block **link = &self.blocks;
    while (*link != item) link = &(*link)->next;
    *link = item->next;
    count(item, -1);
}

static void discard(block *item) {
    detach(item);
    self.queued -= item->state == QUEUED;
    if (item->bytes.capacity > self.spare.capacity) {
        tkm_buffer_free(&self.spare);
        self.spare = item->bytes;
    } else {
        tkm_buffer_free(&item->bytes);
    }
    free(item);
}

static bool is_over(block_total total, size_t most_blocks) {
    uint64_t window = self.window ? self.window : USUAL_WINDOW;
    return total.count >= most_blocks || total.bytes >= window + self.streams * TKM_MOST_READ_BYTES;
}

/* The blocks that were read longest ago go first. */
static void trim(void) {
    for (block *item = self.blocks, *next; item; item = next) {
        next = item->next;
        bool is_spent = !item->is_ahead && is_over(self.totals[false], MOST_BLOCKS_KEPT);
        if (item->users == 0 && (item->state == FAILED || is_spent)) discard(item);
    }
}

static block *find(tkm_digest id, uint64_t offset) {
    block *item = self.blocks;
    while (item && (offset < item->range.begin || offset >= item->range.end ||
                    item->state == FAILED || !tkm_digest_equal(item->id, id)))
        item = item->next;
    return item;
}

static block *add(const tkm_block_request *request) {
    size_t address = strlen(request->object.address) + 1;
    size_t version = strlen(request->object.version) + 1;
    block *item = malloc(sizeof *item + address + version);
    if (!item) return NULL;
    char *strings = (char *)(item + 1);
    memcpy(strings, request->object.address, address);
    memcpy(strings + address, request->object.version, version);
    *item = (block){NULL,           request->id,
                    request->range, {strings, strings + address, request->object.size},
                    QUEUED,         true};
    append(item);
    self.queued++;
    return item;
}

/* Entered and left with the lock held. */
static tkm_status load(block *item, tkm_error *error) {
    size_t size = item->range.end - item->range.begin;
    item->state = LOADING;
    item->users++;
    self.queued--;
    if (self.spare.capacity >= size && self.spare.capacity / 2 <= size) {
        item->bytes = self.spare;
        self.spare = (tkm_buffer){0};
    }
    pthread_mutex_unlock(&self.lock);
    tkm_status status = TKM_RESERVE(&item->bytes, size, error);
    if (status == TKM_OK)
        status = tkm_storage_read(item->object, item->range.begin, item->bytes.data, size, error);
    pthread_mutex_lock(&self.lock);
    item->state = status == TKM_OK ? READY : FAILED;
    item->users--;
    pthread_cond_broadcast(&self.has_changed);
    return status;
}

/* A failure is dropped here. The block's reader then asks again, and gets the message. */
static void *fetch_ahead(void *unused) {
    pthread_mutex_lock(&self.lock);
    while (!self.is_stopping) {
        block *item = self.blocks;
        while (item && item->state != QUEUED) item = item->next;
        if (item) {
            (void)load(item, NULL);
            continue;
        }
        self.idle_threads++;
        pthread_cond_wait(&self.has_work, &self.lock);
        self.idle_threads--;
    }
    pthread_mutex_unlock(&self.lock);
    return unused;
}

/* The parent's threads do not exist in a child, and may have been changing anything. What they held
 * is left behind. The counts of holders and streams stay, since the thread that forked may still
 * close its files. */
static void forget_after_fork(void) {
    self = (struct fetcher){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                            PTHREAD_COND_INITIALIZER, self.holders, self.streams};
}

static void watch_for_fork(void) {
    (void)pthread_atfork(NULL, NULL, forget_after_fork);
}

void tkm_fetcher_hold(uint64_t window) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_fork);
    pthread_mutex_lock(&self.lock);
    while (self.is_stopping) pthread_cond_wait(&self.has_changed, &self.lock);
    self.holders++;
    self.window = TKM_MAX(self.window, window);
    pthread_mutex_unlock(&self.lock);
}

static void stop(void) {
    self.is_stopping = true;
    pthread_cond_broadcast(&self.has_work);
    pthread_mutex_unlock(&self.lock);
    for (size_t i = 0; i < self.thread_count; i++) pthread_join(self.threads[i], NULL);
    pthread_mutex_lock(&self.lock);
    while (self.blocks) discard(self.blocks);
    tkm_buffer_free(&self.spare);
    free(self.objects);
    self.objects = NULL;
    self.window = self.thread_count = 0;
    self.is_stopping = false;
    pthread_cond_broadcast(&self.has_changed);
}

void tkm_fetcher_release(void) {
    pthread_mutex_lock(&self.lock);
    if (--self.holders == 0) stop();
    pthread_mutex_unlock(&self.lock);
}

void tkm_fetcher_count_streams(int change) {
    pthread_mutex_lock(&self.lock);
    self.streams += (size_t)change;
    pthread_mutex_unlock(&self.lock);
}

uint64_t tkm_fetcher_share(void) {
    pthread_mutex_lock(&self.lock);
    uint64_t share = (self.window ? self.window : USUAL_WINDOW) / TKM_MAX(self.streams, 1);
    pthread_mutex_unlock(&self.lock);
    return TKM_MAX(share, TKM_MOST_READ_BYTES);
}

tkm_digest tkm_object_id(tkm_pinned_object object) {
    tkm_digest parts[] = {tkm_digest_block(tkm_bytes_of(object.address)),
                          tkm_digest_block(tkm_bytes_of(object.version)),
                          tkm_digest_block((tkm_bytes){(char *)&object.size, sizeof object.size})};
    return tkm_digest_combine(parts, TKM_COUNT(parts));
}

/* Without a thread the block stays queued, and its reader fetches it. */
bool tkm_fetcher_offer(const tkm_block_request *request) {
    pthread_mutex_lock(&self.lock);
    const block *found = find(request->id, request->range.end - 1);
    bool is_known = found && found->range.begin <= request->range.begin;
    if (!is_known) trim();
    bool is_added = !is_known && !is_over(self.totals[true], MOST_BLOCKS_AHEAD) && add(request);
    if (is_added) pthread_cond_signal(&self.has_work);
    if (is_added && self.queued > self.idle_threads && self.thread_count < TKM_MOST_REQUESTS)
        self.thread_count +=
            pthread_create(&self.threads[self.thread_count], NULL, fetch_ahead, NULL) == 0;
    pthread_mutex_unlock(&self.lock);
    return is_known || is_added;
}

/* With the lock held. `*out` is ready, and counts the caller as a user. */
static tkm_status await_block(const tkm_block_request *request, uint64_t offset, block **out,
                              tkm_error *error) {
    for (;;) {
        block *item = *out = find(request->id, offset);
        if (!item) trim();
        if (!item) item = *out = add(request);
        if (!item) return tkm_fail_memory(error);
        detach(item);
        item->is_ahead = false;
        append(item);
        if (item->state == QUEUED) TKM_TRY(load(item, error));
        item->users++;
        while (item->state == LOADING) pthread_cond_wait(&self.has_changed, &self.lock);
        if (item->state == READY) return TKM_OK;
        item->users--;
    }
}

tkm_status tkm_fetcher_read(const tkm_block_request *request, uint64_t offset, char *data,
                            size_t *size, tkm_error *error) {
    block *item = NULL;
    pthread_mutex_lock(&self.lock);
    tkm_status status = await_block(request, offset, &item, error);
    pthread_mutex_unlock(&self.lock);
    TKM_TRY(status);
    *size = TKM_MIN(*size, item->range.end - offset);
    memcpy(data, item->bytes.data + (offset - item->range.begin), *size);
    pthread_mutex_lock(&self.lock);
    item->users--;
    pthread_mutex_unlock(&self.lock);
    return TKM_OK;
}

void tkm_fetcher_withdraw(tkm_digest id) {
    pthread_mutex_lock(&self.lock);
    for (block *item = self.blocks, *next; item; item = next) {
        next = item->next;
        if (!item->is_ahead || !tkm_digest_equal(item->id, id)) continue;
        count(item, -1);
        item->is_ahead = false;
        count(item, 1);
        if (item->state == QUEUED) discard(item);
    }
    pthread_mutex_unlock(&self.lock);
}

tkm_status tkm_fetcher_stat(const char *address, tkm_object_facts *out, tkm_error *error) {
    tkm_digest key = tkm_digest_block(tkm_bytes_of(address));
    size_t place = tkm_load32(key.bytes) % REMEMBERED_OBJECTS;
    pthread_mutex_lock(&self.lock);
    bool is_known = self.objects && tkm_digest_equal(self.objects[place].address, key);
    if (is_known) *out = self.objects[place].facts;
    pthread_mutex_unlock(&self.lock);
    if (is_known) return TKM_OK;
    TKM_TRY(tkm_storage_stat(address, out, error));
    pthread_mutex_lock(&self.lock);
    if (!self.objects && self.holders > 0)
        self.objects = calloc(REMEMBERED_OBJECTS, sizeof *self.objects);
    if (self.objects) self.objects[place] = (remembered){key, *out};
    pthread_mutex_unlock(&self.lock);
    return TKM_OK;
}
