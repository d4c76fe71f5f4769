#include "dataset/write_queue.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/direct.h"

typedef struct filled_range {
    size_t begin, end;
} filled_range;

typedef struct block_buffer {
    char *bytes;
    const tkm_queued_file *file; /* NULL while the buffer is free. */
    uint64_t offset;             /* Of the block in that file. */
    uint64_t serial;             /* Counts the blocks that were given a buffer, from 1. */
    size_t filled;
    TKM_ARRAY(filled_range) ranges;
    size_t users; /* Threads that are reading or writing `bytes` without the lock. */
} block_buffer;

struct tkm_write_queue {
    pthread_mutex_t lock; /* Guards all but the buffers' bytes. */
    pthread_cond_t has_work, has_changed;
    pthread_t thread;
    bool has_thread, is_ending;
    uint64_t serial;
    tkm_status status;
    tkm_error error;
    size_t count;
    block_buffer buffers[];
};

static bool is_full(const block_buffer *buffer) {
    return buffer->file && buffer->filled == TKM_DIGEST_BLOCK;
}

static block_buffer *oldest_ready(tkm_write_queue *self) {
    block_buffer *oldest = NULL;
    for (block_buffer *buffer = self->buffers; buffer < self->buffers + self->count; buffer++)
        if (is_full(buffer) && buffer->users == 0 && (!oldest || buffer->serial < oldest->serial))
            oldest = buffer;
    return oldest;
}

/* Direct I/O reports a size limit or a short write as EINVAL, so an ordinary write has the last
 * word. */
static tkm_status write_block(const block_buffer *buffer, tkm_error *error) {
    const tkm_queued_file *file = buffer->file;
    tkm_status status =
        tkm_file_write_at(&file->direct, buffer->offset, buffer->bytes, TKM_DIGEST_BLOCK, error);
    if (status == TKM_OK) return TKM_OK;
    return tkm_file_write_at(&file->cached, buffer->offset, buffer->bytes, TKM_DIGEST_BLOCK, error);
}

static void *write_full_blocks(void *context) {
    tkm_write_queue *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->is_ending) {
        block_buffer *buffer = oldest_ready(self);
        if (!buffer) {
            pthread_cond_wait(&self->has_work, &self->lock);
            continue;
        }
        buffer->users++;
        pthread_mutex_unlock(&self->lock);
        tkm_error error;
        tkm_status status = write_block(buffer, &error);
        pthread_mutex_lock(&self->lock);
        if (status != TKM_OK && self->status == TKM_OK) {
            self->status = status;
            self->error = error;
        }
        buffer->users--;
        buffer->file = NULL;
        pthread_cond_broadcast(&self->has_changed);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

tkm_status tkm_write_queue_new(size_t most_buffers, tkm_write_queue **out, tkm_error *error) {
    tkm_write_queue *self = *out = calloc(1, sizeof *self + most_buffers * sizeof *self->buffers);
    if (!self) return tkm_fail_memory(error);
    self->count = most_buffers;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_work, NULL);
    pthread_cond_init(&self->has_changed, NULL);
    return TKM_OK;
}

