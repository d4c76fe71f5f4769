/* Rendering conversations by a chat template. */
#include "native.h"

#include "tokenmill/chat.h"

static const py_field fields[] = {PY_FIELD(tkm_chat_options, date, PY_TEXT),
                                  PY_FIELD(tkm_chat_options, continue_field, PY_TEXT),
                                  PY_FIELD(tkm_chat_options, flags, PY_UNSIGNED),
                                  {0}};

static PyObject *span_list(const tkm_chat_spans *spans) {
    PyObject *list = PyList_New((Py_ssize_t)spans->size);
    for (size_t i = 0; list && i < spans->size; i++) {
        PyObject *pair =
            Py_BuildValue("nn", (Py_ssize_t)spans->data[i].begin, (Py_ssize_t)spans->data[i].end);
        if (!pair || PyList_SetItem(list, (Py_ssize_t)i, pair) != 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *render_one(const tkm_chat *chat, PyObject *conversation, bool wants_spans) {
    tkm_bytes json;
    if (!py_read_text(conversation, &json)) return NULL;
    tkm_buffer text = {0};
    tkm_chat_spans spans = {0};
    py_call call = {0};
    py_call_begin(&call);
    tkm_status status =
        tkm_chat_render(chat, json, &text, wants_spans ? &spans : NULL, &call.error);
    PyObject *rendered = py_take_text(&text, py_call_end(&call, status));
    PyObject *result = rendered ? Py_BuildValue("NN", rendered, span_list(&spans)) : NULL;
    tkm_free(spans.data);
    return result;
}

static PyObject *chat_render(PyObject *module, PyObject *args) {
    (void)module;
    py_tokenizer *self;
    PyObject *source, *variables, *given, *conversations;
    int wants_spans;
    tkm_chat_options options = TKM_CHAT_OPTIONS_INIT;
    if (!PyArg_ParseTuple(args, "O&UUO!O!p", py_as_tokenizer, &self, &source, &variables,
                          &PyDict_Type, &given, &PyTuple_Type, &conversations, &wants_spans) ||
        !py_read_text(source, &options.source) || !py_read_text(variables, &options.variables) ||
        !py_read_options(given, fields, &options))
        return NULL;
    tkm_chat *chat;
    tkm_error error;
    if (!py_check(tkm_chat_create(self->tokenizer, &options, &chat, &error), &error)) return NULL;
    self->users++;
    PyObject *results = PyList_New(PyTuple_Size(conversations));
    for (Py_ssize_t i = 0; results && i < PyTuple_Size(conversations); i++) {
        PyObject *result = PyErr_CheckSignals()
                               ? NULL
                               : render_one(chat, PyTuple_GetItem(conversations, i), wants_spans);
        if (!result || PyList_SetItem(results, i, result) != 0) Py_CLEAR(results);
    }
    self->users--;
    tkm_chat_free(chat);
    return results;
}

PyMethodDef py_chat_functions[] = {{"chat_render", chat_render, METH_VARARGS}, {0}};
