/* BPE: a word becomes one symbol for each character, and the symbols are merged. */
#include <stdlib.h>

#include "base/cpu.h"
#include "tokenizer/model/kinds.h"
#include "unicode/utf8.h"

tkm_status tkm_bpe_prepare(tkm_model *model, tkm_error *error) {
    tkm_isa isa;
    TKM_TRY(tkm_isa_select(&isa, error));
    model->merge = tkm_merge_scalar;
#if defined(__x86_64__)
    if (isa >= TKM_ISA_AVX2) model->merge = tkm_merge_avx2;
#endif
    size_t table_size = (UINT16_MAX + 1) * sizeof *model->character_ids;
    model->character_ids = malloc(table_size);
    if (!model->character_ids) return tkm_fail_memory(error);
    memset(model->character_ids, 0xFF, table_size);
    const tkm_vocab *vocab = &model->spec->vocab;
    for (size_t i = 0; i < vocab->entries.size; i++) {
        tkm_bytes token = tkm_vocab_entry_spelling(vocab, i);
        if (token.size > 0 && token.size <= 3 && token.size == tkm_utf8_size(token.data[0]))
            model->character_ids[tkm_utf8_at(token.data, 0)] = vocab->entries.data[i].id;
    }
    return tkm_pairs_build(&model->pairs, model->spec, error);
}

tkm_status tkm_bpe_merge(const tkm_model *model, tkm_model_scratch *scratch, tkm_merge_job *jobs,
                         size_t count, tkm_error *error) {
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) longest = TKM_MAX(longest, jobs[i].count);
    TKM_TRY(TKM_RESERVE(&scratch->work, tkm_merge_work_size(longest) * sizeof(uint32_t), error));
    model->merge(&model->pairs, jobs, count, (uint32_t *)(void *)scratch->work.data);
    return TKM_OK;
}

/* The reference places symbols by adding up their sizes, not by where they came from. The two
 * differ where it drops a character, or puts byte tokens before an unknown one that came first. */
typedef struct symbols {
    const tkm_model *model;
    tkm_ids *ids;
    tkm_token_spans *spans;
    size_t position;
    size_t waiting_unknown; /* Its size in bytes, or 0. */
} symbols;

static tkm_status add_symbol(symbols *self, uint32_t id, size_t size, tkm_error *error) {
    self->position += size;
    return tkm_emit_token(id, self->position - size, self->position, self->ids, self->spans, error);
}

static tkm_status add_waiting_unknown(symbols *self, tkm_error *error) {
    size_t size = self->waiting_unknown;
    self->waiting_unknown = 0;
    return size > 0 ? add_symbol(self, self->model->unk_id, size, error) : TKM_OK;
}

static tkm_status add_missing(symbols *self, tkm_bytes spelling, size_t size, tkm_error *error) {
    const tkm_model *model = self->model;
    if (tkm_model_can_fall_back(model, spelling)) {
        for (size_t i = 0; i < spelling.size; i++)
            TKM_TRY(add_symbol(self, model->fallback_ids[(uint8_t)spelling.data[i]], 1, error));
        return TKM_OK;
    }
    if (!model->spec->unk_token) return TKM_OK;
    TKM_TRY(tkm_model_need_unk(model, spelling, error));
    if (!model->spec->fuse_unk) TKM_TRY(add_waiting_unknown(self, error));
    self->waiting_unknown += size;
    return TKM_OK;
}

static tkm_status add_characters(symbols *self, tkm_bytes word, tkm_buffer *affixed,
                                 tkm_error *error) {
    const tkm_model *model = self->model;
    for (size_t begin = 0, end = 0; begin < word.size; begin = end) {
        uint32_t code_point = tkm_utf8_next(word.data, &end), id;
        tkm_bytes spelling = tkm_bytes_slice(word, begin, end);
        size_t prefix_size = begin > 0 ? model->prefix.size : 0;
        size_t suffix_size = end == word.size ? model->suffix.size : 0;
        if (prefix_size + suffix_size == 0) {
            id = tkm_bpe_character_id(model, code_point, spelling);
        } else {
            affixed->size = 0;
            TKM_TRY(tkm_buffer_append(affixed, model->prefix.data, prefix_size, error));
            TKM_TRY(tkm_buffer_append(affixed, spelling.data, spelling.size, error));
            TKM_TRY(tkm_buffer_append(affixed, model->suffix.data, suffix_size, error));
            spelling = tkm_buffer_bytes(affixed);
            id = tkm_vocab_find(&model->spec->vocab, spelling);
        }
        if (id == TKM_NO_ID) {
            TKM_TRY(add_missing(self, spelling, end - begin, error));
        } else {
            TKM_TRY(add_waiting_unknown(self, error));
            TKM_TRY(add_symbol(self, id, end - begin, error));
        }
    }
    return add_waiting_unknown(self, error);
}

tkm_status tkm_bpe_symbols(const tkm_model *model, tkm_bytes word, tkm_model_scratch *scratch,
                           tkm_ids *ids, tkm_token_spans *spans, tkm_error *error) {
    if (model->spec->ignore_merges) {
        uint32_t id = tkm_vocab_find(&model->spec->vocab, word);
        if (id != TKM_NO_ID) return tkm_emit_token(id, 0, word.size, ids, spans, error);
    }
    symbols self = {model, ids, spans};
    return add_characters(&self, word, &scratch->spelling, error);
}

tkm_status tkm_bpe_encode(const tkm_model *model, tkm_bytes word, tkm_model_scratch *scratch,
                          tkm_ids *ids, tkm_token_spans *spans, tkm_error *error) {
    size_t first = ids->size;
    TKM_TRY(tkm_bpe_symbols(model, word, scratch, ids, spans, error));
    size_t before = ids->size - first;
    if (before < 2) return TKM_OK;
    if (spans) TKM_TRY(TKM_RESERVE(&scratch->firsts, before, error));
    tkm_merge_job job = {ids->data + first, before, spans ? scratch->firsts.data : NULL};
    TKM_TRY(tkm_bpe_merge(model, scratch, &job, 1, error));
    ids->size = first + job.count;
    if (!spans) return TKM_OK;

    size_t after = job.count;
    const uint32_t *firsts = job.firsts;
    tkm_token_span *span = spans->data + spans->size - before;
    for (size_t i = 0; i < after; i++) {
        size_t end = i + 1 < after ? span[firsts[i + 1]].begin : span[before - 1].end;
        span[i] = (tkm_token_span){span[firsts[i]].begin, end};
    }
    spans->size -= before - after;
    return TKM_OK;
}
