#include "codegen/text/language.h"
#include "support/hash.h"
#include "tests/support/files.h"
#include "tests/support/random_formula.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

static fewop_text print(const char *formula, const fewop_options *options) {
    fewop_text text;
    fewop_error error;
    fewop_status status = fewop_optimize(formula, strlen(formula), options, &text, NULL, &error);
    cr_assert_eq(status, FEWOP_OK, "%s: %s", formula, error.message);
    return text;
}

static fewop_kernel *compile(const char *formula, fewop_options options, fewop_math math) {
    fewop_kernel *kernel;
    fewop_error error;
    options.math = math;
    fewop_status status = fewop_compile(formula, strlen(formula), &options, &kernel, &error);
    cr_assert_eq(status, FEWOP_OK, "%s: %s", formula, error.message);
    return kernel;
}

static void evaluate(const fewop_kernel *kernel, const double *in, double *out) {
    if (fewop_function(kernel)) {
        fewop_function(kernel)(in, out);
        return;
    }
    float narrow[16] = {0};
    for (size_t i = 0; i < fewop_input_count(kernel); i++) {
        narrow[i] = (float)in[i];
    }
    fewop_function_f32(kernel)(narrow, narrow + 8);
    for (size_t i = 0; i < fewop_output_count(kernel); i++) {
        out[i] = narrow[8 + i];
    }
}

static void check_round_trip(const char *formula, fewop_options options, uint64_t seed) {
    options.isa = FEWOP_ISA_NATIVE;
    fewop_text text = print(formula, &options);
    fewop_kernel *direct = compile(formula, options, options.math);
    fewop_kernel *reread = compile(text.bytes, options, FEWOP_MATH_STRICT);
    cr_assert_eq(fewop_input_count(direct), fewop_input_count(reread));
    cr_assert_eq(fewop_output_count(direct), fewop_output_count(reread));
    double in[8];
    for (size_t i = 0; i < fewop_input_count(direct); i++) {
        cr_assert_str_eq(fewop_input_name(direct, i), fewop_input_name(reread, i));
        in[i] = (random_below(&seed, 2) ? 1 : -1) * (0.5 + random_fraction(&seed));
    }
    double want[8];
    double got[8];
    evaluate(direct, in, want);
    evaluate(reread, in, got);
    /* In f32 the window may be too narrow for these inputs, and then the kernel does not regroup.
     */
    bool compares = options.type == FEWOP_TYPE_F64 || !strstr(text.bytes, "verflow");
    for (size_t i = 0; i < fewop_output_count(direct); i++) {
        cr_assert_str_eq(fewop_output_name(direct, i), fewop_output_name(reread, i));
        bool is_same = want[i] == got[i] ? signbit(want[i]) == signbit(got[i])
                                         : isnan(want[i]) && isnan(got[i]);
        cr_assert(is_same || !compares, "%a, not %a:\n%s\n%s", got[i], want[i], formula,
                  text.bytes);
    }
    fewop_free(direct);
    fewop_free(reread);
    fewop_free_text(&text);
}

Test(print, random_formulas_read_back_with_the_same_slots_and_bits) {
    for (uint64_t seed = 0; seed < 400; seed++) {
        char *formula = random_formula(seed, (FormulaKind)(seed % 3), 10 + seed % 40);
        fewop_options options = FEWOP_OPTIONS_INIT;
        options.effort = 1;
        options.math = (fewop_math)(seed / 3 % 3);
        options.type = seed % 5 ? FEWOP_TYPE_F64 : FEWOP_TYPE_F32;
        check_round_trip(formula, options, seed);
        free(formula);
    }
}

Test(print, awkward_names_and_values_read_back) {
    static const char *const formulas[] = {
        "u = u*v + w; v = u - v; u = u*v;",
        "input x, y; let s = x; x = y; y = s;",
        "f = x*y; g = x*y; h = 3; k = x; x = -0*1;",
        "(t1 + t2)^2*(t1 + t2)*t3 + t4",
        "`q(t)`*`pi` + `let`/`a``b, c` - m[1,2]*ω",
        "f = x < inf ? nan : -inf; g = pow(x, 1 + 2); h = (-1.5)^floor(x); k = x - -3",
        "3/4",
    };
    for (size_t i = 0; i < sizeof formulas / sizeof *formulas; i++) {
        check_round_trip(formulas[i], FEWOP_OPTIONS_INIT, i);
    }
}

Test(print, rounding_cases_hold_when_read_back_strictly_or_safely) {
    for (Table table = table_open("tests/cases/rounding.tsv"); table_next(&table);) {
        fewop_text text = print(table.cell[2], NULL);
        for (int math = FEWOP_MATH_SAFE; math <= FEWOP_MATH_STRICT; math++) {
            fewop_kernel *kernel = compile(text.bytes, FEWOP_OPTIONS_INIT, (fewop_math)math);
            double in[16];
            double out[16];
            for (size_t i = 0; i < fewop_input_count(kernel); i++) {
                in[i] = table_value(table.cell[3], fewop_input_name(kernel, i));
            }
            fewop_function(kernel)(in, out);
            double got = out[fewop_output_count(kernel) - 1];
            double want = strtod(table.cell[4], NULL);
            bool holds = isnan(want) ? isnan(got) : fabs(got - want) <= 1e-9 * fabs(want);
            cr_expect(holds || strcmp(table.cell[5], "kernel") == 0, "%s is %g", text.bytes, got);
            fewop_free(kernel);
        }
        fewop_free_text(&text);
    }
}

