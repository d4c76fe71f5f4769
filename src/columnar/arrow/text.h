/* Arrow's layouts of text in memory, which files and the C data interface share. */
#ifndef TKM_COLUMNAR_ARROW_TEXT_H
#define TKM_COLUMNAR_ARROW_TEXT_H

#include "columnar/column.h"

typedef enum tkm_text_layout {
    TKM_TEXT_OFFSETS32,
    TKM_TEXT_OFFSETS64,
    TKM_TEXT_VIEWS
} tkm_text_layout;

/* A validity bitmap, with the place in it of the first row wanted. An empty one has no nulls. */
typedef struct tkm_validity {
    tkm_bytes bits;
    uint64_t first;
} tkm_validity;

typedef struct tkm_arrow_text {
    tkm_text_layout layout;
    const tkm_validity *validities; /* Its own, and those of the structs around it. */
    size_t validity_count;
    tkm_bytes entries; /* The offsets or views. */
    const tkm_bytes *data;
    size_t data_count;
} tkm_arrow_text;

/* Appends `count` rows. TKM_ERR_FORMAT, with no message, where one lies outside its buffer. */
tkm_status tkm_arrow_text_cells(const tkm_arrow_text *text, uint64_t first, size_t count,
                                tkm_cell_list *cells, tkm_error *error);

/* One row, which is not null. Returns false where it lies outside its buffer. */
bool tkm_arrow_text_at(const tkm_arrow_text *text, uint64_t row, tkm_bytes *out);

#endif
