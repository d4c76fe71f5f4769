#include "base/storage/object_file.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/storage/fetcher.h"

#define LARGE_BLOCK TKM_MOST_READ_BYTES
#define SMALL_BLOCK (64 * TKM_KIB)

/* Expected ranges below the first size are joined across a gap of up to the second. */
#define SLIGHT_RANGE TKM_MIB
#define SLIGHT_GAP (4 * TKM_KIB)

/* Reads follow each other if they stay this near; threads take their turns a little out of order.
 */
#define RUN_REACH (2 * LARGE_BLOCK)
#define LEAST_RUN_BYTES (512 * TKM_KIB)

/* So that a reader which only looks at a file's start does not pay for a whole window. */
enum { AHEAD_PER_READ_BYTE = 4 };

struct tkm_object_file {
    tkm_block_request whole; /* Its strings follow the struct. */
    uint64_t position;

    pthread_mutex_t lock;
    TKM_ARRAY(tkm_byte_range) expected; /* Sorted, and apart. */
    uint64_t longest_expected;
    uint64_t last_end, run_bytes; /* Of the reads that have followed each other. */
    uint64_t last_block;          /* The end of the one from which blocks were last offered. */
};

tkm_status tkm_file_open_object(tkm_file *file, const char *shown, tkm_pinned_object object,
                                tkm_error *error) {
    size_t address = strlen(object.address) + 1, version = strlen(object.version) + 1;
    tkm_object_file *self = malloc(sizeof *self + address + version);
    *file = (tkm_file){-1, strdup(shown), self};
    if (!self || !file->path) {
        free(self);
        free(file->path);
        *file = (tkm_file){0};
        return tkm_fail_memory(error);
    }
    tkm_address_strip(file->path);
    char *strings = (char *)(self + 1);
    memcpy(strings, object.address, address);
    memcpy(strings + address, object.version, version);
    *self = (tkm_object_file){
        {{strings, strings + address, object.size}, tkm_object_id(object), {0, object.size}},
        .lock = PTHREAD_MUTEX_INITIALIZER};
    tkm_fetcher_hold(0);
    return TKM_OK;
}

void tkm_object_file_free(tkm_object_file *file) {
    tkm_fetcher_withdraw(file->whole.id);
    if (file->expected.size > 0) tkm_fetcher_count_streams(-1);
    tkm_fetcher_release();
    pthread_mutex_destroy(&file->lock);
    free(file->expected.data);
    free(file);
}

uint64_t tkm_object_file_size(const tkm_object_file *file) {
    return file->whole.object.size;
}

uint64_t *tkm_object_file_position(tkm_object_file *file) {
    return &file->position;
}

static uint64_t size_of(tkm_byte_range range) {
    return range.end - range.begin;
}

static int by_begin(const void *one, const void *other) {
    const tkm_byte_range *a = one, *b = other;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

tkm_status tkm_object_file_expect(tkm_object_file *file, const tkm_byte_range *ranges, size_t count,
                                  tkm_error *error) {
    bool was_stream = file->expected.size > 0;
    TKM_TRY(TKM_RESERVE(&file->expected, count, error));
    tkm_byte_range *all = file->expected.data;
    for (size_t i = 0; i < count; i++) all[i] = ranges[i];
    qsort(all, count, sizeof *all, by_begin);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        tkm_byte_range next = {all[i].begin, TKM_MIN(all[i].end, file->whole.object.size)};
        if (kept > 0) next.begin = TKM_MAX(next.begin, all[kept - 1].end);
        if (next.begin >= next.end) continue;
        bool joins = kept > 0 && next.begin - all[kept - 1].end <= SLIGHT_GAP &&
                     TKM_MAX(size_of(all[kept - 1]), size_of(next)) < SLIGHT_RANGE;
        if (joins) next.begin = all[--kept].begin;
        all[kept++] = next;
        file->longest_expected = TKM_MAX(file->longest_expected, size_of(next));
    }
    file->expected.size = kept;
    tkm_fetcher_count_streams((kept > 0) - was_stream);
    return TKM_OK;
}

