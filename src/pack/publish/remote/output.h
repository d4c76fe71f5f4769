/* An output in a store, which has no rename. It is a dataset only while it has a manifest. So an
 * old manifest is removed before any other file is touched, and the new one is written last. */
#ifndef TKM_PACK_PUBLISH_REMOTE_OUTPUT_H
#define TKM_PACK_PUBLISH_REMOTE_OUTPUT_H

#include <jansson.h>

#include "pack/publish/staging.h"

/* For an output without a manifest: whether all that it holds was left by a run that was
 * publishing. */
tkm_status tkm_remote_output_is_unused(const tkm_staging *staging, bool *is_unused,
                                       tkm_error *error);

/* Whether it holds just the manifest's files, with their sizes, and none was written after the
 * manifest. A store guards against decay, so those need not be downloaded to be trusted. */
tkm_status tkm_remote_output_is_untouched(const char *output, const json_t *manifest,
                                          bool *is_untouched, tkm_error *error);

/* Fails if the output may not be written. Else it may say that the new dataset is there already. */
typedef tkm_status (*tkm_examine_fn)(void *context, bool *is_there, tkm_error *error);

/* Makes the staged dataset the output. `examine` is asked before the claim is taken, and under it.
 */
tkm_status tkm_remote_output_publish(const tkm_staging *staging, tkm_examine_fn examine,
                                     void *context, tkm_error *error);

#endif
