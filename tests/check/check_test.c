#include "fewop.h"
#include "ir/operator.h"
#include "tests/support/random_formula.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Measures the kernel of `compiled`, bit for bit as it is written, as a form of `text`. */
static fewop_verdict check_form(const char *text, const char *compiled, fewop_math math,
                                fewop_type type, const fewop_points *points) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.math = math;
    options.type = type;
    fewop_kernel *kernel;
    fewop_verdict verdict;
    fewop_error error;
    cr_assert_eq(fewop_compile(compiled, strlen(compiled), &options, &kernel, &error), FEWOP_OK,
                 "%s: %s", compiled, error.message);
    cr_assert_eq(fewop_check(text, strlen(text), &options, kernel, points, &verdict, &error),
                 FEWOP_OK, "%s: %s", text, error.message);
    fewop_free(kernel);
    return verdict;
}

static fewop_verdict check_between(const char *text, const char *compiled, double low,
                                   double high) {
    fewop_points points = {
        .count = 200, .ranges = &(fewop_range){NULL, low, high}, .range_count = 1};
    return check_form(text, compiled, FEWOP_MATH_STRICT, FEWOP_TYPE_F64, &points);
}

static void expect_verdict(fewop_verdict verdict, bool passed, const char *words) {
    cr_expect_eq(verdict.passed, passed, "%s", verdict.report.bytes);
    cr_expect(strstr(verdict.report.bytes, words), "no '%s' in %s", words, verdict.report.bytes);
    fewop_free_text(&verdict.report);
}

static double ulps_at(const char *text, double x, fewop_type type) {
    fewop_points points = {.count = 1, .columns = (const double *[]){&x}};
    fewop_verdict verdict = check_form(text, text, FEWOP_MATH_STRICT, type, &points);
    fewop_free_text(&verdict.report);
    return verdict.written_ulps;
}

Test(check, errors_are_in_last_places_of_the_exact_value) {
    cr_expect_eq(ulps_at("x + 1", 0.5, FEWOP_TYPE_F64), 0);
    cr_expect_eq(ulps_at("x + 1", 0x1p-54, FEWOP_TYPE_F64), 0.25);
    cr_expect_eq(ulps_at("x + 1", 0x1p-25, FEWOP_TYPE_F32), 0.25);
    cr_expect_float_eq(ulps_at("1/x", 3, FEWOP_TYPE_F64), 1.0 / 3, 1e-12);
    cr_expect_float_eq(ulps_at("0.1*x", 1, FEWOP_TYPE_F64), 0.4, 1e-12);
    cr_expect_eq(ulps_at("x*x", 1e200, FEWOP_TYPE_F64), 0);
    cr_expect_eq(ulps_at("x*x/x", 1e200, FEWOP_TYPE_F64), INFINITY);
}

Test(check, the_precision_rises_until_the_value_is_settled) {
    cr_expect_eq(ulps_at("(x + 1) - 1", 0x1p-1000, FEWOP_TYPE_F64), 0x1p52);
}

Test(check, an_expansion_that_cancels_fails) {
    expect_verdict(check_between("(x-1)^3", "x^3 - 3*x^2 + 3*x - 1", 0.99, 1.01), false, "FAILED");
    expect_verdict(check_between("(x-y)*(x+y)", "x*x - y*y", 1, 1.001), false, "FAILED");
    expect_verdict(check_between("x^3 - 3*x^2 + 3*x - 1", "(x-1)^3", 0.99, 1.01), true, "ok");
}

Test(check, a_change_of_domain_or_range_fails) {
    expect_verdict(check_between("sqrt(x)^2", "x", -2, 2), false, "exact       nan");
    expect_verdict(check_between("log(x*y)", "log(x) + log(y)", -2, 2), false, "optimized   nan");
    expect_verdict(check_between("x/y/z", "x/(y*z)", 1e100, 1e200), false, "FAILED");
    expect_verdict(check_between("x/3", "x*0.3333333333333", 1, 2), false, "FAILED");
}

Test(check, cancellation_that_both_forms_have_is_no_alarm) {
    const char *expanded = "x^3 - 3*x^2 + 3*x - 1";
    fewop_verdict verdict = check_between(expanded, "((x - 3)*x + 3)*x - 1", 0.99, 1.01);
    cr_expect_gt(verdict.optimized_ulps, 1e9);
    expect_verdict(verdict, true, "ok");
    expect_verdict(check_between("(x*y - y*x)^2", "fma(x, y, -x*y)^2", 1, 2), true, "ok");
}

Test(check, noise_and_poles_are_no_alarm) {
    expect_verdict(check_between("cos(x*y*3)", "cos(x*(y*3))", 1e10, 2e10), true, "ok");
    expect_verdict(check_between("1/(x/0 - y/0)", "1/((x - y)/0)", 1, 2), true, "at a pole");
}

Test(check, points_without_a_value_are_counted) {
    expect_verdict(check_between("log(x)", "log(x)", -2, -1), true, "200 of 200 values");
    expect_verdict(check_between("sin(exp(x))", "sin(exp(x))", 1e6, 2e6), true, "out of range");
}

