#include "export/plan.h"

#include <fnmatch.h>
#include <stdlib.h>

tkm_status tkm_export_add(tkm_export_plan *plan, const char *folder, const char *name,
                          tkm_bytes content, tkm_error *error) {
    char *path = tkm_path_join(folder, name);
    const char *copy = path ? tkm_arena_copy(&plan->arena, tkm_bytes_of(path)) : NULL;
    free(path);
    if (!copy) return tkm_fail_memory(error);
    return TKM_PUSH(&plan->files, error, (tkm_named_bytes){copy, content});
}

bool tkm_matches_any(const char *name, const char *const *globs) {
    for (; *globs; globs++) {
        if (fnmatch(*globs, name, FNM_CASEFOLD) == 0) return true;
    }
    return false;
}

bool tkm_is_vocabulary_file(const char *name) {
    static const char *const globs[] = {
        "tokenizer.json", "tokenizer.*.json", "tekken.json",       "vocab.json", "vocab.txt",
        "merges.txt",     "*.model",          "tokenizer.model.*", "*.tiktoken", "*.spm",
        "*.bpe",          "*.vocab",          "bpe.codes",         NULL};
    return tkm_matches_any(tkm_path_name(name), globs);
}

bool tkm_is_chat_template_file(const char *name) {
    return strcmp(name, "chat_template.jinja") == 0 ||
           fnmatch("additional_chat_templates/*.jinja", name, FNM_PATHNAME) == 0;
}
