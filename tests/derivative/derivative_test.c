/* Jacobians, evaluated straight from the written graph. python/tests checks them against SymPy. */
#include "ir/derivative.h"
#include "ir/derivative_graph.h"
#include "ir/verify.h"
#include "parse/parse.h"
#include "support/buffer.h"
#include "tests/support/random_formula.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_RESULTS = 512 };

typedef struct Trial {
    const char *text;
    const double *inputs;
    uint32_t first_slot;
    uint32_t slot_count; /* 0 for all */

    double results[MOST_RESULTS]; /* the first of the values, then derivatives */
    uint32_t value_count;
    uint32_t result_count;
    uint32_t structural_zeros;
    uint32_t nodes_added;
    char last_name[32];
} Trial;

static void evaluate(const Graph *graph, Trial *trial) {
    double *values = arena_zeroed(graph->arena, double, graph->nodes.count);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        double operands[3] = {0};
        for (uint32_t i = 0; i < node_arity(node); i++) {
            operands[i] = values[node.operand[i]];
        }
        if (node.op == OP_INPUT) {
            values[id] = trial->inputs ? trial->inputs[node.operand[0]] : 1;
        } else if (node_is_literal(node)) {
            values[id] = graph_literal_value(graph, id, FEWOP_TYPE_F64);
        } else if (operator_has(node.op, TRAIT_VALUE)) {
            values[id] =
                operator_apply(node.op, FEWOP_TYPE_F64, operands[0], operands[1], operands[2]);
        } else {
            values[id] = operands[0];
        }
    }
    trial->result_count = graph->outputs.count;
    for (uint32_t i = 0; i < graph->outputs.count; i++) {
        Node node = graph_node(graph, graph->outputs.items[i]);
        trial->structural_zeros += node.op == OP_NUMBER && node_number(node) == NUMBER_ZERO;
        if (i < MOST_RESULTS) {
            trial->results[i] = values[graph->outputs.items[i]];
        }
    }
}

static void run_trial(Job *job, void *context) {
    Trial *trial = context;
    HostFunction host = {.name = "host", .arity = 1, .pure = true};
    ParseOptions options = {.functions = &host, .function_count = 1};
    Graph *graph = parse_formula(job, trial->text, strlen(trial->text), &options);
    uint32_t count = trial->slot_count ? trial->slot_count : graph->signature->inputs.list.count;
    uint32_t *slots = arena_array(job->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        slots[i] = trial->first_slot + i;
    }
    trial->value_count = graph->outputs.count;
    uint32_t before = graph->nodes.count;
    derivative_add_jacobian(graph, slots, count);
    trial->nodes_added = graph->nodes.count - before;
    graph_verify(graph, FORM_WRITTEN);
    snprintf(trial->last_name, sizeof trial->last_name, "%s",
             array_last(&graph->signature->outputs.list));
    evaluate(graph, trial);
}

static Trial run(Trial trial) {
    fewop_error error;
    cr_assert_eq(job_run(run_trial, &trial, &error), FEWOP_OK, "%.200s: %s", trial.text,
                 error.message);
    return trial;
}

static fewop_error failure(const char *text) {
    Trial trial = {.text = text};
    fewop_error error;
    cr_assert_neq(job_run(run_trial, &trial, &error), FEWOP_OK, "%.200s", text);
    return error;
}

static bool is_close(double got, double wanted, double tolerance) {
    return got == wanted || fabs(got - wanted) <= tolerance * fabs(wanted);
}

/* d(expression)/dx. Many outputs and one input make for forward mode, and the opposite for
 * reverse mode. */
static void expect_slope(const char *expression, double x, double y, double wanted) {
    char text[512];
    double inputs[] = {x, y, 1, 1, 1, 1, 1, 1};
    snprintf(text, sizeof text, "input x, y; f = %s; g = f*y; h = g*y; i = h*y", expression);
    double forward = run((Trial){text, inputs, .slot_count = 1}).results[4];
    cr_expect(is_close(forward, wanted, 1e-14), "forward: %s at %g is %.17g, not %.17g", expression,
              x, forward, wanted);
    snprintf(text, sizeof text, "input x, y, a, b, c, d, e, f; (%s + a*b*c*d*e*f)*a*b*c*d*e*f",
             expression);
    double reverse = run((Trial){.text = text, .inputs = inputs}).results[1];
    cr_expect(is_close(reverse, wanted, 1e-14), "reverse: %s at %g is %.17g, not %.17g", expression,
              x, reverse, wanted);
}

Test(derivative, every_operator_of_the_written_form_has_a_rule) {
    for (Operator op = 0; op < OPERATOR_COUNT; op++) {
        bool is_written = op != OP_SUM && op != OP_PRODUCT && op != OP_RECIPROCAL;
        cr_expect_eq(derivative_has_rule(op), is_written, "%s", OPERATOR_FACTS[op].name);
    }
}

