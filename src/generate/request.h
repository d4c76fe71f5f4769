/* The arguments of tkm_generate(), checked and with their defaults filled in. */
#ifndef TKM_GENERATE_REQUEST_H
#define TKM_GENERATE_REQUEST_H

#include "generate/transcript.h"
#include "tokenmill/generate.h"

typedef struct tkm_request {
    tkm_backend backend;
    const tkm_tokenizer *tokenizer;
    tkm_generate_options options; /* Its flags include those that others imply. */
    tkm_end_strings ends;
    /* The EOS ids, then those never chosen first: every ban of a step is a run of these. */
    tkm_ids banned;
    size_t eos_count;
    tkm_sampler *sampler;
} tkm_request;

/* Start from {0}, and free it on failure too. */
tkm_status tkm_request_init(tkm_request *request, const tkm_backend *backend,
                            const tkm_tokenizer *tokenizer, size_t prompt_count,
                            const tkm_generate_options *options, tkm_error *error);
void tkm_request_free(tkm_request *request);

/* Whether the model can read `prompt`. */
tkm_status tkm_request_check_prompt(const tkm_request *request, const tkm_prompt *prompt,
                                    tkm_error *error);

#endif
