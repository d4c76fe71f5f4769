/* A model's configuration, and its weights as arrays on the mapped files. */
#include "native.h"

#include <sys/mman.h>
#include <unistd.h>

#include "tokenmill/model.h"

static PyObject *model_config(PyObject *Py_UNUSED(module), PyObject *args) {
    const tkm_store *store;
    int kind;
    if (!PyArg_ParseTuple(args, "O&i", py_as_store, &store, &kind)) return NULL;
    py_call call = {0};
    tkm_buffer json = {0};
    py_call_begin(&call);
    tkm_status status = tkm_model_config(store, (tkm_config_kind)kind, &json, &call.error);
    return py_take_text(&json, py_call_end(&call, status));
}

static void release(void *weights) {
    tkm_weights_free(weights);
}

static PyObject *weights_open(PyObject *Py_UNUSED(module), PyObject *args) {
    const tkm_store *store;
    int of_adapter;
    tkm_weights_options options = TKM_WEIGHTS_OPTIONS_INIT;
    if (!PyArg_ParseTuple(args, "O&zp", py_as_store, &store, &options.variant, &of_adapter))
        return NULL;
    options.adapter = (size_t)of_adapter;
    py_call call = {0};
    tkm_weights *weights = NULL;
    py_call_begin(&call);
    if (!py_call_end(&call, tkm_weights_open(store, &options, &weights, &call.error))) return NULL;
    return py_handle("weights", weights, release, NULL);
}

/* torch has no read-only tensors, so a write must not crash. The library's mappings are private:
 * a page is copied when it is first written to, and the file stays as it is. */
static bool allow_writing(const tkm_tensor *tensor) {
    size_t lead = (uintptr_t)tensor->data % (size_t)sysconf(_SC_PAGESIZE);
    void *first_page = (char *)tensor->data - lead;
    return tensor->size == 0 ||
           mprotect(first_page, lead + tensor->size, PROT_READ | PROT_WRITE) == 0 ||
           PyErr_SetFromErrno(PyExc_OSError);
}

static PyObject *describe_tensor(PyObject *owner, const tkm_tensor *tensor) {
    PyObject *memory =
        allow_writing(tensor) ? py_array(owner, tensor->data, "|u1", tensor->size, true) : NULL;
    if (!memory) return NULL;
    const char *type = tensor->encoding ? tensor->encoding : tkm_tensor_type_name(tensor->type);
    return Py_BuildValue(
        "(ssNNN)", tensor->name, type, py_number_tuple(tensor->shape, tensor->rank),
        tensor->strides ? py_number_tuple(tensor->strides, tensor->rank) : Py_NewRef(Py_None),
        memory);
}

static PyObject *weights_tensors(PyObject *Py_UNUSED(module), PyObject *handle) {
    const tkm_weights *weights = py_handle_get(handle, "weights");
    PyObject *list = weights ? PyList_New(tkm_weights_count(weights)) : NULL;
    for (size_t i = 0; list && i < tkm_weights_count(weights); i++) {
        PyObject *item = describe_tensor(handle, tkm_weights_at(weights, i));
        if (!item || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
    }
    return list;
}

PyMethodDef py_model_functions[] = {
    {"model_config", model_config, METH_VARARGS},
    {"weights_open", weights_open, METH_VARARGS},
    {"weights_tensors", weights_tensors, METH_O},
    {0},
};
