/* What values cannot show: markers, host calls, limits and size. */
#include "ir/verify.h"
#include "parse/parse.h"
#include "support/buffer.h"
#include "tests/parse/reading.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Reading {
    const char *text;
    ParseOptions options;
    char shown[512]; /* the first output, or the last effect, of a small graph */
    uint32_t inputs;
    uint32_t outputs;
} Reading;

static const char *show(const Graph *graph, NodeId root) {
    const char **texts = arena_array(graph->arena, const char *, root + 1);
    for (NodeId id = 0; id <= root; id++) {
        Node node = graph_node(graph, id);
        Buffer text = {.arena = graph->arena};
        if (node_is_literal(node)) {
            buffer_format(&text, "%d", (int)graph_literal_value(graph, id, FEWOP_TYPE_F64));
        } else {
            buffer_text(&text, node.op == OP_INPUT
                                   ? graph->signature->inputs.list.items[node.operand[0]]
                                   : OPERATOR_FACTS[node.op].name);
        }
        for (uint32_t i = 0; i < node_arity(node); i++) {
            buffer_format(&text, "%s%s%s", i ? "," : "(", texts[node.operand[i]],
                          i + 1 == node_arity(node) ? ")" : "");
        }
        texts[id] = buffer_string(&text);
    }
    return texts[root];
}

static void read_text(Job *job, void *context) {
    Reading *reading = context;
    const Graph *graph =
        parse_formula(job, reading->text, strlen(reading->text), &reading->options);
    graph_verify(graph, FORM_WRITTEN);
    reading->inputs = graph->signature->inputs.list.count;
    reading->outputs = graph->outputs.count;
    if (graph->nodes.count < 100) {
        (void)snprintf(reading->shown, sizeof reading->shown, "%s",
                       show(graph, graph->last_effect == NO_NODE ? graph->outputs.items[0]
                                                                 : graph->last_effect));
    }
}

static void expect_graph(const char *text, ParseOptions options, const char *expected) {
    Reading reading = {.text = text, .options = options};
    fewop_error error;
    cr_expect_eq(job_run(read_text, &reading, &error), FEWOP_OK, "%s: %s", text, error.message);
    cr_expect_str_eq(reading.shown, expected, "%s gives %s", text, reading.shown);
}

Test(graph, keeps_how_it_was_written) {
    ParseOptions options = {0};
    expect_graph("((a + b)) + sin(a + b) + (a)", options,
                 "add(add(parentheses(add(a,b)),sin(add(a,b))),a)");
    expect_graph("let t = a + b; t - a", options, "subtract(rounded(add(a,b)),a)");
    expect_graph("s = a*b; s += a - b", options,
                 "add(partial(multiply(a,b)),partial(subtract(a,b)))");
    expect_graph("let t = a*b; s += t", options, "add(s,partial(rounded(multiply(a,b))))");
    expect_graph("def f(x) = x + 1; f(a + b)", options, "rounded(add(rounded(add(a,b)),1))");
    expect_graph("sum(i, 1, 3, x[i])", options, "parentheses(add(add(x[1],x[2]),x[3]))");
    expect_graph("let t = a + b; y = 1", (ParseOptions){.outputs = "t, y"}, "add(a,b)");
}

Test(graph, chains_effects_under_their_conditions) {
    HostFunction functions[] = {{.name = "tick", .arity = 1},
                                {.name = "sin", .arity = 1, .pure = true}};
    ParseOptions options = {.functions = functions,
                            .function_count = 2,
                            .constants = &(fewop_constant){"g", 9},
                            .constant_count = 1};
    expect_graph("sin(g)", options, "call(argument(function,9))");
    expect_graph("tick(1); a ? 0 : b && tick(2)", options,
                 "effect(argument(function,2),and(not(a),b),effect(argument(function,1),1,1))");
    expect_graph("a || tick(1)", options, "effect(argument(function,1),not(a),1)");
}

Test(graph, spells_every_operator_by_its_name) {
    static const char *const ARGUMENTS[] = {"", "a", "a,b", "a,b,c"};
    for (Operator op = 0; op < OPERATOR_COUNT; op++) {
        char text[100];
        if (operator_has(op, TRAIT_VALUE)) {
            (void)snprintf(text, sizeof text, "%s(%s)", OPERATOR_FACTS[op].name,
                           ARGUMENTS[OPERATOR_FACTS[op].arity]);
            double value =
                strtod(strrchr(read_and_evaluate("fewop", text, "a=0.75 b=2 c=3"), '=') + 1, NULL);
            double expected = operator_apply(op, FEWOP_TYPE_F64, 0.75, 2, 3);
            cr_expect(isnan(expected) ? isnan(value)
                                      : fabs(value - expected) <= 1e-11 * fabs(expected),
                      "%s", text);
        }
    }
}

