/* The table that turns an input's number in a trace into its source and file. It is a file of its
 * own so that one name can be read without the manifest's list of every input. */
#ifndef TKM_DATASET_TRACE_INPUT_NAMES_H
#define TKM_DATASET_TRACE_INPUT_NAMES_H

#include "base/buffer.h"
#include "tokenmill/dataset.h"

/* The table while it is being made. Start from {0}. */
typedef struct tkm_input_names {
    TKM_ARRAY(uint64_t) starts; /* Of each entry. */
    tkm_buffer entries;
} tkm_input_names;

/* Appends the next input. A file's name that is not UTF-8 is repaired, as in the manifest. */
tkm_status tkm_input_names_add(tkm_input_names *names, const char *source, const char *file,
                               tkm_error *error);

/* Fills the empty `content` with the table's file. */
tkm_status tkm_input_names_print(tkm_input_names *names, tkm_buffer *content, tkm_error *error);
void tkm_input_names_free(tkm_input_names *names);

/* The inputs in a mapped table; 0 where its header is damaged. */
uint64_t tkm_input_names_count(tkm_bytes file);

/* Sets the names in `span` from its `input`. False where the table has no such sound entry. */
bool tkm_input_names_find(tkm_bytes file, tkm_trace_span *span);

#endif
