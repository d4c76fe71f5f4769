#include "store/needs.h"

#include <stdlib.h>

#include "store/checkpoint.h"
#include "store/gguf.h"
#include "store/globs.h"
#include "store/json_tree.h"
#include "store/snapshot_view.h"

static const char tokenizer_choice[] =
    "tokenizer.json|tokenizer.*.json|vocab.json+merges.txt|vocab.txt|tokenizer.model|spiece.model|"
    "sentencepiece.bpe.model|tiktoken.model|*.tiktoken";
/* These are fetched only from a repository with none of the above. */
static const char rare_tokenizer_choice[] =
    "tekken.json|tokenizer.model.v[0-9]*|spm.model|sentencepiece.model";
static const char config_choice[] = "config.json|adapter_config.json|model_index.json";

#define TOKENIZER_CONFIG "tokenizer_config.json"
#define TEMPLATES "additional_chat_templates/*.jinja"

/* A tokenizer loads without any one of these, but may then give other ids. The other forms of a
 * vocabulary are converted, and need not give the same ids as tokenizer.json. */
static const char *const tokenizer_companions[] = {TOKENIZER_CONFIG,          "tokenizer.json",
                                                   "special_tokens_map.json", "added_tokens.json",
                                                   "chat_template.jinja",     "config.json"};
static const char *const config_companions[] = {
    "generation_config.json", "preprocessor_config.json", "processor_config.json"};

void tkm_lack_free(tkm_lack *lack) {
    tkm_buffer_free(&lack->text);
    tkm_strings_free(&lack->patterns);
    free(lack->skipped);
    *lack = (tkm_lack){0};
}

bool tkm_lack_has_doubts(const tkm_lack *lack) {
    return lack->unknown_file || lack->has_unknown_matches || lack->patterns.size > 0;
}

/* "+" joins names only within a choice, since it occurs in real ones, such as "c++". */
static size_t glob_size(const char *choice, const char *glob) {
    return strchr(choice, '|') ? strcspn(glob, "|+") : strlen(glob);
}

/* `*missing`, for free(), is a match that the repository holds and the snapshot does not. */
static tkm_status find_missing(const tkm_snapshot_view *view, tkm_bytes glob,
                               const tkm_strings *cached, char **missing) {
    if (!view->lack->is_listed) return tkm_snapshot_judge_unlisted(view, glob, cached, missing);
    tkm_strings listed = {0};
    tkm_status status = tkm_glob_select(glob, &view->known->listed, &listed, view->error);
    for (size_t i = 0; i < listed.size && !*missing; i++) {
        if (tkm_store_has(view->store, listed.data[i])) continue;
        *missing = listed.data[i];
        listed.data[i] = NULL;
    }
    tkm_strings_free(&listed);
    return status;
}

static tkm_status match_glob(const tkm_snapshot_view *view, tkm_bytes glob, bool is_required,
                             bool *is_whole, char **missing) {
    tkm_strings cached = {0};
    char *name = tkm_pattern_of_glob(glob), *found = NULL;
    tkm_status status = name ? tkm_glob_select(glob, &view->present, &cached, view->error)
                             : tkm_fail_memory(view->error);
    if (status == TKM_OK && is_required && cached.size > 0)
        status = find_missing(view, glob, &cached, &found);
    /* A file in a hidden folder is there, though no walk finds it. */
    *is_whole = name && !found && (cached.size > 0 || tkm_store_has(view->store, name));
    if (found) {
        free(*missing);
        *missing = found;
    }
    tkm_strings_free(&cached);
    free(name);
    return status;
}

/* Where `is_required`, a glob needs all its matches; otherwise any one will do. */
static tkm_status match_choice(const tkm_snapshot_view *view, const char *choice, bool is_required,
                               bool *is_met, char **missing) {
    *is_met = true;
    for (const char *glob = choice;; glob++) {
        size_t size = glob_size(choice, glob);
        if (*is_met)
            TKM_TRY(match_glob(view, (tkm_bytes){glob, size}, is_required, is_met, missing));
        glob += size;
        if (*glob == '+') continue;
        if (*is_met || *glob == '\0') return TKM_OK;
        *is_met = true;
    }
}

static tkm_status check_required(const tkm_snapshot_view *view, const char *choice) {
    bool is_met;
    char *missing = NULL;
    tkm_status status = match_choice(view, choice, true, &is_met, &missing);
    if (status == TKM_OK && !is_met)
        status = tkm_snapshot_note_lack(view, missing ? missing : choice);
    free(missing);
    return status;
}

/* Where the hub cannot be asked, a companion that may not exist is done without. */
static tkm_status check_companion(const tkm_snapshot_view *view, const char *name) {
    if (tkm_store_has(view->store, name)) return TKM_OK;
    tkm_lack *lack = view->lack;
    if (lack->is_listed)
        return tkm_sorted_hold(&view->known->listed, name) ? tkm_snapshot_note_lack(view, name)
                                                           : TKM_OK;
    if (tkm_sorted_hold(&view->known->absent, name)) return TKM_OK;
    if (!lack->unknown_file) lack->unknown_file = name;
    /* Nearly every repository has this one, and it decides the class and the special tokens. */
    return strcmp(name, TOKENIZER_CONFIG) == 0 ? tkm_snapshot_note_lack(view, name) : TKM_OK;
}

