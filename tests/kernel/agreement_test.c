/* The tiers agree with one another, and under `strict` with the formula as written. */
#include "ir/operator.h"
#include "tests/kernel/harness.h"
#include "tests/support/files.h"
#include "tests/support/random_formula.h"

#include <float.h>

enum { INPUTS = RANDOM_FORMULA_INPUTS, MOST_OUTPUTS = 4, ROWS = 19 };

static void assert_as_written(const char *text, const fewop_options *options, const double *in,
                              size_t rows) {
    fewop_kernel *kernel = compile(text, options);
    size_t inputs = fewop_input_count(kernel);
    for (size_t row = 0; row < rows; row++) {
        double got[MOST_OUTPUTS];
        double expected[MOST_OUTPUTS];
        call(kernel, in + row * inputs, got);
        evaluate_as_written(text, options, in + row * inputs, expected);
        assert_same_bits(got, expected, fewop_output_count(kernel), text);
    }
    assert_map_matches_calls(kernel, rows, in, text);
    fewop_free(kernel);
}

Test(agreement, strict_gives_the_bits_as_written) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        char *text = random_formula(seed, FORMULA_ARITHMETIC, 5 + 3 * seed);
        double *in = random_values(seed, 3 * INPUTS, -2, 2);
        FOR_EACH_TIER_AND_TYPE(options) {
            options.math = FEWOP_MATH_STRICT;
            assert_as_written(text, &options, in, 3);
        }
        free(in);
        free(text);
    }
}

Test(agreement, every_pair_of_arithmetic_operations) {
    static const char *const SHAPES[] = {"(a %c b) %c c", "c %2$c (a %1$c b)",
                                         "(sqrt(a) %c b) %c c", "c %2$c (a %1$c sqrt(b))",
                                         "t = a %c b; u = t %c t; v = c"};
    const double in[] = {1.7, 0.3, -5.1};
    FOR_EACH_TIER_AND_TYPE(options) {
        options.math = FEWOP_MATH_STRICT;
        for (size_t i = 0; i < 16 * sizeof SHAPES / sizeof *SHAPES; i++) {
            char text[64] = "input a, b, c; ";
            (void)snprintf(text + strlen(text), sizeof text - strlen(text), SHAPES[i / 16],
                           "+-*/"[i % 4], "+-*/"[i / 4 % 4]);
            assert_as_written(text, &options, in, 1);
        }
    }
}

Test(agreement, exact_operators_on_special_values) {
    static const char *const TEXTS[] = {
        "f = min(a, b); g = max(a, b); h = copysign(a, b); i = -a",
        "f = a < b; g = a <= b; h = a == b; i = a != b",
        "f = a && b; g = a || b; h = !a; i = a ? b : 3",
        "f = floor(a); g = ceil(a); h = trunc(b); i = round(b)",
        "f = rint(a); g = sign(a); h = sqrt(b); i = abs(b)",
        "f = fma(a, b, a); g = fmod(a, b); h = nextafter(a, b); i = ldexp(a, b)"};
    static const double VALUES[] = {0, -0.0, 0.5, -2.5, 3, 1e30, INFINITY, -INFINITY, NAN};
    enum { COUNT = sizeof VALUES / sizeof *VALUES };
    double in[2 * COUNT * COUNT];
    for (size_t i = 0; i < COUNT * COUNT; i++) {
        in[2 * i] = VALUES[i / COUNT];
        in[2 * i + 1] = VALUES[i % COUNT];
    }
    FOR_EACH_TIER_AND_TYPE(options) {
        options.math = FEWOP_MATH_STRICT;
        for (size_t i = 0; i < sizeof TEXTS / sizeof *TEXTS; i++) {
            assert_as_written(TEXTS[i], &options, in, COUNT * COUNT);
        }
    }
}

