/* Making a job from keyword arguments, and running it. */
#include "pack.h"

#include "tokenmill/count.h"
#include "tokenmill/dataset.h"

/* What a job takes beside the table of options. */
static const py_field note_fields[] = {
    PY_FIELD(tkm_pack_options, tokenizer_name, PY_PATH),
    PY_FIELD(tkm_pack_options, tokenizer_revision, PY_TEXT),
    PY_FIELD(tkm_pack_options, tokenizer_subfolder, PY_TEXT),
    PY_FIELD(tkm_pack_options, chat_template, PY_TEXT),
    PY_FIELD(tkm_pack_options, chat_template_name, PY_TEXT),
    {0},
};

int py_as_pack(PyObject *handle, void *out) {
    py_pack *self = py_handle_get(handle, "pack");
    *(py_pack **)out = self;
    return self != NULL;
}

static void release(void *pointer) {
    py_pack *self = pointer;
    tkm_pack_free(self->job);
    tkm_recipe_free(self->recipe);
    tkm_option_values_free(self->values);
    py_feeds_free(self->feeds);
    if (self->tokenizer) self->tokenizer->users--;
    PyMem_Free(self);
}

bool py_pack_report(void *call, const tkm_pack_progress *progress) {
    typedef unsigned long long count;
    return py_call_report(call, "(ssKKKK)", progress->stage, progress->name, (count)progress->done,
                          (count)progress->total, (count)progress->documents,
                          (count)progress->tokens);
}

static bool open_recipe(py_pack *self, PyObject *given) {
    const char *name, *text;
    tkm_error *error = &self->call.error;
    if (given == Py_None) return py_check(tkm_recipe_new(&self->recipe, error), error);
    if (!PyArg_ParseTuple(given, "yz", &name, &text)) return false;
    py_call_begin(&self->call);
    tkm_status status =
        text ? tkm_recipe_parse(name, (tkm_bytes){text, strlen(text)}, &self->recipe, error)
             : tkm_recipe_load(name, &self->recipe, error);
    return py_call_end(&self->call, status);
}

static bool add_source(py_pack *self, PyObject *source) {
    const char *name;
    PyObject *tuple;
    size_t count;
    if (!PyArg_ParseTuple(source, "zO!", &name, &PyTuple_Type, &tuple)) return false;
    tkm_input *inputs = py_read_inputs(tuple, &self->feeds, &count);
    if (!inputs) return false;
    tkm_status status = TKM_OK;
    for (size_t i = 0; status == TKM_OK && i < count; i++)
        status = tkm_recipe_give_input(self->recipe, name, &inputs[i], &self->call.error);
    PyMem_Free(inputs);
    return py_check(status, &self->call.error);
}

/* `pairs` holds each option's name and text. */
static bool set_values(py_pack *self, uint32_t command, PyObject *pairs) {
    tkm_error *error = &self->call.error;
    if (!py_check(tkm_option_values_new(command, &self->values, error), error)) return false;
    for (Py_ssize_t i = 0; i < PyTuple_Size(pairs); i++) {
        const char *name, *text = NULL;
        PyObject *value;
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "sO", &name, &value) ||
            (value != Py_None && !PyArg_Parse(value, "y", &text)) ||
            !py_check(tkm_option_set(self->values, name, text, error), error))
            return false;
    }
    return true;
}

static bool fill(py_pack *self, PyObject *args) {
    py_call *call = &self->call;
    tkm_store_options store;
    tkm_pack_options packing = {sizeof packing, .progress = py_pack_report, .warn = py_call_warn,
                                .context = call};
    tkm_input_options reading = {sizeof reading, .hub = &store, .warn = py_call_warn,
                                 .context = call};
    unsigned command;
    PyObject *tokenizer, *recipe, *sources, *place, *pairs, *notes;
    if (!PyArg_ParseTuple(args, "IOOO!O!O!O!O", &command, &tokenizer, &recipe, &PyTuple_Type,
                          &sources, &PyDict_Type, &place, &PyTuple_Type, &pairs, &PyDict_Type,
                          &notes, &call->progress) ||
        !set_values(self, command, pairs) || !py_read_options(notes, note_fields, &packing) ||
        !py_read_store_options(place, call, &store) ||
        (tokenizer != Py_None && !py_as_tokenizer(tokenizer, &self->tokenizer)))
        return false;
    if (self->tokenizer) self->tokenizer->users++;
    if (!open_recipe(self, recipe)) return false;
    for (Py_ssize_t i = 0; i < PyTuple_Size(sources); i++)
        if (!add_source(self, PyTuple_GetItem(sources, i))) return false;
    packing.values = self->values;
    tkm_recipe_options added = {sizeof added, self->tokenizer ? self->tokenizer->tokenizer : NULL,
                                &store, &packing, &reading};
    py_call_begin(call);
    return py_call_end(call, tkm_recipe_make_job(self->recipe, &added, &self->job, &call->error));
}

