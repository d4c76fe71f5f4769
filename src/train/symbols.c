#include "train/symbols.h"

#include <stdlib.h>

#include "tokenizer/model/kinds.h"
#include "tokenizer/split/byte_alphabet.h"
#include "tokenizer/words.h"
#include "train/draft.h"
#include "train/gather.h"

enum { CHARACTERS = 0x110000, WORDS_PER_REPORT = 1 << 16 };

/* SentencePiece's default coverage leaves out one character in this many. */
enum { UNCOVERED_ONE_IN = 2000 };

typedef struct counted_character {
    uint64_t count;
    uint32_t character;
} counted_character;
typedef TKM_ARRAY(counted_character) counted_characters;

static int by_count(const void *one, const void *other) {
    const counted_character *a = one, *b = other;
    if (a->count != b->count) return a->count > b->count ? -1 : 1;
    return a->character < b->character ? -1 : 1;
}

static tkm_status add_missing(tkm_blueprint *draft, const uint64_t *counts, size_t most,
                              counted_characters *missing, tkm_error *error) {
    char text[TKM_UTF8_MAX_SIZE];
    uint64_t total = 0, uncovered = 0;
    for (uint32_t character = 0; character < CHARACTERS; character++) {
        total += counts[character];
        /* A line end that is spelled <0x0A> stays so: a model has learned that id. */
        if (counts[character] == 0 || (character < 0x80 && draft->model.byte_fallback)) continue;
        tkm_bytes spelling = {text, tkm_utf8_encode(character, text)};
        if (tkm_vocab_find(&draft->model.vocab, spelling) != TKM_NO_ID) continue;
        uncovered += counts[character];
        TKM_TRY(TKM_PUSH(missing, error, (counted_character){counts[character], character}));
    }
    if (missing->size == 0) return TKM_OK;
    qsort(missing->data, missing->size, sizeof *missing->data, by_count);
    for (size_t i = 0; i < most && uncovered > total / UNCOVERED_ONE_IN; i++) {
        tkm_bytes spelling = {text, tkm_utf8_encode(missing->data[i].character, text)};
        TKM_TRY(tkm_vocab_add(&draft->model.vocab, spelling, tkm_draft_next_id(draft), error));
        uncovered -= missing->data[i].count;
    }
    return TKM_OK;
}

tkm_status tkm_add_characters(tkm_blueprint *draft, const tkm_lexicon *lexicon, size_t most,
                              tkm_error *error) {
    uint64_t *counts = calloc(CHARACTERS, sizeof *counts);
    if (!counts) return tkm_fail_memory(error);
    for (size_t i = 0; i < lexicon->words.size; i++) {
        tkm_bytes word = tkm_lexicon_text(lexicon, i);
        for (size_t at = 0; at < word.size; at++)
            if (!tkm_utf8_is_continuation(word.data[at]))
                counts[tkm_utf8_at(word.data, at)] += lexicon->words.data[i].count;
    }
    counted_characters missing = {0};
    tkm_status status = add_missing(draft, counts, most, &missing, error);
    free(missing.data);
    free(counts);
    return status;
}

typedef struct symbolizer {
    const tkm_blueprint *draft;
    bool is_byte_level;
    tkm_model *model;
    bool *is_wall; /* By id. */
    tkm_model_scratch scratch;
    tkm_buffer spelling;
    tkm_ids symbols;
} symbolizer;

/* These ids do not stand for their spellings, or are never looked up by the model. */
static tkm_status find_walls(symbolizer *self, tkm_error *error) {
    const tkm_blueprint *draft = self->draft;
    self->is_wall = calloc(tkm_draft_next_id(draft), sizeof *self->is_wall);
    if (!self->is_wall) return tkm_fail_memory(error);
    for (size_t i = 0; i < draft->added.size; i++) self->is_wall[draft->added.data[i].id] = true;
    if (self->model->unk_id != TKM_NO_ID) self->is_wall[self->model->unk_id] = true;
    for (size_t byte = 0; byte <= UINT8_MAX; byte++)
        if (self->model->fallback_ids[byte] != TKM_NO_ID)
            self->is_wall[self->model->fallback_ids[byte]] = true;
    return TKM_OK;
}

static tkm_status symbolize(symbolizer *self, tkm_bytes word, tkm_error *error) {
    tkm_ids *symbols = &self->symbols;
    symbols->size = 0;
    if (self->is_byte_level && self->draft->model.merges.size == 0) {
        TKM_TRY(TKM_RESERVE(symbols, word.size, error));
        for (size_t i = 0; i < word.size; i++)
            symbols->data[symbols->size++] =
                self->model->character_ids[tkm_byte_to_character((uint8_t)word.data[i])];
        return TKM_OK;
    }
    if (self->is_byte_level) {
        TKM_TRY(TKM_RESERVE(&self->spelling, 2 * word.size, error));
        word = (tkm_bytes){self->spelling.data, tkm_byte_alphabet_spell(word, self->spelling.data)};
    }
    TKM_TRY(tkm_model_encode(self->model, word, &self->scratch, symbols, NULL, error));
    for (size_t i = 0; i < symbols->size; i++)
        if (self->is_wall[symbols->data[i]]) symbols->data[i] = TKM_WALL;
    return TKM_OK;
}

tkm_status tkm_feed_learner(const tkm_pack *job, const tkm_blueprint *draft,
                            const tkm_lexicon *lexicon, tkm_learner *learner, tkm_error *error) {
    symbolizer self = {draft, tkm_blueprint_is_byte_level(draft)};
    tkm_status status = tkm_model_create(&draft->model, &self.model, error);
    if (status == TKM_OK) status = find_walls(&self, error);
    tkm_pack_progress progress = {"preparing", "", 0, lexicon->text.size};
    for (size_t i = 0; status == TKM_OK && i < lexicon->words.size; i++) {
        const tkm_lexicon_word *word = &lexicon->words.data[i];
        status = symbolize(&self, tkm_lexicon_text(lexicon, i), error);
        if (status == TKM_OK)
            status = tkm_learner_add_word(learner, &self.symbols, word->count, error);
        if (status == TKM_OK && i % WORDS_PER_REPORT == 0)
            status = tkm_train_report(job, progress, error);
        progress.done += word->size;
    }
    tkm_model_free(self.model);
    free(self.is_wall);
    tkm_model_scratch_free(&self.scratch);
    tkm_buffer_free(&self.spelling);
    tkm_ids_free(&self.symbols);
    return status;
}
