/* The dictionaries of an IPC file or stream, as they stand at one place in it. A stream may extend
 * or replace one between any two batches. */
#ifndef TKM_COLUMNAR_ARROW_DICTIONARIES_H
#define TKM_COLUMNAR_ARROW_DICTIONARIES_H

#include "columnar/arrow/body.h"

typedef struct tkm_ipc_dictionary {
    uint64_t id;
    const tkm_schema_field *field; /* One of those that use it. */
    TKM_ARRAY(tkm_arrow_array) values;
    tkm_arena arena; /* Holds their buffers. */
    uint64_t decompressed;
} tkm_ipc_dictionary;

/* Those of the chosen fields, by id. Start from {0}. */
typedef TKM_ARRAY(tkm_ipc_dictionary) tkm_ipc_dictionaries;

tkm_status tkm_ipc_dictionaries_init(tkm_ipc_dictionaries *all, const tkm_record_shape *shape,
                                     tkm_error *error);
void tkm_ipc_dictionaries_free(tkm_ipc_dictionaries *all);

/* NULL if no chosen field uses it. */
tkm_ipc_dictionary *tkm_ipc_dictionary_find(const tkm_ipc_dictionaries *all, uint64_t id);

/* Takes in the values of a dictionary's message. TKM_ERR_FORMAT, with no message, where it is
 * damaged. */
tkm_status tkm_ipc_dictionary_read(tkm_ipc_dictionary *dictionary, tkm_ipc_body *body);

#endif
