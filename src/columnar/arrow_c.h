/* Text out of Arrow's C data and stream interfaces. */
#ifndef TKM_COLUMNAR_ARROW_C_H
#define TKM_COLUMNAR_ARROW_C_H

#include "columnar/column.h"
#include "tokenmill/arrow.h"

/* Appends rows `first` to `first + count - 1`, which point into `array`. That is an array of
 * strings (`field` is then unused), or a struct, as a record batch is, with one at the dotted path
 * `field`. With a `count` of 0 only the schema is checked, and `array` may be NULL. */
tkm_status tkm_arrow_c_cells(const struct ArrowSchema *schema, const struct ArrowArray *array,
                             const char *field, size_t first, size_t count, tkm_cell_list *cells,
                             tkm_error *error);

#endif
