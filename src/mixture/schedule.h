/* Which source each row of a mixture comes from, and how many rows that source gave before.
 *
 * Each period has a Huffman tree of its sources. A node deals its rows to its two children, and
 * each child is always within one row of its share. A node's error reaches a source scaled by the
 * source's part of that node, and the weights on a path of such a tree grow at least as the
 * Fibonacci numbers do. So a source is within 3.36 rows of its share, however many there are. */
#ifndef TKM_MIXTURE_SCHEDULE_H
#define TKM_MIXTURE_SCHEDULE_H

#include "base/buffer.h"
#include "tokenmill/mixture.h"

typedef struct tkm_share_node {
    uint64_t weight;
    size_t parent;        /* Not for the root, nor for a source without weight. */
    size_t light, heavy;  /* The children of an inner node. */
    uint64_t key;         /* Of an inner node. */
    uint64_t rows_before; /* For a source: the rows that it gave in earlier periods. */
} tkm_share_node;

typedef struct tkm_share_tree {
    uint64_t first_row;
    size_t root;
    tkm_share_node *nodes; /* The sources by their places, and then the inner nodes. */
} tkm_share_tree;

/* Start from {0}. */
typedef struct tkm_schedule {
    size_t source_count;
    TKM_ARRAY(tkm_share_tree) trees;
} tkm_schedule;

/* A row that is the source's row number `number`, counted from 0. */
typedef struct tkm_source_row {
    size_t source;
    uint64_t number;
} tkm_source_row;

/* Checks the periods. Free the schedule after a failure too. */
tkm_status tkm_schedule_init(tkm_schedule *schedule, const tkm_mixture_options *options,
                             tkm_error *error);
void tkm_schedule_free(tkm_schedule *schedule);

tkm_source_row tkm_schedule_at(const tkm_schedule *schedule, uint64_t row);

/* How many of the rows before `row` come from the source. */
uint64_t tkm_schedule_count(const tkm_schedule *schedule, size_t source, uint64_t row);

#endif
