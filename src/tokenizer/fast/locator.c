/* Proves how a pipeline's tokens cover its text, and measures each token. */
#include "tokenizer/fast/locator.h"

#include <stdlib.h>

#include "tokenizer/model/kinds.h"
#include "tokenizer/split/byte_alphabet.h"

#define MARK "▁"
#define BERT_PREFIX "##"
#define CLIP_SUFFIX "</w>"

static bool is_space(uint32_t character) {
    return character == tkm_byte_to_character(' ') || tkm_is_whitespace(character);
}

tkm_outer_spaces tkm_outer_spaces_of(tkm_bytes spelling) {
    tkm_outer_spaces spaces = {0};
    for (size_t at = 0; at < spelling.size && is_space(tkm_utf8_next(spelling.data, &at));)
        spaces.leading++;
    for (size_t at = spelling.size; at > 0 && is_space(tkm_utf8_previous(spelling.data, &at));)
        spaces.trailing++;
    return spaces;
}

/* A merge could spell "<0x41>" out of its six characters. */
static bool merges_make_byte_tokens(const tkm_model *model) {
    for (size_t i = 0; i < model->spec->merges.size; i++) {
        uint32_t id = model->spec->merges.data[i].merged;
        tkm_bytes spelling = tkm_vocab_spelling(&model->spec->vocab, id);
        if (spelling.size == strlen("<0x41>") &&
            tkm_bytes_starts_with(spelling, tkm_bytes_of("<0x")))
            return true;
    }
    return false;
}

/* BERT's words hold no punctuation, so none can spell a token such as "[UNK]" or "##s". */
static bool is_bert(const tkm_fast_plan *plan) {
    const tkm_model *model = plan->pipeline.model;
    tkm_stages splits = tkm_stages_of(plan->pipeline.pre_tokenizer_json, "pretokenizers");
    tkm_bytes unknown = tkm_vocab_spelling(&model->spec->vocab, model->unk_id);
    return model->spec->kind == TKM_MODEL_WORDPIECE && splits.count == 1 &&
           tkm_stage_is(splits.at[0], "BertPreTokenizer") &&
           tkm_bytes_is(model->prefix, BERT_PREFIX) && unknown.size > 1 &&
           (unknown.data[0] == '[' || unknown.data[0] == '<');
}

/* Unigram after a Metaspace that splits at its marks. */
static bool is_marked_unigram(const tkm_fast_plan *plan, const tkm_split_steps *steps) {
    const tkm_model_spec *spec = plan->pipeline.model_spec;
    return plan->marks_words && steps->data[steps->size - 1].kind == TKM_SPLIT_CHARACTER &&
           spec->kind == TKM_MODEL_UNIGRAM && !spec->byte_fallback &&
           tkm_vocab_find(&spec->vocab, tkm_bytes_of(MARK)) != TKM_NO_ID &&
           tkm_vocab_find(&spec->vocab, tkm_bytes_of(MARK)) != spec->unk_id;
}

static void choose_cover(tkm_locator *self) {
    const tkm_fast_plan *plan = self->plan;
    const tkm_model *model = plan->pipeline.model;
    const tkm_split_steps *steps = tkm_pre_tokenizer_steps(plan->pipeline.pre_tokenizer);
    if (model->spec->vocab.longest > UINT16_MAX || !tkm_plan_has_distinct_tokens(plan)) return;
    self->gives_words = true;
    if (plan->piece_kind == TKM_PIECE_BYTE_LEVEL || plan->piece_kind == TKM_PIECE_BYTES) {
        /* A token in place of a byte that the vocabulary lacks does not cover what it spells. */
        bool replaces = plan->odd.lacks_bytes && model->spec->byte_fallback;
        if (!replaces) self->cover = TKM_COVER_BYTES;
        self->gives_words = plan->piece_kind == TKM_PIECE_BYTE_LEVEL;
    } else if (plan->piece_kind == TKM_PIECE_SENTENCE) {
        if (!merges_make_byte_tokens(model)) self->cover = TKM_COVER_MARKED;
    } else if (plan->piece_kind == TKM_PIECE_CLIP) {
        if (tkm_bytes_is(model->suffix, CLIP_SUFFIX)) self->cover = TKM_COVER_CLIP;
    } else if (plan->splitter && is_bert(plan)) {
        self->cover = TKM_COVER_BERT;
    } else if (is_marked_unigram(plan, steps)) {
        self->cover = TKM_COVER_MARKED;
        self->marks_start_words = true;
        self->drops_whitespace = steps->data[0].behavior == TKM_REMOVED;
    }
}

