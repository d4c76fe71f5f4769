/* Text and conversations out of Arrow's C data and stream interfaces. */
#ifndef TKM_COLUMNAR_ARROW_C_H
#define TKM_COLUMNAR_ARROW_C_H

#include "columnar/records.h"
#include "tokenmill/arrow.h"

/* Appends rows `first` to `first + count - 1`, which point into `array`. That is an array of
 * strings (`field` is then unused), or a struct, as a record batch is, with one at the dotted path
 * `field`. With a `count` of 0 only the schema is checked, and `array` may be NULL. JSON is
 * decoded into `room`, given empty `cells`, and refused where `room` is NULL. */
tkm_status tkm_arrow_c_cells(const struct ArrowSchema *schema, const struct ArrowArray *array,
                             const char *field, size_t first, size_t count, tkm_cell_list *cells,
                             tkm_buffer *room, tkm_error *error);

/* Fills the empty `out` for a table, or for an array whose values are lists of messages. `field` is
 * as for tkm_record_shape_choose(). Release `out` after a failure too. */
tkm_status tkm_arrow_c_shape(const struct ArrowSchema *schema, const char *field,
                             tkm_record_shape *out, tkm_error *error);

/* Writes rows `first` to `first + count - 1`, and ends the writer. */
tkm_status tkm_arrow_c_records(const tkm_record_shape *shape, const struct ArrowSchema *schema,
                               const struct ArrowArray *array, size_t first, size_t count,
                               tkm_record_writer *writer);

#endif
