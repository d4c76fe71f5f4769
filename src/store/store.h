/* What loaders inside the library need of a store, beyond the public header. */
#ifndef TKM_STORE_STORE_H
#define TKM_STORE_STORE_H

#include "base/error.h"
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

/* Whether `name` is relative, and has no empty, "." or ".." part, no backslash and no NUL. */
bool tkm_name_stays_inside(tkm_bytes name);

#endif
