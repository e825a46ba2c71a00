/* Fortran, in free and in fixed form. Parentheses are all that binds its compilers, so they stand
 * around every group, and around each product that must not be fused. What the language lacks
 * comes from the C library, which Fortran's own run time links anyway. */
#include "codegen/text/language.h"

#define UNARY ATOM("$N($1)")
#define BINARY ATOM("$N($1, $2)")
#define FROM_C(operands, parameters)                                                               \
    HELPED("c_$N(" operands ")", "interface\n"                                                     \
                                 "  function c_$N(" parameters ") bind(c, name='$N$S')\n"          \
                                 "    use, intrinsic :: iso_c_binding, only: $O\n"                 \
                                 "    real($O), value :: " parameters "\n"                         \
                                 "    real($O) :: c_$N\n"                                          \
                                 "  end function\n"                                                \
                                 "end interface")
#define C_UNARY FROM_C("$1", "a")
#define C_BINARY FROM_C("$1, $2", "a, b")

/* gfortran's vectorizer fuses across parentheses. Adding a minus zero that it cannot see changes no
 * bit, and gives it something harmless to fuse. */
#define MINUS_ZERO "$T, volatile :: minus_zero = -0$R"

/* Tests for NaN and for equality avoid == and /=, of which compilers warn. */
#define INTEGER(n)                                                                                 \
    "int(merge(min(dble($v" n "), 2147483647d0), merge(-2147483647d0, 0d0, $v" n " < 0), "         \
    "dble($v" n ") > -2147483649d0))"
#define BITS(function, second) ATOM("real(" function "(" INTEGER("1") ", " second "), kind(1$R))")
#define NOT_A_NUMBER "transfer(-1_8, 1$R)"
#define LOWEST_EXPONENT_BIT "2_8**(digits(1$R) - 1)"
#define IS_ORDER "abs($v1) <= 1e6 .and. abs($v1 - aint($v1)) <= 0"
#define BESSEL                                                                                     \
    ATOM("merge(bessel_$N(int(merge($v1, 0$R, " IS_ORDER ")), $v2), " NOT_A_NUMBER ", " IS_ORDER   \
         ")")