Test(check, every_function_agrees_with_its_reference) {
    for (Operator op = OP_SQRT; op < OPERATOR_COUNT; op++) {
        if (operator_has(op, TRAIT_BOOLEAN) || op == OP_SELECT) {
            continue;
        }
        const char *first = op == OP_JN || op == OP_YN ? "2" : "x";
        char text[64];
        snprintf(text, sizeof text, "%s(%s%s)", OPERATOR_FACTS[op].name, first,
                 OPERATOR_FACTS[op].arity == 2 ? ", y" : "");
        fewop_verdict verdict = check_between(text, text, -3, 3);
        cr_expect_lt(verdict.written_ulps, 10, "%s: %s", text, verdict.report.bytes);
        expect_verdict(verdict, true, "nowhere materially worse");
    }
}

Test(check, conditions_agree_with_their_reference) {
    const char *text = "a = x < y ? x : y; b = x <= 0 && y != x; c = !(x > 0) || x == y";
    fewop_verdict verdict = check_between(text, text, -1, 1);
    cr_expect_eq(verdict.written_ulps, 0);
    expect_verdict(verdict, true, "nowhere materially worse");
}

Test(check, safe_kernels_of_random_formulas_pass) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        char *text = random_formula(seed, FORMULA_LIBRARY, 30);
        fewop_verdict verdict =
            check_form(text, text, FEWOP_MATH_SAFE, seed % 4 ? FEWOP_TYPE_F64 : FEWOP_TYPE_F32,
                       &(fewop_points){.count = 20});
        cr_expect(verdict.passed, "%s\n%s", text, verdict.report.bytes);
        fewop_free_text(&verdict.report);
        free(text);
    }
}

Test(check, bad_arguments_are_refused) {
    fewop_kernel *kernel;
    fewop_verdict verdict;
    cr_assert_eq(fewop_compile("x", 1, NULL, &kernel, NULL), FEWOP_OK);
    cr_expect_eq(fewop_check("y", 1, NULL, kernel, NULL, &verdict, NULL), FEWOP_BAD_ARGUMENT);
    cr_expect_eq(fewop_check("x", 1, NULL, NULL, NULL, &verdict, NULL), FEWOP_BAD_ARGUMENT);
    fewop_points points = {.ranges = &(fewop_range){"x", 1, 0}, .range_count = 1};
    cr_expect_eq(fewop_check("x", 1, NULL, kernel, &points, &verdict, NULL), FEWOP_BAD_ARGUMENT);
    points.ranges = &(fewop_range){"z", 0, 1};
    cr_expect_eq(fewop_check("x", 1, NULL, kernel, &points, &verdict, NULL), FEWOP_BAD_INPUT);
    fewop_free(kernel);
}

static fewop_verdict compare(const char *a, const char *b) {
    fewop_formula formulas[2] = {{a, strlen(a), NULL}, {b, strlen(b), NULL}};
    fewop_verdict verdict;
    fewop_error error;
    cr_assert_eq(fewop_compare(formulas, &(fewop_points){.count = 1000}, &verdict, &error),
                 FEWOP_OK, "%s", error.message);
    return verdict;
}

Test(compare, identities_are_the_same) {
    expect_verdict(compare("(x+y)^2/3", "y^2/3 + 2/3*x*y + x*x/3"), true, "exact");
    expect_verdict(compare("sin(x)^2 + cos(x)^2", "1"), true, "exact");
    expect_verdict(compare("(x^2 - 1)/(x - 1)", "x + 1"), true, "exact");
    expect_verdict(compare("x < 0 ? -x : x", "sqrt(x^2)"), true, "exact");
    expect_verdict(compare("f = x; g = y", "g = y; f = x"), true, "exact");
    expect_verdict(compare("out[1] = in[1]; out[0] = in[0]^2", "f = x*x; g = y"), true, "exact");
    expect_verdict(compare("f = x; g = y", "a = x; b = y"), true, "exact");
    expect_verdict(compare("2*mine(x + y, 1)", "mine(y + x, 1) + mine(x + y, 1)"), true, "exact");
}

Test(compare, printed_constants_may_be_rounded) {
    expect_verdict(compare("x/3 - y/7", "0.333333333333333*x - 0.14285714285714285*y"), true,
                   "rounding of their constants");
    expect_verdict(compare("sqrt(2)*x", "1.4142135623730951*x"), true, "rounding");
    expect_verdict(compare("x/3", "0.333333333333*x"), false, "apart by");
}

Test(compare, small_and_local_differences_show) {
    expect_verdict(compare("x + y", "x + y + 1e-40*x*y"), false, "DIFFERENT");
    expect_verdict(compare("x", "abs(x)"), false, "x=-");
    expect_verdict(compare("x < 1 ? 0 : 1", "x <= 1 ? 0 : 1"), false, "at x=1\n");
    expect_verdict(compare("x", "min(x, 1e9)"), false, "DIFFERENT");
    expect_verdict(compare("mine(x, y)", "mine(y, x)"), false, "DIFFERENT");
    expect_verdict(compare("mine(x, y)", "yours(x, y)"), false, "DIFFERENT");
}

Test(compare, the_report_names_the_cause) {
    expect_verdict(compare("exp(log(x))", "x"), false, "where both have a value");
    expect_verdict(compare("x + Y", "x + y"), false, "Only the first reads Y");
    expect_verdict(compare("f = x; g = y", "f = x"), false, "other outputs");
    expect_verdict(compare("sqrt(-1 - x^2)", "log(-1 - x^2)"), false, "UNDECIDED");
}
