#include "api/check_reference.h"

#include "api/check_operator.h"
#include "api/check_steps.h"
#include "ir/exact.h"
#include "ir/number_mpfr.h"
#include "support/hash.h"

#include <float.h>
#include <math.h>

/* The last tells the smallest double from zero beside the largest. */
static const mpfr_prec_t PRECISIONS[] = {192, 640, 2304};

enum {
    SETTLED_BITS = 10, /* below the last place of the type */
    PRINTED_BITS_LOST = 6,
    WORK_OF_CALL = 50,
    LONG_DOUBLE_BITS = 64
};

struct Reference {
    const Graph *written;
    fewop_type type;
    Coarseness coarseness;
    Steps steps;
    Ball *registers_at[COUNT_OF(PRECISIONS)]; /* made on first use, with two spare ones */
    Ball *registers;
    long double unit[RADIUS_COUNT]; /* of an operation's rounding */
    long double least;              /* subnormal of the type */
    uint64_t work;
    /* Of the current step. */
    const Ball **operands;
    mpfr_srcptr *centers;
    double *arguments;
};

static int digits_of(fewop_type type) {
    return type == FEWOP_TYPE_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
}

long double unit_in_last_place(long double size, fewop_type type) {
    bool is_float = type == FEWOP_TYPE_F32;
    size = fminl(fmaxl(size, is_float ? FLT_MIN : DBL_MIN), is_float ? FLT_MAX : DBL_MAX);
    return ldexpl(1, ilogbl(size) + 1 - digits_of(type));
}

/* mpfr_get_ld costs several multiplications, so it is kept for what a double cannot hold. */
static long double size_of(mpfr_srcptr value) {
    double size = fabs(mpfr_get_d(value, MPFR_RNDN));
    return isnormal(size) || !mpfr_regular_p(value) ? size : fabsl(mpfr_get_ld(value, MPFR_RNDN));
}

long double precise_distance(mpfr_srcptr a, mpfr_srcptr b) {
    if (mpfr_nan_p(a) || mpfr_nan_p(b)) {
        return mpfr_nan_p(a) && mpfr_nan_p(b) ? 0 : INFINITY;
    }
    if (mpfr_equal_p(a, b)) {
        return 0;
    }
    MPFR_DECL_INIT(difference, LONG_DOUBLE_BITS);
    mpfr_sub(difference, a, b, MPFR_RNDN);
    return size_of(difference);
}

static void release_caches(void *unused) {
    (void)unused;
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}

Reference *reference_new(const Graph *written, fewop_type type, Coarseness coarseness) {
    Arena *arena = written->job->arena;
    job_defer(written->job, release_caches, NULL);
    Reference *reference = arena_array(arena, Reference, 1);
    Steps steps = steps_of(written);
    *reference = (Reference){.written = written,
                             .type = type,
                             .coarseness = coarseness,
                             .steps = steps,
                             .operands = arena_array(arena, const Ball *, steps.most_operands),
                             .centers = arena_array(arena, mpfr_srcptr, steps.most_operands),
                             .arguments = arena_array(arena, double, steps.most_operands)};
    if (coarseness == COARSE_OPERATIONS) {
        reference->unit[RADIUS_COARSE] = ldexpl(1, -digits_of(type));
        reference->least = unit_in_last_place(0, type);
    }
    return reference;
}

/* The digits live in the arena, so a failed job leaves MPFR nothing to free. */
static Ball *new_registers(Arena *arena, size_t count, mpfr_prec_t precision) {
    Ball *registers = arena_array(arena, Ball, count);
    size_t size = mpfr_custom_get_size(precision);
    char *digits = arena_allocate(arena, count, size);
    for (size_t i = 0; i < count; i++) {
        mpfr_custom_init(digits + i * size, precision);
        mpfr_custom_init_set(registers[i].center, MPFR_NAN_KIND, 0, precision, digits + i * size);
    }
    return registers;
}

