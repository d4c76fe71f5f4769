/* The public structs have fields for the first options. These lists tie each field to its row, so
 * that an option may be given either way. A new option needs no field. */
#ifndef TKM_OPTION_FIELDS_H
#define TKM_OPTION_FIELDS_H

#include "option/option.h"

typedef struct tkm_option_field {
    const char *name; /* NULL ends a list. */
    size_t offset, size;
} tkm_option_field;

/* Of tkm_pack_options and of tkm_input_options. */
extern const tkm_option_field tkm_pack_fields[], tkm_input_fields[];

/* Sets the option of each field that is not 0 or NULL. */
tkm_status tkm_option_take_fields(tkm_option_values *values, const tkm_option_field *fields,
                                  const void *from, tkm_error *error);

/* Fills each field that is 0 or NULL and whose option was given. The texts are borrowed from
 * `values`, which may be NULL. */
void tkm_option_put_fields(const tkm_option_values *values, const tkm_option_field *fields,
                           void *to);

#endif
