/* The text by which a record is compared with others. For a conversation that is what is said in
 * it, without its syntax, its speakers' roles, or fields such as an id. */
#ifndef TKM_STAGES_SPOKEN_H
#define TKM_STAGES_SPOKEN_H

#include "chat/read/record.h"
#include "stages/stage.h"

/* One thread's. */
typedef struct tkm_spoken {
    tkm_bytes all;
    /* The start of `all`, without a system prompt and tools. Many conversations share those, and
     * are no copies for it. */
    tkm_bytes turns;

    bool is_chat;
    const char *named[CHAT_COLUMN_COUNT]; /* By --chat-column, as in a chat_request. */
    tkm_isa isa;
    tkm_buffer said, setting, scratch;
} tkm_spoken;

/* `options` must outlive the result. That owns nothing yet, so each worker may start from a copy.
 */
tkm_status tkm_spoken_init(tkm_spoken *self, const tkm_option_values *options, tkm_error *error);
void tkm_spoken_free(tkm_spoken *self);

/* Sets `all` and `turns`, which last until the next call. */
tkm_status tkm_spoken_read(tkm_spoken *self, const tkm_records *records, const tkm_record *record,
                           tkm_error *error);

/* Fails unless the record is JSON with the fields of a conversation or of a preference pair. */
tkm_status tkm_spoken_check(tkm_spoken *self, const tkm_records *records, const tkm_record *record,
                            tkm_error *error);

#endif
