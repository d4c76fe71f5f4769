#include "store/safetensors.h"

#include <inttypes.h>
#include <stdlib.h>

#include "store/cursor.h"

/* The format's own limit. */
enum { MAX_HEADER_SIZE = 100 * 1000 * 1000 };

static tkm_status read_sizes(const tkm_members *record, const char *key, uint64_t *sizes,
                             size_t capacity, size_t *count, tkm_error *error) {
    tkm_json json;
    TKM_TRY(tkm_value_scan(tkm_members_get(record, key), &json, error));
    tkm_status status = tkm_json_enter(&json, TKM_JSON_ARRAY);
    for (*count = 0; status == TKM_OK; ++*count) {
        bool found;
        status = tkm_json_next_item(&json, &found);
        if (status != TKM_OK) break;
        if (!found) return TKM_OK;
        status = *count < capacity ? tkm_json_unsigned(&json, &sizes[*count]) : TKM_ERR_FORMAT;
    }
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "'%s' must be a list of at most %zu whole numbers that do not overflow", key,
                    capacity);
}

static tkm_status read_type_and_shape(const tkm_members *record, tkm_arena *arena,
                                      tkm_tensor *tensor, tkm_error *error) {
    const char *type;
    TKM_TRY(tkm_value_string(tkm_members_get(record, "dtype"), arena, &type, error));
    if (!type) return tkm_fail(error, TKM_ERR_FORMAT, "has no 'dtype'");
    if (!tkm_tensor_type_from_name(type, &tensor->type))
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "has the unknown dtype '%s'", type);
    uint64_t sizes[TKM_TENSOR_MAX_RANK];
    TKM_TRY(read_sizes(record, "shape", sizes, TKM_COUNT(sizes), &tensor->rank, error));
    uint64_t *shape = tkm_arena_alloc(arena, tensor->rank, sizeof *shape), elements, bits;
    if (!shape) return tkm_fail_memory(error);
    tensor->shape = memcpy(shape, sizes, tensor->rank * sizeof *shape);
    if (!tkm_shape_elements(shape, tensor->rank, &elements) ||
        __builtin_mul_overflow(elements, tkm_tensor_type_bits(tensor->type), &bits))
        return tkm_fail(error, TKM_ERR_FORMAT, "its shape overflows");
    tensor->size = bits / 8;
    return bits % 8 ? tkm_fail(error, TKM_ERR_FORMAT, "does not fill whole bytes") : TKM_OK;
}

static tkm_status read_tensor(tkm_bytes text, tkm_bytes data, tkm_arena *arena, tkm_tensor *tensor,
                              tkm_error *error) {
    tkm_members record;
    TKM_TRY(tkm_members_parse(text, arena, &record, error));
    TKM_TRY(read_type_and_shape(&record, arena, tensor, error));
    uint64_t span[2] = {0};
    size_t count;
    TKM_TRY(read_sizes(&record, "data_offsets", span, TKM_COUNT(span), &count, error));
    if (count != 2 || span[1] < span[0] || span[1] - span[0] != tensor->size)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "its shape takes %zu bytes, but its offsets are %" PRIu64 " to %" PRIu64,
                        tensor->size, span[0], span[1]);
    if (span[1] > data.size)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "its offsets overflow the file, which may be cut short; download it again");
    tensor->data = data.data + span[0];
    return TKM_OK;
}

static int compare_places(const void *a, const void *b) {
    const tkm_tensor *left = a, *right = b;
    if (left->data != right->data)
        return (const char *)left->data < (const char *)right->data ? -1 : 1;
    return (left->size > right->size) - (left->size < right->size);
}

static tkm_status check_tiling(tkm_tensor *tensors, size_t count, tkm_bytes data,
                               tkm_error *error) {
    qsort(tensors, count, sizeof *tensors, compare_places);
    const char *end = data.data;
    for (size_t i = 0; i < count; end += tensors[i++].size) {
        const char *begin = tensors[i].data;
        if (begin < end)
            return tkm_fail(error, TKM_ERR_FORMAT, "the tensors '%s' and '%s' overlap",
                            tensors[i - 1].name, tensors[i].name);
        if (begin > end)
            return tkm_fail(error, TKM_ERR_FORMAT, "has a gap before the tensor '%s'",
                            tensors[i].name);
    }
    if (end == data.data + data.size) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT, "has bytes after its last tensor");
}

static tkm_status read_header(tkm_bytes *rest, tkm_arena *arena, tkm_members *header,
                              tkm_error *error) {
    uint64_t size;
    tkm_bytes text;
    if (!tkm_take_copy(rest, &size, sizeof size) || !tkm_take_bytes(rest, size, &text))
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "its header overflows the file, so it is cut short or is not safetensors");
    if (size > MAX_HEADER_SIZE)
        return tkm_fail(error, TKM_ERR_LIMIT, "its header is past the format's limit of 100 MB");
    tkm_status status = tkm_members_parse(text, arena, header, error);
    if (status != TKM_OK) tkm_error_prefix(error, "in the header");
    return status;
}

tkm_status tkm_safetensors_read(tkm_bytes file, tkm_arena *arena, tkm_tensors *tensors,
                                tkm_members *metadata, tkm_error *error) {
    *metadata = (tkm_members){0};
    tkm_members header;
    tkm_bytes data = file;
    TKM_TRY(read_header(&data, arena, &header, error));
    TKM_TRY(TKM_RESERVE(tensors, header.size, error));
    size_t first = tensors->size;
    for (size_t i = 0; i < header.size; i++) {
        const tkm_named_bytes *member = &header.data[i];
        tkm_status status = TKM_OK;
        if (strcmp(member->name, "__metadata__") != 0) {
            tkm_tensor *tensor = &tensors->data[tensors->size++];
            *tensor = (tkm_tensor){.name = member->name};
            status = read_tensor(member->content, data, arena, tensor, error);
        } else if (!tkm_bytes_is(member->content, "null")) {
            status = tkm_members_parse(member->content, arena, metadata, error);
        }
        if (status == TKM_OK) continue;
        tkm_error_prefix(error, "'%.*s'", TKM_SHOW(tkm_bytes_of(member->name)));
        return status;
    }
    return check_tiling(tensors->data + first, tensors->size - first, data, error);
}
