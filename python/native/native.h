/* What the files of the extension module share. Only Python 3.10's stable ABI is used.
 *
 * As in Python's own API, NULL or false means that an exception is set. Handles are capsules.
 * The build gathers each file's `PyMethodDef py_NAME_functions[]`; _native.pyi has their types. */
#ifndef TOKENMILL_PYTHON_NATIVE_H
#define TOKENMILL_PYTHON_NATIVE_H

#include <Python.h>

#include "tokenmill/store.h"
#include "tokenmill/tensor.h"
#include "tokenmill/tokenizer.h"
#include "tokenmill/torch_file.h"

/* call.c: running the library. */

/** One call into the library, and the `context` of its callbacks. Start from {0}. */
typedef struct py_call {
    PyThreadState *thread;
    PyObject *progress;                 /**< Borrowed, for py_call_report(). NULL or None: none. */
    PyObject *fetch;                    /**< Borrowed from the store's options. */
    PyObject *type, *value, *traceback; /**< The first exception that a callback raised. */
    tkm_error error;
} py_call;

/** Releases the GIL. */
void py_call_begin(py_call *call);
/** Takes the GIL back, and raises a callback's exception, or else the one that fits `status`. */
bool py_call_end(py_call *call, tkm_status status);
/** For a callback that holds the GIL: moves the exception that is set into `call`. */
tkm_status py_call_fail(py_call *call);
/** For a progress callback: notices Ctrl-C, and calls `progress` with arguments as Py_BuildValue()
 *  makes them from `format`, which is in parentheses. Returns whether to go on. */
bool py_call_report(py_call *call, const char *format, ...);
/** A tkm_warning_fn that gives a TokenmillWarning. */
void py_call_warn(void *call, const char *message);
/** A tkm_fetch_fn that downloads with huggingface_hub. */
tkm_status py_call_fetch(void *call, const tkm_fetch_request *request, tkm_error *error);
/** Whether `status` is TKM_OK; if not, raises the exception that fits. For calls under the GIL. */
bool py_check(tkm_status status, const tkm_error *error);

/* options.c: keyword arguments into option structs. */

typedef enum py_field_kind {
    PY_TEXT,     /**< const char *, borrowed from a str or bytes. */
    PY_PATH,     /**< The same from bytes that os.fsencode() made. */
    PY_UNSIGNED, /**< An enum or unsigned integer of 4 or 8 bytes. */
    PY_REAL,     /**< float or double. */
    PY_OBJECT    /**< PyObject *, borrowed. */
} py_field_kind;

typedef struct py_field {
    const char *name;
    py_field_kind kind;
    size_t offset, size;
} py_field;
#define PY_FIELD_AS(name, type, member, kind)                                                      \
    { name, kind, offsetof(type, member), sizeof(((type *)0)->member) }
#define PY_FIELD(type, member, kind) PY_FIELD_AS(#member, type, member, kind)

/** Sets the `fields` (ending in {0}) that `dict` has, unless as None. Another key is a TypeError.
 */
bool py_read_options(PyObject *dict, const py_field *fields, void *options);
/** The same for a store, from what _sources.place() makes, with `call` behind its callbacks. */
bool py_read_store_options(PyObject *dict, py_call *call, tkm_store_options *options);

/* values.c: Python's values to the library's, and back. */

/** Borrows the UTF-8 of a str. */
bool py_read_text(PyObject *text, tkm_bytes *out);
/** Borrows from a tuple of str. The caller releases the array with PyMem_Free(). */
tkm_bytes *py_read_texts(PyObject *tuple, size_t *count);
/** Copies any iterable of integers. The caller releases the array with PyMem_Free(). */
uint32_t *py_read_ids(PyObject *iterable, size_t *count);
/** Borrows from a tuple of bytes. The caller releases the array with PyMem_Free(). */
const char **py_read_names(PyObject *tuple, size_t *count);
/** A str, or None where `data` is NULL. */
PyObject *py_text(tkm_bytes text);
/** A list of str, and a tuple of ints. */
PyObject *py_name_list(const char *const *names, size_t count);
PyObject *py_number_tuple(const uint64_t *numbers, size_t count);
/** Frees `buffer`, and gives it as a str if `ok`. */
PyObject *py_take_text(tkm_buffer *buffer, bool ok);
/** A NumPy array of `count` values, such as "<u4", on memory that `owner` keeps alive. */
PyObject *py_array(PyObject *owner, const void *data, const char *type, size_t count,
                   bool writable);
/** Calls a function of the package, with arguments as for py_call_report(). */
PyObject *py_call_package(const char *module, const char *function, const char *format, ...);

/* handle.c */

typedef void (*py_release_fn)(void *pointer);
/** Takes `pointer` over, even on failure. `kind` is a literal; `parent` (or NULL) is kept alive. */
PyObject *py_handle(const char *kind, void *pointer, py_release_fn release, PyObject *parent);
#define py_handle_get(handle, kind) PyCapsule_GetPointer(handle, kind)

/* tokenizer.c. A Python Tokenizer keeps its handle in `_handle`. */

typedef struct py_tokenizer {
    tkm_tokenizer *tokenizer;
    size_t users;       /**< Count yourself in, under the GIL, while you use it without the GIL. */
    PyObject **numbers; /**< The int of each id below `number_count`, or NULL until it is needed. */
    size_t number_count;
} py_tokenizer;

/** A converter for "O&", from a handle to a `py_tokenizer *`. */
int py_as_tokenizer(PyObject *handle, void *out);
/** A new handle, if `ok`. Takes `tokenizer` over in every case. */
PyObject *py_wrap_tokenizer(tkm_tokenizer *tokenizer, bool ok);
/** py_call_begin() and py_call_end() for a call that counts as a user of the tokenizer. */
void py_use_begin(py_tokenizer *self, py_call *call);
bool py_use_end(py_tokenizer *self, py_call *call, tkm_status status);
/** The int of one id. */
PyObject *py_id(py_tokenizer *self, uint32_t id);
/** A list of ints. */
PyObject *py_id_list(py_tokenizer *self, const uint32_t *ids, size_t count);

/* arrow.c */

/** Lends the texts of a handle from arrow_texts(). */
const tkm_bytes *py_arrow_texts(PyObject *handle, size_t *count);

/* store.c */

/** A converter for "O&", from a handle to a `const tkm_store *`. */
int py_as_store(PyObject *handle, void *out);

/* recorded.c */

/** A deep copy. `allocate` takes a type's name and a shape, and gives a tensor and its address. */
PyObject *py_recorded(const tkm_value *value, PyObject *allocate);

#endif
