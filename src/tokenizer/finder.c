#include "tokenizer/finder.h"

#include <stdlib.h>

/* An edge's key has 24 bits for its parent. */
#define MAX_NODES ((size_t)1 << 24)
#define BUCKETS 8

static uint8_t buckets_allowing(const tkm_pair_filter *filter, size_t place, uint8_t byte) {
    return filter->low[place][byte & 15] & filter->high[place][byte >> 4];
}

size_t tkm_pair_filter_scalar(const tkm_pair_filter *filter, tkm_bytes text, size_t from) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    for (size_t at = from; at < text.size; at++) {
        if (filter->first_byte_count == 1) {
            const uint8_t *found = memchr(bytes + at, filter->first_byte, text.size - at);
            if (!found) break;
            at = (size_t)(found - bytes);
        }
        uint8_t bucket = filter->bucket_of_first[bytes[at]];
        if (bucket && (at + 1 == text.size || bucket & buckets_allowing(filter, 1, bytes[at + 1])))
            return at;
    }
    return text.size;
}

tkm_status tkm_finder_init(tkm_finder *finder, size_t count, tkm_error *error) {
    *finder = (tkm_finder){.scan = tkm_pair_filter_scalar, .edge_bits = 2};
    tkm_isa isa;
    TKM_TRY(tkm_isa_select(&isa, error));
#if defined(__x86_64__)
    if (isa >= TKM_ISA_AVX2) finder->scan = tkm_pair_filter_avx2;
#endif
    /* A string branches off once, so it brings one edge at most. */
    while (((size_t)1 << finder->edge_bits) < 2 * count) finder->edge_bits++;
    finder->edges = calloc((size_t)1 << finder->edge_bits, sizeof *finder->edges);
    if (!finder->edges) return tkm_fail_memory(error);
    return TKM_PUSH(&finder->nodes, error, (tkm_finder_node){TKM_NO_ID, -1, false});
}

void tkm_finder_free(tkm_finder *finder) {
    free(finder->nodes.data);
    free(finder->edges);
    *finder = (tkm_finder){0};
}

/* The slot that holds the edge, or the free one where it belongs. */
static tkm_finder_edge *find_edge(const tkm_finder *finder, uint32_t key) {
    size_t mask = ((size_t)1 << finder->edge_bits) - 1;
    size_t slot = (key * UINT64_C(0x9E3779B97F4A7C15)) >> (64 - finder->edge_bits);
    while (finder->edges[slot].child && finder->edges[slot].key != key) slot = (slot + 1) & mask;
    return &finder->edges[slot];
}

/* 0 if there is none: the root is no node's child. */
static inline uint32_t find_child(const tkm_finder *finder, uint32_t parent, uint8_t byte) {
    const tkm_finder_node *node = &finder->nodes.data[parent];
    if (node->next_byte == byte) return parent + 1;
    return node->has_edges ? find_edge(finder, parent << 8 | byte)->child : 0;
}

static tkm_status add_child(tkm_finder *finder, uint32_t parent, uint8_t byte, uint32_t *child,
                            tkm_error *error) {
    if (finder->nodes.size == MAX_NODES)
        return tkm_fail(error, TKM_ERR_LIMIT, "the added tokens have more than 16 MiB together");
    *child = (uint32_t)finder->nodes.size;
    TKM_TRY(TKM_PUSH(&finder->nodes, error, (tkm_finder_node){TKM_NO_ID, -1, false}));
    if (*child == parent + 1) {
        finder->nodes.data[parent].next_byte = byte;
    } else {
        uint32_t key = parent << 8 | byte;
        finder->nodes.data[parent].has_edges = true;
        *find_edge(finder, key) = (tkm_finder_edge){key, *child};
    }
    return TKM_OK;
}

static void allow(tkm_pair_filter *filter, size_t place, uint8_t byte, uint8_t bucket) {
    filter->low[place][byte & 15] |= bucket;
    filter->high[place][byte >> 4] |= bucket;
}

void tkm_finder_watch(tkm_finder *finder, tkm_bytes string) {
    tkm_pair_filter *filter = &finder->filter;
    uint8_t first = (uint8_t)string.data[0];
    if (!filter->bucket_of_first[first]) {
        filter->bucket_of_first[first] = (uint8_t)(1U << (filter->first_byte_count++ % BUCKETS));
        filter->first_byte = first;
    }
    uint8_t bucket = filter->bucket_of_first[first];
    allow(filter, 0, first, bucket);
    if (string.size > 1) {
        allow(filter, 1, (uint8_t)string.data[1], bucket);
        return;
    }
    for (unsigned half = 0; half < 16; half++) allow(filter, 1, (uint8_t)(half * 0x11), bucket);
}

tkm_status tkm_finder_add(tkm_finder *finder, tkm_bytes string, uint32_t value, tkm_error *error) {
    uint32_t node = 0;
    for (size_t i = 0; i < string.size; i++) {
        uint8_t byte = (uint8_t)string.data[i];
        uint32_t child = find_child(finder, node, byte);
        if (!child) TKM_TRY(add_child(finder, node, byte, &child, error));
        node = child;
    }
    if (finder->nodes.data[node].value == TKM_NO_ID) finder->nodes.data[node].value = value;
    finder->longest = TKM_MAX(finder->longest, string.size);
    tkm_finder_watch(finder, string);
    return TKM_OK;
}

bool tkm_finder_match_at(const tkm_finder *finder, tkm_bytes text, size_t begin, tkm_match *match) {
    tkm_match best = {begin, begin, TKM_NO_ID};
    uint32_t node = 0;
    for (size_t at = begin; at < text.size; at++) {
        node = find_child(finder, node, (uint8_t)text.data[at]);
        if (!node) break;
        uint32_t value = finder->nodes.data[node].value;
        if (value != TKM_NO_ID) best = (tkm_match){begin, at + 1, value};
    }
    *match = best;
    return best.value != TKM_NO_ID;
}
