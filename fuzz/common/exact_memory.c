/* ASan sees no overrun inside a mapped page or an arena's block. The linker's --wrap sends the
 * library's calls here, where each gets memory with an end that ASan knows. */
#include <sanitizer/asan_interface.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/file.h"
#include "chat/jinja/run.h"
#include "fuzz.h"

__typeof__(tkm_file_map) __real_tkm_file_map, __wrap_tkm_file_map;
__typeof__(tkm_file_unmap) __real_tkm_file_unmap, __wrap_tkm_file_unmap;
__typeof__(tkm_arena_alloc) __real_tkm_arena_alloc, __wrap_tkm_arena_alloc;
__typeof__(tkm_arena_copy) __wrap_tkm_arena_copy;
__typeof__(tkm_jinja_alloc) __real_tkm_jinja_alloc, __wrap_tkm_jinja_alloc;

enum { GUARD_SIZE = 64 };

bool (*fuzz_allocation_fails)(void);

/* What is unmapped need not have come from tkm_file_map(), so the copies are listed. */
static char *copies[64];

static char **find_copy(const char *data) {
    for (size_t i = 0; i < TKM_COUNT(copies); i++)
        if (copies[i] == data) return &copies[i];
    return NULL;
}

tkm_status __wrap_tkm_file_map(const char *path, tkm_bytes *out, tkm_error *error) {
    TKM_TRY(__real_tkm_file_map(path, out, error));
    tkm_bytes mapped = *out;
    char **copy = find_copy(NULL);
    if (mapped.size == 0 || !copy || !(*copy = malloc(mapped.size))) return TKM_OK;
    out->data = memcpy(*copy, mapped.data, mapped.size);
    __real_tkm_file_unmap(&mapped);
    return TKM_OK;
}

void __wrap_tkm_file_unmap(tkm_bytes *mapped) {
    char **copy = mapped->data ? find_copy(mapped->data) : NULL;
    if (copy) {
        free(*copy);
        *copy = NULL;
        *mapped = (tkm_bytes){0};
    }
    __real_tkm_file_unmap(mapped);
}

void *__wrap_tkm_arena_alloc(tkm_arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX) return NULL;
    if (fuzz_allocation_fails && fuzz_allocation_fails()) return NULL;
    char *room = __real_tkm_arena_alloc(arena, size + GUARD_SIZE, 1);
    if (room) ASAN_POISON_MEMORY_REGION(room + size, GUARD_SIZE);
    return room;
}

char *__wrap_tkm_arena_copy(tkm_arena *arena, tkm_bytes bytes) {
    char *copy = __wrap_tkm_arena_alloc(arena, bytes.size + 1, 1);
    if (copy && bytes.size > 0) memcpy(copy, bytes.data, bytes.size);
    return copy;
}

/* The real one deals with sizes that no run may have. */
void *__wrap_tkm_jinja_alloc(jinja_run *run, size_t count, size_t item_size) {
    if (count > TKM_MIB) return __real_tkm_jinja_alloc(run, count, item_size);
    tkm_jinja_charge(run, count * item_size + GUARD_SIZE);
    void *room = __wrap_tkm_arena_alloc(&run->further_blocks, count, item_size);
    if (!room) tkm_jinja_abort(run, tkm_fail_memory(run->error));
    return room;
}
