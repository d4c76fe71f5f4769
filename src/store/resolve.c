/* From what a user names to a store: a path, else a cached snapshot, else one that is fetched. */
#include <stdlib.h>

#include "base/options.h"
#include "store/hub_cache.h"
#include "store/needs.h"

typedef struct hub_search {
    const char *name;
    tkm_store_options options;
    tkm_error *error;
    tkm_store *found;
    tkm_buffer report;   /* Where the last search looked, and what it saw. */
    tkm_lack first_lack; /* Of its best candidate, which is the one that a fetch fills. */
    tkm_strings fetched;
} hub_search;

static void warn_of_doubts(const hub_search *search, const tkm_store *repository,
                           const tkm_snapshot *snapshot) {
    const tkm_store_options *options = &search->options;
    if (!snapshot->ref && !options->revision)
        tkm_warn(options->warn, options->context,
                 "%s: no ref leads to a complete snapshot, so %s is used, which may be outdated; "
                 "choose one with --revision",
                 tkm_store_label(repository), snapshot->commit);
}

static tkm_status examine(hub_search *search, const tkm_store *repository, const char *commit,
                          tkm_store **store, tkm_lack *lack) {
    tkm_bytes subfolder = tkm_name_tidy(search->options.subfolder);
    char *folder = tkm_format("snapshots/%s/%.*s", commit, (int)subfolder.size, subfolder.data);
    if (!folder) return tkm_fail_memory(search->error);
    tkm_status status = tkm_store_enter(repository, folder, store, search->error);
    free(folder);
    if (status == TKM_ERR_NOT_FOUND)
        return tkm_buffer_printf(&lack->text, search->error, "%s%.*s",
                                 subfolder.size ? "the subfolder " : "its folder",
                                 TKM_SHOW(subfolder));
    TKM_TRY(status);
    tkm_strings listed = {0};
    status = tkm_hub_listed_files(repository, commit, subfolder, &listed, search->error);
    if (status == TKM_OK)
        status = tkm_needs_check(*store, &listed, &search->options, lack, search->error);
    tkm_strings_free(&listed);
    return status;
}

static tkm_status try_snapshot(hub_search *search, const tkm_store *repository,
                               const tkm_snapshot *snapshot) {
    tkm_store *store = NULL;
    tkm_lack lack = {0};
    tkm_status status = examine(search, repository, snapshot->commit, &store, &lack);
    if (status == TKM_OK && lack.text.size == 0) {
        search->found = tkm_store_retain(store);
        warn_of_doubts(search, repository, snapshot);
    } else if (status == TKM_OK) {
        const char *ref = snapshot->ref;
        status =
            tkm_buffer_printf(&search->report, search->error, " [%s%s%s lacks %s]", ref ? ref : "",
                              ref ? " at " : "", snapshot->commit, lack.text.data);
        if (search->first_lack.text.size == 0) {
            search->first_lack = lack;
            lack = (tkm_lack){0};
        }
    }
    tkm_lack_free(&lack);
    tkm_store_free(store);
    return status;
}

static tkm_status try_repository(hub_search *search, const char *folder) {
    tkm_buffer *report = &search->report;
    TKM_TRY(tkm_buffer_printf(report, search->error, "%s%s", report->size ? " and " : "", folder));
    tkm_store *repository;
    tkm_status status = tkm_store_open_folder(folder, &repository, search->error);
    if (status == TKM_ERR_NOT_FOUND) return tkm_buffer_printf(report, search->error, " [absent]");
    TKM_TRY(status);
    tkm_snapshots snapshots = {0};
    status = tkm_hub_snapshots(repository, search->options.revision, &snapshots, search->error);
    if (status == TKM_OK && snapshots.size == 0)
        status = tkm_buffer_printf(report, search->error, " [no %s]",
                                   search->options.revision ? "such revision" : "snapshot");
    for (size_t i = 0; i < snapshots.size && status == TKM_OK && !search->found; i++)
        status = try_snapshot(search, repository, &snapshots.data[i]);
    tkm_snapshots_free(&snapshots);
    tkm_store_free(repository);
    return status;
}

static tkm_status search_cache(hub_search *search) {
    search->report.size = 0;
    tkm_lack_free(&search->first_lack);
    tkm_strings folders = {0};
    tkm_status status =
        tkm_hub_repository_folders(search->name, search->options.repository_type,
                                   search->options.cache_dir, &folders, search->error);
    for (size_t i = 0; i < folders.size && status == TKM_OK && !search->found; i++)
        status = try_repository(search, folders.data[i]);
    tkm_strings_free(&folders);
    return status;
}

static tkm_status add_if_new(hub_search *search, const char *pattern) {
    tkm_bytes subfolder = tkm_name_tidy(search->options.subfolder);
    char *full = tkm_format("%.*s%s%s", (int)subfolder.size, subfolder.data,
                            subfolder.size ? "/" : "", pattern);
    if (full && tkm_strings_hold(&search->fetched, full)) {
        free(full);
        return TKM_OK;
    }
    return tkm_strings_take(&search->fetched, full, search->error);
}

/* Asks for whatever has not been asked for yet. */
static tkm_status fetch_more(hub_search *search, bool *asked) {
    const tkm_store_options *options = &search->options;
    size_t before = search->fetched.size;
    tkm_strings patterns = {0};
    tkm_status status =
        tkm_needs_patterns(options, before ? &search->first_lack : NULL, &patterns, search->error);
    for (size_t i = 0; i < patterns.size && status == TKM_OK; i++)
        status = add_if_new(search, patterns.data[i]);
    tkm_strings_free(&patterns);
    *asked = search->fetched.size > before;
    if (status != TKM_OK || !*asked) return status;
    tkm_fetch_request request = {search->name, options->repository_type, options->revision,
                                 (const char *const *)search->fetched.data + before,
                                 search->fetched.size - before};
    tkm_error cause = {{0}};
    status = options->fetch(options->context, &request, &cause);
    return status == TKM_OK ? TKM_OK : tkm_fail(search->error, status, "%s", cause.message);
}

