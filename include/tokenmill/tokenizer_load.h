/** Loading a tokenizer from any of its file forms, and saving it. */
#ifndef TOKENMILL_TOKENIZER_LOAD_H
#define TOKENMILL_TOKENIZER_LOAD_H

#include "tokenmill/store.h"
#include "tokenmill/tokenizer.h"

enum {
    /** Follows tokenizer.json alone, where AutoTokenizer would rebuild parts of it by class. The
     *  other files then only name roles and chat templates. */
    TKM_LOAD_AS_WRITTEN = 1
};

/** Gives a token another spelling and keeps its id. `from` must be a token, and `to` must not. */
typedef struct tkm_token_rename {
    const char *from, *to;
} tkm_token_rename;

typedef struct tkm_load_options {
    size_t struct_size;
    size_t flags;                   /**< TKM_LOAD_* bits. */
    const tkm_store_options *store; /**< How the source is opened, or NULL; `needs` is set here. */
    const tkm_token_rename *renames;
    size_t rename_count;
    const char *rename_preset; /**< More renames, by name: "nemotron-vision". May be NULL. */
    tkm_warning_fn warn;       /**< May be NULL. */
    void *context;             /**< For `warn`. */
    /** NULL, or a JSON object whose members replace those of tokenizer_config.json. */
    const char *settings;
    /** For a rank file or vocab.json, which do not say how text is split: a regular expression as
     *  tiktoken takes it, or gpt2, llama3, o200k, qwen2, qwen3.5, tekken or kimi. May be NULL. */
    const char *split_pattern;
} tkm_load_options;
#define TKM_LOAD_OPTIONS_INIT                                                                      \
    { sizeof(tkm_load_options) }

/** Loads "bytes", which is built in, or whatever tkm_store_open() takes. Keeps no argument;
 *  `options` may be NULL. Release `*out` with tkm_tokenizer_free(); on failure it is NULL. */
TKM_API tkm_status tkm_tokenizer_load(const char *source, const tkm_load_options *options,
                                      tkm_tokenizer **out, tkm_error *error);

/** The same from an open store, which may be freed afterwards. TKM_ERR_NOT_FOUND means that the
 *  store holds no vocabulary, or lacks a token that is to be renamed. */
TKM_API tkm_status tkm_tokenizer_load_from_store(const tkm_store *store,
                                                 const tkm_load_options *options,
                                                 tkm_tokenizer **out, tkm_error *error);

/** Whether the store has a file that a tokenizer would be loaded from. */
TKM_API bool tkm_store_has_tokenizer(const tkm_store *store);

/** Makes a store in memory with tokenizer.json and tokenizer_config.json, from which this library
 *  and AutoTokenizer load the same tokenizer. Release it with tkm_store_free(). */
TKM_API tkm_status tkm_tokenizer_save_to_store(const tkm_tokenizer *tokenizer, tkm_store **out,
                                               tkm_error *error);

/** Writes those two files into `folder`, which is made if need be. Each replaces a file or link of
 *  its name whole. Chat template files, which would hide the saved templates, are rewritten or
 *  removed; other files stay. */
TKM_API tkm_status tkm_tokenizer_save(const tkm_tokenizer *tokenizer, const char *folder,
                                      tkm_error *error);

#define TKM_TOKENIZER_DIGEST_SIZE 33

/** Writes 32 hexadecimal digits and a NUL. They cover the stages, vocabulary, added tokens, roles
 *  and chat templates, and do not depend on paths or on how the files are laid out. */
TKM_API tkm_status tkm_tokenizer_digest(const tkm_tokenizer *tokenizer,
                                        char hex[TKM_TOKENIZER_DIGEST_SIZE], tkm_error *error);

#endif
