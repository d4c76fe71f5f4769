/* The two containers of torch.save: a ZIP archive, and the legacy run of pickles and storages. */
#ifndef TKM_STORE_TORCH_LOAD_H
#define TKM_STORE_TORCH_LOAD_H

#include "base/arena.h"
#include "base/file.h"
#include "store/torch_value.h"

typedef enum tkm_torch_format { TKM_TORCH_OTHER, TKM_TORCH_ZIP, TKM_TORCH_LEGACY } tkm_torch_format;

/* Judges by the first bytes. */
tkm_torch_format tkm_torch_format_of(tkm_bytes bytes);

/* `*root` lies in `arena` and borrows `bytes`. If they are a mapping of `file`, which may be NULL,
 * the small headers between storages are read from it, since each would make many pages resident.
 * The caller adds the file's name to a message. */
tkm_status tkm_torch_load(tkm_bytes bytes, const tkm_file *file, tkm_arena *arena, tkm_value *root,
                          tkm_error *error);

struct tkm_torch_file {
    char *path;
    tkm_bytes mapped;
    tkm_arena arena;
    tkm_value root;
};

#endif
