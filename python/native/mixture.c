/* Mixtures. Their rows come as bytearrays of int64, which NumPy wraps with no copy. */
#include "dataset.h"

#include "tokenmill/mixture.h"

static void release(void *mixture) {
    tkm_mixture_free(mixture);
}

static bool read_part(PyObject *item, tkm_mixture_part *part) {
    PyObject *handle;
    Py_ssize_t source;
    unsigned long long first_row;
    if (!PyArg_ParseTuple(item, "nOK", &source, &handle, &first_row)) return false;
    *part = (tkm_mixture_part){(size_t)source, py_handle_get(handle, "dataset"), first_row};
    return part->dataset != NULL;
}

/* The weights are borrowed from bytes that hold a uint64 for each source. */
static bool read_period(PyObject *item, tkm_mixture_period *period) {
    unsigned long long first_row;
    const char *weights;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(item, "Ky#", &first_row, &weights, &size)) return false;
    *period = (tkm_mixture_period){first_row, (const void *)weights};
    return true;
}

static PyObject *mixture_new(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *names, *part_items, *period_items;
    unsigned long long length, rows, seed;
    if (!PyArg_ParseTuple(args, "OO!O!KKK", &names, &PyTuple_Type, &part_items, &PyTuple_Type,
                          &period_items, &length, &rows, &seed))
        return NULL;
    tkm_mixture_options options = {sizeof options, .length = length, .rows = rows, .seed = seed};
    options.part_count = (size_t)PyTuple_Size(part_items);
    options.period_count = (size_t)PyTuple_Size(period_items);
    tkm_mixture_part *parts = PyMem_Malloc(options.part_count * sizeof *parts);
    tkm_mixture_period *periods = PyMem_Malloc(options.period_count * sizeof *periods);
    options.parts = parts;
    options.periods = periods;
    if (!parts || !periods) PyErr_NoMemory();
    options.sources = parts && periods ? py_read_names(names, &options.source_count) : NULL;
    bool ok = options.sources != NULL;
    for (size_t i = 0; ok && i < options.part_count; i++)
        ok = read_part(PyTuple_GetItem(part_items, i), &parts[i]);
    for (size_t i = 0; ok && i < options.period_count; i++)
        ok = read_period(PyTuple_GetItem(period_items, i), &periods[i]);
    tkm_mixture *mixture = NULL;
    tkm_error error;
    ok = ok && py_check(tkm_mixture_new(&options, &mixture, &error), &error);
    PyMem_Free((void *)options.sources);
    PyMem_Free(parts);
    PyMem_Free(periods);
    return ok ? py_handle("mixture", mixture, release, part_items) : NULL;
}

static int as_mixture(PyObject *handle, void *out) {
    return (*(const tkm_mixture **)out = py_handle_get(handle, "mixture")) != NULL;
}

static PyObject *mixture_count(PyObject *Py_UNUSED(module), PyObject *args) {
    const tkm_mixture *mixture;
    Py_ssize_t source, row;
    if (!PyArg_ParseTuple(args, "O&nn", as_mixture, &mixture, &source, &row)) return NULL;
    return PyLong_FromUnsignedLongLong(tkm_mixture_count(mixture, (size_t)source, (uint64_t)row));
}

static PyObject *new_array(size_t count, int64_t **values) {
    PyObject *array = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(count * sizeof **values));
    *values = array ? (void *)PyByteArray_AsString(array) : NULL;
    return array;
}

/* Lets other threads run meanwhile, since the ids may have to come from the disk. */
static bool read_row(const tkm_mixture *mixture, Py_ssize_t row, int64_t *ids, tkm_ids *lengths) {
    py_call call = {0};
    py_call_begin(&call);
    return py_call_end(&call, tkm_mixture_row(mixture, (uint64_t)row, ids, lengths, &call.error));
}

