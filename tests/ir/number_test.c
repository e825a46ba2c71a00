#include "ir/graph.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check_arithmetic(Job *job, void *context) {
    (void)context;
    Number third = number_fraction(job, -2, -6);
    Number large;
    cr_assert_eq(number_add(job, third, number_fraction(job, 1, 6)), number_fraction(job, 1, 2));
    cr_assert(number_power(job, third, -50, &large));
    cr_assert_eq(number_divide(job, number_multiply(job, large, third), large), third);
    cr_assert_eq(number_residue(job, large), residue_power(residue_of_integer(3), 50));
    cr_assert(number_root(job, large, 25, &large));
    cr_assert_eq(large, NUMBER_SMALL(9));
    cr_assert_not(number_root(job, large, 3, &large));
    cr_assert_not(number_power(job, third, 1000000000, &large));
    cr_assert_not(number_power(job, NUMBER_ZERO, -1, &large));
    cr_assert_eq(number_gcd(job, number_fraction(job, 4, 9), number_fraction(job, -2, 3)),
                 number_fraction(job, 2, 9));
    cr_assert_eq(residue_of_double(0.1), number_residue(job, number_of_double(job, 0.1)));
}

Test(number, arithmetic_is_exact) {
    cr_assert_eq(job_run(check_arithmetic, NULL, NULL), FEWOP_OK);
}

static void check_rounding(Job *job, void *context) {
    (void)context;
    uint64_t state = 1;
    for (int i = 0; i < 20000; i++) {
        char digits[32];
        char text[48];
        int exponent = (int)random_below(&state, 660) - 350;
        (void)snprintf(digits, sizeof digits, "%lu",
                       random_next(&state) >> random_below(&state, 60));
        (void)snprintf(text, sizeof text, "%se%d", digits, exponent);
        Number number = number_of_digits(job, digits, exponent);
        cr_assert_eq(number_round(job, number, FEWOP_TYPE_F64), strtod(text, NULL), "%s", text);
        cr_assert_eq(number_round(job, number, FEWOP_TYPE_F32), strtof(text, NULL), "%s", text);
    }
}

Test(number, rounds_once_to_nearest) {
    cr_assert_eq(job_run(check_rounding, NULL, NULL), FEWOP_OK);
}

static void check_literals(Job *job, void *context) {
    (void)context;
    static const struct {
        const char *text;
        Operator op;
        double value;
    } literals[] = {{"0.1", OP_NUMBER, 0.1},
                    {"00.500e+1", OP_NUMBER, 5},
                    {"123456789012345678901234567", OP_NUMBER, 123456789012345678901234567.0},
                    {"0.1000000000000000", OP_CONSTANT, 0.1},
                    {"4.9e-324", OP_CONSTANT, DBL_TRUE_MIN},
                    {"1e999999999999999999999", OP_CONSTANT, INFINITY},
                    {"1e-999999999", OP_CONSTANT, 0}};
    Graph *graph = graph_new(job, NULL);
    for (size_t i = 0; i < COUNT_OF(literals); i++) {
        NodeId id = graph_decimal(graph, literals[i].text, strlen(literals[i].text));
        cr_assert_eq(graph_op(graph, id), literals[i].op, "%s", literals[i].text);
        cr_assert_eq(graph_literal_value(graph, id, FEWOP_TYPE_F64), literals[i].value);
    }
}

Test(number, long_decimals_mean_their_double) {
    cr_assert_eq(job_run(check_literals, NULL, NULL), FEWOP_OK);
}
