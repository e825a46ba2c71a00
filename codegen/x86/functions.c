/* exp, log, pow, sin and cos as steps, within 1 ULP, on tiers with FMA.
 *
 * Inline they overwrite no registers, interleave with the work around them, and a sine shares all
 * but its last steps with the cosine. Each covers ordinary arguments, zero and NaN, and leaves
 * other lanes to the C library through build_repair. The polynomials are minimax fits of the
 * relative error, rounded one coefficient at a time; each adds less than 0.07 ULP.
 */
#include "codegen/x86/lower.h"

#include <math.h>

/* Coefficients from the lowest power up. */
typedef struct Polynomial {
    uint32_t count;
    double coefficients[10];
} Polynomial;

typedef struct Precision {
    unsigned fraction_bits;
    int bias;            /* of the exponent */
    double log_two[2];   /* the first part times an exponent is exact */
    double half_pi[3];   /* the second part times a count of quadrants is exact */
    double exp_limit;    /* up to here the result is a normal number */
    double exp_zero;     /* below here it is zero */
    double circle_limit; /* up to here three parts of pi/2 are enough */
    Polynomial exp;      /* (exp(r) - 1 - r) / r^2, for |r| <= log(2)/2 */
    Polynomial log;      /* (2 atanh(s)/s - 2) / s^2, in s^2, for |s| <= 3 - 2 sqrt(2) */
    Polynomial sin;      /* (sin(r)/r - 1) / r^2, in r^2, for |r| <= pi/4 */
    Polynomial cos;      /* (cos(r) - 1 + r^2/2) / r^4, likewise */
    Polynomial pow;      /* (2 atanh(s)/s - 2 - 2 s^2/3) / s^4, as for log */
    double two_thirds[2];
} Precision;

static const Precision SINGLE = {
    23,
    127,
    {0x1.62e4p-1, 0x1.7f7d1cp-20},
    {0x1.921fb6p0, -0x1.778p-25, 0x1.68c234p-39},
    87,
    -104,
    8192,
    {5, {0x1.fffffcp-2, 0x1.55549p-3, 0x1.5558a2p-5, 0x1.123ac8p-7, 0x1.6a5e02p-10}},
    {3, {0x1.55557ap-1, 0x1.995ecap-2, 0x1.31e2acp-2}},
    {3, {-0x1.555546p-3, 0x1.11077cp-7, -0x1.99558ap-13}},
    {3, {0x1.55554ap-5, -0x1.6c0c2cp-10, 0x1.99e9d4p-16}},
    {3, {0x1.999ap-2, 0x1.245278p-2, 0x1.dfa3b4p-3}},
    {0x1.555556p-1, -0x1.555556p-26}};

static const Precision DOUBLE = {
    52,
    1023,
    {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45},
    {0x1.921fb54442d18p0, 0x1.1a62633p-54, 0x1.45c06e0e68948p-86},
    708,
    -746,
    0x1p23,
    {10,
     {0x1.000000000000ap-1, 0x1.5555555555501p-3, 0x1.5555555550687p-5, 0x1.1111111125e4fp-7,
      0x1.6c16c18488ffap-10, 0x1.a01a01349189ap-13, 0x1.a019992290f88p-16, 0x1.71df0e029847bp-19,
      0x1.28ae3ccd8acp-22, 0x1.ada513e86257ep-26}},
    {7,
     {0x1.5555555555593p-1, 0x1.999999997f9fap-2, 0x1.249249422a1b2p-2, 0x1.c71c51d7f8c5p-3,
      0x1.746649a612692p-3, 0x1.39a0968f5eae4p-3, 0x1.2f1174cb8a399p-3}},
    {6,
     {-0x1.5555555555549p-3, 0x1.111111110f895p-7, -0x1.a01a019c12996p-13, 0x1.71de357732551p-19,
      -0x1.ae5e65043169ep-26, 0x1.5d9277a16429ep-33}},
    {6,
     {0x1.555555555554cp-5, -0x1.6c16c16c15218p-10, 0x1.a01a019cbe06ep-16, -0x1.27e4f811469fbp-22,
      0x1.1ee9f00f8bea9p-29, -0x1.8fb066f884eaap-37}},
    {7,
     {0x1.9999999999b36p-2, 0x1.2492492457244p-2, 0x1.c71c722e5eb72p-3, 0x1.745ce98dbac88p-3,
      0x1.3b1efba1535p-3, 0x1.0f7e79ed8dd1cp-3, 0x1.0e502f0117ebfp-3}},
    {0x1.5555555555555p-1, 0x1.5555555555555p-55}};

