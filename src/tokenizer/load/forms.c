/* Finding the file that holds the vocabulary. */
#include <fnmatch.h>
#include <stdlib.h>

#include "base/folder.h"
#include "store/gguf.h"
#include "store/store.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"

/* The release of transformers whose behaviour is followed. */
#define REFERENCE_VERSION "5.17.0"
#define VERSIONED_FILES "tokenizer.[0-9]*.json"

/* Compares the leading dotted numbers. */
static bool version_is_reached(const char *version) {
    const char *ours = REFERENCE_VERSION;
    for (int part = 0; part < 3; part++) {
        char *their_end, *our_end;
        long theirs = strtol(version, &their_end, 10), own = strtol(ours, &our_end, 10);
        if (theirs != own) return theirs < own;
        version = their_end + (*their_end == '.');
        ours = our_end + (*our_end == '.');
    }
    return true;
}

/* "fast_tokenizer_files" lists files named tokenizer.VERSION.json. transformers goes through the
 * versions in the order of their spelling, and takes the last before one that is too new. */
static const char *tokenizer_json_name(const json_t *settings) {
    const json_t *files = json_object_get(settings, "fast_tokenizer_files");
    const char *prefix = "tokenizer.", *too_new = NULL, *best = NULL;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < json_array_size(files); i++) {
            const char *name = json_string_value(json_array_get(files, i));
            if (!name || fnmatch(VERSIONED_FILES, name, 0) != 0) continue;
            if (too_new && strcmp(name, too_new) >= 0) continue;
            if (!version_is_reached(name + strlen(prefix)))
                too_new = name;
            else if (pass == 1 && (!best || strcmp(name, best) > 0))
                best = name;
        }
    }
    return best ? best : "tokenizer.json";
}

static tkm_file_form form_of_name(const char *name) {
    if (strcmp(name, "vocab.json") == 0) return TKM_FORM_VOCAB_JSON;
    if (strcmp(name, "tekken.json") == 0) return TKM_FORM_TEKKEN;
    if (tkm_path_has_suffix(name, ".json")) return TKM_FORM_TOKENIZER_JSON;
    if (tkm_path_has_suffix(name, ".txt")) return TKM_FORM_VOCAB_TXT;
    return tkm_path_has_suffix(name, ".tiktoken") ? TKM_FORM_TIKTOKEN : TKM_FORM_SENTENCEPIECE;
}

/* The last by name of Mistral's tokenizer.model.v3 and the like; NULL if there is none. */
static const char *versioned_model_name(const tkm_store *store) {
    const char *found = NULL, *name;
    for (size_t i = 0; (name = tkm_store_file_name(store, i)); i++)
        if (fnmatch("tokenizer.model.v[0-9]*", name, 0) == 0) found = name;
    return found;
}

static tkm_file_form form_by_name(const tkm_store *store, const json_t *settings,
                                  const char *preferred, const char **file) {
    const char *names[] = {tokenizer_json_name(settings),
                           preferred,
                           "tokenizer.model",
                           "tiktoken.model",
                           "vocab.json",
                           "vocab.txt",
                           "spiece.model",
                           "sentencepiece.bpe.model",
                           tkm_store_only_file(store, ".tiktoken"),
                           "spm.model",
                           "sentencepiece.model",
                           "tekken.json",
                           versioned_model_name(store)};
    for (size_t i = 0; i < TKM_COUNT(names); i++) {
        *file = names[i];
        if (*file && tkm_store_has(store, *file)) return form_of_name(*file);
    }
    *file = tkm_gguf_find_file(store);
    if (*file) return TKM_FORM_GGUF;
    *file = tkm_store_single_file(store);
    return *file ? form_of_name(*file) : TKM_FORM_NONE;
}

/* The name does not tell a SentencePiece model from other forms. It begins with a piece (field 1,
 * whose tag is a line feed), and control bytes follow soon, which no text form has. */
static tkm_file_form form_of_content(tkm_bytes content) {
    size_t size = TKM_MIN(content.size, (size_t)256);
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)content.data[i];
        if (byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t')
            return TKM_FORM_SENTENCEPIECE;
    }
    return memchr(content.data, '{', size) ? TKM_FORM_TOKENIZER_JSON : TKM_FORM_TIKTOKEN;
}

/* Such a file begins with its configuration or its ranks, whatever it is called. */
static bool is_tekken(tkm_bytes content) {
    static const char *const keys[] = {"\"default_vocab_size\"", "\"token_bytes\""};
    for (size_t i = 0; i < TKM_COUNT(keys); i++)
        if (memmem(content.data, TKM_MIN(content.size, (size_t)1024), keys[i], strlen(keys[i])))
            return true;
    return false;
}

