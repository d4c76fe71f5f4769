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

const char **py_read_names(PyObject *tuple, size_t *count) {
    const char **names = (const char **)allocate_items(tuple, sizeof *names, count);
    for (size_t i = 0; names && i < *count; i++) {
        if (PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &names[i])) continue;
        PyMem_Free((void *)names);
        return NULL;
    }
    return names;
}

static bool read_id(PyObject *number, uint32_t *id) {
    if (!number) return false;
    /* Its __index__ could take it out of the list. */
    Py_INCREF(number);
    long long value = PyLong_AsLongLong(number);
    Py_DECREF(number);
    *id = (uint32_t)value;
    if (value >= 0 && value <= UINT32_MAX) return true;
    if (!PyErr_Occurred())
        PyErr_Format(PyExc_OverflowError, "%lld is no token id; ids are from 0 to 2**32 - 1",
                     value);
    return false;
}

uint32_t *py_read_ids(PyObject *iterable, size_t *count) {
    PyObject *list = PyList_CheckExact(iterable) ? Py_NewRef(iterable) : PySequence_List(iterable);
    if (!list) return NULL;
    *count = (size_t)PyList_Size(list);
    uint32_t *ids = PyMem_Malloc(*count * sizeof *ids);
    if (!ids) PyErr_NoMemory();
    for (size_t i = 0; ids && i < *count; i++) {
        if (read_id(PyList_GetItem(list, i), &ids[i])) continue;
        PyMem_Free(ids);
        ids = NULL;
    }
    Py_DECREF(list);
    return ids;
}

PyObject *py_text(tkm_bytes text) {
    return text.data ? PyUnicode_DecodeUTF8(text.data, text.size, "replace") : Py_NewRef(Py_None);
}

PyObject *py_name_list(const char *const *names, size_t count) {
    PyObject *list = PyList_New(count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *name = PyUnicode_FromString(names[i]);
        if (!name || PyList_SetItem(list, i, name) < 0) Py_CLEAR(list);
    }
    return list;
}

PyObject *py_number_tuple(const uint64_t *numbers, size_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromUnsignedLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) < 0) Py_CLEAR(tuple);
    }
    return tuple;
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
