#include "generate/row.h"

#include <math.h>
#include <unistd.h>
#include <xxhash.h>

#include "unicode/utf8.h"

static uint32_t decode_flags(const tkm_request *request) {
    return request->options.flags & TKM_GENERATE_KEEP_SPECIAL ? 0 : TKM_DECODE_SKIP_SPECIAL;
}

static tkm_status append_spans(tkm_ids *ids, const tkm_span *spans, size_t count,
                               tkm_error *error) {
    for (const tkm_span *span = spans; count > 0; span++, count--) {
        TKM_TRY(TKM_RESERVE(ids, span->length, error));
        for (size_t i = 0; i < span->length; i++)
            ids->data[ids->size++] = span->ids ? span->ids[i] : TKM_NO_ID;
    }
    return TKM_OK;
}

static tkm_status take_ids(tkm_row *row, const tkm_prompt *prompt, tkm_error *error) {
    tkm_ids *ids = &row->ids;
    TKM_TRY(append_spans(ids, prompt->encoder_spans, prompt->encoder_span_count, error));
    uint64_t seed =
        XXH3_64bits_withSeed(ids->data, ids->size * sizeof *ids->data, row->result.seed);
    ids->size = 0;
    TKM_TRY(append_spans(ids, prompt->spans, prompt->span_count, error));
    /* With the seed alone, rows that share it would all be lucky at the same steps. */
    row->draw_seed = XXH3_64bits_withSeed(ids->data, ids->size * sizeof *ids->data, seed);
    row->prompt_length = ids->size;
    return TKM_OK;
}

static tkm_status list_embeddings(tkm_row *row, const tkm_prompt *prompt, tkm_error *error) {
    size_t first = prompt->encoder_span_count;
    size_t *lengths = tkm_arena_alloc(row->arena, first + prompt->span_count, sizeof *lengths);
    if (!lengths) return tkm_fail_memory(error);
    for (size_t i = 0; i < first + prompt->span_count; i++) {
        const tkm_span *span = i < first ? &prompt->encoder_spans[i] : &prompt->spans[i - first];
        if (!span->ids && span->length > 0) lengths[row->result.embedding_count++] = span->length;
    }
    row->result.embedding_lengths = lengths;
    return TKM_OK;
}

static tkm_status pick_seed(const tkm_generate_options *options, size_t index, uint64_t *seed,
                            tkm_error *error) {
    if (options->seed_count > 0) {
        *seed = options->seeds[options->seed_count > 1 ? index : 0];
        return TKM_OK;
    }
    if (getentropy(seed, sizeof *seed) != 0) return tkm_fail_errno(error, "seed", "draw one");
    *seed >>= 11; /* Every reader of JSON keeps 53 bits. */
    return TKM_OK;
}

static tkm_status set_budget(tkm_row *row, const tkm_request *request, size_t index,
                             tkm_error *error) {
    const tkm_generate_options *options = &request->options;
    size_t context = request->backend.context_length;
    size_t asked = options->budgets ? options->budgets[index] : options->max_new_tokens;
    if (!options->budgets && asked == TKM_UP_TO_MAX_LENGTH && options->max_length > 0) {
        if (row->prompt_length >= options->max_length)
            return tkm_fail(error, TKM_ERR_LIMIT,
                            "it has %zu positions, and the model's \"max_length\" of %zu leaves no "
                            "room for an answer; give a number of new tokens",
                            row->prompt_length, options->max_length);
        asked = options->max_length - row->prompt_length;
    }
    row->budget = context > 0 ? TKM_MIN(asked, context - row->prompt_length) : asked;
    row->budget_finish = row->budget < asked ? TKM_FINISH_CONTEXT : TKM_FINISH_LENGTH;
    if (row->budget == 0) row->result.finish = row->budget_finish;
    return TKM_OK;
}

static tkm_scores scores_for(const tkm_request *request, size_t flag) {
    size_t flags = request->options.flags;
    if (!(flags & flag)) return (tkm_scores){0};
    return (tkm_scores){true, request->options.top_logprobs,
                        flags & TKM_GENERATE_DISTRIBUTIONS ? request->backend.vocab_size : 0};
}

tkm_status tkm_row_init(tkm_row *row, const tkm_request *request, const tkm_prompt *prompt,
                        size_t index, tkm_error *error) {
    TKM_TRY(tkm_request_check_prompt(request, prompt, error));
    TKM_TRY(pick_seed(&request->options, index, &row->result.seed, error));
    TKM_TRY(take_ids(row, prompt, error));
    TKM_TRY(list_embeddings(row, prompt, error));
    TKM_TRY(set_budget(row, request, index, error));
    row->prompt.scores = scores_for(request, TKM_GENERATE_PROMPT_LOGPROBS);
    row->output.scores = scores_for(request, TKM_GENERATE_LOGPROBS);
    return tkm_transcript_open(&row->output.transcript, request->tokenizer, row->ids.data,
                               row->prompt_length, decode_flags(request), error);
}

void tkm_row_free(tkm_row *row) {
    tkm_ids_free(&row->ids);
    tkm_transcript_free(&row->prompt.transcript);
    tkm_transcript_free(&row->output.transcript);
    tkm_scores_free(&row->prompt.scores);
    tkm_scores_free(&row->output.scores);
}

tkm_status tkm_row_choose(tkm_row *row, const tkm_request *request, tkm_survey *survey,
                          const float *logits, uint32_t *id, tkm_error *error) {
    size_t step = tkm_row_new_count(row);
    size_t first_ban = step < request->options.min_new_tokens ? 0 : request->eos_count;
    size_t last_ban = step == 0 ? request->banned.size : request->eos_count;
    tkm_choice choice = {sizeof choice,
                         logits,
                         .seen = row->ids.data,
                         .seen_count = row->ids.size,
                         .banned = request->banned.data + first_ban,
                         .banned_count = last_ban - first_ban,
                         .seed = row->draw_seed,
                         .step = step};
    TKM_TRY(tkm_sampler_choose(request->sampler, &choice, id, error));
    return tkm_scores_add(&row->output.scores, survey, logits, request->backend.vocab_size, *id,
                          error);
}

