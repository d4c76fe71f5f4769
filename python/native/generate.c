/* The generation loop, around a back end that is a Python object. */
#include "generate.h"

/* What _generation_loop.Callbacks answers, and the memory that its request borrows. */
typedef struct run {
    py_call call;
    PyObject *callbacks;
    PyObject *owned; /**< A list of capsules. */
} run;

/* Back end */

/* Not TKM_ERR_CANCELLED, which would pass for a wish to stop. The exception is what is raised. */
static tkm_status raised(run *self) {
    py_call_fail(&self->call);
    return TKM_ERR_IO;
}

/* Takes `rows` over: a list of (owner, address, positions). */
static tkm_status deliver(run *self, PyObject *rows, tkm_logits *logits) {
    Py_ssize_t count = rows ? PyList_Size(rows) : 0;
    for (Py_ssize_t row = 0; row < count; row++) {
        PyObject *owner, *address;
        Py_ssize_t positions;
        if (!PyArg_ParseTuple(PyList_GetItem(rows, row), "OOn", &owner, &address, &positions))
            break;
        const float *values = PyLong_AsVoidPtr(address);
        PyThreadState *thread = PyEval_SaveThread();
        tkm_logits_put(logits, (size_t)row, values, (size_t)positions);
        PyEval_RestoreThread(thread);
    }
    tkm_status status = PyErr_Occurred() ? raised(self) : TKM_OK;
    Py_XDECREF(rows);
    return status;
}

static tkm_status prefill(void *context, const tkm_prefill *batch, tkm_logits *logits,
                          tkm_error *Py_UNUSED(error)) {
    run *self = context;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *rows =
        PyObject_CallMethod(self->callbacks, "prefill", "nNi", (Py_ssize_t)batch->first_row,
                            py_size_list(batch->budgets, batch->count), batch->every_position);
    tkm_status status = deliver(self, rows, logits);
    PyGILState_Release(gil);
    return status;
}

static tkm_status step(void *context, const uint32_t *ids, size_t count, tkm_logits *logits,
                       tkm_error *Py_UNUSED(error)) {
    run *self = context;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *rows = PyObject_CallMethod(self->callbacks, "step", "(N)", py_signed_ids(ids, count));
    tkm_status status = deliver(self, rows, logits);
    PyGILState_Release(gil);
    return status;
}

static tkm_status keep(void *context, const size_t *rows, size_t count,
                       tkm_error *Py_UNUSED(error)) {
    run *self = context;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *done = PyObject_CallMethod(self->callbacks, "keep", "(N)", py_size_list(rows, count));
    tkm_status status = done ? TKM_OK : raised(self);
    Py_XDECREF(done);
    PyGILState_Release(gil);
    return status;
}

static bool read_agreement(PyObject *answer, uint32_t *ids, size_t count, tkm_status *verdict) {
    PyObject *list;
    int cancelled;
    if (!answer || !PyArg_ParseTuple(answer, "O!p", &PyList_Type, &list, &cancelled)) return false;
    for (size_t i = 0; i < count; i++) {
        PyObject *id = PyList_GetItem(list, i);
        if (!id) return false;
        ids[i] = (uint32_t)PyLong_AsLong(id);
    }
    if (cancelled) *verdict = TKM_ERR_CANCELLED;
    return !PyErr_Occurred();
}

static tkm_status agree(void *context, uint32_t *ids, size_t count, tkm_status *verdict,
                        tkm_error *Py_UNUSED(error)) {
    /* The others hear of a failure once it is an exception, and has a message to send. */
    if (*verdict != TKM_OK && *verdict != TKM_ERR_CANCELLED) return TKM_OK;
    run *self = context;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *answer = PyObject_CallMethod(self->callbacks, "agree", "Ni",
                                           py_signed_ids(ids, count), *verdict != TKM_OK);
    tkm_status status = read_agreement(answer, ids, count, verdict) ? TKM_OK : raised(self);
    Py_XDECREF(answer);
    PyGILState_Release(gil);
    return status;
}

static bool on_step(void *context, const tkm_step *news) {
    run *self = context;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *answer = PyObject_CallMethod(self->callbacks, "report", "(N)", py_step(news));
    bool goes_on = answer == Py_True;
    if (!answer) raised(self);
    Py_XDECREF(answer);
    PyGILState_Release(gil);
    return goes_on;
}

/* Request */

/* Keeps `memory`, from PyMem_Malloc(), until the run ends. NULL passes through. */
static void *own(run *self, void *memory) {
    PyObject *capsule = memory ? py_handle("memory", memory, PyMem_Free, NULL) : NULL;
    bool kept = capsule && PyList_Append(self->owned, capsule) == 0;
    Py_XDECREF(capsule);
    return kept ? memory : NULL;
}

