/* Walks along a text and its ids together. */
#include "tokenizer/fast/locator.h"
#include "tokenizer/model/kinds.h"
#include "unicode/classes.h"
#include "unicode/utf8.h"

/* A token that is only a prefixed space or mark has the place of the character after it. */
TKM_ALWAYS_INLINE tkm_origin origin_of(size_t begin, size_t end, int32_t word) {
    return (tkm_origin){(uint32_t)begin, (uint32_t)TKM_MAX(end, begin + 1), word};
}

static bool is_visible_ascii(char byte) {
    return (uint8_t)(byte - '!') <= '~' - '!';
}

static size_t skip_whitespace(tkm_bytes text, size_t at) {
    for (size_t next = at; at < text.size && tkm_is_whitespace(tkm_utf8_next(text.data, &next));)
        at = next;
    return at;
}

void tkm_locate_scratch_free(tkm_locate_scratch *scratch) {
    tkm_buffer_free(&scratch->prefixed);
    tkm_ids_free(&scratch->word_ends);
    tkm_pre_tokenizer_scratch_free(&scratch->splitting);
}

/* Lists the ends of the words that the steps after ByteLevel make of `pieces`. */
static tkm_status divide_pieces(const tkm_fast_plan *plan, tkm_bytes text, const uint32_t *pieces,
                                size_t count, tkm_locate_scratch *scratch, tkm_error *error) {
    scratch->word_ends.size = 0;
    for (uint32_t i = 0, at = 0; i < count; at = pieces[i++]) {
        tkm_words words;
        TKM_TRY(tkm_split_odd_piece(plan, tkm_bytes_slice(text, at, pieces[i]), &scratch->splitting,
                                    &words, error));
        for (size_t k = 0; k + 1 < words.count; k++) {
            at += (uint32_t)tkm_utf8_count(tkm_words_at(&words, k).text);
            TKM_TRY(TKM_PUSH(&scratch->word_ends, error, at));
        }
        TKM_TRY(TKM_PUSH(&scratch->word_ends, error, pieces[i]));
    }
    return TKM_OK;
}

/* The splitter's pieces are the words. `text` has the prefixed space, if there is one. */
static tkm_status number_words(const tkm_locator *self, tkm_located_text *located, tkm_bytes text,
                               tkm_error *error) {
    const tkm_splitter *splitter = self->plan->splitter;
    uint32_t pieces[TKM_BATCH_ROOM];
    for (size_t i = 0; text.size > 0;) {
        const uint32_t *ends = pieces;
        size_t count = splitter->split(splitter, text, pieces), word = 0;
        if (self->plan->odd.has_later_steps) {
            TKM_TRY(divide_pieces(self->plan, text, pieces, count, located->scratch, error));
            ends = located->scratch->word_ends.data;
            count = located->scratch->word_ends.size;
        }
        for (uint32_t at = 0; word < count; i++) {
            located->origins[i].word = located->word + (int32_t)word;
            at += self->shapes[located->ids[i]].size;
            word += at == ends[word];
        }
        located->word += (int32_t)count;
        text = tkm_bytes_slice(text, ends[count - 1], text.size);
    }
    return TKM_OK;
}

static tkm_status locate_bytes(const tkm_locator *self, tkm_located_text *located, bool *is_done,
                               tkm_error *error) {
    tkm_bytes text = located->text;
    bool is_prefixed = self->plan->prefix == TKM_ADD_SPACE_ALWAYS && text.data[0] != ' ';
    const uint32_t *ids = located->ids;
    tkm_origin *restrict origins = located->origins;
    size_t at = self->shapes[ids[0]].size - (size_t)is_prefixed;
    origins[0] = origin_of(0, at, 0);
    for (size_t i = 1, count = located->count; i < count; i++) {
        origins[i].begin = (uint32_t)at;
        origins[i].end = (uint32_t)(at += self->shapes[ids[i]].size);
    }
    /* A byte that the vocabulary lacks leaves a shortfall. */
    *is_done = at == text.size;
    if (!*is_done || !located->wants_words) return TKM_OK;
    if (is_prefixed) {
        tkm_buffer *prefixed = &located->scratch->prefixed;
        prefixed->size = 0;
        TKM_TRY(tkm_buffer_append(prefixed, " ", 1, error));
        TKM_TRY(tkm_buffer_append(prefixed, text.data, text.size, error));
        text = tkm_buffer_bytes(prefixed);
    }
    return number_words(self, located, text, error);
}

/* BERT's unknown token is a whole word: one punctuation mark, or what lies before the next. */
static size_t end_of_bert_word(tkm_bytes text, size_t at) {
    if (tkm_has_trait(tkm_utf8_next(text.data, &at), TKM_TRAIT_PUNCTUATION)) return at;
    for (size_t next = at; at < text.size; at = next) {
        unsigned traits = tkm_traits_of(tkm_utf8_next(text.data, &next));
        if (traits & (TKM_TRAIT_PUNCTUATION | TKM_TRAIT_WHITESPACE)) break;
    }
    return at;
}

