/* fewop._core: what the Python package needs in C. It sees the library only through fewop.h. */
#ifndef FEWOP_PYTHON_CORE_H
#define FEWOP_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL fewop_numpy_api
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "fewop.h"

/* A compiled kernel travels through Python in a capsule of this name. */
#define KERNEL_CAPSULE "fewop.kernel"

enum { MOST_RESULT_AXES = 8, FOLLOWS_INPUTS = -1 };

/* An argument, or an item of one, that is a sequence. */
typedef struct Group {
    Py_ssize_t count;
    const Py_ssize_t *places; /* where its items go */
    bool is_open;             /* it may have more items, which nothing reads */
    bool is_flat;             /* its items are all inputs */
} Group;

/* Consecutive outputs that come back as one number or one array. */
typedef struct Part {
    Py_ssize_t first;
    Py_ssize_t size;
    int type; /* a NumPy type number, or FOLLOWS_INPUTS */
    int ndim;
    npy_intp shape[MOST_RESULT_AXES];
} Part;

/* The steps that build a result on a stack: push the next part, or pack the top `count` items. */
typedef enum StepKind { STEP_PART, STEP_LIST, STEP_TUPLE } StepKind;

typedef struct Step {
    StepKind kind;
    Py_ssize_t count;
} Step;

/* A kernel with the layout of its arguments and its result, as fewop/_layout.py describes it.
 * Place i is input i, and the places after the inputs hold the groups. */
typedef struct Function {
    PyObject_HEAD vectorcallfunc vectorcall;
    PyObject *capsule;
    PyObject *names;     /* a tuple, of the arguments */
    PyObject *positions; /* a dict, from those names */
    const fewop_kernel *kernel;
    fewop_fn function;
    fewop_fn_f32 function_f32;
    double work; /* cycles per row, roughly */

    Py_ssize_t input_count;
    Py_ssize_t output_count;
    Py_ssize_t argument_count;
    Py_ssize_t *places; /* of the arguments, then of each group's items */
    Py_ssize_t group_count;
    Group *groups;
    Py_ssize_t part_count;
    Part *parts; /* in order; outputs before the first are not returned */
    Py_ssize_t step_count;
    Step *steps;
} Function;

/* Below this many cycles, giving up the interpreter's lock costs more than it frees. */
enum { WORK_WORTH_UNLOCKING = 20000 };

extern PyTypeObject FunctionType;

/* layout.c */
bool function_read_layout(Function *self, PyObject *layout);
void function_free_layout(Function *self);

/* One call's inputs, after its sequences have been taken apart. */
typedef struct Inputs {
    PyObject **objects; /* per place, owned; NULL for an input whose value is in `values` */
    double *values;
    bool has_float64; /* whether one of `values` was NumPy's, and so counts for the result's type */
} Inputs;

/* arrays.c: a call with arrays. `out` may be NULL. Gives `parts` an object for each part. */
bool function_map(const Function *self, const Inputs *inputs, PyObject *out, PyObject **parts);

/* columns.c: one value per index of a shape, for each input and then each output. */
typedef struct Columns {
    Py_ssize_t count;
    int ndim;
    npy_intp shape[NPY_MAXDIMS]; /* outermost axis first */
    char **data;
    int *types;
    npy_intp *strides; /* of column c along axis a, at a * count + c */
} Columns;

/* Whether columns of this NumPy type can be read and written in place. */
bool columns_take_type(int type);

/* Runs the kernel over the columns, which it changes. Needs no interpreter lock. */
fewop_status columns_run(const Function *self, Columns *columns);

static inline int function_real_type(const Function *self) {
    return self->function_f32 ? NPY_FLOAT : NPY_DOUBLE;
}

#endif
