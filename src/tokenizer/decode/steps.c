#include "tokenizer/decode/steps.h"

#include <ctype.h>
#include <stdlib.h>

#include "tokenizer/decode/filter.h"
#include "tokenizer/split/byte_alphabet.h"

void tkm_step_scratch_free(tkm_step_scratch *scratch) {
    tkm_buffer_free(&scratch->texts[0]);
    tkm_buffer_free(&scratch->texts[1]);
    tkm_pattern_scratch_free(&scratch->pattern);
}

/* A token on its way through steps. Each rewrite goes to the buffer that does not hold it. */
typedef struct rewriter {
    tkm_bytes token;
    tkm_step_scratch *scratch;
    size_t rewrites;
    tkm_error *error;
} rewriter;

static tkm_buffer *spare_buffer(rewriter *self) {
    tkm_buffer *buffer = &self->scratch->texts[self->rewrites % 2];
    buffer->size = 0;
    return buffer;
}

static tkm_status adopt(rewriter *self, const tkm_buffer *buffer) {
    self->token = tkm_buffer_bytes(buffer);
    self->rewrites++;
    return TKM_OK;
}

static tkm_status replace(rewriter *self, tkm_bytes from, tkm_bytes to) {
    if (self->token.size < from.size) return TKM_OK;
    tkm_buffer *out = spare_buffer(self);
    size_t used;
    TKM_TRY(tkm_replace_all(self->token, from, to, true, out, &used, self->error));
    return adopt(self, out);
}

static tkm_status replace_pattern(rewriter *self, const tkm_decode_step *step) {
    tkm_buffer *out = spare_buffer(self);
    TKM_TRY(tkm_pattern_replace(step->pattern, self->token, step->replacement,
                                &self->scratch->pattern, out, self->error));
    return adopt(self, out);
}

static tkm_status prepend_space(rewriter *self) {
    tkm_buffer *out = spare_buffer(self);
    TKM_TRY(tkm_buffer_append(out, " ", 1, self->error));
    TKM_TRY(tkm_buffer_append(out, self->token.data, self->token.size, self->error));
    return adopt(self, out);
}

static tkm_status clean_up(rewriter *self) {
    for (size_t i = 0; i < TKM_CLEAN_UP_RULES; i++) {
        const tkm_clean_up_rule *rule = &tkm_clean_up_rules[i];
        if (memmem(self->token.data, self->token.size, rule->from.data, rule->from.size))
            TKM_TRY(replace(self, rule->from, rule->to));
    }
    return TKM_OK;
}

/* A token with a character outside the alphabet, as an added one may have, stays as it is. */
static tkm_status unspell_bytes(rewriter *self) {
    tkm_buffer *out = spare_buffer(self);
    TKM_TRY(TKM_RESERVE(out, self->token.size, self->error));
    for (size_t at = 0; at < self->token.size;) {
        int byte = tkm_character_to_byte(tkm_utf8_next(self->token.data, &at));
        if (byte < 0) return TKM_OK;
        out->data[out->size++] = (char)byte;
    }
    return adopt(self, out);
}

static tkm_status join_word_piece(rewriter *self, const tkm_decode_step *step, bool is_first) {
    if (!is_first && tkm_bytes_starts_with(self->token, step->marker)) {
        self->token = tkm_bytes_slice(self->token, step->marker.size, self->token.size);
    } else if (!is_first) {
        TKM_TRY(prepend_space(self));
    }
    return step->cleans_up ? clean_up(self) : TKM_OK;
}

static tkm_status apply_step(rewriter *self, const tkm_decode_step *step, tkm_token_place place) {
    const tkm_bytes nothing = tkm_bytes_of("");
    const tkm_bytes space = tkm_bytes_of(" ");
    size_t start = step->start;
    switch (step->kind) {
    case TKM_STEP_SPACES: return place.is_first ? TKM_OK : prepend_space(self);
    case TKM_STEP_WORDPIECE: return join_word_piece(self, step, place.is_first);
    case TKM_STEP_BPE: return replace(self, step->marker, place.is_last ? nothing : space);
    case TKM_STEP_BYTE_LEVEL: return unspell_bytes(self);
    case TKM_STEP_METASPACE:
        return replace(self, step->marker, place.is_first && step->drops_first ? nothing : space);
    case TKM_STEP_REPLACE:
        if (step->pattern) return replace_pattern(self, step);
        return replace(self, step->marker, step->replacement);
    case TKM_STEP_STRIP:
        self->token = tkm_strip_ends(self->token, step->marker, &start, step->stop);
        return TKM_OK;
    case TKM_STEP_CTC:
        TKM_TRY(replace(self, step->marker, nothing));
        if (!step->cleans_up) return TKM_OK;
        TKM_TRY(clean_up(self));
        return replace(self, step->replacement, space);
    default: return TKM_OK;
    }
}

tkm_status tkm_rewrite_token(const tkm_decode_step *steps, size_t count, tkm_token_place place,
                             tkm_step_scratch *scratch, tkm_bytes *token, tkm_error *error) {
    rewriter self = {*token, scratch, 0, error};
    for (size_t i = 0; i < count; i++) TKM_TRY(apply_step(&self, &steps[i], place));
    *token = self.token;
    return TKM_OK;
}

