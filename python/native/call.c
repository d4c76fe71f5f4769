/* Running the library without the GIL, its callbacks, and its errors as exceptions. */
#include "native.h"

static PyObject *exception_for(tkm_status status) {
    switch (status) {
    case TKM_ERR_NOT_FOUND: return PyExc_FileNotFoundError;
    case TKM_ERR_IO: return PyExc_OSError;
    case TKM_ERR_UNSUPPORTED: return PyExc_NotImplementedError;
    case TKM_ERR_MEMORY: return PyExc_MemoryError;
    case TKM_ERR_EXISTS: return PyExc_FileExistsError;
    case TKM_ERR_BUSY: return PyExc_BlockingIOError;
    case TKM_ERR_CANCELLED: return PyExc_InterruptedError;
    default: return PyExc_ValueError;
    }
}

bool py_check(tkm_status status, const tkm_error *error) {
    /* "%s" replaces what is not UTF-8, as a quoted file name may be. */
    if (status != TKM_OK) PyErr_Format(exception_for(status), "%s", error->message);
    return status == TKM_OK;
}

void py_call_begin(py_call *call) {
    call->thread = PyEval_SaveThread();
}

bool py_call_end(py_call *call, tkm_status status) {
    PyEval_RestoreThread(call->thread);
    if (!call->type) return py_check(status, &call->error);
    PyErr_Restore(call->type, call->value, call->traceback);
    call->type = call->value = call->traceback = NULL;
    return false;
}

tkm_status py_call_fail(py_call *call) {
    if (call->type)
        PyErr_Clear();
    else
        PyErr_Fetch(&call->type, &call->value, &call->traceback);
    return TKM_ERR_CANCELLED;
}

/* Takes `result` over. */
static tkm_status note_result(py_call *call, PyObject *result) {
    if (!result) return py_call_fail(call);
    Py_DECREF(result);
    return TKM_OK;
}

bool py_call_report(py_call *call, const char *format, ...) {
    PyGILState_STATE gil = PyGILState_Ensure();
    if (PyErr_CheckSignals() < 0) py_call_fail(call);
    if (!call->type && call->progress && call->progress != Py_None) {
        va_list values;
        va_start(values, format);
        PyObject *arguments = Py_VaBuildValue(format, values);
        va_end(values);
        note_result(call, arguments ? PyObject_CallObject(call->progress, arguments) : NULL);
        Py_XDECREF(arguments);
    }
    bool goes_on = !call->type;
    PyGILState_Release(gil);
    return goes_on;
}

void py_call_warn(void *call, const char *message) {
    PyGILState_STATE gil = PyGILState_Ensure();
    note_result(call, py_call_package("tokenmill._callbacks", "warn", "(N)",
                                      PyUnicode_FromFormat("%s", message)));
    PyGILState_Release(gil);
}

tkm_status py_call_fetch(void *call, const tkm_fetch_request *request, tkm_error *error) {
    (void)error;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *patterns = py_name_list(request->patterns, request->pattern_count);
    tkm_status status = note_result(
        call, PyObject_CallFunction(((py_call *)call)->fetch, "sszNii", request->repository,
                                    request->repository_type, request->revision, patterns,
                                    request->is_optional, request->is_one_file));
    PyGILState_Release(gil);
    return status;
}