// clang-format off
#define SPELLINGS_WITH(less, at_most, greater, at_least) {                                         \
    INFIX_ARITHMETIC,                                                                              \
    FUSED_BY_INFIX("*"),                                                                           \
    [OP_MULTIPLY] = PRODUCT("$l1*$a2"),                                                            \
    [OP_DIVIDE] = PRODUCT("$l1/$a2"),                                                              \
    [OP_POW] = PRODUCT("$a1**$a2"),                                                                \
    [OP_FMA] = FROM_C("$1, $2, $3", "a, b, c"),                                                    \
    [OP_LESS] = COMPARISON("$s1" less "$s2"),                                                      \
    [OP_LESS_EQUAL] = COMPARISON("$s1" at_most "$s2"),                                             \
    [OP_EQUAL] = LOOSE("$v1" at_most "$v2 .and. $v1" at_least "$v2"),                              \
    [OP_NOT_EQUAL] = LOOSE(".not. ($v1" at_most "$v2 .and. $v1" at_least "$v2)"),                  \
    [OP_AND] = LOOSE("$c1 .and. $c2"),                                                             \
    [OP_OR] = LOOSE("$c1 .or. $c2"),                                                               \
    [OP_NOT] = LOOSE(".not. $a1"),                                                                 \
    [OP_SELECT] = ATOM("merge($2, $3, $1)"),                                                       \
    [OP_MIN] = ATOM("merge($v1, $v2, $v1 < $v2 .or. .not. $v2 >= $v2)"),                           \
    [OP_MAX] = ATOM("merge($v1, $v2, $v1 > $v2 .or. .not. $v2 >= $v2)"),                           \
    [OP_SIGN] = ATOM("merge(sign(1$R, $v1), $v1, abs($v1) > 0)"),                                  \
    [OP_COPYSIGN] = ATOM("sign($1, $2)"),                                                          \
    [OP_FLOOR] = ATOM("merge(aint($v1) - 1, aint($v1), aint($v1) > $v1)"),                         \
    [OP_CEIL] = ATOM("merge(aint($v1) + 1, aint($v1), aint($v1) < $v1)"),                          \
    [OP_TRUNC] = ATOM("aint($1)"),                                                                 \
    [OP_ROUND] = ATOM("anint($1)"),                                                                \
    [OP_TGAMMA] = ATOM("gamma($1)"),                                                               \
    [OP_LGAMMA] = ATOM("log_gamma($1)"),                                                           \
    [OP_FMOD] = ATOM("mod($1, $v2)"),                                                              \
    [OP_MOD] = ATOM("modulo($1, $v2)"),                                                            \
    [OP_SQRT] = UNARY, [OP_ABS] = UNARY, [OP_EXP] = UNARY, [OP_LOG] = UNARY, [OP_LOG10] = UNARY,   \
    [OP_SIN] = UNARY, [OP_COS] = UNARY, [OP_TAN] = UNARY, [OP_ASIN] = UNARY, [OP_ACOS] = UNARY,    \
    [OP_ATAN] = UNARY, [OP_SINH] = UNARY, [OP_COSH] = UNARY, [OP_TANH] = UNARY,                    \
    [OP_ASINH] = UNARY, [OP_ACOSH] = UNARY, [OP_ATANH] = UNARY, [OP_ERF] = UNARY,                  \
    [OP_ERFC] = UNARY, [OP_HYPOT] = BINARY, [OP_ATAN2] = BINARY,                                   \
    [OP_RINT] = C_UNARY, [OP_EXP2] = C_UNARY, [OP_EXPM1] = C_UNARY, [OP_LOG2] = C_UNARY,           \
    [OP_LOG1P] = C_UNARY, [OP_CBRT] = C_UNARY, [OP_LOGB] = C_UNARY, [OP_FDIM] = C_BINARY,          \
    [OP_REMAINDER] = C_BINARY, [OP_NEXTAFTER] = C_BINARY, [OP_JN] = BESSEL, [OP_YN] = BESSEL,      \
    [OP_LDEXP] = ATOM("merge(scale($1, " INTEGER("2") "), $v2, $v2 >= $v2)"),                      \
    [OP_BIT_AND] = BITS("iand", INTEGER("2")),                                                     \
    [OP_BIT_OR] = BITS("ior", INTEGER("2")),                                                       \
    [OP_BIT_XOR] = BITS("ieor", INTEGER("2")),                                                     \
    [OP_SHIFT_LEFT] = BITS("shiftl", "iand(" INTEGER("2") ", 31)"),                                \
    [OP_SHIFT_RIGHT] = BITS("shifta", "iand(" INTEGER("2") ", 31)"),                               \
    [SPELL_INFINITY] = ATOM("transfer((2*maxexponent(1$R) - 1)*" LOWEST_EXPONENT_BIT ", 1$R)"),    \
    [SPELL_MINUS_INFINITY] = ATOM("transfer(-" LOWEST_EXPONENT_BIT ", 1$R)"),                      \
    [SPELL_NAN] = ATOM(NOT_A_NUMBER),                                                              \
    [SPELL_HOST_CALL] = ATOM("$1($2)"),                                                            \
    [SPELL_AS_NUMBER] = ATOM("merge(1$R, 0$R, $1)"),                                               \
    [SPELL_AS_CONDITION] = LOOSE(".not. abs($1)" at_most "0"),                                     \
    [SPELL_AS_INTEGER] = ATOM(INTEGER("1")),                                                       \
    [SPELL_AS_FLOAT] = ATOM("real($1)"),                                                           \
    [SPELL_AS_DOUBLE] = ATOM("dble($1)"),                                                          \
    [SPELL_AS_REAL] = ATOM("real($1, kind(1$R))"),                                                 \
    [SPELL_ROUNDED_PRODUCT] = HELPED("($l1*$a2 + minus_zero)", MINUS_ZERO),                        \
    [SPELL_ROUNDED_ADDEND] = ATOM("($l1*$a2)"),                                                    \
    [SPELL_OUTSIDE] = COMPARISON("abs($1)" greater "$H .or. (abs($1)" less "$L .and. abs($1)"      \
                                 greater "0)"),                                                    \
}
// clang-format on