static mpfr_ptr spare(const Reference *reference, uint32_t index) {
    return reference->registers[reference->steps.register_count + index].center;
}

/* ---- Values ---- */

/* A function that only the linker knows is the same arbitrary one wherever it has that name. */
static int call_unknown(const Reference *reference, const HostFunction *function, mpfr_ptr result) {
    uint64_t state = hash_bytes(function->name, strlen(function->name));
    mpfr_set_d(result, random_fraction(&state), MPFR_RNDN);
    for (uint32_t i = 0; i < function->arity; i++) {
        mpfr_mul_d(result, result, 1 + random_fraction(&state), MPFR_RNDN);
        mpfr_add(result, result, reference->centers[i], MPFR_RNDN);
        mpfr_asinh(result, result, MPFR_RNDN);
    }
    return 1;
}

static int call(const Reference *reference, const Step *step, mpfr_ptr result) {
    const Graph *written = reference->written;
    uint32_t index = graph_node(written, step->node).operand[0];
    const HostFunction *function = &written->signature->functions.items[index];
    if (step->op == OP_EFFECT && mpfr_zero_p(reference->centers[step->operand_count - 1])) {
        return mpfr_set_ui(result, 0, MPFR_RNDN);
    }
    if (!function->invoke) {
        return call_unknown(reference, function, result);
    }
    for (uint32_t i = 0; i < function->arity; i++) {
        reference->arguments[i] = mpfr_get_d(reference->centers[i], MPFR_RNDN);
    }
    return mpfr_set_d(result, function->invoke(function->binding, reference->arguments), MPFR_RNDN);
}

static int apply(Reference *reference, const Step *step, mpfr_ptr result) {
    bool is_host_call = step->op == OP_CALL || step->op == OP_EFFECT;
    reference->work += is_host_call || operator_has(step->op, TRAIT_LIBRARY) ? WORK_OF_CALL : 1;
    if (is_host_call) {
        return call(reference, step, result);
    }
    return precise_apply(step->op, reference->type, result, reference->centers);
}

/* ---- Radii ---- */

/* An exact operand adds no error, even to an infinity. */
static long double scaled(long double radius, long double size) {
    return radius == 0 ? 0 : radius * size;
}

static long double product_radius(const Ball *a, const Ball *b, int kind) {
    return scaled(a->radius[kind], b->size + b->radius[kind]) + scaled(b->radius[kind], a->size);
}

static long double quotient_radius(const Ball *a, const Ball *b, const Ball *quotient, int kind) {
    long double spread = a->radius[kind] + scaled(b->radius[kind], quotient->size);
    if (b->size > b->radius[kind]) {
        return spread / (b->size - b->radius[kind]);
    }
    return b->radius[kind] > 0 || a->radius[kind] >= a->size ? scaled(spread, INFINITY) : 0;
}

static long double select_radius(const Ball *const *operands, int kind) {
    const Ball *condition = operands[0];
    if (condition->radius[kind] > 0 && condition->radius[kind] >= condition->size) {
        return precise_distance(operands[1]->center, operands[2]->center) +
               operands[1]->radius[kind] + operands[2]->radius[kind];
    }
    return operands[mpfr_zero_p(condition->center) ? 2 : 1]->radius[kind];
}

/* Two values that may be equal make any comparison of them uncertain. */
static long double comparison_radius(const Ball *a, const Ball *b, int kind) {
    long double spread = a->radius[kind] + b->radius[kind];
    return spread > 0 && spread >= precise_distance(a->center, b->center);
}

