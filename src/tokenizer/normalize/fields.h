/* The fields of a normalizer or pre-tokenizer in tokenizer.json. */
#ifndef TKM_TOKENIZER_NORMALIZE_FIELDS_H
#define TKM_TOKENIZER_NORMALIZE_FIELDS_H

#include <jansson.h>

#include "base/error.h"

/* Present and not null. */
bool tkm_field_is_set(const json_t *object, const char *key);

/* Each fails, naming the key, where the field is absent or of another type. */
tkm_status tkm_field_flag(const json_t *object, const char *key, bool *out, tkm_error *error);
tkm_status tkm_field_text(const json_t *object, const char *key, tkm_bytes *out, tkm_error *error);
tkm_status tkm_field_character(const json_t *object, const char *key, uint32_t *out,
                               tkm_error *error);

/* The same; `choices` ends in NULL. */
tkm_status tkm_field_choice(const json_t *object, const char *key, const char *const *choices,
                            unsigned *out, tkm_error *error);

/* Calls `add` with each component of `json`, which is one, null, or a Sequence of them under `key`.
 */
typedef tkm_status (*tkm_component_fn)(void *context, const json_t *component, tkm_error *error);
tkm_status tkm_each_component(const json_t *json, const char *key, tkm_component_fn add,
                              void *context, tkm_error *error);

#endif
