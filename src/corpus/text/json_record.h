/* The text of one JSON record. */
#ifndef TKM_CORPUS_TEXT_JSON_RECORD_H
#define TKM_CORPUS_TEXT_JSON_RECORD_H

#include "corpus/text/syntax.h"

/* A scanner as records need it, which reports to the piece's collector. */
tkm_json tkm_json_record_scanner(const tkm_piece *piece, tkm_bytes text);

/* Adds the field of `record` to the piece's collector, or rejects the record. It overwrites the
 * piece up to the record's end. */
tkm_status tkm_json_record_add(tkm_piece *piece, tkm_bytes record, uint64_t line);

/* The text of a record that is left as it is. `out` needs its size plus TKM_JSON_SLACK. */
tkm_status tkm_json_record_text(tkm_collector *collector, tkm_bytes record, tkm_bytes field,
                                char *out, tkm_bytes *text);

#endif
