/* The operator table: what is true of each operator on every target.
 *
 * Dialects, printers, derivatives and targets index their own tables by Operator. operator_apply
 * defines each operator's value; machine code must give its bits, library functions within 1 ULP.
 */
#ifndef FEWOP_IR_OPERATOR_H
#define FEWOP_IR_OPERATOR_H

#include "fewop.h"

#include <stdint.h>

enum OperatorTrait {
    /* Gives a value from up to three operands: operator_apply takes it. */
    TRAIT_VALUE = 1 << 0,
    TRAIT_COMMUTATIVE = 1 << 1,
    /* The last bit of an operand can change the result by a step. */
    TRAIT_DISCONTINUOUS = 1 << 2,
    /* NaN when the first operand leaves an interval. */
    TRAIT_BOUNDED_DOMAIN = 1 << 3,
    /* A call to a library on most targets. */
    TRAIT_LIBRARY = 1 << 4,
    /* Has its operand's value, and records how that was written. */
    TRAIT_MARKER = 1 << 5,
    TRAIT_FUSED = 1 << 6,
    /* Gives 0 or 1. */
    TRAIT_BOOLEAN = 1 << 7,
    /* f(-x) is f(x), or -f(x), to the bit. */
    TRAIT_EVEN = 1 << 8,
    TRAIT_ODD = 1 << 9,

    TRAITS_ARITHMETIC = TRAIT_VALUE,
    TRAITS_SYMMETRIC = TRAIT_VALUE | TRAIT_COMMUTATIVE,
    TRAITS_FUSED = TRAIT_VALUE | TRAIT_FUSED,
    TRAITS_ROOT = TRAIT_VALUE | TRAIT_BOUNDED_DOMAIN,
    TRAITS_STEP = TRAIT_VALUE | TRAIT_DISCONTINUOUS,
    TRAITS_TEST = TRAITS_STEP | TRAIT_BOOLEAN,
    TRAITS_EVEN = TRAIT_VALUE | TRAIT_EVEN,
    TRAITS_CALL = TRAIT_VALUE | TRAIT_LIBRARY,
    TRAITS_EVEN_CALL = TRAITS_CALL | TRAIT_EVEN,
    TRAITS_ODD_CALL = TRAITS_CALL | TRAIT_ODD,
    TRAITS_BOUNDED_CALL = TRAITS_CALL | TRAIT_BOUNDED_DOMAIN,
    TRAITS_STEP_CALL = TRAITS_CALL | TRAIT_DISCONTINUOUS
};

