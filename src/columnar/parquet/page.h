/* One Parquet page. A damaged one gives TKM_ERR_FORMAT with no message. */
#ifndef TKM_COLUMNAR_PARQUET_PAGE_H
#define TKM_COLUMNAR_PARQUET_PAGE_H

#include "columnar/parquet/footer.h"
#include "columnar/parquet/thrift.h"
#include "columnar/reader.h"

enum { TKM_PAGE_DATA = 0, TKM_PAGE_DICTIONARY = 2, TKM_PAGE_DATA_V2 = 3 };

typedef struct tkm_page {
    uint64_t type, stored_size, plain_size;
    uint64_t values, encoding, level_encoding, repetition_encoding;
    uint64_t repetition_size, definition_size; /* In version 2, where levels are not compressed. */
    bool is_compressed, has_crc;
    uint32_t crc;
} tkm_page;

/* Leaves the wire at the page's body. */
tkm_page tkm_page_read_header(tkm_wire *wire);

static inline bool tkm_page_has_rows(const tkm_page *page) {
    return page->type == TKM_PAGE_DATA || page->type == TKM_PAGE_DATA_V2;
}

bool tkm_page_uses_dictionary(const tkm_page *page);

typedef struct tkm_page_reading {
    tkm_codec codec;
    tkm_parquet_leaf leaf;
    tkm_cell_memory *memory;
} tkm_page_reading;

/* Replaces the dictionary's entries, which may point into `stored`. */
tkm_status tkm_page_decode_dictionary(const tkm_page_reading *reading, const tkm_page *page,
                                      tkm_bytes stored, tkm_error *error);

/* Appends the rows, and leaves their levels in the memory. Its `plain` must have room for the
 * page's plain_size. */
tkm_status tkm_page_decode_rows(const tkm_page_reading *reading, const tkm_page *page,
                                tkm_bytes stored, tkm_cell_list *rows, tkm_error *error);

#endif
