/* Reading Thrift's compact protocol, and the varints that Parquet's encodings share with it. */
#ifndef TKM_COLUMNAR_PARQUET_THRIFT_H
#define TKM_COLUMNAR_PARQUET_THRIFT_H

#include "base/common.h"

/* After a failure every read gives nothing, so one check at the end will do. */
typedef struct tkm_wire {
    tkm_bytes rest;
    bool failed;
} tkm_wire;

void tkm_wire_fail(tkm_wire *wire);
tkm_bytes tkm_wire_take(tkm_wire *wire, uint64_t size);
uint64_t tkm_wire_fixed(tkm_wire *wire, size_t size); /* Little-endian, of up to 8 bytes. */
uint64_t tkm_wire_varint(tkm_wire *wire);
int64_t tkm_wire_zigzag(tkm_wire *wire);

/* A struct's field, or the items of a list. Start each struct from {0}. */
typedef struct tkm_thrift_field {
    int64_t id;
    unsigned type;
} tkm_thrift_field;

/* Returns false at the struct's end. Each field must then be read or skipped. */
bool tkm_thrift_next(tkm_wire *wire, tkm_thrift_field *field);
void tkm_thrift_skip(tkm_wire *wire, tkm_thrift_field field);

/* Each fails on a field of another type. */
int64_t tkm_thrift_integer(tkm_wire *wire, tkm_thrift_field field);
uint64_t tkm_thrift_count(tkm_wire *wire, tkm_thrift_field field); /* Fails if negative. */
bool tkm_thrift_bool(tkm_wire *wire, tkm_thrift_field field);
tkm_bytes tkm_thrift_binary(tkm_wire *wire, tkm_thrift_field field);
void tkm_thrift_enter_struct(tkm_wire *wire, tkm_thrift_field field);
size_t tkm_thrift_enter_structs(tkm_wire *wire, tkm_thrift_field field); /* A list: its size. */

void tkm_thrift_skip_struct(tkm_wire *wire);

#endif
