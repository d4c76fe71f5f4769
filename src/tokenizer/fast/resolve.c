/* Works out the pieces that the cache lacks. Scripts without spaces give long pieces that never
 * repeat, so a piece is first divided into parts, which do, and those are looked up in turn. */
#include "tokenizer/fast/state.h"
#include "tokenizer/model/kinds.h"
#include "tokenizer/split/byte_alphabet.h"

enum { GROUP = 64 };

/* While pieces are being divided, a miss whose `end` is this waits for its parts. `begin` is then
 * the index of its last part. */
#define AWAITS_PARTS SIZE_MAX
#define AWAITS_MERGING (SIZE_MAX - 1)

static tkm_status look_up_parts(tkm_fast_state *self, tkm_ids *ids, size_t *id_ends,
                                tkm_error *error) {
    tkm_word_list parts = {tkm_buffer_bytes(&self->part_text), self->part_ends.data,
                           self->part_ends.size};
    return tkm_cache_encode(&self->cache, &self->parts, parts, ids, id_ends, error);
}

static tkm_status finish_divided(tkm_fast_state *self, tkm_miss *misses, size_t count,
                                 tkm_ids *found, tkm_error *error) {
    if (self->part_ends.size == 0) return TKM_OK;
    size_t begin = found->size;
    TKM_TRY(TKM_RESERVE(&self->part_id_ends, self->part_ends.size, error));
    TKM_TRY(look_up_parts(self, found, self->part_id_ends.data, error));
    for (tkm_miss *miss = misses; miss < misses + count; miss++) {
        if (miss->end != AWAITS_PARTS) continue;
        *miss = (tkm_miss){miss->word, begin, self->part_id_ends.data[miss->begin]};
        begin = miss->end;
    }
    return TKM_OK;
}

static size_t write_character_ids(const tkm_fast_state *self, tkm_bytes text, uint32_t *out) {
    size_t count = 0;
    for (size_t begin = 0, end = 0; begin < text.size; begin = end) {
        uint32_t character = tkm_utf8_next(text.data, &end);
        uint32_t id = character < 0x80 ? self->plan->byte_ids[character]
                                       : tkm_bpe_character_id(self->model, character,
                                                              tkm_bytes_slice(text, begin, end));
        if (id != TKM_NO_ID) out[count++] = id;
        for (; id == TKM_NO_ID && begin < end; begin++)
            out[count++] = self->model->fallback_ids[(uint8_t)text.data[begin]];
    }
    return count;
}

static tkm_status append_symbols(tkm_fast_state *self, tkm_bytes word, tkm_ids *ids,
                                 tkm_error *error) {
    tkm_piece_kind kind = self->plan->piece_kind;
    if (kind == TKM_PIECE_GENERAL)
        return tkm_bpe_symbols(self->model, word, &self->model_scratch, ids, NULL, error);
    TKM_TRY(TKM_RESERVE(ids, word.size, error));
    ids->size += kind == TKM_PIECE_BYTE_LEVEL
                     ? tkm_write_byte_ids(self->plan, word, ids->data + ids->size)
                     : write_character_ids(self, word, ids->data + ids->size);
    return TKM_OK;
}

static tkm_status merge_group(tkm_fast_state *self, tkm_miss **group, size_t count, tkm_ids *found,
                              tkm_error *error) {
    tkm_merge_job jobs[GROUP];
    for (size_t i = 0; i < count; i++) {
        group[i]->begin = found->size;
        TKM_TRY(append_symbols(self, group[i]->word, found, error));
        jobs[i] = (tkm_merge_job){.count = found->size - group[i]->begin};
    }
    for (size_t i = 0; i < count; i++) jobs[i].ids = found->data + group[i]->begin;
    TKM_TRY(tkm_bpe_merge(self->model, &self->model_scratch, jobs, count, error));
    for (size_t i = 0; i < count; i++) group[i]->end = group[i]->begin + jobs[i].count;
    return TKM_OK;
}

static tkm_status merge_awaiting(tkm_fast_state *self, tkm_miss *misses, size_t count,
                                 tkm_ids *found, tkm_error *error) {
    for (size_t i = 0; i < count;) {
        tkm_miss *group[GROUP];
        size_t size = 0;
        for (; i < count && size < GROUP; i++) {
            group[size] = &misses[i];
            size += misses[i].end == AWAITS_MERGING;
        }
        TKM_TRY(merge_group(self, group, size, found, error));
    }
    return TKM_OK;
}

static tkm_status merge_parts(void *context, tkm_miss *misses, size_t count, tkm_ids *found,
                              tkm_error *error) {
    for (size_t i = 0; i < count; i++) misses[i].end = AWAITS_MERGING;
    return merge_awaiting(context, misses, count, found, error);
}

