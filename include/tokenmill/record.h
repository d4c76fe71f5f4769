/** Reading the text or the ids out of one line of JSONL, for programs that answer line by line. */
#ifndef TOKENMILL_RECORD_H
#define TOKENMILL_RECORD_H

#include "tokenmill/base.h"

/** Both append the member `field` of the JSON object `record`: a string, or a list of ids. If the
 *  name comes twice, the last counts. On failure the output keeps its size. Threads may call them
 *  at once. */
TKM_API tkm_status tkm_record_text(tkm_bytes record, const char *field, tkm_buffer *text,
                                   tkm_error *error);
TKM_API tkm_status tkm_record_ids(tkm_bytes record, const char *field, tkm_ids *ids,
                                  tkm_error *error);

#endif
