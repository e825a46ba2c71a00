/* C99, which is valid C++ too, and CUDA. */
#include "codegen/text/language.h"

#define UNARY ATOM("$N$S($1)")
#define BINARY ATOM("$N$S($1, $2)")

/* A helper for the operator, whose body is `code`. QUALIFIER begins every private function. */
#define OWN_UNARY(code) HELPED("$F_$N($1)", QUALIFIER " inline $T $F_$N($T a) {\n    " code "\n}")
#define OWN_BINARY(code, ...)                                                                      \
    HELPED("$F_$N($1, $2)", __VA_ARGS__ QUALIFIER " inline $T $F_$N($T a, $T b) {\n    " code "\n" \
                                                  "}")
#define INTEGER                                                                                    \
    QUALIFIER                                                                                      \
    " inline int $F_integer(double a) {\n"                                                         \
    "    return a > -2147483649.0 ? (int)fmin(a, 2147483647.0) : a < 0 ? -2147483647 : 0;\n}"
#define WITH_INTEGER(code) OWN_BINARY(code, INTEGER, )
#define BESSEL                                                                                     \
    OWN_BINARY(BESSEL_DECLARATION                                                                  \
               "return fabs(a) <= 1e6 && a == trunc(a) ? ($T)$N((int)a, b) : NAN;", )

// clang-format off
#define COMMON_SPELLINGS                                                                           \
    INFIX_ARITHMETIC,                                                                              \
    [OP_MULTIPLY] = PRODUCT("$l1*$a2"),                                                            \
    [OP_DIVIDE] = PRODUCT("$l1/$a2"),                                                              \
    [OP_FMA] = ATOM("fma$S($1, $2, $3)"),                                                          \
    LOGIC_AS_IN_C,                                                                                 \
    [OP_SELECT] = LOOSE("$c1 ? $c2 : $c3"),                                                        \
    [OP_ABS] = ATOM("fabs$S($1)"),                                                                 \
    [OP_SQRT] = UNARY, [OP_FLOOR] = UNARY, [OP_CEIL] = UNARY, [OP_TRUNC] = UNARY,                  \
    [OP_RINT] = UNARY, [OP_ROUND] = UNARY, [OP_EXP] = UNARY, [OP_EXP2] = UNARY,                    \
    [OP_EXPM1] = UNARY, [OP_LOG] = UNARY, [OP_LOG2] = UNARY, [OP_LOG10] = UNARY,                   \
    [OP_LOG1P] = UNARY, [OP_CBRT] = UNARY, [OP_SIN] = UNARY, [OP_COS] = UNARY, [OP_TAN] = UNARY,   \
    [OP_ASIN] = UNARY, [OP_ACOS] = UNARY, [OP_ATAN] = UNARY, [OP_SINH] = UNARY, [OP_COSH] = UNARY, \
    [OP_TANH] = UNARY, [OP_ASINH] = UNARY, [OP_ACOSH] = UNARY, [OP_ATANH] = UNARY,                 \
    [OP_ERF] = UNARY, [OP_ERFC] = UNARY, [OP_TGAMMA] = UNARY, [OP_LGAMMA] = UNARY,                 \
    [OP_LOGB] = UNARY, [OP_COPYSIGN] = BINARY, [OP_POW] = BINARY, [OP_HYPOT] = BINARY,             \
    [OP_ATAN2] = BINARY, [OP_FDIM] = BINARY, [OP_FMOD] = BINARY, [OP_REMAINDER] = BINARY,          \
    [OP_NEXTAFTER] = BINARY, [OP_JN] = BESSEL, [OP_YN] = BESSEL,                                   \
    [OP_MIN] = OWN_BINARY("return a < b || b != b ? a : b;", ),                                    \
    [OP_MAX] = OWN_BINARY("return a > b || b != b ? a : b;", ),                                    \
    [OP_SIGN] = OWN_UNARY("return a > 0 ? 1 : a < 0 ? -1 : a;"),                                   \
    [OP_MOD] = OWN_BINARY("const $T rest = fmod$S(a, b);\n    return rest == 0 ? "                 \
                          "copysign$S(($T)0, b) : (rest < 0) == (b < 0) ? rest : rest + b;", ),      \
    [OP_LDEXP] = WITH_INTEGER("return b != b ? b : ldexp$S(a, $F_integer(b));"),                   \
    [OP_BIT_AND] = WITH_INTEGER("return ($T)($F_integer(a) & $F_integer(b));"),                    \
    [OP_BIT_OR] = WITH_INTEGER("return ($T)($F_integer(a) | $F_integer(b));"),                     \
    [OP_BIT_XOR] = WITH_INTEGER("return ($T)($F_integer(a) ^ $F_integer(b));"),                    \
    [OP_SHIFT_LEFT] =                                                                              \
        WITH_INTEGER("return ($T)(int)((unsigned)$F_integer(a) << ($F_integer(b) & 31));"),        \
    [OP_SHIFT_RIGHT] = WITH_INTEGER("return ($T)($F_integer(a) >> ($F_integer(b) & 31));"),        \
    [SPELL_INFINITY] = ATOM("($T)INFINITY"),                                                       \
    [SPELL_NAN] = ATOM("($T)NAN"),                                                                 \
    [SPELL_HOST_CALL] = ATOM("$1($2)"),                                                            \
    [SPELL_AS_NUMBER] = ATOM("($T)$a1"),                                                  \
    [SPELL_AS_CONDITION] = COMPARISON("$s1 != 0"),                                                 \
    [SPELL_AS_INTEGER] = HELPED("$F_integer($1)", INTEGER),                                        \
    [SPELL_AS_FLOAT] = ATOM("(float)$a1"),                                                         \
    [SPELL_AS_DOUBLE] = ATOM("(double)$a1"),                                                       \
    [SPELL_AS_REAL] = ATOM("($T)$a1")

