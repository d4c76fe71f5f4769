#include "store/needs.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "store/checkpoint.h"
#include "store/gguf.h"

static const char tokenizer_choice[] =
    "tokenizer.json|tokenizer.*.json|vocab.json+merges.txt|vocab.txt|tokenizer.model|spiece.model|"
    "sentencepiece.bpe.model|tiktoken.model|*.tiktoken";
static const char config_choice[] = "config.json|adapter_config.json|model_index.json";

/* A tokenizer loads without these, but may then behave differently. */
static const char *const tokenizer_companions[] = {
    "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "chat_template.jinja"};
static const char tokenizer_extras[] = "config.json|additional_chat_templates/*.jinja";
static const char config_extras[] =
    "generation_config.json|preprocessor_config.json|processor_config.json";

typedef struct snapshot_view {
    const tkm_store *store;
    const tkm_strings *listed;
    tkm_strings present;
    tkm_lack *lack;
    tkm_error *error;
} snapshot_view;

void tkm_lack_free(tkm_lack *lack) {
    tkm_buffer_free(&lack->text);
    tkm_strings_free(&lack->shards);
    *lack = (tkm_lack){0};
}

static tkm_status note(const snapshot_view *view, const char *missing) {
    tkm_buffer *text = &view->lack->text;
    return tkm_buffer_printf(text, view->error, "%s%s", text->size ? ", " : "", missing);
}

/* "+" joins names only within a choice, since it occurs in real ones, such as "c++". */
static size_t glob_size(const char *choice, const char *glob) {
    return strchr(choice, '|') ? strcspn(glob, "|+") : strlen(glob);
}

/* A copy for matchers whose "*" spans folders, where a "**" folder would demand a slash. */
static char *flatten(const char *glob, size_t size) {
    size_t lead = size > 2 && strncmp(glob, "./", 2) == 0 ? 2 : 0;
    char *flat = strndup(glob + lead, size - lead);
    for (char *at = flat; at && (at = strstr(at, "**/"));)
        memmove(at + 1, at + 3, strlen(at + 3) + 1);
    for (size_t end = flat ? strlen(flat) : 0; end > 0 && flat[end - 1] == '/';) flat[--end] = '\0';
    return flat;
}

/* `*absent` is a match that the repository holds and the snapshot does not. */
static tkm_status match_glob(const snapshot_view *view, const char *glob, size_t size, bool *whole,
                             const char **absent) {
    char *flat = flatten(glob, size);
    if (!flat) return tkm_fail_memory(view->error);
    int flags = FNM_LEADING_DIR | (memmem(glob, size, "**", 2) ? 0 : FNM_PATHNAME);
    *whole = tkm_store_has(view->store, flat);
    for (size_t i = 0; i < view->present.size && !*whole; i++)
        *whole = fnmatch(flat, view->present.data[i], flags) == 0;
    for (size_t i = 0; i < view->listed->size && *whole; i++) {
        const char *name = view->listed->data[i];
        if (fnmatch(flat, name, flags | FNM_PERIOD) != 0 || tkm_store_has(view->store, name))
            continue;
        *whole = false;
        *absent = name;
    }
    free(flat);
    return TKM_OK;
}

static tkm_status check_choice(const snapshot_view *view, const char *choice, const char *shown) {
    bool all = true;
    for (const char *glob = choice;; glob++) {
        size_t size = glob_size(choice, glob);
        if (all) TKM_TRY(match_glob(view, glob, size, &all, &shown));
        glob += size;
        if (*glob == '+') continue;
        if (all) return TKM_OK;
        if (*glob == '\0') return note(view, shown);
        all = true;
    }
}

static bool is_listed(const snapshot_view *view, const char *name) {
    return tkm_find_by_name((const void *)view->listed->data, view->listed->size, sizeof(char *),
                            name);
}

static tkm_status check_tokenizer(const snapshot_view *view) {
    TKM_TRY(check_choice(view, tokenizer_choice, "tokenizer.json (or another vocabulary)"));
    /* The other forms are converted, and need not give the same ids as this one. */
    if (view->lack->text.size == 0 && is_listed(view, "tokenizer.json"))
        TKM_TRY(check_choice(view, "tokenizer.json", "tokenizer.json"));
    for (size_t i = 0; i < TKM_COUNT(tokenizer_companions); i++) {
        const char *name = tokenizer_companions[i];
        if (is_listed(view, name)) TKM_TRY(check_choice(view, name, name));
    }
    return TKM_OK;
}

static tkm_status check_weights(const snapshot_view *view, const char *variant) {
    tkm_checkpoint found;
    tkm_status status = tkm_checkpoint_find(&found, view->store, variant, false, view->error);
    if (status == TKM_OK && !found.format) {
        tkm_checkpoint_free(&found);
        status = tkm_checkpoint_find(&found, view->store, variant, true, view->error);
    }
    tkm_lack *lack = view->lack;
    for (size_t i = 0; i < found.files.size && status == TKM_OK; i++) {
        if (!tkm_store_has(view->store, found.files.data[i]))
            status = tkm_strings_take(&lack->shards, strdup(found.files.data[i]), view->error);
    }
    lack->checkpoint = !found.format;
    tkm_checkpoint_free(&found);
    TKM_TRY(status);
    if (lack->shards.size > 0) return note(view, lack->shards.data[0]);
    if (!lack->checkpoint) return TKM_OK;
    TKM_TRY(note(view, "weights in safetensors or PyTorch form"));
    if (tkm_given(variant))
        TKM_TRY(tkm_buffer_printf(&lack->text, view->error, " of the variant %s", variant));
    for (size_t i = 0; i < view->present.size; i++) {
        const char *name = view->present.data[i], *maker = tkm_foreign_weights(name);
        if (maker) return tkm_buffer_printf(&lack->text, view->error, " (%s is %s's)", name, maker);
    }
    return TKM_OK;
}

static tkm_status check_all(const snapshot_view *view, const tkm_store_options *options) {
    if (view->present.size == 0 && options->needs == 0 && options->required_count == 0)
        return note(view, "any file");
    bool is_gguf = tkm_gguf_find_file(view->store) != NULL;
    if (options->needs & TKM_NEED_TOKENIZER && !is_gguf) TKM_TRY(check_tokenizer(view));
    if (options->needs & TKM_NEED_CONFIG && !is_gguf)
        TKM_TRY(check_choice(view, config_choice, "config.json"));
    if (options->needs & TKM_NEED_WEIGHTS) TKM_TRY(check_weights(view, options->variant));
    for (size_t i = 0; i < options->required_count; i++)
        TKM_TRY(check_choice(view, options->required[i], options->required[i]));
    return TKM_OK;
}

tkm_status tkm_needs_check(const tkm_store *store, const tkm_strings *listed,
                           const tkm_store_options *options, tkm_lack *lack, tkm_error *error) {
    snapshot_view view = {.store = store, .listed = listed, .lack = lack, .error = error};
    TKM_TRY(tkm_store_walk(store, &view.present, error));
    tkm_status status = check_all(&view, options);
    tkm_strings_free(&view.present);
    return status;
}

static tkm_status add_choice(const char *choice, bool may_be_folder, tkm_strings *patterns,
                             tkm_error *error) {
    for (const char *glob = choice;; glob++) {
        size_t size = glob_size(choice, glob);
        TKM_TRY(tkm_strings_take(patterns, flatten(glob, size), error));
        const char *added = patterns->data[patterns->size - 1];
        if (may_be_folder) TKM_TRY(tkm_strings_take(patterns, tkm_path_join(added, "*"), error));
        glob += size;
        if (*glob == '\0') return TKM_OK;
    }
}

static tkm_status add_weights(const char *variant, const tkm_lack *lack, tkm_strings *patterns,
                              tkm_error *error) {
    /* Many repositories hold both forms, so the second is asked for only if the first is absent. */
    if (!lack) return tkm_checkpoint_patterns(TKM_CHECKPOINT_SAFETENSORS, variant, patterns, error);
    if (lack->checkpoint)
        return tkm_checkpoint_patterns(TKM_CHECKPOINT_PYTORCH, variant, patterns, error);
    for (size_t i = 0; i < lack->shards.size; i++)
        TKM_TRY(tkm_strings_take(patterns, strdup(lack->shards.data[i]), error));
    return TKM_OK;
}

tkm_status tkm_needs_patterns(const tkm_store_options *options, const tkm_lack *lack,
                              tkm_strings *patterns, tkm_error *error) {
    size_t needs = options->needs;
    if (needs == 0 && options->required_count == 0) needs = TKM_NEED_TOKENIZER | TKM_NEED_CONFIG;
    if (needs & TKM_NEED_TOKENIZER) {
        TKM_TRY(add_choice(tokenizer_choice, false, patterns, error));
        for (size_t i = 0; i < TKM_COUNT(tokenizer_companions); i++)
            TKM_TRY(add_choice(tokenizer_companions[i], false, patterns, error));
        TKM_TRY(add_choice(tokenizer_extras, false, patterns, error));
    }
    if (needs & (TKM_NEED_CONFIG | TKM_NEED_WEIGHTS)) {
        TKM_TRY(add_choice(config_choice, false, patterns, error));
        TKM_TRY(add_choice(config_extras, false, patterns, error));
    }
    if (needs & TKM_NEED_WEIGHTS) TKM_TRY(add_weights(options->variant, lack, patterns, error));
    for (size_t i = 0; i < options->required_count; i++)
        TKM_TRY(add_choice(options->required[i], true, patterns, error));
    return TKM_OK;
}
