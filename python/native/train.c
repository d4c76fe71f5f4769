/* Training tokenizers, and comparing them. */
#include "pack.h"

#include "tokenmill/count.h"
#include "tokenmill/train.h"

static PyObject *pack_train(PyObject *Py_UNUSED(module), PyObject *args) {
    py_pack *self;
    int extends;
    tkm_train_options options = TKM_TRAIN_OPTIONS_INIT;
    PyObject *output;
    if (!PyArg_ParseTuple(args, "O&pzO", py_as_pack, &self, &extends, &options.split_pattern,
                          &output) ||
        (output != Py_None && !PyArg_Parse(output, "y", &options.output)))
        return NULL;
    /* The job holds the tokenizer that training starts from, so that no thread changes it. */
    if (self->tokenizer) *(extends ? &options.extend : &options.like) = self->tokenizer->tokenizer;
    tkm_tokenizer *trained = NULL;
    tkm_buffer json = {0};
    py_call_begin(&self->call);
    bool ok = py_call_end(
        &self->call, tkm_train_tokenizer(self->job, &options, &trained, &json, &self->call.error));
    PyObject *handle = py_wrap_tokenizer(trained, ok);
    PyObject *summary = py_take_text(&json, handle != NULL);
    if (summary) return Py_BuildValue("(NN)", handle, summary);
    Py_XDECREF(handle);
    return NULL;
}

typedef struct py_contenders {
    tkm_named_tokenizer *named;
    py_tokenizer **owners;
} py_contenders;

static PyObject *compare(py_pack *self, PyObject *pairs, py_contenders all, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "yO&", &all.named[i].name, py_as_tokenizer,
                              &all.owners[i]))
            return NULL;
        all.named[i].tokenizer = all.owners[i]->tokenizer;
    }
    for (size_t i = 0; i < count; i++) all.owners[i]->users++;
    tkm_buffer json = {0};
    py_call_begin(&self->call);
    bool ok = py_call_end(&self->call,
                          tkm_pack_compare(self->job, all.named, count, &json, &self->call.error));
    for (size_t i = 0; i < count; i++) all.owners[i]->users--;
    return py_take_text(&json, ok);
}

static PyObject *pack_compare(PyObject *Py_UNUSED(module), PyObject *args) {
    py_pack *self;
    PyObject *pairs;
    if (!PyArg_ParseTuple(args, "O&O!", py_as_pack, &self, &PyTuple_Type, &pairs)) return NULL;
    size_t count = (size_t)PyTuple_Size(pairs);
    py_contenders all = {PyMem_Calloc(count, sizeof *all.named),
                         (py_tokenizer **)PyMem_Calloc(count, sizeof(py_tokenizer *))};
    PyObject *text = all.named && all.owners ? compare(self, pairs, all, count) : PyErr_NoMemory();
    PyMem_Free(all.named);
    PyMem_Free((void *)all.owners);
    return text;
}

PyMethodDef py_train_functions[] = {
    {"pack_train", pack_train, METH_VARARGS},
    {"pack_compare", pack_compare, METH_VARARGS},
    {0},
};
