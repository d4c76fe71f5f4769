/* Arrow's nested arrays as records, for files and for the C data interface. */
#ifndef TKM_COLUMNAR_ARROW_RECORDS_H
#define TKM_COLUMNAR_ARROW_RECORDS_H

#include "columnar/arrow/text.h"
#include "columnar/records.h"

/* The buffers of one field. `entries` holds values, offsets, views or indices. */
typedef struct tkm_arrow_array {
    uint64_t offset, length;
    tkm_bytes validity; /* Empty where nothing is null. */
    tkm_text_layout layout;
    tkm_bytes entries;
    const tkm_bytes *data;
    size_t data_count;
    /* Where `entries` are indices: the values, in one array or in several that follow each other.
     */
    const struct tkm_arrow_array *values;
    size_t values_count;
    uint64_t first_index; /* Of one of those. */
} tkm_arrow_array;

/* Writes `count` rows. `arrays` has an entry for each field of the shape, filled for the chosen.
 * TKM_ERR_FORMAT, with no message, where a value lies outside its buffer. */
tkm_status tkm_arrow_write_records(const tkm_record_shape *shape, const tkm_arrow_array *arrays,
                                   uint64_t first, size_t count, tkm_record_writer *writer);

#endif
