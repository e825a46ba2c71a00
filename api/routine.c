/* A kernel's routines, each made on first use: most kernels never need more than one or two. */
#include "api/kernel.h"

/* ---- Making ---- */

static Program program_for(Job *job, const fewop_kernel *kernel, Role role) {
    const Program *program = &kernel->program;
    Program plain = {.type = program->type, .optimized = program->optimized};
    if (role == ROLE_ROW_FALLBACK || role == ROLE_PACKED_FALLBACK) {
        plain.optimized = program->fallback;
    } else if (role == ROLE_PACKED_PROBE) {
        plain.optimized = guard_probe(job, program);
    }
    return role == ROLE_ROW ? *program : plain;
}

static void place(Routine *routine, Code code) {
    routine->code = code_place(code.bytes.items, code.bytes.count);
    routine->entry = (fewop_any_fn)routine->code.entry;
    routine->scratch_size = code.scratch_size;
    routine->rows_per_step = code.rows_per_step;
}

static void make_scalar(Job *job, const fewop_kernel *kernel, Role role, Routine *routine) {
    const Target *target = kernel->target;
    Program program = program_for(job, kernel, role);
    ScalarRequest request = {guard_run_row, kernel};
    if (target) {
        place(routine, target->emit_scalar(target, job->arena, &program, &request));
    }
    if (!routine->entry) {
        routine->interpreted = interp_scalar(job->arena, &routine->store, &program, &request);
    }
}

static void make_packed(Job *job, const fewop_kernel *kernel, Role role, Routine *routine) {
    const Target *target = kernel->target;
    Program program = program_for(job, kernel, role);
    PackedRequest request = {.is_invariant = routine->is_invariant,
                             .streaming = role == ROLE_PACKED_STREAMING};
    if (target) {
        place(routine, target->emit_packed(target, job->arena, &program, &request));
    }
    if (!routine->entry) {
        routine->interpreted = interp_packed(job->arena, &routine->store, &program, &request);
        routine->scratch_size = routine->interpreted.scratch_size;
        routine->rows_per_step = routine->interpreted.rows_per_step;
    }
}

static void run_kernel_row(const void *in, void *out, const void *kernel) {
    kernel_run_row(kernel, in, out);
}

/* A kernel without this pointer is still of use, to maps and bindings. */
static void make_pointer(const fewop_kernel *kernel, Routine *routine) {
    const Interpreted *row = &routine_find(kernel, ROLE_ROW, NULL)->interpreted;
    routine->closure = closure_of_row(row->run_row, row->bytecode);
    routine->entry = routine->closure.function;
}

static void make_positional(Job *job, const fewop_kernel *kernel, Routine *routine) {
    const Target *target = kernel->target;
    fewop_type type = kernel->program.type;
    if (target) {
        fewop_any_fn row = routine_find(kernel, ROLE_ROW, NULL)->entry;
        place(routine,
              target->emit_positional(target, job->arena, type, kernel_inputs(kernel), row));
    }
    if (!routine->entry) {
        routine->closure =
            closure_of_positional(run_kernel_row, kernel, type, kernel_inputs(kernel));
        routine->entry = routine->closure.function;
    }
    if (!routine->entry) {
        job_fail(job, FEWOP_UNSUPPORTED, "the system grants no memory for a function pointer");
    }
}

void routine_free(Routine *routine) {
    code_release(routine->code);
    closure_free(routine->closure);
    store_free(routine->store);
}

static void free_unless_published(void *draft) {
    Routine *routine = *(Routine **)draft;
    if (routine) {
        routine_free(routine);
    }
}

/* ---- Finding ---- */

static const Routine *find_in_list(const fewop_kernel *kernel, const Routine *routine,
                                   const bool *is_invariant) {
    for (; routine; routine = routine->next) {
        const bool *own = routine->is_invariant;
        if (own && is_invariant ? memcmp(own, is_invariant, kernel_inputs(kernel)) == 0
                                : own == is_invariant) {
            break;
        }
    }
    return routine;
}

const Routine *routine_find(const fewop_kernel *kernel, Role role, const bool *is_invariant) {
    return find_in_list(kernel, kernel->routines[role], is_invariant);
}

/* Threads that need a routine at once each make it. The first to finish wins. */
static const Routine *publish(const fewop_kernel *kernel, Role role, Routine **draft) {
    Routine *_Atomic *list = &((fewop_kernel *)kernel)->routines[role];
    Routine *routine = *draft;
    routine->next = *list;
    do {
        const Routine *winner = find_in_list(kernel, routine->next, routine->is_invariant);
        if (winner) {
            return winner;
        }
    } while (!atomic_compare_exchange_weak(list, &routine->next, routine));
    *draft = NULL;
    return routine;
}

const Routine *routine_make(Job *job, const fewop_kernel *kernel, Role role,
                            const bool *is_invariant) {
    Routine **draft = arena_zeroed(job->arena, Routine *, 1);
    job_defer(job, free_unless_published, draft);
    Store store = {0};
    Routine *routine = *draft = store_allocate(job, &store, sizeof *routine);
    *routine = (Routine){.store = store};
    if (is_invariant) {
        routine->is_invariant =
            store_copy(job, &routine->store, is_invariant, kernel_inputs(kernel));
    }
    if (role >= ROLE_PACKED) {
        make_packed(job, kernel, role, routine);
    } else if (role == ROLE_POSITIONAL) {
        make_positional(job, kernel, routine);
    } else if (role == ROLE_POINTER) {
        make_pointer(kernel, routine);
    } else {
        make_scalar(job, kernel, role, routine);
    }
    return publish(kernel, role, draft);
}

typedef struct Order {
    const fewop_kernel *kernel;
    Role role;
    const bool *is_invariant;
    const Routine *routine;
} Order;

static void fill_order(Job *job, void *context) {
    Order *order = context;
    order->routine = routine_make(job, order->kernel, order->role, order->is_invariant);
}

const Routine *routine_get(const fewop_kernel *kernel, Role role, const bool *is_invariant,
                           fewop_error *error) {
    Order order = {kernel, role, is_invariant, routine_find(kernel, role, is_invariant)};
    if (!order.routine) {
        job_run(fill_order, &order, error);
    }
    return order.routine;
}