/* How far the result moves when one operand goes to either end of its radius. */
static long double movement(Reference *reference, const Step *step, const Ball *result,
                            uint32_t index, int kind) {
    const Ball *operand = reference->operands[index];
    if (isinf(operand->radius[kind])) {
        return INFINITY;
    }
    /* The ends of a long interval say nothing of a wave between them. */
    bool is_wave = step->op == OP_SIN || step->op == OP_COS || step->op == OP_TAN;
    if (is_wave && operand->radius[kind] >= 1) {
        return step->op == OP_TAN ? INFINITY : 2;
    }
    MPFR_DECL_INIT(radius, LONG_DOUBLE_BITS);
    mpfr_set_ld(radius, operand->radius[kind], MPFR_RNDU);
    mpfr_ptr moved = spare(reference, 0);
    mpfr_ptr value = spare(reference, 1);
    reference->centers[index] = moved;
    long double most = 0;
    for (int side = 0; side < 2; side++) {
        mpfr_add(moved, operand->center, radius, side ? MPFR_RNDD : MPFR_RNDU);
        mpfr_neg(radius, radius, MPFR_RNDN);
        if (!precise_is_feasible(step->op, reference->centers)) {
            most = INFINITY;
            break;
        }
        apply(reference, step, value);
        if (!mpfr_nan_p(value)) { /* an end may lie outside the domain */
            most = fmaxl(most, precise_distance(value, result->center));
        }
    }
    reference->centers[index] = operand->center;
    return most;
}

static long double inherited_radius(Reference *reference, const Step *step, const Ball *result,
                                    int kind) {
    const Ball *const *operands = reference->operands;
    switch (step->op) {
    case OP_NEGATE:
    case OP_ABS:
        return operands[0]->radius[kind];
    case OP_ADD:
    case OP_SUBTRACT:
        return operands[0]->radius[kind] + operands[1]->radius[kind];
    case OP_MULTIPLY:
        return product_radius(operands[0], operands[1], kind);
    case OP_FMA:
        return product_radius(operands[0], operands[1], kind) + operands[2]->radius[kind];
    case OP_DIVIDE:
        return quotient_radius(operands[0], operands[1], result, kind);
    case OP_SELECT:
        return select_radius(operands, kind);
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        return comparison_radius(operands[0], operands[1], kind);
    default:
        break;
    }
    long double radius = 0;
    for (uint32_t i = 0; i < step->operand_count; i++) {
        if (operands[i]->radius[kind] > 0) {
            radius += movement(reference, step, result, i, kind);
        }
    }
    return radius;
}

/* How many roundings' worth of error the step itself adds in the type. */
static long double count_roundings(const Reference *reference, const Step *step) {
    Operator op = step->op;
    if (op == OP_POW) { /* square-and-multiply, or a library's last place */
        long double exponent = reference->operands[1]->size;
        return exponent <= LARGEST_EXPANDED_POWER ? fmaxl(2, exponent) : 2;
    }
    if (op == OP_NEGATE || op == OP_ABS || op == OP_MIN || op == OP_MAX) {
        return 0;
    }
    if (operator_has(op, TRAIT_LIBRARY)) {
        return 2;
    }
    return !operator_has(op, TRAIT_DISCONTINUOUS);
}

static void evaluate_operation(Reference *reference, const Step *step, Ball *result) {
    for (uint32_t i = 0; i < step->operand_count; i++) {
        uint32_t index = reference->steps.operands.items[step->first_operand + i];
        reference->operands[i] = &reference->registers[index];
        reference->centers[i] = reference->registers[index].center;
        result->is_past_pole |= reference->registers[index].is_past_pole;
    }
    if (!precise_is_feasible(step->op, reference->centers)) {
        mpfr_set_nan(result->center);
        result->size = NAN;
        result->radius[RADIUS_OWN] = result->radius[RADIUS_COARSE] = INFINITY;
        return;
    }
    bool is_rounded = apply(reference, step, result->center) != 0;
    result->size = size_of(result->center);
    result->is_past_pole |= mpfr_inf_p(result->center);
    long double roundings[RADIUS_COUNT] = {is_rounded, count_roundings(reference, step)};
    for (int kind = 0; kind < RADIUS_COUNT; kind++) {
        long double radius = inherited_radius(reference, step, result, kind);
        if (mpfr_number_p(result->center)) {
            radius += scaled(roundings[kind] * reference->unit[kind], result->size);
            radius += kind == RADIUS_COARSE ? roundings[kind] * reference->least : 0;
            radius = isnan(radius) ? INFINITY : radius;
        }
        /* A certain NaN stays one, whatever it meets. */
        result->radius[kind] = isnan(radius) ? 0 : radius;
    }
}

