/* The scanner's string routines. Each starts on an opening quote and ends past the closing one. */
#ifndef TKM_BASE_JSON_STRING_H
#define TKM_BASE_JSON_STRING_H

#include "base/json_scan.h"

/* Lone surrogates pass: the grammar allows them, and only text that is used must be Unicode. */
tkm_status tkm_json_pass_string(tkm_json *json, bool *has_escapes);

tkm_status tkm_json_unescape_string(tkm_json *json, char *out, size_t *size);

#endif
