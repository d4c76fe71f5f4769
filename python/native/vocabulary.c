/* A tokenizer's tokens and settings: reading and changing them. */
#include "native.h"

typedef tkm_status (*json_source)(const tkm_tokenizer *tokenizer, tkm_buffer *json,
                                  tkm_error *error);

static PyObject *json_from(json_source source, PyObject *handle) {
    py_tokenizer *self;
    if (!py_as_tokenizer(handle, &self)) return NULL;
    tkm_buffer json = {0};
    tkm_error error;
    bool ok = py_check(source(self->tokenizer, &json, &error), &error);
    return py_take_text(&json, ok);
}

static PyObject *tokenizer_describe(PyObject *Py_UNUSED(module), PyObject *handle) {
    return json_from(tkm_tokenizer_describe, handle);
}

static PyObject *tokenizer_loaded_settings(PyObject *Py_UNUSED(module), PyObject *handle) {
    return json_from(tkm_tokenizer_loaded_settings, handle);
}

static PyObject *token_to_id(PyObject *Py_UNUSED(module), PyObject *args) {
    py_tokenizer *self;
    PyObject *token;
    tkm_bytes spelling;
    if (!PyArg_ParseTuple(args, "O&O", py_as_tokenizer, &self, &token) ||
        !py_read_text(token, &spelling))
        return NULL;
    uint32_t id = tkm_tokenizer_token_to_id(self->tokenizer, spelling);
    return id == TKM_NO_ID ? Py_NewRef(Py_None) : py_id(self, id);
}

static PyObject *ids_to_tokens(PyObject *Py_UNUSED(module), PyObject *args) {
    py_tokenizer *self;
    PyObject *given;
    if (!PyArg_ParseTuple(args, "O&O", py_as_tokenizer, &self, &given)) return NULL;
    size_t count;
    uint32_t *ids = py_read_ids(given, &count);
    PyObject *tokens = ids ? PyList_New(count) : NULL;
    for (size_t i = 0; tokens && i < count; i++) {
        PyObject *token = py_text(tkm_tokenizer_id_to_token(self->tokenizer, ids[i]));
        if (!token || PyList_SetItem(tokens, i, token) < 0) Py_CLEAR(tokens);
    }
    PyMem_Free(ids);
    return tokens;
}

static PyObject *added_tokens(PyObject *Py_UNUSED(module), PyObject *handle) {
    py_tokenizer *self;
    if (!py_as_tokenizer(handle, &self)) return NULL;
    PyObject *list = PyList_New(0);
    tkm_added_token token;
    for (size_t i = 0; list && tkm_tokenizer_added_token(self->tokenizer, i, &token); i++) {
        PyObject *item = Py_BuildValue("(INI)", token.id, py_text(token.content), token.flags);
        if (!item || PyList_Append(list, item) < 0) Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

static PyObject *chat_template_source(PyObject *Py_UNUSED(module), PyObject *args) {
    py_tokenizer *self;
    const char *name;
    if (!PyArg_ParseTuple(args, "O&s", py_as_tokenizer, &self, &name)) return NULL;
    return py_text(tkm_tokenizer_chat_template(self->tokenizer, name));
}

/* A change keeps the GIL, so nobody begins to use the tokenizer meanwhile. */
static int as_idle_tokenizer(PyObject *handle, void *out) {
    if (!py_as_tokenizer(handle, out)) return false;
    if ((*(py_tokenizer **)out)->users == 0) return true;
    PyErr_SetString(PyExc_BlockingIOError, "the tokenizer is in use");
    return false;
}

static PyObject *tokenizer_configure(PyObject *Py_UNUSED(module), PyObject *args) {
    py_tokenizer *self;
    const char *json;
    if (!PyArg_ParseTuple(args, "O&s", as_idle_tokenizer, &self, &json)) return NULL;
    tkm_error error;
    tkm_status status =
        tkm_tokenizer_configure(self->tokenizer, (tkm_bytes){json, strlen(json)}, &error);
    return py_check(status, &error) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *add_tokens(PyObject *Py_UNUSED(module), PyObject *args) {
    py_tokenizer *self;
    PyObject *pairs;
    if (!PyArg_ParseTuple(args, "O&O!", as_idle_tokenizer, &self, &PyTuple_Type, &pairs))
        return NULL;
    size_t count = (size_t)PyTuple_Size(pairs), changed = 0;
    tkm_added_token *tokens = PyMem_Calloc(count, sizeof *tokens);
    if (!tokens) return PyErr_NoMemory();
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        PyObject *content;
        ok = PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "OI", &content, &tokens[i].flags) &&
             py_read_text(content, &tokens[i].content);
    }
    tkm_error error;
    ok = ok && py_check(tkm_tokenizer_add_tokens(self->tokenizer, tokens, count, &changed, &error),
                        &error);
    PyMem_Free(tokens);
    return ok ? PyLong_FromSize_t(changed) : NULL;
}

PyMethodDef py_vocabulary_functions[] = {
    {"tokenizer_loaded_settings", tokenizer_loaded_settings, METH_O},
    {"tokenizer_describe", tokenizer_describe, METH_O},
    {"token_to_id", token_to_id, METH_VARARGS},
    {"ids_to_tokens", ids_to_tokens, METH_VARARGS},
    {"added_tokens", added_tokens, METH_O},
    {"chat_template_source", chat_template_source, METH_VARARGS},
    {"tokenizer_configure", tokenizer_configure, METH_VARARGS},
    {"add_tokens", add_tokens, METH_VARARGS},
    {0},
};
