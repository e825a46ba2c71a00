/* Planning a call of fewop_map: which columns need staging, which code runs, on how many threads.
 */
#include "api/map.h"

#include "runtime/pages.h"
#include "runtime/pool.h"
#include "runtime/real.h"
#include "runtime/scratch.h"

/* ---- Columns ---- */

static bool has_room_for_variant(const fewop_kernel *kernel) {
    enum { MOST_VARIANTS = 64 };
    size_t count = 0;
    for (const Routine *routine = kernel->routines[ROLE_PACKED]; routine; routine = routine->next) {
        count++;
    }
    return count < MOST_VARIANTS;
}

/* Each set of invariant inputs gets code of its own. Past a number of sets, their values are
 * repeated instead, like those of any strided column. */
static void find_invariants(Mapping *mapping, bool *is_invariant) {
    bool any = false;
    for (uint32_t i = 0; i < mapping->input_count; i++) {
        Column *column = &mapping->columns[i];
        is_invariant[i] = column->stride == 0;
        if (is_invariant[i]) {
            real_copy(&column->value, column->data, mapping->value_size);
            column->data = (char *)&column->value;
            any = true;
        }
    }
    if (any && (routine_find(mapping->kernel, ROLE_PACKED, is_invariant) ||
                has_room_for_variant(mapping->kernel))) {
        mapping->is_invariant = is_invariant;
    }
}

static int compare_addresses(const void *a, const void *b) {
    uintptr_t first = *(const uintptr_t *)a;
    uintptr_t second = *(const uintptr_t *)b;
    return (first > second) - (first < second);
}

