/* What generate_results.c makes for generate.c. */
#ifndef TOKENMILL_PYTHON_GENERATE_H
#define TOKENMILL_PYTHON_GENERATE_H

#include "native.h"

#include "tokenmill/generate.h"

PyObject *py_size_list(const size_t *sizes, size_t count);
/** A list of ints, with -1 for TKM_NO_ID. */
PyObject *py_signed_ids(const uint32_t *ids, size_t count);
/** The fields of a Step, as a tuple. */
PyObject *py_step(const tkm_step *step);
/** A list of rows, as _generation.py reads them. Takes `generation` over, even on failure. */
PyObject *py_generation(tkm_generation *generation, size_t count, size_t vocab_size);

#endif
