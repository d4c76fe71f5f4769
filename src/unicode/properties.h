/* What a pattern needs to know of Unicode: the classes that it can name, and letter case. */
#ifndef TKM_UNICODE_PROPERTIES_H
#define TKM_UNICODE_PROPERTIES_H

#include "base/common.h"

typedef struct tkm_property {
    char name[24]; /* In lower case, without spaces, hyphens and underscores. */
    uint16_t first_edge,
        edge_count; /* In tkm_property_edges: where ranges begin and end, in turn. */
} tkm_property;

/* Two characters that are equal in case. Both orders are listed, sorted by `character`. */
typedef struct tkm_case_pair {
    uint32_t character, other;
} tkm_case_pair;

/* A character that is equal in case to several, as U+00DF is to "ss", with the first two. */
typedef struct tkm_long_fold {
    uint32_t character, first, second;
} tkm_long_fold;

extern const uint32_t tkm_property_edges[];
extern const tkm_property tkm_named_sets[];
extern const tkm_case_pair tkm_case_pairs[];
extern const tkm_long_fold tkm_long_folds[];
extern const size_t tkm_named_set_count, tkm_case_pair_count, tkm_long_fold_count;

#endif
