/* A call with arrays: NumPy's rules for types, broadcasting, memory order and `out`.
 *
 * NumPy's own iterator does all this for at most 64 operands before version 2.3, and a Jacobian
 * has more. */
#include "core.h"

typedef struct Map {
    const Function *self;
    const Inputs *inputs;
    PyArrayObject **arrays;  /* per input, or NULL for a number */
    PyArrayObject **given;   /* per part, from `out`, or NULL */
    PyArrayObject **written; /* per part, then for the outputs that are not returned */
    PyArray_Descr *common;   /* the type that the inputs promote to, or NULL if all are Python's */
    int ndim;
    npy_intp shape[NPY_MAXDIMS];
    int order[NPY_MAXDIMS]; /* the axes, outermost in memory first */
} Map;

/* ---- Inputs ---- */

static bool promote(Map *map, PyArray_Descr *type) {
    if (map->common != type) {
        Py_XSETREF(map->common, map->common ? PyArray_PromoteTypes(map->common, type)
                                            : (PyArray_Descr *)Py_NewRef(type));
    }
    return map->common != NULL;
}

static bool refuse_shapes(const char *format, const Map *map, int ndim, const npy_intp *shape) {
    PyObject *own = PyArray_IntTupleFromIntp(ndim, shape);
    PyObject *others = PyArray_IntTupleFromIntp(map->ndim, map->shape);
    if (own && others) {
        PyErr_Format(PyExc_ValueError, format, own, others);
    }
    Py_XDECREF(own);
    Py_XDECREF(others);
    return false;
}

static bool broadcast(Map *map, int ndim, const npy_intp *shape) {
    for (int back = 1; back <= ndim && back <= map->ndim; back++) {
        npy_intp own = shape[ndim - back];
        npy_intp known = map->shape[map->ndim - back];
        if (own != known && own != 1 && known != 1) {
            return refuse_shapes("shape %R cannot be broadcast together with %R", map, ndim, shape);
        }
    }
    for (; map->ndim < ndim; map->ndim++) {
        memmove(map->shape + 1, map->shape, (size_t)map->ndim * sizeof *map->shape);
        map->shape[0] = 1;
    }
    for (int back = 1; back <= ndim; back++) {
        if (shape[ndim - back] != 1) {
            map->shape[map->ndim - back] = shape[ndim - back];
        }
    }
    return true;
}

/* A mask or a unit would be dropped without a word. */
static bool means_more_than_its_numbers(PyObject *object) {
    return PyArray_Check(object) && !PyArray_CheckExact(object) &&
           (PyObject_HasAttrString(object, "mask") || PyObject_HasAttrString(object, "unit"));
}

static bool is_usable_in_place(PyArrayObject *array) {
    return columns_take_type(PyArray_TYPE(array)) && PyArray_ISBEHAVED_RO(array);
}

static bool read_input(Map *map, Py_ssize_t index) {
    PyObject *object = map->inputs->objects[index];
    const char *name = fewop_input_name(map->self->kernel, (size_t)index);
    if (means_more_than_its_numbers(object)) {
        PyErr_Format(PyExc_TypeError, "'%s' is a %s, whose mask or unit would be lost", name,
                     Py_TYPE(object)->tp_name);
        return false;
    }
    PyArrayObject *array = (PyArrayObject *)(PyArray_CheckExact(object)
                                                 ? Py_NewRef(object)
                                                 : PyArray_FromAny(object, NULL, 0, 0, 0, NULL));
    map->arrays[index] = array;
    if (!array) {
        return false;
    }
    int type = PyArray_TYPE(array);
    if (type == NPY_OBJECT && PyArray_NDIM(array) == 0) { /* a Fraction, or a number of SymPy's */
        Py_CLEAR(map->arrays[index]);
        map->inputs->values[index] = PyFloat_AsDouble(object);
        return !PyErr_Occurred();
    }
    if (type != NPY_OBJECT && !PyArray_CanCastSafely(type, NPY_DOUBLE)) {
        PyErr_Format(PyExc_TypeError, "'%s' is of type %S, which float64 cannot hold", name,
                     (PyObject *)PyArray_DESCR(array));
        return false;
    }
    if (!promote(map, PyArray_DESCR(array)) ||
        !broadcast(map, PyArray_NDIM(array), PyArray_DIMS(array))) {
        return false;
    }
    if (!is_usable_in_place(array)) {
        Py_SETREF(map->arrays[index],
                  (PyArrayObject *)PyArray_FROM_OTF((PyObject *)array, NPY_DOUBLE,
                                                    NPY_ARRAY_ALIGNED | NPY_ARRAY_FORCECAST));
    }
    return map->arrays[index] != NULL;
}

