/* Making a pack job from keyword arguments, and running it. */
#include "pack.h"

typedef struct keywords {
    tkm_pack_options pack;
    tkm_input_options input;
    tkm_pack_inputs held_out;
    tkm_store_options store;
} keywords;

#define PACK(member, kind) PY_FIELD_AS(#member, keywords, pack.member, kind)
#define INPUT(member, kind) PY_FIELD_AS(#member, keywords, input.member, kind)

/* PackOptions in _pack.py has their types. */
static const py_field keyword_fields[] = {
    PACK(packing, PY_TEXT),
    PACK(length, PY_UNSIGNED),
    PACK(overlong, PY_TEXT),
    PACK(no_labels, PY_UNSIGNED),
    PACK(chat, PY_UNSIGNED),
    PACK(train_on, PY_TEXT),
    PACK(chat_template, PY_TEXT),
    PACK(chat_template_name, PY_TEXT),
    PACK(chat_vars, PY_TEXT),
    PACK(chat_date, PY_TEXT),
    PACK(format, PY_TEXT),
    PACK(dtype, PY_TEXT),
    PACK(document_tokens, PY_TEXT),
    PACK(bos, PY_TEXT),
    PACK(eos, PY_TEXT),
    PACK(pad, PY_TEXT),
    PACK(special_text, PY_TEXT),
    PACK(on_error, PY_TEXT),
    PACK(checksum, PY_TEXT),
    PACK(shard_tokens, PY_UNSIGNED),
    PACK(seed, PY_UNSIGNED),
    PACK(shuffle, PY_UNSIGNED),
    PACK(attention_mask, PY_UNSIGNED),
    PACK(tokenizer_name, PY_PATH),
    PACK(tokenizer_revision, PY_TEXT),
    PACK(tokenizer_subfolder, PY_TEXT),
    PACK(threads, PY_UNSIGNED),
    PACK(memory, PY_UNSIGNED),
    PACK(overwrite, PY_UNSIGNED),
    PY_FIELD_AS("input_format", keywords, input.format, PY_TEXT),
    INPUT(field, PY_TEXT),
    INPUT(text_unit, PY_TEXT),
    INPUT(separator, PY_TEXT),
    INPUT(delimiter, PY_TEXT),
    INPUT(quoting, PY_TEXT),
    INPUT(encoding, PY_TEXT),
    PY_FIELD_AS("validation", keywords, held_out.validation_documents, PY_UNSIGNED),
    PY_FIELD_AS("validation_fraction", keywords, held_out.validation_fraction, PY_REAL),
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
    tkm_corpus_free(self->corpus);
    tkm_corpus_free(self->validation_corpus);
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
    if (!PyArg_ParseTuple(given, "yz", &name, &text)) return false;
    tkm_error *error = &self->call.error;
    py_call_begin(&self->call);
    tkm_status status =
        text ? tkm_recipe_parse(name, (tkm_bytes){text, strlen(text)}, &self->recipe, error)
             : tkm_recipe_load(name, &self->recipe, error);
    return py_call_end(&self->call, status);
}

/* Without a recipe, the only source that has a name is the held-out one. */
static bool add_source(py_pack *self, PyObject *source, const keywords *given) {
    const char *name;
    PyObject *tuple;
    size_t count;
    if (!PyArg_ParseTuple(source, "zO!", &name, &PyTuple_Type, &tuple)) return false;
    tkm_input *inputs = py_read_inputs(tuple, &self->feeds, &count);
    if (!inputs) return false;
    tkm_error *error = &self->call.error;
    tkm_status status = TKM_OK;
    py_call_begin(&self->call);
    if (!self->recipe)
        status = tkm_corpus_open(inputs, count, &given->input,
                                 name ? &self->validation_corpus : &self->corpus, error);
    for (size_t i = 0; self->recipe && status == TKM_OK && i < count; i++)
        status = tkm_recipe_give_input(self->recipe, name, &inputs[i], error);
    bool ok = py_call_end(&self->call, status);
    PyMem_Free(inputs);
    return ok;
}

static tkm_status make_job(py_pack *self, keywords *given, tkm_error *error) {
    const tkm_tokenizer *tokenizer = self->tokenizer ? self->tokenizer->tokenizer : NULL;
    tkm_pack_inputs *inputs = &given->held_out;
    if (self->recipe) {
        tkm_recipe_options options = {sizeof options,
                                      tokenizer,
                                      &given->store,
                                      &given->pack,
                                      &given->input,
                                      inputs->validation_documents,
                                      inputs->validation_fraction};
        return tkm_recipe_make_job(self->recipe, &options, &self->job, error);
    }
    inputs->corpus = self->corpus;
    inputs->validation_corpus = self->validation_corpus;
    tkm_status status = tkm_pack_new(tokenizer, &given->pack, &self->job, error);
    return status == TKM_OK ? tkm_pack_add_inputs(self->job, inputs, error) : status;
}

static bool fill(py_pack *self, PyObject *args) {
    py_call *call = &self->call;
    keywords given = {
        .pack = {sizeof given.pack, .progress = py_pack_report, .warn = py_call_warn,
                 .context = call},
        .input = {sizeof given.input, .hub = &given.store, .warn = py_call_warn, .context = call},
        .held_out = {sizeof given.held_out}};
    PyObject *tokenizer, *recipe, *sources, *place, *options;
    if (!PyArg_ParseTuple(args, "OOO!O!O!O", &tokenizer, &recipe, &PyTuple_Type, &sources,
                          &PyDict_Type, &place, &PyDict_Type, &options, &call->progress) ||
        !py_read_options(options, keyword_fields, &given) ||
        !py_read_store_options(place, call, &given.store) ||
        (tokenizer != Py_None && !py_as_tokenizer(tokenizer, &self->tokenizer)))
        return false;
    if (self->tokenizer) self->tokenizer->users++;
    if (recipe != Py_None && !open_recipe(self, recipe)) return false;
    for (Py_ssize_t i = 0; i < PyTuple_Size(sources); i++)
        if (!add_source(self, PyTuple_GetItem(sources, i), &given)) return false;
    py_call_begin(call);
    return py_call_end(call, make_job(self, &given, &call->error));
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

PyMethodDef py_pack_functions[] = {
    {"pack_new", pack_new, METH_VARARGS},
    {"pack_run", pack_run, METH_VARARGS},
    {0},
};
