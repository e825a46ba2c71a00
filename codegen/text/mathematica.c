/* The Wolfram Language. A backtick after its digits makes a literal a machine number. */
#include "codegen/text/language.h"

#define INTEGER(n) "Clip[IntegerPart[$" n "], {-2147483648, 2147483647}]"
#define COUNT "Mod[" INTEGER("2") ", 32]"

// clang-format off
static const Spelling SPELLINGS[SPELLING_COUNT] = {
    INFIX_ARITHMETIC,
    FUSED_BY_INFIX("*"),
    [OP_MULTIPLY] = PRODUCT("$l1*$a2"),
    [OP_DIVIDE] = ATOM("Divide[$1, $2]"),
    [OP_POW] = PRODUCT("$a1^$a2"),
    [OP_FMA] = ATOM("N[SetPrecision[$1, Infinity]*SetPrecision[$2, Infinity] + SetPrecision[$3, Infinity]]"),
    /* Comparisons ignore the last few bits, unless one side is zero. */
    [OP_LESS] = COMPARISON("$t1 - $p2 < 0"),
    [OP_LESS_EQUAL] = COMPARISON("$t1 - $p2 <= 0"),
    [OP_EQUAL] = COMPARISON("$t1 - $p2 == 0"),
    [OP_NOT_EQUAL] = COMPARISON("$t1 - $p2 != 0"),
    [OP_AND] = LOOSE("$c1 && $c2"),
    [OP_OR] = LOOSE("$c1 || $c2"),
    [OP_NOT] = ATOM("Not[$1]"),
    [OP_SELECT] = ATOM("If[$1, $2, $3]"),
    [OP_SQRT] = ATOM("Sqrt[$1]"), [OP_ABS] = ATOM("Abs[$1]"), [OP_SIGN] = ATOM("Sign[$1]"),
    [OP_MIN] = ATOM("Min[$1, $2]"), [OP_MAX] = ATOM("Max[$1, $2]"),
    [OP_COPYSIGN] = PRODUCT("Abs[$1]*If[$s2 < 0, -1, 1]"),
    [OP_FLOOR] = ATOM("Floor[$1]"), [OP_CEIL] = ATOM("Ceiling[$1]"),
    [OP_TRUNC] = ATOM("IntegerPart[$1]"), [OP_RINT] = ATOM("Round[$1]"),
    [OP_ROUND] = SUM("IntegerPart[$v1] + IntegerPart[2*FractionalPart[$v1]]"),
    [OP_EXP] = ATOM("Exp[$1]"), [OP_EXP2] = PRODUCT("2^$a1"),
    [OP_EXPM1] = PRODUCT("2*Exp[$v1/2]*Sinh[$v1/2]"),
    [OP_LOG] = ATOM("Log[$1]"), [OP_LOG2] = ATOM("Log2[$1]"), [OP_LOG10] = ATOM("Log10[$1]"),
    [OP_LOG1P] = ATOM("If[Abs[$v1] < 1/2, 2*ArcTanh[$v1/(2 + $v1)], Log[1 + $v1]]"),
    [OP_CBRT] = ATOM("CubeRoot[$1]"), [OP_HYPOT] = ATOM("Norm[{$1, $2}]"),
    [OP_SIN] = ATOM("Sin[$1]"), [OP_COS] = ATOM("Cos[$1]"), [OP_TAN] = ATOM("Tan[$1]"),
    [OP_ASIN] = ATOM("ArcSin[$1]"), [OP_ACOS] = ATOM("ArcCos[$1]"), [OP_ATAN] = ATOM("ArcTan[$1]"),
    [OP_ATAN2] = ATOM("ArcTan[$2, $1]"),
    [OP_SINH] = ATOM("Sinh[$1]"), [OP_COSH] = ATOM("Cosh[$1]"), [OP_TANH] = ATOM("Tanh[$1]"),
    [OP_ASINH] = ATOM("ArcSinh[$1]"), [OP_ACOSH] = ATOM("ArcCosh[$1]"),
    [OP_ATANH] = ATOM("ArcTanh[$1]"), [OP_ERF] = ATOM("Erf[$1]"), [OP_ERFC] = ATOM("Erfc[$1]"),
    [OP_TGAMMA] = ATOM("Gamma[$1]"), [OP_LGAMMA] = ATOM("Re[LogGamma[$1]]"),
    [OP_JN] = ATOM("BesselJ[$1, $2]"), [OP_YN] = ATOM("BesselY[$1, $2]"),
    [OP_FDIM] = ATOM("Max[$t1 - $p2, 0]"),
    [OP_MOD] = ATOM("Mod[$1, $2]"),
    [OP_FMOD] = PRODUCT("Sign[$v1]*Mod[Abs[$v1], Abs[$2]]"),
    [OP_REMAINDER] = SUM("$v1 - $v2*Round[$v1/$v2]"),
    [OP_LDEXP] = PRODUCT("$l1*2^IntegerPart[$2]"),
    [OP_LOGB] = SUM("Last[MantissaExponent[$1, 2]] - 1"),
    [OP_NEXTAFTER] = SUM("$v1 + Sign[$v2 - $v1]*2`^If[$v1 == 0, -1074, Last[MantissaExponent["
                         "If[$v1*($v2 - $v1) < 0, $v1*(1 - 2`^-53), $v1], 2]] - 53]"),
    [OP_BIT_AND] = ATOM("BitAnd[" INTEGER("1") ", " INTEGER("2") "]"),
    [OP_BIT_OR] = ATOM("BitOr[" INTEGER("1") ", " INTEGER("2") "]"),
    [OP_BIT_XOR] = ATOM("BitXor[" INTEGER("1") ", " INTEGER("2") "]"),
    [OP_SHIFT_LEFT] = ATOM("Mod[" INTEGER("1") "*2^" COUNT ", 2^32, -2^31]"),
    [OP_SHIFT_RIGHT] = ATOM("Floor[" INTEGER("1") "/2^" COUNT "]"),
    [SPELL_INFINITY] = ATOM("Infinity"),
    [SPELL_NAN] = ATOM("Indeterminate"),
    [SPELL_HOST_CALL] = ATOM("$1[$2]"),
    [SPELL_AS_NUMBER] = ATOM("Boole[$1]"),
    [SPELL_AS_CONDITION] = COMPARISON("$s1 != 0"),
    [SPELL_AS_INTEGER] = ATOM(INTEGER("1")),
};
// clang-format on

static const Statements STATEMENTS = {
    .define = "$1 = $2;",
    .assign = "$1 = $2;",
    .declare = "$1 = 0`;",
    .declare_condition = "$1 = False;",
    .branch_open = "If[$1,",
    .branch_close = "];",
};

const Language LANGUAGE_MATHEMATICA = {
    .name = "mathematica",
    .spellings = SPELLINGS,
    .types = {{"Real", "", "`", "`", .exponent_mark = "`*^"}},
    .statements = &STATEMENTS,
    .comment = "(* $1 *)",
    .open = {"$F[$1] := Module[{$3},", "$F[$1] := Module[{$3},"},
    .close = {"    $2\n]", "    {$2}\n]"},
    .argument = "$1_",
    .name_style = NAMES_SMALL_INITIAL,
    .keywords = "Module False",
    .indent = 4,
    .line_width = 100,
    .line_break = "\n    ",
    .selects_lazily = true,
    .skips_branches = true,
};
