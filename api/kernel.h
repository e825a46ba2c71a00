/* The inside of a kernel: its own copy of the Program, and the routines made from it. */
#ifndef FEWOP_API_KERNEL_H
#define FEWOP_API_KERNEL_H

#include "codegen/interp/interp.h"
#include "ir/settings.h"
#include "runtime/code.h"
#include "runtime/flags.h"

#include <stdatomic.h>

/* What a routine is for. The first two are made when the kernel is. */
typedef enum Role {
    ROLE_ROW,     /* scalar code that tests the window */
    ROLE_POINTER, /* a closure for it, if it is interpreted */
    ROLE_ROW_UNGUARDED,
    ROLE_ROW_FALLBACK,
    ROLE_POSITIONAL,
    ROLE_PACKED,
    ROLE_PACKED_STREAMING,
    ROLE_PACKED_PROBE, /* with one more output: nonzero for a row outside the window */
    ROLE_PACKED_FALLBACK,
    ROLE_COUNT
} Role;

/* Machine code, or else bytecode, or else a closure. */
typedef struct Routine {
    fewop_any_fn entry; /* NULL for bytecode */
    Interpreted interpreted;
    size_t scratch_size; /* these three for the packed roles */
    uint32_t rows_per_step;
    const bool *is_invariant;

    PlacedCode code;
    Closure closure;
    Store store;          /* holds the routine itself too */
    struct Routine *next; /* of the same role, with other invariant inputs */
} Routine;

struct fewop_kernel {
    Program program;
    Signature signature;  /* its names have no table */
    const Target *target; /* NULL for the interpreter */
    Settings settings;
    bool may_fuse;
    bool has_effects;
    unsigned threads;
    size_t row_cost; /* roughly, in additions */
    fewop_statistics statistics;
    /* The last map's data raised flags, so the next may save time by expecting them. */
    _Atomic bool expects_flags;
    /* Only ever added to, without a lock, so that a fork finds none held. */
    Routine *_Atomic routines[ROLE_COUNT];
    Store store; /* holds the kernel itself too */
};

static inline uint32_t kernel_inputs(const fewop_kernel *kernel) {
    return kernel->signature.inputs.list.count;
}

static inline uint32_t kernel_outputs(const fewop_kernel *kernel) {
    return kernel->signature.outputs.list.count;
}

/* ---- Making kernels: api/kernel.c ---- */

/* For the tier that the options ask for. Fails if this processor lacks it. */
Settings kernel_settings(Job *job, const fewop_options *options);

/* Every host function must have a binding. Sets *kernel as soon as it exists, for kernel_run to
 * free if the job fails. */
void kernel_create(Job *job, const Program *program, const fewop_options *options,
                   fewop_kernel **kernel);

/* Gives a new kernel its statistics. `started` is what pipeline_clock read at first. */
void kernel_measure(fewop_kernel *kernel, fewop_cost before, const Program *program,
                    double started);

/* Runs a job whose body calls kernel_create on `kernel`. */
fewop_status kernel_run(JobBody *body, void *context, fewop_kernel **kernel, fewop_error *error);

/* Fills `error`, unless it is NULL, and returns FEWOP_BAD_ARGUMENT. */
fewop_status argument_error(fewop_error *error, const char *message);

/* ---- Routines: api/routine.c ---- */

/* `is_invariant` is per input, or NULL for none. */
const Routine *routine_make(Job *job, const fewop_kernel *kernel, Role role,
                            const bool *is_invariant);

/* NULL unless it has been made. */
const Routine *routine_find(const fewop_kernel *kernel, Role role, const bool *is_invariant);

/* Makes the routine on first use. NULL on failure; `error` may be NULL. */
const Routine *routine_get(const fewop_kernel *kernel, Role role, const bool *is_invariant,
                           fewop_error *error);

void routine_free(Routine *routine);

static inline void routine_run_row(const Routine *routine, const void *in, void *out) {
    if (routine->entry) {
        ((void (*)(const void *, void *))routine->entry)(in, out);
    } else {
        routine->interpreted.run_row(in, out, routine->interpreted.bytecode);
    }
}

static inline void routine_run_packed(const Routine *routine, const void *const *in,
                                      void *const *out, size_t first, size_t end, void *scratch) {
    if (routine->entry) {
        ((PackedFunction *)routine->entry)(in, out, first, end, scratch);
    } else {
        routine->interpreted.run_block(in, out, first, end, scratch, routine->interpreted.bytecode);
    }
}

static inline void kernel_run_row(const fewop_kernel *kernel, const void *in, void *out) {
    routine_run_row(atomic_load_explicit(&kernel->routines[ROLE_ROW], memory_order_relaxed), in,
                    out);
}

/* ---- The range guard: api/guard.c ---- */

/* Lowers the flags, and tells whether one that can mean harm was up. */
static inline bool guard_take_flags(const fewop_kernel *kernel) {
    bool only_overflow = kernel->program.window.shows_in_outputs;
    return range_flags_take() & (only_overflow ? OVERFLOW_FLAG : RANGE_FLAGS);
}

/* The ColdFunction of every kernel, which is its context. */
void guard_run_row(const void *in, void *out, const void *context);

/* The optimized graph, with one more output: nonzero for a row outside the window. */
const Graph *guard_probe(Job *job, const Program *program);

#endif
