/* Encoding a source, and gathering what the encoding tasks leave into a session, as if that had
 * encoded every source itself. */
#ifndef TKM_PACK_PHASES_ENCODE_H
#define TKM_PACK_PHASES_ENCODE_H

#include "pack/phases/divide.h"

/* One pass over a source. */
typedef struct tkm_source_use {
    const char *activity; /* For progress reports. */
    size_t source;
    const tkm_source_range *range; /* NULL is from the session's flow to the end. */
    /* Where the log of the records that stages remove goes. NULL for the pass before the verdicts.
     */
    const char *log_folder;
    tkm_sink sink;
    tkm_record_taker taker;
} tkm_source_use;

tkm_status tkm_read_range(tkm_session *session, const tkm_source_use *use, tkm_error *error);

/* Encodes a range of a source into `sink`. A NULL `range` is from the session's flow to the end.
 * The log of the records that stages remove goes to `folder`. */
tkm_status tkm_encode_range(tkm_session *session, size_t source, const tkm_source_range *range,
                            const char *folder, tkm_sink sink, tkm_error *error);

/* Gives each source its tally, and the session the chain of the tasks' spills. */
tkm_status tkm_gather_sources(const tkm_task_plan *plan, tkm_session *session, tkm_error *error);

/* Gives each source the digests of its files, without reading the files. */
tkm_status tkm_gather_digests(const tkm_task_plan *plan, tkm_session *session, tkm_error *error);

#endif
