#include "base/arena.h"

#include <stdlib.h>

struct tkm_arena_block {
    struct tkm_arena_block *older;
    size_t used, capacity; /* In units of `room`. */
    max_align_t room[];
};

enum { USUAL_BLOCK_UNITS = 1024 };

void *tkm_arena_alloc(tkm_arena *arena, size_t count, size_t item_size) {
    if (item_size > 0 && count > PTRDIFF_MAX / 2 / item_size) return NULL;
    size_t units = (count * item_size + sizeof(max_align_t) - 1) / sizeof(max_align_t);
    struct tkm_arena_block *block = arena->newest;
    if (!block || block->capacity - block->used < units) {
        size_t capacity = TKM_MAX(units, (size_t)USUAL_BLOCK_UNITS);
        block = calloc(1, sizeof *block + capacity * sizeof(max_align_t));
        if (!block) return NULL;
        block->older = arena->newest;
        block->capacity = capacity;
        arena->newest = block;
    }
    block->used += units;
    return block->room + block->used - units;
}

char *tkm_arena_copy(tkm_arena *arena, tkm_bytes bytes) {
    char *copy = tkm_arena_alloc(arena, bytes.size + 1, 1);
    if (copy && bytes.size > 0) memcpy(copy, bytes.data, bytes.size);
    return copy;
}

void tkm_arena_free(tkm_arena *arena) {
    while (arena->newest) {
        struct tkm_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
