#include "store/pickle_objects.h"

#include <stdarg.h>
#include <stdio.h>

#include "unicode/utf8.h"

#define NOT_DATA                                                                                   \
    "is not plain data, and nothing in the file is ever run; save only dense tensors, numbers, "   \
    "strings, lists and dicts"

typedef enum role {
    ORDERED_DICT,
    DATA_WRAPPER,
    ENCODING, /* A BatchEncoding keeps these beside its data; they are not among its keys. */
    SIZE,
    EMPTY_BYTES,
    LATIN1_BYTES, /* How protocol 2 spells bytes. */
    TENSOR,
    TENSOR_WITH_TYPE,
    PARAMETER,
    DEVICE_TENSOR,
    STORAGE_CLASS,
    ELEMENT_TYPE
} role;

typedef struct tkm_pickle_global {
    const char *module, *name;
    role role;
    tkm_tensor_type type;
} global;

static const global known[] = {
    {"collections", "OrderedDict", ORDERED_DICT},
    {"transformers", "BatchEncoding", DATA_WRAPPER},
    {"transformers", "BatchFeature", DATA_WRAPPER},
    {"tokenmill._encoding", "BatchEncoding", DATA_WRAPPER}, /* As 0.1 recorded it. */
    {"tokenmill.tokenizer._encoding", "BatchEncoding", DATA_WRAPPER},
    {"tokenmill.tokenizer._alignment", "restore_alignments", ENCODING},
    {"tokenizers", "Encoding", ENCODING},
    {"torch", "Size", SIZE},
    {"__builtin__", "bytes", EMPTY_BYTES},
    {"_codecs", "encode", LATIN1_BYTES},
    {"torch._utils", "_rebuild_tensor", TENSOR},
    {"torch._utils", "_rebuild_tensor_v2", TENSOR},
    {"torch._utils", "_rebuild_tensor_v3", TENSOR_WITH_TYPE},
    {"torch._utils", "_rebuild_parameter", PARAMETER},
    {"torch._utils", "_rebuild_parameter_with_state", PARAMETER},
    {"torch._utils", "_rebuild_device_tensor_from_cpu_tensor", DEVICE_TENSOR},
    {"torch.storage", "UntypedStorage", STORAGE_CLASS, TKM_TENSOR_U8},
    {"torch", "BoolStorage", STORAGE_CLASS, TKM_TENSOR_BOOL},
    {"torch", "ByteStorage", STORAGE_CLASS, TKM_TENSOR_U8},
    {"torch", "CharStorage", STORAGE_CLASS, TKM_TENSOR_I8},
    {"torch", "ShortStorage", STORAGE_CLASS, TKM_TENSOR_I16},
    {"torch", "IntStorage", STORAGE_CLASS, TKM_TENSOR_I32},
    {"torch", "LongStorage", STORAGE_CLASS, TKM_TENSOR_I64},
    {"torch", "HalfStorage", STORAGE_CLASS, TKM_TENSOR_F16},
    {"torch", "BFloat16Storage", STORAGE_CLASS, TKM_TENSOR_BF16},
    {"torch", "FloatStorage", STORAGE_CLASS, TKM_TENSOR_F32},
    {"torch", "DoubleStorage", STORAGE_CLASS, TKM_TENSOR_F64},
    {"torch", "ComplexFloatStorage", STORAGE_CLASS, TKM_TENSOR_C64},
    {"torch", "ComplexDoubleStorage", STORAGE_CLASS, TKM_TENSOR_C128},
    {"torch", "bool", ELEMENT_TYPE, TKM_TENSOR_BOOL},
    {"torch", "uint8", ELEMENT_TYPE, TKM_TENSOR_U8},
    {"torch", "int8", ELEMENT_TYPE, TKM_TENSOR_I8},
    {"torch", "uint16", ELEMENT_TYPE, TKM_TENSOR_U16},
    {"torch", "int16", ELEMENT_TYPE, TKM_TENSOR_I16},
    {"torch", "uint32", ELEMENT_TYPE, TKM_TENSOR_U32},
    {"torch", "int32", ELEMENT_TYPE, TKM_TENSOR_I32},
    {"torch", "uint64", ELEMENT_TYPE, TKM_TENSOR_U64},
    {"torch", "int64", ELEMENT_TYPE, TKM_TENSOR_I64},
    {"torch", "float16", ELEMENT_TYPE, TKM_TENSOR_F16},
    {"torch", "bfloat16", ELEMENT_TYPE, TKM_TENSOR_BF16},
    {"torch", "float32", ELEMENT_TYPE, TKM_TENSOR_F32},
    {"torch", "float64", ELEMENT_TYPE, TKM_TENSOR_F64},
    {"torch", "complex64", ELEMENT_TYPE, TKM_TENSOR_C64},
    {"torch", "complex128", ELEMENT_TYPE, TKM_TENSOR_C128},
    {"torch", "float8_e4m3fn", ELEMENT_TYPE, TKM_TENSOR_F8_E4M3},
    {"torch", "float8_e4m3fnuz", ELEMENT_TYPE, TKM_TENSOR_F8_E4M3FNUZ},
    {"torch", "float8_e5m2", ELEMENT_TYPE, TKM_TENSOR_F8_E5M2},
    {"torch", "float8_e5m2fnuz", ELEMENT_TYPE, TKM_TENSOR_F8_E5M2FNUZ},
    {"torch", "float8_e8m0fnu", ELEMENT_TYPE, TKM_TENSOR_F8_E8M0},
};

