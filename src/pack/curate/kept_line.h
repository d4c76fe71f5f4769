/* A kept record as a line of JSON. */
#ifndef TKM_PACK_CURATE_KEPT_LINE_H
#define TKM_PACK_CURATE_KEPT_LINE_H

#include "record/records.h"

/* Appends the record's fields as they were written, with its text as it is now. `original` is the
 * text as it was read, and `field` the option that found it, or NULL for a conversation. */
tkm_status tkm_print_kept_line(const tkm_record *record, tkm_bytes original, const char *field,
                               tkm_buffer *out, tkm_error *error);

#endif