static tkm_token_shape marked_shape(tkm_bytes spelling) {
    tkm_token_shape shape = {(uint16_t)spelling.size};
    for (size_t begin = 0, end = 0; end < spelling.size; begin = end) {
        if (tkm_utf8_next(spelling.data, &end) != TKM_SPACE_MARK_CODE) continue;
        shape.size -= (uint16_t)(strlen(MARK) - 1);
        shape.flags |= begin == 0 ? TKM_SHAPE_AFFIX : TKM_SHAPE_INNER_MARK;
    }
    return shape;
}

static tkm_token_shape shape_of(tkm_cover cover, tkm_bytes spelling) {
    if (cover == TKM_COVER_MARKED) return marked_shape(spelling);
    size_t affix = 0;
    if (cover == TKM_COVER_BERT && tkm_bytes_starts_with(spelling, tkm_bytes_of(BERT_PREFIX)))
        affix = strlen(BERT_PREFIX);
    if (cover == TKM_COVER_CLIP && spelling.size > strlen(CLIP_SUFFIX) &&
        tkm_bytes_is(tkm_bytes_slice(spelling, spelling.size - strlen(CLIP_SUFFIX), spelling.size),
                     CLIP_SUFFIX))
        affix = strlen(CLIP_SUFFIX);
    size_t size = cover == TKM_COVER_BERT ? spelling.size : tkm_utf8_count(spelling);
    return (tkm_token_shape){(uint16_t)(size - affix), affix > 0 ? TKM_SHAPE_AFFIX : 0};
}

tkm_status tkm_locator_create(const tkm_fast_plan *plan, bool trims, tkm_locator **out,
                              tkm_error *error) {
    const tkm_model *model = plan->pipeline.model;
    const tkm_vocab *vocab = &model->spec->vocab;
    size_t ids = vocab->entry_of_id.size;
    tkm_locator *self = *out = calloc(
        1, sizeof *self + ids * (sizeof(tkm_token_shape) + (trims ? sizeof(tkm_outer_spaces) : 0)));
    if (!self) return tkm_fail_memory(error);
    self->plan = plan;
    choose_cover(self);
    /* Unigram's unknown token is trimmed as the text that it stands for. */
    if (trims && self->marks_start_words) self->cover = TKM_COVER_UNKNOWN;
    if (self->cover == TKM_COVER_UNKNOWN) return TKM_OK;

    tkm_outer_spaces *spaces = trims ? (tkm_outer_spaces *)(void *)(self->shapes + ids) : NULL;
    self->spaces = spaces;
    for (size_t i = 0; i < vocab->entries.size; i++) {
        tkm_bytes spelling = tkm_vocab_entry_spelling(vocab, i);
        self->shapes[vocab->entries.data[i].id] = shape_of(self->cover, spelling);
        if (spaces) spaces[vocab->entries.data[i].id] = tkm_outer_spaces_of(spelling);
    }
    for (size_t byte = 0; plan->piece_kind == TKM_PIECE_SENTENCE && byte < 256; byte++)
        if (model->fallback_ids[byte] < ids) self->shapes[model->fallback_ids[byte]].size = 1;
    if ((plan->piece_kind == TKM_PIECE_GENERAL || plan->odd.lacks_bytes) && model->unk_id < ids)
        self->shapes[model->unk_id] = (tkm_token_shape){0, TKM_SHAPE_UNKNOWN};
    return TKM_OK;
}

bool tkm_locator_serves(const tkm_locator *self, bool wants_words) {
    return self->cover != TKM_COVER_UNKNOWN && (self->gives_words || !wants_words);
}

const tkm_outer_spaces *tkm_locator_spaces(const tkm_locator *self) {
    return self->spaces;
}
