/* The library's objects as capsules, which free them. */
#include "native.h"

typedef struct ownership {
    py_release_fn release;
    PyObject *parent;
} ownership;

static void destroy(PyObject *handle) {
    ownership *owner = PyCapsule_GetContext(handle);
    /* Releasing can run Python code, which must not meet an exception that is on its way. */
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    owner->release(PyCapsule_GetPointer(handle, PyCapsule_GetName(handle)));
    PyErr_Restore(type, value, traceback);
    Py_XDECREF(owner->parent);
    PyMem_Free(owner);
}

PyObject *py_handle(const char *kind, void *pointer, py_release_fn release, PyObject *parent) {
    ownership *owner = PyMem_Malloc(sizeof *owner);
    PyObject *handle = owner ? PyCapsule_New(pointer, kind, destroy) : PyErr_NoMemory();
    if (!handle) {
        PyMem_Free(owner);
        release(pointer);
        return NULL;
    }
    *owner = (ownership){release, Py_XNewRef(parent)};
    PyCapsule_SetContext(handle, owner);
    return handle;
}