static int type_of_part(const Map *map, const Part *part) {
    if (part->type != FOLLOWS_INPUTS) {
        return part->type;
    }
    bool is_narrow = map->common && !map->inputs->has_float64 &&
                     (map->common->type_num == NPY_FLOAT || map->common->type_num == NPY_HALF);
    return is_narrow ? NPY_FLOAT : NPY_DOUBLE;
}

/* ---- Outputs ---- */

static bool read_given(Map *map, Py_ssize_t index, PyObject *object) {
    const Part *part = &map->self->parts[index];
    if (object == Py_None) {
        return true;
    }
    if (!PyArray_Check(object) || means_more_than_its_numbers(object)) {
        PyErr_Format(PyExc_TypeError, "out must be a plain array, not a %s",
                     Py_TYPE(object)->tp_name);
        return false;
    }
    PyArrayObject *array = (PyArrayObject *)Py_NewRef(object);
    map->given[index] = array;
    PyArray_Descr *type = PyArray_DescrFromType(type_of_part(map, part));
    bool can_cast = PyArray_CanCastTypeTo(type, PyArray_DESCR(array), NPY_SAME_KIND_CASTING);
    if (!can_cast) {
        PyErr_Format(PyExc_TypeError, "out is of type %S, which cannot hold a result of type %S",
                     (PyObject *)PyArray_DESCR(array), (PyObject *)type);
    }
    Py_DECREF(type);
    int ndim = PyArray_NDIM(array) - part->ndim;
    return can_cast && PyArray_FailUnlessWriteable(array, "out") == 0 &&
           (ndim <= 0 || broadcast(map, ndim, PyArray_DIMS(array) + part->ndim));
}

static bool read_out(Map *map, PyObject *out) {
    Py_ssize_t count = map->self->part_count;
    bool is_sequence = PyTuple_Check(out) || PyList_Check(out);
    if (count == 1 && !is_sequence) {
        return read_given(map, 0, out);
    }
    if (!is_sequence || PySequence_Fast_GET_SIZE(out) != count) {
        PyErr_Format(PyExc_TypeError, "out must be a tuple with an array for each of %zd results",
                     count);
        return false;
    }
    PyObject *items = PySequence_Tuple(out);
    bool done = items != NULL;
    for (Py_ssize_t p = 0; done && p < count; p++) {
        done = read_given(map, p, PyTuple_GET_ITEM(items, p));
    }
    Py_XDECREF(items);
    return done;
}

static bool has_whole_shape(const Map *map, PyArrayObject *array, int skipped) {
    return PyArray_NDIM(array) == skipped + map->ndim &&
           PyArray_CompareLists(PyArray_DIMS(array) + skipped, map->shape, map->ndim);
}

/* The memory order of the first input that is not broadcast, or else C's. */
static void choose_order(Map *map) {
    const npy_intp *strides = NULL;
    for (Py_ssize_t i = 0; !strides && map->ndim > 1 && i < map->self->input_count; i++) {
        if (map->arrays[i] && has_whole_shape(map, map->arrays[i], 0)) {
            strides = PyArray_STRIDES(map->arrays[i]);
        }
    }
    for (int axis = 0; axis < map->ndim; axis++) {
        int place = axis;
        for (; strides && place > 0 && strides[map->order[place - 1]] != 0 &&
               labs(strides[map->order[place - 1]]) < labs(strides[axis]);
             place--) {
            map->order[place] = map->order[place - 1];
        }
        map->order[place] = axis;
    }
}

