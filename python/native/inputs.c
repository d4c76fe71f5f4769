/* Paths, Arrow streams and Python's functions as the inputs of a corpus. */
#include "pack.h"

/* The function gives many documents at once, since taking the GIL for each would be slow. */
struct py_feed {
    py_feed *older;
    PyObject *function, *chunk;
    tkm_bytes *texts;
    size_t count, next;
};

static bool refill(py_feed *self) {
    Py_XDECREF(self->chunk);
    PyMem_Free(self->texts);
    self->next = self->count = 0;
    self->chunk = PyObject_CallNoArgs(self->function);
    Py_ssize_t count = self->chunk ? PyTuple_Size(self->chunk) : -1;
    self->texts = count < 0 ? NULL : PyMem_Calloc((size_t)count, sizeof *self->texts);
    if (!self->texts) return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        Py_ssize_t size = 0;
        if (!PyArg_Parse(PyTuple_GetItem(self->chunk, i), "z#", &self->texts[i].data, &size))
            return false;
        self->texts[i].size = (size_t)size;
    }
    self->count = (size_t)count;
    return true;
}

static tkm_status next_document(void *context, tkm_bytes *text, bool *found, tkm_error *error) {
    (void)error;
    py_feed *self = context;
    if (self->next == self->count) {
        PyGILState_STATE gil = PyGILState_Ensure();
        bool ok = refill(self);
        /* The relay raises the cause itself, on the caller's thread. */
        PyErr_Clear();
        PyGILState_Release(gil);
        if (!ok) return TKM_ERR_CANCELLED;
    }
    *found = self->next < self->count;
    if (*found) *text = self->texts[self->next++];
    return TKM_OK;
}

static bool read_input(PyObject *pair, py_feed **feeds, tkm_input *input) {
    PyObject *name, *source;
    int gives_records = 0;
    if (!PyArg_ParseTuple(pair, "OO|p", &name, &source, &gives_records)) return false;
    if (name != Py_None && !PyArg_Parse(name, "y", &input->name)) return false;
    if (source == Py_None) return true;
    if (PyCapsule_CheckExact(source)) {
        input->kind = TKM_INPUT_ARROW_STREAM;
        input->context = PyCapsule_GetPointer(source, "arrow_array_stream");
        return input->context;
    }
    py_feed *feed = PyMem_Malloc(sizeof *feed);
    if (!feed) return PyErr_NoMemory();
    *feed = (py_feed){*feeds, source};
    *feeds = feed;
    *input = (tkm_input){input->name, gives_records ? TKM_INPUT_RECORDS : TKM_INPUT_CALLBACK,
                         next_document, feed};
    return true;
}

tkm_input *py_read_inputs(PyObject *tuple, py_feed **feeds, size_t *count) {
    *count = (size_t)PyTuple_Size(tuple);
    tkm_input *inputs = PyMem_Calloc(*count, sizeof *inputs);
    if (!inputs) PyErr_NoMemory();
    for (size_t i = 0; inputs && i < *count; i++) {
        if (read_input(PyTuple_GetItem(tuple, i), feeds, &inputs[i])) continue;
        PyMem_Free(inputs);
        return NULL;
    }
    return inputs;
}

void py_feeds_free(py_feed *feeds) {
    while (feeds) {
        py_feed *older = feeds->older;
        Py_XDECREF(feeds->chunk);
        PyMem_Free(feeds->texts);
        PyMem_Free(feeds);
        feeds = older;
    }
}
