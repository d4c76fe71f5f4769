/* Keyword arguments into the library's option structs. */
#include "native.h"

static bool refuse(const py_field *field, const char *wanted, PyObject *value) {
    bool is_range = PyErr_ExceptionMatches(PyExc_OverflowError);
    PyErr_Clear();
    PyErr_Format(is_range ? PyExc_ValueError : PyExc_TypeError, "%s must be %s, not %.80R",
                 field->name, wanted, value);
    return false;
}

static bool read_string(const py_field *field, PyObject *value, const char **out) {
    if (field->kind == PY_PATH) return PyArg_Parse(value, "y", out);
    return PyUnicode_Check(value) ? PyArg_Parse(value, "s", out) : refuse(field, "a str", value);
}

static bool read_unsigned(const py_field *field, PyObject *value, void *out) {
    PyObject *integer = PyNumber_Index(value);
    uint64_t number = integer ? PyLong_AsUnsignedLongLong(integer) : 0;
    Py_XDECREF(integer);
    if (PyErr_Occurred()) return refuse(field, "an integer from 0 up", value);
    if (field->size == sizeof number) {
        memcpy(out, &number, sizeof number);
    } else if (number <= UINT32_MAX) {
        memcpy(out, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
    } else {
        PyErr_Format(PyExc_ValueError, "%s must be below 2**32, not %R", field->name, value);
        return false;
    }
    return true;
}

static bool read_real(const py_field *field, PyObject *value, void *out) {
    double number = PyFloat_AsDouble(value);
    if (PyErr_Occurred()) return refuse(field, "a number", value);
    if (field->size == sizeof number)
        *(double *)out = number;
    else
        *(float *)out = (float)number;
    return true;
}

static bool read_field(const py_field *field, PyObject *value, void *out) {
    switch (field->kind) {
    case PY_UNSIGNED: return read_unsigned(field, value, out);
    case PY_REAL: return read_real(field, value, out);
    case PY_OBJECT: *(PyObject **)out = value; return true;
    default: return read_string(field, value, (const char **)out);
    }
}

bool py_read_options(PyObject *dict, const py_field *fields, void *options) {
    PyObject *key, *value;
    for (Py_ssize_t at = 0; PyDict_Next(dict, &at, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        if (!name) return false;
        const py_field *field = fields;
        while (field->name && strcmp(field->name, name) != 0) field++;
        if (!field->name) {
            PyErr_Format(PyExc_TypeError, "unexpected keyword argument %R", key);
            return false;
        }
        if (value != Py_None && !read_field(field, value, (char *)options + field->offset))
            return false;
    }
    return true;
}

bool py_read_store_options(PyObject *dict, py_call *call, tkm_store_options *options) {
    typedef struct place {
        tkm_store_options store;
        PyObject *fetch;
    } place;
    static const py_field fields[] = {PY_FIELD(tkm_store_options, subfolder, PY_PATH),
                                      PY_FIELD(tkm_store_options, revision, PY_TEXT),
                                      PY_FIELD(tkm_store_options, cache_dir, PY_PATH),
                                      PY_FIELD(tkm_store_options, repository_type, PY_TEXT),
                                      PY_FIELD(tkm_store_options, needs, PY_UNSIGNED),
                                      PY_FIELD(tkm_store_options, variant, PY_TEXT),
                                      PY_FIELD(place, fetch, PY_OBJECT),
                                      {0}};
    place given = {{sizeof *options, .warn = py_call_warn, .context = call}};
    if (!py_read_options(dict, fields, &given)) return false;
    *options = given.store;
    options->fetch = given.fetch ? py_call_fetch : NULL;
    call->fetch = given.fetch;
    return true;
}