/* The part's own axes come first, so that each output is one dense column. */
static PyArrayObject *new_array(const Map *map, const Part *part, int type) {
    npy_intp shape[MOST_RESULT_AXES + NPY_MAXDIMS];
    npy_intp strides[MOST_RESULT_AXES + NPY_MAXDIMS];
    PyArray_Descr *description = PyArray_DescrFromType(type);
    size_t stride = (size_t)PyDataType_ELSIZE(description);
    for (int place = part->ndim + map->ndim; place-- > 0;) {
        int axis = place < part->ndim ? place : part->ndim + map->order[place - part->ndim];
        shape[axis] = place < part->ndim ? part->shape[axis] : map->shape[axis - part->ndim];
        strides[axis] = (npy_intp)stride;
        stride *= (size_t)shape[axis];
    }
    return (PyArrayObject *)PyArray_NewFromDescr(&PyArray_Type, description, part->ndim + map->ndim,
                                                 shape, strides, NULL, 0, NULL);
}

typedef struct Span {
    const char *start;
    const char *end;
} Span;

static Span span_of(PyArrayObject *array) {
    Span span = {PyArray_BYTES(array), PyArray_BYTES(array) + PyArray_ITEMSIZE(array)};
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        npy_intp reach = (PyArray_DIM(array, axis) - 1) * PyArray_STRIDE(array, axis);
        *(reach < 0 ? &span.start : &span.end) += reach;
    }
    return span;
}

/* Writing over an input is harmless only where each row replaces just its own value. */
static bool overlaps_an_input(const Map *map, PyArrayObject *out) {
    Span written = span_of(out);
    for (Py_ssize_t i = 0; i < map->self->input_count; i++) {
        PyArrayObject *in = map->arrays[i];
        Span read = in ? span_of(in) : (Span){0};
        if (!in || read.end <= written.start || written.end <= read.start) {
            continue;
        }
        if (PyArray_DATA(in) != PyArray_DATA(out) || PyArray_TYPE(in) != PyArray_TYPE(out) ||
            !PyArray_SAMESHAPE(in, out) || !has_whole_shape(map, out, 0) ||
            !PyArray_CompareLists(PyArray_STRIDES(in), PyArray_STRIDES(out), PyArray_NDIM(in))) {
            return true;
        }
    }
    return false;
}

static bool prepare_part(Map *map, Py_ssize_t index) {
    const Part *part = &map->self->parts[index];
    PyArrayObject *given = map->given[index];
    if (given && !(has_whole_shape(map, given, part->ndim) &&
                   PyArray_CompareLists(PyArray_DIMS(given), part->shape, part->ndim))) {
        return refuse_shapes(part->ndim ? "out has shape %R, not the result's own followed by %R"
                                        : "out has shape %R, but the result has %R",
                             map, PyArray_NDIM(given), PyArray_DIMS(given));
    }
    bool is_direct = given && is_usable_in_place(given) && !overlaps_an_input(map, given);
    map->written[index] = is_direct ? (PyArrayObject *)Py_NewRef(given)
                                    : new_array(map, part, type_of_part(map, part));
    return map->written[index] != NULL;
}

/* ---- Columns ---- */

/* The array's axes from `skipped` on are broadcast to the whole shape. */
static void set_column(const Map *map, Columns *columns, Py_ssize_t column, PyArrayObject *array,
                       int skipped) {
    columns->data[column] = PyArray_BYTES(array);
    columns->types[column] = PyArray_TYPE(array);
    for (int place = 0; place < map->ndim; place++) {
        int axis = map->order[place] + PyArray_NDIM(array) - map->ndim;
        if (axis >= skipped && PyArray_DIM(array, axis) != 1) {
            columns->strides[place * columns->count + column] = PyArray_STRIDE(array, axis);
        }
    }
}

static void set_part_columns(const Map *map, Columns *columns, const Part *part,
                             PyArrayObject *array) {
    for (Py_ssize_t i = 0; i < part->size; i++) {
        Py_ssize_t column = map->self->input_count + part->first + i;
        set_column(map, columns, column, array, part->ndim);
        Py_ssize_t rest = i;
        for (int axis = part->ndim; axis-- > 0; rest /= part->shape[axis]) {
            columns->data[column] += rest % part->shape[axis] * PyArray_STRIDE(array, axis);
        }
    }
}

