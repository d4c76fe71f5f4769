#include "store/gguf.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "store/gguf_tensors.h"
#include "store/store.h"

static const struct {
    const char *name;
    size_t size; /* Of a string, the least. */
} types[] = {
    [TKM_GGUF_U8] = {"uint8", 1},      [TKM_GGUF_I8] = {"int8", 1},
    [TKM_GGUF_U16] = {"uint16", 2},    [TKM_GGUF_I16] = {"int16", 2},
    [TKM_GGUF_U32] = {"uint32", 4},    [TKM_GGUF_I32] = {"int32", 4},
    [TKM_GGUF_F32] = {"float32", 4},   [TKM_GGUF_BOOL] = {"bool", 1},
    [TKM_GGUF_STRING] = {"string", 8}, [TKM_GGUF_ARRAY] = {"array", 0},
    [TKM_GGUF_U64] = {"uint64", 8},    [TKM_GGUF_I64] = {"int64", 8},
    [TKM_GGUF_F64] = {"float64", 8},
};

static bool has_magic(tkm_bytes file) {
    return tkm_bytes_starts_with(file, tkm_bytes_of("GGUF"));
}

const char *tkm_gguf_find_file(const tkm_store *store) {
    const char *name = tkm_store_single_file(store), *found = NULL;
    tkm_bytes file;
    if (name && tkm_store_read(store, name, &file, NULL) == TKM_OK && has_magic(file)) return name;
    if (tkm_store_only_file(store, ".gguf")) return tkm_store_only_file(store, ".gguf");
    for (size_t i = 0; (name = tkm_store_file_name(store, i)); i++) {
        if (fnmatch(TKM_GGUF_FIRST_PART, name, FNM_PERIOD) != 0) continue;
        if (found) return NULL;
        found = name;
    }
    return found;
}

tkm_status tkm_gguf_keep_name(tkm_gguf *gguf, tkm_bytes name, const char **out, tkm_error *error) {
    if (memchr(name.data, '\0', name.size) || !tkm_is_utf8(name))
        return tkm_fail(error, TKM_ERR_FORMAT, "a key or a tensor's name is not text" CUT_SHORT);
    *out = tkm_arena_copy(&gguf->arena, name);
    return *out ? TKM_OK : tkm_fail_memory(error);
}

static bool take_items(tkm_bytes *rest, tkm_gguf_value *value) {
    size_t size = types[value->type].size;
    if (value->count > rest->size / size) return false;
    if (value->type != TKM_GGUF_STRING)
        return tkm_take_bytes(rest, value->count * size, &value->items);
    tkm_bytes start = *rest, string;
    for (size_t i = 0; i < value->count; i++) {
        if (!tkm_gguf_take_string(rest, &string)) return false;
    }
    value->items = tkm_bytes_slice(start, 0, start.size - rest->size);
    return true;
}

static tkm_status read_value(tkm_gguf *gguf, tkm_bytes *rest, tkm_gguf_value *value,
                             tkm_error *error) {
    tkm_bytes key;
    uint32_t type;
    uint64_t count = 1;
    if (!tkm_gguf_take_string(rest, &key) || !tkm_take_copy(rest, &type, sizeof type))
        return tkm_fail(error, TKM_ERR_FORMAT, "a key overflows the file" CUT_SHORT);
    TKM_TRY(tkm_gguf_keep_name(gguf, key, &value->key, error));
    value->is_array = type == TKM_GGUF_ARRAY;
    if (!value->is_array ||
        (tkm_take_copy(rest, &type, sizeof type) && tkm_take_copy(rest, &count, sizeof count))) {
        if (type >= TKM_COUNT(types) || type == TKM_GGUF_ARRAY)
            return tkm_fail(error, TKM_ERR_UNSUPPORTED, "'%.*s' has %s (%" PRIu32 ")",
                            TKM_SHOW(key),
                            type == TKM_GGUF_ARRAY ? "nested arrays" : "an unknown type", type);
        value->type = (tkm_gguf_type)type;
        value->count = count;
        if (take_items(rest, value)) return TKM_OK;
    }
    return tkm_fail(error, TKM_ERR_FORMAT, "the value of '%.*s' overflows the file" CUT_SHORT,
                    TKM_SHOW(key));
}

