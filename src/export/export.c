#include <fnmatch.h>
#include <stdlib.h>

#include "base/options.h"
#include "export/destination.h"
#include "export/plan.h"
#include "store/checkpoint.h"
#include "tokenmill/tokenizer_load.h"

/* A stale one would bring back the old spellings in any loader that prefers it. */
static bool is_tokenizer_file(const char *name) {
    static const char *const settings[] = {"tokenizer_config.json", "special_tokens_map.json",
                                           "added_tokens.json", NULL};
    return tkm_is_chat_template_file(name) ||
           (!strchr(name, '/') &&
            (tkm_is_vocabulary_file(name) || tkm_matches_any(name, settings)));
}

static bool is_excluded(const tkm_export_options *options, const char *name) {
    for (size_t i = 0; i < options->exclude_count; i++) {
        if (fnmatch(options->exclude[i], name, FNM_LEADING_DIR) == 0) return true;
        tkm_bytes folder = tkm_name_tidy(options->exclude[i]);
        if (tkm_bytes_starts_with(tkm_bytes_of(name), folder) && name[folder.size] == '/')
            return true;
    }
    return false;
}

/* A cache often holds only part of a repository, and a copy of that must not pass for a model.
 * An index with none of its shards promises weights that were never downloaded. */
static tkm_status check_shards(const tkm_store *source, const char *index, bool *has_none,
                               tkm_error *error) {
    char *folder = strndup(index, tkm_path_name(index) - index);
    if (!folder) return tkm_fail_memory(error);
    tkm_store *store;
    tkm_checkpoint checkpoint = {0};
    tkm_status status = tkm_store_enter(source, folder, &store, error);
    if (status == TKM_OK)
        status = tkm_checkpoint_from_index(&checkpoint, store, tkm_path_name(index), error);
    *has_none = true;
    for (size_t i = 0; i < checkpoint.files.size; i++)
        *has_none &= !tkm_store_has(store, checkpoint.files.data[i]);
    if (status == TKM_OK && !*has_none)
        status = tkm_checkpoint_check_whole(&checkpoint, store, error);
    tkm_checkpoint_free(&checkpoint);
    tkm_store_free(store);
    free(folder);
    return status;
}

static tkm_status add_file(tkm_export_plan *plan, const tkm_store *source, const char *name,
                           tkm_error *error) {
    static const char *const indexes[] = {"*.safetensors*.index*.json", "*.bin*.index*.json", NULL};
    bool is_orphan = false;
    if (tkm_matches_any(tkm_path_name(name), indexes))
        TKM_TRY(check_shards(source, name, &is_orphan, error));
    if (is_orphan) {
        tkm_warn(plan->options.warn, plan->options.context,
                 "%s is left out: the source has none of its shards", name);
        return TKM_OK;
    }
    tkm_bytes content;
    TKM_TRY(tkm_store_read(source, name, &content, error));
    return tkm_export_add(plan, "", name, content, error);
}

static tkm_status add_source(tkm_export_plan *plan, const tkm_store *source, tkm_error *error) {
    tkm_strings names = {0};
    tkm_status status = tkm_store_walk(source, &names, error);
    for (size_t i = 0; i < names.size && status == TKM_OK; i++) {
        const char *name = names.data[i];
        if (*tkm_path_name(name) == '.' || is_excluded(&plan->options, name)) continue;
        if (plan->options.tokenizer && is_tokenizer_file(name)) continue;
        status = add_file(plan, source, name, error);
    }
    tkm_strings_free(&names);
    return status;
}

/* `*saved` keeps the tokenizer's files until the plan has been carried out. */
static tkm_status make_plan(tkm_export_plan *plan, const tkm_store *source, bool is_archive,
                            tkm_store **saved, tkm_error *error) {
    if (source) TKM_TRY(add_source(plan, source, error));
    if (plan->options.tokenizer) {
        TKM_TRY(tkm_tokenizer_save_to_store(plan->options.tokenizer, saved, error));
        const char *name;
        for (size_t i = 0; (name = tkm_store_file_name(*saved, i)); i++)
            TKM_TRY(add_file(plan, *saved, name, error));
    }
    if (plan->files.size == 0)
        return tkm_fail(error, TKM_ERR_NOT_FOUND, "%s: has no file to export", plan->label);
    if (is_archive) TKM_TRY(tkm_export_fit_dduf(plan, error));
    for (size_t i = 0; i < plan->files.size; i++) plan->total += plan->files.data[i].content.size;
    return TKM_OK;
}

tkm_status tkm_export(const tkm_store *source, const char *destination,
                      const tkm_export_options *options, tkm_error *error) {
    tkm_export_plan plan = {.label = source ? tkm_store_label(source) : "the tokenizer"};
    TKM_TRY(tkm_options_copy(&plan.options, sizeof plan.options, options, error));
    if (plan.options.flags & ~(size_t)TKM_EXPORT_OVERWRITE)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "`flags` has an unknown bit");
    tkm_store *saved = NULL;
    tkm_destination target;
    tkm_status status = tkm_destination_check(&target, destination, source ? plan.label : "",
                                              plan.options.flags & TKM_EXPORT_OVERWRITE, error);
    if (status == TKM_OK) status = make_plan(&plan, source, target.is_archive, &saved, error);
    if (status == TKM_OK) status = tkm_destination_stage(&target, error);
    if (status == TKM_OK)
        status = target.is_archive ? tkm_export_write_zip(&plan, target.staged, error)
                                   : tkm_export_write_folder(&plan, target.staged, error);
    /* A request to stop may have come since the last file, or while it was synced. */
    if (status == TKM_OK && plan.options.progress &&
        !plan.options.progress(plan.options.context, plan.written, plan.total))
        status = tkm_fail(error, TKM_ERR_CANCELLED, "stopped; nothing was exported");
    if (status == TKM_OK) status = tkm_destination_publish(&target, error);
    tkm_destination_close(&target);
    tkm_store_free(saved);
    tkm_arena_free(&plan.arena);
    free(plan.files.data);
    return status;
}
