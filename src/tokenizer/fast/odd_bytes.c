/* Byte-level pipelines that are plain but for a few odd bytes: those that the vocabulary lacks, as
 * SmolLM2's does, and those that a step after ByteLevel looks for, as Falcon's digits. A piece that
 * holds one goes through those later steps and the model. */
#include "tokenizer/fast/resolve.h"
#include "tokenizer/model/kinds.h"
#include "tokenizer/split/byte_alphabet.h"

/* False unless the step leaves a word alone that has none of the characters that it marks. */
static bool mark_sought_bytes(const tkm_split_step *step, bool *is_odd) {
    const tkm_translation *pattern = step->pattern ? tkm_pattern_translation(step->pattern) : NULL;
    if (step->behavior == TKM_REMOVED) return false;
    /* A pattern that is a row of sets needs a member of the first. */
    bool is_row = pattern && pattern->uses.size > 0 && pattern->outline.size == pattern->uses.size;
    if (!is_row && step->kind != TKM_SPLIT_TRAIT) return false;
    for (unsigned byte = 0; byte < 256; byte++) {
        uint32_t character = tkm_byte_to_character((uint8_t)byte);
        is_odd[byte] |=
            is_row ? tkm_char_set_has(&pattern->sets.data[pattern->uses.data[0]], character)
                   : tkm_has_trait(character, step->trait);
    }
    return true;
}

bool tkm_plan_odd_bytes(tkm_fast_plan *plan, size_t spelling_step) {
    const tkm_split_steps *steps = tkm_pre_tokenizer_steps(plan->pipeline.pre_tokenizer);
    tkm_odd_bytes odd = {spelling_step, spelling_step + 1 < steps->size};
    for (size_t i = spelling_step + 1; i < steps->size; i++)
        if (!mark_sought_bytes(&steps->data[i], odd.is_odd)) return false;
    for (unsigned byte = 0; byte < 256; byte++) {
        plan->byte_ids[byte] =
            plan->pipeline.model->character_ids[tkm_byte_to_character((uint8_t)byte)];
        bool occurs = byte < 0xC0 || (byte >= 0xC2 && byte <= 0xF4);
        odd.lacks_bytes |= occurs && plan->byte_ids[byte] == TKM_NO_ID;
        odd.is_odd[byte] |= plan->byte_ids[byte] == TKM_NO_ID;
    }
    plan->odd = odd;
    return true;
}

tkm_status tkm_split_odd_piece(const tkm_fast_plan *plan, tkm_bytes piece,
                               tkm_pre_tokenizer_scratch *scratch, tkm_words *words,
                               tkm_error *error) {
    bool is_odd = false;
    for (size_t i = 0; i < piece.size; i++) is_odd |= plan->odd.is_odd[(uint8_t)piece.data[i]];
    words->count = 0;
    return is_odd ? tkm_pre_tokenize_from(plan->pipeline.pre_tokenizer, plan->odd.spelling_step,
                                          piece, scratch, words, error)
                  : TKM_OK;
}

tkm_status tkm_encode_if_odd(tkm_fast_state *self, tkm_miss *miss, tkm_ids *found,
                             tkm_error *error) {
    tkm_words words;
    TKM_TRY(tkm_split_odd_piece(self->plan, miss->word, &self->split_scratch, &words, error));
    if (words.count == 0) return TKM_OK;
    miss->begin = found->size;
    for (size_t i = 0; i < words.count; i++)
        TKM_TRY(tkm_model_encode(self->model, tkm_words_at(&words, i).text, &self->model_scratch,
                                 found, NULL, error));
    miss->end = found->size;
    return TKM_OK;
}