static const Spelling FREE_SPELLINGS[SPELLING_COUNT] = SPELLINGS_WITH(" < ", " <= ", " > ", " >= ");
static const Spelling FIXED_SPELLINGS[SPELLING_COUNT] =
    SPELLINGS_WITH(" .lt. ", " .le. ", " .gt. ", " .ge. ");

static const Statements STATEMENTS = {
    .define = "$1 = $2",
    .assign = "$1 = $2",
    .declare = "$1 = 0",
    .declare_condition = "$1 = .false.",
    .load = "$1 = $2",
    .branch_open = "if ($1) then",
    .branch_close = "end if",
    .variables = "$T $1",
    .condition_variables = "logical $1",
};

#define COMMON_ROUTINES                                                                            \
    .input_array = "in", .element = "$1($2)", .first_index = 1, .parameter = {"$1", "$1"},         \
    .unused_parameter = "if (.false.) $2(1) = $1(1)", .local_array = "$T $1($2)",                  \
    .call = "call $1($2)", .copy = "$1(1:$3) = $2($4 + 1:$4 + $3)", .leave = "return",             \
    .prepared_count = "integer function $F_prepared_count()\n  $F_prepared_count = $1\nend",       \
    .declares_helpers_inside = true, .open_public = OPEN, .open_private = OPEN,                    \
    .open_with_array = "recursive " OPEN

/* A large local array is static, and so shared between threads, unless its routine is recursive. */
#define OPEN "subroutine $1($2)\n  implicit none"

static const Routines FREE_ROUTINES = {
    COMMON_ROUTINES,
    .close = "end subroutine $1",
    .declare_parameter = {"$T, intent(in) :: $1(*)", "$T, intent(inout) :: $1(*)"},
};

static const Routines FIXED_ROUTINES = {
    COMMON_ROUTINES,
    .close = "end",
    .declare_parameter = {"$T $1(*)", "$T $1(*)"},
};

static const TableTemplates TABLE = {
    .declare = "$3 $1($2)",
    .row = "data ($2(at), at = $3, $4) /$1/",
    .integer = "integer",
    .counters = "integer at",
    .loop_open = "at = 1\ndo while (at <= $1)\n  select case (steps(at))",
    .choice = "case ($1)\n  $2 = $3\n  at = at + $4",
    .loop_close = "  end select\nend do",
};

/* Fortran reserves no words, but these would mislead readers, or the linker. */
static const char KEYWORDS[] =
    "call case character common complex contains continue cycle data dimension do double else end "
    "entry exit external format function goto if implicit integer intent interface logical module "
    "parameter precision print program read real return save select stop subroutine then type use "
    "where while write fma rint exp2 expm1 log2 log1p cbrt logb fdim remainder nextafter in out "
    "work prepared values steps literals at";

#define COMMON_LANGUAGE                                                                            \
    .types = {{"double precision", "", "d0", "d0", "d", NULL, "c_double"},                         \
              {"real", "f", "e0", "e0", "e", NULL, "c_float"}},                                    \
    .statements = &STATEMENTS, .table = &TABLE, .prologue = "",                                    \
    .declare_host = "$3 $1\nexternal $1", .host_types = {"double precision", "real", "integer"},   \
    .name_style = NAMES_ANY_CASE, .keywords = KEYWORDS, .indent = 2, .breaks_anywhere = true,      \
    .skips_branches = true

const Language LANGUAGE_FORTRAN = {
    COMMON_LANGUAGE,   .name = "fortran", .spellings = FREE_SPELLINGS, .routines = &FREE_ROUTINES,
    .comment = "! $1", .line_width = 99,  .line_break = "&\n      &",
};

const Language LANGUAGE_FORTRAN77 = {
    COMMON_LANGUAGE,
    .name = "fortran77",
    .spellings = FIXED_SPELLINGS,
    .routines = &FIXED_ROUTINES,
    .comment = "C $1",
    .margin = "      ",
    .line_width = 72,
    .line_break = "\n     &",
};
