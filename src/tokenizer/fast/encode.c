/* Splits text, looks the pieces up, and works out those that the cache lacks. */
#include <stdlib.h>

#include "tokenizer/fast/cache.h"
#include "tokenizer/fast/plan.h"
#include "tokenizer/model/kinds.h"
#include "tokenizer/split/byte_alphabet.h"
#include "tokenizer/split/pre_tokenizer.h"

struct tkm_fast_state {
    const tkm_fast_plan *plan;
    const tkm_model *model;
    tkm_cache cache;
    tkm_cache_client pieces, parts;
    tkm_model_scratch model_scratch;
    tkm_pre_tokenizer_scratch split_scratch;
    tkm_buffer prefixed;
};

static tkm_status append_byte_ids(const tkm_fast_plan *plan, tkm_bytes text, tkm_ids *ids,
                                  tkm_error *error) {
    TKM_TRY(TKM_RESERVE(ids, text.size, error));
    uint32_t *out = ids->data + ids->size;
    for (size_t i = 0; i < text.size; i++) out[i] = plan->byte_ids[(uint8_t)text.data[i]];
    ids->size += text.size;
    return TKM_OK;
}

static tkm_status append_character_ids(const tkm_fast_state *self, tkm_bytes text, tkm_ids *ids,
                                       tkm_error *error) {
    TKM_TRY(TKM_RESERVE(ids, text.size, error));
    uint32_t *out = ids->data + ids->size;
    for (size_t begin = 0, end = 0; begin < text.size; begin = end) {
        uint32_t character = tkm_utf8_next(text.data, &end);
        uint32_t id = character < 0x80 ? self->plan->byte_ids[character]
                                       : tkm_bpe_character_id(self->model, character,
                                                              tkm_bytes_slice(text, begin, end));
        if (id != TKM_NO_ID) *out++ = id;
        for (; id == TKM_NO_ID && begin < end; begin++)
            *out++ = self->model->fallback_ids[(uint8_t)text.data[begin]];
    }
    ids->size = (size_t)(out - ids->data);
    return TKM_OK;
}

static tkm_status merge_part(void *context, tkm_bytes part, tkm_ids *ids, tkm_error *error) {
    tkm_fast_state *self = context;
    size_t first = ids->size;
    TKM_TRY(self->plan->piece_kind == TKM_PIECE_BYTE_LEVEL
                ? append_byte_ids(self->plan, part, ids, error)
                : append_character_ids(self, part, ids, error));
    return tkm_bpe_merge(self->model, &self->model_scratch, ids, first, NULL, error);
}

static tkm_status find_whole_piece(tkm_fast_state *self, tkm_bytes piece, uint32_t *id,
                                   tkm_error *error) {
    const tkm_model_spec *spec = self->model->spec;
    if (!spec->ignore_merges || piece.size > spec->vocab.longest) return TKM_OK;
    tkm_buffer *spelling = &self->model_scratch.spelling;
    spelling->size = 0;
    TKM_TRY(TKM_RESERVE(spelling, 2 * piece.size, error));
    spelling->size = tkm_byte_alphabet_spell(piece, spelling->data);
    *id = tkm_vocab_find(&spec->vocab, tkm_buffer_bytes(spelling));
    return TKM_OK;
}

/* Scripts without spaces give long pieces that never repeat. Their parts do. */
static tkm_status merge_piece(void *context, tkm_bytes piece, tkm_ids *ids, tkm_error *error) {
    tkm_fast_state *self = context;
    if (piece.size > TKM_MAX_WORD_SIZE) return tkm_fail_long_word(error);
    uint32_t id = TKM_NO_ID;
    TKM_TRY(find_whole_piece(self, piece, &id, error));
    if (id != TKM_NO_ID) return TKM_PUSH(ids, error, id);
    bool ends_in_ascii = (uint8_t)piece.data[piece.size - 1] < 0x80;
    if (piece.size <= TKM_SHORT_WORD && ends_in_ascii) return merge_part(self, piece, ids, error);
    uint32_t ends[TKM_BATCH_ROOM];
    for (tkm_bytes rest = piece; rest.size > 0;) {
        size_t count = tkm_junctions_split(self->plan->junctions, rest, ends);
        if (ends[0] == piece.size) return merge_part(self, piece, ids, error);
        TKM_TRY(tkm_cache_encode(&self->cache, &self->parts, rest, ends, count, ids, error));
        rest = tkm_bytes_slice(rest, ends[count - 1], rest.size);
    }
    return TKM_OK;
}

