/* Finding the rows of a block that must be evaluated as written.
 *
 * The flags tell that some row overflowed or underflowed, but not which. A row takes its as-written
 * value if it passes four tests, the cheapest first. None depends on the row's neighbours, as the
 * second only spares work: it cannot fail for a row that passes the last.
 *   1. The row lies outside the window.
 *   2. A vector of such rows raises a flag.
 *   3. The two forms give it values that differ by more than rounding. Data that merely underflows,
 *      as exp(-x*x) does, ends here or sooner.
 *   4. A vector of nothing but this row raises a flag.
 */
#include "api/map.h"

#include "runtime/flags.h"
#include "runtime/real.h"
#include "runtime/scratch.h"

#include <float.h>

/* A few rows, copied from the block: its columns, and the probe's output. */
typedef void **Sample;

struct Settler {
    const Mapping *mapping;
    const Routine *probe;
    const Routine *fallback;
    size_t sample_rows; /* whole steps of every routine */
    void *code_scratch;
    void *is_outside;   /* the probe's output, per row */
    uint32_t *suspects; /* rows */
    Sample vector;
    Sample lone_row;
};

static char *take(char **room, size_t size) {
    char *taken = *room;
    *room += whole_lines(size);
    return taken;
}

static Sample take_sample(char **room, uint32_t columns, size_t column_size) {
    Sample sample = (Sample)take(room, columns * sizeof(void *));
    for (uint32_t i = 0; i < columns; i++) {
        sample[i] = take(room, column_size);
    }
    return sample;
}

Settler *settler_new(const Mapping *mapping, size_t most_rows) {
    const Routine *plain = mapping->routine;
    const Routine *probe =
        routine_get(mapping->kernel, ROLE_PACKED_PROBE, mapping->is_invariant, NULL);
    const Routine *fallback =
        routine_get(mapping->kernel, ROLE_PACKED_FALLBACK, mapping->is_invariant, NULL);
    range_flags_take(); /* making them may have raised some */
    if (!probe || !fallback) {
        return NULL;
    }
    size_t sample_rows =
        at_least(plain->rows_per_step, at_least(probe->rows_per_step, fallback->rows_per_step));
    size_t code_size =
        at_least(plain->scratch_size, at_least(probe->scratch_size, fallback->scratch_size));
    uint32_t columns = mapping->column_count + 1;
    size_t column_size = whole_lines(sample_rows * mapping->value_size);
    size_t row_list_size = whole_lines(most_rows * sizeof(double));
    size_t sample_size = whole_lines(columns * sizeof(void *)) + columns * column_size;
    char *room = aligned_alloc(CACHE_LINE, whole_lines(sizeof(Settler)) + whole_lines(code_size) +
                                               2 * row_list_size + 2 * sample_size);
    if (!room) {
        return NULL;
    }
    Settler *settler = (Settler *)take(&room, sizeof *settler);
    *settler = (Settler){
        .mapping = mapping, .probe = probe, .fallback = fallback, .sample_rows = sample_rows};
    settler->code_scratch = take(&room, code_size);
    settler->is_outside = take(&room, row_list_size);
    settler->suspects = (uint32_t *)take(&room, row_list_size);
    settler->vector = take_sample(&room, columns, column_size);
    settler->lone_row = take_sample(&room, columns, column_size);
    return settler;
}

void settler_free(Settler *settler) {
    free(settler);
}

/* Evaluates the listed rows, padded with the last of them. Tells whether a flag rose. */
static bool run_sample(const Settler *settler, const Routine *routine, Sample sample, Block block,
                       const uint32_t *rows, size_t count) {
    const Mapping *mapping = settler->mapping;
    size_t size = mapping->value_size;
    size_t padded = whole_steps(count, routine->rows_per_step);
    for (uint32_t i = 0; i < mapping->input_count; i++) {
        char *to = sample[i];
        const char *from = block.columns[i];
        size_t stride = mapping_is_invariant(mapping, i) ? 0 : size;
        for (size_t k = 0; k < count; k++) {
            real_copy(to + k * size, from + rows[k] * stride, size);
        }
        real_repeat(to + count * size, to + (count - 1) * size, padded - count, size);
    }
    block_run(mapping, routine, (Block){sample, padded}, 0, settler->code_scratch);
    return guard_take_flags(mapping->kernel);
}

static bool forms_differ(const Settler *settler, Block block, uint32_t row, size_t sample_row) {
    enum { ROUNDING_ULPS = 16 };
    const Mapping *mapping = settler->mapping;
    fewop_type type = mapping->kernel->program.type;
    double tolerance = ROUNDING_ULPS * (type == FEWOP_TYPE_F32 ? FLT_EPSILON : DBL_EPSILON);
    for (uint32_t i = mapping->input_count; i < mapping->column_count; i++) {
        double optimized = real_read(block.columns[i], row, type);
        double written = real_read(settler->vector[i], sample_row, type);
        bool is_same = optimized == written || (isnan(optimized) && isnan(written));
        if (!is_same && !(fabs(optimized / written - 1) <= tolerance)) {
            return true;
        }
    }
    return false;
}

static void settle_vector(const Settler *settler, Block block, const uint32_t *rows, size_t count) {
    const Mapping *mapping = settler->mapping;
    size_t size = mapping->value_size;
    if (!run_sample(settler, mapping->routine, settler->vector, block, rows, count)) {
        return;
    }
    run_sample(settler, settler->fallback, settler->vector, block, rows, count);
    for (size_t k = 0; k < count; k++) {
        if (!forms_differ(settler, block, rows[k], k)) {
            continue;
        }
        range_flags_take(); /* the comparison's own */
        if (run_sample(settler, mapping->routine, settler->lone_row, block, &rows[k], 1)) {
            for (uint32_t i = mapping->input_count; i < mapping->column_count; i++) {
                real_copy((char *)block.columns[i] + rows[k] * size,
                          (char *)settler->vector[i] + k * size, size);
            }
        }
    }
}

/* Evaluates the block, and points *is_outside at the probe's output. */
static bool run_probe(const Settler *settler, Block block, const void **is_outside) {
    const Mapping *mapping = settler->mapping;
    if (block.rows >= settler->probe->rows_per_step) {
        *is_outside = block.columns[mapping->column_count] = settler->is_outside;
        block_run(mapping, settler->probe, block, 0, settler->code_scratch);
        return guard_take_flags(mapping->kernel);
    }
    for (uint32_t row = 0; row < block.rows; row++) {
        settler->suspects[row] = row;
    }
    *is_outside = settler->vector[mapping->column_count];
    block_run(mapping, mapping->routine, block, 0, settler->code_scratch);
    return run_sample(settler, settler->probe, settler->vector, block, settler->suspects,
                      block.rows);
}

bool settler_run(Settler *settler, Block block) {
    const void *is_outside;
    if (!run_probe(settler, block, &is_outside)) {
        return false;
    }
    fewop_type type = settler->mapping->kernel->program.type;
    size_t count = 0;
    for (uint32_t row = 0; row < block.rows; row++) {
        settler->suspects[count] = row;
        count += real_read(is_outside, row, type) != 0;
    }
    for (size_t first = 0; first < count; first += settler->sample_rows) {
        settle_vector(settler, block, settler->suspects + first,
                      at_most(count - first, settler->sample_rows));
    }
    range_flags_take();
    return true;
}
