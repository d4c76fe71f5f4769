/* JSON text into Jansson values, by our own scanner. Jansson's parser is never used: its lexer
 * ignores a failed allocation, and then drops a byte, aborts or overruns. It also refuses numbers
 * that models' files have, such as a 31-digit model_max_length. */
#ifndef TKM_STORE_JSON_TREE_H
#define TKM_STORE_JSON_TREE_H

#include <jansson.h>

#include "base/json_scan.h"

/* Reads the next value of a scanner whose input is valid UTF-8. A whole number that fits becomes an
 * integer, and one that is not finite becomes null. Of equal keys the last wins. On failure `*out`
 * is NULL. */
tkm_status tkm_json_value(tkm_json *json, json_t **out);

/* The same for a text that is one value; it checks the encoding too. The message of TKM_ERR_FORMAT
 * or TKM_ERR_LIMIT begins with the line. */
tkm_status tkm_json_parse(tkm_bytes text, json_t **out, tkm_error *error);

#endif
