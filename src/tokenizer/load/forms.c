/* Finding the file that holds the vocabulary. */
#include <fnmatch.h>
#include <stdlib.h>

#include "base/folder.h"
#include "store/gguf.h"
#include "store/store.h"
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
    if (tkm_path_has_suffix(name, ".json")) return TKM_FORM_TOKENIZER_JSON;
    if (tkm_path_has_suffix(name, ".txt")) return TKM_FORM_VOCAB_TXT;
    return tkm_path_has_suffix(name, ".tiktoken") ? TKM_FORM_TIKTOKEN : TKM_FORM_SENTENCEPIECE;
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
                           tkm_store_only_file(store, ".tiktoken")};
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

tkm_status tkm_load_find_form(tkm_loader *loader, const char *preferred) {
    const char *file;
    loader->form = form_by_name(loader->store, loader->settings, preferred, &file);
    if (loader->form == TKM_FORM_NONE) {
        tkm_error_format(
            loader->error,
            "%s: no vocabulary here; a tokenizer needs %s, vocab.json with merges.txt, vocab.txt, "
            "a SentencePiece .model, one .tiktoken or one .gguf file",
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
    return TKM_OK;
}

bool tkm_load_is_generic_folder(const tkm_loader *loader) {
    return !tkm_loader_as_written(loader) && !tkm_store_single_file(loader->store) &&
           (strcmp(loader->file, "tokenizer.model") == 0 ||
            strcmp(loader->file, "tiktoken.model") == 0);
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
    if (form == TKM_FORM_SENTENCEPIECE) return tkm_path_has_suffix(file, ".model");
    for (size_t i = 0; form == TKM_FORM_NONE && tkm_store_file_name(store, i); i++)
        if (fnmatch(VERSIONED_FILES, tkm_store_file_name(store, i), 0) == 0) return true;
    return form != TKM_FORM_NONE;
}
