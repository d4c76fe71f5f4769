/* Finds the leftmost, longest occurrence of any of a set of strings. A filter on the first two
 * bytes skips ordinary text, and a trie decides the places that pass it. */
#ifndef TKM_TOKENIZER_FINDER_H
#define TKM_TOKENIZER_FINDER_H

#include "base/buffer.h"
#include "base/cpu.h"

/* Each string belongs to one of eight buckets. A place passes if some bucket allows both halves of
 * both of its bytes. */
typedef struct tkm_pair_filter {
    uint8_t low[2][16], high[2][16];
    uint8_t bucket_of_first[256]; /* A bit, or 0. */
    uint8_t first_byte;           /* The only one, if `first_byte_count` is 1. */
    size_t first_byte_count;
} tkm_pair_filter;

/* Both give the first place at or after `from` that passes, or `text.size`. */
size_t tkm_pair_filter_scalar(const tkm_pair_filter *filter, tkm_bytes text, size_t from);
size_t tkm_pair_filter_avx2(const tkm_pair_filter *filter, tkm_bytes text, size_t from);

typedef struct tkm_finder_node {
    uint32_t value;    /* TKM_NO_ID where no string ends. */
    int16_t next_byte; /* Leads to the next node of the array; -1 if none does. */
    bool has_edges;    /* Further children are in the finder's `edges`. */
} tkm_finder_node;

typedef struct tkm_finder_edge {
    uint32_t key;   /* The parent, then the byte. */
    uint32_t child; /* 0 in a free slot. */
} tkm_finder_edge;

typedef struct tkm_finder {
    tkm_pair_filter filter;
    size_t (*scan)(const tkm_pair_filter *filter, tkm_bytes text, size_t from);
    TKM_ARRAY(tkm_finder_node) nodes;
    tkm_finder_edge *edges;
    unsigned edge_bits;
    size_t longest; /* Bytes; 0 while there is no string. */
} tkm_finder;

typedef struct tkm_match {
    size_t begin, end;
    uint32_t value;
} tkm_match;

/* Makes room for `count` strings. Free the finder on failure too. */
tkm_status tkm_finder_init(tkm_finder *finder, size_t count, tkm_error *error);
void tkm_finder_free(tkm_finder *finder);

/* `string` is not empty. A repeated one keeps its first value. */
tkm_status tkm_finder_add(tkm_finder *finder, tkm_bytes string, uint32_t value, tkm_error *error);

/* Lets the filter pass where `string` begins, though it will not match. */
void tkm_finder_watch(tkm_finder *finder, tkm_bytes string);

/* The first place at or after `from` where a string, added or watched, may begin. */
static inline size_t tkm_finder_skip(const tkm_finder *finder, tkm_bytes text, size_t from) {
    return finder->filter.first_byte_count ? finder->scan(&finder->filter, text, from) : text.size;
}

/* Finds the longest string that begins exactly at `begin`. */
bool tkm_finder_match_at(const tkm_finder *finder, tkm_bytes text, size_t begin, tkm_match *match);

#endif
