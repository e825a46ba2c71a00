/* Usage: native_tier sse2|avx2|avx512
 * Checks that this processor gets that tier, and that its code agrees with the interpreter. */
#include "fewop.h"
#include "tests/support/random_formula.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 37, MOST_OUTPUTS = 3, FORMULAS = 150 };

static fewop_kernel *compile(const char *text, fewop_isa isa) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.isa = isa;
    options.effort = 1;
    fewop_kernel *kernel;
    fewop_error error;
    if (fewop_compile(text, strlen(text), &options, &kernel, &error)) {
        (void)fprintf(stderr, "%s\n%s", error.message, text);
        exit(1);
    }
    return kernel;
}

static bool is_near(double found, double expected, double tolerance) {
    return found == expected || (isnan(found) && isnan(expected)) ||
           fabs(found - expected) <= tolerance * fabs(expected);
}

static bool agrees(const char *text, fewop_isa tier, double tolerance) {
    static double inputs[RANDOM_FORMULA_INPUTS][ROWS];
    static double outputs[MOST_OUTPUTS][ROWS];
    const double *in[RANDOM_FORMULA_INPUTS];
    double *out[MOST_OUTPUTS] = {outputs[0], outputs[1], outputs[2]};
    for (int i = 0; i < RANDOM_FORMULA_INPUTS; i++) {
        in[i] = inputs[i];
        for (int row = 0; row < ROWS; row++) {
            inputs[i][row] = 0.1 * ((row * 7 + i * 5) % 31 - 15);
        }
    }
    fewop_kernel *native = compile(text, FEWOP_ISA_NATIVE);
    fewop_kernel *portable = compile(text, FEWOP_ISA_INTERP);
    bool holds = fewop_kernel_isa(native) == tier && fewop_map(native, ROWS, in, out) == FEWOP_OK;
    for (int row = 0; row < ROWS; row++) {
        double point[RANDOM_FORMULA_INPUTS];
        double called[MOST_OUTPUTS];
        double expected[MOST_OUTPUTS];
        for (int i = 0; i < RANDOM_FORMULA_INPUTS; i++) {
            point[i] = inputs[i][row];
        }
        fewop_function(native)(point, called);
        fewop_function(portable)(point, expected);
        for (size_t i = 0; i < fewop_output_count(native); i++) {
            holds = holds && is_near(called[i], expected[i], tolerance) &&
                    is_near(outputs[i][row], expected[i], tolerance);
        }
    }
    if (!holds) {
        (void)fprintf(stderr, "tier %d differs on\n%s\n", fewop_kernel_isa(native), text);
    }
    fewop_free(native);
    fewop_free(portable);
    return holds;
}

int main(int count, char **arguments) {
    static const char *const tiers[] = {
        [FEWOP_ISA_SSE2] = "sse2", [FEWOP_ISA_AVX2] = "avx2", [FEWOP_ISA_AVX512] = "avx512"};
    fewop_isa tier = FEWOP_ISA_SSE2;
    while (count == 2 && tier < FEWOP_ISA_AVX512 && strcmp(arguments[1], tiers[tier]) != 0) {
        tier++;
    }
    int failures = !agrees("f = sin(x)*cos(y)*cos(x); g = exp(x)*exp(y)*log(2 + z)*pow(3, z);"
                           "h = atan2(x, y)*tanh(z)*tan(x)",
                           tier, 1e-14);
    for (unsigned seed = 0; seed < FORMULAS; seed++) {
        char *text = random_formula(seed, FORMULA_ARITHMETIC, 10 + seed);
        failures += !agrees(text, tier, 0);
        free(text);
    }
    return failures != 0;
}
