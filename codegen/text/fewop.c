/* The formula language itself. Every sum inside a sum has parentheses, and every product or
 * quotient inside one has a name: that is what tells `safe` that they are rounded. */
#include "codegen/text/language.h"

#define UNARY ATOM("$N($1)")
#define BINARY ATOM("$N($1, $2)")

// clang-format off
static const Spelling SPELLINGS[SPELLING_COUNT] = {
    INFIX_ARITHMETIC,
    FUSED_BY_CALL("fma", NULL),
    [OP_MULTIPLY] = PRODUCT("$l1*$a2"),
    [OP_DIVIDE] = PRODUCT("$l1/$a2"),
    [OP_FMA] = ATOM("fma($1, $2, $3)"),
    LOGIC_AS_IN_C,
    [OP_SELECT] = LOOSE("$c1 ? $c2 : $c3"),

    [OP_SQRT] = UNARY, [OP_ABS] = UNARY, [OP_SIGN] = UNARY, [OP_FLOOR] = UNARY, [OP_CEIL] = UNARY,
    [OP_TRUNC] = UNARY, [OP_RINT] = UNARY, [OP_ROUND] = UNARY, [OP_EXP] = UNARY, [OP_EXP2] = UNARY,
    [OP_EXPM1] = UNARY, [OP_LOG] = UNARY, [OP_LOG2] = UNARY, [OP_LOG10] = UNARY, [OP_LOG1P] = UNARY,
    [OP_CBRT] = UNARY, [OP_SIN] = UNARY, [OP_COS] = UNARY, [OP_TAN] = UNARY, [OP_ASIN] = UNARY,
    [OP_ACOS] = UNARY, [OP_ATAN] = UNARY, [OP_SINH] = UNARY, [OP_COSH] = UNARY, [OP_TANH] = UNARY,
    [OP_ASINH] = UNARY, [OP_ACOSH] = UNARY, [OP_ATANH] = UNARY, [OP_ERF] = UNARY, [OP_ERFC] = UNARY,
    [OP_TGAMMA] = UNARY, [OP_LGAMMA] = UNARY, [OP_LOGB] = UNARY,

    [OP_MIN] = BINARY, [OP_MAX] = BINARY, [OP_COPYSIGN] = BINARY, [OP_POW] = BINARY,
    [OP_HYPOT] = BINARY, [OP_ATAN2] = BINARY, [OP_JN] = BINARY, [OP_YN] = BINARY,
    [OP_FDIM] = BINARY, [OP_FMOD] = BINARY, [OP_MOD] = BINARY, [OP_REMAINDER] = BINARY,
    [OP_LDEXP] = BINARY, [OP_NEXTAFTER] = BINARY, [OP_BIT_AND] = BINARY, [OP_BIT_OR] = BINARY,
    [OP_BIT_XOR] = BINARY, [OP_SHIFT_LEFT] = BINARY, [OP_SHIFT_RIGHT] = BINARY,

    [SPELL_INFINITY] = ATOM("inf"),
    [SPELL_NAN] = ATOM("nan"),
    [SPELL_HOST_CALL] = ATOM("$1($2)"),
    [SPELL_WHOLE_POWER] = ATOM("pow($1, $t2 + 0)"),
};
// clang-format on

static const Statements STATEMENTS = {.define = "let $1 = $2;", .define_output = "$1 = $2;"};

const Language LANGUAGE_FEWOP = {
    .name = "fewop",
    .spellings = SPELLINGS,
    .statements = &STATEMENTS,
    .comment = "# $1",
    .input_list = "input $1;",
    .open = {"output $2;", "output $2;"},
    .name_style = NAMES_QUOTED,
    .keywords = "let input output def for in to do end if then else sum prod product pi inf nan "
                "true false const param",
    .line_width = 100,
    .line_break = "\n    ",
    .names_rounded_terms = true,
};
