/* Loading, saving and changing a tokenizer. */
#include "native.h"

#include "tokenmill/tokenizer_load.h"

int py_as_tokenizer(PyObject *handle, void *out) {
    py_tokenizer *self = py_handle_get(handle, "tokenizer");
    *(py_tokenizer **)out = self;
    return self != NULL;
}

PyObject *py_id_list(py_tokenizer *self, const uint32_t *ids, size_t count) {
    PyObject *list = PyList_New(count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *number;
        if (ids[i] < self->number_count) {
            PyObject **kept = &self->numbers[ids[i]];
            if (!*kept) *kept = PyLong_FromUnsignedLong(ids[i]);
            number = Py_XNewRef(*kept);
        } else {
            number = PyLong_FromUnsignedLong(ids[i]);
        }
        if (!number || PyList_SetItem(list, i, number) < 0) Py_CLEAR(list);
    }
    return list;
}

static void release(void *pointer) {
    py_tokenizer *self = pointer;
    for (size_t id = 0; id < self->number_count; id++) Py_XDECREF(self->numbers[id]);
    PyMem_Free((void *)self->numbers);
    tkm_tokenizer_free(self->tokenizer);
    PyMem_Free(self);
}

/* Takes `tokenizer` over. */
static PyObject *wrap(tkm_tokenizer *tokenizer, bool ok) {
    size_t count = ok ? tkm_tokenizer_vocab_size(tokenizer) : 0;
    py_tokenizer *self = PyMem_Malloc(sizeof *self);
    PyObject **numbers = (PyObject **)PyMem_Calloc(count, sizeof(PyObject *));
    if (ok && self && numbers) {
        *self = (py_tokenizer){.tokenizer = tokenizer, .numbers = numbers, .number_count = count};
        return py_handle("tokenizer", self, release, NULL);
    }
    PyMem_Free((void *)numbers);
    PyMem_Free(self);
    tkm_tokenizer_free(tokenizer);
    return ok ? PyErr_NoMemory() : NULL;
}

static tkm_token_rename *read_renames(PyObject *pairs, size_t *count) {
    *count = (size_t)PyTuple_Size(pairs);
    tkm_token_rename *renames = PyMem_Calloc(*count, sizeof *renames);
    if (!renames) PyErr_NoMemory();
    for (size_t i = 0; renames && i < *count; i++) {
        if (PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "ss;rename_tokens maps str to str",
                             &renames[i].from, &renames[i].to))
            continue;
        PyMem_Free(renames);
        return NULL;
    }
    return renames;
}

static PyObject *tokenizer_load(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *source;
    PyObject *place, *pairs;
    int as_written;
    py_call call = {0};
    tkm_store_options store;
    tkm_load_options options = {sizeof options, .store = &store, .warn = py_call_warn,
                                .context = &call};
    if (!PyArg_ParseTuple(args, "yOO!zp", &source, &place, &PyTuple_Type, &pairs,
                          &options.rename_preset, &as_written) ||
        !py_read_store_options(place, &call, &store))
        return NULL;
    tkm_token_rename *renames = read_renames(pairs, &options.rename_count);
    if (!renames) return NULL;
    options.renames = renames;
    options.flags = as_written ? TKM_LOAD_AS_WRITTEN : 0;
    tkm_tokenizer *tokenizer = NULL;
    py_call_begin(&call);
    bool ok = py_call_end(&call, tkm_tokenizer_load(source, &options, &tokenizer, &call.error));
    PyMem_Free(renames);
    return wrap(tokenizer, ok);
}

PyMethodDef py_tokenizer_functions[] = {
    {"tokenizer_load", tokenizer_load, METH_VARARGS},
    {0},
};