Test(agreement, library_functions_in_calls_and_maps) {
    static const double IN[] = {0.25, 0.5, 2, 1.5, 0.75, 3};
    FOR_EACH_TIER_AND_TYPE(options) {
        double tolerance = 4 * (options.type == FEWOP_TYPE_F32 ? FLT_EPSILON : DBL_EPSILON);
        for (Operator op = 0; op < OPERATOR_COUNT; op++) {
            if (!operator_has(op, TRAIT_LIBRARY)) {
                continue;
            }
            char text[64];
            (void)snprintf(text, sizeof text, "input a, b; %s(a%s)", OPERATOR_FACTS[op].name,
                           OPERATOR_FACTS[op].arity == 2 ? ", b" : "");
            fewop_kernel *kernel = compile(text, &options);
            double got[6];
            map_table(kernel, 3, IN, got);
            for (size_t i = 0; i < 6; i++) {
                const double *in = IN + i % 3 * 2;
                call(kernel, in, got + 3 + i % 3);
                double expected = operator_apply(op, options.type, in[0], in[1], 0);
                cr_assert(same_bits(got[i], expected) || fabs(got[i] / expected - 1) <= tolerance,
                          "%s: %.17g, not %.17g", text, got[i], expected);
            }
            fewop_free(kernel);
        }
    }
}

/* Without FMAs on one side only, every tier runs the same optimized form. */
Test(agreement, machine_code_and_interpreter_on_random_arithmetic) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        char *text = random_formula(1000 + seed, FORMULA_ARITHMETIC, 5 + 4 * seed);
        double *in = random_values(seed, ROWS * INPUTS, -2, 2);
        FOR_EACH_TIER_AND_TYPE(options) {
            options.effort = 1;
            options.no_fma = options.isa == FEWOP_ISA_SSE2;
            fewop_options interpreted = options;
            interpreted.isa = FEWOP_ISA_INTERP;
            fewop_kernel *kernels[] = {compile(text, &options), compile(text, &interpreted)};
            double out[2][ROWS * MOST_OUTPUTS];
            for (size_t k = 0; k < 2; k++) {
                map_table(kernels[k], ROWS, in, out[k]);
            }
            assert_same_bits(out[0], out[1], ROWS * fewop_output_count(kernels[0]), text);
            if (options.type == FEWOP_TYPE_F64) {
                assert_map_matches_calls(kernels[0], ROWS, in, text);
            }
            fewop_free(kernels[0]);
            fewop_free(kernels[1]);
        }
        free(in);
        free(text);
    }
}

static void assert_close(const double *got, const double *expected, size_t count,
                         const char *name) {
    double scale = 0;
    for (size_t i = 0; i < count; i++) {
        scale = fmax(scale, fabs(expected[i]));
    }
    for (size_t i = 0; i < count; i++) {
        cr_assert(same_bits(got[i], expected[i]) || fabs(got[i] - expected[i]) <= 1e-7 * scale,
                  "%s, output %zu: %.17g, not %.17g", name, i, got[i], expected[i]);
    }
}

/* Optimized once, and loaded on each tier. */
Test(agreement, the_corpus_on_every_tier) {
    enum { MOST_SLOTS = 2048 };
    double *in = random_values(7, MOST_SLOTS, 0.1, 0.9);
    static double expected[MOST_SLOTS];
    static double got[MOST_SLOTS];
    for (size_t i = 0; i < CORPUS_SIZE; i++) {
        char *text = read_corpus(CORPUS[i]);
        fewop_options quick = FEWOP_OPTIONS_INIT;
        quick.effort = strlen(text) < 100000;
        fewop_kernel *kernel = compile(text, &quick);
        size_t outputs = fewop_output_count(kernel);
        cr_assert(fewop_input_count(kernel) <= MOST_SLOTS && outputs <= MOST_SLOTS);
        evaluate_as_written(text, &quick, in, expected);
        fewop_text saved;
        cr_assert_eq(fewop_save(kernel, &saved, NULL), FEWOP_OK);
        fewop_free(kernel);
        FOR_EACH_TIER(options) {
            cr_assert_eq(fewop_load(saved.bytes, saved.length, &options, &kernel, NULL), FEWOP_OK);
            call(kernel, in, got);
            assert_close(got, expected, outputs, CORPUS[i]);
            map_table(kernel, 1, in, got);
            assert_close(got, expected, outputs, CORPUS[i]);
            fewop_free(kernel);
        }
        fewop_free_text(&saved);
        free(text);
    }
    free(in);
}