static tkm_status report_miss(const hub_search *search) {
    const tkm_store_options *options = &search->options;
    const char *revision = options->revision;
    tkm_error_format(search->error, "%s%s%s: ", search->name, revision ? " at revision " : "",
                     revision ? revision : "");
    if (search->fetched.size > 0)
        tkm_error_append(search->error, "the hub does not have the files needed");
    else
        tkm_error_append(search->error,
                         "not in the cache%s; copy it there or fetch it with `hf download`",
                         tkm_given(options->cache_dir) ? ", and nothing is fetched with --cache-dir"
                         : tkm_hub_is_offline()        ? ", and HF_HUB_OFFLINE forbids fetching"
                                                       : "");
    tkm_error_append(search->error, "; looked in %s", search->report.data);
    return TKM_ERR_NOT_FOUND;
}

static tkm_status search_and_fetch(hub_search *search) {
    const tkm_store_options *options = &search->options;
    bool may_fetch = options->fetch && !tkm_given(options->cache_dir) && !tkm_hub_is_offline();
    for (bool again = true; again;) {
        TKM_TRY(search_cache(search));
        if (search->found) return TKM_OK;
        if (!may_fetch) break;
        TKM_TRY(fetch_more(search, &again));
    }
    return report_miss(search);
}

static tkm_status check_request(const char *name, tkm_store_options *options, tkm_error *error) {
    if (!tkm_hub_is_repository_name(name))
        return tkm_fail(error, TKM_ERR_NOT_FOUND, "'%s' is no hub name, which is OWNER/NAME", name);
    if (!tkm_given(options->revision)) options->revision = NULL;
    if (!tkm_given(options->repository_type)) options->repository_type = "model";
    if (strcmp(options->repository_type, "model") != 0 &&
        strcmp(options->repository_type, "dataset") != 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "a repository is a model or a dataset, not a '%s'",
                        options->repository_type);
    if (options->needs & ~(size_t)(TKM_NEED_TOKENIZER | TKM_NEED_CONFIG | TKM_NEED_WEIGHTS))
        return tkm_fail(error, TKM_ERR_ARGUMENT, "`needs` has an unknown flag");
    if (options->revision)
        TKM_TRY(tkm_name_check("the revision", tkm_bytes_of(options->revision), error));
    for (size_t i = 0; i < options->required_count; i++)
        TKM_TRY(tkm_name_check("the required file", tkm_name_tidy(options->required[i]), error));
    tkm_bytes subfolder = tkm_name_tidy(options->subfolder);
    return subfolder.size > 0 ? tkm_name_check("the subfolder", subfolder, error) : TKM_OK;
}

static tkm_status open_snapshot(const char *name, const tkm_store_options *options, tkm_store **out,
                                tkm_error *error) {
    hub_search search = {.name = name, .error = error};
    TKM_TRY(tkm_options_copy(&search.options, sizeof search.options, options, error));
    TKM_TRY(check_request(name, &search.options, error));
    tkm_status status = search_and_fetch(&search);
    *out = search.found;
    tkm_buffer_free(&search.report);
    tkm_lack_free(&search.first_lack);
    tkm_strings_free(&search.fetched);
    return status;
}

tkm_status tkm_hub_resolve(const char *name, const tkm_store_options *options, char **path,
                           tkm_error *error) {
    *path = NULL;
    tkm_store *store = NULL;
    TKM_TRY(open_snapshot(name, options, &store, error));
    *path = strdup(tkm_store_label(store));
    tkm_store_free(store);
    return *path ? TKM_OK : tkm_fail_memory(error);
}

/* A mistyped file is not worth a request to the hub. */
static bool may_be_hub_name(const char *source) {
    static const char *const suffixes[] = {".json", ".model",       ".tiktoken", ".txt", ".gguf",
                                           ".dduf", ".safetensors", ".bin",      ".pt"};
    for (size_t i = 0; i < TKM_COUNT(suffixes); i++) {
        /* In this letter case only: there are repositories called NAME.GGUF. */
        if (tkm_bytes_ends_with(tkm_bytes_of(source), tkm_bytes_of(suffixes[i]))) return false;
    }
    return tkm_hub_is_repository_name(source);
}

tkm_status tkm_store_open(const char *source, const tkm_store_options *options, tkm_store **out,
                          tkm_error *error) {
    *out = NULL;
    tkm_store_options ours;
    TKM_TRY(tkm_options_copy(&ours, sizeof ours, options, error));
    tkm_path_kind kind = tkm_path_kind_of(source);
    if (kind == TKM_PATH_ABSENT && may_be_hub_name(source)) {
        tkm_status status = open_snapshot(source, options, out, error);
        if (status == TKM_ERR_NOT_FOUND) tkm_error_prefix(error, "no such file or folder");
        return status;
    }
    tkm_store *whole;
    TKM_TRY(kind == TKM_PATH_FOLDER ? tkm_store_open_folder(source, &whole, error)
                                    : tkm_store_open_file(source, &whole, error));
    tkm_status status = tkm_store_enter(whole, ours.subfolder, out, error);
    tkm_store_free(whole);
    return status;
}