/* Without the instruction, fma() is a slow routine. */
static const char FUSED[] =
    "#if defined(FP_FAST_FMA) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)\n"
    "#define $F_fma(a, b, c) fma$S(a, b, c)\n"
    "#else\n"
    "#define $F_fma(a, b, c) ((a)*(b) + (c))\n"
    "#endif";

#define QUALIFIER "static"
/* ISO C's math.h hides the Bessel functions. */
#define BESSEL_DECLARATION "\n#ifdef __STRICT_ANSI__\n#ifndef __USE_MISC\n    extern double $N(int, double);\n#endif\n#endif\n    "
static const Spelling C_SPELLINGS[SPELLING_COUNT] = {
    COMMON_SPELLINGS,
    FUSED_BY_CALL("$F_fma", FUSED),
    [SPELL_OUTSIDE] = HELPED("$F_outside($1)",
                             "static inline int $F_outside($T a) {\n"
                             "    return fabs$S(a) > $H || (fabs$S(a) < $L && a != 0);\n}"),
};
#undef QUALIFIER
#undef BESSEL_DECLARATION

#define QUALIFIER "static __host__ __device__"
#define BESSEL_DECLARATION ""
static const Spelling CUDA_SPELLINGS[SPELLING_COUNT] = {
    COMMON_SPELLINGS,
    FUSED_BY_CALL("fma$S", NULL),
    [SPELL_ROUNDED_PRODUCT] = HELPED("$F_product($1, $2)",
                                     "#ifdef __CUDA_ARCH__\n"
                                     "#define $F_product(a, b) __$Omul_rn(a, b)\n"
                                     "#else\n"
                                     "#define $F_product(a, b) ((a)*(b))\n"
                                     "#endif"),
};
// clang-format on

static const Statements STATEMENTS = {
    .define = "const $T $1 = $2;",
    .define_condition = "const int $1 = $2;",
    .assign = "$1 = $2;",
    .declare = "$T $1 = 0;",
    .declare_condition = "int $1 = 0;",
    .load = "const $T $1 = $2;",
    .discard = "(void)$1;",
    .branch_open = "if ($1) {",
    .branch_close = "}",
};