tkm_value tkm_pickle_refuse(tkm_pickle *pickle, tkm_status status, const char *format, ...) {
    if (pickle->refusal_status == TKM_OK) {
        pickle->refusal_status = status;
        va_list values;
        va_start(values, format);
        vsnprintf(pickle->refusal.message, sizeof pickle->refusal.message, format, values);
        va_end(values);
    }
    return (tkm_value){TKM_VALUE_REFUSED};
}

tkm_value tkm_pickle_refuse_class(tkm_pickle *pickle, tkm_bytes module, tkm_bytes name) {
    return tkm_pickle_refuse(pickle, TKM_ERR_UNSUPPORTED, "%.*s.%.*s " NOT_DATA, TKM_SHOW(module),
                             TKM_SHOW(name));
}

tkm_value tkm_pickle_global(tkm_pickle *pickle, tkm_bytes module, tkm_bytes name) {
    /* Which of its modules holds a class changes between releases of transformers. */
    bool in_transformers = tkm_bytes_starts_with(module, tkm_bytes_of("transformers."));
    tkm_bytes home = in_transformers ? tkm_bytes_of("transformers") : module;
    for (const global *entry = known; entry < known + TKM_COUNT(known); entry++) {
        if (tkm_bytes_is(name, entry->name) && tkm_bytes_is(home, entry->module))
            return (tkm_value){TKM_VALUE_GLOBAL, .global = entry};
    }
    return tkm_pickle_refuse_class(pickle, module, name);
}

tkm_status tkm_pickle_reject(const tkm_pickle *pickle, const tkm_value *value, tkm_error *error) {
    if (value->kind == TKM_VALUE_REFUSED)
        return tkm_fail(error, pickle->refusal_status, "%s", pickle->refusal.message);
    if (value->kind == TKM_VALUE_STORAGE)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "a bare storage " NOT_DATA);
    return tkm_fail(error, TKM_ERR_UNSUPPORTED, "%s.%s " NOT_DATA, value->global->module,
                    value->global->name);
}

static tkm_value refuse_malformed(tkm_pickle *pickle, const char *what) {
    return tkm_pickle_refuse(pickle, TKM_ERR_FORMAT,
                             "the pickle has a malformed %s; the file is damaged", what);
}

/* One argument can be passed to any number of calls, so what they copy is counted. A real pickle
 * copies less than its own size. */
static bool afford(tkm_pickle *pickle, size_t count, tkm_value *refusal) {
    pickle->copied += count;
    if (pickle->copied <= pickle->size) return true;
    *refusal = tkm_pickle_refuse(pickle, TKM_ERR_LIMIT,
                                 "the pickle makes more copies of its data than torch.save would");
    return false;
}

static bool has_role(const tkm_value *value, role wanted) {
    return value->kind == TKM_VALUE_GLOBAL && value->global->role == wanted;
}

static bool is_natural(const tkm_value *value) {
    return value->kind == TKM_VALUE_INTEGER && value->integer >= 0;
}

tkm_status tkm_pickle_container(tkm_pickle *pickle, int kind, tkm_value *out, tkm_error *error) {
    tkm_container *container = tkm_arena_alloc(pickle->arena, 1, sizeof *container);
    if (!container) return tkm_fail_memory(error);
    *out = (tkm_value){kind, .container = container};
    return TKM_OK;
}

tkm_status tkm_pickle_extend(tkm_pickle *pickle, tkm_container *container, const tkm_value *items,
                             size_t count, tkm_error *error) {
    if (count > container->capacity - container->size) {
        size_t capacity = TKM_MAX(container->size + count, 2 * container->capacity);
        tkm_value *grown = tkm_arena_alloc(pickle->arena, capacity, sizeof *grown);
        if (!grown) return tkm_fail_memory(error);
        for (size_t i = 0; i < container->size; i++) grown[i] = container->items[i];
        container->items = grown;
        container->capacity = capacity;
    }
    for (size_t i = 0; i < count; i++) container->items[container->size++] = items[i];
    return TKM_OK;
}

