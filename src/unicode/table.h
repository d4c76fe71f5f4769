/* The two shapes of the generated tables in unicode/tables. */
#ifndef TKM_UNICODE_TABLE_H
#define TKM_UNICODE_TABLE_H

#include "base/common.h"

/* A two-level table gives a value for each code point: NAME_index names the block of NAME_blocks
 * that holds it, and equal blocks are stored once. */
enum { TKM_TABLE_SHIFT = 7, TKM_TABLE_MASK = (1 << TKM_TABLE_SHIFT) - 1 };

#define TKM_DECLARE_TABLE(type, name)                                                              \
    extern const uint16_t name##_index[] __attribute__((visibility("hidden")));                    \
    extern const type name##_blocks[] __attribute__((visibility("hidden")))

#define TKM_LOOK_UP(name, code_point)                                                              \
    name##_blocks[(size_t)name##_index[(code_point) >> TKM_TABLE_SHIFT] << TKM_TABLE_SHIFT |       \
                  ((code_point)&TKM_TABLE_MASK)]

/* A list of runs is smaller and slower. Each entry is `first code point << 8 | value`, and holds
 * until the next one. The first run begins at 0. */
typedef struct tkm_runs {
    const uint32_t *entries;
    size_t count;
} tkm_runs;

static inline uint8_t tkm_runs_look_up(tkm_runs runs, uint32_t code_point) {
    size_t low = 0, high = runs.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (runs.entries[middle] >> 8 <= code_point)
            low = middle;
        else
            high = middle;
    }
    return (uint8_t)runs.entries[low];
}

#endif
