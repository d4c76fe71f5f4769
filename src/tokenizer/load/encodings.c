#include "tokenizer/load/encodings.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/digest.h"
#include "tokenizer/load/patterns.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"

#define END "<|endoftext|>"

static const tkm_rank_encoding encodings[] = {
    /* r50k_base, which is GPT-2's, and p50k_base */
    {"d2bfe98d6b69d7c68ad736ebf64b0ec9", tkm_pattern_gpt2, "50256 " END, END},
    {"34eb583639e4df7b3b1ad1580828467b", tkm_pattern_gpt2, "50256 " END, END},
    /* cl100k_base. Its own pattern differs only in not cutting the whitespace at the end of a text
     * after its last line break, and no token spans that place. */
    {"3aef301eca7ce2e03d9241fa9e077c90", tkm_pattern_llama3,
     "100257 " END " <|fim_prefix|> <|fim_middle|> <|fim_suffix|> 100276 <|endofprompt|>", END},
    /* o200k_base */
    {"d0ee9c42f057361833642722e7c29625", tkm_pattern_o200k, "199999 " END " 200018 <|endofprompt|>",
     END},
    /* Llama 3, with the special tokens that all its releases share */
    {"bc3a5145a920adff09e51a2ca48eef16", tkm_pattern_llama3,
     "128000 <|begin_of_text|> <|end_of_text|> 128006 <|start_header_id|> <|end_header_id|> "
     "128009 <|eot_id|>",
     "<|end_of_text|>", "<|begin_of_text|>"},
    /* Llama 4 */
    {"4ea31c10c69c1511f3961de9f1264f93", tkm_pattern_o200k,
     "200000 <|begin_of_text|> <|end_of_text|> <|fim_prefix|> <|fim_middle|> <|fim_suffix|> "
     "<|header_start|> <|header_end|> <|eom|> <|eot|> <|step|> "
     "<|text_post_train_reserved_special_token_{0-5}|> <|python_start|> <|python_end|> "
     "<|finetune_right_pad|> <|text_post_train_reserved_special_token_{8-68}|> <|image_start|> "
     "<|image_end|> <|vision_reserved_special_token_{0-1}|> <|tile_x_separator|> "
     "<|tile_y_separator|> <|vision_reserved_special_token_{2-5}|> <|image|> "
     "<|vision_reserved_special_token_6|> <|patch|> <|vision_reserved_special_token_{7-1047}|> "
     "<|reasoning_reserved_special_token_{0-7}|> <|reasoning_thinking_start|> "
     "<|reasoning_thinking_end|> <|reserved_special_token_{0-903}|>",
     "<|end_of_text|>", "<|begin_of_text|>", "<|finetune_right_pad|>"},
    /* Qwen, up to 3 */
    {"e20996adc5fd46901c2d203279c349e7", tkm_pattern_qwen2,
     "151643 " END " <|im_start|> <|im_end|> <|extra_{0-204}|>", END, .nfc = true},
    /* Qwen, from 3.5 */
    {"e9a9a41314b7b354c8de5d50a44e8362", tkm_pattern_qwen3_5,
     "248044 " END " <|im_start|> <|im_end|> <|object_ref_start|> <|object_ref_end|> <|box_start|> "
     "<|box_end|> <|quad_start|> <|quad_end|> <|vision_start|> <|vision_end|> <|vision_pad|> "
     "<|image_pad|> <|video_pad|> <tool_call> </tool_call> <|fim_prefix|> <|fim_middle|> "
     "<|fim_suffix|> <|fim_pad|> <|repo_name|> <|file_sep|> <tool_response> </tool_response> "
     "<think> </think> <|audio_start|> <|audio_end|> <tts_pad> <tts_text_bos> <tts_text_eod> "
     "<tts_text_bos_single> <|audio_pad|>",
     END, .nfc = true},
    /* Kimi, with the special tokens of K2.5 */
    {"dd26465044b24cda98cdf9792e1571c0", tkm_pattern_kimi,
     "163584 [BOS] [EOS] <|im_end|> <|im_user|> <|im_assistant|> 163590 <|start_header_id|> "
     "<|end_header_id|> 163593 [EOT] <|im_system|> <|tool_calls_section_begin|> "
     "<|tool_calls_section_end|> <|tool_call_begin|> <|tool_call_argument_begin|> "
     "<|tool_call_end|> 163601 <|im_middle|> <|media_begin|> <|media_content|> <|media_end|> "
     "<|media_pad|> <think> </think> 163838 [UNK] [PAD]",
     "[EOS]", "[BOS]", "[PAD]"},
};

const tkm_rank_encoding *tkm_rank_encoding_find(const tkm_vocab *vocab) {
    tkm_hex digest = tkm_digest_hex(tkm_digest_block(tkm_buffer_bytes(&vocab->spellings)));
    for (size_t i = 0; i < TKM_COUNT(encodings); i++)
        if (strcmp(encodings[i].digest, digest.text) == 0) return &encodings[i];
    return NULL;
}

/* The ids leave gaps, which only the model's vocabulary can have. */
static tkm_status add_token(tkm_loader *loader, tkm_bytes spelling, uint32_t *id) {
    TKM_TRY(tkm_vocab_add(&loader->blueprint->model.vocab, spelling, (*id)++, loader->error));
    return tkm_load_own_token(loader, NULL, spelling, true);
}

static tkm_status add_word(tkm_loader *loader, tkm_bytes word, uint32_t *id) {
    const char *brace = memchr(word.data, '{', word.size);
    if (!brace) return add_token(loader, word, id);
    char *end;
    unsigned long first = strtoul(brace + 1, &end, 10), last = strtoul(end + 1, &end, 10);
    for (unsigned long number = first; number <= last; number++) {
        char spelling[64];
        (void)snprintf(spelling, sizeof spelling, "%.*s%lu%.*s", (int)(brace - word.data),
                       word.data, number, (int)(word.data + word.size - end - 1), end + 1);
        TKM_TRY(add_token(loader, tkm_bytes_of(spelling), id));
    }
    return TKM_OK;
}

static tkm_status offer_role(tkm_loader *loader, const char *role, const char *spelling) {
    return spelling ? tkm_load_own_token(loader, role, tkm_bytes_of(spelling), true) : TKM_OK;
}

tkm_status tkm_rank_encoding_add_tokens(tkm_loader *loader, const tkm_rank_encoding *encoding) {
    uint32_t id = 0;
    for (const char *rest = encoding->special_tokens; *rest; rest += *rest == ' ') {
        tkm_bytes word = {rest, strcspn(rest, " ")};
        rest += word.size;
        if (tkm_parse_id(word) != TKM_NO_ID)
            id = tkm_parse_id(word);
        else
            TKM_TRY(add_word(loader, word, &id));
    }
    TKM_TRY(offer_role(loader, "eos_token", encoding->eos));
    TKM_TRY(offer_role(loader, "bos_token", encoding->bos));
    return offer_role(loader, "pad_token", encoding->pad);
}
