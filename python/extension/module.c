/* The module, and the library's entry points that take text. */
#define IMPORTS_NUMPY
#include "core.h"

#include <time.h>

static PyObject *FormulaError;

/* A call into the library, made without the interpreter's lock. */
typedef struct Request {
    const char *text;
    Py_ssize_t length;
    fewop_options options;
    fewop_error error;
    PyThreadState *thread;
    double next_check; /* when to look for Ctrl-C again */
    bool interrupted;
} Request;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Taking the lock may mean a wait behind other threads, so it is not done at every report. */
static bool check_signals(const fewop_progress *progress, void *context) {
    const double INTERVAL = 0.05;
    (void)progress;
    Request *request = context;
    if (!request->interrupted && seconds_now() >= request->next_check) {
        PyEval_RestoreThread(request->thread);
        request->interrupted = PyErr_CheckSignals() < 0;
        request->thread = PyEval_SaveThread();
        request->next_check = seconds_now() + INTERVAL;
    }
    return !request->interrupted;
}

/* Reads (text, options), the options as fewop/_options.py packs them, and gives up the lock. */
static bool request_begin(Request *request, PyObject *arguments) {
    *request = (Request){.options = FEWOP_OPTIONS_INIT};
    fewop_options *options = &request->options;
    int math, goal, type, isa, no_fma;
    if (!PyArg_ParseTuple(arguments, "s#(iiiiipIzzzzzzz)", &request->text, &request->length,
                          &options->effort, &math, &goal, &type, &isa, &no_fma, &options->threads,
                          &options->from, &options->to, &options->name, &options->inputs,
                          &options->outputs, &options->parameters, &options->jacobian)) {
        return false;
    }
    options->math = (fewop_math)math;
    options->goal = (fewop_goal)goal;
    options->type = (fewop_type)type;
    options->isa = (fewop_isa)isa;
    options->no_fma = no_fma;
    options->progress = check_signals;
    options->progress_data = request;
    request->thread = PyEval_SaveThread();
    return true;
}

static PyObject *raise_error(const fewop_error *error) {
    if (error->status == FEWOP_OUT_OF_MEMORY) {
        return PyErr_NoMemory();
    }
    /* A long message may have been cut in the middle of a character. */
    PyObject *message =
        PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace");
    if (!message) {
        return NULL;
    }
    if (error->status == FEWOP_BAD_INPUT || error->status == FEWOP_TOO_LARGE) {
        PyObject *exception = PyObject_CallFunction(
            FormulaError, "Onn", message, (Py_ssize_t)error->line, (Py_ssize_t)error->column);
        if (exception) {
            PyErr_SetObject(FormulaError, exception);
            Py_DECREF(exception);
        }
    } else {
        PyErr_SetObject(error->status == FEWOP_BAD_ARGUMENT ? PyExc_ValueError : PyExc_RuntimeError,
                        message);
    }
    Py_DECREF(message);
    return NULL;
}

/* Takes the lock back. False, with an exception, if the call failed or was interrupted. */
static bool request_end(Request *request, fewop_status status) {
    PyEval_RestoreThread(request->thread);
    if (!request->interrupted && status != FEWOP_OK) {
        raise_error(&request->error);
    }
    return !request->interrupted && status == FEWOP_OK;
}

static void free_kernel(PyObject *capsule) {
    fewop_free(PyCapsule_GetPointer(capsule, KERNEL_CAPSULE));
}

typedef fewop_status MakeKernel(const char *, size_t, const fewop_options *, fewop_kernel **,
                                fewop_error *);

static PyObject *make_kernel(MakeKernel *make, PyObject *arguments) {
    Request request;
    if (!request_begin(&request, arguments)) {
        return NULL;
    }
    fewop_kernel *kernel = NULL;
    fewop_status status =
        make(request.text, (size_t)request.length, &request.options, &kernel, &request.error);
    PyObject *capsule =
        request_end(&request, status) ? PyCapsule_New(kernel, KERNEL_CAPSULE, free_kernel) : NULL;
    if (!capsule) {
        fewop_free(kernel);
    }
    return capsule;
}

static PyObject *core_compile(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return make_kernel(fewop_compile, arguments);
}

static PyObject *core_load(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return make_kernel(fewop_load, arguments);
}

typedef fewop_status MakeText(const char *, size_t, const fewop_options *, fewop_text *,
                              fewop_error *);

static PyObject *make_text(MakeText *make, PyObject *arguments) {
    Request request;
    if (!request_begin(&request, arguments)) {
        return NULL;
    }
    fewop_text text = {0};
    fewop_status status =
        make(request.text, (size_t)request.length, &request.options, &text, &request.error);
    PyObject *result = request_end(&request, status)
                           ? PyUnicode_FromStringAndSize(text.bytes, (Py_ssize_t)text.length)
                           : NULL;
    fewop_free_text(&text);
    return result;
}

static fewop_status optimize(const char *text, size_t length, const fewop_options *options,
                             fewop_text *result, fewop_error *error) {
    return fewop_optimize(text, length, options, result, NULL, error);
}

static PyObject *core_optimize(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return make_text(optimize, arguments);
}

static PyObject *core_explain(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return make_text(fewop_explain, arguments);
}

