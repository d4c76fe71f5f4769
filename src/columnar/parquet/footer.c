/* The numbers of fields and values are those of parquet.thrift. */
#include "columnar/parquet/footer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "columnar/parquet/thrift.h"
#include "columnar/reader.h"
#include "columnar/schema.h"

enum { FILE_SCHEMA = 2, FILE_ROW_GROUPS = 4 };
enum { ELEMENT_TYPE = 1, ELEMENT_LENGTH, ELEMENT_REPETITION, ELEMENT_NAME, ELEMENT_CHILDREN };
enum { ELEMENT_MEANING = 6, ELEMENT_SCALE, ELEMENT_LOGICAL_TYPE = 10 };
enum { LOGICAL_DECIMAL = 5, LOGICAL_TIME = 7, LOGICAL_TIMESTAMP, LOGICAL_JSON = 12 };
enum { LOGICAL_UUID = 14, LOGICAL_FLOAT16 };
enum { GROUP_COLUMNS = 1, GROUP_ROWS = 3 };
enum { CHUNK_FILE = 1, CHUNK_METADATA = 3, CHUNK_CRYPTO = 8 };
enum {
    META_CODEC = 4,
    META_VALUES,
    META_PLAIN_SIZE,
    META_STORED_SIZE,
    META_DATA_OFFSET = 9,
    META_DICTIONARY_OFFSET = 11
};

enum { TYPE_INT32 = 1, TYPE_INT64, TYPE_INT96, TYPE_BYTE_ARRAY = 6, TYPE_FIXED_BYTES, TYPE_NONE };
enum { REQUIRED, OPTIONAL, REPEATED };
enum { MEANS_MAP = 1, MEANS_MAP_ENTRY = 2, MEANS_LIST = 3, MEANS_DECIMAL = 5 };
enum {
    MEANS_DATE = 6,
    MEANS_TIME,
    MEANS_TIMESTAMP_MILLIS = 9,
    MEANS_TIMESTAMP,
    MEANS_UINT8,
    MEANS_UINT64 = 14,
    MEANS_JSON = 19
};

static tkm_status fail_footer(tkm_error *error) {
    return tkm_fail_damaged(error, "its %s footer cannot be read", "Parquet");
}

typedef struct schema_element {
    tkm_bytes name;
    uint64_t type, repetition, children, meaning;
    int64_t length, scale; /* Of bytes of a fixed size, and of a decimal. */
    bool has_meaning, is_float16, is_uuid;
    uint8_t second_digits; /* From a logical type of timestamps; else 0. */
    bool is_local;
} schema_element;

static void read_timestamp_type(tkm_wire wire, tkm_thrift_field type, schema_element *element) {
    enum { IS_UTC = 1, UNIT, NANOSECONDS = 3 };
    tkm_thrift_enter_struct(&wire, type);
    for (tkm_thrift_field field = {0}, unit = {0}; tkm_thrift_next(&wire, &field);) {
        if (field.id == IS_UTC) {
            element->is_local = !tkm_thrift_bool(&wire, field);
            continue;
        }
        tkm_wire inside = wire;
        tkm_thrift_enter_struct(&inside, field);
        if (field.id == UNIT && tkm_thrift_next(&inside, &unit) && unit.id > 0 &&
            unit.id <= NANOSECONDS)
            element->second_digits = (uint8_t)(3 * unit.id);
        tkm_thrift_skip(&wire, field);
    }
}

static void read_decimal_type(tkm_wire wire, tkm_thrift_field type, schema_element *element) {
    enum { SCALE = 1 };
    element->meaning = MEANS_DECIMAL;
    tkm_thrift_enter_struct(&wire, type);
    for (tkm_thrift_field field = {0}; tkm_thrift_next(&wire, &field);) {
        if (field.id == SCALE)
            element->scale = tkm_thrift_integer(&wire, field);
        else
            tkm_thrift_skip(&wire, field);
    }
}

