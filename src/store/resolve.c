/* From what a user names to a store: a path, else a cached snapshot, else one that is fetched. */
#include <stdlib.h>

#include "base/options.h"
#include "base/spelling.h"
#include "base/storage/objects.h"
#include "store/globs.h"
#include "store/needs.h"

/* Keeps a command line well below the system's limit. */
enum { MAX_PATTERNS_PER_FETCH = 1000 };

typedef struct hub_search {
    const char *name;
    tkm_needs needs;
    const char *only_revision; /* NULL where any snapshot will do. */
    tkm_error *error;

    /* What the last search of the cache gave. */
    tkm_store *found;
    tkm_error caveat;  /* A warning, if `found` may not be the snapshot that was meant. */
    tkm_buffer report; /* Where it looked, and what it saw. */
    tkm_lack lack;     /* Of `found`, or else of the best candidate, which a fetch fills. */

    tkm_strings fetched; /* The patterns asked for so far, sorted. */
    tkm_strings probed;  /* The single files asked for. */
} hub_search;

static void note_caveat(hub_search *search, const tkm_store *repository,
                        const tkm_snapshot *snapshot) {
    if (search->only_revision) return;
    if (!snapshot->ref)
        tkm_error_format(&search->caveat,
                         "%s: no ref leads to a complete snapshot, so %s is used, which may be "
                         "outdated; choose one with --revision",
                         tkm_store_label(repository), snapshot->commit);
    else if (strcmp(snapshot->ref, "main") != 0)
        tkm_error_format(&search->caveat,
                         "%s: main is not cached, or lacks a file, so the ref %s is used; choose "
                         "one with --revision",
                         tkm_store_label(repository), snapshot->ref);
}

static tkm_status examine(hub_search *search, const tkm_store *repository, const char *commit,
                          tkm_store **store, tkm_lack *lack) {
    tkm_bytes subfolder = tkm_name_tidy(search->needs.options.subfolder);
    char *folder = tkm_format("snapshots/%s/%.*s", commit, (int)subfolder.size, subfolder.data);
    if (!folder) return tkm_fail_memory(search->error);
    tkm_status status = tkm_store_enter(repository, folder, store, search->error);
    free(folder);
    /* The client lists a commit's files before it makes the folder for the first of them. */
    if (status == TKM_ERR_NOT_FOUND && search->needs.data)
        status = tkm_store_from_memory(tkm_store_label(repository), NULL, 0, store, search->error);
    if (status == TKM_ERR_NOT_FOUND)
        return tkm_buffer_printf(&lack->text, search->error, "%s%.*s",
                                 subfolder.size ? "the subfolder " : "its folder",
                                 TKM_SHOW(subfolder));
    TKM_TRY(status);
    tkm_commit_files known = {0};
    status = tkm_hub_commit_files(repository, commit, subfolder, &known, search->error);
    if (status == TKM_OK)
        status = tkm_needs_check(&search->needs, *store, &known, lack, search->error);
    tkm_commit_files_free(&known);
    return status;
}

static bool may_fetch(const tkm_store_options *options) {
    return options->fetch && !tkm_given(options->cache_dir) && !tkm_hub_is_offline();
}

/* With no list and no hub to ask, a dataset's cached files count as all of them, unless the cache
 * itself shows otherwise. */
static tkm_status check_signs_of_more(hub_search *search, const tkm_store *repository,
                                      const tkm_store *snapshot, tkm_lack *lack) {
    if (!search->needs.data || !lack->has_unnumbered || lack->text.size > 0 ||
        may_fetch(&search->needs.options))
        return TKM_OK;
    char *unfinished = NULL;
    if (!lack->skipped) TKM_TRY(tkm_hub_find_unfinished(repository, &unfinished, search->error));
    if (!lack->skipped && !unfinished) return TKM_OK;
    tkm_status status = tkm_buffer_printf(
        &lack->text, search->error, "%s%s%s; if nothing is missing, give the files' path in %s",
        unfinished ? "the rest of the download " : "", unfinished ? unfinished : lack->skipped,
        unfinished ? "" : ", to judge by its neighbours", tkm_store_label(snapshot));
    free(unfinished);
    return status;
}