#define COMMON_ROUTINES                                                                            \
    .input_array = "in", .element = "$1[$2]", .close = "}",                                        \
    .parameter = {"const $T *$1", "$T *$1"}, .unused_parameter = "(void)$1;",                      \
    .local_array = "$T $1[$2];", .call = "$1($2);", .leave = "return;",                            \
    .copy = "for (int at = 0; at < $3; at++) {\n    $1[at] = $2[$4 + at];\n}",                     \
    .prepared_count = "enum { $F_prepared_count = $1 };"

#define NOT_INLINED "#ifdef __GNUC__\n__attribute__((noinline))\n#endif\n"

static const Routines C_ROUTINES = {
    COMMON_ROUTINES,
    .open_public = "void $1($2) {",
    .open_private = NOT_INLINED "static void $1($2) {",
};

static const Routines CUDA_ROUTINES = {
    COMMON_ROUTINES,
    .open_public = "__host__ __device__ void $1($2) {",
    .open_private = "static __host__ __device__ __noinline__ void $1($2) {",
};

static const TableTemplates TABLE = {
    .declare = "static const $3 $1[$2] = {",
    .row = "    $1,",
    .end = "};",
    .integer = "int",
    .loop_open = "for (int at = 0; at < $1;) {\n    switch (steps[at]) {",
    .choice = "case $1:\n    $2 = $3;\n    at += $4;\n    break;",
    .loop_close = "    }\n}",
};

/* The keywords of C and C++, the names of math.h that no spelling holds, and our own arrays. */
static const char KEYWORDS[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int long mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "restrict return short signed sizeof static static_assert static_cast struct switch template "
    "this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned "
    "using virtual void volatile wchar_t while xor xor_eq main linux unix i386 errno stdin stdout "
    "stderr math_errhandling signgam float_t double_t gamma j0 j1 jn y0 y1 yn fmin fmax fmod ldexp "
    "ldexpf fmodf fabs trunc frexp modf nan ilogb scalbn lrint lround isnan isinf isfinite signbit "
    "abs threadIdx blockIdx blockDim gridDim warpSize in out work prepared values steps literals "
    "at";

#define COMMON_LANGUAGE                                                                            \
    .types = {{"double", "", ".0", "", NULL, NULL, "d"},                                           \
              {"float", "f", ".0", "", NULL, "$1f", "f"}},                                         \
    .statements = &STATEMENTS, .comment = "// $1", .prologue = "\n#include <math.h>\n",            \
    .host_parameter = "$2", .host_types = {"double", "float", "int"}, .name_style = NAMES_C,       \
    .keywords = KEYWORDS, .indent = 4, .line_width = 100, .line_break = "\n    ",                  \
    .selects_lazily = true, .skips_branches = true

const Language LANGUAGE_C = {
    COMMON_LANGUAGE,
    .name = "c",
    .spellings = C_SPELLINGS,
    .routines = &C_ROUTINES,
    .table = &TABLE,
    .declare_host = "$3 $1($2);",
    .no_parameters = "void",
    .forbid_fusing = "// Each product that is not in an fma must be rounded.\n"
                     "#if defined(__clang__)\n"
                     "#pragma float_control(push)\n"
                     "#pragma STDC FP_CONTRACT OFF\n"
                     "#elif defined(__GNUC__)\n"
                     "#pragma GCC push_options\n"
                     "#pragma GCC optimize(\"fp-contract=off\")\n"
                     "#endif\n",
    .allow_fusing = "\n#if defined(__clang__)\n"
                    "#pragma float_control(pop)\n"
                    "#elif defined(__GNUC__)\n"
                    "#pragma GCC pop_options\n"
                    "#endif",
};

const Language LANGUAGE_CUDA = {
    COMMON_LANGUAGE,
    .name = "cuda",
    .spellings = CUDA_SPELLINGS,
    .routines = &CUDA_ROUTINES,
    .declare_host = "__host__ __device__ $3 $1($2);",
};
