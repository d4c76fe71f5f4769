/** A tokenizer's vocabulary, special tokens and settings. tokenizer_load.h makes one; encode.h and
 *  decode.h use it. */
#ifndef TOKENMILL_TOKENIZER_H
#define TOKENMILL_TOKENIZER_H

#include "tokenmill/base.h"

/** Any number of threads may share one, and it survives fork(). Whatever a function lends out of
 *  it stays valid until it is changed or freed. */
typedef struct tkm_tokenizer tkm_tokenizer;

/** Free its encoders and decode streams first. Accepts NULL. */
TKM_API void tkm_tokenizer_free(tkm_tokenizer *tokenizer);

/** The number of tokens, added ones included: `len(tokenizer)` in transformers. */
TKM_API size_t tkm_tokenizer_vocab_size(const tkm_tokenizer *tokenizer);

/** No token, and nothing that encoding gives, has a higher id. Lower ids may be unused. */
TKM_API uint32_t tkm_tokenizer_max_id(const tkm_tokenizer *tokenizer);

/** Takes a token as the vocabulary spells it. TKM_NO_ID if there is none. */
TKM_API uint32_t tkm_tokenizer_token_to_id(const tkm_tokenizer *tokenizer, tkm_bytes token);

/** `data` is NULL if no token has that id. */
TKM_API tkm_bytes tkm_tokenizer_id_to_token(const tkm_tokenizer *tokenizer, uint32_t id);

/** The flags of an added token: one that is found in the text before the model runs. */
enum {
    TKM_TOKEN_SPECIAL = 1,     /**< Decoding can skip it, and encoding can leave it as text. */
    TKM_TOKEN_NORMALIZED = 2,  /**< It is looked for in normalized text. */
    TKM_TOKEN_SINGLE_WORD = 4, /**< It does not match next to a letter, digit or underscore. */
    TKM_TOKEN_LSTRIP = 8,      /**< It takes the whitespace before it. */
    TKM_TOKEN_RSTRIP = 16      /**< It takes the whitespace after it. */
};

typedef struct tkm_added_token {
    tkm_bytes content;
    uint32_t id;
    uint32_t flags; /**< TKM_TOKEN_* bits. */
} tkm_added_token;

/** Lists the added tokens: fills `*token`, or returns false when `index` is past the last. */
TKM_API bool tkm_tokenizer_added_token(const tkm_tokenizer *tokenizer, size_t index,
                                       tkm_added_token *token);

/** Whether `id` is an added token with TKM_TOKEN_SPECIAL. */
TKM_API bool tkm_tokenizer_is_special(const tkm_tokenizer *tokenizer, uint32_t id);

/** The token in a role: "bos_token", "eos_token", "unk_token", "sep_token", "pad_token",
 *  "cls_token", "mask_token" or a model's own. TKM_NO_ID if the role is not filled. */
TKM_API uint32_t tkm_tokenizer_role_id(const tkm_tokenizer *tokenizer, const char *role);

/** Both give the ids that the template puts before, or after, a single text. */
TKM_API const uint32_t *tkm_tokenizer_prefix_ids(const tkm_tokenizer *tokenizer, size_t *count);
TKM_API const uint32_t *tkm_tokenizer_suffix_ids(const tkm_tokenizer *tokenizer, size_t *count);

/** How many ids the template adds to one text, or to a pair. */
TKM_API size_t tkm_tokenizer_template_size(const tkm_tokenizer *tokenizer, bool pair);

/** The source of the chat template `name`; NULL names the default. `data` is NULL if none. */
TKM_API tkm_bytes tkm_tokenizer_chat_template(const tkm_tokenizer *tokenizer, const char *name);

/** Appends a JSON object with the tokenizer's stages, sizes, special tokens and settings. Its keys
 *  are listed in docs/tokenizers.md. */
TKM_API tkm_status tkm_tokenizer_describe(const tkm_tokenizer *tokenizer, tkm_buffer *json,
                                          tkm_error *error);

/** Appends a JSON object with the settings that it was loaded with, such as "add_prefix_space",
 *  less its tokens and chat templates. tkm_tokenizer_configure() does not change them. */
TKM_API tkm_status tkm_tokenizer_loaded_settings(const tkm_tokenizer *tokenizer, tkm_buffer *json,
                                                 tkm_error *error);

/* The functions below change the tokenizer. No other thread may use it meanwhile, and it may have
 * no decode stream; its encoders stay valid. After TKM_ERR_MEMORY it can only be freed. */

/** Adds tokens and ignores their `id`: a known spelling keeps its id and takes the new flags.
 *  `*changed`, unless NULL, counts those that were not added tokens with these flags already. */
TKM_API tkm_status tkm_tokenizer_add_tokens(tkm_tokenizer *tokenizer, const tkm_added_token *tokens,
                                            size_t count, size_t *changed, tkm_error *error);

/** Changes the settings that the JSON object names: "special_tokens" (roles to spellings; null
 *  empties a role), "extra_special_tokens", "chat_templates", "model_max_length", "padding_side",
 *  "truncation_side", "split_special_tokens", "clean_up_tokenization_spaces", "model_input_names".
 *  It adds no token. */
TKM_API tkm_status tkm_tokenizer_configure(tkm_tokenizer *tokenizer, tkm_bytes json,
                                           tkm_error *error);

#endif
