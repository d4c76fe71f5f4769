/* tokenmill._native: the functions of every other file here, in one module. */
#include "native.h"

static PyMethodDef *const function_tables[] = {
    py_tokenizer_functions,
    NULL,
};

static int fill(PyObject *module) {
    for (PyMethodDef *const *table = function_tables; *table; table++)
        if (PyModule_AddFunctions(module, *table) < 0) return -1;
    return PyModule_AddStringConstant(module, "version", tkm_version());
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)fill}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "tokenmill._native", .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
