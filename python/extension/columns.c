/* Running a kernel over columns of any shape and type, as few long calls of fewop_map_strided.
 * Columns of another type than the kernel's are converted a block at a time, in the cache. */
#include "core.h"

#include <math.h>
#include <stdatomic.h>

enum {
    SHORT_AXIS = 128,      /* below this, the calls cost more than striding along a longer axis */
    BLOCK_BYTES = 1 << 16, /* for a block's converted columns together */
    FEWEST_BLOCK_ROWS = 64,
    LONGEST_BLOCK = 1 << 15, /* rows, so that a few long lines keep many threads busy */
    MOST_BATCHES = 256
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

/* ---- Blocks ---- */

/* A line runs along the inner axis, and is cut into blocks. Threads take blocks in batches. */
typedef struct Plan {
    const Function *self;
    const Columns *columns;
    int inner;
    const npy_intp *strides; /* along it */
    npy_intp real_size;
    npy_intp converted; /* how many columns are */
    npy_intp block_rows;
    npy_intp room_rows; /* per converted column */
    npy_intp blocks_per_line;
    npy_intp block_count;
    npy_intp batch;
    _Atomic npy_intp next_block;
    _Atomic fewop_status status;
} Plan;

/* A thread's own memory. */
typedef struct Room {
    fewop_column *own;    /* where the block lies in each column */
    fewop_column *passed; /* what the library sees */
    char *converted;
} Room;

static bool is_converted(const Plan *plan, Py_ssize_t column) {
    return plan->columns->types[column] != function_real_type(plan->self);
}

/* Fills `own`, and returns the block's rows. */
static npy_intp locate_block(const Plan *plan, npy_intp block, fewop_column *own) {
    const Columns *columns = plan->columns;
    npy_intp first = block % plan->blocks_per_line * plan->block_rows;
    for (Py_ssize_t c = 0; c < columns->count; c++) {
        own[c] = (fewop_column){columns->data[c] + first * plan->strides[c], plan->strides[c]};
    }
    npy_intp line = block / plan->blocks_per_line;
    for (int axis = columns->ndim; line && axis-- > 0;) {
        if (axis != plan->inner) {
            npy_intp index = line % columns->shape[axis];
            line /= columns->shape[axis];
            for (Py_ssize_t c = 0; c < columns->count; c++) {
                own[c].data = (char *)own[c].data + index * strides_along(columns, axis)[c];
            }
        }
    }
    return Py_MIN(plan->block_rows, columns->shape[plan->inner] - first);
}

static fewop_status run_block(const Plan *plan, npy_intp block, Room room) {
    const Columns *columns = plan->columns;
    const fewop_kernel *kernel = plan->self->kernel;
    Py_ssize_t input_count = plan->self->input_count;
    fewop_type type = fewop_kernel_type(kernel);
    npy_intp size = plan->real_size;
    npy_intp rows = locate_block(plan, block, room.own);
    char *next = room.converted;
    Py_ssize_t count = columns->count;
    for (Py_ssize_t c = 0; c < count; c++) {
        fewop_column own = room.passed[c] = room.own[c];
        if (!is_converted(plan, c)) {
            continue;
        }
        if (c < input_count) {
            Conversion *read = CONVERTERS[columns->types[c]].read[type];
            read(next, size, own.data, own.stride, own.stride ? rows : 1);
        }
        room.passed[c] = (fewop_column){next, own.stride || c >= input_count ? size : 0};
        next += plan->room_rows * size;
    }
    fewop_status status =
        fewop_map_strided(kernel, (size_t)rows, room.passed, room.passed + input_count);
    for (Py_ssize_t c = 0; status == FEWOP_OK && c < count; c++) {
        if (c >= input_count && is_converted(plan, c)) {
            Conversion *write = CONVERTERS[columns->types[c]].write[type];
            write(room.own[c].data, room.own[c].stride, room.passed[c].data, size, rows);
        }
    }
    return status;
}

static void run_blocks(void *context) {
    Plan *plan = context;
    npy_intp count = plan->columns->count;
    fewop_column *memory = malloc((size_t)(2 * count) * sizeof *memory +
                                  (size_t)(plan->converted * plan->room_rows * plan->real_size));
    fewop_status status = memory ? FEWOP_OK : FEWOP_OUT_OF_MEMORY;
    while (status == FEWOP_OK && plan->next_block < plan->block_count) {
        Room room = {memory, memory + count, (char *)(memory + 2 * count)};
        npy_intp block = atomic_fetch_add(&plan->next_block, plan->batch);
        npy_intp end = Py_MIN(block + plan->batch, plan->block_count);
        for (; status == FEWOP_OK && block < end; block++) {
            status = run_block(plan, block, room);
        }
    }
    if (status != FEWOP_OK) {
        plan->status = status;
    }
    free(memory);
}

static void plan_blocks(Plan *plan, npy_intp all_rows) {
    npy_intp rows = plan->columns->shape[plan->inner];
    bool converts_rows = false; /* rather than one value a line */
    for (Py_ssize_t c = 0; c < plan->columns->count; c++) {
        plan->converted += is_converted(plan, c);
        converts_rows |=
            is_converted(plan, c) && (c >= plan->self->input_count || plan->strides[c]);
    }
    npy_intp most = all_rows == rows ? rows : LONGEST_BLOCK;
    if (converts_rows) {
        npy_intp fitting = BLOCK_BYTES / plan->converted / plan->real_size;
        most = (fitting / FEWEST_BLOCK_ROWS + 1) * FEWEST_BLOCK_ROWS;
    }
    plan->block_rows = Py_MIN(most, rows);
    plan->room_rows = converts_rows ? plan->block_rows : 1;
    plan->blocks_per_line = (rows - 1) / plan->block_rows + 1;
    plan->block_count = all_rows / rows * plan->blocks_per_line;
    plan->batch = plan->block_count / MOST_BATCHES + 1;
}

fewop_status columns_run(const Function *self, Columns *columns) {
    merge_axes(columns);
    int inner = choose_inner_axis(columns);
    Plan plan = {.self = self,
                 .columns = columns,
                 .inner = inner,
                 .strides = strides_along(columns, inner),
                 .real_size = self->function_f32 ? sizeof(float) : sizeof(double)};
    npy_intp all_rows = PyArray_MultiplyList(columns->shape, columns->ndim);
    plan_blocks(&plan, all_rows);
    if (plan.block_count == 1) { /* the library shares out a lone map by itself */
        run_blocks(&plan);
    } else {
        fewop_share_work(self->kernel, (size_t)all_rows, run_blocks, &plan);
    }
    return plan.status;
}
