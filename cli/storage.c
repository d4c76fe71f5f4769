/* Finding the program that talks to object stores. */
#include "tokenmill/storage.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "frame.h"

#define CLIENT "tokenmill-storage"

/* A build and `make install` put it beside the command. pip puts it on the PATH. */
tkm_status cli_set_storage(tkm_error *error) {
    char path[PATH_MAX];
    ssize_t size = readlink("/proc/self/exe", path, sizeof path - sizeof CLIENT);
    char *slash = size > 0 ? memrchr(path, '/', (size_t)size) : NULL;
    if (slash) memcpy(slash + 1, CLIENT, sizeof CLIENT);
    const char *command[] = {slash && access(path, X_OK) == 0 ? path : CLIENT, NULL};
    return tkm_set_storage_client(command, error);
}
