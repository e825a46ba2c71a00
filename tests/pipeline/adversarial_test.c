/* The promise of `safe`, on random formulas at points chosen to break it: equal and nearly equal
 * values, round numbers, zeros and extreme sizes. */
#include "api/pipeline.h"
#include "ir/exact.h"
#include "tests/support/random_formula.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

/* A value as written, with a bound on its error: infinite where nothing is promised. */
typedef struct Bounded {
    double value;
    long double error;
    long double terms; /* the sizes of a flat sum's terms, added up; 0 for any other value */
} Bounded;

static const long double ROUNDOFF = DBL_EPSILON / 2;

static Bounded rounded(double value, long double inherited) {
    return (Bounded){value, inherited + ROUNDOFF * fabs(value) + DBL_TRUE_MIN, 0};
}

static Bounded multiply(Bounded a, Bounded b) {
    return rounded(a.value * b.value,
                   fabs(a.value) * b.error + fabs(b.value) * a.error + a.error * b.error);
}

static Bounded divide(Bounded a, Bounded b) {
    long double least = fabs(b.value) - 64 * b.error;
    long double inherited = (a.error + fabs(a.value) / least * b.error) / least;
    return rounded(a.value / b.value, least > 0 ? inherited : INFINITY);
}

/* Two terms round once. More may be regrouped, and are bounded by their sizes. */
static Bounded add(Bounded a, Bounded b, double sign) {
    Bounded sum = rounded(a.value + sign * b.value, a.error + b.error);
    sum.terms = (a.terms ? a.terms : fabs(a.value)) + (b.terms ? b.terms : fabs(b.value));
    sum.error += a.terms || b.terms ? ROUNDOFF * sum.terms : 0;
    return sum;
}

static Bounded power(Bounded base, int32_t exponent) {
    Bounded result = base;
    for (int bit = 30 - __builtin_clz((unsigned)abs(exponent)); bit >= 0; bit--) {
        result = multiply(result, result);
        result = abs(exponent) >> bit & 1 ? multiply(result, base) : result;
    }
    return exponent < 0 ? divide((Bounded){1, 0, 0}, result) : result;
}

/* By trying each operand at the ends of its error, widened so that the trial is not lost in
 * rounding. */
static Bounded apply(Operator op, const Bounded operand[3]) {
    double value =
        operator_apply(op, FEWOP_TYPE_F64, operand[0].value, operand[1].value, operand[2].value);
    if (op == OP_SELECT) {
        return (Bounded){value, operand[operand[0].value != 0 ? 1 : 2].error, 0};
    }
    if (operator_has(op, TRAIT_DISCONTINUOUS)) {
        return (Bounded){value, 0, 0};
    }
    long double inherited = 0;
    for (int trial = 0; trial < 2 * OPERATOR_FACTS[op].arity; trial++) {
        double moved[3] = {operand[0].value, operand[1].value, operand[2].value};
        long double step = 64 * operand[trial / 2].error;
        moved[trial / 2] += (double)(trial % 2 ? step : -step);
        double other = operator_apply(op, FEWOP_TYPE_F64, moved[0], moved[1], moved[2]);
        bool is_wild = !isfinite(step) || (operator_has(op, TRAIT_LIBRARY) && step > 0.1);
        inherited += is_wild || isnan(other) != isnan(value) ? INFINITY
                     : isnan(value)                          ? 0
                                                             : fabsl((long double)other - value);
    }
    return isnan(value) ? (Bounded){value, inherited, 0} : rounded(value, inherited / 16);
}

static Bounded bound_node(const Graph *written, NodeId id, const Bounded *known, const double *in) {
    Node node = graph_node(written, id);
    Bounded operand[3] = {0};
    for (uint32_t i = 0; i < node_arity(node); i++) {
        operand[i] = known[node.operand[i]];
    }
    int32_t exponent;
    if (node.op == OP_INPUT) {
        return (Bounded){in[node.operand[0]], 0, 0};
    }
    if (node_is_literal(node)) {
        double value = graph_literal_value(written, id, FEWOP_TYPE_F64);
        return value == (float)value ? (Bounded){value, 0, 0} : rounded(value, 0);
    }
    if (operator_has(node.op, TRAIT_MARKER) || node.op == OP_NEGATE) {
        return (Bounded){node.op == OP_NEGATE ? -operand[0].value : operand[0].value,
                         operand[0].error, 0};
    }
    Bounded result;
    if (node.op == OP_POW && exact_is_small_exponent(written, node.operand[1], &exponent)) {
        result = power(operand[0], exponent);
    } else if (node.op == OP_ADD || node.op == OP_SUBTRACT) {
        result = add(operand[0], operand[1], node.op == OP_ADD ? 1 : -1);
    } else if (node.op == OP_MULTIPLY || node.op == OP_DIVIDE) {
        result = (node.op == OP_MULTIPLY ? multiply : divide)(operand[0], operand[1]);
    } else {
        return apply(node.op, operand);
    }
    /* Arithmetic hands on a sure domain error. What it makes of overflow is not promised. */
    if (!isfinite(result.value)) {
        bool is_sure = (isnan(operand[0].value) && operand[0].error == 0) ||
                       (isnan(operand[1].value) && operand[1].error == 0);
        result.error = is_sure ? 0 : INFINITY;
    }
    return result;
}

