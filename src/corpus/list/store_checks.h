/* What a listing of a store can show that a folder on a disk cannot. */
#ifndef TKM_CORPUS_LIST_STORE_CHECKS_H
#define TKM_CORPUS_LIST_STORE_CHECKS_H

#include "base/storage/objects.h"

/* TKM_ERR_BUSY where `root` is an output of `curate`, or its kept/, that has only some of its
 * files. Call it before listing, with no `objects` yet, and again afterwards. */
tkm_status tkm_refuse_half_published(const char *root, const tkm_objects *objects,
                                     tkm_error *error);

/* Drops the markers of empty folders. A listing shows those as empty files, and only a request for
 * each tells them apart. */
tkm_status tkm_drop_folder_markers(const char *root, tkm_objects *objects, tkm_error *error);

#endif