static PyObject *core_dialect_of_file(PyObject *Py_UNUSED(module), PyObject *path) {
    PyObject *bytes;
    if (!PyUnicode_FSConverter(path, &bytes)) {
        return NULL;
    }
    const char *dialect;
    fewop_error error;
    fewop_status status = fewop_dialect_of_file(PyBytes_AS_STRING(bytes), &dialect, &error);
    Py_DECREF(bytes);
    return status == FEWOP_OK ? Py_BuildValue("z", dialect) : raise_error(&error);
}

static PyObject *core_save(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const fewop_kernel *kernel = PyCapsule_GetPointer(capsule, KERNEL_CAPSULE);
    fewop_text saved;
    fewop_error error;
    if (!kernel || fewop_save(kernel, &saved, &error) != FEWOP_OK) {
        return kernel ? raise_error(&error) : NULL;
    }
    PyObject *bytes = PyBytes_FromStringAndSize(saved.bytes, (Py_ssize_t)saved.length);
    fewop_free_text(&saved);
    return bytes;
}

static PyObject *name_tuple(const fewop_kernel *kernel, size_t count,
                            const char *(*name_at)(const fewop_kernel *, size_t)) {
    PyObject *names = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; names && i < count; i++) {
        PyObject *name = PyUnicode_FromString(name_at(kernel, i));
        if (!name) {
            Py_DECREF(names);
            return NULL;
        }
        PyTuple_SET_ITEM(names, i, name);
    }
    return names;
}

static PyObject *cost_tuple(fewop_cost cost) {
    return Py_BuildValue("nnnddd", (Py_ssize_t)cost.operations, (Py_ssize_t)cost.instructions,
                         (Py_ssize_t)cost.fmas, cost.work, cost.critical_path, cost.weighted_depth);
}

static PyObject *core_names(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const fewop_kernel *kernel = PyCapsule_GetPointer(capsule, KERNEL_CAPSULE);
    if (!kernel) {
        return NULL;
    }
    return Py_BuildValue("NN", name_tuple(kernel, fewop_input_count(kernel), fewop_input_name),
                         name_tuple(kernel, fewop_output_count(kernel), fewop_output_name));
}

static PyObject *core_statistics(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const fewop_kernel *kernel = PyCapsule_GetPointer(capsule, KERNEL_CAPSULE);
    if (!kernel) {
        return NULL;
    }
    fewop_statistics statistics = fewop_kernel_statistics(kernel);
    return Py_BuildValue("NNd", cost_tuple(statistics.before), cost_tuple(statistics.after),
                         statistics.seconds);
}

static PyObject *core_target(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const fewop_kernel *kernel = PyCapsule_GetPointer(capsule, KERNEL_CAPSULE);
    if (!kernel) {
        return NULL;
    }
    fewop_type type = fewop_kernel_type(kernel);
    uintptr_t address = type == FEWOP_TYPE_F32 ? (uintptr_t)fewop_function_f32(kernel)
                                               : (uintptr_t)fewop_function(kernel);
    return Py_BuildValue("iiK", type, fewop_kernel_isa(kernel), (unsigned long long)address);
}

static PyObject *core_positional_address(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const fewop_kernel *kernel = PyCapsule_GetPointer(capsule, KERNEL_CAPSULE);
    fewop_any_fn function;
    fewop_error error;
    if (!kernel || fewop_positional_function(kernel, &function, &error) != FEWOP_OK) {
        return kernel ? raise_error(&error) : NULL;
    }
    return PyLong_FromSize_t((uintptr_t)function);
}

/* The shape in which SciPy's integrators call a function of several variables, with the
 * Function as its user data. A wrong count of variables gives NaN. */
static double call_counted(int count, double *in, void *function) {
    const Function *self = function;
    double result = Py_NAN;
    if (count == self->input_count) {
        self->function(in, &result);
    }
    return result;
}

static PyMethodDef METHODS[] = {
    {"compile", core_compile, METH_VARARGS, NULL},
    {"load", core_load, METH_VARARGS, NULL},
    {"optimize", core_optimize, METH_VARARGS, NULL},
    {"explain", core_explain, METH_VARARGS, NULL},
    {"dialect_of_file", core_dialect_of_file, METH_O, NULL},
    {"save", core_save, METH_O, NULL},
    {"names", core_names, METH_O, NULL},
    {"statistics", core_statistics, METH_O, NULL},
    {"target", core_target, METH_O, NULL},
    {"positional_address", core_positional_address, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef MODULE = {PyModuleDef_HEAD_INIT, .m_name = "fewop._core", .m_size = -1,
                             .m_methods = METHODS};

PyMODINIT_FUNC PyInit__core(void) {
    import_array();
    PyObject *errors = PyImport_ImportModule("fewop._errors");
    FormulaError = errors ? PyObject_GetAttrString(errors, "FormulaError") : NULL;
    Py_XDECREF(errors);
    PyObject *module = FormulaError ? PyModule_Create(&MODULE) : NULL;
    if (module && (PyModule_AddType(module, &FunctionType) < 0 ||
                   PyModule_AddStringConstant(module, "version", fewop_version()) < 0 ||
                   PyModule_AddIntConstant(module, "counted_address", (long)call_counted) < 0)) {
        Py_CLEAR(module);
    }
    return module;
}
