/* Where an export goes. It is written beside its place, and moved there once it is whole. */
#ifndef TKM_EXPORT_DESTINATION_H
#define TKM_EXPORT_DESTINATION_H

#include "base/error.h"

typedef struct tkm_destination {
    bool is_archive, replaces;
    char *path, *parent;
    char *work;   /* A private folder beside `path`. */
    char *staged; /* In `work`: the file or folder to write. */
} tkm_destination;

/* Writes nothing. `source` is the path of what is exported. Close `*target` in every case. */
tkm_status tkm_destination_check(tkm_destination *target, const char *path, const char *source,
                                 bool overwrite, tkm_error *error);
tkm_status tkm_destination_stage(tkm_destination *target, tkm_error *error);
tkm_status tkm_destination_publish(tkm_destination *target, tkm_error *error);

/* Removes what is left of the work. */
void tkm_destination_close(tkm_destination *target);

#endif
