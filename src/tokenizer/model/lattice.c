/* Unigram for many words at once. unigram.c walks the trie from one place at a time, where each
 * step waits for memory and ends on a mispredicted branch. Here all places take their first step,
 * then all that are left their second, so the waits overlap; one loop with no branch then scores
 * the tokens in unigram.c's order. Words with unknown text are left to unigram.c. */
#include <math.h>

#include "tokenizer/model/kinds.h"
#include "unicode/utf8.h"

enum { PLACES = 1024, EDGES = 6 * PLACES, WORD_END = 0xFF /* No token holds this byte. */ };

/* The bytes from `start` to `end`, and the trie's node for them; in an edge, the token's id. */
typedef struct stretch {
    uint32_t value;
    uint16_t start, end;
} stretch;

typedef struct lattice {
    char text[PLACES];
    size_t size, edge_count;
    stretch walks[PLACES], found[EDGES], edges[EDGES];
    uint16_t first_edge[PLACES + 2], best_edge[PLACES];
    double best_score[PLACES];
} lattice;

/* Returns how many words fit. */
static size_t lay_out(lattice *self, const tkm_bytes *words, size_t count) {
    size_t taken = 0;
    for (self->size = 0; taken < count && self->size + words[taken].size < PLACES; taken++) {
        memcpy(self->text + self->size, words[taken].data, words[taken].size);
        self->size += words[taken].size;
        self->text[self->size++] = (char)WORD_END;
    }
    return taken;
}

/* False if there are more tokens than room. */
static bool find_tokens(lattice *restrict self, const tkm_trie_node *restrict nodes) {
    size_t walking = 0, found = 0;
    for (size_t at = 0; at < self->size; at++) {
        self->walks[walking] = (stretch){TKM_TRIE_ROOT, (uint16_t)at, (uint16_t)at};
        walking += !tkm_utf8_is_continuation(self->text[at]);
    }
    while (walking > 0) {
        if (found + walking > EDGES) return false;
        size_t still = 0;
        for (size_t i = 0; i < walking; i++) {
            stretch walk = self->walks[i];
            uint32_t child = nodes[walk.value].base + (uint8_t)self->text[walk.end++];
            bool goes_on = nodes[child].parent == walk.value;
            self->found[found] = (stretch){nodes[child].id, walk.start, walk.end};
            found += goes_on & (nodes[child].id != TKM_NO_ID);
            self->walks[still] = (stretch){child, walk.start, walk.end};
            still += goes_on;
        }
        walking = still;
    }
    self->edge_count = found;
    return true;
}

/* By start, and then, as they were found, by size. */
static void sort_edges(lattice *restrict self, const double *scores) {
    uint16_t *next = self->first_edge + 1;
    memset(self->first_edge, 0, (self->size + 2) * sizeof *next);
    for (size_t i = 0; i < self->edge_count; i++) {
        next[self->found[i].start + 1]++;
        __builtin_prefetch(&scores[self->found[i].value]);
    }
    uint16_t total = 0;
    for (size_t at = 0; at < self->size; at++) next[at] = total = (uint16_t)(total + next[at]);
    for (size_t i = 0; i < self->edge_count; i++)
        self->edges[next[self->found[i].start]++] = self->found[i];
}

static void score_edges(lattice *restrict self, const double *restrict scores) {
    static const double initial[] = {-INFINITY, 0};
    self->best_score[0] = 0;
    for (size_t at = 1; at < self->size; at++)
        self->best_score[at] = initial[self->text[at - 1] == (char)WORD_END];
    for (size_t i = 0; i < self->edge_count; i++) {
        stretch edge = self->edges[i];
        double score = scores[edge.value] + self->best_score[edge.start];
        double known = self->best_score[edge.end];
        size_t wins = -(size_t)(score > known);
        self->best_edge[edge.end] = (uint16_t)((i & wins) | (self->best_edge[edge.end] & ~wins));
        self->best_score[edge.end] = TKM_MAX(score, known);
    }
}

static bool characters_are_tokens(const lattice *self, size_t begin, size_t end) {
    for (size_t at = begin, next; at < end; at = next) {
        next = at + tkm_utf8_size(self->text[at]);
        size_t first = self->first_edge[at];
        if (first == self->first_edge[at + 1] || self->edges[first].end != next) return false;
    }
    return true;
}

/* `ids` has room for an id for each byte. False if the word is one for unigram.c. */
static bool append_best(const lattice *self, size_t begin, size_t end, uint32_t unk_id,
                        tkm_ids *ids) {
    if (!characters_are_tokens(self, begin, end)) return false;
    uint32_t *room = ids->data + ids->size;
    size_t first = end - begin;
    for (size_t at = end; at > begin;) {
        stretch edge = self->edges[self->best_edge[at]];
        if (edge.value == unk_id) return false;
        room[--first] = edge.value;
        at = edge.start;
    }
    memmove(room, room + first, (end - begin - first) * sizeof *room);
    ids->size += end - begin - first;
    return true;
}

tkm_status tkm_unigram_encode_many(const tkm_model *model, const tkm_bytes *words, size_t count,
                                   tkm_model_scratch *scratch, tkm_ids *ids, size_t *id_ends,
                                   tkm_error *error) {
    TKM_TRY(TKM_RESERVE(&scratch->lattice, sizeof(lattice), error));
    lattice *self = (lattice *)(void *)scratch->lattice.data;
    /* Minus infinity must be worse than any path. */
    bool sums_are_finite = model->unk_score > -1e300 / PLACES;
    for (size_t i = 0; i < count;) {
        size_t taken = lay_out(self, words + i, count - i);
        bool is_scored = taken > 0 && sums_are_finite && find_tokens(self, model->trie.data);
        if (is_scored) {
            sort_edges(self, model->spec->scores.data);
            score_edges(self, model->spec->scores.data);
        }
        for (size_t last = i + TKM_MAX(taken, 1), at = 0; i < last; at += words[i++].size + 1) {
            TKM_TRY(TKM_RESERVE(ids, PLACES, error));
            if (!is_scored || !append_best(self, at, at + words[i].size, model->unk_id, ids))
                TKM_TRY(tkm_model_encode(model, words[i], scratch, ids, NULL, error));
            id_ends[i] = ids->size;
        }
    }
    return TKM_OK;
}
