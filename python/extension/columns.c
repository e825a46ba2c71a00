/* Running a kernel over columns of any shape and type, as few long calls of fewop_map_strided.
 * Columns of another type than the kernel's are converted a block at a time, in the cache. */
#include "core.h"

#include <math.h>

enum {
    SHORT_AXIS = 128,      /* below this, the calls cost more than striding along a longer axis */
    BLOCK_BYTES = 1 << 17, /* for the converted columns together */
    HEAVY_WORK = 400,      /* from here, threads gain more than the cache does */
    HEAVY_BLOCK_BYTES = 1 << 23,
    FEWEST_BLOCK_ROWS = 64
};

/* ---- Conversions ---- */

typedef void Conversion(char *to, npy_intp to_stride, const char *from, npy_intp from_stride,
                        npy_intp count);

#define SAME(value) (value)
#define TRUTH(value) ((value) != 0)
/* C leaves a conversion out of range undefined. */
#define IN_32_BITS(value) (fabs((double)(value)) < 0x1p31 ? (value) : -0x1p31)
#define IN_64_BITS(value) (fabs((double)(value)) < 0x1p63 ? (value) : -0x1p63)

#if defined(__x86_64__) && defined(__GLIBC__)
#define FOR_EACH_PROCESSOR __attribute__((target_clones("default", "avx2")))
#else
#define FOR_EACH_PROCESSOR
#endif

/* The dense loop is apart so that the compiler vectorizes it. */
#define CONVERSION(name, To, From, ADJUST)                                                         \
    FOR_EACH_PROCESSOR static void name(char *restrict to, npy_intp to_stride,                     \
                                        const char *restrict from, npy_intp from_stride,           \
                                        npy_intp count) {                                          \
        if (to_stride == sizeof(To) && from_stride == sizeof(From)) {                              \
            for (npy_intp i = 0; i < count; i++) {                                                 \
                ((To *)to)[i] = (To)ADJUST(((const From *)from)[i]);                               \
            }                                                                                      \
            return;                                                                                \
        }                                                                                          \
        for (npy_intp i = 0; i < count; i++, to += to_stride, from += from_stride) {               \
            *(To *)to = (To)ADJUST(*(const From *)from);                                           \
        }                                                                                          \
    }

/* X(name, NumPy's type number, C type, what a real goes through to become one) */
#define COLUMN_TYPES(X)                                                                            \
    X(float64, NPY_DOUBLE, double, SAME)                                                           \
    X(float32, NPY_FLOAT, float, SAME)                                                             \
    X(int64, NPY_INT64, npy_int64, IN_64_BITS)                                                     \
    X(int32, NPY_INT32, npy_int32, IN_32_BITS)                                                     \
    X(truth, NPY_BOOL, npy_bool, TRUTH)