Test(print, every_language_spells_every_operator) {
    for (const Language *const *language = LANGUAGES; *language; language++) {
        for (unsigned op = 0; op <= SPELL_HOST_CALL; op++) {
            bool is_needed = op >= OPERATOR_COUNT || operator_has((Operator)op, TRAIT_VALUE);
            cr_expect(!is_needed || (*language)->spellings[op].text, "%s lacks spelling %u",
                      (*language)->name, op);
        }
    }
}

Test(print, a_bad_language_or_function_name_is_refused) {
    static const char *const cases[][2] = {
        {"cobol", "f"}, {"c", "f(); int g"}, {"c", "double"}, {"fortran", "SQRT"}, {"python", ""}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        fewop_options options = FEWOP_OPTIONS_INIT;
        options.to = cases[i][0];
        options.name = cases[i][1];
        fewop_text text;
        cr_expect_eq(fewop_optimize("x", 1, &options, &text, NULL, NULL), FEWOP_BAD_ARGUMENT);
        cr_expect_null(text.bytes);
    }
}

#define COMPILE_TO(library)                                                                        \
    "gcc -Wall -Wextra -Werror -shared -fPIC -x c - -lm -o '" BINARY_DIR "/tests/text/" library "'"

/* Every third has parameters, and the last few are long enough to be split. */
static char *random_unit(uint64_t seed, fewop_options *options) {
    *options = FEWOP_OPTIONS_INIT;
    options->effort = 0;
    options->no_fma = true;
    options->parameters = seed % 3 ? NULL : "x0, x1, x4";
    return random_formula(seed, seed % 2 ? FORMULA_LIBRARY : FORMULA_ARITHMETIC,
                          seed < 56 ? 60 : 2500);
}

Test(print, random_formulas_in_c_agree_with_their_kernels_in_place) {
    enum { UNITS = 60 };
    fewop_options options;
    char name[16];
    /* NOLINTNEXTLINE(bugprone-command-processor): a fixed command */
    FILE *compiler = popen(COMPILE_TO("random.so"), "w");
    for (uint64_t seed = 0; seed < UNITS; seed++) {
        char *formula = random_unit(seed, &options);
        (void)snprintf(name, sizeof name, "unit%d", (int)seed);
        options.to = "c";
        options.name = name;
        fewop_text text = print(formula, &options);
        (void)fputs(text.bytes, compiler);
        fewop_free_text(&text);
        free(formula);
    }
    cr_assert_eq(pclose(compiler), 0);
    void *library = dlopen(BINARY_DIR "/tests/text/random.so", RTLD_NOW);
    for (uint64_t seed = 0, state = 1; seed < UNITS; seed++) {
        char *formula = random_unit(seed, &options);
        options.isa = FEWOP_ISA_INTERP;
        fewop_kernel *kernel = compile(formula, options, FEWOP_MATH_SAFE);
        (void)snprintf(name, sizeof name, "unit%d", (int)seed);
        double cells[RANDOM_FORMULA_INPUTS];
        double want[RANDOM_FORMULA_INPUTS];
        for (int i = 0; i < RANDOM_FORMULA_INPUTS; i++) {
            cells[i] = 2 * random_fraction(&state) - 1;
        }
        fewop_function(kernel)(cells, want);
        ((fewop_fn)dlsym(library, name))(cells, cells);
        for (size_t i = 0; i < fewop_output_count(kernel); i++) {
            bool agrees = cells[i] == want[i] || fabs(cells[i] / want[i] - 1) < 1e-9 ||
                          (isnan(cells[i]) && isnan(want[i]));
            cr_expect(agrees, "%s gives %g, not %g", name, cells[i], want[i]);
        }
        fewop_free(kernel);
        free(formula);
    }
}

Test(print, impure_calls_in_c_run_in_order_and_only_where_taken) {
    fewop_callback record = {.name = "record", .signature = "int(int)"};
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.callbacks = &record;
    options.callback_count = 1;
    options.to = "c";
    fewop_text text =
        print("let a = record(1); f = x > 0 ? record(2) + record(x) : record(4);", &options);
    const char *library = BINARY_DIR "/tests/text/impure.so";
    /* NOLINTNEXTLINE(bugprone-command-processor): a fixed command */
    FILE *compiler = popen(COMPILE_TO("impure.so"), "w");
    (void)fprintf(compiler,
                  "%s\nstatic int seen;\nint record(int a) { return seen = 10*seen + a; }\n",
                  text.bytes);
    cr_assert_eq(pclose(compiler), 0, "%s", text.bytes);
    fewop_fn formula = (fewop_fn)dlsym(dlopen(library, RTLD_NOW), "formula");
    double value = 3.5;
    formula(&value, &value);
    cr_expect_eq(value, 12 + 123);
    value = -1;
    formula(&value, &value);
    cr_expect_eq(value, 12314);
    fewop_free_text(&text);
}