/* Times in nanoseconds have no meaning of the older kind, and a writer may leave that out. */
static void read_logical_type(tkm_wire *wire, tkm_thrift_field logical_type,
                              schema_element *element) {
    tkm_thrift_enter_struct(wire, logical_type);
    for (tkm_thrift_field field = {0}; tkm_thrift_next(wire, &field);
         tkm_thrift_skip(wire, field)) {
        if (field.id == LOGICAL_TIME) element->meaning = MEANS_TIME;
        if (field.id == LOGICAL_JSON) element->meaning = MEANS_JSON;
        if (field.id == LOGICAL_UUID) element->is_uuid = true;
        if (field.id == LOGICAL_FLOAT16) element->is_float16 = true;
        if (field.id == LOGICAL_DECIMAL) read_decimal_type(*wire, field, element);
        if (field.id != LOGICAL_TIMESTAMP) continue;
        element->meaning = MEANS_TIMESTAMP;
        read_timestamp_type(*wire, field, element);
    }
}

static schema_element read_element(tkm_wire *wire) {
    schema_element element = {tkm_bytes_of(""), TYPE_NONE};
    for (tkm_thrift_field field = {0}; tkm_thrift_next(wire, &field);) {
        element.has_meaning |= field.id == ELEMENT_MEANING || field.id == ELEMENT_LOGICAL_TYPE;
        switch (field.id) {
        case ELEMENT_TYPE: element.type = tkm_thrift_count(wire, field); break;
        case ELEMENT_LENGTH: element.length = tkm_thrift_integer(wire, field); break;
        case ELEMENT_SCALE: element.scale = tkm_thrift_integer(wire, field); break;
        case ELEMENT_REPETITION: element.repetition = tkm_thrift_count(wire, field); break;
        case ELEMENT_NAME: element.name = tkm_thrift_binary(wire, field); break;
        case ELEMENT_CHILDREN: element.children = tkm_thrift_count(wire, field); break;
        case ELEMENT_MEANING: element.meaning = tkm_thrift_count(wire, field); break;
        case ELEMENT_LOGICAL_TYPE: read_logical_type(wire, field, &element); break;
        default: tkm_thrift_skip(wire, field);
        }
    }
    if (element.type > TYPE_NONE || element.repetition > REPEATED) tkm_wire_fail(wire);
    return element;
}

static tkm_schema_field field_of(const schema_element *element, size_t parent) {
    static const char *const holds[] = {"booleans", "integers", "integers", "timestamps",
                                        "numbers",  "numbers",  "text",     "bytes of a fixed size",
                                        "structs"};
    uint64_t type = element->children ? TYPE_NONE : element->type;
    tkm_schema_field field = {element->name, parent, TKM_FIELD_OTHER, holds[type]};
    if (element->meaning == MEANS_MAP || element->meaning == MEANS_MAP_ENTRY)
        field.holds = "maps";
    else if (element->meaning == MEANS_LIST || element->repetition == REPEATED)
        field.holds = "lists";
    else if (element->meaning == MEANS_DECIMAL)
        field.holds = "decimals";
    else if (type == TYPE_NONE)
        field.kind = TKM_FIELD_STRUCT;
    else if (type == TYPE_BYTE_ARRAY)
        field.kind = TKM_FIELD_TEXT;
    return field;
}

/* Older writers repeat a list's items themselves, under one of two names. */
static bool is_wrapper(const schema_element *element, const tkm_schema_field *parent) {
    return parent && parent->value == TKM_CELL_LIST && element->children == 1 &&
           !tkm_bytes_is(element->name, "array") &&
           !tkm_bytes_ends_with(element->name, tkm_bytes_of("_tuple"));
}

static void find_decimal_kind(const schema_element *element, tkm_schema_field *field) {
    field->is_big_endian = element->type == TYPE_BYTE_ARRAY || element->type == TYPE_FIXED_BYTES;
    field->scale = (int32_t)element->scale;
    if (element->type == TYPE_INT32 || element->type == TYPE_INT64)
        field->width = element->type == TYPE_INT32 ? 4 : 8;
    if (element->type == TYPE_FIXED_BYTES && element->length > 0 &&
        element->length <= TKM_MOST_DECIMAL_BYTES)
        field->width = (uint32_t)element->length;
    if (field->width > 0 || element->type == TYPE_BYTE_ARRAY) field->value = TKM_CELL_DECIMAL;
}

