#include "api/check_operator.h"

#include <math.h>

enum { LARGEST_ANGLE_BITS = 1 << 12, LARGEST_BESSEL_ORDER = 1000, LARGEST_BESSEL_BITS = 12 };

typedef int PreciseUnary(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
typedef int PreciseBinary(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

static int log_gamma(mpfr_ptr result, mpfr_srcptr value, mpfr_rnd_t rounding) {
    int sign;
    return mpfr_lgamma(result, &sign, value, rounding);
}

static int sign_of(mpfr_ptr result, mpfr_srcptr value, mpfr_rnd_t rounding) {
    if (mpfr_zero_p(value) || mpfr_nan_p(value)) {
        return mpfr_set(result, value, rounding);
    }
    return mpfr_set_si(result, mpfr_signbit(value) ? -1 : 1, rounding);
}

static int binary_exponent(mpfr_ptr result, mpfr_srcptr value, mpfr_rnd_t rounding) {
    if (mpfr_regular_p(value)) {
        return mpfr_set_si(result, mpfr_get_exp(value) - 1, rounding);
    }
    return mpfr_set_d(result, logb(mpfr_get_d(value, rounding)), rounding);
}

static int floored_modulo(mpfr_ptr result, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t rounding) {
    int rounded = mpfr_fmod(result, a, b, rounding);
    if (mpfr_regular_p(result) && mpfr_signbit(result) != mpfr_signbit(b)) {
        rounded |= mpfr_add(result, result, b, rounding);
    }
    return rounded;
}

static int scale_by_two(mpfr_ptr result, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t rounding) {
    long exponent = operator_to_integer(mpfr_get_d(b, MPFR_RNDZ));
    return mpfr_mul_2si(result, mpfr_nan_p(b) ? b : a, exponent, rounding);
}

static int bessel(Operator op, mpfr_ptr result, mpfr_srcptr order, mpfr_srcptr value) {
    if (!mpfr_integer_p(order)) {
        mpfr_set_nan(result);
        return 0;
    }
    return (op == OP_JN ? mpfr_jn : mpfr_yn)(result, mpfr_get_si(order, MPFR_RNDN), value,
                                             MPFR_RNDN);
}

static PreciseUnary *const UNARY[OPERATOR_COUNT] = {
    [OP_NEGATE] = mpfr_neg,       [OP_SQRT] = mpfr_sqrt,        [OP_ABS] = mpfr_abs,
    [OP_SIGN] = sign_of,          [OP_FLOOR] = mpfr_rint_floor, [OP_CEIL] = mpfr_rint_ceil,
    [OP_TRUNC] = mpfr_rint_trunc, [OP_ROUND] = mpfr_rint_round, [OP_RINT] = mpfr_rint_roundeven,
    [OP_EXP] = mpfr_exp,          [OP_EXP2] = mpfr_exp2,        [OP_EXPM1] = mpfr_expm1,
    [OP_LOG] = mpfr_log,          [OP_LOG2] = mpfr_log2,        [OP_LOG10] = mpfr_log10,
    [OP_LOG1P] = mpfr_log1p,      [OP_CBRT] = mpfr_cbrt,        [OP_SIN] = mpfr_sin,
    [OP_COS] = mpfr_cos,          [OP_TAN] = mpfr_tan,          [OP_ASIN] = mpfr_asin,
    [OP_ACOS] = mpfr_acos,        [OP_ATAN] = mpfr_atan,        [OP_SINH] = mpfr_sinh,
    [OP_COSH] = mpfr_cosh,        [OP_TANH] = mpfr_tanh,        [OP_ASINH] = mpfr_asinh,
    [OP_ACOSH] = mpfr_acosh,      [OP_ATANH] = mpfr_atanh,      [OP_ERF] = mpfr_erf,
    [OP_ERFC] = mpfr_erfc,        [OP_TGAMMA] = mpfr_gamma,     [OP_LGAMMA] = log_gamma,
    [OP_LOGB] = binary_exponent};

static PreciseBinary *const BINARY[OPERATOR_COUNT] = {
    [OP_ADD] = mpfr_add,           [OP_SUBTRACT] = mpfr_sub,
    [OP_MULTIPLY] = mpfr_mul,      [OP_DIVIDE] = mpfr_div,
    [OP_MIN] = mpfr_min,           [OP_MAX] = mpfr_max,
    [OP_COPYSIGN] = mpfr_copysign, [OP_POW] = mpfr_pow,
    [OP_HYPOT] = mpfr_hypot,       [OP_ATAN2] = mpfr_atan2,
    [OP_FDIM] = mpfr_dim,          [OP_FMOD] = mpfr_fmod,
    [OP_MOD] = floored_modulo,     [OP_REMAINDER] = mpfr_remainder,
    [OP_LDEXP] = scale_by_two};

static bool is_below_power(mpfr_srcptr value, mpfr_exp_t bits) {
    return !mpfr_regular_p(value) || mpfr_get_exp(value) <= bits;
}

bool precise_is_feasible(Operator op, const mpfr_srcptr *operands) {
    switch (op) {
    case OP_SIN:
    case OP_COS:
    case OP_TAN:
        return is_below_power(operands[0], LARGEST_ANGLE_BITS);
    case OP_JN:
    case OP_YN:
        return mpfr_cmpabs_ui(operands[0], LARGEST_BESSEL_ORDER) <= 0 &&
               is_below_power(operands[1], LARGEST_BESSEL_BITS);
    default:
        return true;
    }
}

static bool holds(mpfr_srcptr condition) {
    return !mpfr_zero_p(condition);
}

static bool test(Operator op, const mpfr_srcptr *operands) {
    switch (op) {
    case OP_LESS:
        return mpfr_less_p(operands[0], operands[1]);
    case OP_LESS_EQUAL:
        return mpfr_lessequal_p(operands[0], operands[1]);
    case OP_EQUAL:
        return mpfr_equal_p(operands[0], operands[1]);
    case OP_NOT_EQUAL:
        return !mpfr_equal_p(operands[0], operands[1]);
    case OP_AND:
        return holds(operands[0]) && holds(operands[1]);
    case OP_OR:
        return holds(operands[0]) || holds(operands[1]);
    default:
        return !holds(operands[0]);
    }
}

/* Bit operators and nextafter have a meaning only on machine numbers. */
static int apply_in_type(Operator op, fewop_type type, mpfr_ptr result,
                         const mpfr_srcptr *operands) {
    bool truncates = op != OP_NEXTAFTER;
    double values[3] = {0};
    for (uint32_t i = 0; i < OPERATOR_FACTS[op].arity; i++) {
        values[i] = mpfr_get_d(operands[i], truncates ? MPFR_RNDZ : MPFR_RNDN);
    }
    type = truncates ? FEWOP_TYPE_F64 : type;
    return mpfr_set_d(result, operator_apply(op, type, values[0], values[1], values[2]), MPFR_RNDN);
}

int precise_apply(Operator op, fewop_type type, mpfr_ptr result, const mpfr_srcptr *operands) {
    if (BINARY[op]) {
        return BINARY[op](result, operands[0], operands[1], MPFR_RNDN);
    }
    if (UNARY[op]) {
        return UNARY[op](result, operands[0], MPFR_RNDN);
    }
    if (operator_has(op, TRAIT_BOOLEAN)) {
        return mpfr_set_ui(result, test(op, operands), MPFR_RNDN);
    }
    switch (op) {
    case OP_FMA:
        return mpfr_fma(result, operands[0], operands[1], operands[2], MPFR_RNDN);
    case OP_SELECT:
        return mpfr_set(result, operands[holds(operands[0]) ? 1 : 2], MPFR_RNDN);
    case OP_JN:
    case OP_YN:
        return bessel(op, result, operands[0], operands[1]);
    default:
        return apply_in_type(op, type, result, operands);
    }
}