static tkm_status encode_word(void *context, tkm_bytes word, tkm_ids *ids, tkm_error *error) {
    tkm_fast_state *self = context;
    return tkm_model_encode(self->model, word, &self->model_scratch, ids, NULL, error);
}

static tkm_status encode_generally(tkm_fast_state *self, tkm_bytes text, bool at_start,
                                   tkm_ids *ids, tkm_error *error) {
    tkm_words words;
    TKM_TRY(tkm_pre_tokenize(self->plan->pipeline.pre_tokenizer, (tkm_aligned_text){text}, at_start,
                             &self->split_scratch, &words, error));
    for (size_t i = 0; i < words.count; i++) {
        tkm_bytes word = tkm_words_at(&words, i).text;
        /* A piece of one word is cached as a piece already. */
        if ((words.count == 1 && self->plan->splitter) || word.size > TKM_LONGEST_CACHED_WORD) {
            TKM_TRY(encode_word(self, word, ids, error));
            continue;
        }
        uint32_t end = (uint32_t)word.size;
        word.size = words.source.text.size - words.ranges[i].begin;
        TKM_TRY(tkm_cache_encode(&self->cache, &self->parts, word, &end, 1, ids, error));
    }
    return TKM_OK;
}

static tkm_status encode_piece_generally(void *context, tkm_bytes piece, tkm_ids *ids,
                                         tkm_error *error) {
    if (piece.size > TKM_MAX_WORD_SIZE) return tkm_fail_long_word(error);
    return encode_generally(context, piece, false, ids, error);
}

static bool needs_prefix(const tkm_fast_plan *plan, tkm_bytes text, bool at_start) {
    if (plan->prefix == TKM_PREFIX_NEVER || (plan->prefix == TKM_PREFIX_AT_START && !at_start))
        return false;
    uint32_t first = tkm_utf8_at(text.data, 0);
    return first != ' ' && !(first == TKM_SPACE_MARK && plan->marks_spaces);
}

tkm_status tkm_fast_encode(tkm_fast_state *state, tkm_bytes text, bool at_start, tkm_ids *ids,
                           tkm_error *error) {
    const tkm_fast_plan *plan = state->plan;
    if (text.size == 0) return TKM_OK;
    if (plan->piece_kind == TKM_PIECE_BYTES) return append_byte_ids(plan, text, ids, error);
    if (!plan->splitter) return encode_generally(state, text, at_start, ids, error);
    if (needs_prefix(plan, text, at_start)) {
        state->prefixed.size = 0;
        TKM_TRY(tkm_buffer_append(&state->prefixed, " ", 1, error));
        TKM_TRY(tkm_buffer_append(&state->prefixed, text.data, text.size, error));
        text = tkm_buffer_bytes(&state->prefixed);
    }
    uint32_t ends[TKM_BATCH_ROOM];
    while (text.size > 0) {
        size_t count = plan->splitter->split(plan->splitter, text, ends);
        TKM_TRY(tkm_cache_encode(&state->cache, &state->pieces, text, ends, count, ids, error));
        text = tkm_bytes_slice(text, ends[count - 1], text.size);
    }
    return TKM_OK;
}

tkm_status tkm_fast_state_create(const tkm_fast_plan *plan, tkm_fast_state **out,
                                 tkm_error *error) {
    tkm_fast_state *state = *out = calloc(1, sizeof *state);
    if (!state) return tkm_fail_memory(error);
    state->plan = plan;
    state->model = plan->pipeline.model;
    bool is_general = plan->piece_kind == TKM_PIECE_GENERAL;
    /* A part that merges as a piece of the same bytes would, shares that piece's entry. */
    bool parts_differ = is_general || state->model->spec->ignore_merges;
    state->pieces = (tkm_cache_client){TKM_STAGE_PIECE,
                                       is_general ? encode_piece_generally : merge_piece, state};
    state->parts = (tkm_cache_client){parts_differ ? TKM_STAGE_PART : TKM_STAGE_PIECE,
                                      is_general ? encode_word : merge_part, state};
    tkm_status status = tkm_cache_open(&state->cache, error);
    if (status != TKM_OK) {
        tkm_fast_state_free(state);
        *out = NULL;
    }
    return status;
}

void tkm_fast_state_free(tkm_fast_state *state) {
    if (!state) return;
    tkm_cache_close(&state->cache);
    tkm_model_scratch_free(&state->model_scratch);
    tkm_pre_tokenizer_scratch_free(&state->split_scratch);
    tkm_buffer_free(&state->prefixed);
    free(state);
}