static void find_value_kind(const schema_element *element, const tkm_schema_field *parent,
                            tkm_schema_field *field) {
    static const tkm_cell_kind kinds[TYPE_NONE + 1] = {
        TKM_CELL_BOOLEAN, TKM_CELL_SIGNED, TKM_CELL_SIGNED, TKM_CELL_OTHER,
        TKM_CELL_REAL,    TKM_CELL_REAL,   TKM_CELL_TEXT};
    static const uint32_t widths[TYPE_NONE + 1] = {0, 4, 8, 0, 4, 8};
    uint64_t meaning = element->meaning;
    if (element->children > 0) {
        bool is_entry = parent && parent->value == TKM_CELL_MAP;
        bool is_map = !is_entry && (meaning == MEANS_MAP || meaning == MEANS_MAP_ENTRY);
        field->value = is_map                        ? TKM_CELL_MAP
                       : meaning == MEANS_LIST       ? TKM_CELL_LIST
                       : is_wrapper(element, parent) ? TKM_CELL_WRAPPER
                                                     : TKM_CELL_STRUCT;
    } else if (meaning >= MEANS_DATE && meaning <= MEANS_TIMESTAMP) {
        field->holds = "dates or times";
        if (meaning == MEANS_DATE && element->type == TYPE_INT32) field->value = TKM_CELL_DATE;
        if (meaning >= MEANS_TIMESTAMP_MILLIS && element->type == TYPE_INT64)
            field->value = TKM_CELL_TIMESTAMP;
        field->width = tkm_cell_is_time(field->value) ? widths[element->type] : 0;
        field->second_digits = meaning == MEANS_TIMESTAMP ? 6 : 3;
        if (element->second_digits > 0) field->second_digits = element->second_digits;
        field->is_utc = !element->is_local;
    } else if (meaning == MEANS_DECIMAL) {
        find_decimal_kind(element, field);
    } else if (element->is_float16 && element->type == TYPE_FIXED_BYTES && element->length == 2) {
        field->value = TKM_CELL_REAL;
        field->width = 2;
    } else if (element->is_uuid && element->type == TYPE_FIXED_BYTES &&
               element->length == TKM_UUID_BYTES) {
        field->value = TKM_CELL_UUID;
        field->width = TKM_UUID_BYTES;
    } else if (element->type == TYPE_INT96) {
        field->value = TKM_CELL_TIMESTAMP;
        field->width = TKM_INT96_BYTES;
        field->second_digits = 9;
    } else {
        field->value = kinds[element->type];
        field->width = widths[element->type];
        field->is_binary = field->value == TKM_CELL_TEXT && !element->has_meaning;
        if (field->value == TKM_CELL_TEXT && meaning == MEANS_JSON) field->value = TKM_CELL_JSON;
        if (field->value == TKM_CELL_SIGNED && meaning >= MEANS_UINT8 && meaning <= MEANS_UINT64)
            field->value = TKM_CELL_UNSIGNED;
    }
}

typedef struct schema_walk {
    tkm_wire *wire;
    size_t elements_left, leaves;
    tkm_schema *schema;
} schema_walk;

static tkm_status read_children(schema_walk *walk, size_t parent, uint64_t count,
                                tkm_parquet_leaf levels, tkm_error *error) {
    for (; count > 0; count--) {
        if (walk->elements_left-- == 0) return fail_footer(error);
        schema_element element = read_element(walk->wire);
        if (walk->wire->failed) return fail_footer(error);
        tkm_schema_field field = field_of(&element, parent);
        field.parquet.leaf = walk->leaves;
        field.parquet.is_repeated = element.repetition == REPEATED;
        field.parquet.most_definition = levels.most_definition + (element.repetition != REQUIRED);
        field.parquet.most_repetition = levels.most_repetition + field.parquet.is_repeated;
        find_value_kind(&element, parent == TKM_SCHEMA_TOP ? NULL : &walk->schema->data[parent],
                        &field);
        walk->leaves += element.children == 0 && element.type != TYPE_NONE;
        TKM_TRY(tkm_schema_add(walk->schema, field, error));
        TKM_TRY(read_children(walk, walk->schema->size - 1, element.children,
                              tkm_parquet_leaf_of(&field), error));
    }
    return TKM_OK;
}

