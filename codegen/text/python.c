/* Python with NumPy: every input may be an array. Both sides of a choice are computed, so NumPy's
 * warnings are turned off. SciPy is imported only for the functions that NumPy lacks. */
#include "codegen/text/language.h"

#define UNARY ATOM("np.$N($1)")
#define BINARY ATOM("np.$N($1, $2)")
#define SCIPY "from scipy import special"
#define OWN_BINARY(code, ...)                                                                      \
    HELPED("$F_$N($1, $2)", "def $F_$N(a, b):\n    " code "\n", __VA_ARGS__)
#define BESSEL(function)                                                                           \
    OWN_BINARY("is_order = (np.abs(a) <= 1e6) & (a == np.trunc(a))\n"                              \
               "    value = np.where(np.isinf(b), special." function                               \
               "(0, np.sign(b))*0, special." function "(a, b))\n"                                  \
               "    return np.$T(np.where(is_order, value, np.nan))",                              \
               SCIPY)
#define BITS(expression) HELPED("np.$T(" expression ")", INTEGER)

static const char INTEGER[] =
    "def $F_integer(a):\n"
    "    a = np.nan_to_num(np.float64(a))\n"
    "    return np.int32(np.where(a > -2147483649, np.minimum(a, 2147483647), -2147483647))\n";

/* A second rounding, to float32, is harmless once an inexact result has been made odd. */
static const char EXACT_FMA[] =
    "@np.vectorize\n"
    "def $F_fma(a, b, c):\n"
    "    if not np.isfinite([a, b, c]).all():\n"
    "        return np.$T(c if np.isfinite([a, b]).all() else a*b + c)\n"
    "    exact = Fraction(float(a))*Fraction(float(b)) + Fraction(float(c))\n"
    "    if exact == 0 or abs(exact) >= 2**1024 - 2**970:\n"
    "        return np.$T(a*b + c if exact == 0 else np.inf if exact > 0 else -np.inf)\n"
    "    near = np.float64(exact)\n"
    "    if np.$T is np.float32 and float(near) != exact and near.view(np.int64) % 2 == 0:\n"
    "        near = np.nextafter(near, np.inf if exact > float(near) else -np.inf)\n"
    "    return np.$T(near)\n";