Test(graph, closed_sums_are_as_accurate_as_loops) {
    static const int BOUNDS[][2] = {{1, 1},  {0, 1},    {-1, 2},           {1, 5},
                                    {-3, 4}, {-50, 61}, {1000000, 1000003}};
    for (int degree = 0; degree <= 20; degree++) {
        for (size_t k = 0; k < COUNT_OF(BOUNDS); k++) {
            char text[50];
            char values[50];
            long double sum = 0;
            for (int i = BOUNDS[k][0]; i <= BOUNDS[k][1]; i++) {
                sum += powl(i, degree);
            }
            (void)snprintf(text, sizeof text, "sum(i, a, b, i^%d)/s - 1", degree);
            (void)snprintf(values, sizeof values, "a=%d b=%d s=%.17Lg", BOUNDS[k][0], BOUNDS[k][1],
                           sum);
            const char *report = read_and_evaluate("fewop", text, values);
            cr_expect(fabs(strtod(strrchr(report, '=') + 1, NULL)) < 1e-14, "%s %s: %s", text,
                      values, report);
        }
    }
}

/* `start`, then `count` times each of the formats `before`, with i + 1 and i, `middle`, and
 * `after`. */
static fewop_status read_repeated(Reading *reading, const char *start, const char *before,
                                  const char *middle, const char *after, int count) {
    char *text = malloc(100 + (size_t)count * 50);
    char *end = stpcpy(text, start);
    for (int i = 0; i < count; i++) {
        end += sprintf(end, before, i + 1, i, i);
    }
    end = stpcpy(end, middle);
    for (int i = 0; i < count; i++) {
        end = stpcpy(end, after);
    }
    reading->text = text;
    fewop_status status = job_run(read_text, reading, NULL);
    reading->text = NULL;
    free(text);
    return status;
}

Test(graph, reads_deep_and_long_texts) {
    enum { COUNT = 100000 };
    Reading reading = {0};
    cr_expect_eq(read_repeated(&reading, "", "1 + x*sin((", "x", "))", COUNT), FEWOP_OK);
    cr_expect_eq(read_repeated(&reading, "", "{ let x = x + %d; ", "x", "}", COUNT), FEWOP_OK);
    cr_expect_eq(read_repeated(&reading, "", "x < %d ? %d : ", "x", "", COUNT), FEWOP_OK);
    cr_expect_eq(read_repeated(&reading, "", "y%d = x[%d]\n", "", "", COUNT), FEWOP_OK);
    cr_expect(reading.inputs == COUNT && reading.outputs == COUNT);
}

Test(graph, refuses_what_explodes) {
    Reading reading = {0};
    cr_expect_eq(read_repeated(&reading, "def f0(x) = x;", "def f%d(x) = f%d(x) + f%d(x);",
                               "f60(x)", "", 60),
                 FEWOP_TOO_LARGE);
    cr_expect_eq(read_repeated(&reading, "for i = 1..1e9 { y = i }", "", "", "", 0),
                 FEWOP_TOO_LARGE);
    cr_expect_eq(read_repeated(&reading, "sum(i, 1, n, i^21)", "", "", "", 0), FEWOP_TOO_LARGE);
}

Test(graph, names_the_dialect_of_a_file) {
    const char *dialect;
    cr_expect(!fewop_dialect_of_file("a.b/x.F90", &dialect, NULL) && !strcmp(dialect, "fortran"));
    cr_expect(!fewop_dialect_of_file("a.c/x", &dialect, NULL) && !strcmp(dialect, "fewop"));
    cr_expect_eq(fewop_dialect_of_file("x.m", &dialect, NULL), FEWOP_BAD_INPUT);
}

static void suggest(Job *job, void *context) {
    (void)context;
    cr_expect_str_eq(parse_likely_function(job, NULL, "Sine"), "sin");
    cr_expect_str_eq(parse_likely_function(job, "mathematica", "sqr"), "Sqrt");
    cr_expect_null(parse_likely_function(job, NULL, "polylog"));
}

Test(graph, suggests_functions_for_slips) {
    cr_expect_eq(job_run(suggest, NULL, NULL), FEWOP_OK);
}