/* With ignore_merges, a piece that is a token is that token, whatever the merges would give. */
static tkm_status find_whole_pieces(tkm_fast_state *self, tkm_miss *misses, size_t count,
                                    tkm_ids *found, tkm_error *error) {
    const tkm_vocab *vocab = &self->model->spec->vocab;
    tkm_buffer *room = &self->model_scratch.spelling;
    room->size = 0;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += TKM_MIN(misses[i].word.size, vocab->longest + 1);
    TKM_TRY(TKM_RESERVE(room, 2 * size, error));
    tkm_bytes spellings[GROUP] = {{0}};
    for (size_t i = 0; i < count; i++) {
        tkm_bytes start = {misses[i].word.data, TKM_MIN(misses[i].word.size, vocab->longest + 1)};
        spellings[i] = (tkm_bytes){room->data + room->size,
                                   tkm_byte_alphabet_spell(start, room->data + room->size)};
        room->size += spellings[i].size;
    }
    uint32_t ids[GROUP];
    tkm_vocab_find_many(vocab, spellings, count, ids);
    for (size_t i = 0; i < count; i++) {
        if (ids[i] == TKM_NO_ID) continue;
        misses[i] = (tkm_miss){misses[i].word, found->size, found->size + 1};
        TKM_TRY(TKM_PUSH(found, error, ids[i]));
    }
    return TKM_OK;
}

static tkm_status divide_at_junctions(tkm_fast_state *self, tkm_miss *miss, tkm_error *error) {
    tkm_bytes piece = miss->word;
    if (piece.size <= TKM_SHORT_WORD && (uint8_t)piece.data[piece.size - 1] < 0x80) return TKM_OK;
    tkm_ids *ends = &self->part_ends;
    TKM_TRY(TKM_RESERVE(ends, piece.size, error));
    size_t count = tkm_junctions_split(self->plan->junctions, piece, self->part_text.size,
                                       ends->data + ends->size);
    if (count == 1) return TKM_OK;
    ends->size += count;
    *miss = (tkm_miss){piece, ends->size - 1, AWAITS_PARTS};
    return tkm_buffer_append(&self->part_text, piece.data, piece.size, error);
}

static tkm_status merge_pieces(void *context, tkm_miss *misses, size_t count, tkm_ids *found,
                               tkm_error *error) {
    tkm_fast_state *self = context;
    self->part_text.size = self->part_ends.size = 0;
    for (size_t i = 0; i < count; i++) {
        if (misses[i].word.size > TKM_MAX_WORD_SIZE) return tkm_fail_long_word(error);
        misses[i].end = AWAITS_MERGING;
    }
    for (size_t i = 0; self->model->spec->ignore_merges && i < count; i += GROUP)
        TKM_TRY(
            find_whole_pieces(self, misses + i, TKM_MIN(count - i, (size_t)GROUP), found, error));
    for (size_t i = 0; i < count; i++) {
        if (misses[i].end == AWAITS_MERGING) TKM_TRY(divide_at_junctions(self, &misses[i], error));
    }
    TKM_TRY(merge_awaiting(self, misses, count, found, error));
    return finish_divided(self, misses, count, found, error);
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

static tkm_status pre_tokenize_pieces(void *context, tkm_miss *misses, size_t count, tkm_ids *found,
                                      tkm_error *error) {
    tkm_fast_state *self = context;
    self->part_text.size = self->part_ends.size = 0;
    for (tkm_miss *miss = misses; miss < misses + count; miss++) {
        if (miss->word.size > TKM_MAX_WORD_SIZE) return tkm_fail_long_word(error);
        tkm_words words;
        TKM_TRY(tkm_pre_tokenize(self->plan->pipeline.pre_tokenizer, (tkm_aligned_text){miss->word},
                                 false, &self->split_scratch, &words, error));
        /* BPE gains more from merging many words at once than it loses by a second look-up. */
        if (words.count == 0 || (words.count == 1 && self->model->spec->kind != TKM_MODEL_BPE)) {
            TKM_TRY(ask_model(self, words.count ? tkm_words_at(&words, 0).text : (tkm_bytes){0},
                              miss, found, error));
            continue;
        }
        for (size_t i = 0; i < words.count; i++)
            TKM_TRY(add_part(self, tkm_words_at(&words, i).text, error));
        *miss = (tkm_miss){miss->word, self->part_ends.size - 1, AWAITS_PARTS};
    }
    return finish_divided(self, misses, count, found, error);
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
    bool parts_differ = is_general || self->model->spec->ignore_merges;
    self->pieces =
        (tkm_cache_client){TKM_STAGE_PIECE, is_general ? pre_tokenize_pieces : merge_pieces, self};
    self->parts = (tkm_cache_client){
        parts_differ ? TKM_STAGE_PART : TKM_STAGE_PIECE,
        self->model->spec->kind == TKM_MODEL_BPE ? merge_parts : encode_words, self};
}
