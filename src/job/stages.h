/* The stages of each of a job's sources. */
#ifndef TKM_JOB_STAGES_H
#define TKM_JOB_STAGES_H

#include "job/job.h"

/* For a job that has all its sources and rules. A second call changes nothing. */
tkm_status tkm_job_open_stages(tkm_pack *job, tkm_error *error);
void tkm_job_close_stages(tkm_pack *job);

const tkm_stage_chain *tkm_source_stages(const tkm_pack *job, size_t source);

/* Whether each of two sources has a `where`, and they differ. They may then share their files. */
bool tkm_sources_choose_apart(const tkm_pack_source *one, const tkm_pack_source *other);

/* How the whole of a source is read. The job's stages must be open. */
tkm_pass_settings tkm_source_pass_settings(const tkm_pack *job, size_t source);

/* Adds to a source's counts, for the manifest and for `count`, those that are above 0:
 * unknown_tokens, removed_documents and stages. It takes `counts` over, and gives NULL when memory
 * runs out. */
json_t *tkm_with_outcomes(json_t *counts, const tkm_tally *tally);

#endif