tkm_status tkm_load_find_form(tkm_loader *loader, const char *preferred) {
    const char *file = loader->named_file;
    loader->form =
        file ? form_of_name(file) : form_by_name(loader->store, loader->settings, preferred, &file);
    if (loader->form == TKM_FORM_NONE) {
        tkm_error_format(
            loader->error,
            "%s: no vocabulary here; a tokenizer needs %s, vocab.json with merges.txt, vocab.txt, "
            "a SentencePiece .model, tekken.json, one .tiktoken or one .gguf file",
            tkm_store_label(loader->store), tokenizer_json_name(loader->settings));
        tkm_store_suggest_folders(loader->store, loader->error);
        return TKM_ERR_NOT_FOUND;
    }
    loader->file = tkm_arena_copy(&loader->arena, tkm_bytes_of(file));
    if (!loader->file) return tkm_fail_memory(loader->error);

    tkm_bytes content;
    TKM_TRY(tkm_store_read(loader->store, file, &content, loader->error));
    if (content.size == 0)
        return tkm_load_blame(
            loader, file, 0,
            tkm_fail(loader->error, TKM_ERR_FORMAT, "the file is empty; fetch it again"));
    if (loader->form == TKM_FORM_SENTENCEPIECE) loader->form = form_of_content(content);
    if (loader->form == TKM_FORM_TOKENIZER_JSON && is_tekken(content))
        loader->form = TKM_FORM_TEKKEN;
    return TKM_OK;
}

/* A SentencePiece model and a GGUF file are complete, and a file of another name is not the one
 * that the folder's configuration describes. */
static bool takes_settings(const tkm_store *store, const char *name) {
    tkm_bytes content;
    if (strcmp(name, "tokenizer.model") == 0)
        return tkm_store_read(store, name, &content, NULL) == TKM_OK && content.size > 0 &&
               form_of_content(content) == TKM_FORM_TIKTOKEN;
    return tkm_words_contain("tokenizer.json vocab.json vocab.txt tiktoken.model tekken.json",
                             tkm_bytes_of(name)) ||
           fnmatch(VERSIONED_FILES, name, 0) == 0;
}

tkm_status tkm_load_open_folder_around(const tkm_store *store, tkm_store **out, tkm_error *error) {
    *out = NULL;
    const char *name = tkm_store_single_file(store), *path = tkm_store_label(store);
    if (!name || !takes_settings(store, name)) return TKM_OK;
    int size = (int)(strlen(path) - strlen(name));
    char *folder = size > 0 ? tkm_format("%.*s", size - (size > 1), path) : strdup(".");
    tkm_status status = folder ? tkm_store_open_folder(folder, out, error) : tkm_fail_memory(error);
    free(folder);
    TKM_TRY(status);
    static const char *const companions[] = {"tokenizer_config.json", "special_tokens_map.json",
                                             "added_tokens.json", "chat_template.jinja"};
    for (size_t i = 0; i < TKM_COUNT(companions); i++)
        if (tkm_store_has(*out, companions[i])) return TKM_OK;
    if (strcmp(name, "vocab.json") == 0) return TKM_OK; /* It needs merges.txt. */
    tkm_store_free(*out);
    *out = NULL;
    return TKM_OK;
}

/* A damaged file counts, so that loading it says what is wrong. */
static bool gguf_has_tokens(const tkm_store *store, const char *file) {
    tkm_gguf gguf;
    if (tkm_gguf_open(&gguf, store, file, NULL) != TKM_OK) return true;
    bool found = tkm_gguf_find(&gguf, "tokenizer.ggml.tokens") != NULL;
    tkm_gguf_close(&gguf);
    return found;
}

bool tkm_store_has_tokenizer(const tkm_store *store) {
    const char *file;
    tkm_file_form form = form_by_name(store, NULL, NULL, &file);
    if (form == TKM_FORM_GGUF) return gguf_has_tokens(store, file);
    if (form == TKM_FORM_SENTENCEPIECE) return strstr(file, ".model") != NULL;
    for (size_t i = 0; form == TKM_FORM_NONE && tkm_store_file_name(store, i); i++)
        if (fnmatch(VERSIONED_FILES, tkm_store_file_name(store, i), 0) == 0) return true;
    return form != TKM_FORM_NONE;
}
