/* Inputs named hf://datasets/OWNER/NAME[@REVISION]/GLOB, which are read from the hub's cache. */
#include <ctype.h>
#include <stdlib.h>

#include "base/folder.h"
#include "base/options.h"
#include "corpus/list/list.h"
#include "store/hub_data.h"

typedef struct hub_input {
    tkm_listing *listing;
    const char *address, *glob;
} hub_input;

/* The size of the part of `glob` that is a plain folder, with its slash. `match` is any of its
 * matches. `*pattern` is the rest, or NULL if the folder is meant as a whole. */
static size_t split_glob(const char *glob, const char *match, const char **pattern) {
    size_t size = 0;
    for (*pattern = glob; **pattern;) {
        size_t part = strcspn(*pattern, "/");
        if (strncmp(*pattern, match + size, part) != 0 || match[size + part] != '/') return size;
        size += part + 1;
        *pattern += part + strspn(*pattern + part, "/");
    }
    *pattern = NULL;
    return size;
}

/* Chooses among the hub's names as among a local folder's, so that a refusal costs no download. */
static tkm_status choose_files(void *context, const char *snapshot, tkm_strings *names) {
    const hub_input *input = context;
    tkm_error *error = input->listing->error;
    if (strcmp(names->data[0], input->glob) == 0) return TKM_OK;
    const char *pattern;
    size_t size = split_glob(input->glob, names->data[0], &pattern);
    char *root = tkm_format("%s/%.*s", snapshot, (int)size, names->data[0]);
    if (!root) return tkm_fail_memory(error);
    const char *folder = root + strlen(snapshot) + 1;
    tkm_strings below = {0};
    tkm_status status = TKM_OK;
    for (size_t i = 0; i < names->size && status == TKM_OK; i++) {
        if (strncmp(names->data[i], folder, size) == 0)
            status = tkm_strings_take(&below, strdup(names->data[i] + size), error);
    }
    if (status == TKM_OK)
        status = tkm_choose_files(input->listing, input->address, root, pattern, &below);
    tkm_strings_free(names);
    for (size_t i = 0; i < below.size && status == TKM_OK; i++)
        status = tkm_strings_take(names, tkm_format("%s%s", folder, below.data[i]), error);
    tkm_strings_free(&below);
    free(root);
    return status;
}

static tkm_status resolve_snapshot(hub_input *input, const char *repository, const char *revision,
                                   char **folder) {
    const tkm_listing *listing = input->listing;
    tkm_store_options given;
    TKM_TRY(tkm_options_copy(&given, sizeof given, listing->options->hub, listing->error));
    tkm_store_options options = {sizeof options,
                                 .revision = revision,
                                 .cache_dir = given.cache_dir,
                                 .repository_type = "dataset",
                                 .fetch = given.fetch,
                                 .warn = given.warn,
                                 .context = given.context};
    tkm_data_request request = {*input->glob ? input->glob : "**", choose_files, input};
    return tkm_hub_resolve_data(repository, &options, &request, folder, listing->error);
}

/* The hub's own addresses write the slashes of a revision as %2F. */
static void decode_percents(char *text) {
    char *out = text;
    for (; *text; text++) {
        if (*text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            *out++ = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        } else {
            *out++ = *text;
        }
    }
    *out = '\0';
}

/* Ends `name`, "OWNER/NAME[@REVISION][/GLOB]", after the repository, and finds the other parts. */
static bool split_hub_name(char *name, const char **revision, const char **glob) {
    char *slash = strchr(name, '/');
    if (!slash) return false;
    char *name_end = slash + 1 + strcspn(slash + 1, "@/"), *end = name_end;
    if (*name_end == '@') {
        *revision = ++end;
        /* These revisions hold two slashes: refs/convert/parquet, refs/pr/7. */
        for (int slashes = strncmp(end, "refs/", 5) == 0 ? 2 : 0; *end; end++) {
            if (*end == '/' && slashes-- == 0) break;
        }
    }
    *glob = *end ? end + 1 : "";
    *name_end = *end = 0;
    if (*revision) decode_percents(name_end + 1);
    return true;
}

static tkm_status add_snapshot_files(tkm_listing *listing, const char *folder, const char *glob) {
    char *path = tkm_path_join(folder, glob);
    tkm_status status =
        path ? tkm_list_path(listing, path, strlen(folder)) : tkm_fail_memory(listing->error);
    free(path);
    return status;
}

tkm_status tkm_list_hub_files(tkm_listing *listing, const char *address) {
    bool is_dataset = strncmp(address, TKM_HUB_PREFIX, strlen(TKM_HUB_PREFIX)) == 0;
    char *name = strdup(is_dataset ? address + strlen(TKM_HUB_PREFIX) : ""), *folder = NULL;
    if (!name) return tkm_fail_memory(listing->error);
    const char *revision = NULL;
    hub_input input = {listing, address, ""};
    tkm_status status =
        split_hub_name(name, &revision, &input.glob)
            ? resolve_snapshot(&input, name, revision, &folder)
            : tkm_fail(listing->error, TKM_ERR_ARGUMENT,
                       "%s: write " TKM_HUB_PREFIX "OWNER/NAME[@REVISION]/GLOB", address);
    if (status == TKM_OK) status = add_snapshot_files(listing, folder, input.glob);
    tkm_free(folder);
    free(name);
    return status;
}
