/* A pack job, as the handle of kind "pack" holds it. */
#ifndef TOKENMILL_PYTHON_PACK_H
#define TOKENMILL_PYTHON_PACK_H

#include "native.h"

#include "tokenmill/recipe.h"

typedef struct py_feed py_feed;

typedef struct py_pack {
    tkm_pack *job;
    py_call call; /**< The context of the job's callbacks: run the job under it. */
    py_tokenizer *tokenizer;
    tkm_recipe *recipe;
    tkm_option_values *values;
    py_feed *feeds;
} py_pack;

/** A converter for "O&", from a handle to a `py_pack *`. */
int py_as_pack(PyObject *handle, void *out);

/** A tkm_pack_progress_fn whose context is a py_call. */
bool py_pack_report(void *call, const tkm_pack_progress *progress);
/** The tuple that pack_run() returns. */
PyObject *py_pack_result(const tkm_pack_result *result);

/* inputs.c */

/** Borrows from a tuple of what _inputs.py calls Input, and adds the state of its functions to
 *  `*feeds`. The caller releases the array with PyMem_Free(). */
tkm_input *py_read_inputs(PyObject *tuple, py_feed **feeds, size_t *count);
void py_feeds_free(py_feed *feeds);

#endif
