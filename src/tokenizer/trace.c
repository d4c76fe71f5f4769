/* The full path: every stage in its general form, with alignments. It gives offsets and word ids,
 * and is the oracle for the hot path. */
#include "tokenizer/encoder.h"
#include "tokenizer/split/byte_alphabet.h"
#include "unicode/classes.h"

typedef struct tracer {
    tkm_encoder *encoder;
    uint32_t flags;
    tkm_ids *ids;
    tkm_origins *origins;
    size_t stretch_begin; /* Where the alignments count from. */
    int32_t word;
    tkm_error *error;
} tracer;

static bool is_space(uint32_t character) {
    return character == tkm_byte_to_character(' ') || tkm_is_whitespace(character);
}

static void count_spaces(tkm_origin *origin, tkm_bytes spelling) {
    for (size_t at = 0; at < spelling.size && is_space(tkm_utf8_next(spelling.data, &at));)
        origin->leading_spaces++;
    for (size_t at = spelling.size; at > 0 && is_space(tkm_utf8_previous(spelling.data, &at));)
        origin->trailing_spaces++;
}

static tkm_status add_origin(tracer *self, size_t begin, size_t end, tkm_bytes spelling) {
    if (!self->origins) return TKM_OK;
    tkm_origin origin = {.begin = begin, .end = end, .word = self->word};
    if (self->encoder->tokenizer->post_processor.trim_count > 0) count_spaces(&origin, spelling);
    return TKM_PUSH(self->origins, self->error, origin);
}

static tkm_status add_token(tracer *self, uint32_t id, size_t begin, size_t end, tkm_bytes taken) {
    TKM_TRY(TKM_PUSH(self->ids, self->error, id));
    TKM_TRY(add_origin(self, begin, end, taken));
    self->word++;
    return TKM_OK;
}

/* The last two cases are the reference's answers to a span that is empty or leaves the word. */
static tkm_token_span locate(const tracer *self, tkm_aligned_text word, tkm_token_span span) {
    size_t base = self->stretch_begin;
    // NOLINTBEGIN(clang-analyzer-core.NullDereference): all text on this path is aligned.
    if (span.begin < span.end && span.end <= word.text.size)
        return (tkm_token_span){base + word.alignments[span.begin].begin,
                                base + word.alignments[span.end - 1].end};
    if (span.begin != span.end) return span;
    size_t at = base + word.alignments[0].begin + span.begin;
    // NOLINTEND(clang-analyzer-core.NullDereference)
    return (tkm_token_span){at, at};
}

/* Unigram spells an unknown token as the text that it stands for. */
static tkm_bytes spelling_of(const tracer *self, uint32_t id, tkm_bytes word, tkm_token_span span) {
    const tkm_model_spec *model = &self->encoder->tokenizer->blueprint->model;
    if (model->kind == TKM_MODEL_UNIGRAM && id == model->unk_id)
        return tkm_bytes_slice(word, span.begin, span.end);
    return tkm_vocab_spelling(&model->vocab, id);
}

static tkm_status trace_word(tracer *self, tkm_aligned_text word) {
    tkm_encoder *encoder = self->encoder;
    size_t first = self->ids->size;
    encoder->spans.size = 0;
    TKM_TRY(tkm_model_encode(encoder->tokenizer->model, word.text, &encoder->model, self->ids,
                             &encoder->spans, self->error));
    for (size_t i = 0; i < encoder->spans.size; i++) {
        tkm_token_span span = encoder->spans.data[i];
        tkm_token_span place = locate(self, word, span);
        tkm_bytes spelling = spelling_of(self, self->ids->data[first + i], word.text, span);
        TKM_TRY(add_origin(self, place.begin, place.end, spelling));
    }
    self->word++;
    return TKM_OK;
}

static tkm_status trace_words(tracer *self, tkm_aligned_text text) {
    tkm_encoder *encoder = self->encoder;
    bool at_start = self->stretch_begin == 0 && !(self->flags & TKM_ENCODE_CONTINUES);
    tkm_words words;
    TKM_TRY(tkm_pre_tokenize(encoder->tokenizer->pre_tokenizer, text, at_start,
                             &encoder->pre_tokenizer, &words, self->error));
    for (size_t i = 0; i < words.count; i++) TKM_TRY(trace_word(self, tkm_words_at(&words, i)));
    return TKM_OK;
}

/* Traces what lies between two raw added tokens. */
static tkm_status trace_stretch(tracer *self, tkm_bytes raw) {
    tkm_encoder *encoder = self->encoder;
    const tkm_tokenizer *tokenizer = encoder->tokenizer;
    bool after_cut = self->stretch_begin == 0 && self->flags & TKM_ENCODE_CONTINUES;
    tkm_aligned_text text;
    TKM_TRY(tkm_normalize_aligned(tokenizer->normalizer, raw,
                                  after_cut ? TKM_NORMALIZE_AFTER_CUT : TKM_NORMALIZE_WHOLE,
                                  &encoder->normalizer, &text, self->error));
    tkm_added_walk walk =
        tkm_encoder_walk(encoder, &tokenizer->added.normalized, text.text, self->flags);
    walk.base = self->stretch_begin;
    walk.alignments = text.alignments;
    for (tkm_added_step step; tkm_added_next(&walk, &step);) {
        if (step.text_begin < step.text_end)
            TKM_TRY(trace_words(self, tkm_aligned_slice(text, step.text_begin, step.text_end)));
        if (step.id == TKM_NO_ID) continue;
        tkm_token_span place =
            locate(self, text, (tkm_token_span){step.token_begin, step.token_end});
        tkm_bytes taken = tkm_bytes_slice(text.text, step.token_begin, step.token_end);
        TKM_TRY(add_token(self, step.id, place.begin, place.end, taken));
    }
    return TKM_OK;
}

tkm_status tkm_encoder_trace(tkm_encoder *encoder, tkm_bytes text, uint32_t flags, tkm_ids *ids,
                             tkm_origins *origins, tkm_error *error) {
    if (text.size > TKM_GIB)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "offsets and word ids are limited to texts of 1 GiB; split the text");
    tracer self = {encoder, flags, ids, origins, .error = error};
    tkm_added_walk walk = tkm_encoder_walk(encoder, &encoder->tokenizer->added.raw, text, flags);
    for (tkm_added_step step; tkm_added_next(&walk, &step);) {
        self.stretch_begin = step.text_begin;
        if (step.text_begin < step.text_end)
            TKM_TRY(trace_stretch(&self, tkm_bytes_slice(text, step.text_begin, step.text_end)));
        if (step.id == TKM_NO_ID) continue;
        tkm_bytes taken = tkm_bytes_slice(text, step.token_begin, step.token_end);
        TKM_TRY(add_token(&self, step.id, step.token_begin, step.token_end, taken));
    }
    return TKM_OK;
}
