/* The type whose objects Python calls: arguments in, the kernel on numbers, a result out.
 *
 * A solver calls this millions of times around a kernel of a few nanoseconds, so no step of a call
 * with numbers runs Python code, and none allocates anything but the result. */
#include "core.h"

enum { SLOTS_ON_STACK = 512 };

/* ---- Arguments ---- */

static bool place_keywords(const Function *self, PyObject *const *values, PyObject *keywords,
                           PyObject **objects, PyObject **out) {
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(keywords); k++) {
        PyObject *keyword = PyTuple_GET_ITEM(keywords, k);
        PyObject *position = PyDict_GetItem(self->positions, keyword);
        if (!position && PyUnicode_CompareWithASCIIString(keyword, "out") == 0) {
            *out = values[k] == Py_None ? NULL : values[k];
            continue;
        }
        Py_ssize_t place = position ? self->places[PyLong_AsSsize_t(position)] : 0;
        if (!position || objects[place]) {
            PyErr_Format(PyExc_TypeError,
                         position ? "the argument %R is given twice" : "there is no argument %R",
                         keyword);
            return false;
        }
        objects[place] = Py_NewRef(values[k]);
    }
    return true;
}

static bool place_arguments(const Function *self, PyObject *const *arguments, Py_ssize_t count,
                            PyObject *keywords, PyObject **objects, PyObject **out) {
    if (count > self->argument_count) {
        PyErr_Format(PyExc_TypeError, "the formula takes %zd argument%s, but got %zd",
                     self->argument_count, self->argument_count == 1 ? "" : "s", count);
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        objects[self->places[i]] = Py_NewRef(arguments[i]);
    }
    if (keywords && !place_keywords(self, arguments + count, keywords, objects, out)) {
        return false;
    }
    for (Py_ssize_t i = count; i < self->argument_count; i++) {
        if (!objects[self->places[i]]) {
            PyErr_Format(PyExc_TypeError, "the argument %R is missing",
                         PyTuple_GET_ITEM(self->names, i));
            return false;
        }
    }
    return true;
}

static bool check_length(const Group *group, Py_ssize_t length) {
    if (length == group->count || (group->is_open && length > group->count)) {
        return true;
    }
    PyErr_Format(PyExc_ValueError, "an argument must be a sequence of %s%zd items, but has %zd",
                 group->is_open ? "at least " : "", group->count, length);
    return false;
}

static bool is_vector_of_doubles(PyObject *object) {
    PyArrayObject *array = (PyArrayObject *)object;
    return PyArray_CheckExact(object) && PyArray_NDIM(array) == 1 &&
           PyArray_TYPE(array) == NPY_DOUBLE && PyArray_ISBEHAVED_RO(array);
}

static bool unpack_group(const Group *group, PyObject *object, Inputs *inputs) {
    if (group->is_flat && is_vector_of_doubles(object)) {
        PyArrayObject *vector = (PyArrayObject *)object;
        if (!check_length(group, PyArray_DIM(vector, 0))) {
            return false;
        }
        for (Py_ssize_t i = 0; i < group->count; i++) {
            inputs->values[group->places[i]] = *(double *)PyArray_GETPTR1(vector, i);
        }
        inputs->has_float64 = true;
        return true;
    }
    /* These would unpack into their keys, or in no order. */
    bool is_unordered = !PyList_CheckExact(object) && !PyTuple_CheckExact(object) &&
                        (PyDict_Check(object) || PyAnySet_Check(object));
    const char *complaint = "an argument must be a sequence, as it is in the formula's arguments";
    if (is_unordered) {
        PyErr_SetString(PyExc_TypeError, complaint);
        return false;
    }
    PyObject *items = PySequence_Fast(object, complaint);
    bool fits = items && check_length(group, PySequence_Fast_GET_SIZE(items));
    for (Py_ssize_t i = 0; fits && i < group->count; i++) {
        inputs->objects[group->places[i]] = Py_NewRef(PySequence_Fast_GET_ITEM(items, i));
    }
    Py_XDECREF(items);
    return fits;
}

