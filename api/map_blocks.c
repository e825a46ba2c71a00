/* One thread's part of fewop_map: stage a block of rows, run packed code, look at the flags. */
#include "api/map.h"

#include "runtime/flags.h"
#include "runtime/real.h"
#include "runtime/scratch.h"
#include "runtime/transpose.h"

typedef struct Worker {
    const Mapping *mapping;
    size_t step;        /* the longest of the mapping's routines */
    size_t most_rows;   /* in a block */
    size_t staged_size; /* of a staged column */
    void *code_scratch;
    void **columns;
    Settler *settler;   /* made when a block first needs it */
    bool expects_flags; /* since the last block raised them */
} Worker;

/* ---- Staging ---- */

/* How many staged columns from `first` on lie side by side, as in a row-major table. */
static uint32_t count_adjacent(const Mapping *mapping, uint32_t first, uint32_t end) {
    const Column *columns = mapping->columns + first;
    uint32_t count = 1;
    while (first + count < end && columns[count].is_staged &&
           columns[count].stride == columns->stride &&
           (uintptr_t)columns[count].data - (uintptr_t)columns->data ==
               count * mapping->value_size) {
        count++;
    }
    return count;
}

static void move_rows(const Worker *worker, bool is_inward, size_t first_row, size_t rows) {
    const Mapping *mapping = worker->mapping;
    size_t size = mapping->value_size;
    ptrdiff_t staged_stride = (ptrdiff_t)worker->staged_size;
    uint32_t end = is_inward ? mapping->input_count : mapping->column_count;
    for (uint32_t i = is_inward ? 0 : mapping->input_count, count; i < end; i += count) {
        const Column *column = &mapping->columns[i];
        count = 1;
        if (!column->is_staged) {
            continue;
        }
        char *given = column->data + (ptrdiff_t)first_row * column->stride;
        char *staged = worker->columns[i];
        if (column->stride == (ptrdiff_t)size) {
            memcpy(is_inward ? staged : given, is_inward ? given : staged, rows * size);
            continue;
        }
        count = count_adjacent(mapping, i, end);
        if (is_inward) {
            transpose(staged, staged_stride, given, column->stride, rows, count, size);
        } else {
            transpose(given, column->stride, staged, staged_stride, count, rows, size);
        }
    }
}

/* Fills a step with the last row, which raises no flag and meets no domain that it has not. */
static void pad_inputs(const Worker *worker, size_t rows) {
    const Mapping *mapping = worker->mapping;
    size_t size = mapping->value_size;
    for (uint32_t i = 0; i < mapping->input_count; i++) {
        if (mapping->columns[i].is_staged) {
            char *staged = worker->columns[i];
            real_repeat(staged + rows * size, staged + (rows - 1) * size, worker->step - rows,
                        size);
        }
    }
}

/* ---- Blocks ---- */

/* `head` rows come before the first cache line of the columns. */
static void run_unguarded(const Worker *worker, Block block, size_t head) {
    const Mapping *mapping = worker->mapping;
    size_t done = head;
    if (head) {
        Block start = {block.columns, at_least(head, worker->step)};
        block_run(mapping, mapping->routine, start, 0, worker->code_scratch);
    }
    if (mapping->streaming) {
        done += (block.rows - head) & ~(worker->step - 1);
        block_run(mapping, mapping->streaming, (Block){block.columns, done}, head,
                  worker->code_scratch);
    }
    block_run(mapping, mapping->routine, block, done, worker->code_scratch);
}

/* False when memory runs out. */
static bool run_guarded(Worker *worker, Block block, size_t head) {
    if (!worker->expects_flags) {
        run_unguarded(worker, block, head);
        if (!guard_take_flags(worker->mapping->kernel)) {
            return true;
        }
    }
    if (!worker->settler) {
        worker->settler = settler_new(worker->mapping, worker->most_rows);
    }
    worker->expects_flags = worker->settler && settler_run(worker->settler, block);
    return worker->settler;
}

