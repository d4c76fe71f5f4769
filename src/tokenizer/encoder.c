/* The hot path: one text to ids. */
#include "tokenizer/encoder.h"

#include <stdlib.h>

#include "unicode/utf8.h"

#define KNOWN_FLAGS                                                                                \
    (TKM_ENCODE_NO_TEMPLATE | TKM_ENCODE_SPECIAL_AS_TEXT | TKM_ENCODE_SPECIAL_AS_TOKEN |           \
     TKM_ENCODE_CONTINUES | TKM_ENCODE_VALIDATED)

tkm_status tkm_encoder_create(const tkm_tokenizer *tokenizer, tkm_encoder **out, tkm_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    (*out)->tokenizer = tokenizer;
    return TKM_OK;
}

void tkm_encoder_free(tkm_encoder *encoder) {
    if (!encoder) return;
    tkm_fast_state_free(encoder->fast);
    tkm_normalizer_scratch_free(&encoder->normalizer);
    tkm_pre_tokenizer_scratch_free(&encoder->pre_tokenizer);
    tkm_model_scratch_free(&encoder->model);
    free(encoder->spans.data);
    free(encoder);
}

uint64_t tkm_encoder_special_count(const tkm_encoder *encoder) {
    return encoder->special_count;
}

tkm_status tkm_encoder_borrow(const tkm_tokenizer *tokenizer, tkm_encoder **out, tkm_error *error) {
    for (size_t i = 0; i < TKM_POOL_SLOTS; i++) {
        _Atomic(tkm_encoder *) *slot = &tokenizer->caches->idle_encoders[i];
        if (!atomic_load_explicit(slot, memory_order_relaxed)) continue;
        *out = atomic_exchange(slot, NULL);
        if (*out) return TKM_OK;
    }
    return tkm_encoder_create(tokenizer, out, error);
}

void tkm_encoder_give_back(tkm_encoder *encoder) {
    if (!encoder) return;
    _Atomic(tkm_encoder *) *slots = encoder->tokenizer->caches->idle_encoders;
    for (size_t i = 0; i < TKM_POOL_SLOTS; i++) {
        tkm_encoder *none = NULL;
        if (atomic_compare_exchange_strong(&slots[i], &none, encoder)) return;
    }
    tkm_encoder_free(encoder);
}

tkm_status tkm_encode_prepare(const tkm_tokenizer *tokenizer, tkm_bytes text, uint32_t *flags,
                              tkm_error *error) {
    uint32_t given = *flags;
    if (given & ~KNOWN_FLAGS)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "an encoding flag is unknown to libtokenmill %s",
                        tkm_version());
    if (given & TKM_ENCODE_SPECIAL_AS_TEXT && given & TKM_ENCODE_SPECIAL_AS_TOKEN)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "TKM_ENCODE_SPECIAL_AS_TEXT excludes TKM_ENCODE_SPECIAL_AS_TOKEN");
    if (given & TKM_ENCODE_CONTINUES && !(given & TKM_ENCODE_NO_TEMPLATE))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "TKM_ENCODE_CONTINUES needs TKM_ENCODE_NO_TEMPLATE");
    if (tokenizer->blueprint->split_special_tokens && !(given & TKM_ENCODE_SPECIAL_AS_TOKEN))
        *flags |= TKM_ENCODE_SPECIAL_AS_TEXT;
    size_t valid =
        given & TKM_ENCODE_VALIDATED ? text.size : tkm_utf8_valid_prefix(tokenizer->isa, text);
    if (valid == text.size) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "the text is not valid UTF-8 at byte %zu (0x%02X); convert it to UTF-8", valid,
                    (unsigned char)text.data[valid]);
}

/* Encodes what lies between two raw added tokens. */
static tkm_status encode_stretch(tkm_encoder *encoder, const tkm_added_walk *raw,
                                 const tkm_added_step *place, uint32_t flags, tkm_ids *ids,
                                 tkm_error *error) {
    const tkm_tokenizer *tokenizer = encoder->tokenizer;
    bool after_cut = place->text_begin == 0 && flags & TKM_ENCODE_CONTINUES;
    bool at_start = place->text_begin == 0 && !after_cut;
    tkm_bytes text = tkm_bytes_slice(raw->text, place->text_begin, place->text_end);
    if (tokenizer->hot_path_normalizes) {
        tkm_normalize_mode mode = after_cut ? TKM_NORMALIZE_AFTER_CUT : TKM_NORMALIZE_WHOLE;
        TKM_TRY(
            tkm_normalize(tokenizer->normalizer, text, mode, &encoder->normalizer, &text, error));
        if (text.size == 0) return TKM_OK;
    }
    size_t first_suspect = tokenizer->has_normalizer ? 0 : place->first_suspect;
    if (tokenizer->added.normalized.longest == 0 || first_suspect >= text.size)
        return tkm_fast_add_text(encoder->fast, text, at_start, ids, error);

    tkm_added_walk walk = tkm_encoder_walk(encoder, &tokenizer->added.normalized, text, flags);
    walk.search = first_suspect;
    walk.base = raw->base + place->text_begin;
    if (tokenizer->has_normalizer) walk.watch = NULL;
    for (tkm_added_step step; tkm_added_next(&walk, &step);) {
        tkm_bytes between = tkm_bytes_slice(text, step.text_begin, step.text_end);
        bool is_first = at_start && step.text_begin == 0;
        if (between.size) TKM_TRY(tkm_fast_add_text(encoder->fast, between, is_first, ids, error));
        if (step.id != TKM_NO_ID) TKM_TRY(tkm_fast_add_token(encoder->fast, step.id, ids, error));
    }
    return TKM_OK;
}

