/* Ids to text. */
#include "native.h"

#include "tokenmill/decode.h"

/* Fewer ids are done sooner than the GIL can be handed over and taken back. */
enum { FEW_IDS = 4096 };
/* Rows are decoded in groups whose text stays in the processor's cache. */
enum { GROUP_ROWS = 1024, GROUP_BYTES = 256 * 1024 };

static PyObject *decode(PyObject *Py_UNUSED(module), PyObject *args) {
    py_tokenizer *self;
    PyObject *given;
    uint32_t flags;
    if (!PyArg_ParseTuple(args, "O&OI", py_as_tokenizer, &self, &given, &flags)) return NULL;
    size_t count;
    uint32_t *ids = py_read_ids(given, &count);
    if (!ids) return NULL;
    py_call call = {0};
    tkm_buffer text = {0};
    if (count >= FEW_IDS) py_use_begin(self, &call);
    tkm_status status =
        tkm_tokenizer_decode(self->tokenizer, ids, count, flags, &text, &call.error);
    bool ok = count >= FEW_IDS ? py_use_end(self, &call, status) : py_check(status, &call.error);
    PyMem_Free(ids);
    return py_take_text(&text, ok);
}

typedef struct flat_rows {
    const uint32_t *ids;
    const uint64_t *offsets;
    size_t count, done;
    uint32_t flags;
    tkm_buffer text;
} flat_rows;

static bool decode_group(py_tokenizer *self, flat_rows *rows, PyObject *texts) {
    py_call call = {0};
    size_t ends[GROUP_ROWS + 1] = {0}, size = 0;
    tkm_status status = TKM_OK;
    rows->text.size = 0;
    py_use_begin(self, &call);
    while (status == TKM_OK && rows->done + size < rows->count && size < GROUP_ROWS &&
           rows->text.size < GROUP_BYTES) {
        const uint64_t *bounds = rows->offsets + rows->done + size;
        status = tkm_tokenizer_decode(self->tokenizer, rows->ids + bounds[0], bounds[1] - bounds[0],
                                      rows->flags, &rows->text, &call.error);
        ends[++size] = rows->text.size;
    }
    if (!py_use_end(self, &call, status)) return false;
    const char *data = rows->text.data ? rows->text.data : "";
    for (size_t i = 0; i < size; i++) {
        PyObject *text = py_text((tkm_bytes){data + ends[i], ends[i + 1] - ends[i]});
        if (!text || PyList_SetItem(texts, rows->done++, text) < 0) return false;
    }
    return PyErr_CheckSignals() == 0;
}

/* Takes the address of uint32 ids, and the bytes of uint64 offsets that were checked to fit. */
static PyObject *decode_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    py_tokenizer *self;
    PyObject *address;
    Py_ssize_t size;
    flat_rows rows = {0};
    if (!PyArg_ParseTuple(args, "O&O!y#I", py_as_tokenizer, &self, &PyLong_Type, &address,
                          &rows.offsets, &size, &rows.flags))
        return NULL;
    rows.ids = PyLong_AsVoidPtr(address);
    rows.count = (size_t)size / sizeof *rows.offsets - 1;
    PyObject *texts = PyList_New(rows.count);
    while (texts && rows.done < rows.count)
        if (!decode_group(self, &rows, texts)) Py_CLEAR(texts);
    tkm_buffer_free(&rows.text);
    return texts;
}

static PyObject *join_tokens(PyObject *Py_UNUSED(module), PyObject *args) {
    py_tokenizer *self;
    PyObject *given;
    if (!PyArg_ParseTuple(args, "O&O!", py_as_tokenizer, &self, &PyTuple_Type, &given)) return NULL;
    size_t count;
    tkm_bytes *tokens = py_read_texts(given, &count);
    if (!tokens) return NULL;
    tkm_buffer text = {0};
    tkm_error error;
    tkm_status status = tkm_tokenizer_join_tokens(self->tokenizer, tokens, count, &text, &error);
    PyMem_Free(tokens);
    return py_take_text(&text, py_check(status, &error));
}

PyMethodDef py_decode_functions[] = {
    {"decode", decode, METH_VARARGS},
    {"decode_rows", decode_rows, METH_VARARGS},
    {"join_tokens", join_tokens, METH_VARARGS},
    {0},
};
