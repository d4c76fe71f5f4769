/* Python's values to the library's, and back. */
#include "native.h"

bool py_read_text(PyObject *text, tkm_bytes *out) {
    Py_ssize_t size = 0;
    out->data = PyUnicode_AsUTF8AndSize(text, &size);
    out->size = (size_t)size;
    if (!out->data && !PyUnicode_Check(text)) {
        PyErr_Clear();
        PyErr_Format(PyExc_TypeError, "expected a str, not %.80R", text);
    }
    return out->data != NULL;
}

static void *allocate_items(PyObject *tuple, size_t item_size, size_t *count) {
    Py_ssize_t size = tuple ? PyTuple_Size(tuple) : -1;
    if (size < 0) return NULL;
    *count = (size_t)size;
    void *items = PyMem_Malloc(*count * item_size);
    return items ? items : PyErr_NoMemory();
}

tkm_bytes *py_read_texts(PyObject *tuple, size_t *count) {
    tkm_bytes *texts = allocate_items(tuple, sizeof *texts, count);
    for (size_t i = 0; texts && i < *count; i++) {
        if (py_read_text(PyTuple_GetItem(tuple, i), &texts[i])) continue;
        PyMem_Free(texts);
        return NULL;
    }
    return texts;
}

static bool read_id(PyObject *number, uint32_t *id) {
    long long value = PyLong_AsLongLong(number);
    *id = (uint32_t)value;
    if (value >= 0 && value <= UINT32_MAX) return true;
    if (!PyErr_Occurred())
        PyErr_Format(PyExc_OverflowError, "%lld is no token id; ids are from 0 to 2**32 - 1",
                     value);
    return false;
}

uint32_t *py_read_ids(PyObject *iterable, size_t *count) {
    PyObject *tuple = PySequence_Tuple(iterable);
    uint32_t *ids = allocate_items(tuple, sizeof *ids, count);
    for (size_t i = 0; ids && i < *count; i++) {
        if (read_id(PyTuple_GetItem(tuple, i), &ids[i])) continue;
        PyMem_Free(ids);
        ids = NULL;
    }
    Py_XDECREF(tuple);
    return ids;
}

PyObject *py_text(tkm_bytes text) {
    return text.data ? PyUnicode_DecodeUTF8(text.data, text.size, "replace") : Py_NewRef(Py_None);
}

PyObject *py_take_text(tkm_buffer *buffer, bool ok) {
    PyObject *text =
        ok ? py_text((tkm_bytes){buffer->data ? buffer->data : "", buffer->size}) : NULL;
    tkm_buffer_free(buffer);
    return text;
}

PyObject *py_array(PyObject *owner, const void *data, const char *type, size_t count,
                   bool writable) {
    return py_call_package("tokenmill._arrays", "view", "(ONsni)", owner,
                           PyLong_FromVoidPtr((void *)data), type, (Py_ssize_t)count, writable);
}

PyObject *py_call_package(const char *module, const char *function, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *imported = arguments ? PyImport_ImportModule(module) : NULL;
    PyObject *callable = imported ? PyObject_GetAttrString(imported, function) : NULL;
    PyObject *result = callable ? PyObject_CallObject(callable, arguments) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(imported);
    Py_XDECREF(arguments);
    return result;
}