static void *items_for(run *self, PyObject *tuple, size_t item_size, size_t *count) {
    Py_ssize_t size = PyTuple_Size(tuple);
    if (size < 0) return NULL;
    *count = (size_t)size;
    void *items = PyMem_Calloc(*count, item_size);
    return items ? own(self, items) : PyErr_NoMemory();
}

/* A span is its ids, or the length of its embeddings, which only Python looks at. */
static bool read_spans(run *self, PyObject *tuple, const tkm_span **out, size_t *count) {
    tkm_span *spans = items_for(self, tuple, sizeof *spans, count);
    for (size_t i = 0; spans && i < *count; i++) {
        PyObject *span = PyTuple_GetItem(tuple, i);
        if (PyLong_Check(span))
            spans[i] = (tkm_span){PyLong_AsSize_t(span), .embeddings = span};
        else
            spans[i].ids = own(self, py_read_ids(span, &spans[i].length));
        if (PyErr_Occurred()) return false;
    }
    *out = spans;
    return spans != NULL;
}

static tkm_prompt *read_prompts(run *self, PyObject *tuple, size_t *count) {
    tkm_prompt *prompts = items_for(self, tuple, sizeof *prompts, count);
    for (size_t i = 0; prompts && i < *count; i++) {
        tkm_prompt *prompt = &prompts[i];
        PyObject *spans, *encoder_spans;
        if (!PyArg_ParseTuple(PyTuple_GetItem(tuple, i), "OO", &spans, &encoder_spans) ||
            !read_spans(self, spans, &prompt->spans, &prompt->span_count) ||
            !read_spans(self, encoder_spans, &prompt->encoder_spans, &prompt->encoder_span_count))
            return NULL;
    }
    return prompts;
}

/* None leaves the model's default in place. */
static bool read_id_option(run *self, PyObject *value, const uint32_t **ids, size_t *count) {
    if (value != Py_None) *ids = own(self, py_read_ids(value, count));
    return !PyErr_Occurred();
}

static bool read_budgets(run *self, PyObject *tuple, size_t rows, tkm_generate_options *options) {
    if (tuple == Py_None) return true;
    size_t count = 0;
    size_t *budgets = items_for(self, tuple, sizeof *budgets, &count);
    for (size_t i = 0; budgets && i < count && !PyErr_Occurred(); i++)
        budgets[i] = PyLong_AsSize_t(PyTuple_GetItem(tuple, i));
    if (!PyErr_Occurred() && count != rows)
        PyErr_Format(PyExc_ValueError, "max_new_tokens has %zu budgets for %zu prompts", count,
                     rows);
    options->budgets = budgets;
    return !PyErr_Occurred();
}

static bool read_seeds(run *self, PyObject *tuple, tkm_generate_options *options) {
    uint64_t *seeds = items_for(self, tuple, sizeof *seeds, &options->seed_count);
    for (size_t i = 0; seeds && i < options->seed_count && !PyErr_Occurred(); i++)
        seeds[i] = PyLong_AsUnsignedLongLong(PyTuple_GetItem(tuple, i));
    options->seeds = seeds;
    return !PyErr_Occurred();
}

static bool read_sampling(run *self, PyObject *settings, tkm_sampling *sampling) {
    static const py_field fields[] = {PY_FIELD(tkm_sampling, temperature, PY_REAL),
                                      PY_FIELD(tkm_sampling, top_p, PY_REAL),
                                      PY_FIELD(tkm_sampling, repetition_penalty, PY_REAL),
                                      PY_FIELD(tkm_sampling, min_p, PY_REAL),
                                      PY_FIELD(tkm_sampling, top_k, PY_UNSIGNED),
                                      PY_FIELD(tkm_sampling, greedy, PY_UNSIGNED),
                                      {0}};
    PyObject *numbers, *suppressed;
    return PyArg_ParseTuple(settings, "O!O", &PyDict_Type, &numbers, &suppressed) &&
           py_read_options(numbers, fields, sampling) &&
           read_id_option(self, suppressed, &sampling->suppressed, &sampling->suppressed_count);
}

