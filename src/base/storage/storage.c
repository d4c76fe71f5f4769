#include "base/storage/storage.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/folder.h"
#include "base/options.h"

static tkm_storage_callbacks callbacks;

tkm_status tkm_set_storage(const tkm_storage_callbacks *storage, tkm_error *error) {
    tkm_storage_callbacks given;
    TKM_TRY(tkm_options_copy(&given, sizeof given, storage, error));
    callbacks = given;
    return TKM_OK;
}

static tkm_status fail_unset(tkm_error *error) {
    return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                    "this program has set no callback for that; see tkm_set_storage()");
}

/* A signed address can be longer than a whole message, so it is stripped first. */
static tkm_status explain(tkm_status status, const char *address, const char *action,
                          const tkm_error *cause, tkm_error *error) {
    if (status == TKM_OK) return TKM_OK;
    char *shown = strdup(address);
    if (!shown) return tkm_fail_memory(error);
    tkm_address_strip(shown);
    tkm_error_format(error, "%s: cannot %s: %s", shown, action, cause->message);
    free(shown);
    return status;
}

tkm_status tkm_storage_list(const char *folder, tkm_list_depth depth, tkm_object_fn visit,
                            void *context, tkm_error *error) {
    tkm_error cause = {""};
    tkm_status status =
        callbacks.list ? callbacks.list(callbacks.context, folder, depth, visit, context, &cause)
                       : fail_unset(&cause);
    return explain(status, folder, "list", &cause, error);
}

static tkm_status keep_facts(void *context, const tkm_object *object, tkm_error *error) {
    tkm_object_facts *out = context;
    size_t size = object->version ? strlen(object->version) : 0;
    if (size == 0 || size >= sizeof out->version)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "the server gives no ETag and no date, so a change would go unseen; "
                        "download the file, or pipe it to '-'");
    *out = (tkm_object_facts){object->size, object->modified};
    memcpy(out->version, object->version, size);
    return TKM_OK;
}

tkm_status tkm_storage_stat(const char *address, tkm_object_facts *out, tkm_error *error) {
    tkm_error cause = {""};
    *out = (tkm_object_facts){0};
    tkm_status status = callbacks.stat
                            ? callbacks.stat(callbacks.context, address, keep_facts, out, &cause)
                            : fail_unset(&cause);
    return explain(status, address, "open", &cause, error);
}

tkm_status tkm_storage_read(tkm_pinned_object object, uint64_t offset, void *data, size_t size,
                            tkm_error *error) {
    if (size == 0) return TKM_OK;
    tkm_error cause = {""};
    tkm_object wanted = {"", object.version, object.size};
    tkm_status status = callbacks.read ? callbacks.read(callbacks.context, object.address, &wanted,
                                                        offset, data, size, &cause)
                                       : fail_unset(&cause);
    return explain(status == TKM_OK ? TKM_OK : TKM_ERR_IO, object.address, "read", &cause, error);
}

tkm_status tkm_storage_put(const char *address, const char *file, const char *replaces,
                           tkm_error *error) {
    tkm_error cause = {""};
    char *absolute = NULL;
    TKM_TRY(tkm_path_absolute(file, &absolute, error));
    tkm_status status = callbacks.put
                            ? callbacks.put(callbacks.context, address, absolute, replaces, &cause)
                            : fail_unset(&cause);
    free(absolute);
    return explain(status, address, "write", &cause, error);
}

tkm_status tkm_storage_copy(const char *from, const char *to, uint64_t size, tkm_error *error) {
    tkm_error cause = {""};
    tkm_status status = callbacks.copy ? callbacks.copy(callbacks.context, from, to, size, &cause)
                                       : fail_unset(&cause);
    return explain(status, to, "write", &cause, error);
}

tkm_status tkm_storage_remove(const char *address, tkm_error *error) {
    tkm_error cause = {""};
    tkm_status status = callbacks.remove ? callbacks.remove(callbacks.context, address, &cause)
                                         : fail_unset(&cause);
    return explain(status, address, "remove", &cause, error);
}

tkm_status tkm_nonce_new(tkm_nonce *out, tkm_error *error) {
    uint64_t bits = 0;
    if (getentropy(&bits, sizeof bits) != 0) return tkm_fail_errno(error, "random bytes", "get");
    *out = (tkm_nonce){""};
    (void)snprintf(out->text, sizeof out->text, "%016" PRIx64, bits);
    return TKM_OK;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

tkm_status tkm_cache_path(const char *name, char **out, tkm_error *error) {
    const char *own = variable("TOKENMILL_CACHE"), *caches = variable("XDG_CACHE_HOME");
    const char *home = variable("HOME");
    *out = NULL;
    if (!own && !caches && !home)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "work on an address needs a local folder; set TOKENMILL_CACHE to one");
    *out = own      ? tkm_path_join(own, name)
           : caches ? tkm_format("%s/tokenmill/%s", caches, name)
                    : tkm_format("%s/.cache/tokenmill/%s", home, name);
    return *out ? TKM_OK : tkm_fail_memory(error);
}

tkm_status tkm_cache_create_folder(const char *path, tkm_error *error) {
    char *parent = strndup(path, (size_t)(tkm_path_name(path) - path));
    tkm_status status = parent ? tkm_folder_create(parent, error) : tkm_fail_memory(error);
    free(parent);
    if (status == TKM_OK && mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
        status = tkm_fail_errno(error, path, "create the folder");
    if (status != TKM_OK) tkm_error_append(error, "; TOKENMILL_CACHE chooses another place");
    return status;
}
