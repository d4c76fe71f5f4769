/** Statuses, errors and the small types that every other header uses. */
#ifndef TOKENMILL_BASE_H
#define TOKENMILL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TKM_API extern "C" __attribute__((visibility("default")))
#else
#define TKM_API __attribute__((visibility("default")))
#endif

typedef enum tkm_status {
    TKM_OK = 0,
    TKM_ERR_ARGUMENT = 1,    /**< The call or its options are wrong. */
    TKM_ERR_NOT_FOUND = 2,   /**< A file, model or name does not exist. */
    TKM_ERR_IO = 3,          /**< The operating system refused a read or a write. */
    TKM_ERR_FORMAT = 4,      /**< The input is damaged, or is not what it claims to be. */
    TKM_ERR_UNSUPPORTED = 5, /**< The input is valid, but we cannot handle it exactly. */
    TKM_ERR_LIMIT = 6,       /**< The input is past a stated limit of size or nesting. */
    TKM_ERR_MEMORY = 7,      /**< An allocation failed. */
    TKM_ERR_EXISTS = 8,      /**< The output is there already and would be lost. */
    TKM_ERR_BUSY = 9,        /**< Another process is writing the same output. */
    TKM_ERR_CANCELLED = 10,  /**< A callback asked to stop. */
    TKM_ERR_MISMATCH = 11    /**< The data differ from a manifest or an expectation. */
} tkm_status;

/** The caller owns it, so failing allocates nothing. Every `error` argument may be NULL. */
typedef struct tkm_error {
    char message[1024]; /**< One line: the file, the place, the cause and the way out. */
} tkm_error;

/** Borrowed bytes. They need not end in NUL and may contain it. */
typedef struct tkm_bytes {
    const char *data;
    size_t size;
} tkm_bytes;

/** Bytes that the library appends to. Start from {0}; set `size` to 0 to use it again. */
typedef struct tkm_buffer {
    char *data;
    size_t size, capacity;
} tkm_buffer;

/** Token ids that the library appends to. Start from {0}; set `size` to 0 to use it again. */
typedef struct tkm_ids {
    uint32_t *data;
    size_t size, capacity;
} tkm_ids;

/** Stands for "no such token" wherever an id is expected. */
#define TKM_NO_ID UINT32_MAX

/** Both release the memory and leave the value empty, ready for use. */
TKM_API void tkm_buffer_free(tkm_buffer *buffer);
TKM_API void tkm_ids_free(tkm_ids *ids);

/** Releases a string or array that the library handed over. Accepts NULL. */
TKM_API void tkm_free(void *memory);

/** Receives a warning of one line, on the thread that called the library. */
typedef void (*tkm_warning_fn)(void *context, const char *message);

/** Reads a whole number as flags and recipes write it: 512, 100_000, 100k, 1.5M, 1e9, 10B, 2GiB. */
TKM_API bool tkm_parse_count(const char *text, uint64_t *out);

/** The library's version, as "MAJOR.MINOR.PATCH". */
TKM_API const char *tkm_version(void);

/** Names the instruction set in use: the best one here, or the one that TOKENMILL_ISA forces. */
TKM_API tkm_status tkm_isa_name(const char **name, tkm_error *error);

#endif
