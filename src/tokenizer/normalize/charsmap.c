#include "tokenizer/normalize/charsmap.h"

#include <limits.h>
#include <openssl/evp.h>

#include "unicode/utf8.h"

/* A unit is a value, or else a label byte, these two flags, and the way to its children. */
#define IS_VALUE 0x80000000U
enum { HAS_VALUE = 1 << 8, FAR_CHILDREN = 1 << 9 };

#define damaged(error, cause)                                                                      \
    tkm_fail(error, TKM_ERR_FORMAT, "\"precompiled_charsmap\" " cause "; get the file again")

static uint32_t unit_at(const tkm_charsmap *map, size_t index) {
    return index < map->unit_count ? tkm_load32(map->units + 4 * index) : IS_VALUE;
}

static size_t children_of(size_t index, uint32_t unit) {
    return index ^ (size_t)(unit >> 10) << (unit & FAR_CHILDREN ? 8 : 0);
}

static tkm_status decode_base64(tkm_bytes text, tkm_buffer *out, tkm_error *error) {
    if (text.size > INT_MAX) return damaged(error, "is too long");
    TKM_TRY(TKM_RESERVE(out, text.size + 1, error));
    int size = EVP_DecodeBlock((unsigned char *)out->data, (const unsigned char *)text.data,
                               (int)text.size);
    /* The padding comes out as zeros. */
    size -= tkm_bytes_ends_with(text, tkm_bytes_of("=")) +
            tkm_bytes_ends_with(text, tkm_bytes_of("=="));
    if (size < 0) return damaged(error, "is not Base64");
    out->size = (size_t)size;
    out->data[size] = '\0';
    return TKM_OK;
}

static bool values_are_sound(const tkm_charsmap *map) {
    for (size_t i = 0; i < map->unit_count; i++) {
        uint32_t unit = unit_at(map, i);
        if (unit & IS_VALUE || !(unit & HAS_VALUE) || !(unit & 0xFF)) continue;
        size_t index = children_of(i, unit), value = unit_at(map, index) & ~IS_VALUE;
        if (index >= map->unit_count || value > map->replacements.size ||
            tkm_utf8_is_continuation(map->replacements.data[value]))
            return false;
    }
    return true;
}

tkm_status tkm_charsmap_read(tkm_charsmap *map, tkm_bytes base64, tkm_error *error) {
    TKM_TRY(decode_base64(base64, &map->file, error));
    tkm_bytes file = tkm_buffer_bytes(&map->file);
    map->unit_count = file.size < 4 ? 0 : tkm_load32(file.data) / 4;
    if (map->unit_count == 0 || map->unit_count >= file.size / 4)
        return damaged(error, "is cut short");
    map->units = file.data + 4;
    map->replacements = tkm_bytes_slice(file, 4 + 4 * map->unit_count, file.size);
    if (tkm_utf8_valid_prefix(TKM_ISA_SCALAR, map->replacements) < map->replacements.size)
        return damaged(error, "has a replacement that is not UTF-8");
    return values_are_sound(map) ? TKM_OK : damaged(error, "points outside its replacements");
}

void tkm_charsmap_free(tkm_charsmap *map) {
    tkm_buffer_free(&map->file);
}

const char *tkm_charsmap_find(const tkm_charsmap *map, tkm_bytes text) {
    size_t children = children_of(0, unit_at(map, 0));
    for (size_t i = 0; i < text.size && text.data[i]; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        uint32_t unit = unit_at(map, children ^ byte);
        if ((unit & (IS_VALUE | 0xFF)) != byte) break;
        children = children_of(children ^ byte, unit);
        if (unit & HAS_VALUE) return map->replacements.data + (unit_at(map, children) & ~IS_VALUE);
    }
    return NULL;
}
