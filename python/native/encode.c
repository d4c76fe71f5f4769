/* Text to ids: one text as a list, and batches as handles that columns.c reads. */
#include "native.h"

#include "tokenmill/encode.h"

/* A shorter text is done sooner than the GIL can be handed over and taken back. */
enum { SHORT_TEXT_BYTES = 2048 };

/* Short texts share it under the GIL, which spares each an allocation. */
static tkm_ids short_ids;

static PyObject *encode_long(py_tokenizer *self, tkm_bytes text, uint32_t flags) {
    py_call call = {0};
    tkm_ids ids = {0};
    py_use_begin(self, &call);
    tkm_status status = tkm_tokenizer_encode(self->tokenizer, text, flags, &ids, &call.error);
    PyObject *list = py_use_end(self, &call, status) ? py_id_list(self, ids.data, ids.size) : NULL;
    tkm_ids_free(&ids);
    return list;
}

static PyObject *encode(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != 3) return PyErr_Format(PyExc_TypeError, "encode() takes 3 arguments");
    py_tokenizer *self;
    tkm_bytes text;
    int with_template = PyObject_IsTrue(args[2]);
    if (with_template < 0 || !py_as_tokenizer(args[0], &self) || !py_read_text(args[1], &text))
        return NULL;
    uint32_t flags = with_template ? 0 : TKM_ENCODE_NO_TEMPLATE;
    if (text.size >= SHORT_TEXT_BYTES) return encode_long(self, text, flags);

    /* Taken out while in use: making the list can run a finalizer, and that can encode. */
    tkm_ids ids = {short_ids.data, 0, short_ids.capacity};
    short_ids = (tkm_ids){0};
    tkm_error error;
    tkm_status status = tkm_tokenizer_encode(self->tokenizer, text, flags, &ids, &error);
    PyObject *list = py_check(status, &error) ? py_id_list(self, ids.data, ids.size) : NULL;
    if (short_ids.data) tkm_ids_free(&short_ids);
    short_ids = ids;
    return list;
}

typedef struct side {
    tkm_texts given;
    size_t inputs;
    tkm_bytes *own_texts;
    size_t *own_starts;
} side;

/* `lengths` holds the number of words in each input. */
static bool read_word_starts(side *self, PyObject *lengths) {
    size_t words = self->inputs;
    uint32_t *counts = py_read_ids(lengths, &self->inputs);
    if (!counts) return false;
    size_t *starts = PyMem_Calloc(self->inputs + 1, sizeof *starts);
    for (size_t i = 0; starts && i < self->inputs; i++) starts[i + 1] = starts[i] + counts[i];
    PyMem_Free(counts);
    self->given.word_starts = self->own_starts = starts;
    if (!starts) return PyErr_NoMemory();
    return starts[self->inputs] == words || PyErr_Format(PyExc_ValueError, "miscounted words");
}

static bool read_side(side *self, PyObject *pair) {
    PyObject *texts, *lengths;
    if (!PyArg_ParseTuple(pair, "OO", &texts, &lengths)) return false;
    if (PyTuple_Check(texts))
        self->given.texts = self->own_texts = py_read_texts(texts, &self->inputs);
    else
        self->given.texts = py_arrow_texts(texts, &self->inputs);
    return self->given.texts && (lengths == Py_None || read_word_starts(self, lengths));
}

static void release_encoding(void *encoding) {
    tkm_encoding_free(encoding);
}

static PyObject *encode_sides(py_tokenizer *self, const side *first, const side *second,
                              const tkm_encode_options *options) {
    if (second && second->inputs != first->inputs)
        return PyErr_Format(PyExc_ValueError, "there are %zu texts, but %zu to pair them with",
                            first->inputs, second->inputs);
    py_call call = {0};
    tkm_encoding *encoding = NULL;
    py_use_begin(self, &call);
    tkm_status status =
        tkm_tokenizer_encode_batch(self->tokenizer, &first->given, second ? &second->given : NULL,
                                   first->inputs, options, &encoding, &call.error);
    if (!py_use_end(self, &call, status)) return NULL;
    return py_handle("encoding", encoding, release_encoding, NULL);
}

static PyObject *encode_batch(PyObject *Py_UNUSED(module), PyObject *args) {
    static const py_field fields[] = {
        PY_FIELD(tkm_encode_options, flags, PY_UNSIGNED),
        PY_FIELD(tkm_encode_options, want, PY_UNSIGNED),
        PY_FIELD(tkm_encode_options, threads, PY_UNSIGNED),
        PY_FIELD(tkm_encode_options, max_length, PY_UNSIGNED),
        PY_FIELD(tkm_encode_options, stride, PY_UNSIGNED),
        PY_FIELD_AS("pad_to_multiple_of", tkm_encode_options, pad_multiple, PY_UNSIGNED),
        PY_FIELD(tkm_encode_options, truncation, PY_UNSIGNED),
        PY_FIELD(tkm_encode_options, truncation_side, PY_UNSIGNED),
        PY_FIELD(tkm_encode_options, padding, PY_UNSIGNED),
        PY_FIELD(tkm_encode_options, padding_side, PY_UNSIGNED),
        {0}};
    py_tokenizer *self;
    PyObject *texts, *pairs, *given, *result = NULL;
    tkm_encode_options options = TKM_ENCODE_OPTIONS_INIT;
    side sides[2] = {0};
    if (PyArg_ParseTuple(args, "O&OOO!", py_as_tokenizer, &self, &texts, &pairs, &PyDict_Type,
                         &given) &&
        py_read_options(given, fields, &options) && read_side(&sides[0], texts) &&
        (pairs == Py_None || read_side(&sides[1], pairs)))
        result = encode_sides(self, &sides[0], pairs == Py_None ? NULL : &sides[1], &options);
    for (size_t i = 0; i < 2; i++) {
        PyMem_Free(sides[i].own_texts);
        PyMem_Free(sides[i].own_starts);
    }
    return result;
}

PyMethodDef py_encode_functions[] = {
    {"encode", (PyCFunction)(void (*)(void))encode, METH_FASTCALL},
    {"encode_batch", encode_batch, METH_VARARGS},
    {0},
};
