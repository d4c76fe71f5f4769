/* Inputs named hf://datasets/OWNER/NAME[@REVISION]/GLOB, which are read from the hub's cache. */
#include <stdlib.h>

#include "base/folder.h"
#include "base/options.h"
#include "corpus/list/list.h"

static tkm_status resolve_snapshot(const tkm_listing *listing, const char *repository,
                                   const char *revision, const char *glob, char **folder) {
    tkm_store_options given;
    TKM_TRY(tkm_options_copy(&given, sizeof given, listing->options->hub, listing->error));
    tkm_store_options options = {sizeof options,
                                 .revision = revision,
                                 .cache_dir = given.cache_dir,
                                 .repository_type = "dataset",
                                 .required = &glob,
                                 .required_count = 1,
                                 .fetch = given.fetch,
                                 .warn = given.warn,
                                 .context = given.context};
    return tkm_hub_resolve(repository, &options, folder, listing->error);
}

/* Ends `name`, "OWNER/NAME[@REVISION][/GLOB]", after the repository, and finds the other parts. */
static bool split_hub_name(char *name, const char **revision, const char **glob) {
    char *slash = strchr(name, '/');
    if (!slash) return false;
    char *mark = slash + 1 + strcspn(slash + 1, "@/"), *end = mark;
    if (*mark == '@') {
        *revision = ++end;
        /* These revisions hold two slashes: refs/convert/parquet, refs/pr/7. */
        for (int slashes = strncmp(end, "refs/", 5) == 0 ? 2 : 0; *end; end++) {
            if (*end == '/' && slashes-- == 0) break;
        }
    }
    *glob = *end ? end + 1 : "";
    *mark = *end = 0;
    return true;
}

static tkm_status add_snapshot_files(tkm_listing *listing, const char *folder, const char *glob) {
    size_t first = listing->corpus->entries.size;
    char *path = tkm_path_join(folder, glob);
    tkm_status status =
        path ? tkm_list_path(listing, path, strlen(folder)) : tkm_fail_memory(listing->error);
    free(path);
    /* The cache stores files of equal content once. */
    for (size_t i = first; i < listing->corpus->entries.size; i++)
        listing->corpus->entries.data[i].inode = 0;
    return status;
}

tkm_status tkm_list_hub_files(tkm_listing *listing, const char *address) {
    bool is_dataset = strncmp(address, TKM_HUB_PREFIX, strlen(TKM_HUB_PREFIX)) == 0;
    char *name = strdup(is_dataset ? address + strlen(TKM_HUB_PREFIX) : ""), *folder = NULL;
    if (!name) return tkm_fail_memory(listing->error);
    const char *revision = NULL, *glob = "";
    tkm_status status =
        split_hub_name(name, &revision, &glob)
            ? resolve_snapshot(listing, name, revision, *glob ? glob : "**", &folder)
            : tkm_fail(listing->error, TKM_ERR_ARGUMENT,
                       "%s: write " TKM_HUB_PREFIX "OWNER/NAME[@REVISION]/GLOB", address);
    if (status == TKM_OK) status = add_snapshot_files(listing, folder, glob);
    tkm_free(folder);
    free(name);
    return status;
}