static Value add(Builder *builder, Value a, Value b) {
    return build(builder, X86_ADD, a, b);
}

static Value subtract(Builder *builder, Value a, Value b) {
    return build(builder, X86_SUBTRACT, a, b);
}

static Value multiply(Builder *builder, Value a, Value b) {
    return build(builder, X86_MULTIPLY, a, b);
}

static Value multiply_add(Builder *builder, Value a, Value b, Value c) {
    return build_fused(builder, X86_FMADD, a, b, c);
}

static Value scale_add(Builder *builder, Value a, double factor, Value c) {
    return multiply_add(builder, a, build_constant(builder, factor), c);
}

static Value evaluate(Builder *builder, const Polynomial *polynomial, Value x) {
    Value sum = build_constant(builder, polynomial->coefficients[polynomial->count - 1]);
    for (uint32_t i = polynomial->count - 1; i-- > 0;) {
        sum = multiply_add(builder, sum, x, build_constant(builder, polynomial->coefficients[i]));
    }
    return sum;
}

/* A sum with this is rounded to an integer, which its low bits then hold, plus `offset`. */
static Value build_shifter(Builder *builder, const Precision *precision, int offset) {
    return build_constant(builder, ldexp(1.5, (int)precision->fraction_bits) + offset);
}

/* A number held as the sum of two, for twice the precision. */
typedef struct Pair {
    Value high;
    Value low;
} Pair;

/* Exact if a is zero or not smaller than b. */
static Pair add_exactly(Builder *builder, Value a, Value b) {
    Value sum = add(builder, a, b);
    return (Pair){sum, add(builder, subtract(builder, a, sum), b)};
}

static Pair multiply_exactly(Builder *builder, Value a, Value b) {
    Value product = multiply(builder, a, b);
    return (Pair){product, build_fused(builder, X86_FMSUB, a, b, product)};
}

static Value clear_where(Builder *builder, Value mask, Value a) {
    return build(builder, X86_AND_NOT, mask, a);
}

/* exp(x) = 2^n exp(r), with r = x - n log(2). The low part may be NO_ID. Arguments far below zero
 * are common, in the tails of distributions, so they are masked out rather than repaired. The
 * result holds if `size` is within exp_limit. */
static Value exp_of(Builder *builder, const Precision *precision, Pair argument, Value *size) {
    Value one = build_constant(builder, 1);
    Value vanishes = build_compare(builder, IS_LESS, argument.high,
                                   build_constant(builder, precision->exp_zero));
    Value x = clear_where(builder, vanishes, argument.high);
    Value shifter = build_shifter(builder, precision, precision->bias);
    Value shifted = scale_add(builder, x, M_LOG2E, shifter);
    Value n = subtract(builder, shifted, shifter);
    Value r = scale_add(builder, n, -precision->log_two[0], x);
    if (argument.low == NO_ID) {
        r = scale_add(builder, n, -precision->log_two[1], r);
    } else {
        Value low = clear_where(builder, vanishes, argument.low);
        r = add(builder, r, scale_add(builder, n, -precision->log_two[1], low));
    }
    Value slope = multiply_add(builder, evaluate(builder, &precision->exp, r), r, one);
    Value power = build_shift(builder, SHIFT_LEFT, shifted, precision->fraction_bits);
    power = clear_where(builder, vanishes, power);
    *size = build_abs(builder, x);
    return multiply(builder, multiply_add(builder, slope, r, one), power);
}

static Value expand_exp(Builder *builder, const Precision *precision, Value x) {
    Value size;
    Value result = exp_of(builder, precision, (Pair){x, NO_ID}, &size);
    return build_repair(builder, OP_EXP, result, size, precision->exp_limit, x, NO_ID);
}

/* x = 2^k m, with m between the roots of 1/2 and 2. */
typedef struct Split {
    Value k;
    Value m;
    Value special; /* to add to the logarithm: -infinity for zero, NaN for NaN, else 0 */
    Value probe;   /* over the bias less 2 where x is negative, subnormal or infinite */
} Split;

