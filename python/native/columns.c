/* The columns of an encoded batch, as lists or as NumPy arrays on its memory. */
#include "native.h"

#include "tokenmill/encode.h"

typedef enum column_kind { IDS, NUMBERS, MASK, OPTIONAL_8, OPTIONAL_32, SPANS, ROWS } column_kind;

typedef struct column {
    const char *name;
    column_kind kind;
    const char *type;
    const void *data;
    size_t count;
} column;

static const tkm_encoding *find_column(PyObject *handle, const char *name, column *out) {
    const tkm_encoding *batch = py_handle_get(handle, "encoding");
    if (!batch) return NULL;
    const column columns[] = {
        {"input_ids", IDS, "<u4", batch->ids, batch->size},
        {"token_type_ids", NUMBERS, "<u4", batch->type_ids, batch->size},
        {"attention_mask", MASK, "|u1", batch->attention_mask, batch->size},
        {"special_tokens_mask", MASK, "|u1", batch->special_mask, batch->size},
        {"sequence_ids", OPTIONAL_8, "|i1", batch->sequence_ids, batch->size},
        {"word_ids", OPTIONAL_32, "<i4", batch->word_ids, batch->size},
        {"offset_mapping", SPANS, "<i8", batch->offsets, 2 * batch->size},
        {"row_offsets", ROWS, "<i8", batch->row_offsets, batch->rows + 1},
        {"row_inputs", ROWS, "<i8", batch->row_inputs, batch->rows},
    };
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        *out = columns[i];
        if (strcmp(out->name, name) == 0 && (out->data || out->count == 0)) return batch;
    }
    PyErr_Format(PyExc_KeyError, "%s", name);
    return NULL;
}

static PyObject *optional_number(long value) {
    return value < 0 ? Py_NewRef(Py_None) : PyLong_FromLong(value);
}

static PyObject *value_at(const column *self, size_t at) {
    const uint64_t *wide = self->data;
    switch (self->kind) {
    case MASK: return PyLong_FromLong(((const uint8_t *)self->data)[at]);
    case OPTIONAL_8: return optional_number(((const int8_t *)self->data)[at]);
    case OPTIONAL_32: return optional_number(((const int32_t *)self->data)[at]);
    case SPANS:
        return Py_BuildValue("(nn)", (Py_ssize_t)wide[2 * at], (Py_ssize_t)wide[2 * at + 1]);
    case ROWS: return PyLong_FromUnsignedLongLong(wide[at]);
    default: return PyLong_FromUnsignedLong(((const uint32_t *)self->data)[at]);
    }
}

static PyObject *list_of(const column *self, size_t begin, size_t end) {
    PyObject *list = PyList_New(end - begin);
    for (size_t at = begin; list && at < end; at++) {
        PyObject *value = value_at(self, at);
        if (!value || PyList_SetItem(list, at - begin, value) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *row_list(py_tokenizer *tokenizer, const column *self, size_t begin, size_t end) {
    if (begin == end) return PyList_New(0);
    if (self->kind == IDS)
        return py_id_list(tokenizer, (const uint32_t *)self->data + begin, end - begin);
    if (self->kind != MASK || memchr((const char *)self->data + begin, 0, end - begin))
        return list_of(self, begin, end);
    /* The usual mask, all ones, is made far faster as `[1] * n`. */
    PyObject *one = list_of(self, begin, begin + 1);
    PyObject *ones = one ? PySequence_Repeat(one, (Py_ssize_t)(end - begin)) : NULL;
    Py_XDECREF(one);
    return ones;
}

static PyObject *column_lists(PyObject *Py_UNUSED(module), PyObject *args) {
    py_tokenizer *tokenizer;
    PyObject *handle;
    const char *name;
    if (!PyArg_ParseTuple(args, "O&Os", py_as_tokenizer, &tokenizer, &handle, &name)) return NULL;
    column self;
    const tkm_encoding *batch = find_column(handle, name, &self);
    if (!batch) return NULL;
    if (self.kind == ROWS) return list_of(&self, 0, self.count);
    /* The collector would walk through every new list again and again, and find no cycle. */
    bool was_collecting = PyGC_Disable();
    PyObject *rows = PyList_New(batch->rows);
    for (size_t i = 0; rows && i < batch->rows; i++) {
        PyObject *row =
            row_list(tokenizer, &self, batch->row_offsets[i], batch->row_offsets[i + 1]);
        if (!row || PyList_SetItem(rows, i, row) < 0) Py_CLEAR(rows);
    }
    if (was_collecting) PyGC_Enable();
    return rows;
}

static PyObject *column_array(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *handle;
    const char *name;
    column self;
    if (!PyArg_ParseTuple(args, "Os", &handle, &name) || !find_column(handle, name, &self))
        return NULL;
    return py_array(handle, self.data, self.type, self.count, true);
}

PyMethodDef py_columns_functions[] = {
    {"column_lists", column_lists, METH_VARARGS},
    {"column_array", column_array, METH_VARARGS},
    {0},
};
