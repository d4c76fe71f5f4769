/* Everything that defines a tokenizer, after its files were read and all rules were applied. */
#ifndef TKM_TOKENIZER_LOAD_BLUEPRINT_H
#define TKM_TOKENIZER_LOAD_BLUEPRINT_H

#include <jansson.h>

#include "tokenizer/model/model.h"

/* A token that is matched in the text before the model runs. */
typedef struct tkm_blueprint_token {
    char *content; /* Valid UTF-8, never empty, with a NUL after it; it may contain NUL too. */
    size_t size;
    uint32_t id;
    bool special, normalized, single_word, lstrip, rstrip;
} tkm_blueprint_token;

/* What a class does to the decoder's text. */
typedef enum tkm_decode_finish {
    TKM_FINISH_AS_DECODED,
    /* Before any clean-up, "</w>" becomes a space and the ends are stripped as by str.strip(). */
    TKM_FINISH_CLIP,
    /* After any clean-up, matches of <\|\d+\.\d+\|> go. When special tokens are skipped, ids that
     * begin with <|startofprev|> lose all that is before <|startoftranscript|>. */
    TKM_FINISH_WHISPER,
    /* Before the decoder, a run of equal ids becomes one, and then the padding token goes. */
    TKM_FINISH_CTC
} tkm_decode_finish;

typedef struct tkm_blueprint {
    char *origin; /* The file that the stages came from, for messages. */

    /* In tokenizer.json's schema and not yet validated; NULL (never a JSON null) when absent. */
    json_t *normalizer, *pre_tokenizer, *post_processor, *decoder, *truncation, *padding;

    tkm_model_spec model;

    /* In the order of adding. No content comes twice. `added_index` maps contents to places. */
    TKM_ARRAY(tkm_blueprint_token) added;
    tkm_vocab added_index;
    uint32_t next_added_id; /* Above every id in `added`. */

    /* An object from roles to spellings: "bos_token", "eos_token", "unk_token", "sep_token",
     * "pad_token", "cls_token", "mask_token" in this order, then a model's own such as
     * "image_token". A role that is not filled is left out. */
    json_t *roles;
    json_t *extra_special_tokens; /* An array of spellings. */

    /* An object from names to template sources; a lone template is named "default". */
    json_t *chat_templates;

    json_t *model_input_names; /* An array of strings. */
    char *class_name;          /* As transformers names the class that it would build. */
    uint64_t model_max_length; /* 0 when there is no limit. */
    bool pad_left, truncate_left;
    bool clean_up_tokenization_spaces; /* Whether decoding really does so by default. */
    bool split_special_tokens;         /* Special tokens' spellings stay text by default. */
    tkm_decode_finish decode_finish;

    json_t *config; /* The rest of tokenizer_config.json, kept for saving. */
} tkm_blueprint;

/* An empty blueprint whose roles, lists and config are there, and empty. */
tkm_status tkm_blueprint_create(tkm_blueprint **out, tkm_error *error);
void tkm_blueprint_free(tkm_blueprint *blueprint);

/* NULL if `content` is no added token. Valid until the next one is added. */
tkm_blueprint_token *tkm_blueprint_find_added(const tkm_blueprint *blueprint, tkm_bytes content);

/* Looks among the added tokens, then in the model. TKM_NO_ID if there is none. */
uint32_t tkm_blueprint_token_id(const tkm_blueprint *blueprint, tkm_bytes spelling);

/* Adds a copy of `token` as the reference does: its `id` is ignored, a known spelling keeps its id
 * and takes the new flags (but stays special), and an empty one is skipped. */
tkm_status tkm_blueprint_add_token(tkm_blueprint *blueprint, const tkm_blueprint_token *token,
                                   tkm_error *error);

#endif