static void check_operator(Job *job, void *context) {
    Operator op = *(Operator *)context;
    static const char TEXT[] = "input a, b, c; f = a + b + c";
    static const double POINTS[][3] = {
        {0.3, 0.7, 0.2}, {1.7, 0.4, 2.6}, {-0.6, 2.3, 1.1}, {-3.4, -1.3, 0.9}, {3, 2.4, 0.5}};
    Graph *graph = parse_formula(job, TEXT, strlen(TEXT), &(ParseOptions){0});
    Node node = {op, {NO_NODE, NO_NODE, NO_NODE}};
    for (uint32_t i = 0; i < node_arity(node); i++) {
        node.operand[i] = graph_input(graph, i);
    }
    graph->outputs.items[0] = graph_add(graph, node);
    derivative_add_jacobian(graph, (uint32_t[]){0, 1, 2}, 3);
    unsigned checked = 0;
    for (size_t p = 0; p < COUNT_OF(POINTS); p++) {
        Trial trial = {.inputs = POINTS[p]};
        evaluate(graph, &trial);
        for (uint32_t i = 0; i < node_arity(node); i++) {
            const double STEP = 1e-6;
            double sides[2];
            for (int side = 0; side < 2; side++) {
                double at[3] = {POINTS[p][0], POINTS[p][1], POINTS[p][2]};
                at[i] += side ? STEP : -STEP;
                sides[side] = operator_apply(op, FEWOP_TYPE_F64, at[0], at[1], at[2]);
            }
            double wanted = (sides[1] - sides[0]) / (2 * STEP);
            if (fabs(wanted) < 1e4) { /* neither a step nor outside the domain */
                cr_expect(fabs(trial.results[1 + i] - wanted) < 1e-7 * (1 + fabs(wanted)),
                          "%s, operand %u, point %zu: %g, not %g", OPERATOR_FACTS[op].name, i, p,
                          trial.results[1 + i], wanted);
                checked++;
            }
        }
    }
    cr_expect_gt(checked, 0, "%s", OPERATOR_FACTS[op].name);
}

Test(derivative, every_rule_matches_a_difference_quotient) {
    for (Operator op = 0; op < OPERATOR_COUNT; op++) {
        if (operator_has(op, TRAIT_VALUE)) {
            cr_expect_eq(job_run(check_operator, &op, NULL), FEWOP_OK);
        }
    }
}

Test(derivative, a_branch_not_taken_poisons_nothing) {
    expect_slope("(x > 0 ? sqrt(x) : 3*x)", -4, 1, 3);
    expect_slope("(x > 0 ? sqrt(x) : 3*x)", 4, 1, 0.25);
    expect_slope("(x != 0 ? sin(x)/x : 1)", 0, 1, 0);
    expect_slope("(x > 1 ? log(x - 1) : x < -1 ? sqrt(-1 - x) : x*x)", 0.25, 1, 0.5);
    expect_slope("(x > 1 ? log(x - 1) : x < -1 ? sqrt(-1 - x) : x*x)", -5, 1, -0.25);
    expect_slope("(x > 0 ? sqrt(x) : 0) + (y > 0 ? 2*sqrt(x) : 0) + x", -1, -1, 1);
    expect_slope("(x > 0 ? sqrt(x) : 0) + (y > 0 ? 2*sqrt(x) : 0) + x", 4, -1, 1.25);
    expect_slope("sqrt(x > 0 ? x : 0)", -1, 1, 0);
    expect_slope("sqrt(max(x, 0))", -1, 1, 0);
    expect_slope("sqrt(max(0, x))", 0, 1, 0);
    expect_slope("sqrt(-min(x, 0))", -4, 1, -0.25);
    expect_slope("max(sqrt(x), 2*x)", -1, 1, 2);
    expect_slope("min(2*x, sqrt(x))", -1, 1, 2);
    expect_slope("sqrt(fdim(x, y))", 0, 1, 0);
    expect_slope("sqrt(floor(x)) + x", 0.5, 1, 1);
}

Test(derivative, kinks_and_powers_at_zero) {
    expect_slope("abs(x)", 0, 1, 0);
    expect_slope("x*sqrt(abs(x))", 0, 1, 0);
    expect_slope("hypot(x, y)^2", 0, 0, 0);
    expect_slope("x^0", 0, 1, 0);
    expect_slope("x^1", 0, 1, 1);
    expect_slope("x^(3/2)", 0, 1, 0);
    expect_slope("x^y", 0, 0, 0);
    expect_slope("x^y", 0, 1, 1);
    expect_slope("x^y", 0, 2, 0);
    expect_slope("x^y", -2, 3, 12);
    expect_slope("y^x", 2, 0, 0);
    expect_slope("x^-2", -2, 1, 0.25);
}

