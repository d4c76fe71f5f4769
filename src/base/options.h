/* Public option structs begin with their own size, so that they can grow. */
#ifndef TKM_BASE_OPTIONS_H
#define TKM_BASE_OPTIONS_H

#include "base/error.h"

/* Copies the caller's struct, which may be NULL, older or newer, into one of our size. Fields that
 * the caller lacks become 0. Fields that we lack must be 0: no option is ever ignored. */
tkm_status tkm_options_copy(void *ours, size_t our_size, const void *theirs, tkm_error *error);

#endif
