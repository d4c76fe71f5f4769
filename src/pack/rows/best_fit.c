#include "pack/rows/best_fit.h"

#include <stdlib.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

#define NO_ROW UINT32_MAX

/* A radix sort, since this runs while the other threads wait to place their batches. Ties keep
 * their order. */
static void sort_longest_first(tkm_fit *fit, const uint32_t *lengths, uint32_t count,
                               uint32_t row_length) {
    for (uint32_t i = 0; i < count; i++) fit->order.data[i] = i;
    for (unsigned shift = 0; (uint64_t)row_length >> shift > 0; shift += DIGIT_BITS) {
        uint32_t next[DIGITS + 1] = {0};
        for (uint32_t i = 0; i < count; i++) next[(~lengths[i] >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++) next[digit] += next[digit - 1];
        tkm_lengths from = fit->order, to = fit->row_of;
        for (uint32_t i = 0; i < count; i++)
            to.data[next[(~lengths[from.data[i]] >> shift) % DIGITS]++] = from.data[i];
        fit->order = to;
        fit->row_of = from;
    }
}

/* Rows as numbers that compare by their room, and then by their age. Lengths only fall, so a row
 * that comes to have room for the next sequence is fuller than all that already had: those form a
 * stack with the best on top. The others wait in a heap with the emptiest on top. */
typedef struct open_rows {
    uint64_t *heap, *stack;
    size_t heap_size, stack_size;
} open_rows;

static uint32_t room_of(uint64_t row) {
    return (uint32_t)(row >> 32);
}

static void heap_add(open_rows *rows, uint64_t row) {
    size_t at = rows->heap_size++;
    for (; at > 0 && rows->heap[(at - 1) / 2] < row; at = (at - 1) / 2)
        rows->heap[at] = rows->heap[(at - 1) / 2];
    rows->heap[at] = row;
}

static uint64_t heap_take(open_rows *rows) {
    uint64_t *heap = rows->heap, top = heap[0], last = heap[--rows->heap_size];
    size_t at = 0;
    for (size_t child = 1; child < rows->heap_size; at = child, child = 2 * at + 1) {
        child += child + 1 < rows->heap_size && heap[child + 1] > heap[child];
        if (heap[child] < last) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

/* Returns the number of rows. */
static uint32_t choose_rows(tkm_fit *fit, const uint32_t *lengths, uint32_t count,
                            uint32_t row_length) {
    open_rows rows = {fit->rooms.data, fit->rooms.data + count};
    uint32_t row_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t sequence = fit->order.data[i], length = lengths[sequence];
        while (rows.heap_size > 0 && room_of(rows.heap[0]) >= length)
            rows.stack[rows.stack_size++] = heap_take(&rows);
        uint64_t row = rows.stack_size > 0 ? rows.stack[--rows.stack_size]
                                           : (uint64_t)row_length << 32 | row_count++;
        fit->row_of.data[sequence] = (uint32_t)row;
        row -= (uint64_t)length << 32;
        if (room_of(row) >= length)
            rows.stack[rows.stack_size++] = row;
        else if (room_of(row) > 0)
            heap_add(&rows, row);
    }
    return row_count;
}

static void gather_rows(tkm_fit *fit, uint32_t count, uint32_t row_count) {
    uint32_t *row_of = fit->row_of.data, *next = fit->row_ends.data, *place = fit->order.data;
    for (uint32_t row = 0; row < row_count; row++) place[row] = NO_ROW;
    for (uint32_t i = 0, placed = 0; i < count; i++) {
        if (place[row_of[i]] == NO_ROW) place[row_of[i]] = placed++;
        row_of[i] = place[row_of[i]];
    }
    memset(next, 0, (row_count + (size_t)1) * sizeof *next);
    for (uint32_t i = 0; i < count; i++) next[row_of[i] + 1]++;
    for (uint32_t row = 1; row < row_count; row++) next[row] += next[row - 1];
    for (uint32_t i = 0; i < count; i++) fit->order.data[next[row_of[i]]++] = i;
    fit->order.size = count;
    fit->row_ends.size = row_count;
}

tkm_status tkm_fit_rows(tkm_fit *fit, const uint32_t *lengths, uint32_t count, uint32_t row_length,
                        tkm_error *error) {
    fit->order.size = fit->row_ends.size = 0;
    TKM_TRY(TKM_RESERVE(&fit->order, count, error));
    TKM_TRY(TKM_RESERVE(&fit->row_of, count, error));
    TKM_TRY(TKM_RESERVE(&fit->row_ends, count + (size_t)1, error));
    TKM_TRY(TKM_RESERVE(&fit->rooms, 2 * (size_t)count, error));
    sort_longest_first(fit, lengths, count, row_length);
    gather_rows(fit, count, choose_rows(fit, lengths, count, row_length));
    return TKM_OK;
}

void tkm_fit_free(tkm_fit *fit) {
    free(fit->order.data);
    free(fit->row_ends.data);
    free(fit->row_of.data);
    free(fit->rooms.data);
    *fit = (tkm_fit){0};
}