/* X(id, name, operands, traits, cycles of latency, C function of doubles) */
// clang-format off
#define OPERATORS(X)                                                                               \
    /* Leaves: an input's slot, an exact number, a double, a host function's index. */             \
    X(INPUT,         "input",       0, 0,                    0, NULL)                              \
    X(NUMBER,        "number",      0, 0,                    0, NULL)                              \
    X(CONSTANT,      "constant",    0, 0,                    0, NULL)                              \
    X(FUNCTION,      "function",    0, 0,                    0, NULL)                              \
    /* The n-ary forms, whose operands are terms and factors, and the factor 1/x. */               \
    X(SUM,           "sum",         0, 0,                    0, NULL)                              \
    X(PRODUCT,       "product",     0, 0,                    0, NULL)                              \
    X(RECIPROCAL,    "reciprocal",  1, 0,                   13, NULL)                              \
    /* Markers: see ir/graph.h. */                                                                 \
    X(PARENTHESES,   "parentheses", 1, TRAIT_MARKER,         0, NULL)                              \
    X(PARTIAL,       "partial",     1, TRAIT_MARKER,         0, NULL)                              \
    X(ROUNDED,       "rounded",     1, TRAIT_MARKER,         0, NULL)                              \
    X(UNFUSED,       "unfused",     1, TRAIT_MARKER,         0, NULL)                              \
    /* Host calls. f(x, y) is CALL(ARGUMENT(ARGUMENT(FUNCTION, x), y)). EFFECT(arguments,          \
       condition, previous EFFECT or a constant) calls only if the condition holds, else is 0. */  \
    X(ARGUMENT,      "argument",    2, 0,                    0, NULL)                              \
    X(CALL,          "call",        1, 0,                   50, NULL)                              \
    X(EFFECT,        "effect",      3, 0,                   50, NULL)                              \
    X(NEGATE,        "negate",      1, TRAITS_ARITHMETIC,    0, NULL)                              \
    X(ADD,           "add",         2, TRAITS_SYMMETRIC,     2, NULL)                              \
    X(SUBTRACT,      "subtract",    2, TRAITS_ARITHMETIC,    2, NULL)                              \
    X(MULTIPLY,      "multiply",    2, TRAITS_SYMMETRIC,     3, NULL)                              \
    X(DIVIDE,        "divide",      2, TRAITS_ARITHMETIC,   13, NULL)                              \
    /* A written fma, exact on every tier; then the four that the fma stage extracts:              \
       a*b + c, a*b - c, -(a*b) + c and -(a*b) - c. */                                             \
    X(FMA,           "fma",         3, TRAITS_FUSED,         4, NULL)                              \
    X(FMADD,         "fmadd",       3, TRAITS_FUSED,         4, NULL)                              \
    X(FMSUB,         "fmsub",       3, TRAITS_FUSED,         4, NULL)                              \
    X(FNMADD,        "fnmadd",      3, TRAITS_FUSED,         4, NULL)                              \
    X(FNMSUB,        "fnmsub",      3, TRAITS_FUSED,         4, NULL)                              \
    X(SQRT,          "sqrt",        1, TRAITS_ROOT,         20, sqrt)                              \
    X(ABS,           "abs",         1, TRAITS_EVEN,          1, fabs)                              \
    X(MIN,           "min",         2, TRAITS_ARITHMETIC,    4, minimum)                           \
    X(MAX,           "max",         2, TRAITS_ARITHMETIC,    4, maximum)                           \
    X(SIGN,          "sign",        1, TRAITS_STEP,          4, sign_of)                           \
    X(COPYSIGN,      "copysign",    2, TRAITS_STEP,          2, copysign)                          \
    X(FLOOR,         "floor",       1, TRAITS_STEP,          3, floor)                             \
    X(CEIL,          "ceil",        1, TRAITS_STEP,          3, ceil)                              \
    X(TRUNC,         "trunc",       1, TRAITS_STEP,          3, trunc)                             \
    X(RINT,          "rint",        1, TRAITS_STEP,          3, rint)                              \
    X(ROUND,         "round",       1, TRAITS_STEP,          7, round)                             \
    /* A condition holds unless it is zero, so NaN holds. SELECT is discontinuous in its first     \
       operand only. */                                                                            \
    X(LESS,          "less",        2, TRAITS_TEST,          3, NULL)                              \
    X(LESS_EQUAL,    "less_equal",  2, TRAITS_TEST,          3, NULL)                              \
    X(EQUAL,         "equal",       2, TRAITS_TEST,          3, NULL)                              \
    X(NOT_EQUAL,     "not_equal",   2, TRAITS_TEST,          3, NULL)                              \
    X(AND,           "and",         2, TRAITS_TEST,          2, NULL)                              \
    X(OR,            "or",          2, TRAITS_TEST,          2, NULL)                              \
    X(NOT,           "not",         1, TRAITS_TEST,          2, NULL)                              \
    X(SELECT,        "select",      3, TRAITS_STEP,          2, NULL)                              \
    X(POW,           "pow",         2, TRAITS_BOUNDED_CALL, 90, pow)                               \
    X(EXP,           "exp",         1, TRAITS_CALL,         50, exp)                               \
    X(EXP2,          "exp2",        1, TRAITS_CALL,         50, exp2)                              \
    X(EXPM1,         "expm1",       1, TRAITS_CALL,         50, expm1)                             \
    X(LOG,           "log",         1, TRAITS_BOUNDED_CALL, 50, log)                               \
    X(LOG2,          "log2",        1, TRAITS_BOUNDED_CALL, 50, log2)                              \
    X(LOG10,         "log10",       1, TRAITS_BOUNDED_CALL, 50, log10)                             \
    X(LOG1P,         "log1p",       1, TRAITS_BOUNDED_CALL, 50, log1p)                             \
    X(CBRT,          "cbrt",        1, TRAITS_ODD_CALL,     70, cbrt)                              \
    X(HYPOT,         "hypot",       2, TRAITS_CALL,         70, hypot)                             \
    X(SIN,           "sin",         1, TRAITS_ODD_CALL,     50, sin)                               \
    X(COS,           "cos",         1, TRAITS_EVEN_CALL,    50, cos)                               \
    X(TAN,           "tan",         1, TRAITS_ODD_CALL,     70, tan)                               \
    X(ASIN,          "asin",        1, TRAITS_BOUNDED_CALL, 70, asin)                              \
    X(ACOS,          "acos",        1, TRAITS_BOUNDED_CALL, 70, acos)                              \
    X(ATAN,          "atan",        1, TRAITS_ODD_CALL,     70, atan)                              \
    X(ATAN2,         "atan2",       2, TRAITS_STEP_CALL,    90, atan2)                             \
    X(SINH,          "sinh",        1, TRAITS_ODD_CALL,     90, sinh)                              \
    X(COSH,          "cosh",        1, TRAITS_EVEN_CALL,    90, cosh)                              \
    X(TANH,          "tanh",        1, TRAITS_ODD_CALL,     90, tanh)                              \
    X(ASINH,         "asinh",       1, TRAITS_ODD_CALL,     90, asinh)                             \
    X(ACOSH,         "acosh",       1, TRAITS_BOUNDED_CALL, 90, acosh)                             \
    X(ATANH,         "atanh",       1, TRAITS_BOUNDED_CALL, 90, atanh)                             \
    X(ERF,           "erf",         1, TRAITS_ODD_CALL,     90, erf)                               \
    X(ERFC,          "erfc",        1, TRAITS_CALL,         90, erfc)                              \
    X(TGAMMA,        "tgamma",      1, TRAITS_CALL,        200, tgamma)                            \
    X(LGAMMA,        "lgamma",      1, TRAITS_CALL,        200, log_gamma)                         \
    /* Bessel functions of the first and second kind: (order, x). */                               \
    X(JN,            "jn",          2, TRAITS_STEP_CALL,   200, bessel_first)                      \
    X(YN,            "yn",          2, TRAITS_STEP_CALL,   200, bessel_second)                     \
    X(FDIM,          "fdim",        2, TRAITS_CALL,         20, fdim)                              \
    /* fmod has the dividend's sign, mod the divisor's. */                                         \
    X(FMOD,          "fmod",        2, TRAITS_STEP_CALL,    50, fmod)                              \
    X(MOD,           "mod",         2, TRAITS_STEP_CALL,    50, floored_modulo)                    \
    X(REMAINDER,     "remainder",   2, TRAITS_STEP_CALL,    50, remainder)                         \
    X(LDEXP,         "ldexp",       2, TRAITS_STEP_CALL,    20, scale_by_two)                      \
    X(LOGB,          "logb",        1, TRAITS_STEP_CALL,    20, logb)                              \
    X(NEXTAFTER,     "nextafter",   2, TRAITS_STEP_CALL,    20, nextafter)                         \
    /* On operands truncated to 32-bit integers: see operator_to_integer. */                       \
    X(BIT_AND,       "bitand",      2, TRAITS_STEP_CALL,    20, bit_and)                           \
    X(BIT_OR,        "bitor",       2, TRAITS_STEP_CALL,    20, bit_or)                            \
    X(BIT_XOR,       "bitxor",      2, TRAITS_STEP_CALL,    20, bit_xor)                           \
    X(SHIFT_LEFT,    "shiftleft",   2, TRAITS_STEP_CALL,    20, shift_left)                        \
    X(SHIFT_RIGHT,   "shiftright",  2, TRAITS_STEP_CALL,    20, shift_right)