/* ("storage", class, key, device, elements), and in the legacy format a view, which must be None.
 */
tkm_status tkm_pickle_storage(tkm_pickle *pickle, tkm_value id, tkm_value *out, tkm_error *error) {
    if (id.kind != TKM_VALUE_TUPLE || id.size < 5 || !tkm_value_is(&id.items[0], "storage") ||
        !has_role(&id.items[1], STORAGE_CLASS) || id.items[2].kind != TKM_VALUE_STRING ||
        !is_natural(&id.items[4]) || (id.size > 5 && id.items[5].kind != TKM_VALUE_NONE)) {
        *out = refuse_malformed(pickle, "reference to a storage");
        return TKM_OK;
    }
    tkm_storage *storage = tkm_arena_alloc(pickle->arena, 1, sizeof *storage);
    if (!storage) return tkm_fail_memory(error);
    *storage = (tkm_storage){tkm_value_bytes(&id.items[2]), id.items[1].global->type,
                             (uint64_t)id.items[4].integer};
    *out = (tkm_value){TKM_VALUE_STORAGE, .storage = storage};
    return TKM_PUSH(&pickle->storages, error, storage);
}

static bool are_dimensions(const tkm_value *tuple) {
    if (tuple->kind != TKM_VALUE_TUPLE || tuple->size > TKM_TORCH_MAX_RANK) return false;
    for (size_t i = 0; i < tuple->size; i++)
        if (!is_natural(&tuple->items[i])) return false;
    return true;
}

/* (storage, offset, shape, strides[, requires_grad, hooks[, type][, lazy flags]]) */
static tkm_status make_tensor(tkm_pickle *pickle, bool has_type, tkm_value arguments,
                              tkm_value *out, tkm_error *error) {
    const tkm_value *given = arguments.items;
    size_t flags_at = has_type ? 7 : 6;
    if (arguments.size < (has_type ? 7U : 4U) || given[0].kind != TKM_VALUE_STORAGE ||
        !is_natural(&given[1]) || !are_dimensions(&given[2]) || !are_dimensions(&given[3]) ||
        given[2].size != given[3].size || (has_type && !has_role(&given[6], ELEMENT_TYPE))) {
        *out = tkm_pickle_refuse(pickle, TKM_ERR_FORMAT,
                                 "a tensor needs a storage, and an offset, up to %d sizes and as "
                                 "many strides, none of them negative; the file is damaged",
                                 TKM_TORCH_MAX_RANK);
        return TKM_OK;
    }
    if (arguments.size > flags_at && tkm_value_count(&given[flags_at]) > 0) {
        *out = tkm_pickle_refuse(pickle, TKM_ERR_UNSUPPORTED,
                                 "the tensor is conjugated or negated only by a flag; call "
                                 "resolve_conj() and resolve_neg() before saving it");
        return TKM_OK;
    }
    size_t rank = given[2].size;
    tkm_torch_tensor *tensor = tkm_arena_alloc(pickle->arena, 1, sizeof *tensor);
    uint64_t *numbers = tkm_arena_alloc(pickle->arena, TKM_MAX(2 * rank, 1), sizeof *numbers);
    if (!tensor || !numbers) return tkm_fail_memory(error);
    for (size_t i = 0; i < rank; i++) {
        numbers[i] = (uint64_t)given[2].items[i].integer;
        numbers[rank + i] = (uint64_t)given[3].items[i].integer;
    }
    tkm_tensor_type type = has_type ? given[6].global->type : given[0].storage->type;
    *tensor = (tkm_torch_tensor){
        {"", type, rank, numbers, numbers + rank}, given[0].storage, (uint64_t)given[1].integer};
    *out = (tkm_value){TKM_VALUE_TENSOR, .tensor = tensor};
    return TKM_OK;
}

/* Python 2 passes the items as a list of pairs; Python 3 sets them afterwards. */
static tkm_status make_ordered_dict(tkm_pickle *pickle, tkm_value arguments, tkm_value *out,
                                    tkm_error *error) {
    const tkm_value *pairs = tkm_value_item(&arguments, 0);
    size_t count = pairs ? tkm_value_count(pairs) : 0;
    if (!afford(pickle, count, out)) return TKM_OK;
    TKM_TRY(tkm_pickle_container(pickle, TKM_VALUE_DICT, out, error));
    for (size_t i = 0; i < count; i++) {
        const tkm_value *pair = tkm_value_item(pairs, i);
        if (!tkm_value_is_sequence(pair) || tkm_value_count(pair) != 2) {
            *out = refuse_malformed(pickle, "OrderedDict");
            break;
        }
        TKM_TRY(tkm_pickle_extend(pickle, out->container, tkm_value_item(pair, 0), 2, error));
    }
    return TKM_OK;
}

