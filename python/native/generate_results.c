/* Steps and results of generation as Python's values. */
#include "generate.h"

typedef PyObject *(*item_fn)(const void *items, size_t index);

static PyObject *list_of(item_fn item_at, const void *items, size_t count) {
    PyObject *list = PyList_New(count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = item_at(items, i);
        if (!item || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *size_at(const void *sizes, size_t index) {
    return PyLong_FromSize_t(((const size_t *)sizes)[index]);
}

static PyObject *id_at(const void *ids, size_t index) {
    uint32_t id = ((const uint32_t *)ids)[index];
    return PyLong_FromLongLong(id == TKM_NO_ID ? -1 : (long long)id);
}

static PyObject *float_at(const void *floats, size_t index) {
    return PyFloat_FromDouble(((const float *)floats)[index]);
}

static PyObject *text_at(const void *texts, size_t index) {
    tkm_bytes text = ((const tkm_bytes *)texts)[index];
    return py_text(text.size ? text : (tkm_bytes){"", 0});
}

static PyObject *finish_at(const void *finishes, size_t index) {
    return Py_BuildValue("z", tkm_finish_name(((const tkm_finish *)finishes)[index]));
}

PyObject *py_size_list(const size_t *sizes, size_t count) {
    return list_of(size_at, sizes, count);
}

PyObject *py_signed_ids(const uint32_t *ids, size_t count) {
    return list_of(id_at, ids, count);
}

PyObject *py_step(const tkm_step *step) {
    size_t count = step->count;
    return Py_BuildValue("NNNNN", py_size_list(step->rows, count), py_signed_ids(step->ids, count),
                         list_of(text_at, step->texts, count),
                         list_of(float_at, step->logprobs, count),
                         list_of(finish_at, step->finishes, count));
}

typedef struct results {
    const tkm_generation *generation;
    PyObject *handle;
    size_t vocab_size;
} results;

/* None for what was not asked for. No Python code may run once an exception is set. */
static PyObject *array_of(const results *all, const void *data, const char *type, size_t count) {
    if (PyErr_Occurred()) return NULL;
    return data ? py_array(all->handle, data, type, count, false) : Py_NewRef(Py_None);
}

static PyObject *passage_of(const results *all, const tkm_passage *passage) {
    size_t count = passage->count, top = count * passage->top_count;
    return Py_BuildValue(
        "NNNNNNNNdnd", text_at(&passage->text, 0), py_signed_ids(passage->ids, count),
        list_of(text_at, passage->tokens, count), py_size_list(passage->char_offsets, count),
        array_of(all, passage->logprobs, "=f4", count), array_of(all, passage->top_ids, "=i4", top),
        array_of(all, passage->top_logprobs, "=f4", top),
        array_of(all, passage->distributions, "=f4", count * all->vocab_size), passage->logprob_sum,
        (Py_ssize_t)passage->scored_count, passage->perplexity);
}

static PyObject *row_at(const void *all, size_t index) {
    const tkm_generated *row = tkm_generation_row(((const results *)all)->generation, index);
    return Py_BuildValue("NNNKN", passage_of(all, row->prompt), passage_of(all, row->output),
                         py_size_list(row->embedding_lengths, row->embedding_count),
                         (unsigned long long)row->seed, finish_at(&row->finish, 0));
}

static void release(void *generation) {
    tkm_generation_free(generation);
}

PyObject *py_generation(tkm_generation *generation, size_t count, size_t vocab_size) {
    results all = {generation, py_handle("generation", generation, release, NULL), vocab_size};
    PyObject *rows = all.handle ? list_of(row_at, &all, count) : NULL;
    Py_XDECREF(all.handle);
    return rows;
}
