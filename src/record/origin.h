/* Where a record came from. */
#ifndef TKM_RECORD_ORIGIN_H
#define TKM_RECORD_ORIGIN_H

#include "base/common.h"

typedef struct tkm_record_origin {
    uint64_t file;   /* Its place in its source's list of files. */
    uint64_t record; /* The line or row, from 1. */
} tkm_record_origin;

/* A task that starts inside a text file cannot know how many lines precede its part. Its record
 * numbers in that file count from where it started, and have this bit set. */
#define TKM_RECORD_IS_RELATIVE (UINT64_C(1) << 63)

/* `lines_before` is the count of lines at which the task before this one ended, itself resolved. */
static inline uint64_t tkm_record_number_resolve(uint64_t number, uint64_t lines_before) {
    return number & TKM_RECORD_IS_RELATIVE ? number - TKM_RECORD_IS_RELATIVE + lines_before
                                           : number;
}

#endif
