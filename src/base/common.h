/* Macros and byte helpers that nearly every file needs. */
#ifndef TKM_BASE_COMMON_H
#define TKM_BASE_COMMON_H

#include <string.h>

#include "tokenmill/base.h"

#define TKM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TKM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TKM_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TKM_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TKM_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TKM_ALWAYS_INLINE static inline __attribute__((always_inline))
#define TKM_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define TKM_KIB ((size_t)1 << 10)
#define TKM_MIB ((size_t)1 << 20)
#define TKM_GIB ((size_t)1 << 30)

/* Ids and offsets are read and written in place, in formats that are all little-endian. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tokenmill needs a little-endian CPU");

static inline tkm_bytes tkm_bytes_of(const char *string) {
    return (tkm_bytes){string, strlen(string)};
}

static inline tkm_bytes tkm_bytes_slice(tkm_bytes bytes, size_t begin, size_t end) {
    return (tkm_bytes){bytes.data + begin, end - begin};
}

static inline bool tkm_bytes_starts_with(tkm_bytes bytes, tkm_bytes prefix) {
    return bytes.size >= prefix.size &&
           (prefix.size == 0 || memcmp(bytes.data, prefix.data, prefix.size) == 0);
}

static inline bool tkm_bytes_ends_with(tkm_bytes bytes, tkm_bytes suffix) {
    return bytes.size >= suffix.size &&
           (suffix.size == 0 ||
            memcmp(bytes.data + bytes.size - suffix.size, suffix.data, suffix.size) == 0);
}

static inline bool tkm_bytes_equal(tkm_bytes a, tkm_bytes b) {
    return a.size == b.size && tkm_bytes_starts_with(a, b);
}

static inline bool tkm_bytes_is(tkm_bytes bytes, const char *string) {
    return tkm_bytes_equal(bytes, tkm_bytes_of(string));
}

/* Little-endian loads from any alignment. */
static inline uint16_t tkm_load16(const void *from) {
    uint16_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint32_t tkm_load32(const void *from) {
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint64_t tkm_load64(const void *from) {
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

#endif
