#include "tokenizer/regex/char_set.h"

#include <stdlib.h>

#include "unicode/properties.h"
#include "unicode/utf8.h"

/* Truth tables, with a bit for each `in the set | in the other << 1`. */
typedef enum operation { EITHER = 0xE, BOTH = 0x8, ONLY_ONE = 0x6 } operation;

static tkm_status combine(tkm_char_set *set, const uint32_t *other, size_t other_size,
                          operation keeps, tkm_error *error) {
    tkm_char_set result = {0};
    TKM_TRY(TKM_RESERVE(&result, set->size + other_size, error));
    for (size_t i = 0, j = 0; i < set->size || j < other_size;) {
        uint32_t ours = i < set->size ? set->data[i] : UINT32_MAX;
        uint32_t theirs = j < other_size ? other[j] : UINT32_MAX;
        i += ours <= theirs;
        j += theirs <= ours;
        if ((keeps >> (i % 2 | j % 2 << 1) & 1) != result.size % 2)
            result.data[result.size++] = TKM_MIN(ours, theirs);
    }
    free(set->data);
    *set = result;
    return TKM_OK;
}

bool tkm_char_set_has(const tkm_char_set *set, uint32_t code_point) {
    size_t low = 0, high = set->size;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->data[middle] <= code_point)
            low = middle + 1;
        else
            high = middle;
    }
    return low % 2;
}

tkm_status tkm_char_set_add(tkm_char_set *set, uint32_t first, uint32_t last, tkm_error *error) {
    return combine(set, (uint32_t[]){first, last + 1}, 2, EITHER, error);
}

tkm_status tkm_char_set_unite(tkm_char_set *set, const tkm_char_set *other, tkm_error *error) {
    return combine(set, other->data, other->size, EITHER, error);
}

tkm_status tkm_char_set_intersect(tkm_char_set *set, const tkm_char_set *other, tkm_error *error) {
    return combine(set, other->data, other->size, BOTH, error);
}

tkm_status tkm_char_set_invert(tkm_char_set *set, tkm_error *error) {
    return combine(set, (uint32_t[]){0, TKM_CODE_POINT_COUNT}, 2, ONLY_ONE, error);
}

static bool is_named(const tkm_property *property, tkm_bytes name) {
    const char *wanted = property->name;
    for (size_t i = 0; i < name.size; i++) {
        int c = (unsigned char)name.data[i];
        if (c == ' ' || c == '-' || c == '_') continue;
        if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
        if (!*wanted || *wanted++ != c) return false;
    }
    return !*wanted;
}

tkm_status tkm_char_set_add_named(tkm_char_set *set, tkm_bytes name, bool inverted,
                                  tkm_error *error) {
    const tkm_property *property = tkm_named_sets, *end = tkm_named_sets + tkm_named_set_count;
    while (property < end && !is_named(property, name)) property++;
    if (property == end)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "the class \"%.*s\" is not supported; list its characters in brackets",
                        TKM_SHOW(name));
    tkm_char_set named = {0};
    tkm_status status = combine(&named, tkm_property_edges + property->first_edge,
                                property->edge_count, EITHER, error);
    if (status == TKM_OK && inverted) status = tkm_char_set_invert(&named, error);
    if (status == TKM_OK) status = tkm_char_set_unite(set, &named, error);
    tkm_char_set_free(&named);
    return status;
}

tkm_status tkm_char_set_add_other_cases(tkm_char_set *set, tkm_error *error) {
    for (size_t i = 0; i < tkm_case_pair_count && set->size > 0; i++) {
        tkm_case_pair pair = tkm_case_pairs[i];
        if (pair.character >= set->data[set->size - 1]) break;
        if (tkm_char_set_has(set, pair.character) && !tkm_char_set_has(set, pair.other))
            TKM_TRY(tkm_char_set_add(set, pair.other, pair.other, error));
    }
    return TKM_OK;
}

void tkm_char_set_free(tkm_char_set *set) {
    free(set->data);
    *set = (tkm_char_set){0};
}
