/* A model's files: finding, opening and copying them. */
#include "native.h"

#include "tokenmill/export.h"

int py_as_store(PyObject *handle, void *out) {
    const tkm_store *store = py_handle_get(handle, "store");
    *(const tkm_store **)out = store;
    return store != NULL;
}

static void release(void *store) {
    tkm_store_free(store);
}

static PyObject *store_open(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *source;
    PyObject *place;
    py_call call = {0};
    tkm_store_options options;
    if (!PyArg_ParseTuple(args, "yO!", &source, &PyDict_Type, &place) ||
        !py_read_store_options(place, &call, &options))
        return NULL;
    tkm_store *store = NULL;
    py_call_begin(&call);
    if (py_call_end(&call, tkm_store_open(source, &options, &store, &call.error)))
        return py_handle("store", store, release, NULL);
    tkm_store_free(store);
    return NULL;
}

static PyObject *store_label(PyObject *Py_UNUSED(module), PyObject *handle) {
    const tkm_store *store;
    return py_as_store(handle, &store) ? PyUnicode_DecodeFSDefault(tkm_store_label(store)) : NULL;
}

static bool notice_signals(void *call, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    return py_call_report(call, "()");
}

static PyObject *store_export(PyObject *Py_UNUSED(module), PyObject *args) {
    const tkm_store *store;
    const char *folder;
    py_tokenizer *tokenizer;
    PyObject *globs;
    if (!PyArg_ParseTuple(args, "O&yO&O!", py_as_store, &store, &folder, py_as_tokenizer,
                          &tokenizer, &PyTuple_Type, &globs))
        return NULL;
    py_call call = {0};
    tkm_export_options options = {sizeof options, .tokenizer = tokenizer->tokenizer,
                                  .progress = notice_signals, .warn = py_call_warn,
                                  .context = &call};
    options.exclude = py_read_names(globs, &options.exclude_count);
    if (!options.exclude) return NULL;
    py_use_begin(tokenizer, &call);
    bool ok = py_use_end(tokenizer, &call, tkm_export(store, folder, &options, &call.error));
    PyMem_Free((void *)options.exclude);
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *hub_resolve(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    PyObject *place, *required;
    py_call call = {0};
    tkm_store_options options;
    if (!PyArg_ParseTuple(args, "yO!O!", &name, &PyDict_Type, &place, &PyTuple_Type, &required) ||
        !py_read_store_options(place, &call, &options))
        return NULL;
    options.required = py_read_names(required, &options.required_count);
    if (!options.required) return NULL;
    char *path = NULL;
    py_call_begin(&call);
    bool ok = py_call_end(&call, tkm_hub_resolve(name, &options, &path, &call.error));
    PyObject *result = ok ? PyUnicode_DecodeFSDefault(path) : NULL;
    PyMem_Free((void *)options.required);
    tkm_free(path);
    return result;
}

PyMethodDef py_store_functions[] = {
    {"store_open", store_open, METH_VARARGS},
    {"store_label", store_label, METH_O},
    {"store_export", store_export, METH_VARARGS},
    {"hub_resolve", hub_resolve, METH_VARARGS},
    {0},
};
