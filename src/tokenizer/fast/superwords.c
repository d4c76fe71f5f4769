/* BPE for pieces that hold several words, as SuperBPE's do. Such pieces hardly ever repeat, but
 * their words do. Merges are made best first, so all that rank before the first merge across a
 * space stay inside words: each word takes those through the cache, and the piece then takes the
 * rest. */
#include <stdlib.h>

#include "tokenizer/fast/resolve.h"
#include "tokenizer/model/kinds.h"
#include "tokenizer/split/byte_alphabet.h"

/* A word ends between such a byte and a space. The byte-level alphabet spells these as they are. */
static bool is_visible_ascii(char byte) {
    return (uint8_t)(byte - '!') <= '~' - '!';
}

tkm_status tkm_plan_superwords(tkm_fast_plan *plan, tkm_error *error) {
    const tkm_model *model = plan->pipeline.model;
    tkm_model *early = plan->early_merges = malloc(sizeof *early);
    if (!early) return tkm_fail_memory(error);
    *early = *model;
    for (size_t i = 0; i < model->spec->merges.size; i++) {
        tkm_merge merge = model->spec->merges.data[i];
        tkm_bytes right = tkm_vocab_spelling(&model->spec->vocab, merge.right);
        if (right.size == 0 || tkm_utf8_at(right.data, 0) != tkm_byte_to_character(' ')) continue;
        tkm_bytes left = tkm_vocab_spelling(&model->spec->vocab, merge.left);
        if (left.size == 0 || !is_visible_ascii(left.data[left.size - 1])) continue;
        uint32_t rank = tkm_pairs_rank(&model->pairs, merge.left, merge.right);
        early->pairs.rank_limit = TKM_MIN(early->pairs.rank_limit, rank);
    }
    return TKM_OK;
}

static size_t split_at_spaces(tkm_bytes piece, size_t base, uint32_t *restrict ends) {
    size_t count = 0;
    for (size_t at = 1; at < piece.size; at++) {
        ends[count] = (uint32_t)(base + at);
        count += (piece.data[at] == ' ') & is_visible_ascii(piece.data[at - 1]);
    }
    ends[count++] = (uint32_t)(base + piece.size);
    return count;
}

tkm_status tkm_divide_into_words(tkm_fast_state *self, tkm_miss *miss, tkm_error *error) {
    tkm_bytes piece = miss->word;
    tkm_ids *ends = &self->part_ends;
    size_t base = self->part_text.size;
    if (base + piece.size > UINT32_MAX) return tkm_fail_long_word(error);
    TKM_TRY(TKM_RESERVE(ends, piece.size, error));
    for (size_t at = 0, end; at < piece.size; at = end) {
        /* The words before one with other characters are split at spaces, and that one at
         * junctions. */
        size_t wide = at + tkm_ascii_prefix(tkm_bytes_slice(piece, at, piece.size)), begin = wide;
        while (wide < piece.size && begin > at &&
               !(piece.data[begin] == ' ' && is_visible_ascii(piece.data[begin - 1])))
            begin--;
        for (end = wide; end < piece.size; end++)
            if (piece.data[end] == ' ' && is_visible_ascii(piece.data[end - 1])) break;
        if (begin > at)
            ends->size += split_at_spaces(tkm_bytes_slice(piece, at, begin), base + at,
                                          ends->data + ends->size);
        if (begin < end)
            ends->size +=
                tkm_junctions_split(self->plan->junctions, tkm_bytes_slice(piece, begin, end),
                                    base + begin, ends->data + ends->size);
    }
    *miss = (tkm_miss){piece, ends->size - 1, TKM_AWAITS_PARTS};
    return tkm_buffer_append(&self->part_text, piece.data, piece.size, error);
}

tkm_status tkm_merge_across_words(tkm_fast_state *self, tkm_miss *misses, size_t count,
                                  tkm_ids *found, tkm_error *error) {
    if (self->plan->early_merges->pairs.rank_limit == TKM_NO_RANK) return TKM_OK;
    for (size_t first = 0; first < count; first += TKM_GROUP) {
        tkm_miss *group = misses + first;
        tkm_merge_job jobs[TKM_GROUP];
        size_t size = TKM_MIN(count - first, (size_t)TKM_GROUP);
        for (size_t i = 0; i < size; i++)
            jobs[i] = (tkm_merge_job){found->data + group[i].begin, group[i].end - group[i].begin};
        TKM_TRY(tkm_bpe_merge(self->model, &self->model_scratch, jobs, size, error));
        for (size_t i = 0; i < size; i++) group[i].end = group[i].begin + jobs[i].count;
    }
    return TKM_OK;
}