int tkm_fallback_byte(tkm_bytes token) {
    if (token.size != 6 || memcmp(token.data, "<0x", 3) != 0 || token.data[5] != '>') return -1;
    const char digits[] = {token.data[3], token.data[4], '\0'};
    /* The reference's parser of numbers takes a plus sign too. */
    bool is_number = (isxdigit((unsigned char)digits[0]) || digits[0] == '+') &&
                     isxdigit((unsigned char)digits[1]);
    return is_number ? (int)strtol(digits, NULL, 16) : -1;
}

typedef struct token_list {
    tkm_buffer text;
    TKM_ARRAY(size_t) ends;
} token_list;

typedef struct joiner {
    tkm_isa isa;
    token_list in, out;
    tkm_buffer bytes;
    tkm_step_scratch scratch;
    tkm_error *error;
} joiner;

static tkm_bytes input_token(const joiner *self, size_t index) {
    const size_t *ends = self->in.ends.data;
    return tkm_bytes_slice(tkm_buffer_bytes(&self->in.text), index ? ends[index - 1] : 0,
                           ends[index]);
}

static tkm_status end_token(joiner *self) {
    return TKM_PUSH(&self->out.ends, self->error, self->out.text.size);
}

static tkm_status put_token(joiner *self, tkm_bytes token) {
    TKM_TRY(tkm_buffer_append(&self->out.text, token.data, token.size, self->error));
    return end_token(self);
}

static tkm_status rewrite_each(joiner *self, const tkm_decode_step *step) {
    bool is_ctc = step->kind == TKM_STEP_CTC;
    size_t count = self->in.ends.size;
    for (size_t i = 0; i < count; i++) {
        tkm_bytes token = input_token(self, i);
        if (is_ctc && i > 0 && tkm_bytes_equal(token, input_token(self, i - 1))) continue;
        tkm_token_place place = {i == 0, i + 1 == count};
        TKM_TRY(tkm_rewrite_token(step, 1, place, &self->scratch, &token, self->error));
        if (!is_ctc || token.size > 0) TKM_TRY(put_token(self, token));
    }
    return TKM_OK;
}

static tkm_status end_byte_run(joiner *self) {
    tkm_bytes run = tkm_buffer_bytes(&self->bytes);
    self->bytes.size = 0;
    if (run.size == 0) return TKM_OK;
    if (tkm_utf8_valid_prefix(self->isa, run) == run.size) return put_token(self, run);
    for (size_t i = 0; i < run.size; i++) TKM_TRY(put_token(self, tkm_bytes_of("\xEF\xBF\xBD")));
    return TKM_OK;
}

static tkm_status join_byte_runs(joiner *self) {
    for (size_t i = 0; i < self->in.ends.size; i++) {
        tkm_bytes token = input_token(self, i);
        int byte = tkm_fallback_byte(token);
        if (byte >= 0) {
            TKM_TRY(TKM_PUSH(&self->bytes, self->error, (char)byte));
        } else {
            TKM_TRY(end_byte_run(self));
            TKM_TRY(put_token(self, token));
        }
    }
    return end_byte_run(self);
}

/* Makes the output so far the input of what comes next. */
static void turn_over(joiner *self) {
    token_list used = self->in;
    self->in = self->out;
    self->out = used;
    self->out.text.size = self->out.ends.size = 0;
}

static tkm_status run_step(joiner *self, const tkm_decode_step *step) {
    if (step->kind == TKM_STEP_FUSE) return put_token(self, tkm_buffer_bytes(&self->in.text));
    if (step->kind == TKM_STEP_BYTE_FALLBACK) return join_byte_runs(self);
    TKM_TRY(rewrite_each(self, step));
    if (step->kind != TKM_STEP_BYTE_LEVEL) return TKM_OK;
    turn_over(self);
    TKM_TRY(
        tkm_utf8_repair(self->isa, tkm_buffer_bytes(&self->in.text), &self->out.text, self->error));
    return end_token(self);
}

static tkm_status run_steps(joiner *self, const tkm_decoder *decoder, const tkm_bytes *tokens,
                            size_t count) {
    for (size_t i = 0; i < count; i++) TKM_TRY(put_token(self, tokens[i]));
    for (size_t i = 0; i < decoder->steps.size; i++) {
        turn_over(self);
        TKM_TRY(run_step(self, &decoder->steps.data[i]));
    }
    return TKM_OK;
}

tkm_status tkm_decoder_join(const tkm_decoder *decoder, tkm_isa isa, const tkm_bytes *tokens,
                            size_t count, tkm_buffer *out, tkm_error *error) {
    joiner self = {.isa = isa, .error = error};
    tkm_status status = run_steps(&self, decoder, tokens, count);
    if (status == TKM_OK)
        status = tkm_buffer_append(out, self.out.text.data, self.out.text.size, error);
    free(self.in.text.data);
    free(self.in.ends.data);
    free(self.out.text.data);
    free(self.out.ends.data);
    tkm_buffer_free(&self.bytes);
    tkm_step_scratch_free(&self.scratch);
    return status;
}
