/* Reading a Layout of fewop/_layout.py into a Function. A layout may come out of a pickle, so it
 * is checked against its kernel. */
#include "core.h"

static bool does_not_fit(void) {
    PyErr_SetString(PyExc_ValueError, "the layout does not fit the kernel");
    return false;
}

static bool read_groups(Function *self, PyObject *groups, Py_ssize_t place_count) {
    Py_ssize_t next = self->argument_count;
    for (Py_ssize_t g = 0; g < self->group_count; g++) {
        Group *group = &self->groups[g];
        int is_open;
        if (!PyArg_Parse(PyTuple_GET_ITEM(groups, g), "(np)", &group->count, &is_open)) {
            return false;
        }
        if (group->count < 0 || group->count > place_count - next) {
            return does_not_fit();
        }
        group->places = self->places + next;
        group->is_open = is_open;
        group->is_flat = true;
        for (Py_ssize_t i = 0; i < group->count; i++) {
            bool is_input = group->places[i] < self->input_count;
            if (!is_input && group->places[i] <= self->input_count + g) {
                return does_not_fit();
            }
            group->is_flat &= is_input;
        }
        next += group->count;
    }
    return next == place_count || does_not_fit();
}

/* Each place must be filled exactly once. */
static bool read_places(Function *self, PyObject *places) {
    Py_ssize_t count = PyTuple_GET_SIZE(places);
    bool *is_filled = PyMem_Calloc((size_t)count + 1, sizeof(bool));
    bool fits = is_filled && count == self->input_count + self->group_count;
    for (Py_ssize_t i = 0; fits && i < count; i++) {
        Py_ssize_t place = PyLong_AsSsize_t(PyTuple_GET_ITEM(places, i));
        fits = place >= 0 && place < count && !is_filled[place];
        if (fits) {
            is_filled[place] = true;
            self->places[i] = place;
        }
    }
    PyMem_Free(is_filled);
    return fits || does_not_fit();
}

static bool read_part(const Function *self, PyObject *description, Part *part) {
    PyObject *shape;
    PyArray_Descr *type;
    if (!PyArg_Parse(description, "(O!O&)", &PyTuple_Type, &shape, PyArray_DescrConverter2,
                     &type)) {
        return false;
    }
    part->type = type ? type->type_num : FOLLOWS_INPUTS;
    Py_XDECREF(type);
    if (PyTuple_GET_SIZE(shape) > MOST_RESULT_AXES) {
        PyErr_Format(PyExc_ValueError, "a result may have at most %d axes", MOST_RESULT_AXES);
        return false;
    }
    part->ndim = (int)PyTuple_GET_SIZE(shape);
    part->size = 1;
    for (int axis = 0; axis < part->ndim; axis++) {
        part->shape[axis] = PyLong_AsSsize_t(PyTuple_GET_ITEM(shape, axis));
        if (part->shape[axis] < 0 ||
            __builtin_mul_overflow(part->size, part->shape[axis], &part->size)) {
            return does_not_fit();
        }
    }
    return (part->size <= self->output_count &&
            (part->type == FOLLOWS_INPUTS || columns_take_type(part->type))) ||
           does_not_fit();
}

/* The parts end with the last output. */
static bool read_parts(Function *self, PyObject *parts) {
    Py_ssize_t end = self->output_count;
    for (Py_ssize_t p = self->part_count; p-- > 0;) {
        if (!read_part(self, PyTuple_GET_ITEM(parts, p), &self->parts[p])) {
            return false;
        }
        end -= self->parts[p].size;
        self->parts[p].first = end;
    }
    return end >= 0 || does_not_fit();
}

static bool read_steps(Function *self, PyObject *steps) {
    Py_ssize_t height = 0;
    Py_ssize_t parts = 0;
    for (Py_ssize_t s = 0; s < self->step_count; s++) {
        int kind;
        Py_ssize_t count;
        if (!PyArg_Parse(PyTuple_GET_ITEM(steps, s), "(in)", &kind, &count)) {
            return false;
        }
        if (kind < STEP_PART || kind > STEP_TUPLE || count < 0 ||
            count > (kind == STEP_PART ? 0 : height)) {
            return does_not_fit();
        }
        self->steps[s] = (Step){(StepKind)kind, count};
        parts += kind == STEP_PART;
        height += 1 - count;
    }
    return (height == 1 && parts == self->part_count) || does_not_fit();
}

static bool read_keywords(Function *self, PyObject *names) {
    self->positions = PyDict_New();
    bool done = self->positions != NULL;
    for (Py_ssize_t i = 0; done && i < self->argument_count; i++) {
        PyObject *position = PyLong_FromSsize_t(i);
        done = position && !PyDict_SetItem(self->positions, PyTuple_GET_ITEM(names, i), position);
        Py_XDECREF(position);
    }
    return done;
}

bool function_read_layout(Function *self, PyObject *layout) {
    PyObject *names, *places, *groups, *parts, *steps;
    PyTypeObject *tuple = &PyTuple_Type;
    if (!PyArg_Parse(layout, "(O!O!O!O!O!)", tuple, &names, tuple, &places, tuple, &groups, tuple,
                     &parts, tuple, &steps)) {
        return false;
    }
    Py_INCREF(names);
    self->names = names;
    self->argument_count = PyTuple_GET_SIZE(names);
    self->group_count = PyTuple_GET_SIZE(groups);
    self->part_count = PyTuple_GET_SIZE(parts);
    self->step_count = PyTuple_GET_SIZE(steps);
    self->places = PyMem_New(Py_ssize_t, PyTuple_GET_SIZE(places));
    self->groups = PyMem_New(Group, self->group_count);
    self->parts = PyMem_New(Part, self->part_count);
    self->steps = PyMem_New(Step, self->step_count);
    if (!self->places || !self->groups || !self->parts || !self->steps) {
        PyErr_NoMemory();
        return false;
    }
    return read_keywords(self, names) && read_places(self, places) &&
           read_groups(self, groups, PyTuple_GET_SIZE(places)) && read_parts(self, parts) &&
           read_steps(self, steps);
}

void function_free_layout(Function *self) {
    Py_XDECREF(self->names);
    Py_XDECREF(self->positions);
    PyMem_Free(self->places);
    PyMem_Free(self->groups);
    PyMem_Free(self->parts);
    PyMem_Free(self->steps);
}