static void choose_point(uint64_t *state, double in[RANDOM_FORMULA_INPUTS]) {
    static const double round_numbers[] = {0, 1, -1, 2, 0.5, 0.1, 3, 10, 49, 0.3, 1e16, -1e-16};
    static const int spans[] = {2, 2, 30, 120, 400, 1000};
    int span = spans[random_below(state, COUNT_OF(spans))];
    for (uint32_t i = 0; i < RANDOM_FORMULA_INPUTS; i++) {
        uint32_t kind = random_below(state, i ? 6 : 3);
        double earlier = i ? in[random_below(state, i)] : 0;
        int exponent = (int)random_below(state, 2 * span) - span;
        in[i] = kind == 0  ? round_numbers[random_below(state, COUNT_OF(round_numbers))]
                : kind < 3 ? ldexp(2 * random_fraction(state) - 1, exponent)
                : kind < 5 ? earlier * (kind == 3 ? 1 : -1)
                           : nextafter(earlier, 0);
    }
}

typedef struct Trial {
    uint64_t seed;
    const char *text;
    const fewop_kernel *kernel;
    size_t promises; /* how many results had a bound to keep */
} Trial;

static void check_points(Job *job, void *context) {
    enum { POINTS = 200, SMALL_FACTOR = 16 };
    Trial *trial = context;
    fewop_options options = FEWOP_OPTIONS_INIT;
    const Graph *written = formula_read(job, trial->text, strlen(trial->text), &options, NULL, 0);
    Bounded *known = arena_array(job->arena, Bounded, written->nodes.count);
    uint64_t state = trial->seed;
    for (int point = 0; point < POINTS; point++) {
        double in[RANDOM_FORMULA_INPUTS];
        double out[8];
        choose_point(&state, in);
        fewop_function(trial->kernel)(in, out);
        for (NodeId id = 0; id < written->nodes.count; id++) {
            known[id] = bound_node(written, id, known, in);
        }
        for (uint32_t i = 0; i < written->outputs.count; i++) {
            Bounded expected = known[written->outputs.items[i]];
            if (!(SMALL_FACTOR * expected.error < DBL_MAX) || isinf(expected.value)) {
                continue;
            }
            trial->promises++;
            bool holds = isnan(expected.value) ? isnan(out[i])
                                               : fabsl((long double)out[i] - expected.value) <=
                                                     SMALL_FACTOR * expected.error;
            if (!holds) {
                cr_assert_fail(
                    "seed %lu: output %u is %.17g, not %.17g within %Lg, at x0=%.17g x1=%.17g "
                    "x2=%.17g x3=%.17g x4=%.17g x5=%.17g of\n%s",
                    trial->seed, i, out[i], expected.value, expected.error, in[0], in[1], in[2],
                    in[3], in[4], in[5], trial->text);
            }
        }
    }
}

static void check_kind(FormulaKind kind) {
    const char *wanted = getenv("FEWOP_TEST_SEEDS");
    uint64_t seeds = wanted ? strtoull(wanted, NULL, 10) : 500;
    size_t promises = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        char *text = random_formula(seed, kind, 2 + seed % 31);
        fewop_options options = FEWOP_OPTIONS_INIT;
        options.goal = (fewop_goal)(seed % 3);
        options.effort = seed % 7 == 0 ? 2 : 1;
        fewop_kernel *kernel;
        cr_assert_eq(fewop_compile(text, strlen(text), &options, &kernel, NULL), FEWOP_OK);
        Trial trial = {seed, text, kernel, 0};
        cr_assert_eq(job_run(check_points, &trial, NULL), FEWOP_OK);
        promises += trial.promises;
        fewop_free(kernel);
        free(text);
    }
    cr_assert_gt(promises, seeds * 100);
}

Test(adversarial, polynomials) {
    check_kind(FORMULA_POLYNOMIAL);
}

Test(adversarial, rational_functions) {
    check_kind(FORMULA_RATIONAL);
}

Test(adversarial, decisions) {
    check_kind(FORMULA_ARITHMETIC);
}

Test(adversarial, library_functions) {
    check_kind(FORMULA_LIBRARY);
}

static void check_outputs_show(Job *job, void *context) {
    const char *text = context;
    fewop_options options = FEWOP_OPTIONS_INIT;
    Settings settings = {.goal = FEWOP_GOAL_OPS, .effort = 1, .fma = true};
    const Graph *written = formula_read(job, text + 2, strlen(text + 2), &options, NULL, 0);
    Window window = pipeline_optimize(written, &settings).program.window;
    cr_assert_gt(window.count, 0, "%s", text);
    cr_assert_eq(window.shows_in_outputs, text[0] == 'y', "%s", text);
}

Test(window, knows_when_the_outputs_show_all_harm) {
    static const char *const cases[] = {"y a*x + a*y + a*z", "y sin(3*a*x + 3*a*y)",
                                        "n a*x*y + a*z*y + a*b", "n exp(-a*x - a*y - a*z)",
                                        "n a/b/c + x + x + x"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_eq(job_run(check_outputs_show, (void *)cases[i], NULL), FEWOP_OK);
    }
}
