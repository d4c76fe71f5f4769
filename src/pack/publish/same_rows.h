/* What the contract's terms alone do not tell of a dataset that is there already. */
#ifndef TKM_PACK_PUBLISH_SAME_ROWS_H
#define TKM_PACK_PUBLISH_SAME_ROWS_H

#include <jansson.h>

#include "job/job.h"

/* Whether the manifest's counts show that the job's blends took each part whole, once or several
 * times. No sample was drawn then, so the rows do not depend on how samples are drawn. */
bool tkm_blends_took_whole_parts(const tkm_pack *job, const json_t *manifest);

/* For a manifest with the job's terms. TKM_ERR_MISMATCH where its counts show that the splits
 * overlap, or where it was written with a trace and the job wants none, or the other way round. A
 * dataset from before there were traces serves either way. */
tkm_status tkm_check_same_rows(const tkm_pack *job, const json_t *manifest, tkm_error *error);

/* Whether the job leaves special tokens' spellings to `auto`, the dataset made them all tokens, and
 * that comes to the same: its documents spell none, or spell them as markup. */
bool tkm_spellings_stay_tokens(const tkm_pack *job, const json_t *manifest);

#endif
