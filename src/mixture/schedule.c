#include "mixture/schedule.h"

#include <inttypes.h>
#include <stdlib.h>

#include "mixture/hash.h"

__extension__ typedef unsigned __int128 wide_product;

static uint64_t scale_up(uint64_t count, uint64_t numerator, uint64_t denominator) {
    return (uint64_t)(((wide_product)count * numerator + denominator - 1) / denominator);
}

typedef struct light_rows {
    uint64_t before; /* The light child's rows among those before this one. */
    bool has_this;
} light_rows;

/* A node's rows are cut into stretches that each owe the light child one row. The row's place in
 * its stretch is random: a fixed pattern would give some ranks only one source. */
static light_rows deal(const tkm_share_tree *tree, const tkm_share_node *node, uint64_t row) {
    uint64_t light = tree->nodes[node->light].weight;
    uint64_t stretch = (uint64_t)((wide_product)row * light / node->weight);
    uint64_t begin = scale_up(stretch, node->weight, light);
    uint64_t end = scale_up(stretch + 1, node->weight, light);
    uint64_t chosen = begin + tkm_mixture_hash(node->key, stretch) % (end - begin);
    return (light_rows){stretch + (row > chosen), row == chosen};
}

/* How many of the period's first `rows` rows reach a node. */
static uint64_t rows_of_node(const tkm_share_tree *tree, size_t node, uint64_t rows) {
    if (node == tree->root) return rows;
    size_t parent = tree->nodes[node].parent;
    rows = rows_of_node(tree, parent, rows);
    uint64_t light = deal(tree, &tree->nodes[parent], rows).before;
    return node == tree->nodes[parent].light ? light : rows - light;
}

static uint64_t count_in(const tkm_share_tree *tree, size_t source, uint64_t row) {
    const tkm_share_node *leaf = &tree->nodes[source];
    if (leaf->weight == 0) return leaf->rows_before;
    return leaf->rows_before + rows_of_node(tree, source, row - tree->first_row);
}

static const tkm_share_tree *tree_of(const tkm_schedule *schedule, uint64_t row) {
    size_t low = 0, high = schedule->trees.size;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(schedule->trees.data[middle].first_row <= row ? &low : &high) = middle;
    }
    return &schedule->trees.data[low];
}

uint64_t tkm_schedule_count(const tkm_schedule *schedule, size_t source, uint64_t row) {
    return count_in(tree_of(schedule, row), source, row);
}

tkm_source_row tkm_schedule_at(const tkm_schedule *schedule, uint64_t row) {
    const tkm_share_tree *tree = tree_of(schedule, row);
    size_t node = tree->root;
    row -= tree->first_row;
    while (node >= schedule->source_count) {
        light_rows light = deal(tree, &tree->nodes[node], row);
        row = light.has_this ? light.before : row - light.before;
        node = light.has_this ? tree->nodes[node].light : tree->nodes[node].heavy;
    }
    return (tkm_source_row){node, tree->nodes[node].rows_before + row};
}

typedef struct weighted_source {
    uint64_t weight;
    const char *name;
    size_t place;
} weighted_source;

static int by_weight_and_name(const void *left, const void *right) {
    const weighted_source *a = left, *b = right;
    if (a->weight != b->weight) return a->weight < b->weight ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* Joins the two lightest nodes until one is left. Inner nodes are made in order of weight, so the
 * lightest is at the head of the sorted sources or at the head of the inner nodes. */
static void join_nodes(tkm_share_tree *tree, const weighted_source *sorted, size_t count,
                       size_t first_inner, uint64_t key) {
    tkm_share_node *nodes = tree->nodes;
    size_t next_source = 0, next_inner = first_inner;
    tree->root = sorted[0].place;
    for (size_t made = 0; made + 1 < count; made++) {
        size_t pair[2];
        tree->root = first_inner + made;
        for (size_t i = 0; i < 2; i++) {
            bool takes_source =
                next_source < count && (next_inner == tree->root ||
                                        sorted[next_source].weight <= nodes[next_inner].weight);
            pair[i] = takes_source ? sorted[next_source++].place : next_inner++;
            nodes[pair[i]].parent = tree->root;
        }
        nodes[tree->root] =
            (tkm_share_node){nodes[pair[0]].weight + nodes[pair[1]].weight, .light = pair[0],
                             .heavy = pair[1], .key = tkm_mixture_hash(key, made)};
    }
}

/* `sorted` has room for every source. */
static tkm_status add_period(tkm_schedule *schedule, const tkm_mixture_options *options,
                             const tkm_mixture_period *period, weighted_source *sorted,
                             tkm_error *error) {
    size_t number = schedule->trees.size, count = 0;
    if (number ? period->first_row <= period[-1].first_row : period->first_row != 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "there are weights from row %" PRIu64
                        " on; the first must be from row 0, and the others from rising rows",
                        period->first_row);
    TKM_TRY(TKM_PUSH(&schedule->trees, error, (tkm_share_tree){period->first_row}));
    tkm_share_tree *tree = &schedule->trees.data[number];
    tree->nodes = calloc(2 * options->source_count, sizeof *tree->nodes);
    if (!tree->nodes) return tkm_fail_memory(error);
    wide_product sum = 0;
    for (size_t i = 0; i < options->source_count; i++) {
        uint64_t weight = period->weights[i];
        sum += weight;
        tree->nodes[i].weight = weight;
        if (number) tree->nodes[i].rows_before = count_in(tree - 1, i, period->first_row);
        if (weight) sorted[count++] = (weighted_source){weight, options->sources[i], i};
    }
    if (count == 0 || sum > INT64_MAX || period->first_row > INT64_MAX)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the weights from row %" PRIu64
                        " on must add up to more than 0; that sum and the row must be below 2^63",
                        period->first_row);
    qsort(sorted, count, sizeof *sorted, by_weight_and_name);
    uint64_t key = tkm_mixture_hash(options->seed, TKM_MIXTURE_SOURCE_KEYS);
    join_nodes(tree, sorted, count, options->source_count,
               tkm_mixture_hash(key, period->first_row));
    return TKM_OK;
}

tkm_status tkm_schedule_init(tkm_schedule *schedule, const tkm_mixture_options *options,
                             tkm_error *error) {
    schedule->source_count = options->source_count;
    weighted_source *sorted = calloc(options->source_count, sizeof *sorted);
    if (!sorted) return tkm_fail_memory(error);
    tkm_status status = TKM_OK;
    for (size_t i = 0; i < options->period_count && status == TKM_OK; i++)
        status = add_period(schedule, options, &options->periods[i], sorted, error);
    free(sorted);
    return status;
}

void tkm_schedule_free(tkm_schedule *schedule) {
    for (size_t i = 0; i < schedule->trees.size; i++) free(schedule->trees.data[i].nodes);
    free(schedule->trees.data);
}