static bool names_its_class(const tkm_store *store) {
    static const char key[] = "\"tokenizer_class\"";
    tkm_bytes text;
    return tkm_store_read(store, TOKENIZER_CONFIG, &text, NULL) == TKM_OK &&
           memmem(text.data, text.size, key, strlen(key));
}

/* The ids of these classes are bytes or code points, so their repositories have no vocabulary. */
static bool names_class_without_vocabulary(const json_t *settings) {
    static const char *const classes[][2] = {{"ByT5Tokenizer", "byt5"},
                                             {"CanineTokenizer", "canine"},
                                             {"DiaTokenizer", "dia"},
                                             {"PerceiverTokenizer", "perceiver"}};
    const char *class = json_string_value(json_object_get(settings, "tokenizer_class"));
    const char *name = class ? class : json_string_value(json_object_get(settings, "model_type"));
    for (size_t i = 0; name && i < TKM_COUNT(classes); i++)
        if (strcmp(name, classes[i][class ? 0 : 1]) == 0) return true;
    return false;
}

/* A file that is absent or damaged names no class. */
static tkm_status needs_no_vocabulary(const tkm_snapshot_view *view, bool *out) {
    const char *file = names_its_class(view->store) ? TOKENIZER_CONFIG : "config.json";
    tkm_bytes text;
    json_t *settings = NULL;
    tkm_status status = tkm_store_read(view->store, file, &text, NULL);
    if (status == TKM_OK) status = tkm_json_parse(text, &settings, NULL);
    *out = names_class_without_vocabulary(settings);
    json_decref(settings);
    return status == TKM_ERR_MEMORY ? tkm_fail_memory(view->error) : TKM_OK;
}

static tkm_status check_tokenizer(const tkm_snapshot_view *view, bool is_needed) {
    bool is_there;
    char *missing = NULL;
    TKM_TRY(match_choice(view, tokenizer_choice, false, &is_there, &missing));
    if (!is_there) TKM_TRY(match_choice(view, rare_tokenizer_choice, false, &is_there, &missing));
    if (!is_there && is_needed) TKM_TRY(needs_no_vocabulary(view, &is_there));
    view->lack->has_vocabulary = is_there;
    if (!is_there)
        return is_needed ? tkm_snapshot_note_lack(view, "tokenizer.json (or another vocabulary)")
                         : TKM_OK;
    for (size_t i = 0; i < TKM_COUNT(tokenizer_companions); i++) {
        const char *name = tokenizer_companions[i];
        if (strcmp(name, "config.json") != 0 || !names_its_class(view->store))
            TKM_TRY(check_companion(view, name));
    }
    if (!view->lack->is_listed) return TKM_OK;
    tkm_status status = find_missing(view, tkm_bytes_of(TEMPLATES), NULL, &missing);
    if (status == TKM_OK && missing) status = tkm_snapshot_note_lack(view, missing);
    free(missing);
    return status;
}

static tkm_status check_config(const tkm_snapshot_view *view) {
    bool is_there;
    char *missing = NULL;
    TKM_TRY(match_choice(view, config_choice, false, &is_there, &missing));
    if (!is_there) return tkm_snapshot_note_lack(view, "config.json");
    for (size_t i = 0; i < TKM_COUNT(config_companions); i++)
        TKM_TRY(check_companion(view, config_companions[i]));
    return TKM_OK;
}

static tkm_status check_weights(const tkm_snapshot_view *view, const char *variant) {
    tkm_checkpoint found;
    tkm_status status = tkm_checkpoint_find(&found, view->store, variant, false, view->error);
    if (status == TKM_OK && !found.format) {
        tkm_checkpoint_free(&found);
        status = tkm_checkpoint_find(&found, view->store, variant, true, view->error);
    }
    tkm_lack *lack = view->lack;
    for (size_t i = 0, missing = 0; i < found.files.size && status == TKM_OK; i++) {
        if (tkm_store_has(view->store, found.files.data[i])) continue;
        status = tkm_snapshot_want(view, found.files.data[i]);
        if (status == TKM_OK && missing++ == 0)
            status = tkm_snapshot_note_lack(view, found.files.data[i]);
    }
    lack->checkpoint = !found.format;
    tkm_checkpoint_free(&found);
    TKM_TRY(status);
    if (!lack->checkpoint) return TKM_OK;
    TKM_TRY(tkm_snapshot_note_lack(view, "weights in safetensors or PyTorch form"));
    if (tkm_given(variant))
        TKM_TRY(tkm_buffer_printf(&lack->text, view->error, " of the variant %s", variant));
    for (size_t i = 0; i < view->present.size; i++) {
        const char *name = view->present.data[i], *maker = tkm_foreign_weights(name);
        if (maker) return tkm_buffer_printf(&lack->text, view->error, " (%s is %s's)", name, maker);
    }
    return TKM_OK;
}

