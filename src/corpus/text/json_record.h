/* The text of one JSON record. */
#ifndef TKM_CORPUS_TEXT_JSON_RECORD_H
#define TKM_CORPUS_TEXT_JSON_RECORD_H

#include "corpus/text/syntax.h"

/* A scanner as records need it, which reports to the piece's collector. */
tkm_json tkm_json_record_scanner(const tkm_piece *piece, tkm_bytes text);

/* Adds the field of `record` to the piece's collector, or rejects the record. It overwrites the
 * piece up to the record's end. */
tkm_status tkm_json_record_add(tkm_piece *piece, tkm_bytes record, uint64_t line);

/* The text of a record that is left as it is. `out` needs its size plus TKM_JSON_SLACK. It sets
 * the document's `text` and `why_no_text`. */
tkm_status tkm_json_record_text(tkm_collector *collector, tkm_bytes record, tkm_bytes field,
                                char *out, tkm_document *document);

/* If the field leads through a list in the file's one object, makes that list the layout's array.
 */
void tkm_json_find_wrapper(tkm_layout *layout, tkm_bytes head);

/* Passes what follows the array, up to the end of the file. */
tkm_status tkm_json_leave_wrappers(const tkm_piece *piece, tkm_json *json);

/* Makes a record of such a list into one in which the user's whole field can be found. */
tkm_status tkm_json_rewrap(const tkm_piece *piece, tkm_bytes *record);

#endif