typedef struct wanted_leaves {
    bool *is_wanted; /* For each of the file's leaves. */
    size_t leaf_count;
    bool for_records;
} wanted_leaves;

static tkm_status find_leaves(schema_walk *walk, const char *name, wanted_leaves *wanted,
                              tkm_parquet_footer *out, tkm_error *error) {
    if (walk->elements_left-- == 0) return fail_footer(error);
    schema_element root = read_element(walk->wire);
    TKM_TRY(read_children(walk, TKM_SCHEMA_TOP, root.children, (tkm_parquet_leaf){0}, error));
    if (walk->elements_left > 0 || walk->wire->failed) return fail_footer(error);
    wanted->leaf_count = walk->leaves;
    wanted->is_wanted = tkm_arena_alloc(&out->shape.arena, walk->leaves + 1, sizeof(bool));
    if (!wanted->is_wanted) return tkm_fail_memory(error);
    const tkm_schema_field *fields = walk->schema->data;
    if (wanted->for_records) {
        TKM_TRY(tkm_record_shape_choose(&out->shape, name, error));
        for (size_t i = 0; i < walk->schema->size; i++)
            if (tkm_parquet_is_chosen_leaf(&out->shape, i))
                wanted->is_wanted[fields[i].parquet.leaf] = true;
        return TKM_OK;
    }
    tkm_field_path path;
    TKM_TRY(tkm_schema_find_text(walk->schema, name, false, &path, error));
    const tkm_schema_field *field = &fields[path.fields[path.count - 1]];
    wanted->is_wanted[field->parquet.leaf] = true;
    out->leaf = tkm_parquet_leaf_of(field);
    out->holds_json = field->value == TKM_CELL_JSON;
    return TKM_OK;
}

static tkm_status choose_codec(uint64_t number, tkm_codec *out, tkm_error *error) {
    enum { LZO = 3 };
    static const tkm_codec codecs[] = {TKM_CODEC_NONE,
                                       TKM_CODEC_SNAPPY,
                                       TKM_CODEC_GZIP,
                                       [LZO + 1] = TKM_CODEC_BROTLI,
                                       TKM_CODEC_LZ4_HADOOP_OR_BLOCK,
                                       TKM_CODEC_ZSTD,
                                       TKM_CODEC_LZ4_BLOCK};
    if (number == LZO || number >= TKM_COUNT(codecs))
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "is compressed with %s (number %" PRIu64 "); write it with snappy or zstd",
                        number == LZO ? "LZO" : "an unknown codec", number);
    *out = codecs[number];
    return TKM_OK;
}

static tkm_status read_metadata(tkm_wire *wire, tkm_parquet_chunk *chunk, tkm_error *error) {
    uint64_t codec = 0, dictionary = 0;
    for (tkm_thrift_field field = {0}; tkm_thrift_next(wire, &field);) {
        switch (field.id) {
        case META_CODEC: codec = tkm_thrift_count(wire, field); break;
        case META_VALUES: chunk->rows = tkm_thrift_count(wire, field); break;
        case META_PLAIN_SIZE: chunk->plain_size = (uint64_t)tkm_thrift_integer(wire, field); break;
        case META_STORED_SIZE:
            chunk->stored_size = (uint64_t)tkm_thrift_integer(wire, field);
            break;
        case META_DATA_OFFSET: chunk->offset = tkm_thrift_count(wire, field); break;
        case META_DICTIONARY_OFFSET: dictionary = (uint64_t)tkm_thrift_integer(wire, field); break;
        default: tkm_thrift_skip(wire, field);
        }
    }
    /* Some writers give a dictionary's offset as 0 when there is none. */
    if (dictionary > 0 && dictionary < chunk->offset) chunk->offset = dictionary;
    return choose_codec(codec, &chunk->codec, error);
}

