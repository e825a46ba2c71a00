#include "ir/operator.h"
#include "tests/kernel/harness.h"
#include "tests/support/random_formula.h"

#include <pthread.h>

typedef struct Log {
    double values[256];
    size_t count;
} Log;

static double note(double value, Log *log) {
    log->values[log->count++ % 256] = value;
    return value;
}

static double seven(void) {
    return 7;
}

static double difference(double a, double b) {
    return a - b;
}

static double scaled(const double *scale, double x) {
    return *scale * x;
}

static double mixed(double x, int n, const double *scale, float y) {
    return x + n * *scale + y;
}

static int negated(int n) {
    return -n;
}

static float halved(float x) {
    return x / 2;
}

static double nine(double a, double b, double c, double d, double e, double f, double g, double h,
                   double i) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}

static double scale = 10;

static const fewop_callback PURE[] = {
    {"seven", "double(void)", (fewop_any_fn)seven, NULL, true},
    {"difference", " double ( double,double ) ", (fewop_any_fn)difference, NULL, true},
    {"scaled", "double(void*, double)", (fewop_any_fn)scaled, &scale, true},
    {"mixed", "double(double, int, void *, float)", (fewop_any_fn)mixed, &scale, true},
    {"negated", "int(int)", (fewop_any_fn)negated, NULL, true},
    {"halved", "float(float)", (fewop_any_fn)halved, NULL, true},
    {"nine", "double(double,double,double,double,double,double,double,double,double)",
     (fewop_any_fn)nine, NULL, true}};

Test(callback, every_kind_of_signature) {
    const char *text = "a = seven()*x; b = difference(x, y); c = scaled(y); d = mixed(x, y, y);"
                       "e = negated(y); f = halved(x); g = nine(x, 0, 0, 0, 0, 0, 0, 1, y)";
    const double in[] = {3, 2.5, -1, -4.75};
    const double expected[] = {21, 0.5, 25, 25.5, -2, 1.5, 33.5};
    FOR_EACH_TIER_AND_TYPE(options) {
        options.callbacks = PURE;
        options.callback_count = sizeof PURE / sizeof *PURE;
        fewop_kernel *kernel = compile(text, &options);
        double out[7];
        call(kernel, in, out);
        assert_same_bits(out, expected, 7, text);
        assert_map_matches_calls(kernel, 2, in, text);
        fewop_free(kernel);
    }
}

static fewop_kernel *compile_noting(const char *text, fewop_options options, Log *log, bool pure) {
    options.callbacks =
        &(fewop_callback){"note", "double(double, void *)", (fewop_any_fn)note, log, pure};
    options.callback_count = 1;
    return compile(text, &options);
}

Test(callback, pure_calls_are_shared_and_folded) {
    FOR_EACH_TIER(options) {
        Log log = {0};
        fewop_kernel *kernel = compile_noting("note(x) + note(x)*note(3)", options, &log, true);
        double x = 5;
        log.count = 0;
        call(kernel, &x, &x);
        cr_assert(x == 20 && log.count == 1);
        fewop_free(kernel);
    }
}

Test(callback, impure_calls_run_once_each_in_written_order) {
    const char *text =
        "let unused = note(1); f = 0*note(x) + note(x) + (x > 2 ? note(8) : note(9));"
        "g = x > 2 && note(4)";
    const double expected[] = {1, 3, 3, 8, 4, 1, 2, 2, 9};
    FOR_EACH_TIER_AND_TYPE(options) {
        Log log = {0};
        fewop_kernel *kernel = compile_noting(text, options, &log, false);
        double out[4];
        cr_assert_eq(log.count, 0);
        map_table(kernel, 2, (double[]){3, 2}, out);
        cr_assert_eq(log.count, 9);
        assert_same_bits(log.values, expected, 9, text);
        assert_same_bits(out, (double[]){11, 1, 11, 0}, 4, text);
        fewop_free(kernel);
    }
}

Test(callback, a_costly_side_is_skipped) {
    enum { ROWS = 600 };
    static const double in[ROWS];
    static double out[ROWS];
    FOR_EACH_TIER(options) {
        Log log = {0};
        fewop_kernel *kernel = compile_noting("x > 0 ? note(x)*note(2*x) : 1", options, &log, true);
        call(kernel, in, out);
        map_table(kernel, ROWS, in, out);
        cr_assert(log.count == 0 && out[ROWS - 1] == 1);
        call(kernel, &(double){3}, out);
        cr_assert(log.count == 2 && out[0] == 18);
        fewop_free(kernel);
    }
}

Test(callback, work_on_invariant_inputs_leaves_the_loop) {
    enum { ROWS = 4000 };
    static double x[ROWS];
    FOR_EACH_TIER(options) {
        Log log = {0};
        fewop_kernel *kernel = compile_noting("x + note(p)", options, &log, true);
        fewop_column in[] = {{x, sizeof *x}, {&(double){2}, 0}};
        static double out[ROWS];
        cr_assert_eq(fewop_map_strided(kernel, ROWS, in, &(fewop_column){out, sizeof *x}), 0);
        cr_assert(log.count < 100 && out[ROWS - 1] == 2);
        fewop_free(kernel);
    }
}

static double is_elsewhere(double x, const pthread_t *caller) {
    return x + !pthread_equal(*caller, pthread_self());
}