#define CONVERSIONS(name, number, Type, ADJUST)                                                    \
    CONVERSION(name##_to_double, double, Type, SAME)                                               \
    CONVERSION(name##_to_float, float, Type, SAME)                                                 \
    CONVERSION(name##_from_double, Type, double, ADJUST)                                           \
    CONVERSION(name##_from_float, Type, float, ADJUST)
COLUMN_TYPES(CONVERSIONS)

typedef struct Converter {
    Conversion *read[2]; /* by the kernel's fewop_type */
    Conversion *write[2];
} Converter;

#define CONVERTER(name, number, ...)                                                               \
    [number] = {{name##_to_double, name##_to_float}, {name##_from_double, name##_from_float}},
static const Converter CONVERTERS[] = {COLUMN_TYPES(CONVERTER)};

bool columns_take_type(int type) {
    return type >= 0 && (size_t)type < sizeof CONVERTERS / sizeof *CONVERTERS &&
           CONVERTERS[type].read[0];
}

/* ---- Axes ---- */

static npy_intp *strides_along(const Columns *columns, int axis) {
    return columns->strides + axis * columns->count;
}

static bool continues_into(const Columns *columns, int outer, int inner) {
    for (Py_ssize_t c = 0; c < columns->count; c++) {
        if (strides_along(columns, outer)[c] !=
            strides_along(columns, inner)[c] * columns->shape[inner]) {
            return false;
        }
    }
    return true;
}

/* Drops axes of length 1, and joins those that every column steps through evenly. */
static void merge_axes(Columns *columns) {
    int kept = 0;
    for (int axis = 0; axis < columns->ndim; axis++) {
        npy_intp length = columns->shape[axis];
        if (length == 1) {
            continue;
        }
        if (kept && continues_into(columns, kept - 1, axis)) {
            length *= columns->shape[--kept];
        }
        memmove(strides_along(columns, kept), strides_along(columns, axis),
                (size_t)columns->count * sizeof(npy_intp));
        columns->shape[kept++] = length;
    }
    if (!kept) {
        columns->shape[kept++] = 1;
    }
    columns->ndim = kept;
}

static int choose_inner_axis(const Columns *columns) {
    int inner = columns->ndim - 1;
    for (int axis = inner; axis-- > 0 && columns->shape[inner] < SHORT_AXIS;) {
        inner = columns->shape[axis] > 2 * columns->shape[inner] ? axis : inner;
    }
    return inner;
}

/* Moves the columns to their next line along `inner`. False after the last. */
static bool next_line(Columns *columns, int inner, npy_intp *index) {
    for (int axis = columns->ndim; axis-- > 0;) {
        if (axis == inner) {
            continue;
        }
        bool wraps = ++index[axis] == columns->shape[axis];
        npy_intp steps = wraps ? 1 - columns->shape[axis] : 1;
        for (Py_ssize_t c = 0; c < columns->count; c++) {
            columns->data[c] += steps * strides_along(columns, axis)[c];
        }
        if (!wraps) {
            return true;
        }
        index[axis] = 0;
    }
    return false;
}

/* ---- Lines ---- */

typedef struct Line {
    const Function *self;
    const Columns *columns;
    const npy_intp *strides;
    npy_intp rows;
    npy_intp block_rows;
    npy_intp real_size;
    fewop_column *passed; /* what the library sees */
    char *blocks;         /* one for each converted column */
} Line;

static bool is_converted(const Line *line, Py_ssize_t column) {
    return line->columns->types[column] != function_real_type(line->self);
}

static fewop_status run_block(const Line *line, npy_intp first, npy_intp rows) {
    const Columns *columns = line->columns;
    Py_ssize_t input_count = line->self->input_count;
    fewop_type type = fewop_kernel_type(line->self->kernel);
    char *block = line->blocks;
    for (Py_ssize_t c = 0; c < columns->count; c++) {
        npy_intp stride = line->strides[c];
        char *data = columns->data[c] + first * stride;
        if (!is_converted(line, c)) {
            line->passed[c] = (fewop_column){data, stride};
            continue;
        }
        if (c < input_count) {
            CONVERTERS[columns->types[c]].read[type](block, line->real_size, data, stride,
                                                     stride ? rows : 1);
        }
        line->passed[c] = (fewop_column){block, stride || c >= input_count ? line->real_size : 0};
        block += line->passed[c].stride ? line->block_rows * line->real_size : line->real_size;
    }
    fewop_status status = fewop_map_strided(line->self->kernel, (size_t)rows, line->passed,
                                            line->passed + input_count);
    for (Py_ssize_t c = input_count; status == FEWOP_OK && c < columns->count; c++) {
        if (is_converted(line, c)) {
            CONVERTERS[columns->types[c]].write[type](columns->data[c] + first * line->strides[c],
                                                      line->strides[c], line->passed[c].data,
                                                      line->real_size, rows);
        }
    }
    return status;
}

static fewop_status run_line(const Line *line) {
    fewop_status status = FEWOP_OK;
    for (npy_intp first = 0; status == FEWOP_OK && first < line->rows; first += line->block_rows) {
        status = run_block(line, first, Py_MIN(line->block_rows, line->rows - first));
    }
    return status;
}

/* Sets line->block_rows, and returns the room that the blocks take. */
static size_t plan_blocks(Line *line) {
    npy_intp converted = 0;
    bool are_all_single = true;
    for (Py_ssize_t c = 0; c < line->columns->count; c++) {
        converted += is_converted(line, c);
        are_all_single &=
            !is_converted(line, c) || (c < line->self->input_count && !line->strides[c]);
    }
    line->block_rows = line->rows;
    if (!are_all_single) {
        npy_intp bytes = line->self->work < HEAVY_WORK ? BLOCK_BYTES : HEAVY_BLOCK_BYTES;
        npy_intp rows =
            (bytes / converted / line->real_size / FEWEST_BLOCK_ROWS + 1) * FEWEST_BLOCK_ROWS;
        line->block_rows = Py_MIN(rows, line->rows);
    }
    return (size_t)(converted * (are_all_single ? 1 : line->block_rows) * line->real_size);
}

fewop_status columns_run(const Function *self, Columns *columns) {
    merge_axes(columns);
    int inner = choose_inner_axis(columns);
    Line line = {.self = self,
                 .columns = columns,
                 .strides = strides_along(columns, inner),
                 .rows = columns->shape[inner],
                 .real_size = self->function_f32 ? sizeof(float) : sizeof(double)};
    size_t passed_bytes = (size_t)columns->count * sizeof(fewop_column);
    char *room = PyMem_RawMalloc(passed_bytes + plan_blocks(&line));
    if (!room) {
        return FEWOP_OUT_OF_MEMORY;
    }
    line.passed = (fewop_column *)room;
    line.blocks = room + passed_bytes;
    npy_intp index[NPY_MAXDIMS] = {0};
    fewop_status status;
    do {
        status = run_line(&line);
    } while (status == FEWOP_OK && next_line(columns, inner, index));
    PyMem_RawFree(room);
    return status;
}