/* The first of the sorted addresses that is above `bound`. */
static size_t first_above(const uintptr_t *addresses, size_t count, uintptr_t bound) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (addresses[middle] > bound) {
            count = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/* Stages each output that is an input's column: the guard may need the input again. False if an
 * output is an input shifted by some rows, which no order of evaluation would get right. */
static bool stage_outputs_in_place(Mapping *mapping, uintptr_t *starts) {
    enum { MOST_PAIRS_UNSORTED = 4096 };
    size_t count = 0;
    for (uint32_t i = 0; i < mapping->input_count; i++) {
        starts[count] = (uintptr_t)mapping->columns[i].data;
        count += mapping->columns[i].stride == (ptrdiff_t)mapping->value_size;
    }
    bool is_sorted = count * (mapping->column_count - mapping->input_count) > MOST_PAIRS_UNSORTED;
    if (is_sorted) {
        qsort(starts, count, sizeof *starts, compare_addresses);
    }
    size_t length = mapping->rows * mapping->value_size;
    for (uint32_t i = mapping->input_count; i < mapping->column_count; i++) {
        Column *output = &mapping->columns[i];
        uintptr_t start = (uintptr_t)output->data;
        if (output->stride != (ptrdiff_t)mapping->value_size) {
            continue;
        }
        size_t first =
            is_sorted && start >= length ? first_above(starts, count, start - length) : 0;
        size_t end = is_sorted ? first_above(starts, count, start + length - 1) : count;
        for (size_t k = first; k < end; k++) {
            if (starts[k] - start + length - 1 < 2 * length - 1) {
                if (starts[k] != start) {
                    return false;
                }
                output->is_staged = true;
            }
        }
    }
    return true;
}

/* Columns that lie whole pages apart, as large arrays tend to, compete for one set of the cache. */
static bool outputs_crowd_the_cache(const Mapping *mapping) {
    enum { SET_PERIOD = 4096, WAYS = 8 };
    const Column *last = &mapping->columns[mapping->column_count];
    uint32_t crowd = 0;
    for (uint32_t i = mapping->input_count; i < mapping->column_count; i++) {
        crowd += ((uintptr_t)mapping->columns[i].data - (uintptr_t)last[-1].data) % SET_PERIOD == 0;
    }
    return crowd > WAYS;
}

/* Fewer rows than a step are padded, so they are all staged. */
static void stage_strided_columns(Mapping *mapping) {
    bool is_short = mapping->rows < mapping->routine->rows_per_step;
    bool is_crowded = outputs_crowd_the_cache(mapping);
    size_t size = mapping->value_size;
    for (uint32_t i = 0; i < mapping->column_count; i++) {
        Column *column = &mapping->columns[i];
        bool is_plain = !(is_crowded && i >= mapping->input_count) &&
                        column->stride == (ptrdiff_t)size &&
                        !((uintptr_t)column->data & (size - 1));
        if (column->is_staged || ((is_short || !is_plain) && !mapping_is_invariant(mapping, i))) {
            column->is_staged = true;
            mapping->staged_count++;
        }
    }
}

/* ---- Code, blocks and threads ---- */

static size_t rows_to_next_line(const Mapping *mapping, uint32_t column) {
    return -(uintptr_t)mapping->columns[column].data % CACHE_LINE / mapping->value_size;
}

/* A vector that straddles two cache lines costs twice. Columns from one allocator tend to be off by
 * the same amount, which a vote finds. */
static void choose_aligned_row(Mapping *mapping) {
    enum { FEWEST_STEPS = 32 };
    if (mapping->staged_count || mapping->rows < FEWEST_STEPS * mapping->routine->rows_per_step) {
        return;
    }
    int64_t lead = 0;
    for (uint32_t i = 0; i < mapping->column_count; i++) {
        if (!mapping_is_invariant(mapping, i)) {
            size_t row = rows_to_next_line(mapping, i);
            mapping->aligned_row = lead ? mapping->aligned_row : row;
            lead += row == mapping->aligned_row ? 1 : -1;
        }
    }
}

/* Stores that bypass the cache spare memory a read of each output line. That pays once the arrays
 * cannot stay in the cache, for as many outputs as the processor can combine writes for. It
 * does not for a new array, whose pages arrive in the cache as the system clears them. */
static void choose_streaming(Mapping *mapping) {
    enum { FEWEST_BYTES = 32 << 20, MOST_OUTPUTS = 6 };
    uint32_t output_count = mapping->column_count - mapping->input_count;
    if (mapping->rows * mapping->value_size * mapping->column_count < FEWEST_BYTES ||
        !mapping->routine->entry || mapping->staged_count || output_count - 1 >= MOST_OUTPUTS) {
        return;
    }
    size_t row = rows_to_next_line(mapping, mapping->input_count);
    for (uint32_t i = mapping->input_count; i < mapping->column_count; i++) {
        char *middle = mapping->columns[i].data + mapping->rows / 2 * mapping->value_size;
        if (rows_to_next_line(mapping, i) != row || !page_is_resident(middle)) {
            return;
        }
    }
    mapping->aligned_row = row;
    mapping->streaming =
        routine_get(mapping->kernel, ROLE_PACKED_STREAMING, mapping->is_invariant, NULL);
}

/* A look at the flags costs some 25 nanoseconds, and a block that raises one is run again. */
static size_t choose_unstaged_rows(const Mapping *mapping) {
    enum { MOST_ROWS = 4096, FEWEST_ROWS = 64, MOST_WORK = 1 << 17 };
    const fewop_kernel *kernel = mapping->kernel;
    /* Work on invariant inputs is done once a block. */
    bool may_shorten = kernel->program.fallback && !mapping->is_invariant;
    size_t rows = MOST_ROWS;
    while (may_shorten && rows > FEWEST_ROWS && rows * kernel->row_cost > MOST_WORK) {
        rows /= 2;
    }
    return rows;
}

/* They should stay in the first-level cache. */
static size_t choose_staged_rows(const Mapping *mapping) {
    enum { MOST_STAGED = 512, FEWEST_STAGED = 32, STAGING_BYTES = 12 << 10 };
    size_t rows = MOST_STAGED;
    while (rows > FEWEST_STAGED &&
           rows * mapping->staged_count * mapping->value_size > STAGING_BYTES) {
        rows /= 2;
    }
    return rows;
}

/* A callback runs on another thread only if the host has asked for threads. */
static size_t allowed_threads(const fewop_kernel *kernel) {
    if (kernel->threads) {
        return kernel->threads;
    }
    return kernel->signature.functions.count ? 1 : pool_processors();
}

enum { SHARE_UNIT = 256 }; /* rows */

/* Each must have work for some 50 microseconds, to be worth waking. */
static unsigned choose_threads(const fewop_kernel *kernel, size_t rows) {
    enum { WORK_PER_THREAD = 1 << 20, COLUMN_COST = 2 };
    size_t columns = (size_t)kernel_inputs(kernel) + kernel_outputs(kernel);
    size_t work;
    if (__builtin_mul_overflow(rows, kernel->row_cost + COLUMN_COST * columns, &work)) {
        work = SIZE_MAX;
    }
    size_t worth = at_most(work / WORK_PER_THREAD, rows / SHARE_UNIT);
    return worth < 2 || kernel->has_effects ? 1 : (unsigned)at_most(worth, allowed_threads(kernel));
}

static size_t choose_share_rows(size_t rows, size_t threads) {
    enum { SHARES_PER_THREAD = 32 };
    return threads == 1 ? rows : whole_steps(rows / (threads * SHARES_PER_THREAD) + 1, SHARE_UNIT);
}

/* ---- Running ---- */

/* Impure calls must come in the order of the rows, and once each. */
static void map_row_by_row(const Mapping *mapping, char *values) {
    size_t size = mapping->value_size;
    const Column *columns = mapping->columns;
    for (ptrdiff_t row = 0; row < (ptrdiff_t)mapping->rows; row++) {
        for (uint32_t i = 0; i < mapping->input_count; i++) {
            real_copy(values + i * size, columns[i].data + row * columns[i].stride, size);
        }
        kernel_run_row(mapping->kernel, values, values + mapping->input_count * size);
        for (uint32_t i = mapping->input_count; i < mapping->column_count; i++) {
            real_copy(columns[i].data + row * columns[i].stride, values + i * size, size);
        }
    }
}

/* `spare` has room for a double and a bool per column. */
static fewop_status plan_and_run(Mapping *mapping, char *spare) {
    const fewop_kernel *kernel = mapping->kernel;
    for (uint32_t i = 0; i < mapping->column_count; i++) {
        const Column *column = &mapping->columns[i];
        if (!column->data || (i >= mapping->input_count && !column->stride && mapping->rows > 1)) {
            return FEWOP_BAD_ARGUMENT;
        }
    }
    find_invariants(mapping, (bool *)(spare + mapping->column_count * sizeof(double)));
    if (!stage_outputs_in_place(mapping, (uintptr_t *)spare)) {
        return FEWOP_BAD_ARGUMENT;
    }
    if (kernel->has_effects) {
        map_row_by_row(mapping, spare);
        return FEWOP_OK;
    }
    fewop_error error;
    mapping->routine = routine_get(kernel, ROLE_PACKED, mapping->is_invariant, &error);
    if (!mapping->routine) {
        return error.status;
    }
    stage_strided_columns(mapping);
    choose_aligned_row(mapping);
    choose_streaming(mapping);
    size_t rows =
        mapping->staged_count ? choose_staged_rows(mapping) : choose_unstaged_rows(mapping);
    mapping->block_rows = at_least(rows, mapping->routine->rows_per_step);
    unsigned threads = choose_threads(kernel, mapping->rows);
    mapping->share_rows = choose_share_rows(mapping->rows, threads);
    pool_run(map_blocks, mapping, threads - 1);
    return mapping->has_failed ? FEWOP_OUT_OF_MEMORY : FEWOP_OK;
}

/* `given` is an array of fewop_column, or of pointers. */
static void read_columns(Column *columns, uint32_t count, const void *given, bool is_strided,
                         size_t value_size) {
    for (uint32_t i = 0; i < count; i++) {
        if (is_strided) {
            columns[i].data = ((const fewop_column *)given)[i].data;
            columns[i].stride = ((const fewop_column *)given)[i].stride;
        } else {
            memcpy(&columns[i].data, (const char *)given + i * sizeof(void *), sizeof(void *));
            columns[i].stride = (ptrdiff_t)value_size;
        }
        columns[i].is_staged = false;
    }
}

static fewop_status map(const fewop_kernel *kernel, size_t rows, const void *in, const void *out,
                        bool is_strided) {
    uint32_t input_count = kernel_inputs(kernel);
    uint32_t count = input_count + kernel_outputs(kernel);
    size_t size = real_size(kernel->program.type);
    if (!rows) {
        return FEWOP_OK;
    }
    if ((input_count && !in) || (count > input_count && !out) || rows > PTRDIFF_MAX / size) {
        return FEWOP_BAD_ARGUMENT;
    }
    Scratch scratch;
    Column *columns =
        (Column *)scratch_open(&scratch, count * (sizeof(Column) + sizeof(double) + sizeof(bool)));
    fewop_status status = FEWOP_OUT_OF_MEMORY;
    if (columns) {
        read_columns(columns, input_count, in, is_strided, size);
        read_columns(columns + input_count, count - input_count, out, is_strided, size);
        Mapping mapping = {.kernel = kernel,
                           .rows = rows,
                           .value_size = size,
                           .input_count = input_count,
                           .column_count = count,
                           .columns = columns};
        status = plan_and_run(&mapping, (char *)(columns + count));
    }
    scratch_close(&scratch);
    return status;
}

fewop_status fewop_map(const fewop_kernel *kernel, size_t rows, const double *const *in,
                       double *const *out) {
    bool fits = kernel && kernel->program.type == FEWOP_TYPE_F64;
    return fits ? map(kernel, rows, in, out, false) : FEWOP_BAD_ARGUMENT;
}

fewop_status fewop_map_f32(const fewop_kernel *kernel, size_t rows, const float *const *in,
                           float *const *out) {
    bool fits = kernel && kernel->program.type == FEWOP_TYPE_F32;
    return fits ? map(kernel, rows, in, out, false) : FEWOP_BAD_ARGUMENT;
}

fewop_status fewop_map_strided(const fewop_kernel *kernel, size_t rows, const fewop_column *in,
                               const fewop_column *out) {
    return kernel ? map(kernel, rows, in, out, true) : FEWOP_BAD_ARGUMENT;
}

void fewop_share_work(const fewop_kernel *kernel, size_t rows, void (*work)(void *context),
                      void *context) {
    if (work) {
        pool_run(work, context, kernel ? choose_threads(kernel, rows) - 1 : 0);
    }
}