static bool read_flags(PyObject *tuple, tkm_generate_options *options) {
    int logprobs, prompt_logprobs, distributions, keep_end_string, keep_special;
    if (!PyArg_ParseTuple(tuple, "ppppp", &logprobs, &prompt_logprobs, &distributions,
                          &keep_end_string, &keep_special))
        return false;
    if (logprobs) options->flags |= TKM_GENERATE_LOGPROBS;
    if (prompt_logprobs) options->flags |= TKM_GENERATE_PROMPT_LOGPROBS;
    if (distributions) options->flags |= TKM_GENERATE_DISTRIBUTIONS;
    if (keep_end_string) options->flags |= TKM_GENERATE_KEEP_END_STRING;
    if (keep_special) options->flags |= TKM_GENERATE_KEEP_SPECIAL;
    return true;
}

static bool read_options(run *self, PyObject *settings, size_t rows,
                         tkm_generate_options *options) {
    static const py_field fields[] = {PY_FIELD(tkm_generate_options, max_new_tokens, PY_UNSIGNED),
                                      PY_FIELD(tkm_generate_options, min_new_tokens, PY_UNSIGNED),
                                      PY_FIELD(tkm_generate_options, top_logprobs, PY_UNSIGNED),
                                      PY_FIELD(tkm_generate_options, batch_size, PY_UNSIGNED),
                                      {0}};
    PyObject *numbers, *flags, *budgets, *seeds, *eos, *first, *ends;
    if (!PyArg_ParseTuple(settings, "O!OOOOOO", &PyDict_Type, &numbers, &flags, &budgets, &seeds,
                          &eos, &first, &ends) ||
        !py_read_options(numbers, fields, options) || !read_flags(flags, options) ||
        !read_budgets(self, budgets, rows, options) || !read_seeds(self, seeds, options) ||
        !read_id_option(self, eos, &options->eos_ids, &options->eos_count) ||
        !read_id_option(self, first, &options->suppressed_first, &options->suppressed_first_count))
        return false;
    if (ends != Py_None)
        options->end_strings = own(self, py_read_texts(ends, &options->end_string_count));
    options->on_step = on_step;
    options->context = self;
    return !PyErr_Occurred();
}

static bool read_backend(run *self, PyObject *sizes, bool spread, tkm_backend *backend) {
    static const py_field fields[] = {PY_FIELD(tkm_backend, vocab_size, PY_UNSIGNED),
                                      PY_FIELD(tkm_backend, context_length, PY_UNSIGNED),
                                      PY_FIELD(tkm_backend, encoder_length, PY_UNSIGNED),
                                      {0}};
    *backend = (tkm_backend){sizeof *backend, self,         .prefill = prefill,
                             .step = step,    .keep = keep, .agree = spread ? agree : NULL};
    return py_read_options(sizes, fields, backend);
}

static tkm_generation_config *read_defaults(run *self, PyObject *text) {
    tkm_bytes json;
    tkm_generation_config *config = NULL;
    if (!py_read_text(text, &json)) return NULL;
    py_call *call = &self->call;
    py_call_begin(call);
    if (py_call_end(call,
                    tkm_generation_config_parse(json, py_call_warn, call, &config, &call->error)))
        return config;
    tkm_generation_config_free(config);
    return NULL;
}

static PyObject *generate(PyObject *Py_UNUSED(module), PyObject *args) {
    run self = {0};
    py_tokenizer *tokenizer;
    PyObject *sizes, *rows, *defaults, *sampling, *options, *result = NULL;
    int spread;
    if (!PyArg_ParseTuple(args, "OO&O!pOOOO", &self.callbacks, py_as_tokenizer, &tokenizer,
                          &PyDict_Type, &sizes, &spread, &rows, &defaults, &sampling, &options))
        return NULL;
    tkm_backend backend;
    size_t count = 0;
    self.owned = PyList_New(0);
    const tkm_prompt *prompts = self.owned ? read_prompts(&self, rows, &count) : NULL;
    tkm_generation_config *config = prompts ? read_defaults(&self, defaults) : NULL;
    if (config && read_backend(&self, sizes, spread, &backend) &&
        read_sampling(&self, sampling, config->sampling) &&
        read_options(&self, options, count, config->options)) {
        tkm_generation *generation = NULL;
        tokenizer->users++;
        py_call_begin(&self.call);
        bool ok =
            py_call_end(&self.call, tkm_generate(&backend, tokenizer->tokenizer, prompts, count,
                                                 config->options, &generation, &self.call.error));
        tokenizer->users--;
        if (ok)
            result = py_generation(generation, count, backend.vocab_size);
        else
            tkm_generation_free(generation);
    }
    tkm_generation_config_free(config);
    Py_XDECREF(self.owned);
    return result;
}

PyMethodDef py_generate_functions[] = {
    {"generate", generate, METH_VARARGS},
    {0},
};