/* Moves the plain numbers to inputs->values. Returns how many other inputs there are, or -1. */
static Py_ssize_t read_numbers(const Function *self, Inputs *inputs) {
    Py_ssize_t others = 0;
    for (Py_ssize_t i = 0; i < self->input_count; i++) {
        PyObject *object = inputs->objects[i];
        if (!object) {
            continue;
        }
        if (PyFloat_CheckExact(object)) {
            inputs->values[i] = PyFloat_AS_DOUBLE(object);
        } else if (Py_IS_TYPE(object, &PyDoubleArrType_Type)) {
            inputs->values[i] = PyFloat_AS_DOUBLE(object);
            inputs->has_float64 = true;
        } else if (PyLong_Check(object)) {
            inputs->values[i] = PyLong_AsDouble(object);
            if (inputs->values[i] == -1 && PyErr_Occurred()) {
                return -1;
            }
        } else {
            others++;
            continue;
        }
        inputs->objects[i] = NULL;
        Py_DECREF(object);
    }
    return others;
}

/* ---- Results ---- */

/* Takes the references in `parts`. `stack` has room for a step each. */
static PyObject *build_result(const Function *self, PyObject **parts, PyObject **stack) {
    Py_ssize_t height = 0;
    Py_ssize_t next_part = 0;
    for (const Step *step = self->steps; step < self->steps + self->step_count; step++) {
        if (step->kind == STEP_PART) {
            stack[height++] = parts[next_part];
            parts[next_part++] = NULL;
            continue;
        }
        PyObject *packed = (step->kind == STEP_LIST ? PyList_New : PyTuple_New)(step->count);
        if (!packed) {
            while (height) {
                Py_DECREF(stack[--height]);
            }
            return NULL;
        }
        height -= step->count;
        for (Py_ssize_t i = 0; i < step->count; i++) {
            PySequence_Fast_ITEMS(packed)[i] = stack[height + i];
        }
        stack[height++] = packed;
    }
    return stack[0];
}

static PyObject *part_of_numbers(const Part *part, const double *outputs) {
    const double *values = outputs + part->first;
    bool is_double = part->type == FOLLOWS_INPUTS || part->type == NPY_DOUBLE;
    if (part->ndim == 0 && is_double) {
        return PyFloat_FromDouble(*values);
    }
    if (part->ndim == 0 && part->type == NPY_BOOL) {
        return PyBool_FromLong(*values != 0);
    }
    PyArrayObject *array = (PyArrayObject *)PyArray_SimpleNew(part->ndim, part->shape, NPY_DOUBLE);
    if (!array) {
        return NULL;
    }
    memcpy(PyArray_DATA(array), values, (size_t)part->size * sizeof(double));
    if (is_double) {
        return (PyObject *)array;
    }
    PyObject *converted = PyArray_Cast(array, part->type);
    Py_DECREF(array);
    return PyArray_Return((PyArrayObject *)converted);
}

/* `values` holds the inputs, and has room for the outputs after them. */
static bool call_on_numbers(const Function *self, double *values, PyObject **parts) {
    double *outputs = values + self->input_count;
    if (self->work < WORK_WORTH_UNLOCKING) {
        self->function(values, outputs);
    } else {
        PyThreadState *thread = PyEval_SaveThread();
        self->function(values, outputs);
        PyEval_RestoreThread(thread);
    }
    for (Py_ssize_t p = 0; p < self->part_count; p++) {
        parts[p] = part_of_numbers(&self->parts[p], outputs);
        if (!parts[p]) {
            return false;
        }
    }
    return true;
}

/* ---- Calls ---- */

static bool call_with_room(const Function *self, PyObject *const *arguments, Py_ssize_t count,
                           PyObject *keywords, Inputs *inputs, PyObject **parts) {
    PyObject *out = NULL;
    if (!place_arguments(self, arguments, count, keywords, inputs->objects, &out)) {
        return false;
    }
    for (Py_ssize_t g = 0; g < self->group_count; g++) {
        if (!unpack_group(&self->groups[g], inputs->objects[self->input_count + g], inputs)) {
            return false;
        }
    }
    Py_ssize_t arrays = read_numbers(self, inputs);
    if (arrays == 0 && !out && self->function) {
        return call_on_numbers(self, inputs->values, parts);
    }
    return arrays >= 0 && function_map(self, inputs, out, parts);
}

