/* The program that talks to object stores. */
#include "native.h"

#include <stdlib.h>
#include <string.h>

#include "tokenmill/storage.h"

static PyObject *set_storage_client(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *command[3] = {0};
    if (!PyArg_ParseTuple(args, "yy", &command[0], &command[1])) return NULL;
    tkm_error error;
    if (!py_check(tkm_set_storage_client(command, &error), &error)) return NULL;
    Py_RETURN_NONE;
}

static PyObject *is_remote(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    return PyArg_ParseTuple(args, "y", &path) ? PyBool_FromLong(tkm_is_remote(path)) : NULL;
}

static PyObject *hide_secrets(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *text;
    if (!PyArg_ParseTuple(args, "y", &text)) return NULL;
    char *copy = strdup(text);
    if (!copy) return PyErr_NoMemory();
    tkm_hide_secrets(copy);
    PyObject *hidden = PyBytes_FromString(copy);
    free(copy);
    return hidden;
}

PyMethodDef py_storage_functions[] = {
    {"set_storage_client", set_storage_client, METH_VARARGS},
    {"is_remote", is_remote, METH_VARARGS},
    {"hide_secrets", hide_secrets, METH_VARARGS},
    {0},
};
