/* Julia. Its functions throw outside their real domain, so those go through helpers that give NaN.
 * What Base lacks comes from the math library that ships with it. */
#include "codegen/text/language.h"

#define UNARY ATOM("$N($1)")
#define BINARY ATOM("$N($1, $2)")
#define OWN_UNARY(code) HELPED("$F_$N($1)", "$F_$N(a) = " code)
#define OWN_BINARY(code, ...) HELPED("$F_$N($1, $2)", "$F_$N(a, b) = " code, __VA_ARGS__)
#define REAL_UNLESS(outside) OWN_UNARY(outside " ? $T(NaN) : $N(a)")
#define C_UNARY OWN_UNARY("ccall((:$N$S, Base.libm_name), $T, ($T,), a)")
#define C_BINARY OWN_BINARY("ccall((:$N$S, Base.libm_name), $T, ($T, $T), a, b)", NULL)
#define BESSEL                                                                                     \
    OWN_BINARY("abs(a) <= 1e6 && isinteger(a) ?\n"                                                 \
               "    ccall((:$N$S, Base.libm_name), $T, (Cint, $T), a, b) : $T(NaN)",               \
               NULL)
#define BITS(expression) HELPED("$T(" expression ")", INTEGER)

static const char INTEGER[] =
    "$F_integer(a) = a > -2147483649.0 ?\n"
    "    trunc(Int32, min(a, 2147483647.0)) : Int32(a < 0 ? -2147483647 : 0)";

// clang-format off
static const Spelling SPELLINGS[SPELLING_COUNT] = {
    INFIX_ARITHMETIC,
    FUSED_BY_CALL("muladd", NULL),
    [OP_MULTIPLY] = PRODUCT("$l1*$a2"),
    [OP_DIVIDE] = PRODUCT("$l1/$a2"),
    [OP_FMA] = ATOM("fma($1, $2, $3)"),
    LOGIC_AS_IN_C,
    [OP_SELECT] = LOOSE("$c1 ? $c2 : $c3"),
    [OP_ABS] = UNARY, [OP_SIGN] = UNARY, [OP_FLOOR] = UNARY, [OP_CEIL] = UNARY, [OP_TRUNC] = UNARY,
    [OP_EXP] = UNARY, [OP_EXP2] = UNARY, [OP_EXPM1] = UNARY, [OP_CBRT] = UNARY, [OP_ATAN] = UNARY,
    [OP_SINH] = UNARY, [OP_COSH] = UNARY, [OP_TANH] = UNARY, [OP_ASINH] = UNARY,
    [OP_COPYSIGN] = BINARY, [OP_HYPOT] = BINARY, [OP_MOD] = BINARY,
    [OP_RINT] = ATOM("round($1)"),
    [OP_ROUND] = ATOM("round($1, RoundNearestTiesAway)"),
    [OP_ATAN2] = ATOM("atan($1, $2)"),
    [OP_FMOD] = ATOM("rem($1, $2)"),
    [OP_MIN] = OWN_BINARY("a < b || isnan(b) ? a : b", NULL),
    [OP_MAX] = OWN_BINARY("a > b || isnan(b) ? a : b", NULL),
    [OP_SQRT] = REAL_UNLESS("a < 0"), [OP_LOG] = REAL_UNLESS("a < 0"),
    [OP_LOG2] = REAL_UNLESS("a < 0"), [OP_LOG10] = REAL_UNLESS("a < 0"),
    [OP_LOG1P] = REAL_UNLESS("a < -1"), [OP_ACOSH] = REAL_UNLESS("a < 1"),
    [OP_ASIN] = REAL_UNLESS("abs(a) > 1"), [OP_ACOS] = REAL_UNLESS("abs(a) > 1"),
    [OP_ATANH] = REAL_UNLESS("abs(a) > 1"), [OP_SIN] = REAL_UNLESS("isinf(a)"),
    [OP_COS] = REAL_UNLESS("isinf(a)"), [OP_TAN] = REAL_UNLESS("isinf(a)"),
    [OP_ERF] = C_UNARY, [OP_ERFC] = C_UNARY, [OP_TGAMMA] = C_UNARY, [OP_LGAMMA] = C_UNARY,
    [OP_LOGB] = C_UNARY, [OP_POW] = C_BINARY, [OP_REMAINDER] = C_BINARY, [OP_NEXTAFTER] = C_BINARY,
    [OP_JN] = BESSEL, [OP_YN] = BESSEL,
    [OP_FDIM] = OWN_BINARY("a <= b ? $T(0) : a - b", NULL),
    [OP_LDEXP] = OWN_BINARY("isnan(b) ? b : ldexp(a, clamp($F_integer(b), -9999, 9999))", INTEGER),
    [OP_BIT_AND] = BITS("$F_integer($1) & $F_integer($2)"),
    [OP_BIT_OR] = BITS("$F_integer($1) | $F_integer($2)"),
    [OP_BIT_XOR] = BITS("xor($F_integer($1), $F_integer($2))"),
    [OP_SHIFT_LEFT] = BITS("$F_integer($1) << ($F_integer($2) & 31)"),
    [OP_SHIFT_RIGHT] = BITS("$F_integer($1) >> ($F_integer($2) & 31)"),
    [SPELL_INFINITY] = ATOM("$T(Inf)"),
    [SPELL_NAN] = ATOM("$T(NaN)"),
    [SPELL_HOST_CALL] = ATOM("$T($1($2))"),
    [SPELL_AS_NUMBER] = ATOM("$T($1)"),
    [SPELL_AS_CONDITION] = COMPARISON("$s1 != 0"),
    [SPELL_AS_INTEGER] = HELPED("$F_integer($1)", INTEGER),
};
// clang-format on

static const Statements STATEMENTS = {
    .define = "$1 = $2",
    .assign = "$1 = $2",
    .declare = "$1 = 0$R",
    .declare_condition = "$1 = false",
    .load = "$1 = $T($1)",
    .branch_open = "if $1",
    .branch_close = "end",
};

const Language LANGUAGE_JULIA = {
    .name = "julia",
    .spellings = SPELLINGS,
    .types = {{"Float64", .whole_suffix = ".0"},
              {"Float32", "f", "f0", "f0", .exponent_mark = "f"}},
    .statements = &STATEMENTS,
    .comment = "# $1",
    .prologue = "",
    .open = {"function $F($1)", "function $F($1)"},
    .close = {"    return $2\nend", "    return ($2)\nend"},
    .name_style = NAMES_PLAIN,
    .keywords = "abstract baremodule begin break catch ccall cglobal const continue do else elseif "
                "end export false finally for function global if import in isa let local macro "
                "module mutable outer primitive public quote return struct true try type using "
                "where while Base sqrt log sin cos tan isnan isinf",
    .indent = 4,
    .line_width = 100,
    .line_break = "\n    ",
    .selects_lazily = true,
    .skips_branches = true,
};