static tkm_status parse(tkm_gguf *gguf, tkm_bytes file, tkm_error *error) {
    enum { LEAST_VALUE_SIZE = 13 };
    struct {
        uint32_t magic, version;
        uint64_t tensor_count, value_count;
    } header;
    tkm_bytes rest = file;
    if (!has_magic(file) || !tkm_take_copy(&rest, &header, sizeof header))
        return tkm_fail(error, TKM_ERR_FORMAT, "does not begin with a GGUF header");
    if (header.version != 2 && header.version != 3)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "has GGUF version %" PRIu32 "; only 2 and 3, little-endian, are read",
                        header.version);
    if (header.value_count > rest.size / LEAST_VALUE_SIZE)
        return tkm_fail(error, TKM_ERR_FORMAT, "the count of keys overflows the file" CUT_SHORT);
    if (header.value_count > TKM_GGUF_MAX_COUNT || header.tensor_count > TKM_GGUF_MAX_COUNT)
        return tkm_fail(error, TKM_ERR_LIMIT, "has more than %d keys or tensors" CUT_SHORT,
                        TKM_GGUF_MAX_COUNT);
    gguf->values = tkm_arena_alloc(&gguf->arena, header.value_count, sizeof *gguf->values);
    if (!gguf->values) return tkm_fail_memory(error);
    for (; gguf->value_count < header.value_count; gguf->value_count++)
        TKM_TRY(read_value(gguf, &rest, &gguf->values[gguf->value_count], error));
    const char *repeated = tkm_sort_by_name(gguf->values, gguf->value_count, sizeof *gguf->values);
    if (repeated) return tkm_fail(error, TKM_ERR_FORMAT, "the key '%s' occurs twice", repeated);
    return tkm_gguf_read_tensors(gguf, file, rest, header.tensor_count, error);
}

tkm_status tkm_gguf_open(tkm_gguf *gguf, const tkm_store *store, const char *name,
                         tkm_error *error) {
    *gguf = (tkm_gguf){0};
    tkm_bytes file;
    TKM_TRY(tkm_store_read(store, name, &file, error));
    gguf->name = name;
    tkm_status status = parse(gguf, file, error);
    if (status == TKM_OK) return TKM_OK;
    tkm_gguf_close(gguf);
    tkm_store_blame(store, name, error);
    return status;
}

void tkm_gguf_close(tkm_gguf *gguf) {
    tkm_arena_free(&gguf->arena);
    *gguf = (tkm_gguf){0};
}

const tkm_gguf_value *tkm_gguf_find(const tkm_gguf *gguf, const char *key) {
    return tkm_find_by_name(gguf->values, gguf->value_count, sizeof *gguf->values, key);
}

static tkm_status wrong_type(const tkm_gguf_value *value, const char *shape, const char *expected,
                             tkm_error *error) {
    return tkm_fail(error, TKM_ERR_FORMAT, "'%s' should be %s%s, but is %s%s", value->key, shape,
                    expected, value->is_array ? "an array of " : "a ", types[value->type].name);
}

tkm_status tkm_gguf_string(const tkm_gguf *gguf, const char *key, tkm_bytes *out,
                           tkm_error *error) {
    const tkm_gguf_value *value = tkm_gguf_find(gguf, key);
    if (!value) return TKM_OK;
    if (value->is_array || value->type != TKM_GGUF_STRING)
        return wrong_type(value, "a ", "string", error);
    tkm_bytes items = value->items;
    *out = tkm_gguf_next_string(&items);
    return TKM_OK;
}

tkm_status tkm_gguf_integer(const tkm_gguf *gguf, const char *key, int64_t *out, tkm_error *error) {
    const tkm_gguf_value *value = tkm_gguf_find(gguf, key);
    if (!value) return TKM_OK;
    if (value->is_array || !strstr(types[value->type].name, "int"))
        return wrong_type(value, "an ", "integer", error);
    *out = tkm_gguf_integer_at(value, 0);
    return TKM_OK;
}

tkm_status tkm_gguf_bool(const tkm_gguf *gguf, const char *key, bool *out, tkm_error *error) {
    const tkm_gguf_value *value = tkm_gguf_find(gguf, key);
    if (!value) return TKM_OK;
    if (value->is_array || value->type != TKM_GGUF_BOOL)
        return wrong_type(value, "a ", "bool", error);
    *out = tkm_gguf_integer_at(value, 0) != 0;
    return TKM_OK;
}

tkm_status tkm_gguf_array(const tkm_gguf *gguf, const char *key, tkm_gguf_type item_type,
                          const tkm_gguf_value **out, tkm_error *error) {
    const tkm_gguf_value *value = tkm_gguf_find(gguf, key);
    if (!value) return TKM_OK;
    if (!value->is_array || value->type != item_type)
        return wrong_type(value, "an array of ", types[item_type].name, error);
    *out = value;
    return TKM_OK;
}

int64_t tkm_gguf_integer_at(const tkm_gguf_value *value, size_t index) {
    const char *item = value->items.data + index * types[value->type].size;
    switch (value->type) {
    case TKM_GGUF_I8: return *(const int8_t *)item;
    case TKM_GGUF_U16: return tkm_load16(item);
    case TKM_GGUF_I16: return (int16_t)tkm_load16(item);
    case TKM_GGUF_U32: return tkm_load32(item);
    case TKM_GGUF_I32: return (int32_t)tkm_load32(item);
    case TKM_GGUF_U64: return (int64_t)TKM_MIN(tkm_load64(item), (uint64_t)INT64_MAX);
    case TKM_GGUF_I64: return (int64_t)tkm_load64(item);
    default: return *(const uint8_t *)item;
    }
}

double tkm_gguf_real_at(const tkm_gguf_value *value, size_t index) {
    union {
        float narrow;
        double wide;
    } item;
    size_t size = types[value->type].size;
    memcpy(&item, value->items.data + index * size, size);
    return value->type == TKM_GGUF_F32 ? item.narrow : item.wide;
}
