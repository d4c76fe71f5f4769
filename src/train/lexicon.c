#include "train/lexicon.h"

#include <stdlib.h>

static int by_rank(const void *one, const void *other) {
    const tkm_lexicon_word *a = one, *b = other;
    if (a->count != b->count) return a->count > b->count ? -1 : 1;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

tkm_status tkm_lexicon_settle(tkm_lexicon *self, tkm_error *error) {
    tkm_lexicon_word *words = self->words.data;
    if (self->words.size == 0) return TKM_OK;
    qsort(words, self->words.size, sizeof *words, by_rank);
    if (self->text.size + self->words.size <= self->room) return TKM_OK;
    size_t kept = 0;
    for (size_t used = 0; (used += words[kept].size + 1) <= self->room;) kept++;
    self->cut_off = words[kept];
    /* Words of equal rank stay or go together, as their order is chance. */
    while (kept > 0 && by_rank(&words[kept - 1], &self->cut_off) == 0) kept--;
    self->left_out += self->words.size - kept;
    self->words.size = kept;

    tkm_buffer text = {0};
    TKM_TRY(TKM_RESERVE(&text, self->room, error));
    for (size_t i = 0; i < kept; i++) {
        memcpy(text.data + text.size, self->text.data + words[i].offset, words[i].size);
        words[i].offset = text.size;
        text.size += words[i].size;
    }
    tkm_buffer_free(&self->text);
    self->text = text;
    return TKM_OK;
}

tkm_status tkm_lexicon_add(tkm_lexicon *self, tkm_bytes word, uint64_t hash, uint64_t count,
                           tkm_error *error) {
    tkm_lexicon_word added = {count, hash, self->text.size, word.size};
    if (word.size >= self->room ||
        (self->cut_off.count > 0 && by_rank(&added, &self->cut_off) >= 0)) {
        self->left_out++;
        return TKM_OK;
    }
    TKM_TRY(tkm_buffer_append(&self->text, word.data, word.size, error));
    TKM_TRY(TKM_PUSH(&self->words, error, added));
    bool is_crowded = self->text.size + self->words.size > self->room + self->room / 2;
    return is_crowded ? tkm_lexicon_settle(self, error) : TKM_OK;
}

void tkm_lexicon_free(tkm_lexicon *self) {
    free(self->words.data);
    tkm_buffer_free(&self->text);
    *self = (tkm_lexicon){.left_out = self->left_out};
}
