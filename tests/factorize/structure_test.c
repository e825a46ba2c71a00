/* Sums that are products, powers or resultants. */
#include "harness.h"

#include "tests/support/files.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

Test(products, finds_powers) {
    cr_expect_eq(operations_of("x^2 - 2*x*y + y^2"), 2);
    cr_expect_eq(operations_of("x^4 + 4*x^3 + 6*x^2 + 4*x + 1"), 3);
    cr_expect_eq(operations_of("8*x^3*z + 36*x^2*y*z + 54*x*y^2*z + 27*y^3*z"), 6);
    cr_expect_eq(operations_of("a^2*b^2 + 2*a*b*c*d + c^2*d^2 + 2*a*b*e + 2*c*d*e + e^2"), 5);
    cr_expect_eq(operations_of("x^6 + 3*x^5 + 6*x^4 + 7*x^3 + 6*x^2 + 3*x + 1"), 5);
}

Test(products, finds_factors_that_share_variables) {
    /* (x + y)^3 * (x + y + z)^2 */
    cr_expect_leq(operations_of("x^5 + 5*x^4*y + 2*x^4*z + 10*x^3*y^2 + 8*x^3*y*z + x^3*z^2 + "
                                "10*x^2*y^3 + 12*x^2*y^2*z + 3*x^2*y*z^2 + 5*x*y^4 + 8*x*y^3*z + "
                                "3*x*y^2*z^2 + y^5 + 2*y^4*z + y^3*z^2"),
                  6);
}

Test(products, finds_factors_that_each_have_every_variable) {
    /* (x + y + 1)*(x + 2*y + 3), and (x^2 + y + 1)*(x + y^2 + 2) */
    cr_expect_leq(operations_of("x^2 + 3*x*y + 2*y^2 + 4*x + 5*y + 3"), 6);
    cr_expect_leq(operations_of("x^3 + x^2*y^2 + 2*x^2 + x*y + y^3 + 2*y + x + y^2 + 2"), 7);
}

/* Writes the expansion of `count` random forms in x, y and z multiplied together, each term times
 * `scale`, and returns the operations of that product. For a power, the forms are all the same. */
static size_t write_product(FILE *file, uint64_t seed, int count, int degree, bool is_power,
                            const char *scale) {
    enum { SIDE = 7 };
    long product[SIDE][SIDE][SIDE] = {{{1}}};
    size_t operations = count - 1;
    for (int form = 0; form < count; form++) {
        uint64_t random = is_power ? seed : hash_mix(seed, form);
        long next[SIDE][SIDE][SIDE] = {0};
        for (int term = 0; term < 27; term++) {
            int a = term / 9, b = term / 3 % 3, c = term % 3;
            long coefficient = a + b + c <= degree ? 1 + random_below(&random, 5) : 0;
            operations += coefficient && term && !(is_power && form) ? 2 : 0;
            for (int i = 0; coefficient && i < SIDE * SIDE * SIDE; i++) {
                int x = i / SIDE / SIDE, y = i / SIDE % SIDE, z = i % SIDE;
                if (product[x][y][z]) {
                    next[x + a][y + b][z + c] += coefficient * product[x][y][z];
                }
            }
        }
        memcpy(product, next, sizeof next);
    }
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        int x = i / SIDE / SIDE, y = i / SIDE % SIDE, z = i % SIDE;
        fprintf(file, "+ %ld*x^%d*y^%d*z^%d*%s", product[x][y][z], x, y, z, scale);
    }
    return operations;
}

Test(products, finds_dense_factors) {
    const int shapes[][2] = {{2, 1}, {3, 1}, {4, 1}, {5, 1}, {2, 2}, {3, 2}};
    for (uint64_t seed = 0; seed < 10 * COUNT_OF(shapes); seed++) {
        const int *shape = shapes[seed % COUNT_OF(shapes)];
        char *text;
        size_t length;
        FILE *file = open_memstream(&text, &length);
        size_t most = write_product(file, seed, shape[0], shape[1], false, "1");
        fclose(file);
        cr_expect_leq(operations_of(text), most, "%d forms of degree %d", shape[0], shape[1]);
        free(text);
    }
}

Test(powers, are_found_inside_sums) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        char *text;
        size_t length;
        FILE *file = open_memstream(&text, &length);
        size_t most = write_product(file, seed, 3 + seed % 4, 1, true, "a");
        most += write_product(file, ~seed, 2 + seed % 2, 2, true, "0.25*b");
        fprintf(file, " + 7*a*x*y - w");
        fclose(file);
        cr_expect_leq(operations_of(text), most + 10, "seed %d", (int)seed);
        free(text);
    }
}