static long double coarse_constant_radius(const Reference *reference, const Ball *constant,
                                          bool is_rounded) {
    int digits = digits_of(reference->type);
    mpfr_prec_t bits = is_rounded ? MPFR_PREC_MAX : mpfr_min_prec(constant->center);
    if (reference->coarseness == COARSE_OPERATIONS) {
        return bits <= digits ? 0 : ldexpl(constant->size, -digits);
    }
    bool is_whole = mpfr_integer_p(constant->center) && constant->size < ldexpl(1, digits);
    return is_whole || bits <= digits / 2 ? 0 : ldexpl(constant->size, PRINTED_BITS_LOST - digits);
}

static void evaluate_leaf(Reference *reference, Node node, const double *inputs, Ball *result) {
    bool is_rounded = false;
    if (node.op == OP_NUMBER) {
        is_rounded = number_to_mpfr(reference->written->job, node_number(node), result->center);
    } else {
        double value = node.op == OP_INPUT ? inputs[node.operand[0]] : node_constant(node);
        mpfr_set_d(result->center, value, MPFR_RNDN);
    }
    reference->work++;
    result->size = size_of(result->center);
    result->radius[RADIUS_OWN] = is_rounded ? reference->unit[RADIUS_OWN] * result->size : 0;
    result->radius[RADIUS_COARSE] =
        node.op == OP_INPUT ? 0 : coarse_constant_radius(reference, result, is_rounded);
}

static bool is_settled(const Reference *reference, const Ball *value) {
    long double last_place = unit_in_last_place(value->size, reference->type);
    return value->radius[RADIUS_OWN] <= ldexpl(last_place, -SETTLED_BITS);
}

const Ball *reference_output(const Reference *reference, uint32_t slot) {
    const Ball *output = &reference->registers[reference->steps.outputs.items[slot]];
    bool is_arbitrary = output->is_past_pole && mpfr_nan_p(output->center);
    return is_settled(reference, output) && !is_arbitrary ? output : NULL;
}

/* Returns whether that settled every output. */
static bool evaluate_at_level(Reference *reference, size_t level, const double *inputs) {
    const Steps *steps = &reference->steps;
    if (!reference->registers_at[level]) {
        reference->registers_at[level] = new_registers(
            reference->written->job->arena, steps->register_count + 2, PRECISIONS[level]);
    }
    reference->registers = reference->registers_at[level];
    reference->unit[RADIUS_OWN] = ldexpl(1, -(int)PRECISIONS[level]);
    for (uint32_t i = 0; i < steps->list.count; i++) {
        const Step *step = &steps->list.items[i];
        Ball *result = &reference->registers[step->result];
        result->is_past_pole = false;
        if (step->op == OP_INPUT || step->op == OP_NUMBER || step->op == OP_CONSTANT) {
            evaluate_leaf(reference, graph_node(reference->written, step->node), inputs, result);
        } else {
            evaluate_operation(reference, step, result);
        }
    }
    for (uint32_t slot = 0; slot < steps->outputs.count; slot++) {
        if (!is_settled(reference, &reference->registers[steps->outputs.items[slot]])) {
            return false;
        }
    }
    return true;
}

uint64_t reference_evaluate(Reference *reference, const double *inputs) {
    uint64_t work = 0;
    bool is_done = false;
    for (size_t level = 0; level < COUNT_OF(PRECISIONS) && !is_done; level++) {
        reference->work = reference->steps.outputs.count;
        is_done = evaluate_at_level(reference, level, inputs);
        work += reference->work * (uint64_t)(PRECISIONS[level] / PRECISIONS[0]);
    }
    return work;
}