/* The values are mpmath's. */
Test(derivative, rules_keep_their_digits) {
    expect_slope("tanh(x)", 20, 1, 1.6993417021166356e-17);
    expect_slope("expm1(x)", -50, 1, 1.9287498479639178e-22);
    expect_slope("asin(x)", 1 - 0x1p-40, 1, 741455.2001896339);
    expect_slope("atanh(x)", 1 - 0x1p-40, 1, 549755813888.25);
    expect_slope("acosh(x)", 1e200, 1, 1e-200);
    expect_slope("asinh(x)", 1e200, 1, 1e-200);
    expect_slope("atan2(x, y)", 1e-200, 1e-200, 5e199);
    expect_slope("y/x", 1e200, 1e200, -1e-200);
    expect_slope("lgamma(x)", 1, 1, -0.57721566490153286);
    expect_slope("lgamma(x)", 1e-9, 1, -1000000000.5772156);
    expect_slope("lgamma(x)", 1e300, 1, 690.77552789821371);
    expect_slope("lgamma(x)", -2.5, 1, 1.1031566406452432);
    expect_slope("fmod(y, x)", 0.1, 1, -9);
}

Test(derivative, entries_follow_the_outputs_and_zeros_are_structural) {
    Trial trial = run((Trial){.text = "input x, y, z; f = x*y; g = 3*y + (x < z); h = x",
                              .inputs = (double[]){2, 5, 7}});
    double wanted[] = {10, 16, 2, 5, 2, 0, 0, 3, 0, 1, 0, 0};
    cr_assert_eq(trial.result_count, COUNT_OF(wanted));
    cr_expect_arr_eq(trial.results, wanted, sizeof wanted);
    cr_expect_eq(trial.structural_zeros, 5);
    cr_expect_str_eq(trial.last_name, "dh_dz");
}

Test(derivative, a_whole_jacobian_agrees_with_its_columns) {
    static const double INPUTS[RANDOM_FORMULA_INPUTS] = {0.7, 1.3, -0.4, 2.1, 0.9, -1.6};
    unsigned compared = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        char *text = random_formula(seed, FORMULA_LIBRARY, 40);
        Trial whole = run((Trial){.text = text, .inputs = INPUTS});
        for (uint32_t slot = 0; slot < RANDOM_FORMULA_INPUTS; slot++) {
            Trial column = run((Trial){text, INPUTS, .first_slot = slot, .slot_count = 1});
            for (uint32_t i = 0; i < whole.value_count; i++) {
                double got = whole.results[whole.value_count + i * RANDOM_FORMULA_INPUTS + slot];
                double wanted = column.results[whole.value_count + i];
                if (isfinite(whole.results[i]) && isfinite(wanted) && fabs(wanted) < 1e6) {
                    cr_expect(fabs(got - wanted) < 1e-7 * (1 + fabs(wanted)), "%s: %g, not %g",
                              text, got, wanted);
                    compared++;
                }
            }
        }
        free(text);
    }
    cr_expect_gt(compared, 1000);
}

Test(derivative, errors) {
    fewop_error error = failure("f = x +\n  host(2*x)");
    cr_expect(error.line == 2 && error.column == 3 && strstr(error.message, "'host'"));
    cr_expect(strstr(failure("f = x*x; df_dx = 1").message, "'df_dx', which is taken"));
    cr_expect(strstr(failure("f = x*df_dx").message, "'df_dx', which is taken"));
    run((Trial){.text = "input x, y; f = host(x) > 0 ? x*host(y) : 0", .slot_count = 1});
}

typedef struct Repeated {
    const char *first;
    const char *line; /* a format that may use its number twice */
    unsigned count;
    const char *last;
} Repeated;

static char *repeat(Repeated repeated) {
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    fputs(repeated.first, stream);
    for (unsigned i = 0; i < repeated.count; i++) {
        fprintf(stream, repeated.line, i, i);
    }
    fputs(repeated.last, stream);
    fclose(stream);
    return text;
}

/* In the wrong mode, or with guards that nest, each of these would be quadratic. */
Test(derivative, size_stays_linear) {
    enum { COUNT = 20000 };
    static const Repeated CASES[] = {
        {"let s = y;", "let s = sin(s)*x%u;", COUNT, "f = s"},
        {"let s = y;", "let s = s*y + 1; f%u = s;", COUNT, ""},
        {"f = y", "*x%u", COUNT, ""},
        {"let s = y;", "let s = x%u > 0 ? s*y : x%u;", COUNT, "f = s"},
        {"let s = y;", "let s = max(s*y, x%u) + abs(s);", COUNT, "f = s"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *text = repeat(CASES[i]);
        cr_expect_lt(run((Trial){.text = text}).nodes_added, 40 * COUNT, "case %zu", i);
        free(text);
    }
}

Test(derivative, too_many_entries_are_refused) {
    char *text = repeat((Repeated){"", "f%u = x%u;", 3000, ""});
    cr_expect_eq(failure(text).status, FEWOP_TOO_LARGE);
    free(text);
}
