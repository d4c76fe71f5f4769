/* Finding a dataset's files in the hub cache: list them, let the caller check them, fetch them. */
#ifndef TKM_STORE_HUB_DATA_H
#define TKM_STORE_HUB_DATA_H

#include "store/names.h"

typedef struct tkm_data_request {
    const char *glob;
    /* Drops from `names`, which are the glob's matches, those that will not be read, or refuses
     * them. Of the files in the folder `snapshot`, only those that describe it, such as
     * README.md, are fetched before this. */
    tkm_status (*choose)(void *context, const char *snapshot, tkm_strings *names);
    void *context;
} tkm_data_request;

/* As tkm_hub_resolve(), for a snapshot that holds every file chosen. */
tkm_status tkm_hub_resolve_data(const char *name, const tkm_store_options *options,
                                const tkm_data_request *data, char **path, tkm_error *error);

#endif
