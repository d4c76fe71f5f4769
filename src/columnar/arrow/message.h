/* The messages of Arrow's IPC format: a prefix, FlatBuffers metadata, then a body of buffers. */
#ifndef TKM_COLUMNAR_ARROW_MESSAGE_H
#define TKM_COLUMNAR_ARROW_MESSAGE_H

#include "columnar/arrow/flatbuffer.h"

/* The prefix is this marker and the metadata's size, which is 0 at the end of a stream. */
#define TKM_ARROW_MARKER UINT32_MAX
enum { TKM_ARROW_PREFIX_SIZE = 8 };

/* Numbers from Arrow's Message.fbs and Schema.fbs. */
enum { TKM_ARROW_SCHEMA = 1, TKM_ARROW_DICTIONARY = 2, TKM_ARROW_BATCH = 3 };
enum { TKM_ARROW_V5 = 4 };
enum {
    TKM_ARROW_FIELD_NAME = 0,
    TKM_ARROW_FIELD_TYPE_KIND = 2,
    TKM_ARROW_FIELD_TYPE = 3,
    TKM_ARROW_FIELD_DICTIONARY = 4,
    TKM_ARROW_FIELD_CHILDREN = 5,
    TKM_ARROW_FIELD_METADATA = 6
};
typedef enum tkm_arrow_type {
    TKM_ARROW_INT = 2,
    TKM_ARROW_LIST = 12,
    TKM_ARROW_UNION = 14,
    TKM_ARROW_FIXED_SIZE_LIST = 16
} tkm_arrow_type;

typedef struct tkm_arrow_node {
    uint64_t length, null_count;
} tkm_arrow_node;

typedef struct tkm_arrow_buffer {
    uint64_t offset, size; /* In the body. */
} tkm_arrow_buffer;

typedef struct tkm_arrow_message {
    tkm_flat flat;
    uint64_t version, kind, body_size;
    size_t header;
    uint64_t dictionary_id;
    bool is_delta; /* Its values follow the dictionary's earlier ones, and do not replace them. */
    /* Of a record batch, or of a dictionary's values: */
    uint64_t rows;
    tkm_flat_vector nodes, buffers, variadic_counts;
    size_t compression;
} tkm_arrow_message;

/* Each returns false where the metadata is damaged, or has no such item inside the body. */
bool tkm_arrow_message_parse(tkm_bytes metadata, tkm_arrow_message *message);
bool tkm_arrow_node_at(const tkm_arrow_message *batch, uint64_t index, tkm_arrow_node *out);
bool tkm_arrow_buffer_at(const tkm_arrow_message *batch, uint64_t index, tkm_arrow_buffer *out);

/* Writing tables whose columns are lists of integers. Messages are padded to fixed sizes, so that
 * a body can be written before its metadata is known. */
enum { TKM_ARROW_MOST_COLUMNS = 4, TKM_ARROW_SCHEMA_SIZE = 2048, TKM_ARROW_BATCH_SIZE = 640 };

typedef struct tkm_arrow_list {
    const char *name;
    size_t value_size;
    bool is_signed;
    uint64_t fixed_length; /* 0 for a list with offsets. */
    /* In one batch: */
    tkm_arrow_buffer offsets, values;
} tkm_arrow_list;

void tkm_arrow_print_schema(const tkm_arrow_list *columns, size_t count,
                            char out[TKM_ARROW_SCHEMA_SIZE]);
void tkm_arrow_print_batch(const tkm_arrow_list *columns, size_t count, uint64_t rows,
                           uint64_t body_size, char out[TKM_ARROW_BATCH_SIZE]);

#endif
