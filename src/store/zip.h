/* The table of a ZIP or ZIP64 archive whose entries are stored, not compressed. */
#ifndef TKM_STORE_ZIP_H
#define TKM_STORE_ZIP_H

#include "base/arena.h"
#include "base/file.h"
#include "tokenmill/store.h"

typedef struct tkm_zip {
    tkm_named_bytes *entries; /* Sorted by name; folders are left out. */
    size_t count;
    tkm_arena arena;
} tkm_zip;

bool tkm_zip_recognize(tkm_bytes file);

/* Touches headers only, and borrows `file`. Refuses compressed, encrypted, overlapping and repeated
 * entries, and names that lead outside. Checksums are not read. The caller adds the file's name to
 * a message. On failure `*zip` is empty. */
tkm_status tkm_zip_open(tkm_zip *zip, tkm_bytes file, tkm_error *error);

/* The same for a mapping of `source`, through which each entry's own header is read. Touching them
 * in the mapping would make the pages around each resident: much, with thousands of entries. */
tkm_status tkm_zip_open_mapped(tkm_zip *zip, tkm_bytes file, const tkm_file *source,
                               tkm_error *error);

/* NULL if absent. */
const tkm_named_bytes *tkm_zip_find(const tkm_zip *zip, const char *name);

/* Accepts {0}. */
void tkm_zip_close(tkm_zip *zip);

#endif