/* Why `id` itself ends a row, if it does. */
static tkm_finish finish_of_token(const tkm_request *request, uint32_t id) {
    for (size_t i = 0; i < request->eos_count; i++) {
        if (id == request->banned.data[i]) return TKM_FINISH_EOS;
    }
    if (!tkm_tokenizer_is_special(request->tokenizer, id)) return TKM_FINISH_NONE;
    tkm_bytes spelling = tkm_tokenizer_id_to_token(request->tokenizer, id);
    for (size_t i = 0; i < request->ends.count; i++) {
        if (tkm_bytes_equal(spelling, request->ends.strings[i])) return TKM_FINISH_END_STRING;
    }
    return TKM_FINISH_NONE;
}

tkm_status tkm_row_append(tkm_row *row, const tkm_request *request, uint32_t id, bool is_own_choice,
                          tkm_error *error) {
    tkm_transcript *transcript = &row->output.transcript;
    tkm_scores *scores = &row->output.scores;
    TKM_TRY(TKM_PUSH(&row->ids, error, id));
    size_t count = tkm_row_new_count(row);
    TKM_TRY(tkm_scores_pad(scores, count, error));
    if (scores->is_wanted && !is_own_choice) scores->logprobs.data[count - 1] = NAN;
    TKM_TRY(tkm_transcript_push(transcript, id, error));

    tkm_finish finish = finish_of_token(request, id);
    bool is_cut = tkm_transcript_cut(transcript, &request->ends);
    if (!is_cut && (finish != TKM_FINISH_NONE || count == row->budget)) {
        TKM_TRY(tkm_transcript_close(transcript, false, error));
        is_cut = tkm_transcript_cut(transcript, &request->ends);
    }
    if (finish == TKM_FINISH_NONE && is_cut) finish = TKM_FINISH_END_STRING;
    if (finish == TKM_FINISH_NONE && count == row->budget) finish = row->budget_finish;
    row->result.finish = finish;
    return TKM_OK;
}

static void publish_scores(const tkm_scores *scores, tkm_passage *passage) {
    if (scores->is_wanted) passage->logprobs = scores->logprobs.data;
    if (scores->distribution_size > 0) passage->distributions = scores->distributions.data;
    if (scores->top_count > 0) {
        passage->top_count = scores->top_count;
        passage->top_ids = scores->top_ids.data;
        passage->top_logprobs = scores->top_logprobs.data;
    }
    for (size_t i = 0; passage->logprobs && i < passage->count; i++) {
        if (isnan(passage->logprobs[i])) continue;
        passage->logprob_sum += passage->logprobs[i];
        passage->scored_count++;
    }
    passage->perplexity =
        passage->scored_count ? exp(-passage->logprob_sum / (double)passage->scored_count) : NAN;
}

static tkm_status publish_part(tkm_row_part *part, const tkm_tokenizer *tokenizer,
                               const uint32_t *ids, tkm_arena *arena, tkm_error *error) {
    tkm_bytes text = tkm_buffer_bytes(&part->transcript.text);
    const size_t *offsets = part->transcript.offsets.data;
    size_t count = part->transcript.offsets.size;
    tkm_bytes *tokens = tkm_arena_alloc(arena, count, sizeof *tokens);
    size_t *char_offsets = tkm_arena_alloc(arena, count, sizeof *char_offsets);
    if (!tokens || !char_offsets) return tkm_fail_memory(error);
    for (size_t i = 0, characters = 0; i < count; i++) {
        tokens[i] = tkm_bytes_slice(text, offsets[i], i + 1 < count ? offsets[i + 1] : text.size);
        char_offsets[i] = characters;
        characters += tkm_utf8_count(tokens[i]);
        if (!tkm_tokenizer_is_special(tokenizer, ids[i])) continue;
        tokens[i] = tkm_tokenizer_id_to_token(tokenizer, ids[i]);
        tokens[i].data = tkm_arena_copy(arena, tokens[i]);
        if (!tokens[i].data) return tkm_fail_memory(error);
    }
    part->passage = (tkm_passage){text, count, ids, tokens, offsets, char_offsets};
    TKM_TRY(tkm_scores_pad(&part->scores, count, error));
    publish_scores(&part->scores, &part->passage);
    return TKM_OK;
}

tkm_status tkm_row_publish(tkm_row *row, const tkm_request *request, tkm_error *error) {
    const tkm_tokenizer *tokenizer = request->tokenizer;
    tkm_transcript *prompt = &row->prompt.transcript;
    TKM_TRY(tkm_transcript_open(prompt, tokenizer, NULL, 0, decode_flags(request), error));
    for (size_t i = 0; i < row->prompt_length; i++)
        TKM_TRY(tkm_transcript_push(prompt, row->ids.data[i], error));
    bool is_continued = tkm_row_new_count(row) > 0;
    TKM_TRY(tkm_transcript_close(prompt, is_continued, error));
    TKM_TRY(tkm_transcript_close(&row->output.transcript, !is_continued, error));
    if (row->result.finish == TKM_FINISH_NONE) row->result.finish = TKM_FINISH_CANCELLED;
    row->result.prompt = &row->prompt.passage;
    row->result.output = &row->output.passage;
    TKM_TRY(publish_part(&row->prompt, tokenizer, row->ids.data, row->arena, error));
    return publish_part(&row->output, tokenizer, row->ids.data + row->prompt_length, row->arena,
                        error);
}
