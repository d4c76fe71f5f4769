/* What loaders inside the library need of a store, beyond the public header. */
#ifndef TKM_STORE_STORE_H
#define TKM_STORE_STORE_H

#include "base/folder.h"
#include "store/names.h"
#include "tokenmill/store.h"

/* Another owner of the same store, who calls tkm_store_free() in turn. */
tkm_store *tkm_store_retain(const tkm_store *store);

/* The name of the one file that the store was opened from, whatever it is called; NULL for a
 * folder, snapshot, archive or memory. */
const char *tkm_store_single_file(const tkm_store *store);

/* The one file directly in the store that ends in `suffix`; NULL if there is none or several. */
const char *tkm_store_only_file(const tkm_store *store, const char *suffix);

/* Puts the path of the store's file `name` before the message. */
void tkm_store_blame(const tkm_store *store, const char *name, tkm_error *error);

/* Fills the empty list `names` with every file below the store, as "folder/file", sorted. Hidden
 * folders, such as .git, are left out. */
tkm_status tkm_store_walk(const tkm_store *store, tkm_strings *names, tkm_error *error);

/* Opens a folder as it is, with no look at the hub cache. */
tkm_status tkm_store_open_folder(const char *path, tkm_store **out, tkm_error *error);

/* Opens a DDUF archive, or any other file as a store of that one file. */
tkm_status tkm_store_open_file(const char *path, tkm_store **out, tkm_error *error);

/* Adds the store's folders to a message, as choices for --subfolder. */
void tkm_store_suggest_folders(const tkm_store *store, tkm_error *error);

#endif
