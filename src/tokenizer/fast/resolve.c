#include "tokenizer/fast/resolve.h"

#include "tokenizer/model/kinds.h"
#include "unicode/utf8.h"

static tkm_status look_up_parts(tkm_fast_state *self, tkm_ids *ids, size_t *id_ends,
                                tkm_error *error) {
    tkm_word_list parts = {tkm_buffer_bytes(&self->part_text), self->part_ends.data,
                           self->part_ends.size};
    return tkm_cache_encode(&self->cache, &self->parts, parts, ids, id_ends, error);
}

/* Unigram's parts are nearly always their pieces again, so the cache would hold each twice. */
static tkm_status score_parts(tkm_fast_state *self, tkm_ids *ids, size_t *id_ends,
                              tkm_error *error) {
    const uint32_t *ends = self->part_ends.data;
    for (size_t first = 0, at = 0; first < self->part_ends.size; first += TKM_GROUP) {
        size_t count = TKM_MIN(self->part_ends.size - first, (size_t)TKM_GROUP);
        tkm_bytes words[TKM_GROUP];
        for (size_t i = 0; i < count; at = ends[first + i++])
            words[i] = tkm_bytes_slice(tkm_buffer_bytes(&self->part_text), at, ends[first + i]);
        TKM_TRY(tkm_unigram_encode_many(self->model, words, count, &self->model_scratch, ids,
                                        id_ends + first, error));
    }
    return TKM_OK;
}

tkm_status tkm_finish_divided(tkm_fast_state *self, tkm_miss *misses, size_t count, tkm_ids *found,
                              tkm_error *error) {
    if (self->part_ends.size == 0) return TKM_OK;
    size_t begin = found->size;
    TKM_TRY(TKM_RESERVE(&self->part_id_ends, self->part_ends.size, error));
    TKM_TRY((self->model->spec->kind == TKM_MODEL_UNIGRAM ? score_parts : look_up_parts)(
        self, found, self->part_id_ends.data, error));
    for (tkm_miss *miss = misses; miss < misses + count; miss++) {
        if (miss->end != TKM_AWAITS_PARTS) continue;
        *miss = (tkm_miss){miss->word, begin, self->part_id_ends.data[miss->begin]};
        begin = miss->end;
    }
    return TKM_OK;
}

static tkm_status ask_model(tkm_fast_state *self, tkm_bytes word, tkm_miss *miss, tkm_ids *found,
                            tkm_error *error) {
    miss->begin = found->size;
    TKM_TRY(tkm_model_encode(self->model, word, &self->model_scratch, found, NULL, error));
    miss->end = found->size;
    return TKM_OK;
}

static tkm_status encode_words(void *context, tkm_miss *misses, size_t count, tkm_ids *found,
                               tkm_error *error) {
    for (size_t i = 0; i < count; i++)
        TKM_TRY(ask_model(context, misses[i].word, &misses[i], found, error));
    return TKM_OK;
}

static tkm_status add_part(tkm_fast_state *self, tkm_bytes word, tkm_error *error) {
    if (word.size > TKM_MAX_WORD_SIZE || self->part_text.size + word.size > UINT32_MAX)
        return tkm_fail_long_word(error);
    TKM_TRY(tkm_buffer_append(&self->part_text, word.data, word.size, error));
    return TKM_PUSH(&self->part_ends, error, (uint32_t)self->part_text.size);
}

/* True for one space and then a word, of which Metaspace would only change that space. */
static bool is_spaced_word(const tkm_fast_plan *plan, tkm_bytes piece) {
    bool is_word = plan->marks_words && piece.size > 1 && piece.data[0] == ' ';
    for (size_t at = 1; is_word && at < piece.size;) {
        uint32_t character = tkm_utf8_next(piece.data, &at);
        is_word = character != TKM_SPACE_MARK_CODE &&
                  !(tkm_splitter_class(plan->splitter, character) & TKM_AFTER_CUT(0));
    }
    return is_word;
}

static tkm_status pre_tokenize_pieces(void *context, tkm_miss *misses, size_t count, tkm_ids *found,
                                      tkm_error *error) {
    tkm_fast_state *self = context;
    tkm_model_kind kind = self->model->spec->kind;
    bool works_on_groups = kind == TKM_MODEL_BPE || kind == TKM_MODEL_UNIGRAM;
    self->part_text.size = self->part_ends.size = 0;
    for (tkm_miss *miss = misses; miss < misses + count; miss++) {
        if (miss->word.size > TKM_MAX_WORD_SIZE) return tkm_fail_long_word(error);
        if (is_spaced_word(self->plan, miss->word)) {
            TKM_TRY(tkm_buffer_append(&self->part_text, "▁", strlen("▁"), error));
            TKM_TRY(add_part(self, tkm_bytes_slice(miss->word, 1, miss->word.size), error));
            *miss = (tkm_miss){miss->word, self->part_ends.size - 1, TKM_AWAITS_PARTS};
            continue;
        }
        tkm_words words;
        TKM_TRY(tkm_pre_tokenize(self->plan->pipeline.pre_tokenizer, (tkm_aligned_text){miss->word},
                                 false, &self->split_scratch, &words, error));
        if (words.count == 0 || (words.count == 1 && !works_on_groups)) {
            TKM_TRY(ask_model(self, words.count ? tkm_words_at(&words, 0).text : (tkm_bytes){0},
                              miss, found, error));
            continue;
        }
        for (size_t i = 0; i < words.count; i++)
            TKM_TRY(add_part(self, tkm_words_at(&words, i).text, error));
        *miss = (tkm_miss){miss->word, self->part_ends.size - 1, TKM_AWAITS_PARTS};
    }
    return tkm_finish_divided(self, misses, count, found, error);
}

tkm_status tkm_encode_generally(tkm_fast_state *self, tkm_bytes text, bool at_start, tkm_ids *ids,
                                tkm_error *error) {
    tkm_words words;
    TKM_TRY(tkm_pre_tokenize(self->plan->pipeline.pre_tokenizer, (tkm_aligned_text){text}, at_start,
                             &self->split_scratch, &words, error));
    for (size_t i = 0; i < words.count;) {
        self->part_text.size = self->part_ends.size = 0;
        for (; i < words.count && self->part_text.size < 4 * TKM_KIB; i++)
            TKM_TRY(add_part(self, tkm_words_at(&words, i).text, error));
        TKM_TRY(look_up_parts(self, ids, NULL, error));
    }
    return TKM_OK;
}

void tkm_choose_resolvers(tkm_fast_state *self) {
    bool is_general = self->plan->piece_kind == TKM_PIECE_GENERAL;
    /* A part that merges as a piece of the same bytes would, shares that piece's entry. */
    bool parts_differ = is_general || self->model->spec->ignore_merges || self->plan->early_merges;
    self->pieces = (tkm_cache_client){TKM_STAGE_PIECE,
                                      is_general ? pre_tokenize_pieces : tkm_merge_pieces, self};
    self->parts = (tkm_cache_client){
        parts_differ ? TKM_STAGE_PART : TKM_STAGE_PIECE,
        self->model->spec->kind == TKM_MODEL_BPE ? tkm_merge_parts : encode_words, self};
}