static PyObject *mixture_row(PyObject *Py_UNUSED(module), PyObject *args) {
    const tkm_mixture *mixture;
    Py_ssize_t row, length;
    if (!PyArg_ParseTuple(args, "O&nn", as_mixture, &mixture, &row, &length)) return NULL;
    int64_t *values;
    tkm_ids lengths = {0};
    PyObject *ids = new_array((size_t)length, &values), *wide = NULL;
    if (ids && read_row(mixture, row, values, &lengths)) wide = new_array(lengths.size, &values);
    for (size_t i = 0; wide && i < lengths.size; i++) values[i] = lengths.data[i];
    tkm_ids_free(&lengths);
    if (wide) return Py_BuildValue("(NN)", ids, wide);
    Py_XDECREF(ids);
    return NULL;
}

static void label_documents(const tkm_ids *lengths, const int64_t *ids, int64_t *labels,
                            int64_t *positions) {
    for (size_t i = 0, start = 0; i < lengths->size; start += lengths->data[i++]) {
        int64_t count = lengths->data[i];
        memcpy(labels + start, ids + start, (size_t)count * sizeof *ids);
        labels[start] = TKM_IGNORED_LABEL;
        for (int64_t at = 0; at < count; at++) positions[start + at] = at;
    }
}

/* What Collator makes of the rows, in one pass: all ids, then all labels, then all positions. */
static tkm_status collate(const tkm_mixture *mixture, const char *rows, size_t count, size_t length,
                          int64_t *ids, tkm_error *error) {
    tkm_ids lengths = {0};
    tkm_status status = TKM_OK;
    for (size_t i = 0; i < count && status == TKM_OK; i++, ids += length) {
        uint64_t row;
        memcpy(&row, rows + i * sizeof row, sizeof row);
        lengths.size = 0;
        status = tkm_mixture_row(mixture, row, ids, &lengths, error);
        label_documents(&lengths, ids, ids + count * length, ids + 2 * count * length);
    }
    tkm_ids_free(&lengths);
    return status;
}

/* The rows are bytes that hold a uint64 for each. */
static PyObject *mixture_batch(PyObject *Py_UNUSED(module), PyObject *args) {
    const tkm_mixture *mixture;
    const char *rows;
    Py_ssize_t size, length;
    if (!PyArg_ParseTuple(args, "O&y#n", as_mixture, &mixture, &rows, &size, &length)) return NULL;
    size_t count = (size_t)size / sizeof(uint64_t);
    int64_t *ids;
    PyObject *batch = new_array(3 * count * (size_t)length, &ids);
    if (!batch) return NULL;
    py_call call = {0};
    py_call_begin(&call);
    if (!py_call_end(&call, collate(mixture, rows, count, (size_t)length, ids, &call.error)))
        Py_CLEAR(batch);
    return batch;
}

static bool append_span(void *list, size_t part, const tkm_trace_span *span) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *item = Py_BuildValue("(nN)", (Py_ssize_t)part, py_trace_span(span));
    bool is_appended = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    PyGILState_Release(gil);
    return is_appended;
}

static PyObject *mixture_trace(PyObject *Py_UNUSED(module), PyObject *args) {
    const tkm_mixture *mixture;
    Py_ssize_t row;
    if (!PyArg_ParseTuple(args, "O&n", as_mixture, &mixture, &row)) return NULL;
    PyObject *spans = PyList_New(0);
    if (!spans) return NULL;
    py_call call = {0};
    py_call_begin(&call);
    tkm_status status = tkm_mixture_trace(mixture, (uint64_t)row, append_span, spans, &call.error);
    if (!py_call_end(&call, status) || PyErr_Occurred()) Py_CLEAR(spans);
    return spans;
}

PyMethodDef py_mixture_functions[] = {
    {"mixture_new", mixture_new, METH_VARARGS},     {"mixture_count", mixture_count, METH_VARARGS},
    {"mixture_row", mixture_row, METH_VARARGS},     {"mixture_batch", mixture_batch, METH_VARARGS},
    {"mixture_trace", mixture_trace, METH_VARARGS}, {0},
};
