/* As much of FlatBuffers as Arrow's metadata needs. Tables and vectors are named by their place in
 * the buffer; 0 stands for an absent one, which has no fields and no items. */
#ifndef TKM_COLUMNAR_ARROW_FLATBUFFER_H
#define TKM_COLUMNAR_ARROW_FLATBUFFER_H

#include "base/common.h"

/* A read that would leave the buffer gives 0 and sets `damaged`, so one check at the end will do.
 */
typedef struct tkm_flat {
    tkm_bytes bytes;
    bool damaged;
} tkm_flat;

typedef struct tkm_flat_vector {
    size_t start, count;
} tkm_flat_vector;

size_t tkm_flat_root(tkm_flat *flat);
bool tkm_flat_has(tkm_flat *flat, size_t table, size_t field);
uint64_t tkm_flat_scalar(tkm_flat *flat, size_t table, size_t field, size_t size);
size_t tkm_flat_table(tkm_flat *flat, size_t table, size_t field);
tkm_bytes tkm_flat_string(tkm_flat *flat, size_t table, size_t field);
tkm_flat_vector tkm_flat_items(tkm_flat *flat, size_t table, size_t field, size_t item_size);
size_t tkm_flat_table_item(tkm_flat *flat, tkm_flat_vector tables, size_t index);

/* Builds front to back, parents first, in zeroed room that the caller knows to be enough. Each
 * function links the new object from the place `from`; the root's is 0. */
typedef struct tkm_flat_builder {
    char *data;
    size_t size;
} tkm_flat_builder;

/* Every field takes 8 bytes, whatever its type. One that will link to a child is given as 0. */
#define TKM_FLAT_ABSENT UINT64_MAX
size_t tkm_flat_add_table(tkm_flat_builder *builder, size_t from, const uint64_t *fields,
                          size_t count);

static inline size_t tkm_flat_field_place(size_t table, size_t field) {
    return table + 8 + 8 * field;
}

/* Returns the place of the first item. With NULL `items` they are left for later links. */
size_t tkm_flat_add_vector(tkm_flat_builder *builder, size_t from, const void *items, size_t count,
                           size_t item_size);
void tkm_flat_add_string(tkm_flat_builder *builder, size_t from, const char *string);

#endif