static Split split_exponent(Builder *builder, const Precision *precision, Value x) {
    uint64_t root_half = builder_bits_of(builder, M_SQRT1_2);
    uint64_t fraction_mask = (UINT64_C(1) << precision->fraction_bits) - 1;
    Value moved = build(builder, X86_ADD_BITS, x,
                        build_bits(builder, builder_bits_of(builder, 1) - root_half));
    Value exponent = build_shift(builder, SHIFT_RIGHT, moved, precision->fraction_bits);
    exponent = build(builder, X86_OR, exponent, build_shifter(builder, precision, 0));
    Split split;
    split.k = subtract(builder, exponent, build_shifter(builder, precision, precision->bias));
    split.m = build(builder, X86_AND, moved, build_bits(builder, fraction_mask));
    split.m = build(builder, X86_ADD_BITS, split.m, build_bits(builder, root_half));
    Value is_special = build_compare(builder, IS_EQUAL_OR_UNORDERED, x, build_bits(builder, 0));
    split.special = subtract(builder, x, build_constant(builder, INFINITY));
    split.special = build(builder, X86_AND, split.special, is_special);
    split.probe = clear_where(builder, is_special, build_abs(builder, split.k));
    return split;
}

/* With x = 2^k (1 + f) and s = f / (2 + f), log(1 + f) = 2 atanh(s). Its leading terms are taken as
 * f - f^2/2, so that the division's error touches only a small correction. */
static Value expand_log(Builder *builder, const Precision *precision, Value x) {
    Split split = split_exponent(builder, precision, x);
    Value f = subtract(builder, split.m, build_constant(builder, 1));
    Value s = build(builder, X86_DIVIDE, f, add(builder, split.m, build_constant(builder, 1)));
    Value half_square = multiply(builder, multiply(builder, f, build_constant(builder, 0.5)), f);
    Value z = multiply(builder, s, s);
    Value series = multiply_add(builder, evaluate(builder, &precision->log, z), z, half_square);
    Value small = multiply_add(builder, s, series,
                               scale_add(builder, split.k, precision->log_two[1], split.special));
    Value rest = add(builder, f, subtract(builder, small, half_square));
    Value result = scale_add(builder, split.k, precision->log_two[0], rest);
    return build_repair(builder, OP_LOG, result, split.probe, precision->bias - 2, x, NO_ID);
}

/* k log(2) + 2s + 2s^3/3 + ..., with about ten more bits than the type has. */
static Pair precise_log(Builder *builder, const Precision *precision, const Split *split) {
    Value one = build_constant(builder, 1);
    Value f = subtract(builder, split->m, one);
    Pair divisor = add_exactly(builder, one, split->m);
    Value inverse = build(builder, X86_DIVIDE, one, divisor.high);
    Value s = multiply(builder, f, inverse);
    Value rest = build_fused(builder, X86_FNMADD, s, divisor.high, f);
    Value s_low =
        multiply(builder, build_fused(builder, X86_FNMADD, s, divisor.low, rest), inverse);

    Pair z = multiply_exactly(builder, s, s);
    Pair cube = multiply_exactly(builder, z.high, s);
    Pair term =
        multiply_exactly(builder, cube.high, build_constant(builder, precision->two_thirds[0]));
    Value series = evaluate(builder, &precision->pow, z.high);
    series =
        multiply_add(builder, series, z.high, build_constant(builder, precision->two_thirds[1]));
    Value low = scale_add(builder, multiply_add(builder, z.low, s, cube.low),
                          precision->two_thirds[0], term.low);
    low = scale_add(builder, multiply_add(builder, s_low, z.high, s_low), 2, low);
    low = scale_add(builder, split->k, precision->log_two[1], low);

    Value whole = multiply(builder, split->k, build_constant(builder, precision->log_two[0]));
    Pair first = add_exactly(builder, whole, add(builder, s, s));
    Pair second = add_exactly(builder, first.high, term.high);
    low = add(builder, low, add(builder, first.low, second.low));
    Pair sum = add_exactly(builder, second.high, multiply_add(builder, cube.high, series, low));
    return (Pair){add(builder, sum.high, split->special), sum.low};
}