static tkm_status try_snapshot(hub_search *search, const tkm_store *repository,
                               const tkm_snapshot *snapshot) {
    tkm_store *store = NULL;
    tkm_lack lack = {0};
    tkm_status status = examine(search, repository, snapshot->commit, &store, &lack);
    if (status == TKM_OK) status = check_signs_of_more(search, repository, store, &lack);
    if (status == TKM_OK && lack.text.size == 0) {
        search->found = tkm_store_retain(store);
        note_caveat(search, repository, snapshot);
    } else if (status == TKM_OK) {
        const char *ref = snapshot->ref;
        status =
            tkm_buffer_printf(&search->report, search->error, " [%s%s%s lacks %s]", ref ? ref : "",
                              ref ? " at " : "", snapshot->commit, lack.text.data);
    }
    if (search->found || search->lack.text.size == 0) {
        tkm_lack_free(&search->lack);
        search->lack = lack;
    } else {
        tkm_lack_free(&lack);
    }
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
    status = tkm_hub_snapshots(repository, search->only_revision, &snapshots, search->error);
    if (status == TKM_OK && snapshots.size == 0)
        status = tkm_buffer_printf(report, search->error, " [no %s]",
                                   search->needs.options.revision ? "such revision"
                                   : search->only_revision
                                       ? tkm_spell("ref main; another takes --revision").text
                                       : "snapshot");
    for (size_t i = 0; i < snapshots.size && status == TKM_OK && !search->found; i++)
        status = try_snapshot(search, repository, &snapshots.data[i]);
    tkm_snapshots_free(&snapshots);
    tkm_store_free(repository);
    return status;
}

static tkm_status search_cache(hub_search *search) {
    search->report.size = 0;
    tkm_lack_free(&search->lack);
    tkm_store_free(search->found);
    search->found = NULL;
    search->caveat.message[0] = '\0';
    tkm_strings folders = {0};
    tkm_status status =
        tkm_hub_repository_folders(search->name, search->needs.options.repository_type,
                                   search->needs.options.cache_dir, &folders, search->error);
    for (size_t i = 0; i < folders.size && status == TKM_OK && !search->found; i++)
        status = try_repository(search, folders.data[i]);
    tkm_strings_free(&folders);
    return status;
}

static tkm_status call_fetch(const hub_search *search, char **patterns, size_t count,
                             bool is_one_file) {
    const tkm_store_options *options = &search->needs.options;
    /* More matches of a glob would be missing data; a companion file most likely does not exist. */
    bool is_optional = search->found && !search->lack.has_unknown_matches;
    tkm_fetch_request request = {
        search->name, options->repository_type,   options->revision, (const char *const *)patterns,
        count,        is_optional || is_one_file, is_one_file};
    tkm_error cause = {{0}};
    tkm_status status = options->fetch(options->context, &request, &cause);
    if (status == TKM_OK) return TKM_OK;
    if (request.is_optional && status != TKM_ERR_CANCELLED && status != TKM_ERR_MEMORY)
        return TKM_OK;
    return tkm_fail(
        search->error, status, "%s%s", cause.message,
        search->found ? "; to take the cached files as all there are, set HF_HUB_OFFLINE=1" : "");
}

static char *in_subfolder(const hub_search *search, const char *name, bool is_pattern) {
    tkm_bytes subfolder = tkm_name_tidy(search->needs.options.subfolder);
    char *folder =
        is_pattern ? tkm_pattern_of_name(subfolder) : strndup(subfolder.data, subfolder.size);
    char *full = folder ? tkm_format("%s%s%s", folder, *folder ? "/" : "", name) : NULL;
    free(folder);
    return full;
}

/* Asks for whatever has not been asked for yet. */
static tkm_status fetch_more(hub_search *search, bool *asked) {
    tkm_strings patterns = {0}, *fetched = &search->fetched;
    size_t before = fetched->size;
    tkm_status status =
        tkm_needs_patterns(&search->needs, &search->lack, before == 0, &patterns, search->error);
    for (size_t i = 0; i < patterns.size && status == TKM_OK; i++) {
        char *full = in_subfolder(search, patterns.data[i], true);
        if (full && tkm_find_by_name((const void *)fetched->data, before, sizeof full, full))
            free(full);
        else
            status = tkm_strings_take(fetched, full, search->error);
    }
    tkm_strings_free(&patterns);
    *asked = fetched->size > before;
    for (size_t at = before; at < fetched->size && status == TKM_OK; at += MAX_PATTERNS_PER_FETCH)
        status = call_fetch(search, fetched->data + at,
                            TKM_MIN(fetched->size - at, MAX_PATTERNS_PER_FETCH), false);
    tkm_strings_sort(fetched);
    return status;
}

/* Older clients keep no list, but do record the absence of a file that is asked for by itself. That
 * settles the doubt for later runs too. A file that comes up twice shows that it does not work. */