/* Large blocks are counted from the start of their range. */
static tkm_byte_range large_block(tkm_byte_range range, uint64_t offset) {
    uint64_t begin = offset - (offset - range.begin) % LARGE_BLOCK;
    return (tkm_byte_range){begin, TKM_MIN(begin + LARGE_BLOCK, range.end)};
}

/* Near the object's end it reaches back, where Parquet and ZIP keep their tables of contents. */
static tkm_byte_range small_block(uint64_t object_size, uint64_t offset, size_t size) {
    uint64_t begin = TKM_MIN(offset, object_size - TKM_MIN(object_size, SMALL_BLOCK));
    uint64_t end = TKM_MAX(offset + size, begin + SMALL_BLOCK);
    return (tkm_byte_range){begin, TKM_MIN(end, TKM_MIN(begin + LARGE_BLOCK, object_size))};
}

static const tkm_byte_range *find_expected(const tkm_object_file *self, uint64_t offset) {
    const tkm_byte_range *range = self->expected.data;
    for (size_t count = self->expected.size; count > 1; count -= count / 2)
        if (range[count / 2].begin <= offset) range += count / 2;
    return self->expected.size > 0 && range->begin <= offset && offset < range->end ? range : NULL;
}

/* Offers the blocks from `offset` on, in `range` and in those after it up to `last`. */
static void offer_ahead(const tkm_object_file *self, const tkm_byte_range *range,
                        const tkm_byte_range *last, uint64_t offset) {
    uint64_t wanted = AHEAD_PER_READ_BYTE * self->run_bytes, bytes = 0;
    wanted = TKM_MIN(wanted, tkm_fetcher_share());
    for (tkm_block_request request = self->whole; bytes < wanted; offset = request.range.end) {
        if (offset == range->end && range == last) return;
        if (offset == range->end) offset = (++range)->begin;
        request.range = large_block(*range, offset);
        if (!tkm_fetcher_offer(&request)) return;
        bytes += size_of(request.range);
    }
}

/* With the lock held. */
static tkm_byte_range choose_block(tkm_object_file *self, uint64_t offset, size_t size) {
    const tkm_byte_range *range = find_expected(self, offset), *last = &self->whole.range;
    bool is_near = offset + RUN_REACH >= self->last_end && offset <= self->last_end + RUN_REACH;
    if (self->expected.size > 0)
        last = &self->expected.data[self->expected.size - 1];
    else if (!is_near)
        self->run_bytes = 0;
    else if (self->run_bytes >= LEAST_RUN_BYTES)
        range = last;
    if (!range) return small_block(self->whole.object.size, offset, size);
    tkm_byte_range block = large_block(*range, offset);
    /* A table's narrow column runs far ahead of its text, and would take the text's window. */
    bool leads = size_of(*range) >= self->longest_expected / 4;
    if (leads && self->run_bytes >= LEAST_RUN_BYTES && block.end != self->last_block) {
        self->last_block = block.end;
        offer_ahead(self, range, last, block.end);
    }
    return block;
}

tkm_status tkm_object_file_read(tkm_object_file *file, uint64_t offset, char *data, size_t size,
                                tkm_error *error) {
    tkm_block_request request = file->whole;
    for (size_t done = 0, part = 0; done < size; done += part) {
        part = size - done;
        pthread_mutex_lock(&file->lock);
        request.range = choose_block(file, offset + done, part);
        file->last_end = TKM_MIN(offset + size, request.range.end);
        file->run_bytes += file->last_end - (offset + done);
        pthread_mutex_unlock(&file->lock);
        TKM_TRY(tkm_fetcher_read(&request, offset + done, data + done, &part, error));
    }
    return TKM_OK;
}

uint64_t tkm_object_prefetch(tkm_pinned_object object, uint64_t offset, bool is_in_turn) {
    tkm_block_request request = {object, tkm_object_id(object),
                                 is_in_turn ? large_block((tkm_byte_range){0, object.size}, offset)
                                            : small_block(object.size, offset, 1)};
    return tkm_fetcher_offer(&request) ? request.range.end : 0;
}