static tkm_status make_bytes(tkm_pickle *pickle, tkm_value arguments, tkm_value *out,
                             tkm_error *error) {
    if (arguments.size != 2 || !tkm_value_is(&arguments.items[1], "latin1")) {
        *out = tkm_pickle_refuse_class(pickle, tkm_bytes_of("_codecs"), tkm_bytes_of("encode"));
        return TKM_OK;
    }
    tkm_bytes text = tkm_value_bytes(&arguments.items[0]);
    if (!afford(pickle, text.size, out)) return TKM_OK;
    if (tkm_utf8_valid_prefix(TKM_ISA_SCALAR, text) < text.size) {
        *out = refuse_malformed(pickle, "string of bytes");
        return TKM_OK;
    }
    char *bytes = tkm_arena_alloc(pickle->arena, text.size + 1, 1);
    if (!bytes) return tkm_fail_memory(error);
    *out = (tkm_value){TKM_VALUE_BYTES, .text = bytes};
    for (size_t at = 0; at < text.size;) bytes[out->size++] = (char)tkm_utf8_next(text.data, &at);
    return TKM_OK;
}

/* The calls that only hand on their first argument. */
static tkm_value unwrap(tkm_pickle *pickle, const global *called, tkm_value arguments) {
    const tkm_value *first = tkm_value_item(&arguments, 0);
    const tkm_value *type = tkm_value_item(&arguments, 1);
    if (!first || first->kind != (called->role == SIZE ? TKM_VALUE_TUPLE : TKM_VALUE_TENSOR))
        return refuse_malformed(pickle, called->name);
    if (called->role == DEVICE_TENSOR &&
        (!type || !has_role(type, ELEMENT_TYPE) || type->global->type != first->tensor->view.type))
        return tkm_pickle_refuse(pickle, TKM_ERR_UNSUPPORTED,
                                 "the tensor is stored in another type than it had on its device; "
                                 "call cpu() before saving it");
    return *first;
}

tkm_status tkm_pickle_call(tkm_pickle *pickle, tkm_value callable, tkm_value arguments,
                           tkm_value *out, tkm_error *error) {
    if (callable.kind != TKM_VALUE_GLOBAL || arguments.kind != TKM_VALUE_TUPLE) {
        *out = refuse_malformed(pickle, "call");
        return TKM_OK;
    }
    const global *called = callable.global;
    switch (called->role) {
    case ORDERED_DICT: return make_ordered_dict(pickle, arguments, out, error);
    case LATIN1_BYTES: return make_bytes(pickle, arguments, out, error);
    case TENSOR: return make_tensor(pickle, false, arguments, out, error);
    case TENSOR_WITH_TYPE: return make_tensor(pickle, true, arguments, out, error);
    case DATA_WRAPPER:
        TKM_TRY(tkm_pickle_container(pickle, TKM_VALUE_DICT, out, error));
        out->container->wraps_data = true;
        break;
    case ENCODING: *out = (tkm_value){TKM_VALUE_IGNORED, .global = called}; break;
    case EMPTY_BYTES:
        *out = arguments.size ? refuse_malformed(pickle, "string of bytes")
                              : (tkm_value){TKM_VALUE_BYTES, .text = ""};
        break;
    case SIZE:
    case PARAMETER:
    case DEVICE_TENSOR: *out = unwrap(pickle, called, arguments); break;
    default: *out = refuse_malformed(pickle, "call");
    }
    return TKM_OK;
}

tkm_value tkm_pickle_build(tkm_pickle *pickle, tkm_value object, tkm_value state) {
    if (object.kind == TKM_VALUE_IGNORED) return object;
    if (object.kind != TKM_VALUE_DICT) return refuse_malformed(pickle, "object");
    /* The state of an OrderedDict is its attributes, such as a state dict's `_metadata`. */
    if (!object.container->wraps_data) return object;
    const tkm_value *key = tkm_value_key(&state, 0);
    const tkm_value *data = tkm_value_item(&state, 0);
    if (!key || !tkm_value_is(key, "data") || data->kind != TKM_VALUE_DICT)
        return refuse_malformed(pickle, "BatchEncoding or BatchFeature");
    size_t size = data->container->size;
    *object.container = (tkm_container){data->container->items, size, size};
    return object;
}