static PyObject *call_any(PyObject *callable, PyObject *const *arguments, size_t flagged_count,
                          PyObject *keywords) {
    const Function *self = (Function *)callable;
    size_t owned_count = (size_t)(self->input_count + self->group_count + self->part_count);
    size_t object_count = owned_count + (size_t)self->step_count;
    size_t value_count = (size_t)(self->input_count + self->output_count);
    PyObject *few_objects[SLOTS_ON_STACK];
    double few_values[SLOTS_ON_STACK];
    bool is_small = object_count <= SLOTS_ON_STACK && value_count <= SLOTS_ON_STACK;
    PyObject **objects = is_small ? few_objects : PyMem_New(PyObject *, object_count);
    double *values = is_small ? few_values : PyMem_New(double, value_count);
    PyObject *result = NULL;
    if (objects && values) {
        memset(objects, 0, owned_count * sizeof *objects);
        Inputs inputs = {objects, values, false};
        PyObject **parts = objects + self->input_count + self->group_count;
        if (call_with_room(self, arguments, PyVectorcall_NARGS(flagged_count), keywords, &inputs,
                           parts)) {
            result = build_result(self, parts, objects + owned_count);
        }
        for (size_t i = 0; i < owned_count; i++) {
            Py_XDECREF(objects[i]);
        }
    } else {
        PyErr_NoMemory();
    }
    if (!is_small) {
        PyMem_Free(objects);
        PyMem_Free(values);
    }
    return result;
}

/* Floats in and one float out, which is the call that has the least time to lose. */
static PyObject *call_plain(PyObject *callable, PyObject *const *arguments, size_t flagged_count,
                            PyObject *keywords) {
    const Function *self = (Function *)callable;
    if (keywords || PyVectorcall_NARGS(flagged_count) != self->input_count) {
        return call_any(callable, arguments, flagged_count, keywords);
    }
    double values[SLOTS_ON_STACK];
    for (Py_ssize_t i = 0; i < self->input_count; i++) {
        if (!PyFloat_CheckExact(arguments[i]) && !Py_IS_TYPE(arguments[i], &PyDoubleArrType_Type)) {
            return call_any(callable, arguments, flagged_count, keywords);
        }
        values[self->places[i]] = PyFloat_AS_DOUBLE(arguments[i]);
    }
    double result;
    self->function(values, &result);
    return PyFloat_FromDouble(result);
}

static bool is_plain(const Function *self) {
    return self->function && self->work < WORK_WORTH_UNLOCKING && self->group_count == 0 &&
           self->input_count <= SLOTS_ON_STACK && self->output_count == 1 &&
           self->step_count == 1 && self->part_count == 1 && self->parts[0].ndim == 0 &&
           (self->parts[0].type == FOLLOWS_INPUTS || self->parts[0].type == NPY_DOUBLE);
}

/* ---- The type ---- */

static PyObject *function_new(PyTypeObject *type, PyObject *arguments,
                              PyObject *Py_UNUSED(keywords)) {
    PyObject *capsule, *layout;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyCapsule_Type, &capsule, &layout)) {
        return NULL;
    }
    const fewop_kernel *kernel = PyCapsule_GetPointer(capsule, KERNEL_CAPSULE);
    Function *self = kernel ? (Function *)type->tp_alloc(type, 0) : NULL;
    if (!self) {
        return NULL;
    }
    self->capsule = Py_NewRef(capsule);
    self->kernel = kernel;
    self->function = fewop_function(kernel);
    self->function_f32 = fewop_function_f32(kernel);
    self->work = fewop_kernel_statistics(kernel).after.work;
    self->input_count = (Py_ssize_t)fewop_input_count(kernel);
    self->output_count = (Py_ssize_t)fewop_output_count(kernel);
    if (!function_read_layout(self, layout)) {
        Py_DECREF(self);
        return NULL;
    }
    self->vectorcall = is_plain(self) ? call_plain : call_any;
#if PY_VERSION_HEX < 0x030C0000
    /* Later versions pass this on to a class written in Python by themselves. */
    if (type->tp_call == PyVectorcall_Call) {
        type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    }
#endif
    return (PyObject *)self;
}

static void function_dealloc(PyObject *object) {
    Function *self = (Function *)object;
    function_free_layout(self);
    Py_XDECREF(self->capsule);
    Py_TYPE(object)->tp_free(object);
}

PyTypeObject FunctionType = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "fewop._core.Function",
    .tp_basicsize = sizeof(Function),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Function, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_new = function_new,
    .tp_dealloc = function_dealloc,
};