static tkm_status check_all(const tkm_snapshot_view *view, const tkm_needs *needs) {
    if (needs->data) return tkm_snapshot_check_data(view, needs->data);
    const tkm_store_options *options = &needs->options;
    if (view->present.size == 0 && options->needs == 0 && options->required_count == 0)
        return tkm_snapshot_note_lack(view, "any file");
    if (!tkm_gguf_find_file(view->store)) {
        bool needs_tokenizer = options->needs & TKM_NEED_TOKENIZER;
        if (needs_tokenizer || needs->opens_store) TKM_TRY(check_tokenizer(view, needs_tokenizer));
        bool is_model =
            options->needs & TKM_NEED_WEIGHTS && tkm_sorted_hold(&view->present, "config.json");
        if (options->needs & TKM_NEED_CONFIG || is_model) TKM_TRY(check_config(view));
    }
    if (options->needs & TKM_NEED_WEIGHTS) TKM_TRY(check_weights(view, options->variant));
    for (size_t i = 0; i < options->required_count; i++)
        TKM_TRY(check_required(view, options->required[i]));
    return TKM_OK;
}

tkm_status tkm_needs_check(const tkm_needs *needs, const tkm_store *store,
                           const tkm_commit_files *known, tkm_lack *lack, tkm_error *error) {
    tkm_snapshot_view view = {.store = store, .known = known, .lack = lack, .error = error};
    lack->is_listed = known->listed.size > 0;
    TKM_TRY(tkm_store_walk(store, &view.present, error));
    tkm_status status = check_all(&view, needs);
    tkm_strings_free(&view.present);
    return status;
}

static tkm_status add_choice(const char *choice, bool may_be_folder, tkm_strings *patterns,
                             tkm_error *error) {
    for (const char *glob = choice;; glob++) {
        size_t size = glob_size(choice, glob);
        TKM_TRY(tkm_patterns_add_glob((tkm_bytes){glob, size}, may_be_folder, patterns, error));
        glob += size;
        if (*glob == '\0') return TKM_OK;
    }
}

static tkm_status add_names(const char *const *names, size_t count, tkm_strings *patterns,
                            tkm_error *error) {
    for (size_t i = 0; i < count; i++) TKM_TRY(tkm_strings_take(patterns, strdup(names[i]), error));
    return TKM_OK;
}

static tkm_status add_model_patterns(const tkm_store_options *options, const tkm_lack *lack,
                                     bool is_first_fetch, tkm_strings *patterns, tkm_error *error) {
    size_t needs = options->needs;
    if (needs == 0 && options->required_count == 0) needs = TKM_NEED_TOKENIZER | TKM_NEED_CONFIG;
    if (needs & TKM_NEED_TOKENIZER || lack->has_vocabulary) {
        if (!is_first_fetch && !lack->has_vocabulary)
            TKM_TRY(add_choice(rare_tokenizer_choice, false, patterns, error));
        TKM_TRY(add_choice(tokenizer_choice, false, patterns, error));
        TKM_TRY(add_choice(TEMPLATES, false, patterns, error));
        TKM_TRY(add_names(tokenizer_companions, TKM_COUNT(tokenizer_companions), patterns, error));
    }
    if (needs & (TKM_NEED_CONFIG | TKM_NEED_WEIGHTS)) {
        TKM_TRY(add_choice(config_choice, false, patterns, error));
        TKM_TRY(add_names(config_companions, TKM_COUNT(config_companions), patterns, error));
    }
    /* Many repositories hold both forms, so the second is asked for only if the first is absent. */
    if (needs & TKM_NEED_WEIGHTS && (is_first_fetch || lack->checkpoint))
        TKM_TRY(tkm_checkpoint_patterns(is_first_fetch ? TKM_CHECKPOINT_SAFETENSORS
                                                       : TKM_CHECKPOINT_PYTORCH,
                                        options->variant, patterns, error));
    for (size_t i = 0; i < options->required_count; i++)
        TKM_TRY(add_choice(options->required[i], true, patterns, error));
    return TKM_OK;
}

tkm_status tkm_needs_patterns(const tkm_needs *needs, const tkm_lack *lack, bool is_first_fetch,
                              tkm_strings *patterns, tkm_error *error) {
    if (!needs->data)
        TKM_TRY(add_model_patterns(&needs->options, lack, is_first_fetch, patterns, error));
    else if (is_first_fetch) /* Fetching anything makes a recent client store the list. */
        return tkm_strings_take(patterns, strdup(TKM_DATASET_CARD), error);
    else if (!lack->is_listed)
        return tkm_patterns_add_glob(tkm_bytes_of(needs->data->glob), true, patterns, error);
    if (is_first_fetch) return TKM_OK;
    return add_names((const char *const *)lack->patterns.data, lack->patterns.size, patterns,
                     error);
}
