/* Text out of Arrow's C data and stream interfaces, whose structs the Arrow specification fixes. */
#ifndef TKM_COLUMNAR_ARROW_C_H
#define TKM_COLUMNAR_ARROW_C_H

#include "columnar/column.h"

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

/* Appends rows `first` to `first + count - 1`, which point into `array`. That is an array of
 * strings (`field` is then unused), or a struct, as a record batch is, with one at the dotted path
 * `field`. With a `count` of 0 only the schema is checked, and `array` may be NULL. */
tkm_status tkm_arrow_c_cells(const struct ArrowSchema *schema, const struct ArrowArray *array,
                             const char *field, size_t first, size_t count, tkm_cell_list *cells,
                             tkm_error *error);

#endif