/* exp(y log(x)). The logarithm's error grows with y, so a large y is repaired. */
static Value expand_pow(Builder *builder, const Precision *precision, Value x, Value y) {
    enum { LARGEST_EXPONENT = 32 };
    Split split = split_exponent(builder, precision, x);
    Pair logarithm = precise_log(builder, precision, &split);
    Pair product = multiply_exactly(builder, y, logarithm.high);
    product.low = multiply_add(builder, y, logarithm.low, product.low);

    /* x^0 and 1^y are 1 even for NaN. */
    Value is_one = build_compare(builder, IS_EQUAL, y, build_bits(builder, 0));
    is_one = build(builder, X86_OR, is_one,
                   build_compare(builder, IS_EQUAL, x, build_constant(builder, 1)));
    product.high = clear_where(builder, is_one, product.high);
    product.low = clear_where(builder, is_one, product.low);
    Value probe;
    Value result = exp_of(builder, precision, product, &probe);

    /* Each cause of repair is scaled to one limit. A shift turns -0 into 2. */
    double limit = precision->exp_limit;
    Value minus_zero =
        build(builder, X86_AND, build_compare(builder, IS_EQUAL, x, build_bits(builder, 0)), x);
    minus_zero = build_shift(builder, SHIFT_RIGHT, minus_zero, 1);
    Value y_size = build_abs(builder, y);
    Value causes[] = {minus_zero, y_size, split.probe};
    double limits[] = {1, LARGEST_EXPONENT, precision->bias - 2};
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        Value scaled = multiply(builder, causes[i], build_constant(builder, limit / limits[i]));
        probe = build(builder, X86_MAX, probe, scaled);
    }
    return build_repair(builder, OP_POW, result, probe, limit, x, y);
}

/* Three steps in a row: the sine and the cosine of |x| - n pi/2, and n with its lowest bit as the
 * sign. Returns the first. The last one's operand is n, in its low bits. */
static Value reduce_to_circle(Builder *builder, const Precision *precision, Value size) {
    Value one = build_constant(builder, 1);
    Value shifter = build_shifter(builder, precision, 0);
    Value shifted = scale_add(builder, size, M_2_PI, shifter);
    Value n = subtract(builder, shifted, shifter);
    Value rough = scale_add(builder, n, -precision->half_pi[0], size); /* exact */
    Value r = scale_add(builder, n, -precision->half_pi[1], rough);
    Value tail = scale_add(builder, n, -precision->half_pi[1], subtract(builder, rough, r));
    tail = scale_add(builder, n, -precision->half_pi[2], tail);

    Value z = multiply(builder, r, r);
    Value leading = scale_add(builder, z, -0.5, one);
    Value lost = scale_add(builder, z, -0.5, subtract(builder, one, leading));
    lost = build_fused(builder, X86_FNMADD, r, tail, lost);
    Value cos_rest =
        multiply_add(builder, evaluate(builder, &precision->cos, z), multiply(builder, z, z), lost);
    Value cube = multiply(builder, r, z);
    Value sin_rest = multiply_add(builder, evaluate(builder, &precision->sin, z), cube,
                                  multiply(builder, tail, leading));

    Value sine = add(builder, r, sin_rest);
    add(builder, leading, cos_rest);
    build_shift(builder, SHIFT_LEFT, shifted, 8 * shape_element(builder->shape) - 1);
    return sine;
}

static Value expand_circular(Builder *builder, const Precision *precision, Operator op, Value x) {
    uint32_t memo = builder_memo(builder, MEMO_CIRCLE, x);
    Value size = build_abs(builder, x);
    if (builder->memos.items[memo].value == NO_ID) {
        Value sine = reduce_to_circle(builder, precision, size);
        builder->memos.items[memo].value = sine;
    }
    Value sine = builder->memos.items[memo].value;
    Value cosine = sine + 1;
    Value is_odd = sine + 2;
    /* The sine is negative in quadrants 2 and 3, and the cosine in 1 and 2. */
    Value n = builder_step(builder, is_odd)->operand[0];
    Value half_turns = build_shift(builder, SHIFT_LEFT, n, 8 * shape_element(builder->shape) - 2);
    Value sign =
        build_sign_of(builder, build(builder, X86_XOR, half_turns, op == OP_SIN ? x : is_odd));
    Value result = op == OP_SIN ? build_blend(builder, is_odd, cosine, sine)
                                : build_blend(builder, is_odd, sine, cosine);
    result = build(builder, X86_XOR, result, sign);
    return build_repair(builder, op, result, size, precision->circle_limit, x, NO_ID);
}

bool function_is_expanded(Operator op) {
    return op == OP_EXP || op == OP_LOG || op == OP_POW || op == OP_SIN || op == OP_COS;
}

Value function_expand(Builder *builder, Operator op, const Value *operands) {
    const Precision *precision = builder->shape.is_double ? &DOUBLE : &SINGLE;
    if (op == OP_EXP) {
        return expand_exp(builder, precision, operands[0]);
    }
    if (op == OP_POW) {
        return expand_pow(builder, precision, operands[0], operands[1]);
    }
    return op == OP_LOG ? expand_log(builder, precision, operands[0])
                        : expand_circular(builder, precision, op, operands[0]);
}
