#include "train/learner.h"

#include <stdlib.h>

#include "train/pair_index.h"

enum { LEFT, RIGHT, SIDES };
enum { PREFETCH_DISTANCE = 12 };

/* The words that end before the cell `end`, and after the band before, have this count. */
typedef struct count_band {
    uint64_t count;
    size_t end;
} count_band;

typedef struct merged_place {
    uint32_t place, neighbours[SIDES];
} merged_place;

/* What the merge in hand found on one side of the new token. */
typedef struct neighbour_tally {
    uint64_t count;
    uint32_t places, pair;
} neighbour_tally;

struct tkm_learner {
    tkm_model_spec *model;
    tkm_ids cells;
    TKM_ARRAY(count_band) bands;
    uint32_t *widths; /* In cells, by id. */
    tkm_pair_index index;
    /* Each pair's list, ascending, in the order of the pairs. A list is made when the later of its
     * tokens is, and never grows. Places where the pair stands no more are left in it. */
    tkm_ids places;

    TKM_ARRAY(merged_place) merged;
    neighbour_tally *tallies[SIDES]; /* By id. */
    tkm_ids neighbours[SIDES];       /* The ids whose tallies are in use. */
    tkm_buffer spelling;
};

tkm_status tkm_learner_new(tkm_model_spec *model, size_t id_limit, tkm_learner **out,
                           tkm_error *error) {
    tkm_learner *self = *out = calloc(1, sizeof *self);
    if (!self) return tkm_fail_memory(error);
    self->model = model;
    self->widths = malloc(id_limit * sizeof *self->widths);
    for (int side = 0; side < SIDES; side++)
        self->tallies[side] = calloc(id_limit, sizeof(neighbour_tally));
    if (!self->widths || !self->tallies[LEFT] || !self->tallies[RIGHT])
        return tkm_fail_memory(error);
    for (size_t id = 0; id < id_limit; id++) self->widths[id] = 1;
    return TKM_PUSH(&self->cells, error, TKM_WALL);
}

void tkm_learner_free(tkm_learner *self) {
    if (!self) return;
    tkm_ids_free(&self->cells);
    free(self->bands.data);
    free(self->widths);
    tkm_pair_index_free(&self->index);
    tkm_ids_free(&self->places);
    free(self->merged.data);
    for (int side = 0; side < SIDES; side++) {
        free(self->tallies[side]);
        tkm_ids_free(&self->neighbours[side]);
    }
    tkm_buffer_free(&self->spelling);
    free(self);
}

tkm_status tkm_learner_add_word(tkm_learner *self, const tkm_ids *symbols, uint64_t count,
                                tkm_error *error) {
    if (symbols->size < 2) return TKM_OK;
    TKM_TRY(tkm_ids_append(&self->cells, symbols->data, symbols->size, error));
    TKM_TRY(TKM_PUSH(&self->cells, error, TKM_WALL));
    if (self->bands.size == 0 || self->bands.data[self->bands.size - 1].count != count)
        TKM_TRY(TKM_PUSH(&self->bands, error, (count_band){count}));
    self->bands.data[self->bands.size - 1].end = self->cells.size;
    return TKM_OK;
}

/* The band of `place`, which is `band` or a later one. */
static const count_band *band_of(const tkm_learner *self, const count_band *band, size_t place) {
    if (TKM_LIKELY(place < band->end)) return band;
    for (size_t left = (size_t)(self->bands.data + self->bands.size - band); left > 1;) {
        size_t half = left / 2;
        band += band[half - 1].end <= place ? half : 0;
        left -= half;
    }
    return band;
}

/* Gives the pairs from `first` on their empty lists, and queues them. */
static tkm_status open_pairs(tkm_learner *self, size_t first, tkm_error *error) {
    for (size_t i = first; i < self->index.pairs.size; i++) {
        tkm_counted_pair *pair = &self->index.pairs.data[i];
        TKM_TRY(TKM_RESERVE(&self->places, pair->place_count, error));
        pair->first_place = (uint32_t)self->places.size;
        self->places.size += pair->place_count;
        pair->place_count = 0;
        if (pair->count > 0) TKM_TRY(tkm_pair_enqueue(&self->index, pair, error));
    }
    return TKM_OK;
}

static void list_place(tkm_learner *self, tkm_counted_pair *pair, uint32_t place) {
    self->places.data[pair->first_place + pair->place_count++] = place;
}

tkm_status tkm_learner_start(tkm_learner *self, tkm_error *error) {
    const uint32_t *cells = self->cells.data;
    const count_band *band = self->bands.data;
    for (uint32_t at = 1; at + 1 < self->cells.size; at++) {
        if (cells[at] == TKM_WALL || cells[at + 1] == TKM_WALL) continue;
        band = band_of(self, band, at);
        tkm_counted_pair *pair = tkm_pair_find(&self->index, cells[at], cells[at + 1]);
        if (pair) {
            pair->count += band->count;
            pair->place_count++;
        } else {
            tkm_counted_pair first = {cells[at], cells[at + 1], band->count, .place_count = 1};
            TKM_TRY(tkm_pair_add(&self->index, first, error));
        }
    }
    /* Fewer pairs stand than there are cells. The rest is for places that are out of date. */
    TKM_TRY(TKM_RESERVE(&self->places, self->cells.size + self->cells.size / 2, error));
    TKM_TRY(open_pairs(self, 0, error));
    for (uint32_t at = 1; at + 1 < self->cells.size; at++)
        if (cells[at] != TKM_WALL && cells[at + 1] != TKM_WALL)
            list_place(self, tkm_pair_find(&self->index, cells[at], cells[at + 1]), at);
    return TKM_OK;
}