Test(callback, stays_on_the_calling_thread_by_default) {
    enum { ROWS = 400000 };
    pthread_t caller = pthread_self();
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.callbacks =
        &(fewop_callback){"f", "double(double, void *)", (fewop_any_fn)is_elsewhere, &caller, true};
    options.callback_count = 1;
    fewop_kernel *kernel = compile("f(x)", &options);
    double *zeros = calloc(2 * ROWS, sizeof *zeros);
    map_table(kernel, ROWS, zeros, zeros + ROWS);
    assert_same_bits(zeros + ROWS, zeros, ROWS, "calls on other threads");
    free(zeros);
    fewop_free(kernel);
}

static fewop_error error_with(const char *text, const fewop_callback *callbacks, size_t count) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.callbacks = callbacks;
    options.callback_count = count;
    fewop_kernel *kernel;
    fewop_error error;
    cr_assert_neq(fewop_compile(text, strlen(text), &options, &kernel, &error), FEWOP_OK);
    cr_assert_null(kernel);
    return error;
}

Test(callback, bad_declarations) {
    static const char *const SIGNATURES[] = {"",
                                             "void(double)",
                                             "double",
                                             "double(double",
                                             "double(double,)",
                                             "double(char *)",
                                             "double(doubles)",
                                             "double(void *, void *)",
                                             "double(double) x",
                                             NULL};
    for (size_t i = 0; i < sizeof SIGNATURES / sizeof *SIGNATURES; i++) {
        fewop_callback callback = {"f", SIGNATURES[i], (fewop_any_fn)seven, NULL, true};
        cr_assert_eq(error_with("x", &callback, 1).status, FEWOP_BAD_ARGUMENT, "%zu", i);
    }
    cr_assert_eq(error_with("x", (fewop_callback[]){PURE[0], PURE[0]}, 2).status,
                 FEWOP_BAD_ARGUMENT);
    cr_assert_eq(error_with("difference(x)", PURE, 2).status, FEWOP_BAD_INPUT);
}

Test(callback, one_without_an_address_is_a_located_error) {
    fewop_callback declared = {"f", "double(double)", NULL, NULL, true};
    fewop_error error = error_with("a = 1\nb = a + f(x)", &declared, 1);
    cr_assert(error.status == FEWOP_BAD_INPUT && error.line == 2 && error.column == 9);
    cr_assert_not_null(strstr(error.message, "'f'"));
    cr_assert_not_null(strstr(error_with("sqrtt(x)", NULL, 0).message, "did you mean 'sqrt'"));
}

Test(callback, named_constants) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.constants = &(fewop_constant){"g", 9.5};
    options.constant_count = 1;
    fewop_kernel *kernel = compile("m*g", &options);
    double m = 2;
    call(kernel, &m, &m);
    cr_assert(fewop_input_count(kernel) == 1 && m == 19);
    fewop_free(kernel);
}

/* The text with Min, Max and Abs in place of those built-in functions. */
static char *with_capitals(const char *text) {
    static const char *const NAMES[] = {"min(", "max(", "abs("};
    char *copy = strdup(text);
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        for (char *at = copy; (at = strstr(at, NAMES[i]));) {
            *at += 'A' - 'a';
        }
    }
    return copy;
}

/* Maps a row-major table in which the inputs of a random set have one value. */
static void assert_same_with_invariants(fewop_kernel *const kernels[2], uint64_t seed,
                                        const char *text) {
    enum { INPUTS = RANDOM_FORMULA_INPUTS, MOST_OUTPUTS = 4, ROWS = 37 };
    double *table = random_values(seed, ROWS * INPUTS, -2, 2);
    double out[2][ROWS * MOST_OUTPUTS] = {0};
    fewop_column columns[INPUTS + MOST_OUTPUTS];
    for (size_t i = 0; i < INPUTS; i++) {
        columns[i] = (fewop_column){table + i, seed * 37 >> i & 1 ? 0 : sizeof(double[INPUTS])};
    }
    for (size_t k = 0; k < 2; k++) {
        for (size_t i = 0; i < MOST_OUTPUTS; i++) {
            columns[INPUTS + i] = (fewop_column){out[k] + i, sizeof(double[MOST_OUTPUTS])};
        }
        cr_assert_eq(fewop_map_strided(kernels[k], ROWS, columns, columns + INPUTS), FEWOP_OK);
    }
    assert_same_bits(out[1], out[0], ROWS * MOST_OUTPUTS, text);
    assert_map_matches_calls(kernels[1], ROWS, table, text);
    free(table);
}

/* Calls are costly, so the conditionals around them become real branches. */
Test(callback, random_formulas_give_the_same_bits_through_callbacks) {
    for (uint64_t seed = 0; seed < 150; seed++) {
        bool pure = seed % 4;
        const fewop_callback callbacks[] = {
            {"Min", "double(double, double)", OPERATOR_FACTS[OP_MIN].function, NULL, pure},
            {"Max", "double(double, double)", OPERATOR_FACTS[OP_MAX].function, NULL, true},
            {"Abs", "double(double)", OPERATOR_FACTS[OP_ABS].function, NULL, true}};
        char *text = random_formula(seed, FORMULA_ARITHMETIC, 200 + 5 * seed);
        char *calling = with_capitals(text);
        FOR_EACH_TIER(options) {
            options.math = FEWOP_MATH_STRICT;
            options.callbacks = callbacks;
            options.callback_count = 3;
            fewop_kernel *kernels[] = {compile(text, &options), compile(calling, &options)};
            assert_same_with_invariants(kernels, seed, calling);
            fewop_free(kernels[0]);
            fewop_free(kernels[1]);
        }
        free(calling);
        free(text);
    }
}
