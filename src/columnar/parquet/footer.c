/* The numbers of fields and values are those of parquet.thrift. */
#include "columnar/parquet/footer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "columnar/parquet/thrift.h"
#include "columnar/reader.h"
#include "columnar/schema.h"

enum { FILE_SCHEMA = 2, FILE_ROW_GROUPS = 4 };
enum { ELEMENT_TYPE = 1, ELEMENT_REPETITION = 3, ELEMENT_NAME, ELEMENT_CHILDREN, ELEMENT_MEANING };
enum { GROUP_COLUMNS = 1, GROUP_ROWS = 3 };
enum { CHUNK_FILE = 1, CHUNK_METADATA = 3, CHUNK_CRYPTO = 8 };
enum { META_CODEC = 4, META_VALUES = 5, META_DATA_OFFSET = 9, META_DICTIONARY_OFFSET = 11 };

enum { TYPE_BYTE_ARRAY = 6, TYPE_NONE = 8 };
enum { REQUIRED, OPTIONAL, REPEATED };
enum { MEANS_MAP = 1, MEANS_MAP_ENTRY = 2, MEANS_LIST = 3, MEANS_DECIMAL = 5 };

static tkm_status fail_footer(tkm_error *error) {
    return tkm_fail_damaged(error, "its %s footer cannot be read", "Parquet");
}

typedef struct schema_element {
    tkm_bytes name;
    uint64_t type, repetition, children, meaning;
} schema_element;

static schema_element read_element(tkm_wire *wire) {
    schema_element element = {tkm_bytes_of(""), TYPE_NONE};
    for (tkm_thrift_field field = {0}; tkm_thrift_next(wire, &field);) {
        switch (field.id) {
        case ELEMENT_TYPE: element.type = tkm_thrift_count(wire, field); break;
        case ELEMENT_REPETITION: element.repetition = tkm_thrift_count(wire, field); break;
        case ELEMENT_NAME: element.name = tkm_thrift_binary(wire, field); break;
        case ELEMENT_CHILDREN: element.children = tkm_thrift_count(wire, field); break;
        case ELEMENT_MEANING: element.meaning = tkm_thrift_count(wire, field); break;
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

typedef struct schema_walk {
    tkm_wire *wire;
    size_t elements_left, leaves;
    tkm_schema schema;
} schema_walk;

static tkm_status read_children(schema_walk *walk, size_t parent, uint64_t count,
                                uint32_t definition, tkm_error *error) {
    for (; count > 0; count--) {
        if (walk->elements_left-- == 0) return fail_footer(error);
        schema_element element = read_element(walk->wire);
        if (walk->wire->failed) return fail_footer(error);
        tkm_schema_field field = field_of(&element, parent);
        field.parquet.leaf = walk->leaves;
        field.parquet.most_definition = definition + (element.repetition != REQUIRED);
        walk->leaves += element.children == 0 && element.type != TYPE_NONE;
        TKM_TRY(tkm_schema_add(&walk->schema, field, error));
        TKM_TRY(read_children(walk, walk->schema.size - 1, element.children,
                              field.parquet.most_definition, error));
    }
    return TKM_OK;
}

typedef struct wanted_column {
    size_t leaf, leaf_count;
} wanted_column;

static tkm_status find_column(schema_walk *walk, const char *name, wanted_column *wanted,
                              tkm_parquet_footer *out, tkm_error *error) {
    if (walk->elements_left-- == 0) return fail_footer(error);
    schema_element root = read_element(walk->wire);
    TKM_TRY(read_children(walk, TKM_SCHEMA_TOP, root.children, 0, error));
    if (walk->elements_left > 0 || walk->wire->failed) return fail_footer(error);
    tkm_field_path path;
    TKM_TRY(tkm_schema_find_text(&walk->schema, name, &path, error));
    const tkm_schema_field *field = &walk->schema.data[path.fields[path.count - 1]];
    *wanted = (wanted_column){field->parquet.leaf, walk->leaves};
    out->most_definition = field->parquet.most_definition;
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

static tkm_status read_row_group(tkm_wire *wire, wanted_column wanted, tkm_parquet_footer *out,
                                 tkm_error *error) {
    tkm_parquet_chunk chunk = {0};
    uint64_t rows = UINT64_MAX;
    for (tkm_thrift_field field = {0}; tkm_thrift_next(wire, &field);) {
        if (field.id == GROUP_ROWS) {
            rows = tkm_thrift_count(wire, field);
        } else if (field.id == GROUP_COLUMNS) {
            if (tkm_thrift_enter_structs(wire, field) != wanted.leaf_count)
                return fail_footer(error);
            for (size_t leaf = 0; leaf < wanted.leaf_count; leaf++) {
                if (leaf == wanted.leaf)
                    TKM_TRY(read_chunk(wire, &chunk, error));
                else
                    tkm_thrift_skip_struct(wire);
            }
        } else {
            tkm_thrift_skip(wire, field);
        }
    }
    if (wire->failed || chunk.rows != rows) return fail_footer(error);
    out->rows += (double)rows;
    return rows > 0 ? TKM_PUSH(&out->chunks, error, chunk) : TKM_OK;
}

tkm_status tkm_parquet_footer_parse(tkm_bytes bytes, const char *name, tkm_parquet_footer *out,
                                    tkm_error *error) {
    tkm_wire wire = {bytes};
    wanted_column wanted = {0};
    bool has_row_groups = false;
    for (tkm_thrift_field field = {0}; tkm_thrift_next(&wire, &field);) {
        if (field.id == FILE_SCHEMA) {
            schema_walk walk = {&wire, tkm_thrift_enter_structs(&wire, field)};
            tkm_status status = find_column(&walk, name, &wanted, out, error);
            free(walk.schema.data);
            TKM_TRY(status);
        } else if (field.id == FILE_ROW_GROUPS && wanted.leaf_count > 0) {
            has_row_groups = true;
            for (size_t count = tkm_thrift_enter_structs(&wire, field); count > 0; count--)
                TKM_TRY(read_row_group(&wire, wanted, out, error));
        } else {
            tkm_thrift_skip(&wire, field);
        }
    }
    return has_row_groups && !wire.failed ? TKM_OK : fail_footer(error);
}
