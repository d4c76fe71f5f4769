/* The state of one load, and its steps. Each step reports to `loader->error`. */
#ifndef TKM_TOKENIZER_LOAD_LOADER_H
#define TKM_TOKENIZER_LOAD_LOADER_H

#include "base/arena.h"
#include "base/cpu.h"
#include "tokenizer/load/blueprint.h"
#include "tokenmill/tokenizer_load.h"

/* The kind of file that holds the vocabulary. */
typedef enum tkm_file_form {
    TKM_FORM_NONE,
    TKM_FORM_TOKENIZER_JSON,
    TKM_FORM_VOCAB_JSON,
    TKM_FORM_VOCAB_TXT,
    TKM_FORM_SENTENCEPIECE,
    TKM_FORM_TIKTOKEN,
    TKM_FORM_TEKKEN,
    TKM_FORM_GGUF
} tkm_file_form;

/* An added token as a file lists it. Its `id` only orders the list. */
typedef struct tkm_listed_token {
    tkm_blueprint_token token;
    bool has_normalized; /* Otherwise it is normalized unless it turns out special. */
    size_t place;        /* In its list, for a stable sort. */
} tkm_listed_token;

typedef TKM_ARRAY(tkm_listed_token) tkm_listed_tokens;

typedef struct tkm_loader {
    const tkm_store *store;
    const char *source;     /* As the user named it. */
    const char *named_file; /* Where the user named one file of the folder that is read; or NULL. */
    tkm_load_options options;
    tkm_isa isa;
    tkm_error *error;
    tkm_arena arena;    /* The listed tokens' contents. */
    tkm_buffer scratch; /* For the JSON scanner. */

    tkm_blueprint *blueprint;
    json_t *settings;     /* The blueprint's `config`: tokenizer_config.json and what joins it. */
    json_t *model_config; /* config.json; NULL if there is none. */
    tkm_file_form form;
    const char *file; /* The one of that form. */
    const struct tkm_tokenizer_class *class;
    bool keeps_stages;   /* The class only lends its defaults, such as roles. */
    json_t *class_parts; /* An array that owns what tkm_class_part() gave out. */

    bool settings_list_tokens;     /* They have "added_tokens_decoder", which hides older files. */
    tkm_listed_tokens listed;      /* What the class is to add. */
    tkm_listed_tokens file_tokens; /* The "added_tokens" of tokenizer.json. */
    json_t *precompiled;           /* The file's Precompiled normalizer, which some classes keep. */
} tkm_loader;

static inline bool tkm_loader_as_written(const tkm_loader *loader) {
    return loader->options.flags & TKM_LOAD_AS_WRITTEN;
}

/* forms.c: sets `form` and `file`. `preferred`, if there, comes second only to tokenizer.json. */
tkm_status tkm_load_find_form(tkm_loader *loader, const char *preferred);

/* Where `store` is one file that needs those beside it, opens their folder. Else `*out` is NULL. */
tkm_status tkm_load_open_folder_around(const tkm_store *store, tkm_store **out, tkm_error *error);

/* settings.c: tokenizer_config.json and config.json; the older files and the chat templates; and,
 * last of all, the blueprint's fields. */
tkm_status tkm_load_settings(tkm_loader *loader);
tkm_status tkm_load_companion_files(tkm_loader *loader);
tkm_status tkm_load_apply_settings(tkm_loader *loader);

/* One reader for each form. They fill the model, and the stages if the class brings none. */
tkm_status tkm_load_tokenizer_json(tkm_loader *loader);
tkm_status tkm_load_vocab_json(tkm_loader *loader);
tkm_status tkm_load_vocab_txt(tkm_loader *loader);
tkm_status tkm_load_sentencepiece(tkm_loader *loader);
tkm_status tkm_load_tiktoken(tkm_loader *loader);
tkm_status tkm_load_tekken(tkm_loader *loader);
tkm_status tkm_load_gguf(tkm_loader *loader);
tkm_status tkm_load_bytes(tkm_loader *loader);

/* Adds the 256 bytes to the vocabulary, as byte-level BPE spells them. */
tkm_status tkm_load_byte_tokens(tkm_loader *loader, uint32_t first_id);

/* special_tokens.c: fills the roles, and adds the listed tokens and those in roles. */
tkm_status tkm_load_special_tokens(tkm_loader *loader);

/* Adds a token that the vocabulary's own file marks, and offers it for `role` unless that is NULL.
 */
tkm_status tkm_load_own_token(tkm_loader *loader, const char *role, tkm_bytes spelling,
                              bool special);

/* rename.c */
tkm_status tkm_load_rename(tkm_loader *loader);

#endif