static bool run_block(Worker *worker, size_t first, size_t rows) {
    const Mapping *mapping = worker->mapping;
    for (uint32_t i = 0; i < mapping->column_count; i++) {
        const Column *column = &mapping->columns[i];
        if (!column->is_staged) {
            worker->columns[i] = column->data + (ptrdiff_t)first * column->stride;
        }
    }
    if (mapping->staged_count) {
        move_rows(worker, true, first, rows);
    }
    if (rows < worker->step) {
        pad_inputs(worker, rows);
    }
    Block block = {worker->columns, at_least(rows, worker->step)};
    size_t head = first ? 0 : mapping->aligned_row;
    if (!mapping->kernel->program.fallback) {
        run_unguarded(worker, block, head);
    } else if (!run_guarded(worker, block, head)) {
        return false;
    }
    if (mapping->staged_count) {
        move_rows(worker, false, first, rows);
    }
    return true;
}

/* Where a piece that starts at `first` ends. It takes along a rest too short for a step, and ends
 * where the columns start a cache line. */
static size_t end_of_piece(const Worker *worker, size_t first, size_t length, size_t end) {
    size_t next = first + length + (first ? 0 : worker->mapping->aligned_row);
    return next + worker->step <= end ? next : end;
}

static bool run_share(Worker *worker, size_t first, size_t end) {
    while (first < end) {
        size_t next = end_of_piece(worker, first, worker->mapping->block_rows, end);
        if (!run_block(worker, first, next - first)) {
            return false;
        }
        first = next;
    }
    return true;
}

static bool run_shares(Worker *worker, Mapping *mapping) {
    if (mapping->share_rows == mapping->rows) {
        return run_share(worker, 0, mapping->rows);
    }
    for (size_t first = mapping->next_row; first < mapping->rows;) {
        size_t end = end_of_piece(worker, first, mapping->share_rows, mapping->rows);
        if (atomic_compare_exchange_weak(&mapping->next_row, &first, end) &&
            !run_share(worker, first, end)) {
            return false;
        }
    }
    return true;
}

void map_blocks(void *context) {
    Mapping *mapping = context;
    const Routine *routine = mapping->routine;
    const Routine *streaming = mapping->streaming ? mapping->streaming : routine;
    _Atomic bool *hint = &((fewop_kernel *)mapping->kernel)->expects_flags;
    bool expected_flags = atomic_load_explicit(hint, memory_order_relaxed);
    Worker worker = {.mapping = mapping,
                     .expects_flags = expected_flags,
                     .step = at_least(routine->rows_per_step, streaming->rows_per_step)};
    size_t longest = mapping->block_rows + mapping->aligned_row + worker.step;
    worker.most_rows = at_most(longest, at_least(mapping->rows, worker.step));
    worker.staged_size = whole_lines(worker.most_rows * mapping->value_size);
    size_t code_size = whole_lines(at_least(routine->scratch_size, streaming->scratch_size));
    size_t staging_size = mapping->staged_count * worker.staged_size;

    Scratch scratch;
    char *room = scratch_open(&scratch, code_size + staging_size +
                                            (mapping->column_count + 1) * sizeof(void *));
    unsigned callers_flags = mapping->kernel->program.fallback ? range_flags_take() : 0;
    if (room) {
        worker.code_scratch = room;
        worker.columns = (void **)(room + code_size + staging_size);
        char *staged = room + code_size;
        for (uint32_t i = 0; mapping->staged_count && i < mapping->column_count; i++) {
            worker.columns[i] = staged;
            staged += mapping->columns[i].is_staged ? worker.staged_size : 0;
        }
    }
    if (!room || !run_shares(&worker, mapping)) {
        mapping->has_failed = true;
    }
    if (worker.expects_flags != expected_flags) {
        atomic_store_explicit(hint, worker.expects_flags, memory_order_relaxed);
    }
    if (callers_flags) {
        range_flags_restore(callers_flags);
    }
    settler_free(worker.settler);
    scratch_close(&scratch);
}
