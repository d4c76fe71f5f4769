/* What dataset.c shares with mixture.c. */
#ifndef TOKENMILL_PYTHON_DATASET_H
#define TOKENMILL_PYTHON_DATASET_H

#include "native.h"

#include "tokenmill/dataset.h"

/** A span of a trace, as the dict that users get. */
PyObject *py_trace_span(const tkm_trace_span *span);

#endif
