#include "stages/words/runs.h"

#include <stdlib.h>

enum { BLOCK = 64 };

static bool belongs(tkm_run_class kind, uint8_t byte) {
    if (kind == TKM_RUN_NOT_SPACE)
        return (byte > ' ') | (byte < '\t') | ((uint8_t)(byte - 14) < 14);
    return (byte >= 0x80) | ((uint8_t)((byte | 0x20) - 'a') < 26) | ((uint8_t)(byte - '0') < 10);
}

/* The compiler makes vector code of the first loop, and a multiplication gathers eight bits. */
TKM_ALWAYS_INLINE uint64_t mark(tkm_run_class kind, const char *block) {
    uint8_t marks[BLOCK];
    for (size_t i = 0; i < BLOCK; i++) marks[i] = belongs(kind, (uint8_t)block[i]);
    uint64_t bits = 0;
    for (size_t i = 0; i < BLOCK; i += 8)
        bits |= tkm_load64(marks + i) * UINT64_C(0x0102040810204080) >> 56 << i;
    return bits;
}

static size_t find_edges(tkm_run_class kind, const char *text, size_t blocks, uint32_t *edges) {
    size_t count = 0;
    uint64_t before = 0;
    for (size_t at = 0; at < blocks * BLOCK; at += BLOCK) {
        uint64_t inside = kind == TKM_RUN_NOT_SPACE ? mark(TKM_RUN_NOT_SPACE, text + at)
                                                    : mark(TKM_RUN_ALPHANUMERIC, text + at);
        for (uint64_t bits = inside ^ (inside << 1 | before); bits; bits &= bits - 1)
            edges[count++] = (uint32_t)at + (uint32_t)__builtin_ctzll(bits);
        before = inside >> 63;
    }
    return count;
}

tkm_status tkm_byte_runs_find(tkm_byte_runs *runs, tkm_isa isa, tkm_run_class kind, tkm_bytes text,
                              tkm_error *error) {
    runs->text.size = runs->edges.size = 0;
    if (text.size > 2 * TKM_GIB)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "has %zu bytes, and at most 2 GiB can be split into words; divide it",
                        text.size);
    TKM_TRY(TKM_RESERVE(&runs->text, text.size + BLOCK, error));
    TKM_TRY(TKM_RESERVE(&runs->edges, text.size + BLOCK + 1, error));
    TKM_TRY(tkm_buffer_append(&runs->text, text.data, text.size, error));
    memset(runs->text.data + text.size, ' ', BLOCK);
    __typeof__(find_edges) *find = find_edges;
#if defined(__x86_64__)
    if (isa >= TKM_ISA_AVX2) find = tkm_find_edges_avx2;
#endif
    (void)isa;
    runs->edges.size = find(kind, runs->text.data, text.size / BLOCK + 1, runs->edges.data);
    return TKM_OK;
}

void tkm_byte_runs_free(tkm_byte_runs *runs) {
    tkm_buffer_free(&runs->text);
    free(runs->edges.data);
}