void tkm_write_queue_free(tkm_write_queue *queue) {
    if (!queue) return;
    pthread_mutex_lock(&queue->lock);
    queue->is_ending = true;
    pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    if (queue->has_thread) pthread_join(queue->thread, NULL);
    for (size_t i = 0; i < queue->count; i++) {
        tkm_direct_buffer_free(queue->buffers[i].bytes, TKM_DIGEST_BLOCK);
        free(queue->buffers[i].ranges.data);
    }
    pthread_cond_destroy(&queue->has_work);
    pthread_cond_destroy(&queue->has_changed);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

static block_buffer *begin_block(tkm_write_queue *self, block_buffer *buffer,
                                 const tkm_queued_file *file, uint64_t offset) {
    if (!self->has_thread)
        self->has_thread = pthread_create(&self->thread, NULL, write_full_blocks, self) == 0;
    if (!buffer->bytes) buffer->bytes = tkm_direct_buffer_alloc(TKM_DIGEST_BLOCK);
    if (!self->has_thread || !buffer->bytes) return NULL;
    buffer->file = file;
    buffer->offset = offset;
    buffer->serial = ++self->serial;
    buffer->filled = buffer->ranges.size = 0;
    return buffer;
}

static void stop_using(tkm_write_queue *self, block_buffer *buffer) {
    if (--buffer->users > 0) return;
    if (is_full(buffer)) pthread_cond_signal(&self->has_work);
    pthread_cond_broadcast(&self->has_changed);
}

/* Entered and left with the lock held; it drops the lock while it writes. The buffer keeps its
 * bytes, and may still fill. */
static tkm_status write_ranges(tkm_write_queue *self, block_buffer *buffer, tkm_error *error) {
    tkm_status status = TKM_OK;
    buffer->users++;
    for (size_t i = 0, count = buffer->ranges.size; i < count && status == TKM_OK; i++) {
        filled_range range = buffer->ranges.data[i];
        pthread_mutex_unlock(&self->lock);
        status = tkm_file_write_at(&buffer->file->cached, buffer->offset + range.begin,
                                   buffer->bytes + range.begin, range.end - range.begin, error);
        pthread_mutex_lock(&self->lock);
    }
    stop_using(self, buffer);
    return status;
}

/* A block never fills if a part of it went to the file in another way, as before a resume. */
static bool is_stale(const tkm_write_queue *self, const block_buffer *buffer) {
    return buffer->file && !is_full(buffer) && buffer->users == 0 &&
           self->serial - buffer->serial >= 2 * self->count;
}

static tkm_status evict(tkm_write_queue *self, block_buffer *buffer, tkm_error *error) {
    size_t written = buffer->filled;
    TKM_TRY(write_ranges(self, buffer, error));
    if (buffer->filled == written && buffer->users == 0) buffer->file = NULL;
    return TKM_OK;
}

/* The first free buffer is taken, so no more are ever touched than are needed at once. It waits
 * only for a full one, since the others may need this very thread's later writes. */
static tkm_status find_buffer(tkm_write_queue *self, const tkm_queued_write *write,
                              block_buffer **out, tkm_error *error) {
    uint64_t offset = write->offset - write->offset % TKM_DIGEST_BLOCK;
    for (;;) {
        block_buffer *spare = NULL, *stale = NULL;
        bool will_have_spare = false;
        for (block_buffer *buffer = self->buffers; buffer < self->buffers + self->count; buffer++) {
            if (buffer->file == write->file && buffer->offset == offset) *out = buffer;
            if (!buffer->file && !spare) spare = buffer;
            if (is_stale(self, buffer)) stale = buffer;
            will_have_spare |= is_full(buffer);
        }
        if (*out || !write->may_begin) return TKM_OK;
        if (stale) {
            TKM_TRY(evict(self, stale, error));
        } else if (!spare && will_have_spare) {
            pthread_cond_wait(&self->has_changed, &self->lock);
        } else {
            if (spare) *out = begin_block(self, spare, write->file, offset);
            return TKM_OK;
        }
    }
}

static tkm_status note_filled(block_buffer *buffer, filled_range range, tkm_error *error) {
    size_t i = 0;
    while (i < buffer->ranges.size && buffer->ranges.data[i].end != range.begin) i++;
    if (i < buffer->ranges.size)
        buffer->ranges.data[i].end = range.end;
    else
        TKM_TRY(TKM_PUSH(&buffer->ranges, error, range));
    buffer->filled += range.end - range.begin;
    return TKM_OK;
}

static tkm_status earlier_failure(const tkm_write_queue *self, tkm_error *error) {
    if (self->status != TKM_OK && error) *error = self->error;
    return self->status;
}

/* It drops the lock while it copies and digests. */
static tkm_status fill(tkm_write_queue *self, block_buffer *buffer, tkm_queued_write *write,
                       tkm_error *error) {
    size_t begin = write->offset - buffer->offset;
    buffer->users++;
    pthread_mutex_unlock(&self->lock);
    memcpy(buffer->bytes + begin, write->bytes.data, write->bytes.size);
    pthread_mutex_lock(&self->lock);
    tkm_status status =
        note_filled(buffer, (filled_range){begin, begin + write->bytes.size}, error);
    write->fills_block = is_full(buffer);
    if (write->fills_block) {
        pthread_mutex_unlock(&self->lock);
        write->digest = tkm_digest_block((tkm_bytes){buffer->bytes, TKM_DIGEST_BLOCK});
        pthread_mutex_lock(&self->lock);
    }
    stop_using(self, buffer);
    return status;
}

tkm_status tkm_write_queue_put(tkm_write_queue *queue, tkm_queued_write *write, tkm_error *error) {
    pthread_mutex_lock(&queue->lock);
    tkm_status status = earlier_failure(queue, error);
    block_buffer *buffer = NULL;
    if (status == TKM_OK) status = find_buffer(queue, write, &buffer, error);
    write->is_taken = buffer != NULL;
    if (buffer) status = fill(queue, buffer, write, error);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

tkm_status tkm_write_queue_flush(tkm_write_queue *queue, const tkm_queued_file *file,
                                 tkm_error *error) {
    pthread_mutex_lock(&queue->lock);
    tkm_status status = TKM_OK;
    uint64_t newest = queue->serial;
    for (size_t i = 0; i < queue->count && status == TKM_OK; i++) {
        block_buffer *buffer = &queue->buffers[i];
        if (!buffer->file || (file && buffer->file != file) || buffer->serial > newest) continue;
        if (!is_full(buffer))
            status = write_ranges(queue, buffer, error);
        else
            while (buffer->file && buffer->serial <= newest)
                pthread_cond_wait(&queue->has_changed, &queue->lock);
    }
    if (status == TKM_OK) status = earlier_failure(queue, error);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

void tkm_write_queue_forget(tkm_write_queue *queue, const tkm_queued_file *file) {
    pthread_mutex_lock(&queue->lock);
    for (block_buffer *buffer = queue->buffers; buffer < queue->buffers + queue->count; buffer++) {
        while (buffer->file == file && buffer->users > 0)
            pthread_cond_wait(&queue->has_changed, &queue->lock);
        if (buffer->file == file) buffer->file = NULL;
    }
    pthread_cond_broadcast(&queue->has_changed);
    pthread_mutex_unlock(&queue->lock);
}
