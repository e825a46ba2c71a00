/* What the stages leave of small formulas. */
#include "fewop.h"
#include "support/array.h"

#include <criterion/criterion.h>

static fewop_cost cost_after(const char *text, fewop_math math, fewop_goal goal) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.math = math;
    options.goal = goal;
    fewop_text result;
    fewop_statistics statistics;
    fewop_error error;
    cr_assert_eq(fewop_optimize(text, strlen(text), &options, &result, &statistics, &error),
                 FEWOP_OK, "%s: %s", text, error.message);
    fewop_free_text(&result);
    return statistics.after;
}

static const char ONDE24[] = "un = 2*u - up - v*(60*u - 16*(a+b+c+d) + e+f+g+h)";

Test(counts, onde24_has_four_fmas_on_a_path_of_14_cycles) {
    fewop_cost cost = cost_after(ONDE24, FEWOP_MATH_SAFE, FEWOP_GOAL_LATENCY);
    cr_assert_eq(cost.fmas, 4);
    cr_assert_eq(cost.critical_path, 14);
    cr_assert_eq(cost_after(ONDE24, FEWOP_MATH_STRICT, FEWOP_GOAL_LATENCY).critical_path, 24);
}

Test(counts, balancing_knows_of_fusion) {
    const char *dot = "a*b + c*d + e*f + g*h + i*j + k*l + m*n + o*p";
    fewop_cost chain = cost_after(dot, FEWOP_MATH_SAFE, FEWOP_GOAL_OPS);
    fewop_cost tree = cost_after(dot, FEWOP_MATH_SAFE, FEWOP_GOAL_LATENCY);
    cr_assert_eq(chain.instructions, 8);
    cr_assert_leq(tree.critical_path, 11);
    cr_assert_lt(tree.weighted_depth, chain.weighted_depth);
}

Test(counts, the_latest_operand_joins_last) {
    fewop_cost cost = cost_after("sqrt(x) + a + b + c + d", FEWOP_MATH_SAFE, FEWOP_GOAL_LATENCY);
    cr_assert_eq(cost.critical_path, 22);
}

Test(counts, reciprocals_are_shared) {
    fewop_cost cost = cost_after("f = a/d; g = b/d; h = c/d", FEWOP_MATH_SAFE, FEWOP_GOAL_SPEED);
    cr_assert_eq(cost.work, 13 + 3 * 3);
    cr_assert_eq(cost_after("a/b/c/d", FEWOP_MATH_SAFE, FEWOP_GOAL_SPEED).work, 13 + 2 * 3);
}

typedef struct Count {
    const char *text;
    size_t instructions;
} Count;

static void expect_counts(const Count *counts, size_t count, fewop_math math) {
    for (size_t i = 0; i < count; i++) {
        size_t found = cost_after(counts[i].text, math, FEWOP_GOAL_OPS).instructions;
        cr_expect_eq(found, counts[i].instructions, "%s takes %zu", counts[i].text, found);
    }
}

Test(counts, under_safe) {
    static const Count counts[] = {
        {"x^15", 5},
        {"x^23", 6},
        {"x^63", 8},
        {"f = x^2; g = x^5; h = x^7", 4},
        {"-a*b - c", 1},
        {"c - a*b", 1},
        {"a*b - c", 1},
        {"a*b - c*d", 3},
        {"let p = a*b; p + c", 2},
        {"let s = 0; s += a*x; s += a*y; s += a*z; s", 3},
        {"sin(a - b) * c + sin(b - a) * d + cos(-x) * cos(x)", 6},
        {"x/x", 1},
        {"0*log(x)", 2},
        {"x^(1/2)", 1},
        {"x*(1/3) + x/(3/2)", 0},
        {"1 - 2*x + x^2", 2},
    };
    expect_counts(counts, COUNT_OF(counts), FEWOP_MATH_SAFE);
}

Test(counts, under_fast) {
    static const Count counts[] = {
        {"x/x*y", 0},
        {"0*log(x) + y", 0},
        {"a*b - c*d", 2},
        {"let t = s + y; (t - s) - y", 0},
        {"a*sin(x)^2 + a*cos(x)^2", 0},
        {"cosh(x)^2 - sinh(x)^2 + y", 1},
        {"sin(x)^4 + 2*sin(x)^2*cos(x)^2 + cos(x)^4", 0},
        {"exp(a)*exp(b)/exp(c)", 3},
        {"log(a) + log(b) - log(c)", 3},
        {"log(exp(x)) + sqrt(y)^2", 1},
        {"(x + 1)*(x - 1) - x^2", 0},
        {"let p = a*b; p/a", 0},
    };
    expect_counts(counts, COUNT_OF(counts), FEWOP_MATH_FAST);
}

Test(counts, negations_sink_into_what_takes_them_for_free) {
    static const char text[] = "f = -((a - b)*c); g = -(a*d + c)/b; h = -(3*c*e); k = -(c*e + 1)";
    fewop_text result;
    cr_assert_eq(fewop_optimize(text, strlen(text), NULL, &result, NULL, NULL), FEWOP_OK);
    cr_assert_not_null(strstr(result.bytes, "(b - a)"), "%s", result.bytes);
    cr_assert_not_null(strstr(result.bytes, "-3*"), "%s", result.bytes);
    cr_assert_null(strstr(result.bytes, "-fma"), "%s", result.bytes);
    cr_assert_null(strstr(result.bytes, "-("), "%s", result.bytes);
    fewop_free_text(&result);
}

Test(counts, work_on_parameters_separates_in_a_small_formula) {
    static const char text[] = "f = a*b*x + a*b*y + sin(a)*x";
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.parameters = "a, b";
    fewop_text result;
    cr_assert_eq(fewop_optimize(text, strlen(text), &options, &result, NULL, NULL), FEWOP_OK);
    int readings = 0;
    for (const char *at = strstr(result.bytes, "output"); (at = strchr(at + 1, 'x'));) {
        readings++;
    }
    cr_assert_eq(readings, 1, "%s", result.bytes);
    fewop_free_text(&result);
}
