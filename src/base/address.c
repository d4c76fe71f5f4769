#include "base/address.h"

#include <strings.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* A colon may stand inside the scheme for fsspec's chains, as in simplecache::s3://bucket. */
bool tkm_is_address(const char *path) {
    size_t size = strspn(path, LETTERS DIGITS "+-.:");
    return strspn(path, LETTERS) > 0 && path[size - 1] == ':' && path[size] == '/';
}

static bool starts_with(const char *text, const char *start) {
    return strncasecmp(text, start, strlen(start)) == 0;
}

bool tkm_is_remote(const char *path) {
    return strspn(path, LETTERS) > 0 &&
           strncmp(path + strspn(path, LETTERS DIGITS "+-."), "://", 3) == 0 &&
           !starts_with(path, "hf://") && !starts_with(path, "file://");
}

bool tkm_is_http(const char *path) {
    return starts_with(path, "https://") || starts_with(path, "http://");
}

tkm_status tkm_require_local_path(const char *path, tkm_error *error) {
    /* Python and --output=~/x leave it as it is, and a folder named ~ is a hazard to remove. */
    if (path[0] == '~' && (path[1] == '/' || path[1] == '\0'))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: only a shell expands ~; give the home folder's own path, or put ./ "
                        "before a folder that has this name",
                        path);
    if (!tkm_is_address(path)) return TKM_OK;
    if (!strstr(path, "://"))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "%s: is an address that has lost a slash, as in pathlib.Path; write :// in "
                        "a plain string, or put ./ before a folder that has this name",
                        path);
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "%s: is an address, and only a local path can stand here; use a local or "
                    "mounted folder, or put ./ before a folder that has this name",
                    path);
}

static bool names_a_secret(const char *at, const char *end) {
    static const char *const endings[] = {
        "sig=", "signature=", "token=", "key=", "secret=", "password=", "credential="};
    for (; at < end; at++)
        for (size_t i = 0; i < TKM_COUNT(endings); i++)
            if (starts_with(at, endings[i])) return true;
    return false;
}

/* Elsewhere than on the web, ? is also a glob's wildcard, and may stand in a key. So there it
 * begins a query only as "?NAME=", with a parameter that is named like a secret. */
static char *find_query(char *at, char *end, bool is_web) {
    for (; at < end; at++) {
        size_t name = *at == '?' ? strspn(at + 1, LETTERS DIGITS "-_") : 0;
        if (is_web && *at == '?') break;
        if (name > 0 && at[1 + name] == '=') return names_a_secret(at, end) ? at : end;
    }
    return at;
}

/* Strips the address from `start` to `end`, moves up what follows, and returns its new end. */
static char *strip(char *start, char *end) {
    bool is_web = tkm_is_http(start);
    char *host = strchr(start, ':');
    host += strspn(host, ":/");
    if (host >= end) return end;
    char *query = find_query(host, end, is_web);
    memmove(query, end, strlen(end) + 1);
    /* A secret key may hold slashes, so after a colon that begins no port the last @ counts. Azure
     * writes container@account, which is no secret. */
    size_t size = (size_t)(query - host), name = TKM_MIN(strcspn(host, ":/"), size);
    bool has_password = name < size && host[name] == ':' && *host != '[' &&
                        !strchr("/", host[name + 1 + strspn(host + name + 1, DIGITS)]);
    size_t reach = has_password ? size : is_web ? TKM_MIN(strcspn(host, "/"), size) : 0;
    char *sign = memrchr(host, '@', reach);
    if (!sign) return query;
    memmove(host, sign + 1, strlen(sign + 1) + 1);
    return query - (sign + 1 - host);
}

void tkm_address_strip(char *address) {
    if (tkm_is_address(address)) (void)strip(address, address + strlen(address));
}

void tkm_hide_secrets(char *message) {
    for (char *colon = message; (colon = strstr(colon, ":/"));) {
        char *start = colon, *end = colon + strcspn(colon, " ");
        while (start > message && strchr(LETTERS DIGITS, start[-1])) start--;
        while (end > colon + 2 && strchr(":;,'\")", end[-1])) end--;
        colon = start < colon ? strip(start, end) : end;
    }
}

tkm_status tkm_require_no_secret(const char *address, const char *use, tkm_error *error) {
    tkm_error shown; /* Stores allow keys of 1,024 bytes, so the rest need not be looked at. */
    size_t size = TKM_MIN(strlen(address), sizeof shown.message - 1);
    memcpy(shown.message, address, size);
    shown.message[size] = '\0';
    tkm_address_strip(shown.message);
    if (strlen(shown.message) == size) return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "%s: has a query or a password, which cannot be %s; give the store's own "
                    "address, such as s3://bucket/key, and its keys in the environment",
                    shown.message, use);
}
