/* Many small allocations that are released together. Start from {0}. */
#ifndef TKM_BASE_ARENA_H
#define TKM_BASE_ARENA_H

#include "base/common.h"

typedef struct tkm_arena {
    struct tkm_arena_block *newest;
} tkm_arena;

/* Zeroed room for `count` items, aligned for any type; NULL when memory runs out. */
void *tkm_arena_alloc(tkm_arena *arena, size_t count, size_t item_size);

/* A copy that ends in NUL; NULL when memory runs out. */
char *tkm_arena_copy(tkm_arena *arena, tkm_bytes bytes);

void tkm_arena_free(tkm_arena *arena);

#endif
