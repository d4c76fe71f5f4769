/* Keeping the fields that stages read beside a record's text, as one JSON object. */
#ifndef TKM_CORPUS_FIELDS_H
#define TKM_CORPUS_FIELDS_H

#include "corpus/collector.h"

static inline bool tkm_collector_keeps_fields(const tkm_collector *collector) {
    return tkm_field_request_is_any(collector->request);
}

/* Adds a member to the record that is being read: `value` is JSON, or else text to be quoted. */
tkm_status tkm_fields_add(tkm_collector *collector, tkm_bytes name, tkm_bytes value, bool is_json);

/* Gives those members to the document that was added last. */
tkm_status tkm_fields_finish(tkm_collector *collector, tkm_field_types types);

#endif