static tkm_status read_chunk(tkm_wire *wire, tkm_parquet_chunk *chunk, tkm_error *error) {
    for (tkm_thrift_field field = {0}; tkm_thrift_next(wire, &field);) {
        if (field.id == CHUNK_CRYPTO)
            return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                            "the column is encrypted; decrypt it first");
        if (field.id == CHUNK_METADATA) {
            tkm_thrift_enter_struct(wire, field);
            TKM_TRY(read_metadata(wire, chunk, error));
        } else if (field.id != CHUNK_FILE) {
            tkm_thrift_skip(wire, field);
        } else if (tkm_thrift_binary(wire, field).size > 0) {
            return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                            "only describes data that lies in other files; name those instead");
        }
    }
    return TKM_OK;
}

static tkm_status read_chunks(tkm_wire *wire, const wanted_leaves *wanted, tkm_parquet_footer *out,
                              tkm_error *error) {
    for (size_t leaf = 0; leaf < wanted->leaf_count && !wire->failed; leaf++) {
        if (wanted->is_wanted[leaf]) {
            TKM_TRY(TKM_PUSH(&out->chunks, error, (tkm_parquet_chunk){0}));
            TKM_TRY(read_chunk(wire, &out->chunks.data[out->chunks.size - 1], error));
        } else {
            tkm_thrift_skip_struct(wire);
        }
    }
    return TKM_OK;
}

static tkm_status read_row_group(tkm_wire *wire, const wanted_leaves *wanted,
                                 tkm_parquet_footer *out, tkm_error *error) {
    tkm_parquet_group group = {UINT64_MAX};
    size_t first = out->chunks.size;
    for (tkm_thrift_field field = {0}; tkm_thrift_next(wire, &field);) {
        if (field.id == GROUP_ROWS) {
            group.rows = tkm_thrift_count(wire, field);
        } else if (field.id == GROUP_COLUMNS) {
            if (tkm_thrift_enter_structs(wire, field) != wanted->leaf_count)
                return fail_footer(error);
            out->chunks.size = first;
            TKM_TRY(read_chunks(wire, wanted, out, error));
        } else {
            tkm_thrift_skip(wire, field);
        }
    }
    if (wire->failed || (out->chunks.size == first && group.rows > 0)) return fail_footer(error);
    for (size_t i = first; i < out->chunks.size; i++) {
        const tkm_parquet_chunk *chunk = &out->chunks.data[i];
        if (wanted->for_records ? chunk->rows < group.rows : chunk->rows != group.rows)
            return fail_footer(error);
        group.plain_size += TKM_MIN(chunk->plain_size, 1024 * TKM_GIB);
    }
    out->rows += (double)group.rows;
    if (group.rows > 0) return TKM_PUSH(&out->groups, error, group);
    out->chunks.size = first;
    return TKM_OK;
}

tkm_status tkm_parquet_footer_parse(tkm_bytes bytes, const char *name, bool for_records,
                                    tkm_parquet_footer *out, tkm_error *error) {
    tkm_wire wire = {bytes};
    wanted_leaves wanted = {.for_records = for_records};
    bool has_row_groups = false;
    for (tkm_thrift_field field = {0}; tkm_thrift_next(&wire, &field);) {
        if (field.id == FILE_SCHEMA && !wanted.is_wanted) {
            schema_walk walk = {&wire, tkm_thrift_enter_structs(&wire, field), 0,
                                &out->shape.schema};
            TKM_TRY(find_leaves(&walk, name, &wanted, out, error));
        } else if (field.id == FILE_ROW_GROUPS && wanted.is_wanted) {
            has_row_groups = true;
            for (size_t count = tkm_thrift_enter_structs(&wire, field); count > 0; count--)
                TKM_TRY(read_row_group(&wire, &wanted, out, error));
        } else {
            tkm_thrift_skip(&wire, field);
        }
    }
    return has_row_groups && !wire.failed ? TKM_OK : fail_footer(error);
}

void tkm_parquet_footer_free(tkm_parquet_footer *footer) {
    free(footer->chunks.data);
    free(footer->groups.data);
    tkm_record_shape_free(&footer->shape);
}