static tkm_status add_landmark(tkm_encoder *encoder, size_t offset, tkm_ids *ids,
                               tkm_error *error) {
    if (!encoder->watch) return TKM_OK;
    /* Ids that are still queued would come before it. */
    TKM_TRY(tkm_fast_flush(encoder->fast, ids, error));
    return TKM_PUSH(&encoder->watch->landmarks, error, (tkm_landmark){offset, ids->size});
}

static tkm_status begin_texts(tkm_encoder *encoder, tkm_error *error) {
    if (TKM_UNLIKELY(!encoder->fast))
        TKM_TRY(tkm_fast_state_create(encoder->tokenizer->plan, &encoder->fast, error));
    tkm_fast_begin(encoder->fast);
    return TKM_OK;
}

/* The text must last until the flush. */
static tkm_status add_text(tkm_encoder *encoder, tkm_bytes text, uint32_t flags, tkm_ids *ids,
                           tkm_error *error) {
    const tkm_tokenizer *tokenizer = encoder->tokenizer;
    tkm_fast_lend_text(encoder->fast, text);
    TKM_TRY(add_landmark(encoder, 0, ids, error));
    size_t cut = 0;
    if (TKM_UNLIKELY(tokenizer->start_needs_alignments) && !(flags & TKM_ENCODE_CONTINUES)) {
        cut = tkm_tokenizer_find_cut(tokenizer, text, 0);
        TKM_TRY(tkm_fast_flush(encoder->fast, ids, error));
        TKM_TRY(tkm_encoder_trace(encoder, tkm_bytes_slice(text, 0, cut), flags, ids, NULL, error));
        text = tkm_bytes_slice(text, cut, text.size);
        flags |= TKM_ENCODE_CONTINUES;
    }
    tkm_added_walk walk = tkm_encoder_walk(encoder, &tokenizer->added.raw, text, flags);
    walk.base = cut;
    for (tkm_added_step step; tkm_added_next(&walk, &step);) {
        if (step.text_begin < step.text_end)
            TKM_TRY(encode_stretch(encoder, &walk, &step, flags, ids, error));
        if (step.id == TKM_NO_ID) continue;
        TKM_TRY(add_landmark(encoder, cut + step.token_begin, ids, error));
        TKM_TRY(tkm_fast_add_token(encoder->fast, step.id, ids, error));
        TKM_TRY(add_landmark(encoder, cut + step.token_end, ids, error));
    }
    return TKM_OK;
}

static tkm_status encode_text(tkm_encoder *encoder, tkm_bytes text, uint32_t flags, tkm_ids *ids,
                              tkm_error *error) {
    TKM_TRY(begin_texts(encoder, error));
    TKM_TRY(add_text(encoder, text, flags, ids, error));
    return tkm_fast_flush(encoder->fast, ids, error);
}

tkm_status tkm_encoder_encode_many(tkm_encoder *encoder, tkm_text_job *jobs, size_t count,
                                   tkm_ids *ids, tkm_error *error) {
    TKM_TRY(begin_texts(encoder, error));
    for (tkm_text_job *job = jobs; job < jobs + count; job++) {
        uint32_t flags = job->flags | TKM_ENCODE_NO_TEMPLATE;
        TKM_TRY(tkm_encode_prepare(encoder->tokenizer, job->text, &flags, error));
        uint64_t special_before = encoder->special_count;
        if (job->before != TKM_NO_ID)
            TKM_TRY(tkm_fast_add_token(encoder->fast, job->before, ids, error));
        if (job->text.size > 0) TKM_TRY(add_text(encoder, job->text, flags, ids, error));
        if (job->after != TKM_NO_ID)
            TKM_TRY(tkm_fast_add_token(encoder->fast, job->after, ids, error));
        job->special_count = encoder->special_count - special_before;
        TKM_TRY(tkm_fast_note_end(encoder->fast, &job->end, ids, error));
    }
    return tkm_fast_flush(encoder->fast, ids, error);
}

static tkm_status encode_in_template(tkm_encoder *encoder, tkm_bytes text, uint32_t flags,
                                     tkm_ids *ids, tkm_error *error) {
    const tkm_post_processor *processor = &encoder->tokenizer->post_processor;
    bool has_template = !(flags & TKM_ENCODE_NO_TEMPLATE);
    if (has_template)
        TKM_TRY(tkm_ids_append(ids, processor->prefix.data, processor->prefix.size, error));
    if (text.size > 0) TKM_TRY(encode_text(encoder, text, flags, ids, error));
    if (has_template)
        TKM_TRY(tkm_ids_append(ids, processor->suffix.data, processor->suffix.size, error));
    return TKM_OK;
}

tkm_status tkm_encoder_encode(tkm_encoder *encoder, tkm_bytes text, uint32_t flags, tkm_ids *ids,
                              tkm_error *error) {
    TKM_TRY(tkm_encode_prepare(encoder->tokenizer, text, &flags, error));
    size_t old_size = ids->size;
    tkm_status status = encode_in_template(encoder, text, flags, ids, error);
    if (status != TKM_OK) ids->size = old_size;
    return status;
}

tkm_status tkm_tokenizer_encode(const tkm_tokenizer *tokenizer, tkm_bytes text, uint32_t flags,
                                tkm_ids *ids, tkm_error *error) {
    tkm_encoder *encoder;
    TKM_TRY(tkm_encoder_borrow(tokenizer, &encoder, error));
    tkm_status status = tkm_encoder_encode(encoder, text, flags, ids, error);
    tkm_encoder_give_back(encoder);
    return status;
}
