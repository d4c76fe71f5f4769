/* The misses of BPE, merged many at a time. */
#include "tokenizer/fast/resolve.h"
#include "tokenizer/model/kinds.h"
#include "tokenizer/split/byte_alphabet.h"

#define AWAITS_MERGING (TKM_AWAITS_PARTS - 1)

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

/* Writes each byte's symbol, which is right if the word is ASCII. Returns whether it is. */
static bool write_ascii_symbols(const tkm_fast_plan *plan, tkm_bytes word, uint32_t *restrict out) {
    if ((uint8_t)word.data[word.size - 1] >= 0x80) return false;
    unsigned bits = 0;
    for (size_t i = 0; i < word.size; i++) {
        bits |= (uint8_t)word.data[i];
        out[i] = plan->byte_ids[(uint8_t)word.data[i]];
    }
    return bits < 0x80;
}

/* Appends the word's symbols, and describes them in all of `job` but its `ids`. */
static tkm_status append_symbols(tkm_fast_state *self, tkm_bytes word, tkm_ids *ids,
                                 tkm_merge_job *job, tkm_error *error) {
    const tkm_fast_plan *plan = self->plan;
    size_t begin = ids->size;
    *job = (tkm_merge_job){0};
    TKM_TRY(TKM_RESERVE(ids, word.size, error));
    uint32_t *out = ids->data + begin;
    if (plan->piece_kind == TKM_PIECE_GENERAL) {
        TKM_TRY(tkm_bpe_symbols(self->model, word, &self->model_scratch, ids, NULL, error));
    } else if (plan->piece_kind == TKM_PIECE_CLIP) {
        ids->size += tkm_write_clip_symbols(plan, word, out);
    } else if (word.size > 0 && write_ascii_symbols(plan, word, out)) {
        ids->size += word.size;
        *job = (tkm_merge_job){.ascii_ranks = &plan->symbols->ascii_ranks, .ascii = word.data};
    } else if (plan->piece_kind == TKM_PIECE_BYTE_LEVEL) {
        ids->size += tkm_write_byte_level_symbols(plan->symbols, word, out);
    } else {
        ids->size += write_character_ids(self, word, out);
    }
    job->count = ids->size - begin;
    return TKM_OK;
}

static tkm_status merge_group(tkm_fast_state *self, tkm_miss **group, size_t count, tkm_ids *found,
                              tkm_error *error) {
    tkm_merge_job jobs[TKM_GROUP];
    for (size_t i = 0; i < count; i++) {
        group[i]->begin = found->size;
        TKM_TRY(append_symbols(self, group[i]->word, found, &jobs[i], error));
    }
    for (size_t i = 0; i < count; i++) jobs[i].ids = found->data + group[i]->begin;
    const tkm_model *model = self->plan->early_merges ? self->plan->early_merges : self->model;
    TKM_TRY(tkm_bpe_merge(model, &self->model_scratch, jobs, count, error));
    for (size_t i = 0; i < count; i++) group[i]->end = group[i]->begin + jobs[i].count;
    return TKM_OK;
}

static tkm_status merge_awaiting(tkm_fast_state *self, tkm_miss *misses, size_t count,
                                 tkm_ids *found, tkm_error *error) {
    for (size_t i = 0; i < count;) {
        tkm_miss *group[TKM_GROUP];
        size_t size = 0;
        for (; i < count && size < TKM_GROUP; i++) {
            group[size] = &misses[i];
            size += misses[i].end == AWAITS_MERGING;
        }
        TKM_TRY(merge_group(self, group, size, found, error));
    }
    return TKM_OK;
}

tkm_status tkm_merge_parts(void *context, tkm_miss *misses, size_t count, tkm_ids *found,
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
    tkm_bytes spellings[TKM_GROUP] = {{0}};
    for (size_t i = 0; i < count; i++) {
        tkm_bytes start = {misses[i].word.data, TKM_MIN(misses[i].word.size, vocab->longest + 1)};
        spellings[i] = (tkm_bytes){room->data + room->size,
                                   tkm_byte_alphabet_spell(start, room->data + room->size)};
        room->size += spellings[i].size;
    }
    uint32_t ids[TKM_GROUP];
    tkm_vocab_find_many(vocab, spellings, count, ids);
    for (size_t i = 0; i < count; i++) {
        if (ids[i] == TKM_NO_ID || misses[i].end != AWAITS_MERGING) continue;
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
    *miss = (tkm_miss){piece, ends->size - 1, TKM_AWAITS_PARTS};
    return tkm_buffer_append(&self->part_text, piece.data, piece.size, error);
}

static tkm_status divide_into_clip_words(tkm_fast_state *self, tkm_miss *miss, tkm_error *error) {
    size_t parts_before = self->part_ends.size, text_before = self->part_text.size;
    TKM_TRY(tkm_divide_clip_piece(self, miss->word, error));
    size_t count = self->part_ends.size - parts_before;
    size_t dropped = miss->word.size - (self->part_text.size - text_before);
    if (count == 1 && dropped == (miss->word.data[0] == ' ')) {
        self->part_ends.size = parts_before;
        self->part_text.size = text_before;
    } else {
        *miss = count ? (tkm_miss){miss->word, self->part_ends.size - 1, TKM_AWAITS_PARTS}
                      : (tkm_miss){miss->word, 0, 0};
    }
    return TKM_OK;
}

tkm_status tkm_merge_pieces(void *context, tkm_miss *misses, size_t count, tkm_ids *found,
                            tkm_error *error) {
    tkm_fast_state *self = context;
    self->part_text.size = self->part_ends.size = 0;
    for (size_t i = 0; i < count; i++) {
        if (misses[i].word.size > TKM_MAX_WORD_SIZE) return tkm_fail_long_word(error);
        misses[i].end = AWAITS_MERGING;
        if (tkm_plan_has_odd_bytes(self->plan))
            TKM_TRY(tkm_encode_if_odd(self, &misses[i], found, error));
    }
    for (size_t i = 0; self->model->spec->ignore_merges && i < count; i += TKM_GROUP)
        TKM_TRY(find_whole_pieces(self, misses + i, TKM_MIN(count - i, (size_t)TKM_GROUP), found,
                                  error));
    for (size_t i = 0; i < count; i++) {
        if (misses[i].end != AWAITS_MERGING) continue;
        TKM_TRY(self->plan->piece_kind == TKM_PIECE_CLIP
                    ? divide_into_clip_words(self, &misses[i], error)
                : self->plan->early_merges ? tkm_divide_into_words(self, &misses[i], error)
                                           : divide_at_junctions(self, &misses[i], error));
    }
    TKM_TRY(merge_awaiting(self, misses, count, found, error));
    TKM_TRY(tkm_finish_divided(self, misses, count, found, error));
    return self->plan->early_merges ? tkm_merge_across_words(self, misses, count, found, error)
                                    : TKM_OK;
}
