/* One snapshot while it is checked against what a caller needs. */
#ifndef TKM_STORE_SNAPSHOT_VIEW_H
#define TKM_STORE_SNAPSHOT_VIEW_H

#include "store/needs.h"

#define TKM_DATASET_CARD "README.md"

typedef struct tkm_snapshot_view {
    const tkm_store *store;
    const tkm_commit_files *known;
    tkm_strings present;
    tkm_lack *lack;
    tkm_error *error;
} tkm_snapshot_view;

bool tkm_sorted_hold(const tkm_strings *sorted, const char *name);

/* Adds to the text of the view's lack, which makes the snapshot a miss. */
tkm_status tkm_snapshot_note_lack(const tkm_snapshot_view *view, const char *missing);

/* Has the next fetch ask for this file. */
tkm_status tkm_snapshot_want(const tkm_snapshot_view *view, const char *name);

/* Without a list, only numbered names can show that the cached `matches` are not all. `*missing`,
 * for free(), is then one that is missing; otherwise it is left as it was, NULL. */
tkm_status tkm_snapshot_judge_unlisted(const tkm_snapshot_view *view, tkm_bytes glob,
                                       const tkm_strings *matches, char **missing);

tkm_status tkm_snapshot_check_data(const tkm_snapshot_view *view, const tkm_data_request *data);

#endif