static bool stands_at(const tkm_learner *self, const tkm_counted_pair *pair, uint32_t place) {
    const uint32_t *cell = self->cells.data + place;
    return cell[0] == pair->left && cell[self->widths[pair->left]] == pair->right;
}

static void drop_stale_places(tkm_learner *self) {
    uint32_t *places = self->places.data, kept = 0;
    for (size_t i = 0; i < self->index.pairs.size; i++) {
        tkm_counted_pair *pair = &self->index.pairs.data[i];
        uint32_t from = pair->first_place, end = from + (pair->count > 0 ? pair->place_count : 0);
        pair->first_place = kept;
        for (; from < end; from++) {
            places[kept] = places[from];
            kept += stands_at(self, pair, places[from]);
        }
        pair->place_count = kept - pair->first_place;
    }
    self->places.size = kept;
}

/* From left to right, so that "aaa" becomes "aa" and "a". */
static tkm_status merge_places(tkm_learner *self, const tkm_counted_pair *pair, uint32_t id,
                               tkm_error *error) {
    uint32_t *cells = self->cells.data, left_width = self->widths[pair->left];
    uint32_t width = self->widths[id] = left_width + self->widths[pair->right];
    const uint32_t *places = self->places.data + pair->first_place;
    const count_band *band = self->bands.data;
    self->merged.size = 0;
    TKM_TRY(TKM_RESERVE(&self->merged, pair->place_count, error));
    for (size_t i = 0; i < pair->place_count; i++) {
        if (i + PREFETCH_DISTANCE < pair->place_count)
            __builtin_prefetch(&cells[places[i + PREFETCH_DISTANCE]], 1);
        uint32_t at = places[i];
        if (!stands_at(self, pair, at)) continue;
        merged_place merged = {at, {cells[at - 1], cells[at + width]}};
        self->merged.data[self->merged.size++] = merged;
        cells[at + left_width] = TKM_WALL; /* Or the right token would still seem to start there. */
        cells[at] = cells[at + width - 1] = id;
        band = band_of(self, band, at);
        for (int side = 0; side < SIDES; side++) {
            if (merged.neighbours[side] == TKM_WALL) continue;
            neighbour_tally *tally = &self->tallies[side][merged.neighbours[side]];
            tally->count += band->count;
            if (tally->places++ == 0)
                TKM_TRY(TKM_PUSH(&self->neighbours[side], error, merged.neighbours[side]));
        }
    }
    return TKM_OK;
}

/* Moves each neighbour's count from its pair with the old token to one with the new. */
static tkm_status move_counts(tkm_learner *self, int side, uint32_t old, uint32_t id,
                              tkm_error *error) {
    for (size_t i = 0; i < self->neighbours[side].size; i++) {
        uint32_t other = self->neighbours[side].data[i];
        neighbour_tally *tally = &self->tallies[side][other];
        tkm_counted_pair *lost = side == LEFT ? tkm_pair_find(&self->index, other, old)
                                              : tkm_pair_find(&self->index, old, other);
        lost->count -= tally->count;
        tkm_counted_pair gained = {side == LEFT ? other : id, side == LEFT ? id : other,
                                   tally->count, .place_count = tally->places};
        *tally = (neighbour_tally){.pair = (uint32_t)self->index.pairs.size};
        TKM_TRY(tkm_pair_add(&self->index, gained, error));
    }
    self->neighbours[side].size = 0;
    return TKM_OK;
}

static tkm_status merge(tkm_learner *self, tkm_counted_pair *best, uint32_t id, tkm_error *error) {
    tkm_counted_pair pair = *best;
    TKM_TRY(merge_places(self, &pair, id, error));
    best->place_count = 0;
    if (self->places.size + SIDES * self->merged.size > self->cells.size + self->cells.size / 2)
        drop_stale_places(self);
    /* The right side goes first: in "abab" the first merge makes the pair ("ab", "a"), which the
     * second one loses on its left. */
    size_t first_new = self->index.pairs.size;
    TKM_TRY(move_counts(self, RIGHT, pair.right, id, error));
    TKM_TRY(move_counts(self, LEFT, pair.left, id, error));
    TKM_TRY(open_pairs(self, first_new, error));
    for (size_t i = 0; i < self->merged.size; i++) {
        merged_place merged = self->merged.data[i];
        for (int side = 0; side < SIDES; side++) {
            uint32_t other = merged.neighbours[side];
            if (other == TKM_WALL) continue;
            list_place(self, &self->index.pairs.data[self->tallies[side][other].pair],
                       merged.place - (side == LEFT ? self->widths[other] : 0));
        }
    }
    return TKM_OK;
}

tkm_status tkm_learner_step(tkm_learner *self, uint32_t id, bool *has_learned, tkm_error *error) {
    tkm_vocab *vocab = &self->model->vocab;
    *has_learned = false;
    for (tkm_counted_pair *best; (best = tkm_pair_take_best(&self->index));) {
        tkm_bytes left = tkm_vocab_spelling(vocab, best->left);
        tkm_bytes right = tkm_vocab_spelling(vocab, best->right);
        self->spelling.size = 0;
        TKM_TRY(tkm_buffer_append(&self->spelling, left.data, left.size, error));
        TKM_TRY(tkm_buffer_append(&self->spelling, right.data, right.size, error));
        /* Only an added token, or one of an extended vocabulary, can have this spelling already.
         * A second way to make it would let earlier merges follow this one. */
        if (tkm_vocab_find(vocab, tkm_buffer_bytes(&self->spelling)) != TKM_NO_ID) continue;
        TKM_TRY(tkm_vocab_add(vocab, tkm_buffer_bytes(&self->spelling), id, error));
        TKM_TRY(TKM_PUSH(&self->model->merges, error, (tkm_merge){best->left, best->right, id}));
        *has_learned = true;
        return merge(self, best, id, error);
    }
    return TKM_OK;
}