// clang-format on

#define OPERATOR_ID(id, ...) OP_##id,
typedef enum Operator { OPERATORS(OPERATOR_ID) OPERATOR_COUNT } Operator;
#undef OPERATOR_ID

typedef double UnaryFunction(double);
typedef double BinaryFunction(double, double);

typedef struct OperatorFacts {
    const char *name; /* a function's name in the formula language */
    uint8_t arity;
    uint8_t latency;
    uint16_t traits;
    /* The operator as a UnaryFunction or BinaryFunction, where it is one. In f32 its value is that
     * function's, rounded to float; only OP_NEXTAFTER differs. */
    fewop_any_fn function;
} OperatorFacts;

extern const OperatorFacts OPERATOR_FACTS[OPERATOR_COUNT];

static inline bool operator_has(Operator op, unsigned traits) {
    return (OPERATOR_FACTS[op].traits & traits) != 0;
}

/* The value of an operator with TRAIT_VALUE, in the arithmetic of `type`. */
double operator_apply(Operator op, fewop_type type, double a, double b, double c);

/* Truncates; NaN gives 0, and what lies beyond gives plus or minus INT32_MAX. */
int32_t operator_to_integer(double value);

static inline double round_to_type(double value, fewop_type type) {
    return type == FEWOP_TYPE_F32 ? (double)(float)value : value;
}

#endif
