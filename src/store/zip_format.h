/* The records of a ZIP file (PKWARE's APPNOTE, section 4.3), for the reader and the writer. */
#ifndef TKM_STORE_ZIP_FORMAT_H
#define TKM_STORE_ZIP_FORMAT_H

#include <stdint.h>

enum {
    ZIP_LOCAL_MAGIC = 0x04034B50,
    ZIP_CENTRAL_MAGIC = 0x02014B50,
    ZIP_END_MAGIC = 0x06054B50,
    ZIP64_END_MAGIC = 0x06064B50,
    ZIP64_LOCATOR_MAGIC = 0x07064B50,
    ZIP64_EXTRA_ID = 1,
    ZIP_FLAG_ENCRYPTED = 1,
    ZIP_FLAG_UTF8 = 1 << 11
};

typedef struct __attribute__((packed)) zip_facts {
    uint16_t version_needed, flags, method, time, date;
    uint32_t crc, stored_size, size;
    uint16_t name_size, extra_size;
} zip_facts;

typedef struct __attribute__((packed)) zip_local {
    uint32_t magic;
    zip_facts facts;
} zip_local;

typedef struct __attribute__((packed)) zip_central {
    uint32_t magic;
    uint16_t version_made;
    zip_facts facts;
    uint16_t comment_size, disk, internal_attributes;
    uint32_t external_attributes, local_offset;
} zip_central;

typedef struct __attribute__((packed)) zip_extra {
    uint16_t id, size;
} zip_extra;

typedef struct __attribute__((packed)) zip_end {
    uint32_t magic;
    uint16_t disk, directory_disk, count_here, count;
    uint32_t directory_size, directory_offset;
    uint16_t comment_size;
} zip_end;

typedef struct __attribute__((packed)) zip64_end {
    uint32_t magic;
    uint64_t rest_size;
    uint16_t version_made, version_needed;
    uint32_t disk, directory_disk;
    uint64_t count_here, count, directory_size, directory_offset;
} zip64_end;

typedef struct __attribute__((packed)) zip64_locator {
    uint32_t magic, disk;
    uint64_t end_offset;
    uint32_t disk_count;
} zip64_locator;

#endif
