/* The loops that bench/harness times, one for each way of calling a contender. */
#include <fewop.h>
#include <stdlib.h>

/* The arguments of a series of calls: a row of inputs and a row of outputs for each. */
typedef struct Calls {
    size_t count;
    const char *in;
    size_t in_stride;
    char *out;
    size_t out_stride;
} Calls;

void race_calls(void (*function)(const void *in, void *out), const Calls *series,
                size_t repetitions) {
    const Calls calls = *series;
    while (repetitions--) {
        for (size_t i = 0; i < calls.count; i++) {
            function(calls.in + i * calls.in_stride, calls.out + i * calls.out_stride);
        }
    }
}

void race_symengine_calls(void (*function)(void *out, const void *in, void *state), void *state,
                          const Calls *series, size_t repetitions) {
    const Calls calls = *series;
    while (repetitions--) {
        for (size_t i = 0; i < calls.count; i++) {
            function(calls.out + i * calls.out_stride, calls.in + i * calls.in_stride, state);
        }
    }
}

void race_positional_calls(double (*function)(double, double, double), const Calls *series,
                           size_t repetitions) {
    const Calls calls = *series;
    while (repetitions--) {
        for (size_t i = 0; i < calls.count; i++) {
            const double *in = (const double *)(calls.in + i * calls.in_stride);
            *(double *)(calls.out + i * calls.out_stride) = function(in[0], in[1], in[2]);
        }
    }
}

void race_bound_calls(const fewop_kernel *kernel, const Calls *series, size_t repetitions) {
    const Calls calls = *series;
    double x = 0;
    double y = 0;
    double z = 0;
    const fewop_variable variables[] = {{"x", &x}, {"y", &y}, {"z", &z}};
    fewop_binding *binding = NULL;
    if (fewop_bind(kernel, variables, 3, &binding, NULL) != FEWOP_OK) {
        return; /* the outputs then fail their check */
    }
    while (repetitions--) {
        for (size_t i = 0; i < calls.count; i++) {
            const double *in = (const double *)(calls.in + i * calls.in_stride);
            x = in[0];
            y = in[1];
            z = in[2];
            *(double *)(calls.out + i * calls.out_stride) = fewop_evaluate(binding);
        }
    }
    fewop_unbind(binding);
}

/* Each call waits for the one before, whose result becomes its input `slot`. */
void race_chain(fewop_fn function, double *in, size_t slot, size_t repetitions) {
    while (repetitions--) {
        function(in, &in[slot]);
    }
}

/* Compiled loops take the arguments of fewop_map, and ignore the kernel. */
typedef int (*MapFunction)(const void *kernel, size_t rows, const void *in, void *out);

void race_map(MapFunction map, const void *kernel, size_t rows, const void *in, void *out,
              size_t repetitions) {
    while (repetitions--) {
        map(kernel, rows, in, out);
    }
}

void race_compile(const char *text, size_t length, const fewop_options *options,
                  size_t repetitions) {
    while (repetitions--) {
        fewop_kernel *kernel = NULL;
        if (fewop_compile(text, length, options, &kernel, NULL) != FEWOP_OK) {
            abort(); /* a refusal must not pass for a quick compilation */
        }
        fewop_free(kernel);
    }
}