TKM_ALWAYS_INLINE void locate_words(const tkm_locator *self, tkm_cover cover,
                                    tkm_located_text *located) {
    tkm_bytes text = located->text;
    tkm_origin *restrict origins = located->origins;
    int32_t word = located->word - 1;
    bool ended_word = true;
    for (size_t i = 0, at = 0; i < located->count; i++) {
        tkm_token_shape shape = self->shapes[located->ids[i]];
        bool has_affix = shape.flags & TKM_SHAPE_AFFIX;
        bool starts_word = cover == TKM_COVER_CLIP ? ended_word : !has_affix;
        ended_word = has_affix;
        word += starts_word;
        at += text.data[at] == ' ';
        if (TKM_UNLIKELY(!is_visible_ascii(text.data[at])) && starts_word)
            at = skip_whitespace(text, at);
        size_t begin = at;
        at = TKM_UNLIKELY(shape.flags & TKM_SHAPE_UNKNOWN) ? end_of_bert_word(text, at)
                                                           : at + shape.size;
        origins[i] = (tkm_origin){(uint32_t)begin, (uint32_t)at, word};
    }
    located->word = word + 1;
}

static bool is_mark(const tkm_locator *self, uint32_t character) {
    return character == TKM_SPACE_MARK_CODE ||
           (self->drops_whitespace ? tkm_is_whitespace(character) : character == ' ');
}

/* The end of a token whose marks may each stand for a space, for a mark, or for nothing. */
static size_t end_of_spelling(const tkm_locator *self, tkm_bytes text, size_t at, uint32_t id) {
    tkm_bytes spelling = tkm_vocab_spelling(&self->plan->pipeline.model_spec->vocab, id);
    for (size_t read = 0; read < spelling.size;) {
        bool may_be_added = tkm_utf8_next(spelling.data, &read) == TKM_SPACE_MARK_CODE;
        if (!may_be_added || is_mark(self, tkm_utf8_at(text.data, at)))
            at += tkm_utf8_size(text.data[at]);
    }
    return at;
}

/* Unigram's unknown token covers characters that are no tokens themselves, up to the word's end or
 * to the next token's first character. 0 if that character is no token either. */
static size_t end_of_unknown(const tkm_locator *self, const tkm_located_text *located, size_t index,
                             size_t at) {
    const tkm_vocab *vocab = &self->plan->pipeline.model_spec->vocab;
    tkm_bytes text = located->text, own = tkm_vocab_spelling(vocab, located->ids[index]);
    uint32_t stop = TKM_SPACE_MARK_CODE;
    if (index + 1 < located->count &&
        !(self->shapes[located->ids[index + 1]].flags & TKM_SHAPE_AFFIX)) {
        tkm_bytes next = tkm_vocab_spelling(vocab, located->ids[index + 1]);
        if (next.size == 0) return 0;
        next.size = tkm_utf8_size(next.data[0]);
        if (tkm_vocab_find(vocab, next) == TKM_NO_ID) return 0;
        stop = tkm_utf8_at(next.data, 0);
    }
    for (size_t next = at; at < text.size; at = next) {
        /* The token also covers its own spelling, whose characters may well be tokens. */
        if (own.size > 0 && text.data[at] == own.data[0] &&
            tkm_bytes_starts_with(tkm_bytes_slice(text, at, text.size), own))
            return 0;
        uint32_t character = tkm_utf8_next(text.data, &next);
        if (character == stop || is_mark(self, character)) break;
    }
    return at;
}

static bool locate_marked(const tkm_locator *self, tkm_located_text *located) {
    tkm_bytes text = located->text;
    tkm_origin *restrict origins = located->origins;
    const bool drops = self->drops_whitespace, counts_words = self->marks_start_words;
    int32_t word = located->word;
    for (size_t i = 0, at = 0; i < located->count; i++) {
        tkm_token_shape shape = self->shapes[located->ids[i]];
        bool has_mark = shape.flags & TKM_SHAPE_AFFIX;
        word += has_mark & counts_words & (i > 0);
        /* Nearly always a token's only mark stands for one space before it. */
        bool is_spaced = text.data[at] == ' ';
        if (drops) is_spaced &= is_visible_ascii(text.data[TKM_MIN(at + 1, text.size - 1)]);
        size_t begin = at + (has_mark & drops);
        if (TKM_LIKELY((shape.flags <= TKM_SHAPE_AFFIX) & (!has_mark | is_spaced))) {
            at += shape.size;
        } else if (shape.flags & TKM_SHAPE_UNKNOWN) {
            at = end_of_unknown(self, located, i, at);
            if (at == 0) return false;
        } else {
            begin = drops ? skip_whitespace(text, at) : at;
            at = end_of_spelling(self, text, begin, located->ids[i]);
        }
        origins[i] = origin_of(begin, at, word);
    }
    located->word = word + 1;
    return true;
}

tkm_status tkm_locate(const tkm_locator *self, tkm_located_text *located, bool *is_done,
                      tkm_error *error) {
    /* Only a pipeline that drops white space finds no word in a text. */
    *is_done = self->cover != TKM_COVER_BYTES;
    if (located->count == 0) return TKM_OK;
    switch (self->cover) {
    case TKM_COVER_BYTES: return locate_bytes(self, located, is_done, error);
    case TKM_COVER_BERT: locate_words(self, TKM_COVER_BERT, located); break;
    case TKM_COVER_CLIP: locate_words(self, TKM_COVER_CLIP, located); break;
    default: *is_done = locate_marked(self, located);
    }
    return TKM_OK;
}
