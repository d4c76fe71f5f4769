/* Paths and folders. */
#ifndef TKM_BASE_FOLDER_H
#define TKM_BASE_FOLDER_H

#include "base/buffer.h"

typedef enum tkm_path_kind {
    TKM_PATH_ABSENT, /* A dangling link too. */
    TKM_PATH_FILE,
    TKM_PATH_FOLDER,
    TKM_PATH_OTHER /* A pipe, socket or device. */
} tkm_path_kind;

/* Follows links. It sees only the local disk; tkm_path_examine() takes addresses too. */
tkm_path_kind tkm_path_kind_of(const char *path);

/* A new string for free(), or NULL when memory runs out. */
char *tkm_path_join(const char *folder, const char *name);

/* `*out`, for free(), is `path` seen from any working folder. Links are not followed: other
 * machines may reach a shared folder only by the name that was given. An address stays as it is,
 * and is refused if it holds a secret. */
tkm_status tkm_path_absolute(const char *path, char **out, tkm_error *error);

/* What follows the last slash. */
const char *tkm_path_name(const char *path);

/* Ignores letter case. */
bool tkm_path_has_suffix(const char *path, const char *suffix);

/* A list that owns its strings. */
typedef TKM_ARRAY(char *) tkm_strings;

/* Takes `string` over, also on failure. NULL is reported as a failed allocation. */
tkm_status tkm_strings_take(tkm_strings *strings, char *string, tkm_error *error);
void tkm_strings_sort(tkm_strings *strings); /* Bytewise. */
void tkm_strings_free(tkm_strings *strings);

/* Fills the empty list `names` with the folder's entries, sorted bytewise. */
tkm_status tkm_folder_list(const char *path, tkm_strings *names, tkm_error *error);

/* Makes the missing parents too. An existing folder is fine. */
tkm_status tkm_folder_create(const char *path, tkm_error *error);

/* Makes the creations and renames inside the folder durable. */
tkm_status tkm_folder_sync(const char *path, tkm_error *error);

/* Removes a file or a whole tree and never follows a link. An absent path is fine. */
tkm_status tkm_path_remove(const char *path, tkm_error *error);

#endif
