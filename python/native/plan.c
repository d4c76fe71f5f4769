/* Planning a pack job, and working on a plan. Each call opens the plan anew. */
#include "pack.h"

#include "tokenmill/plan.h"

static PyObject *pack_plan(PyObject *Py_UNUSED(module), PyObject *args) {
    py_pack *self;
    const char *output;
    Py_ssize_t tasks;
    if (!PyArg_ParseTuple(args, "O&yn", py_as_pack, &self, &output, &tasks)) return NULL;
    tkm_plan_options options = {sizeof options, (size_t)tasks};
    py_call_begin(&self->call);
    if (!py_call_end(&self->call, tkm_pack_plan(self->job, output, &options, &self->call.error)))
        return NULL;
    Py_RETURN_NONE;
}

/* Begins the call, which the caller ends. */
static tkm_status open_plan(py_call *call, const char *output, Py_ssize_t threads, tkm_plan **out) {
    tkm_work_options options = {sizeof options, (size_t)threads, .progress = py_pack_report,
                                py_call_warn, call};
    py_call_begin(call);
    return tkm_plan_open(output, &options, out, &call->error);
}

static PyObject *plan_describe(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *output;
    if (!PyArg_ParseTuple(args, "y", &output)) return NULL;
    py_call call = {0};
    tkm_plan *plan = NULL;
    tkm_buffer text = {0};
    tkm_status status = open_plan(&call, output, 0, &plan);
    if (status == TKM_OK) status = tkm_plan_describe(plan, &text, &call.error);
    tkm_plan_free(plan);
    return py_take_text(&text, py_call_end(&call, status));
}

static PyObject *plan_work(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *output, *phase;
    Py_ssize_t task, threads;
    if (!PyArg_ParseTuple(args, "ysnn", &output, &phase, &task, &threads)) return NULL;
    py_call call = {0};
    tkm_plan *plan = NULL;
    tkm_status status = open_plan(&call, output, threads, &plan);
    if (status == TKM_OK) status = tkm_plan_work(plan, phase, (size_t)task, NULL, &call.error);
    tkm_plan_free(plan);
    if (!py_call_end(&call, status)) return NULL;
    Py_RETURN_NONE;
}

static PyObject *plan_finish(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *output;
    py_call call = {0};
    if (!PyArg_ParseTuple(args, "yO", &output, &call.progress)) return NULL;
    tkm_plan *plan = NULL;
    const tkm_pack_result *result = NULL;
    tkm_status status = open_plan(&call, output, 0, &plan);
    if (status == TKM_OK) status = tkm_plan_finish(plan, &result, &call.error);
    PyObject *facts = py_call_end(&call, status) ? py_pack_result(result) : NULL;
    tkm_plan_free(plan);
    return facts;
}

PyMethodDef py_plan_functions[] = {
    {"pack_plan", pack_plan, METH_VARARGS},
    {"plan_describe", plan_describe, METH_VARARGS},
    {"plan_work", plan_work, METH_VARARGS},
    {"plan_finish", plan_finish, METH_VARARGS},
    {0},
};
