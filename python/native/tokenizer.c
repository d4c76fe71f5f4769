/* Loading and saving a tokenizer. */
#include "native.h"

#include "tokenmill/tokenizer_load.h"

int py_as_tokenizer(PyObject *handle, void *out) {
    py_tokenizer *self = py_handle_get(handle, "tokenizer");
    *(py_tokenizer **)out = self;
    return self != NULL;
}

void py_use_begin(py_tokenizer *self, py_call *call) {
    self->users++;
    py_call_begin(call);
}

bool py_use_end(py_tokenizer *self, py_call *call, tkm_status status) {
    bool ok = py_call_end(call, status);
    self->users--;
    return ok;
}

/* Making an int takes longer than finding its token, so each is made once. */
PyObject *py_id(py_tokenizer *self, uint32_t id) {
    if (id >= self->number_count) return PyLong_FromUnsignedLong(id);
    PyObject **kept = &self->numbers[id];
    if (!*kept) *kept = PyLong_FromUnsignedLong(id);
    Py_XINCREF(*kept);
    return *kept;
}

PyObject *py_id_list(py_tokenizer *self, const uint32_t *ids, size_t count) {
    PyObject *list = PyList_New(count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *number = py_id(self, ids[i]);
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

PyObject *py_wrap_tokenizer(tkm_tokenizer *tokenizer, bool ok) {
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
    if (!PyArg_ParseTuple(args, "yOO!zpzz", &source, &place, &PyTuple_Type, &pairs,
                          &options.rename_preset, &as_written, &options.settings,
                          &options.split_pattern) ||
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
    return py_wrap_tokenizer(tokenizer, ok);
}

static const char *const saved_names[] = {"tokenizer.json", "tokenizer_config.json"};

static PyObject *tokenizer_from_files(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *label;
    tkm_named_bytes files[] = {{saved_names[0]}, {saved_names[1]}};
    Py_ssize_t sizes[2];
    if (!PyArg_ParseTuple(args, "yy#y#", &label, &files[0].content.data, &sizes[0],
                          &files[1].content.data, &sizes[1]))
        return NULL;
    for (size_t i = 0; i < 2; i++) files[i].content.size = (size_t)sizes[i];
    py_call call = {0};
    tkm_store *store = NULL;
    tkm_tokenizer *tokenizer = NULL;
    py_call_begin(&call);
    tkm_status status = tkm_store_from_memory(label, files, 2, &store, &call.error);
    if (status == TKM_OK)
        status = tkm_tokenizer_load_from_store(store, NULL, &tokenizer, &call.error);
    tkm_store_free(store);
    bool ok = py_call_end(&call, status);
    return py_wrap_tokenizer(tokenizer, ok);
}

static PyObject *tokenizer_to_files(PyObject *Py_UNUSED(module), PyObject *handle) {
    py_tokenizer *self;
    if (!py_as_tokenizer(handle, &self)) return NULL;
    py_call call = {0};
    tkm_store *store = NULL;
    tkm_bytes files[2] = {0};
    py_use_begin(self, &call);
    tkm_status status = tkm_tokenizer_save_to_store(self->tokenizer, &store, &call.error);
    for (size_t i = 0; status == TKM_OK && i < 2; i++)
        status = tkm_store_read(store, saved_names[i], &files[i], &call.error);
    PyObject *result = NULL;
    if (py_use_end(self, &call, status))
        result = Py_BuildValue("(y#y#)", files[0].data, (Py_ssize_t)files[0].size, files[1].data,
                               (Py_ssize_t)files[1].size);
    tkm_store_free(store);
    return result;
}

static PyObject *tokenizer_save(PyObject *Py_UNUSED(module), PyObject *args) {
    py_tokenizer *self;
    const char *folder;
    if (!PyArg_ParseTuple(args, "O&y", py_as_tokenizer, &self, &folder)) return NULL;
    py_call call = {0};
    py_use_begin(self, &call);
    tkm_status status = tkm_tokenizer_save(self->tokenizer, folder, &call.error);
    return py_use_end(self, &call, status) ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef py_tokenizer_functions[] = {
    {"tokenizer_load", tokenizer_load, METH_VARARGS},
    {"tokenizer_from_files", tokenizer_from_files, METH_VARARGS},
    {"tokenizer_to_files", tokenizer_to_files, METH_O},
    {"tokenizer_save", tokenizer_save, METH_VARARGS},
    {0},
};
