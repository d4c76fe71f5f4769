/** Text out of Arrow's C data interface, whose structs the Arrow specification fixes. */
#ifndef TOKENMILL_ARROW_H
#define TOKENMILL_ARROW_H

#include "tokenmill/base.h"

/* The guards are the specification's, so that another library's header may define these too. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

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
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

/** Fills `texts`, which has room for `array->length`, with pointers into `array`. That is an array
 *  of strings, or a record batch with one at the dotted path `field` (NULL for "text"). The `data`
 *  of a null is NULL. Threads may call it at once. */
TKM_API tkm_status tkm_arrow_texts(const struct ArrowSchema *schema, const struct ArrowArray *array,
                                   const char *field, tkm_bytes *texts, tkm_error *error);

#endif