static tkm_status probe_unknown_file(hub_search *search, bool *asked) {
    if (!search->lack.unknown_file) return TKM_OK;
    char *name = in_subfolder(search, search->lack.unknown_file, false);
    *asked = name && !tkm_strings_hold(&search->probed, name);
    TKM_TRY(tkm_strings_take(&search->probed, name, search->error));
    return *asked ? call_fetch(search, &name, 1, true) : TKM_OK;
}

static tkm_status report_miss(const hub_search *search) {
    const tkm_store_options *options = &search->needs.options;
    const char *revision = options->revision;
    tkm_error_format(search->error, "%s%s%s: ", search->name, revision ? " at revision " : "",
                     revision ? revision : "");
    if (search->fetched.size > 0)
        tkm_error_append(search->error, "the hub does not have the files needed");
    else
        tkm_error_append(search->error,
                         "not in the cache%s; copy it there or fetch it with `hf download`",
                         tkm_given(options->cache_dir)
                             ? tkm_spell(", and nothing is fetched with --cache-dir").text
                         : tkm_hub_is_offline() ? ", and HF_HUB_OFFLINE forbids fetching"
                                                : "");
    if (search->lack.unknown_file && search->lack.has_vocabulary)
        tkm_error_append(search->error, "; to use a snapshot as it is, give its folder's path");
    tkm_error_append(search->error, "; looked in %s", search->report.data);
    return TKM_ERR_NOT_FOUND;
}

static void warn_of_doubts(const hub_search *search) {
    const tkm_store_options *options = &search->needs.options;
    if (search->caveat.message[0])
        tkm_warn(options->warn, options->context, "%s", search->caveat.message);
    if (search->needs.data && search->lack.has_unnumbered)
        tkm_warn(options->warn, options->context,
                 "%s: the cache has no list of its files, so those cached are taken as all that "
                 "match %s; `hf download` of a recent huggingface_hub stores the list",
                 search->name, search->needs.data->glob);
}

static tkm_status search_and_fetch(hub_search *search) {
    bool is_online = may_fetch(&search->needs.options);
    for (bool asked = true; asked;) {
        TKM_TRY(search_cache(search));
        if (!is_online || (search->found && !tkm_lack_has_doubts(&search->lack))) break;
        TKM_TRY(fetch_more(search, &asked));
        if (!asked) TKM_TRY(probe_unknown_file(search, &asked));
    }
    if (!search->found) return report_miss(search);
    warn_of_doubts(search);
    return TKM_OK;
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

static tkm_status open_snapshot(const char *name, const tkm_store_options *options,
                                const tkm_data_request *data, bool opens_store, tkm_store **out,
                                tkm_error *error) {
    hub_search search = {name, {.data = data, .opens_store = opens_store}, .error = error};
    tkm_store_options *ours = &search.needs.options;
    TKM_TRY(tkm_options_copy(ours, sizeof *ours, options, error));
    TKM_TRY(check_request(name, ours, error));
    /* A plain name means main. Only `resolve`, and a cache that the caller names, try others. */
    bool means_main = (data || opens_store) && !tkm_given(ours->cache_dir);
    search.only_revision = ours->revision ? ours->revision : means_main ? "main" : NULL;
    tkm_status status = search_and_fetch(&search);
    if (status == TKM_OK)
        *out = search.found;
    else
        tkm_store_free(search.found);
    tkm_buffer_free(&search.report);
    tkm_lack_free(&search.lack);
    tkm_strings_free(&search.fetched);
    tkm_strings_free(&search.probed);
    return status;
}

tkm_status tkm_hub_resolve_data(const char *name, const tkm_store_options *options,
                                const tkm_data_request *data, char **path, tkm_error *error) {
    *path = NULL;
    if (data) TKM_TRY(tkm_name_check("the glob", tkm_name_tidy(data->glob), error));
    tkm_store *store = NULL;
    TKM_TRY(open_snapshot(name, options, data, false, &store, error));
    *path = strdup(tkm_store_label(store));
    tkm_store_free(store);
    return *path ? TKM_OK : tkm_fail_memory(error);
}

tkm_status tkm_hub_resolve(const char *name, const tkm_store_options *options, char **path,
                           tkm_error *error) {
    return tkm_hub_resolve_data(name, options, NULL, path, error);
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
    tkm_path_kind kind;
    TKM_TRY(tkm_path_examine(source, &kind, error));
    if (kind == TKM_PATH_ABSENT && may_be_hub_name(source)) {
        tkm_status status = open_snapshot(source, options, NULL, true, out, error);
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
