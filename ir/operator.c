#include "ir/operator.h"

#include <math.h>

/* As fmin and fmax, which skip a NaN, but with the choice between two zeros fixed. */
static double minimum(double a, double b) {
    return a < b || isnan(b) ? a : b;
}

static double maximum(double a, double b) {
    return a > b || isnan(b) ? a : b;
}

/* Zeros and NaN are their own sign. */
static double sign_of(double value) {
    return fabs(value) > 0 ? copysign(1, value) : value;
}

/* lgamma itself writes a global. */
static double log_gamma(double value) {
    int sign;
    return lgamma_r(value, &sign);
}

/* libm's time grows with the order, so an absurd one is a domain error like a fractional one. */
static bool is_bessel_order(double order) {
    return fabs(order) <= 1e6 && order == trunc(order);
}

static double bessel_first(double order, double value) {
    return is_bessel_order(order) ? jn((int)order, value) : NAN;
}

static double bessel_second(double order, double value) {
    return is_bessel_order(order) ? yn((int)order, value) : NAN;
}

static double floored_modulo(double dividend, double divisor) {
    double rest = fmod(dividend, divisor);
    if (rest == 0) {
        return copysign(0, divisor);
    }
    return (rest < 0) == (divisor < 0) ? rest : rest + divisor;
}

int32_t operator_to_integer(double value) {
    if (isnan(value)) {
        return 0;
    }
    if (value <= INT32_MIN - 1.0) {
        return -INT32_MAX;
    }
    return value >= INT32_MAX ? INT32_MAX : (int32_t)value;
}

static double scale_by_two(double value, double exponent) {
    return isnan(exponent) ? exponent : ldexp(value, operator_to_integer(exponent));
}

static double bit_and(double a, double b) {
    return operator_to_integer(a) & operator_to_integer(b);
}

static double bit_or(double a, double b) {
    return operator_to_integer(a) | operator_to_integer(b);
}

static double bit_xor(double a, double b) {
    return operator_to_integer(a) ^ operator_to_integer(b);
}

/* Shift counts wrap at 32, as they do in the processor. */
static double shift_left(double value, double count) {
    return (int32_t)((uint32_t)operator_to_integer(value) << (operator_to_integer(count) & 31));
}

static double shift_right(double value, double count) {
    return operator_to_integer(value) >> (operator_to_integer(count) & 31);
}

#define FACTS(id, name, arity, traits, latency, function)                                          \
    {name, arity, latency, traits, (fewop_any_fn)(function)},
const OperatorFacts OPERATOR_FACTS[OPERATOR_COUNT] = {OPERATORS(FACTS)};

/* Rounding a double's fma to float would round twice. The other arithmetic is immune to that. */
static double fused(fewop_type type, double a, double b, double c) {
    return type == FEWOP_TYPE_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

static double apply(Operator op, fewop_type type, double a, double b, double c) {
    switch (op) {
    case OP_NEGATE:
        return -a;
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_DIVIDE:
        return a / b;
    case OP_FMA:
    case OP_FMADD:
        return fused(type, a, b, c);
    case OP_FMSUB:
        return fused(type, a, b, -c);
    case OP_FNMADD:
        return fused(type, -a, b, c);
    case OP_FNMSUB:
        return fused(type, -a, b, -c);
    case OP_LESS:
        return a < b;
    case OP_LESS_EQUAL:
        return a <= b;
    case OP_EQUAL:
        return a == b;
    case OP_NOT_EQUAL:
        return a != b;
    case OP_AND:
        return a != 0 && b != 0;
    case OP_OR:
        return a != 0 || b != 0;
    case OP_NOT:
        return a == 0;
    case OP_SELECT:
        return a != 0 ? b : c;
    case OP_NEXTAFTER:
        return type == FEWOP_TYPE_F32 ? nextafterf((float)a, (float)b) : nextafter(a, b);
    default:
        break;
    }
    const OperatorFacts *facts = &OPERATOR_FACTS[op];
    if (facts->arity == 1) {
        return ((UnaryFunction *)facts->function)(a);
    }
    return ((BinaryFunction *)facts->function)(a, b);
}

double operator_apply(Operator op, fewop_type type, double a, double b, double c) {
    return round_to_type(apply(op, type, a, b, c), type);
}
