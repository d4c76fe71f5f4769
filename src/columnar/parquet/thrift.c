#include "columnar/parquet/thrift.h"

enum { STOP, YES, NO, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID };
enum { MOST_DEPTH = 32 };

void tkm_wire_fail(tkm_wire *wire) {
    wire->failed = true;
    wire->rest.size = 0;
}

tkm_bytes tkm_wire_take(tkm_wire *wire, uint64_t size) {
    if (size > wire->rest.size) {
        tkm_wire_fail(wire);
        size = 0;
    }
    tkm_bytes taken = tkm_bytes_slice(wire->rest, 0, size);
    wire->rest = tkm_bytes_slice(wire->rest, size, wire->rest.size);
    return taken;
}

uint64_t tkm_wire_fixed(tkm_wire *wire, size_t size) {
    uint64_t value = 0;
    tkm_bytes bytes = tkm_wire_take(wire, size);
    memcpy(&value, bytes.data, bytes.size);
    return value;
}

uint64_t tkm_wire_varint(tkm_wire *wire) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = tkm_wire_fixed(wire, 1);
        value |= (byte & 0x7F) << shift;
        if (byte < 0x80) return value;
    }
    tkm_wire_fail(wire);
    return 0;
}

int64_t tkm_wire_zigzag(tkm_wire *wire) {
    uint64_t value = tkm_wire_varint(wire);
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

bool tkm_thrift_next(tkm_wire *wire, tkm_thrift_field *field) {
    unsigned byte = (unsigned)tkm_wire_fixed(wire, 1), step = byte >> 4;
    field->type = byte & 15;
    if (field->type == STOP) return false;
    field->id = step ? field->id + step : (int16_t)tkm_wire_zigzag(wire);
    return true;
}

static bool expect(tkm_wire *wire, bool is_as_expected) {
    if (!is_as_expected) tkm_wire_fail(wire);
    return !wire->failed;
}

/* Each item takes at least a byte, which bounds the count. */
static size_t enter_list(tkm_wire *wire, unsigned *item_type) {
    uint64_t byte = tkm_wire_fixed(wire, 1);
    uint64_t count = byte >> 4 == 15 ? tkm_wire_varint(wire) : byte >> 4;
    *item_type = byte & 15;
    return expect(wire, count <= wire->rest.size) ? count : 0;
}

static void skip(tkm_wire *wire, unsigned type, unsigned depth);

/* A boolean field lives in its header, but a boolean item has a byte of its own. */
static void skip_item(tkm_wire *wire, unsigned type, unsigned depth) {
    skip(wire, type == YES || type == NO ? BYTE : type, depth);
}

static void skip_map(tkm_wire *wire, unsigned depth) {
    uint64_t count = tkm_wire_varint(wire);
    unsigned types = count ? (unsigned)tkm_wire_fixed(wire, 1) : 0;
    for (; count > 0 && !wire->failed; count--) {
        skip_item(wire, types >> 4, depth);
        skip_item(wire, types & 15, depth);
    }
}

static void skip(tkm_wire *wire, unsigned type, unsigned depth) {
    if (!expect(wire, depth < MOST_DEPTH)) return;
    unsigned item_type;
    switch (type) {
    case YES:
    case NO: break;
    case BYTE: tkm_wire_take(wire, 1); break;
    case DOUBLE: tkm_wire_take(wire, 8); break;
    case UUID: tkm_wire_take(wire, 16); break;
    case I16:
    case I32:
    case I64: tkm_wire_varint(wire); break;
    case BINARY: tkm_wire_take(wire, tkm_wire_varint(wire)); break;
    case LIST:
    case SET:
        for (size_t count = enter_list(wire, &item_type); count > 0 && !wire->failed; count--)
            skip_item(wire, item_type, depth + 1);
        break;
    case MAP: skip_map(wire, depth + 1); break;
    case STRUCT:
        for (tkm_thrift_field field = {0}; tkm_thrift_next(wire, &field);)
            skip(wire, field.type, depth + 1);
        break;
    default: tkm_wire_fail(wire);
    }
}

void tkm_thrift_skip(tkm_wire *wire, tkm_thrift_field field) {
    skip(wire, field.type, 0);
}

void tkm_thrift_skip_struct(tkm_wire *wire) {
    skip(wire, STRUCT, 0);
}

int64_t tkm_thrift_integer(tkm_wire *wire, tkm_thrift_field field) {
    return expect(wire, field.type >= I16 && field.type <= I64) ? tkm_wire_zigzag(wire) : 0;
}

uint64_t tkm_thrift_count(tkm_wire *wire, tkm_thrift_field field) {
    int64_t value = tkm_thrift_integer(wire, field);
    return expect(wire, value >= 0 && (field.type == I64 || value <= INT32_MAX)) ? (uint64_t)value
                                                                                 : 0;
}

bool tkm_thrift_bool(tkm_wire *wire, tkm_thrift_field field) {
    return expect(wire, field.type == YES || field.type == NO) && field.type == YES;
}

tkm_bytes tkm_thrift_binary(tkm_wire *wire, tkm_thrift_field field) {
    expect(wire, field.type == BINARY);
    return tkm_wire_take(wire, tkm_wire_varint(wire));
}

void tkm_thrift_enter_struct(tkm_wire *wire, tkm_thrift_field field) {
    expect(wire, field.type == STRUCT);
}

size_t tkm_thrift_enter_structs(tkm_wire *wire, tkm_thrift_field field) {
    unsigned item_type;
    expect(wire, field.type == LIST);
    size_t count = enter_list(wire, &item_type);
    return expect(wire, count == 0 || item_type == STRUCT) ? count : 0;
}