static bool set_columns(Map *map, Columns *columns) {
    const Function *self = map->self;
    for (int place = 0; place < map->ndim; place++) {
        columns->shape[place] = map->shape[map->order[place]];
    }
    for (Py_ssize_t i = 0; i < self->input_count; i++) {
        if (map->arrays[i]) {
            set_column(map, columns, i, map->arrays[i], 0);
        } else {
            columns->data[i] = (char *)&map->inputs->values[i];
            columns->types[i] = NPY_DOUBLE;
        }
    }
    for (Py_ssize_t p = 0; p < self->part_count; p++) {
        set_part_columns(map, columns, &self->parts[p], map->written[p]);
    }
    Py_ssize_t dropped = self->part_count ? self->parts[0].first : self->output_count;
    if (dropped) {
        Part part = {.size = dropped, .ndim = 1, .shape = {dropped}};
        map->written[self->part_count] = new_array(map, &part, function_real_type(self));
        if (!map->written[self->part_count]) {
            return false;
        }
        set_part_columns(map, columns, &part, map->written[self->part_count]);
    }
    return true;
}

static bool run(Map *map) {
    const Function *self = map->self;
    size_t count = (size_t)(self->input_count + self->output_count);
    Columns columns = {.count = (Py_ssize_t)count,
                       .ndim = map->ndim,
                       .data = PyMem_Calloc(count, sizeof(char *)),
                       .types = PyMem_Calloc(count, sizeof(int)),
                       .strides = PyMem_Calloc(count * (map->ndim + 1), sizeof(npy_intp))};
    bool done = (columns.data && columns.types && columns.strides) || PyErr_NoMemory();
    done = done && set_columns(map, &columns);
    npy_intp rows = PyArray_MultiplyList(map->shape, map->ndim);
    if (done && rows) {
        bool unlocks = (double)rows * (self->work + (double)count) >= WORK_WORTH_UNLOCKING;
        PyThreadState *thread = unlocks ? PyEval_SaveThread() : NULL;
        fewop_status status = columns_run(self, &columns);
        if (thread) {
            PyEval_RestoreThread(thread);
        }
        done = status == FEWOP_OK;
        if (status == FEWOP_OUT_OF_MEMORY) {
            PyErr_NoMemory();
        } else if (!done) {
            PyErr_SetString(PyExc_ValueError, "the elements of out overlap one another");
        }
    }
    PyMem_Free(columns.data);
    PyMem_Free(columns.types);
    PyMem_Free(columns.strides);
    return done;
}

static PyObject *finish_part(const Map *map, Py_ssize_t index) {
    PyArrayObject *given = map->given[index];
    PyArrayObject *written = map->written[index];
    if (!given) {
        return PyArray_Return((PyArrayObject *)Py_NewRef(written));
    }
    return given == written || PyArray_CopyInto(given, written) == 0 ? Py_NewRef(given) : NULL;
}

static bool map_arrays(Map *map, PyObject *out, PyObject **parts) {
    const Function *self = map->self;
    for (Py_ssize_t i = 0; i < self->input_count; i++) {
        if (map->inputs->objects[i] && !read_input(map, i)) {
            return false;
        }
    }
    if (out && !read_out(map, out)) {
        return false;
    }
    choose_order(map);
    for (Py_ssize_t p = 0; p < self->part_count; p++) {
        if (!prepare_part(map, p)) {
            return false;
        }
    }
    bool done = run(map);
    for (Py_ssize_t p = 0; done && p < self->part_count; p++) {
        parts[p] = finish_part(map, p);
        done = parts[p] != NULL;
    }
    return done;
}

bool function_map(const Function *self, const Inputs *inputs, PyObject *out, PyObject **parts) {
    size_t count = (size_t)(self->input_count + 2 * self->part_count + 1);
    PyArrayObject **arrays = PyMem_Calloc(count, sizeof *arrays);
    if (!arrays) {
        return PyErr_NoMemory();
    }
    Map map = {.self = self,
               .inputs = inputs,
               .arrays = arrays,
               .given = arrays + self->input_count,
               .written = arrays + self->input_count + self->part_count};
    bool done = map_arrays(&map, out, parts);
    for (size_t i = 0; i < count; i++) {
        Py_XDECREF(arrays[i]);
    }
    Py_XDECREF(map.common);
    PyMem_Free(arrays);
    return done;
}
