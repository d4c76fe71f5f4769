/* Packed datasets: their rows as read-only arrays on the mapped files. */
#include "dataset.h"

static void release(void *dataset) {
    tkm_dataset_free(dataset);
}

static PyObject *dataset_open(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path, *split;
    if (!PyArg_ParseTuple(args, "yz", &path, &split)) return NULL;
    py_call call = {0};
    tkm_dataset *dataset = NULL;
    py_call_begin(&call);
    if (!py_call_end(&call, tkm_dataset_open(path, split, &dataset, &call.error))) return NULL;
    return py_handle("dataset", dataset, release, NULL);
}

static PyObject *dataset_describe(PyObject *Py_UNUSED(module), PyObject *handle) {
    const tkm_dataset *dataset = py_handle_get(handle, "dataset");
    if (!dataset) return NULL;
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    return Py_BuildValue("(ssKKN)", info->manifest, info->split, (unsigned long long)info->rows,
                         (unsigned long long)info->row_length,
                         py_name_list(info->columns, info->column_count));
}

/* A local row takes less time than giving up the GIL, so only a store's lets other threads run. */
static void begin_reading(const tkm_dataset *dataset, py_call *call) {
    if (tkm_dataset_describe(dataset)->is_remote) py_call_begin(call);
}

static bool end_reading(py_call *call, tkm_status status) {
    return call->thread ? py_call_end(call, status) : py_check(status, &call->error);
}

static PyObject *dataset_row(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *handle;
    Py_ssize_t row, column;
    if (!PyArg_ParseTuple(args, "Onn", &handle, &row, &column)) return NULL;
    const tkm_dataset *dataset = py_handle_get(handle, "dataset");
    const void *values;
    size_t count;
    if (!dataset) return NULL;
    py_call call = {0};
    begin_reading(dataset, &call);
    if (!end_reading(&call, tkm_dataset_row(dataset, (uint64_t)row, (size_t)column, &values, &count,
                                            &call.error)))
        return NULL;
    tkm_id_type type = tkm_dataset_describe(dataset)->column_types[column];
    const char sign = tkm_id_type_name(type)[0] == 'u' ? 'u' : 'i';
    const char code[] = {'<', sign, (char)('0' + tkm_id_type_size(type)), 0};
    return py_array(handle, values, code, count, false);
}

PyObject *py_trace_span(const tkm_trace_span *span) {
    return Py_BuildValue(span->name_is_shared ? "{sKsKsssssKsK}" : "{sKsKsssssK}", "start",
                         (unsigned long long)span->start, "end", (unsigned long long)span->end,
                         "source", span->source, "file", span->file, "record",
                         (unsigned long long)span->record, "input",
                         (unsigned long long)span->input);
}

static bool append_span(void *list, const tkm_trace_span *span) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *item = py_trace_span(span);
    bool is_appended = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    PyGILState_Release(gil);
    return is_appended;
}

static PyObject *dataset_trace(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *handle;
    Py_ssize_t row;
    if (!PyArg_ParseTuple(args, "On", &handle, &row)) return NULL;
    const tkm_dataset *dataset = py_handle_get(handle, "dataset");
    PyObject *spans = dataset ? PyList_New(0) : NULL;
    if (!spans) return NULL;
    py_call call = {0};
    begin_reading(dataset, &call);
    tkm_status status = tkm_dataset_trace(dataset, (uint64_t)row, append_span, spans, &call.error);
    if (!end_reading(&call, status) || PyErr_Occurred()) Py_CLEAR(spans);
    return spans;
}

PyMethodDef py_dataset_functions[] = {
    {"dataset_open", dataset_open, METH_VARARGS},
    {"dataset_describe", dataset_describe, METH_O},
    {"dataset_row", dataset_row, METH_VARARGS},
    {"dataset_trace", dataset_trace, METH_VARARGS},
    {0},
};