// clang-format off
static const Spelling SPELLINGS[SPELLING_COUNT] = {
    INFIX_ARITHMETIC,
    FUSED_BY_INFIX("*"),
    [OP_MULTIPLY] = PRODUCT("$l1*$a2"),
    [OP_DIVIDE] = PRODUCT("$l1/$a2"),
    [OP_FMA] = HELPED("$F_fma($1, $2, $3)", "from fractions import Fraction", EXACT_FMA),
    [OP_LESS] = COMPARISON("$s1 < $s2"),
    [OP_LESS_EQUAL] = COMPARISON("$s1 <= $s2"),
    [OP_EQUAL] = COMPARISON("$s1 == $s2"),
    [OP_NOT_EQUAL] = COMPARISON("$s1 != $s2"),
    [OP_AND] = LOOSE("$a1 & $a2"),
    [OP_OR] = LOOSE("$a1 | $a2"),
    [OP_NOT] = ATOM("np.logical_not($1)"),
    [OP_SELECT] = ATOM("np.where($1, $2, $3)"),
    [OP_SQRT] = UNARY, [OP_ABS] = UNARY, [OP_SIGN] = UNARY, [OP_FLOOR] = UNARY, [OP_CEIL] = UNARY,
    [OP_TRUNC] = UNARY, [OP_RINT] = UNARY, [OP_EXP] = UNARY, [OP_EXP2] = UNARY, [OP_EXPM1] = UNARY,
    [OP_LOG] = UNARY, [OP_LOG2] = UNARY, [OP_LOG10] = UNARY, [OP_LOG1P] = UNARY, [OP_CBRT] = UNARY,
    [OP_SIN] = UNARY, [OP_COS] = UNARY, [OP_TAN] = UNARY, [OP_SINH] = UNARY, [OP_COSH] = UNARY,
    [OP_TANH] = UNARY, [OP_COPYSIGN] = BINARY, [OP_HYPOT] = BINARY, [OP_FMOD] = BINARY,
    [OP_MOD] = BINARY, [OP_NEXTAFTER] = BINARY,
    [OP_MIN] = ATOM("np.fmin($1, $2)"),
    [OP_MAX] = ATOM("np.fmax($1, $2)"),
    [OP_POW] = ATOM("np.power($1, $2)"),
    [OP_ASIN] = ATOM("np.arcsin($1)"),
    [OP_ACOS] = ATOM("np.arccos($1)"),
    [OP_ATAN] = ATOM("np.arctan($1)"),
    [OP_ATAN2] = ATOM("np.arctan2($1, $2)"),
    [OP_ASINH] = ATOM("np.arcsinh($1)"),
    [OP_ACOSH] = ATOM("np.arccosh($1)"),
    [OP_ATANH] = ATOM("np.arctanh($1)"),
    [OP_ROUND] = ATOM("np.where(np.abs(np.modf($v1)[0]) == 0.5, $v1 + np.modf($v1)[0], np.rint($v1))"),
    [OP_ERF] = HELPED("special.erf($1)", SCIPY),
    [OP_ERFC] = HELPED("special.erfc($1)", SCIPY),
    [OP_TGAMMA] = HELPED("np.where(($v1 < 0) & ($v1 == np.trunc($v1)), np.$T(np.nan), special.gamma($v1))", SCIPY),
    [OP_LGAMMA] = HELPED("np.where(np.isinf($v1), np.abs($v1), special.gammaln($v1))", SCIPY),
    [OP_JN] = BESSEL("jv"),
    [OP_YN] = BESSEL("yv"),
    [OP_FDIM] = OWN_BINARY("return np.where(a <= b, np.$T(0), a - b)", NULL),
    [OP_REMAINDER] = OWN_BINARY(
        "b = np.abs(b)\n"
        "    rest = np.fmod(np.abs(a), b + b)\n"
        "    less = rest - b\n"
        "    rest = np.where(rest + rest > b, np.where(less + less >= b, less - b, less), rest)\n"
        "    return np.where(np.signbit(a), -rest, rest)", NULL),
    [OP_LOGB] = ATOM("np.where(np.isfinite($v1) & ($v1 != 0), np.$T(np.frexp($v1)[1] - 1), np.log(np.abs($v1)))"),
    [OP_LDEXP] = OWN_BINARY("return np.where(np.isnan(b), b, np.ldexp(a, $F_integer(b)))", INTEGER),
    [OP_BIT_AND] = BITS("$F_integer($1) & $F_integer($2)"),
    [OP_BIT_OR] = BITS("$F_integer($1) | $F_integer($2)"),
    [OP_BIT_XOR] = BITS("$F_integer($1) ^ $F_integer($2)"),
    [OP_SHIFT_LEFT] = BITS("$F_integer($1) << ($F_integer($2) & np.int32(31))"),
    [OP_SHIFT_RIGHT] = BITS("$F_integer($1) >> ($F_integer($2) & np.int32(31))"),
    [SPELL_INFINITY] = ATOM("np.inf"),
    [SPELL_NAN] = ATOM("np.nan"),
    [SPELL_HOST_CALL] = ATOM("np.asarray($1($2), np.$T)"),
    [SPELL_AS_NUMBER] = ATOM("np.asarray($1, np.$T)"),
    [SPELL_AS_CONDITION] = COMPARISON("$s1 != 0"),
    [SPELL_AS_INTEGER] = HELPED("$F_integer($1)", INTEGER),
};
// clang-format on

static const Statements STATEMENTS = {
    .define = "$1 = $2",
    .assign = "$1 = $2",
    .declare = "$1 = np.$T(0)",
    .load = "$1 = np.asarray($1, np.$T)",
    .branch_open = "if $1:",
};

#define OPEN "@np.errstate(all=\"ignore\")\ndef $F($1):"

const Language LANGUAGE_PYTHON = {
    .name = "python",
    .spellings = SPELLINGS,
    .types = {{"float64", .whole_suffix = ".0"},
              {"float32", .whole_suffix = ".0", .literal = "np.float32($1)"}},
    .statements = &STATEMENTS,
    .comment = "# $1",
    .prologue = "\nimport numpy as np\n",
    .open = {OPEN, OPEN},
    .close = {"    return $2", "    return ($2)"},
    .name_style = NAMES_PLAIN,
    .keywords = "False None True and as assert async await break class continue def del elif else "
                "except finally for from global if import in is lambda nonlocal not or pass raise "
                "return try while with yield Fraction float abs",
    .indent = 4,
    .line_width = 100,
    .line_break = "\n    ",
    .reuses_variables = true,
};