static PyObject *pack_new(PyObject *Py_UNUSED(module), PyObject *args) {
    py_pack *self = PyMem_Calloc(1, sizeof *self);
    if (!self) return PyErr_NoMemory();
    /* The job borrows from its arguments, so the handle keeps them. */
    PyObject *handle = py_handle("pack", self, release, args);
    if (handle && !fill(self, args)) Py_CLEAR(handle);
    return handle;
}

PyObject *py_pack_result(const tkm_pack_result *result) {
    return Py_BuildValue("(sKKN)", result->manifest, (unsigned long long)result->input_bytes,
                         (unsigned long long)result->resumed_bytes,
                         PyBool_FromLong(result->already_complete));
}

static PyObject *pack_run(PyObject *Py_UNUSED(module), PyObject *args) {
    py_pack *self;
    const char *output;
    if (!PyArg_ParseTuple(args, "O&y", py_as_pack, &self, &output)) return NULL;
    const tkm_pack_result *result = NULL;
    py_call_begin(&self->call);
    if (!py_call_end(&self->call, tkm_pack_run(self->job, output, &result, &self->call.error)))
        return NULL;
    return py_pack_result(result);
}

static PyObject *pack_count(PyObject *Py_UNUSED(module), PyObject *handle) {
    py_pack *self;
    if (!py_as_pack(handle, (void *)&self)) return NULL;
    tkm_buffer json = {0};
    py_call_begin(&self->call);
    bool ok = py_call_end(&self->call, tkm_pack_count(self->job, &json, &self->call.error));
    return py_take_text(&json, ok);
}

static PyObject *pack_option(PyObject *Py_UNUSED(module), PyObject *args) {
    py_pack *self;
    const char *source, *name;
    if (!PyArg_ParseTuple(args, "O&zs", py_as_pack, &self, &source, &name)) return NULL;
    return Py_BuildValue("z", tkm_recipe_option(self->recipe, source, name));
}

static PyObject *option_row(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_ssize_t index;
    if (!PyArg_ParseTuple(args, "n", &index)) return NULL;
    const tkm_option *option = tkm_option_at((size_t)index);
    if (!option) Py_RETURN_NONE;
    size_t choices = 0;
    while (option->choices && option->choices[choices]) choices++;
    return Py_BuildValue("(siIIzN)", option->name, option->kind, option->commands, option->traits,
                         option->value_name, py_name_list(option->choices, choices));
}

static bool report_checking(void *call, uint64_t done, uint64_t total) {
    return py_pack_report(call, &(tkm_pack_progress){"checking", "", done, total});
}

static PyObject *pack_verify(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    Py_ssize_t threads;
    py_call call = {0};
    if (!PyArg_ParseTuple(args, "ynO", &path, &threads, &call.progress)) return NULL;
    tkm_verify_options options = {sizeof options, (size_t)threads, report_checking, &call};
    py_call_begin(&call);
    if (!py_call_end(&call, tkm_dataset_verify(path, &options, &call.error))) return NULL;
    Py_RETURN_NONE;
}

PyMethodDef py_pack_functions[] = {
    {"option_row", option_row, METH_VARARGS},
    {"pack_new", pack_new, METH_VARARGS},
    {"pack_run", pack_run, METH_VARARGS},
    {"pack_option", pack_option, METH_VARARGS},
    {"pack_count", pack_count, METH_O},
    {"pack_verify", pack_verify, METH_VARARGS},
    {0},
};
