/* The right to change the files of an output in a store, which one run has at a time.
 *
 * It is the object OUT.staging/tokenmill.lock, written only if it is absent or still as it was
 * read. It names its owner, the manifest that is being published, and every file that its run may
 * have left in OUT. It is *cleared* once that run has nothing more to remove. A store cannot tell
 * that a run has died, so a claim is taken over only where that is harmless:
 *
 * - its owner is the local staging folder, whose lock shows that the earlier run is over;
 * - it is cleared and for the same manifest, so both runs only write the same bytes;
 * - it is *spent*: cleared, and its manifest is published, so its run has nothing left to write. */
#ifndef TKM_PACK_PUBLISH_REMOTE_CLAIM_H
#define TKM_PACK_PUBLISH_REMOTE_CLAIM_H

#include <jansson.h>

#include "base/storage/objects.h"
#include "pack/publish/staging.h"

/* Start from {0}. */
typedef struct tkm_output_claim {
    json_t *content; /* NULL where there is none. */
    tkm_object_facts facts;
    bool is_inherited;
} tkm_output_claim;

tkm_status tkm_output_claim_read(tkm_output_claim *claim, const tkm_staging *staging,
                                 tkm_error *error);
void tkm_output_claim_free(tkm_output_claim *claim);

bool tkm_output_claim_covers(const tkm_output_claim *claim, const char *name);
bool tkm_output_claim_is_cleared(const tkm_output_claim *claim);

/* Claims the files of `manifest`, and the `old` ones that it replaces. TKM_ERR_BUSY where another
 * run has the output. */
tkm_status tkm_output_claim_take(tkm_output_claim *claim, const tkm_staging *staging,
                                 const json_t *manifest, const tkm_objects *old, tkm_error *error);

/* Call it once the old files are gone. */
tkm_status tkm_output_claim_mark_cleared(tkm_output_claim *claim, const tkm_staging *staging,
                                         tkm_error *error);

/* TKM_ERR_BUSY once another run has taken it over. Call it before each change. */
tkm_status tkm_output_claim_check(const tkm_output_claim *claim, const tkm_staging *staging,
                                  tkm_error *error);

/* Removes a claim that was taken, unless it has been taken over. */
tkm_status tkm_output_claim_release(const tkm_output_claim *claim, const tkm_staging *staging,
                                    tkm_error *error);

/* Removes the claim of a run that was killed after it had published. */
tkm_status tkm_output_claim_remove_spent(const tkm_staging *staging, tkm_error *error);

/* Whether an unfinished run of this staging folder has it, or the store does not say. */
bool tkm_output_claim_may_be_own(const tkm_staging *staging);

#endif