Test(products, cancels_only_under_fast) {
    /* (x - y)*(x - z)*(y - z), whose terms x*y*z cancel. The harness checks `safe`. */
    Trial trial = {.text = "x^2*y - x^2*z - x*y^2 + x*z^2 + y^2*z - y*z^2",
                   .settings = settings_for(FEWOP_GOAL_OPS, 2)};
    cr_expect_gt(run_trial(trial).cost.operations, 5);
    trial.settings.math = FEWOP_MATH_FAST;
    cr_expect_eq(run_trial(trial).cost.operations, 5);
}

Test(products, leaves_a_near_miss_right) {
    cr_expect_gt(operations_of("x^4 + 4*x^3 + 6*x^2 + 4.001*x + 1"), 3);
}

/* The logarithm of the first output's value if every sign were a plus. */
static double log_of_sizes(const Graph *graph, const double *input_logs) {
    double *logs = calloc(graph->nodes.count, sizeof *logs);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        logs[id] = node.op == OP_INPUT ? input_logs[node.operand[0]]
                   : node.op == OP_SUM ? -INFINITY
                                       : 0;
        for (uint32_t i = 0; i < node_arity(node); i++) {
            double operand = logs[node_operand(graph, node, i)];
            if (node.op == OP_SUM) {
                Number coefficient = node_terms(graph, node)[i].coefficient;
                operand += log(fabs(number_round(graph->job, coefficient, FEWOP_TYPE_F64)));
                logs[id] = fmax(logs[id], operand) + log1p(exp(-fabs(logs[id] - operand)));
            } else {
                logs[id] += node_factors(graph, node)[i].exponent * operand;
            }
        }
    }
    double result = logs[graph->outputs.items[0]];
    free(logs);
    return result;
}

/* Climbs towards the point where the sizes grow most, with inputs from near one to e^-40..e^40. */
static void expect_little_cancellation(const Graph *normal, const Graph *factored) {
    enum { MOST_INPUTS = 20 };
    uint64_t random = 1;
    for (int spread = 1; spread <= 25; spread *= 5) {
        double best[MOST_INPUTS] = {0};
        double growth = 0;
        for (int step = 0; step < 60; step++) {
            double point[MOST_INPUTS];
            for (int i = 0; i < MOST_INPUTS; i++) {
                bool moves = random_below(&random, 3) == 0;
                point[i] = moves ? spread * (random_fraction(&random) * 3.2 - 1.6) : best[i];
            }
            double here = log_of_sizes(factored, point) - log_of_sizes(normal, point);
            if (here >= growth - 1e-9) {
                growth = here;
                memcpy(best, point, sizeof best);
            }
        }
        cr_assert_lt(exp(growth), 2);
    }
}

static size_t resultant_operations(const char *path, const char *preamble) {
    char *formula = read_file(path);
    char *text;
    cr_assert_gt(asprintf(&text, "%s%s", preamble, formula), 0);
    Outcome outcome = run_trial((Trial){.text = text,
                                        .settings = settings_for(FEWOP_GOAL_OPS, 2),
                                        .may_cancel = true,
                                        .inspect = expect_little_cancellation});
    free(text);
    free(formula);
    return outcome.cost.operations;
}

Test(resultants, come_from_minors_and_cancel_little) {
    cr_expect_leq(resultant_operations("bench/families/res_5_4.expr", ""), 205);
    cr_expect_leq(resultant_operations("bench/families/res_8_3.expr", ""), 210);
    cr_expect_leq(resultant_operations("bench/corpus/res_7_4.expr", ""), 450);
}

Test(resultants, may_be_monic_or_lack_coefficients) {
    const char *const preambles[] = {"let a5 = 1;", "let a5 = 1; let b4 = 1;",
                                     "let a0 = 1; let b4 = 1;", "let a4 = 0; let b4 = 1;"};
    for (size_t i = 0; i < COUNT_OF(preambles); i++) {
        cr_expect_leq(resultant_operations("bench/families/res_5_4.expr", preambles[i]), 205, "%s",
                      preambles[i]);
    }
}

Test(resultants, are_not_mistaken_for_a_near_miss) {
    char *text = read_file("bench/families/res_5_4.expr");
    strstr(text, " + 2*")[3] = '3';
    cr_expect_gt(operations_of(text), 400);
    free(text);
}
