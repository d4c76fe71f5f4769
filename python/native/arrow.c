/* The texts of Arrow arrays, left where they lie. */
#include "native.h"

#include "tokenmill/arrow.h"

typedef struct arrow_texts {
    struct ArrowArray *arrays; /* Those that a stream gave. */
    size_t array_count;
    tkm_bytes *texts;
    size_t count;
} arrow_texts;

static void release(void *pointer) {
    arrow_texts *self = pointer;
    for (size_t i = 0; i < self->array_count; i++)
        if (self->arrays[i].release) self->arrays[i].release(&self->arrays[i]);
    PyMem_Free(self->arrays);
    PyMem_Free(self->texts);
    PyMem_Free(self);
}

static bool check_stream(struct ArrowArrayStream *stream, int code) {
    if (code == 0) return true;
    const char *cause = stream->get_last_error(stream);
    return PyErr_Format(PyExc_OSError, "the Arrow stream failed: %s",
                        cause ? cause : strerror(code));
}

static bool read_arrays(arrow_texts *self, struct ArrowArrayStream *stream) {
    for (size_t capacity = 0;; self->array_count++) {
        if (self->array_count == capacity) {
            capacity = 2 * capacity + 1;
            void *larger = PyMem_Realloc(self->arrays, capacity * sizeof *self->arrays);
            if (!larger) return PyErr_NoMemory();
            self->arrays = larger;
        }
        struct ArrowArray *array = &self->arrays[self->array_count];
        py_call call = {0};
        py_call_begin(&call);
        int code = stream->get_next(stream, array);
        py_call_end(&call, TKM_OK);
        if (!check_stream(stream, code)) return false;
        if (!array->release) return true;
    }
}

static bool find_texts(arrow_texts *self, const struct ArrowSchema *schema,
                       const struct ArrowArray *arrays, size_t array_count, const char *field) {
    for (size_t i = 0; i < array_count; i++) self->count += (size_t)arrays[i].length;
    tkm_bytes *next = self->texts = PyMem_Calloc(self->count, sizeof *self->texts);
    if (!next) return PyErr_NoMemory();
    tkm_error error;
    for (size_t i = 0; i < array_count; next += arrays[i++].length)
        if (!py_check(tkm_arrow_texts(schema, &arrays[i], field, next, &error), &error))
            return false;
    for (size_t i = 0; i < self->count; i++)
        if (!self->texts[i].data)
            return PyErr_Format(PyExc_ValueError,
                                "row %zu of the Arrow data is null; drop or fill the nulls", i);
    return true;
}

static bool from_stream(arrow_texts *self, PyObject *capsule, const char *field) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    struct ArrowSchema schema = {0};
    bool ok = stream && check_stream(stream, stream->get_schema(stream, &schema)) &&
              read_arrays(self, stream) &&
              find_texts(self, &schema, self->arrays, self->array_count, field);
    if (schema.release) schema.release(&schema);
    return ok;
}

static bool from_array(arrow_texts *self, PyObject *capsules, const char *field) {
    PyObject *schema_capsule, *array_capsule;
    if (!PyArg_ParseTuple(capsules, "OO", &schema_capsule, &array_capsule)) return false;
    const struct ArrowSchema *schema = PyCapsule_GetPointer(schema_capsule, "arrow_schema");
    const struct ArrowArray *array =
        schema ? PyCapsule_GetPointer(array_capsule, "arrow_array") : NULL;
    return array && find_texts(self, schema, array, 1, field);
}

/* Takes what __arrow_c_array__() or __arrow_c_stream__() gave. */
static PyObject *read_arrow(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *source;
    const char *field;
    if (!PyArg_ParseTuple(args, "Oz", &source, &field)) return NULL;
    arrow_texts *self = PyMem_Calloc(1, sizeof *self);
    if (!self) return PyErr_NoMemory();
    PyObject *handle = py_handle("arrow_texts", self, release, source);
    if (handle && !(PyTuple_Check(source) ? from_array : from_stream)(self, source, field))
        Py_CLEAR(handle);
    return handle;
}

const tkm_bytes *py_arrow_texts(PyObject *handle, size_t *count) {
    const arrow_texts *self = py_handle_get(handle, "arrow_texts");
    if (!self) return NULL;
    *count = self->count;
    return self->texts;
}

PyMethodDef py_arrow_functions[] = {
    {"arrow_texts", read_arrow, METH_VARARGS},
    {0},
};
