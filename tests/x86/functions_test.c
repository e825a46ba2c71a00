/* Library functions, inline or from SLEEF, against MPFR. */
#include "tests/x86/harness.h"

#include "codegen/x86/lower.h"
#include "runtime/math.h"

#include <math.h>
#include <mpfr.h>

typedef struct Reference {
    Operator op;
    int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
} Reference;

#define UNARY(op, name)                                                                            \
    { OP_##op, mpfr_##name, NULL }
static const Reference REFERENCES[] = {UNARY(EXP, exp),
                                       UNARY(EXP2, exp2),
                                       UNARY(EXPM1, expm1),
                                       UNARY(LOG, log),
                                       UNARY(LOG2, log2),
                                       UNARY(LOG10, log10),
                                       UNARY(LOG1P, log1p),
                                       UNARY(CBRT, cbrt),
                                       UNARY(SIN, sin),
                                       UNARY(COS, cos),
                                       UNARY(TAN, tan),
                                       UNARY(ASIN, asin),
                                       UNARY(ACOS, acos),
                                       UNARY(ATAN, atan),
                                       UNARY(SINH, sinh),
                                       UNARY(COSH, cosh),
                                       UNARY(TANH, tanh),
                                       UNARY(ASINH, asinh),
                                       UNARY(ACOSH, acosh),
                                       UNARY(ATANH, atanh),
                                       UNARY(ERF, erf),
                                       {OP_POW, NULL, mpfr_pow},
                                       {OP_HYPOT, NULL, mpfr_hypot},
                                       {OP_ATAN2, NULL, mpfr_atan2}};

static double error_in_ulps(const Reference *reference, fewop_type type, const double *in,
                            double got) {
    MPFR_DECL_INIT(a, 53);
    MPFR_DECL_INIT(b, 53);
    MPFR_DECL_INIT(exact, 100);
    mpfr_set_d(a, in[0], MPFR_RNDN);
    mpfr_set_d(b, in[1], MPFR_RNDN);
    if (reference->unary) {
        reference->unary(exact, a, MPFR_RNDN);
    } else {
        reference->binary(exact, a, b, MPFR_RNDN);
    }
    double nearest = round_to_type(mpfr_get_d(exact, MPFR_RNDN), type);
    if (!isfinite(nearest) || !isfinite(got) || mpfr_zero_p(exact)) {
        return is_same(got, nearest) ? 0 : INFINITY;
    }
    long last_place = mpfr_get_exp(exact) - (type == FEWOP_TYPE_F32 ? 24 : 53);
    long least_place = type == FEWOP_TYPE_F32 ? -149 : -1074;
    mpfr_sub_d(exact, exact, got, MPFR_RNDN);
    mpfr_mul_2si(exact, exact, last_place > least_place ? -last_place : -least_place, MPFR_RNDN);
    return fabs(mpfr_get_d(exact, MPFR_RNDN));
}

static double random_argument(Trial *trial) {
    uint64_t *random = &trial->random;
    bool is_float = trial->type == FEWOP_TYPE_F32;
    double fraction = random_fraction(random);
    double sign = random_below(random, 4) ? 1 : -1;
    double choices[] = {
        random_value(trial),
        sign * 2 * fraction,
        sign * ldexp(1 + fraction, (int)random_below(random, 40) - 14),
        sign * ldexp(1 + fraction, ((int)random_below(random, 2100) - 1076) / (is_float ? 7 : 1)),
        floor(ldexp(fraction, (int)random_below(random, 25))) * M_PI_2, /* near a zero or a pole */
        sign * (is_float ? 85 + 25 * fraction : 706 + 45 * fraction)};  /* near overflow, or zero */
    return round_to_type(choices[random_below(random, COUNT_OF(choices))], trial->type);
}

static void check_accuracy(Trial *trial) {
    for (const Reference *each = REFERENCES; each < REFERENCES + COUNT_OF(REFERENCES); each++) {

        size_t rows = function_is_expanded(each->op) ? 16384 : 1024;
        Graph *graph = trial_graph(trial, 2);
        add_output(graph, graph_binary(graph, each->op, 0, each->binary ? 1 : NO_NODE));
        double *in = arena_array(graph->arena, double, 2 * rows + 2);
        double *out = arena_array(graph->arena, double, rows);
        double *moved = arena_array(graph->arena, double, rows);
        for (size_t i = 0; i < 2 * rows + 2; i++) {
            in[i] = random_argument(trial);
        }
        run_packed(trial, graph, &(PackedRequest){0}, in, out, rows);
        run_packed(trial, graph, &(PackedRequest){0}, in + 2, moved, rows);
        for (size_t row = 1; row < rows; row++) {
            double error = error_in_ulps(each, trial->type, in + 2 * row, out[row]);
            double library = operator_apply(each->op, trial->type, in[2 * row], in[2 * row + 1], 0);
            if ((error > 1 && !is_same(out[row], library)) || !is_same(out[row], moved[row - 1])) {
                cr_expect_fail("%s, type %d: %s(%a, %a) is %a, or %a in another lane: %.2f ULP",
                               trial->target->name, trial->type, OPERATOR_FACTS[each->op].name,
                               in[2 * row], in[2 * row + 1], out[row], moved[row - 1], error);
                break;
            }
        }
    }
}

Test(functions, within_one_ulp_in_any_lane) {
    for_each_trial(check_accuracy, 1);
}

/* Calls of scaled inputs, so that one row's calls and products share vectors. */
static void check_lanes(Trial *trial) {
    static const Operator OPS[] = {OP_SIN, OP_COS, OP_EXP, OP_LOG, OP_TANH, OP_SINH};
    enum { ROWS = 16 };
    uint32_t count = 1 + random_below(&trial->random, 20);
    Graph *graph = trial_graph(trial, count);
    for (uint32_t slot = 0; slot < count; slot++) {
        NodeId scaled = graph_binary(graph, OP_MULTIPLY, slot, graph_constant(graph, slot + 1));
        NodeId call = graph_unary(graph, OPS[random_below(&trial->random, COUNT_OF(OPS))], scaled);
        add_output(graph, call);
        if (random_below(&trial->random, 2)) {
            add_output(graph, graph_unary(graph, OP_COS, scaled));
        }
    }
    double *in = arena_array(graph->arena, double, ROWS *count);
    for (uint32_t i = 0; i < ROWS * count; i++) {
        in[i] = random_argument(trial);
    }
    double got[ROWS * 40];
    double wanted[ROWS * 40];
    run_scalar(trial, &(Program){.type = trial->type, .optimized = graph}, in, got, ROWS);
    run_reference(trial, graph, in, wanted, ROWS);
    bool is_float = trial->type == FEWOP_TYPE_F32;
    for (uint32_t i = 0; i < ROWS * graph->outputs.count; i++) {
        double allowed =
            is_float ? fabs(wanted[i]) * 0x1p-22 + 0x1p-149 : fabs(wanted[i]) * 0x1p-50 + 0x1p-1074;
        cr_assert(is_same(got[i], wanted[i]) || fabs(got[i] - wanted[i]) <= allowed,
                  "%s: %a, not %a", trial->target->name, got[i], wanted[i]);
    }
}

Test(functions, calls_of_one_row_share_vectors) {
    for_each_trial(check_lanes, 60);
}
