/* Recordings: their samples and batches. */
#include "native.h"

#include "tokenmill/replay.h"

static int as_replay(PyObject *handle, void *out) {
    const tkm_replay *replay = py_handle_get(handle, "replay");
    *(const tkm_replay **)out = replay;
    return replay != NULL;
}

static void release(void *replay) {
    tkm_replay_free(replay);
}

static PyObject *replay_open(PyObject *Py_UNUSED(module), PyObject *args) {
    static const py_field fields[] = {
        PY_FIELD(tkm_replay_options, image_token_id, PY_UNSIGNED),
        PY_FIELD(tkm_replay_options, video_token_id, PY_UNSIGNED),
        PY_FIELD(tkm_replay_options, position_layout, PY_UNSIGNED),
        PY_FIELD_AS("batches_only", tkm_replay_options, batches_suffice, PY_UNSIGNED),
        {0}};
    const char *path;
    PyObject *given;
    int warns;
    py_call call = {0};
    tkm_replay_options options = {sizeof options, .warn_context = &call};
    if (!PyArg_ParseTuple(args, "yO!p", &path, &PyDict_Type, &given, &warns) ||
        !py_read_options(given, fields, &options))
        return NULL;
    options.warn = warns ? py_call_warn : NULL;
    tkm_replay *replay = NULL;
    py_call_begin(&call);
    if (py_call_end(&call, tkm_replay_open(path, &options, &replay, &call.error)))
        return py_handle("replay", replay, release, NULL);
    tkm_replay_free(replay);
    return NULL;
}

static PyObject *replay_describe(PyObject *Py_UNUSED(module), PyObject *handle) {
    const tkm_replay *replay;
    if (!as_replay(handle, &replay)) return NULL;
    tkm_buffer json = {0};
    tkm_error error;
    return py_take_text(&json, py_check(tkm_replay_describe(replay, &json, &error), &error));
}

static PyObject *replay_sample(PyObject *Py_UNUSED(module), PyObject *args) {
    const tkm_replay *replay;
    Py_ssize_t index;
    PyObject *allocate;
    tkm_sample *sample;
    tkm_error error;
    if (!PyArg_ParseTuple(args, "O&nO", as_replay, &replay, &index, &allocate) ||
        !py_check(tkm_replay_sample(replay, (uint64_t)index, &sample, &error), &error))
        return NULL;
    PyObject *fields = py_recorded(tkm_sample_fields(sample), allocate);
    tkm_sample_free(sample);
    return fields;
}

static PyObject *replay_batch(PyObject *Py_UNUSED(module), PyObject *args) {
    const tkm_replay *replay;
    Py_ssize_t step, rank;
    PyObject *allocate;
    const tkm_value *batch;
    tkm_error error;
    if (!PyArg_ParseTuple(args, "O&nnO", as_replay, &replay, &step, &rank, &allocate) ||
        !py_check(tkm_replay_batch(replay, (size_t)step, (size_t)rank, &batch, &error), &error))
        return NULL;
    return py_recorded(batch, allocate);
}

static PyObject *replay_rank_count(PyObject *Py_UNUSED(module), PyObject *args) {
    const tkm_replay *replay;
    Py_ssize_t step;
    if (!PyArg_ParseTuple(args, "O&n", as_replay, &replay, &step)) return NULL;
    return PyLong_FromSize_t(tkm_replay_rank_count(replay, (size_t)step));
}

static PyObject *replay_collation(PyObject *Py_UNUSED(module), PyObject *args) {
    const tkm_replay *replay;
    const char *key;
    Py_ssize_t dimensions, samples;
    if (!PyArg_ParseTuple(args, "O&snn", as_replay, &replay, &key, &dimensions, &samples))
        return NULL;
    return PyLong_FromLong(tkm_replay_collation(replay, key, (size_t)dimensions, (size_t)samples));
}

PyMethodDef py_replay_functions[] = {
    {"replay_open", replay_open, METH_VARARGS},
    {"replay_describe", replay_describe, METH_O},
    {"replay_sample", replay_sample, METH_VARARGS},
    {"replay_batch", replay_batch, METH_VARARGS},
    {"replay_rank_count", replay_rank_count, METH_VARARGS},
    {"replay_collation", replay_collation, METH_VARARGS},
    {0},
};
