#include "columnar/arrow/flatbuffer.h"

static uint64_t load(tkm_flat *flat, uint64_t place, size_t size) {
    uint64_t value = 0;
    if (place > flat->bytes.size || size > flat->bytes.size - place)
        flat->damaged = true;
    else
        memcpy(&value, flat->bytes.data + place, size);
    return value;
}

static size_t follow(tkm_flat *flat, size_t place) {
    uint64_t distance = load(flat, place, 4);
    if (distance > 0 && place + distance < flat->bytes.size) return place + distance;
    flat->damaged = true;
    return 0;
}

static size_t field_place(tkm_flat *flat, size_t table, size_t field) {
    if (table == 0) return 0;
    uint64_t vtable = (uint64_t)((int64_t)table - (int32_t)load(flat, table, 4));
    if (4 + 2 * field + 2 > load(flat, vtable, 2)) return 0;
    size_t distance = load(flat, vtable + 4 + 2 * field, 2);
    return distance ? table + distance : 0;
}

size_t tkm_flat_root(tkm_flat *flat) {
    return follow(flat, 0);
}

bool tkm_flat_has(tkm_flat *flat, size_t table, size_t field) {
    return field_place(flat, table, field) != 0;
}

uint64_t tkm_flat_scalar(tkm_flat *flat, size_t table, size_t field, size_t size) {
    size_t place = field_place(flat, table, field);
    return place ? load(flat, place, size) : 0;
}

size_t tkm_flat_table(tkm_flat *flat, size_t table, size_t field) {
    size_t place = field_place(flat, table, field);
    return place ? follow(flat, place) : 0;
}

tkm_flat_vector tkm_flat_items(tkm_flat *flat, size_t table, size_t field, size_t item_size) {
    size_t place = tkm_flat_table(flat, table, field);
    if (place == 0) return (tkm_flat_vector){0};
    uint64_t count = load(flat, place, 4);
    if (place + 4 + count * item_size <= flat->bytes.size)
        return (tkm_flat_vector){place + 4, count};
    flat->damaged = true;
    return (tkm_flat_vector){0};
}

tkm_bytes tkm_flat_string(tkm_flat *flat, size_t table, size_t field) {
    tkm_flat_vector characters = tkm_flat_items(flat, table, field, 1);
    return (tkm_bytes){flat->bytes.data + characters.start, characters.count};
}

size_t tkm_flat_table_item(tkm_flat *flat, tkm_flat_vector tables, size_t index) {
    return follow(flat, tables.start + 4 * index);
}

static void store(tkm_flat_builder *builder, size_t place, uint64_t value, size_t size) {
    memcpy(builder->data + place, &value, size);
}

/* The first 4 bytes belong to the link to the root. */
static size_t next_aligned(const tkm_flat_builder *builder) {
    return (TKM_MAX(builder->size, 4) + 7) & ~(size_t)7;
}

size_t tkm_flat_add_table(tkm_flat_builder *builder, size_t from, const uint64_t *fields,
                          size_t count) {
    size_t vtable = next_aligned(builder);
    builder->size = vtable + 4 + 2 * count;
    size_t table = next_aligned(builder);
    builder->size = tkm_flat_field_place(table, count);
    store(builder, vtable, 4 + 2 * count, 2);
    store(builder, vtable + 2, builder->size - table, 2);
    store(builder, table, table - vtable, 4);
    for (size_t i = 0; i < count; i++) {
        if (fields[i] == TKM_FLAT_ABSENT) continue;
        store(builder, vtable + 4 + 2 * i, tkm_flat_field_place(0, i), 2);
        store(builder, tkm_flat_field_place(table, i), fields[i], 8);
    }
    store(builder, from, table - from, 4);
    return table;
}

size_t tkm_flat_add_vector(tkm_flat_builder *builder, size_t from, const void *items, size_t count,
                           size_t item_size) {
    size_t start = next_aligned(builder) + 8;
    store(builder, start - 4, count, 4);
    if (items) memcpy(builder->data + start, items, count * item_size);
    builder->size = start + count * item_size;
    store(builder, from, start - 4 - from, 4);
    return start;
}

void tkm_flat_add_string(tkm_flat_builder *builder, size_t from, const char *string) {
    tkm_flat_add_vector(builder, from, string, strlen(string), 1);
    builder->size++;
}
