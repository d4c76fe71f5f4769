/* Ids with their offsets and word ids. The general way runs every stage in its plain form, with
 * alignments, and is the oracle. The tuned way takes its ids from the hot path (fast/locate.h). */
#include <stdlib.h>

#include "tokenizer/encoder.h"
#include "unicode/utf8.h"

typedef struct tracer {
    tkm_encoder *encoder;
    uint32_t flags;
    tkm_ids *ids;
    tkm_origins *origins;
    size_t stretch_begin; /* Where the alignments count from. */
    int32_t word;
    tkm_error *error;
    const tkm_locator *locator; /* NULL for the general way. */
    bool wants_words;
} tracer;

void tkm_origins_free(tkm_origins *origins) {
    free(origins->data);
    free(origins->spaces.data);
    tkm_locate_scratch_free(&origins->scratch);
    *origins = (tkm_origins){0};
}

static tkm_status add_origin(tracer *self, size_t begin, size_t end, tkm_bytes spelling) {
    tkm_origins *origins = self->origins;
    if (!origins) return TKM_OK;
    if (self->encoder->tokenizer->post_processor.trim_count > 0)
        TKM_TRY(TKM_PUSH(&origins->spaces, self->error, tkm_outer_spaces_of(spelling)));
    return TKM_PUSH(origins, self->error, (tkm_origin){(uint32_t)begin, (uint32_t)end, self->word});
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

static bool is_at_start(const tracer *self) {
    return self->stretch_begin == 0 && !(self->flags & TKM_ENCODE_CONTINUES);
}

static tkm_status trace_words(tracer *self, tkm_aligned_text text) {
    tkm_encoder *encoder = self->encoder;
    bool at_start = is_at_start(self);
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

/* Turns origins in the part of `text` from `begin` on into whole characters of the raw text. */
static void align_origins(const tracer *self, tkm_aligned_text text, size_t begin, size_t end,
                          tkm_origin *origins, size_t count) {
    uint32_t base = (uint32_t)self->stretch_begin;
    text = tkm_aligned_slice(text, begin, end);
    if (text.alignments) {
        for (tkm_origin *origin = origins; origin < origins + count; origin++) {
            origin->begin = base + text.alignments[origin->begin].begin;
            origin->end = base + text.alignments[origin->end - 1].end;
        }
        return;
    }
    const char *bytes = text.text.data;
    base += (uint32_t)begin;
    for (tkm_origin *origin = origins; origin < origins + count; origin++) {
        uint32_t first = origin->begin, last = origin->end - 1;
        if ((bytes[first] | bytes[last]) & 0x80) {
            while (tkm_utf8_is_continuation(bytes[first])) first--;
            while (last + 1 < text.text.size && tkm_utf8_is_continuation(bytes[last + 1])) last++;
        }
        origin->begin = base + first;
        origin->end = base + last + 1;
    }
}

/* Locates the tokens of a part of normalized `text`, which has no alignments if it is unchanged. */
static tkm_status locate_words(tracer *self, tkm_aligned_text text, size_t begin, size_t end,
                               bool *is_done) {
    tkm_encoder *encoder = self->encoder;
    tkm_origins *origins = self->origins;
    tkm_ids *ids = self->ids;
    size_t first = ids->size;
    bool at_start =
        is_at_start(self) && (text.alignments ? text.alignments[begin].begin : begin) == 0;
    tkm_bytes part = tkm_bytes_slice(text.text, begin, end);
    tkm_fast_begin(encoder->fast);
    tkm_fast_lend_text(encoder->fast, part);
    TKM_TRY(tkm_fast_add_text(encoder->fast, part, at_start, ids, self->error));
    TKM_TRY(tkm_fast_flush(encoder->fast, ids, self->error));
    size_t count = ids->size - first;
    TKM_TRY(TKM_RESERVE(origins, count, self->error));
    TKM_TRY(TKM_RESERVE(ids, 1, self->error));
    tkm_located_text located = {
        part,       ids->data + first, count, origins->data + origins->size, self->wants_words,
        self->word, &origins->scratch};
    TKM_TRY(tkm_locate(self->locator, &located, is_done, self->error));
    if (!*is_done) return TKM_OK;
    self->word = located.word;
    align_origins(self, text, begin, end, located.origins, count);
    origins->size += count;
    const tkm_outer_spaces *spaces = tkm_locator_spaces(self->locator);
    if (!spaces) return TKM_OK;
    TKM_TRY(TKM_RESERVE(&origins->spaces, count, self->error));
    for (size_t i = 0; i < count; i++)
        origins->spaces.data[origins->spaces.size + i] = spaces[located.ids[i]];
    origins->spaces.size += count;
    return TKM_OK;
}

static tkm_status normalize_tuned(tracer *self, tkm_aligned_text *text) {
    const tkm_tokenizer *tokenizer = self->encoder->tokenizer;
    if (!tokenizer->hot_path_normalizes) return TKM_OK;
    bool after_cut = self->stretch_begin == 0 && !is_at_start(self);
    return tkm_normalize_located(tokenizer->normalizer, text->text,
                                 after_cut ? TKM_NORMALIZE_AFTER_CUT : TKM_NORMALIZE_WHOLE,
                                 &self->encoder->normalizer, text, self->error);
}

/* As trace_stretch(). Unless it sets `*is_done`, what it has added must be taken back. */
static tkm_status locate_stretch(tracer *self, tkm_bytes raw, bool *is_done) {
    tkm_aligned_text text = {raw};
    TKM_TRY(normalize_tuned(self, &text));
    const tkm_finder *finder = &self->encoder->tokenizer->added.normalized;
    tkm_added_walk walk = tkm_encoder_walk(self->encoder, finder, text.text, self->flags);
    if (finder->longest == 0) walk.search = text.text.size;
    *is_done = true;
    for (tkm_added_step step; *is_done && tkm_added_next(&walk, &step);) {
        if (step.text_begin < step.text_end)
            TKM_TRY(locate_words(self, text, step.text_begin, step.text_end, is_done));
        if (step.id == TKM_NO_ID) continue;
        tkm_origin place = {0, (uint32_t)(step.token_end - step.token_begin)};
        align_origins(self, text, step.token_begin, step.token_end, &place, 1);
        tkm_bytes taken = tkm_bytes_slice(text.text, step.token_begin, step.token_end);
        TKM_TRY(add_token(self, step.id, place.begin, place.end, taken));
    }
    return TKM_OK;
}

static tkm_status add_stretch(tracer *self, tkm_bytes raw) {
    if (!self->locator) return trace_stretch(self, raw);
    tkm_origins *origins = self->origins;
    size_t ids = self->ids->size, places = origins->size, spaces = origins->spaces.size;
    uint64_t special_count = self->encoder->special_count;
    int32_t word = self->word;
    bool is_done;
    TKM_TRY(locate_stretch(self, raw, &is_done));
    if (is_done) return TKM_OK;
    self->ids->size = ids, origins->size = places, origins->spaces.size = spaces;
    self->encoder->special_count = special_count;
    self->word = word;
    return trace_stretch(self, raw);
}

static tkm_status trace_text(tracer *self, tkm_bytes text) {
    if (text.size > TKM_GIB)
        return tkm_fail(self->error, TKM_ERR_LIMIT,
                        "offsets and word ids are limited to texts of 1 GiB; split the text");
    tkm_encoder *encoder = self->encoder;
    tkm_added_walk walk =
        tkm_encoder_walk(encoder, &encoder->tokenizer->added.raw, text, self->flags);
    for (tkm_added_step step; tkm_added_next(&walk, &step);) {
        self->stretch_begin = step.text_begin;
        if (step.text_begin < step.text_end)
            TKM_TRY(add_stretch(self, tkm_bytes_slice(text, step.text_begin, step.text_end)));
        if (step.id == TKM_NO_ID) continue;
        tkm_bytes taken = tkm_bytes_slice(text, step.token_begin, step.token_end);
        TKM_TRY(add_token(self, step.id, step.token_begin, step.token_end, taken));
    }
    return TKM_OK;
}

tkm_status tkm_encoder_trace(tkm_encoder *encoder, tkm_bytes text, uint32_t flags, tkm_ids *ids,
                             tkm_origins *origins, tkm_error *error) {
    return trace_text(&(tracer){encoder, flags, ids, origins, .error = error}, text);
}

/* Threads that race here each make one, and the first is kept. */
static tkm_status get_locator(const tkm_tokenizer *tokenizer, const tkm_locator **out,
                              tkm_error *error) {
    tkm_locator *made, *kept = atomic_load(&tokenizer->caches->locator);
    if (!kept) {
        TKM_TRY(tkm_locator_create(tokenizer->plan, tokenizer->post_processor.trim_count > 0, &made,
                                   error));
        if (atomic_compare_exchange_strong(&tokenizer->caches->locator, &kept, made))
            kept = made;
        else
            free(made);
    }
    *out = kept;
    return TKM_OK;
}

tkm_status tkm_encoder_locate(tkm_encoder *encoder, tkm_bytes text, uint32_t flags,
                              bool wants_words, tkm_ids *ids, tkm_origins *origins,
                              tkm_error *error) {
    tracer self = {encoder, flags, ids, origins, .error = error, .wants_words = wants_words};
    TKM_TRY(get_locator(encoder->tokenizer, &self.locator, error));
    if (!tkm_locator_serves(self.locator, wants_words)) self.locator = NULL;
    if (self.locator && !encoder->fast)
        TKM_TRY(tkm_fast_state_create(encoder->tokenizer->plan, &encoder->fast, error));
    return trace_text(&self, text);
}
