/* The values of a torch.save file as Python's. Tensors are copied out of the mapping, so that a
 * trainer may change them and a DataLoader's worker sends no more than one sample's bytes. */
#include "native.h"

/* A smaller tensor is copied sooner than the GIL can be handed over and taken back. */
enum { SMALL_TENSOR_BYTES = 256 * 1024 };

/* Returns the end of what it wrote. */
static char *gather(char *to, const char *from, const tkm_tensor *tensor, size_t axis,
                    size_t width) {
    if (axis == tensor->rank) return (char *)memcpy(to, from, width) + width;
    size_t count = tensor->shape[axis], step = tensor->strides[axis] * width;
    if (axis + 1 == tensor->rank && step == width)
        return (char *)memcpy(to, from, count * width) + count * width;
    for (size_t i = 0; i < count; i++) to = gather(to, from + i * step, tensor, axis + 1, width);
    return to;
}

static void copy_elements(void *to, const tkm_tensor *tensor) {
    size_t width = tkm_tensor_type_bits(tensor->type) / 8;
    size_t size = tkm_tensor_elements(tensor) * width;
    if (size == 0) return;
    PyThreadState *thread = size < SMALL_TENSOR_BYTES ? NULL : PyEval_SaveThread();
    if (tensor->strides)
        gather(to, tensor->data, tensor, 0, width);
    else
        memcpy(to, tensor->data, size);
    if (thread) PyEval_RestoreThread(thread);
}

static PyObject *copy_tensor(const tkm_tensor *tensor, PyObject *allocate) {
    PyObject *made = PyObject_CallFunction(allocate, "sN", tkm_tensor_type_name(tensor->type),
                                           py_number_tuple(tensor->shape, tensor->rank));
    if (!made) return NULL;
    PyObject *copy = NULL, *tensor_made, *address;
    if (PyArg_ParseTuple(made, "OO!", &tensor_made, &PyLong_Type, &address)) {
        copy_elements(PyLong_AsVoidPtr(address), tensor);
        copy = Py_NewRef(tensor_made);
    }
    Py_DECREF(made);
    return copy;
}

static PyObject *copy_dict(const tkm_value *value, PyObject *allocate) {
    PyObject *dict = PyDict_New();
    for (size_t i = 0; dict && i < tkm_value_count(value); i++) {
        PyObject *key = py_recorded(tkm_value_key(value, i), allocate);
        PyObject *item = key ? py_recorded(tkm_value_item(value, i), allocate) : NULL;
        if (!item || PyDict_SetItem(dict, key, item) < 0) Py_CLEAR(dict);
        Py_XDECREF(key);
        Py_XDECREF(item);
    }
    return dict;
}

static PyObject *copy_sequence(const tkm_value *value, PyObject *allocate, bool is_list) {
    size_t count = tkm_value_count(value);
    PyObject *sequence = (is_list ? PyList_New : PyTuple_New)((Py_ssize_t)count);
    for (size_t i = 0; sequence && i < count; i++) {
        PyObject *item = py_recorded(tkm_value_item(value, i), allocate);
        if (!item || (is_list ? PyList_SetItem : PyTuple_SetItem)(sequence, i, item) < 0)
            Py_CLEAR(sequence);
    }
    return sequence;
}

PyObject *py_recorded(const tkm_value *value, PyObject *allocate) {
    tkm_bytes bytes = tkm_value_bytes(value);
    switch (tkm_value_kind_of(value)) {
    case TKM_VALUE_BOOL: return PyBool_FromLong(tkm_value_integer(value) != 0);
    case TKM_VALUE_INTEGER: return PyLong_FromLongLong(tkm_value_integer(value));
    case TKM_VALUE_REAL: return PyFloat_FromDouble(tkm_value_real(value));
    case TKM_VALUE_STRING: return PyUnicode_DecodeUTF8(bytes.data, bytes.size, "surrogatepass");
    case TKM_VALUE_BYTES: return PyBytes_FromStringAndSize(bytes.data, bytes.size);
    case TKM_VALUE_LIST: return copy_sequence(value, allocate, true);
    case TKM_VALUE_TUPLE: return copy_sequence(value, allocate, false);
    case TKM_VALUE_DICT: return copy_dict(value, allocate);
    case TKM_VALUE_TENSOR: return copy_tensor(tkm_value_tensor(value), allocate);
    default: return Py_NewRef(Py_None);
    }
}
