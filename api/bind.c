/* A kernel whose inputs and outputs are the host's own variables. */
#include "api/kernel.h"

#include "runtime/real.h"
#include "runtime/scratch.h"

struct fewop_binding {
    const Routine *routine;
    fewop_type type;
    uint32_t input_count;
    uint32_t slot_count; /* with the outputs */
    uint32_t stored_end; /* no output from this slot on has a variable */
    Store store;
    void *addresses[]; /* per input; then per output, or NULL */
};

typedef struct Binding {
    const fewop_kernel *kernel;
    const fewop_variable *variables;
    size_t count;
    fewop_binding **binding;
} Binding;

static Names index_variables(Job *job, const Binding *call) {
    Names names = {0};
    for (size_t i = 0; i < call->count; i++) {
        const char *name = call->variables[i].name;
        if (!name || !call->variables[i].address) {
            job_fail(job, FEWOP_BAD_ARGUMENT, "variable %zu needs a name and an address", i);
        }
        if (names_add(job->arena, &names, name, strlen(name)) != i) {
            job_fail(job, FEWOP_BAD_ARGUMENT, "two variables are named '%s'", name);
        }
    }
    return names;
}

static void bind_variables(Job *job, void *context) {
    const Binding *call = context;
    const fewop_kernel *kernel = call->kernel;
    Names names = index_variables(job, call);
    uint32_t inputs = kernel_inputs(kernel);
    uint32_t count = inputs + kernel_outputs(kernel);
    uint32_t stored_end = 0;
    void **addresses = arena_array(job->arena, void *, count);
    for (uint32_t i = 0; i < count; i++) {
        const char *name =
            i < inputs ? fewop_input_name(kernel, i) : fewop_output_name(kernel, i - inputs);
        uint32_t found = names_find(&names, name, strlen(name));
        if (found == NO_ID && i < inputs) {
            job_fail(job, FEWOP_BAD_INPUT, "the formula reads '%s', which is not a variable", name);
        }
        addresses[i] = found == NO_ID ? NULL : call->variables[found].address;
        stored_end = addresses[i] ? i + 1 : stored_end;
    }
    Store store = {0};
    fewop_binding *binding = store_allocate(job, &store, sizeof *binding + count * sizeof(void *));
    *binding = (fewop_binding){routine_find(kernel, ROLE_ROW, NULL),
                               kernel->program.type,
                               inputs,
                               count,
                               stored_end,
                               store};
    memcpy(binding->addresses, addresses, count * sizeof(void *));
    *call->binding = binding;
}

fewop_status fewop_bind(const fewop_kernel *kernel, const fewop_variable *variables, size_t count,
                        fewop_binding **binding, fewop_error *error) {
    if (binding) {
        *binding = NULL;
    }
    if (!kernel || !binding || (count && !variables)) {
        return argument_error(error, "the kernel, the variables or the binding's place is NULL");
    }
    return job_run(bind_variables, &(Binding){kernel, variables, count, binding}, error);
}

void fewop_unbind(fewop_binding *binding) {
    if (binding) {
        store_free(binding->store);
    }
}

/* `values` has room for all slots. */
static inline __attribute__((always_inline)) double evaluate(const fewop_binding *binding,
                                                             char *values, fewop_type type) {
    size_t size = real_size(type);
    size_t inputs = binding->input_count;
    for (size_t i = 0; i < inputs; i++) {
        real_copy(values + i * size, binding->addresses[i], size);
    }
    routine_run_row(binding->routine, values, values + inputs * size);
    for (size_t i = inputs; i < binding->stored_end; i++) {
        if (binding->addresses[i]) {
            real_copy(binding->addresses[i], values + i * size, size);
        }
    }
    return binding->slot_count > inputs ? real_read(values, binding->slot_count - 1, type) : NAN;
}

__attribute__((noinline)) static double evaluate_any(const fewop_binding *binding) {
    Scratch scratch;
    char *values = scratch_open(&scratch, binding->slot_count * real_size(binding->type));
    double last = values ? evaluate(binding, values, binding->type) : NAN;
    for (size_t i = binding->input_count; !values && i < binding->stored_end; i++) {
        if (binding->addresses[i]) {
            real_fill_with_nan(binding->addresses[i], 1, binding->type);
        }
    }
    scratch_close(&scratch);
    return last;
}

/* A small formula takes two nanoseconds, so the usual case gets a path of its own. */
double fewop_evaluate(const fewop_binding *binding) {
    enum { FEW_SLOTS = 32 };
    if (!binding) {
        return NAN;
    }
    if (binding->type != FEWOP_TYPE_F64 || binding->slot_count > FEW_SLOTS) {
        return evaluate_any(binding);
    }
    double values[FEW_SLOTS];
    return evaluate(binding, (char *)values, FEWOP_TYPE_F64);
}
