/* The contract's "inputs": each file's source, name, format, size and digest. An object has its
 * version in place of the digest.
 *
 * A short list stands in the manifest. A long one is a file of the dataset, with a line of JSON for
 * each input, and the manifest has only its totals and its digest. So neither a run nor a reader
 * ever holds more than a short list. */
#ifndef TKM_PACK_PUBLISH_INPUT_LIST_H
#define TKM_PACK_PUBLISH_INPUT_LIST_H

#include "pack/run/session.h"

/* Gives the value of "inputs", for json_decref(), and has the session's writer add any file. */
tkm_status tkm_input_list_write(const tkm_session *session, json_t **out, tkm_error *error);

/* Whether a manifest's "inputs", in either form, are the session's. */
tkm_status tkm_input_list_equals(const tkm_session *session, const json_t *inputs, bool *is_same,
                                 tkm_error *error);

/* The stored size of all of a manifest's "inputs". */
uint64_t tkm_input_list_bytes(const json_t *inputs);

/* A file's name as JSON, repaired where it is not UTF-8. NULL when memory runs out. */
json_t *tkm_file_name_json(const char *name);

#endif
