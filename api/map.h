/* One call of fewop_map. api/map.c plans it, api/map_blocks.c runs it block by block on each
 * thread, and api/map_settle.c redoes the rows that overflow or underflow. */
#ifndef FEWOP_API_MAP_H
#define FEWOP_API_MAP_H

#include "api/kernel.h"

typedef struct Column {
    char *data;
    ptrdiff_t stride;
    bool is_staged; /* its rows pass through a contiguous buffer, a block at a time */
    double value;   /* room for a copy of an invariant input, which an output may overwrite */
} Column;

typedef struct Mapping {
    const fewop_kernel *kernel;
    size_t rows;
    size_t value_size;
    uint32_t input_count;
    uint32_t column_count;
    Column *columns;          /* the inputs, then the outputs */
    const bool *is_invariant; /* per input; NULL for none */
    uint32_t staged_count;

    const Routine *routine;
    const Routine *streaming; /* NULL, or the same with stores that bypass the cache */
    size_t aligned_row;       /* where most columns, and any that stream, start a cache line */
    size_t block_rows;
    size_t share_rows; /* what a thread takes at a time */

    _Atomic size_t next_row; /* that no thread has taken */
    _Atomic bool has_failed; /* for lack of memory */
} Mapping;

static inline bool mapping_is_invariant(const Mapping *mapping, uint32_t column) {
    return mapping->is_invariant && column < mapping->input_count && mapping->is_invariant[column];
}

static inline size_t at_most(size_t value, size_t limit) {
    return value < limit ? value : limit;
}

static inline size_t at_least(size_t value, size_t limit) {
    return value > limit ? value : limit;
}

/* Whole steps, for a step that is a power of two. */
static inline size_t whole_steps(size_t rows, size_t step) {
    return (rows + step - 1) & ~(step - 1);
}

/* Rows of contiguous columns, where no output is an input. */
typedef struct Block {
    void **columns; /* the inputs, then the outputs, and room for one more */
    size_t rows;    /* at least a step of the mapping's routine */
} Block;

/* Runs a packed routine on the rows from `first` on, of a block that is at least a step long. Rows
 * that do not fill a step are covered by one that starts earlier. */
static inline void block_run(const Mapping *mapping, const Routine *routine, Block block,
                             size_t first, void *scratch) {
    const void *const *in = (const void *const *)block.columns;
    void *const *out = block.columns + mapping->input_count;
    size_t step = routine->rows_per_step;
    size_t end = block.rows - ((block.rows - first) & (step - 1));
    if (first < end) {
        routine_run_packed(routine, in, out, first, end, scratch);
    }
    if (end < block.rows) {
        routine_run_packed(routine, in, out, block.rows - step, block.rows, scratch);
    }
}

/* Takes shares of a Mapping's rows until none is left. Any number of threads may do so at once. */
void map_blocks(void *mapping);

/* What one thread needs to settle blocks of up to `most_rows`. NULL when memory runs out. */
typedef struct Settler Settler;
Settler *settler_new(const Mapping *mapping, size_t most_rows);
void settler_free(Settler *settler); /* takes NULL too */

/* Evaluates a block with the guard, and tells whether it overflowed or underflowed. The flags are
 * down before and after. */
bool settler_run(Settler *settler, Block block);

#endif
