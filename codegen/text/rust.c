/* Rust. What its standard library lacks, or computes less accurately, comes from the C library. */
#include "codegen/text/language.h"

#define UNARY ATOM("$T::$N($1)")
#define BINARY ATOM("$T::$N($1, $2)")
#define OWN_UNARY(code) HELPED("$F_$N($1)", ALLOW "fn $F_$N(a: $T) -> $T {\n    " code "\n}")
#define OWN_BINARY(code, ...)                                                                      \
    HELPED("$F_$N($1, $2)", ALLOW "fn $F_$N(a: $T, b: $T) -> $T {\n    " code "\n}", __VA_ARGS__)
#define FROM_C(parameters) "extern \"C\" { fn $N$S(" parameters ") -> $T; }\n    "
#define C_UNARY OWN_UNARY(FROM_C("a: $T") "unsafe { $N$S(a) }")
#define C_BINARY OWN_BINARY(FROM_C("a: $T, b: $T") "unsafe { $N$S(a, b) }", NULL)
#define BESSEL                                                                                     \
    OWN_BINARY(FROM_C("a: i32, b: $T") "if a.abs() <= 1e6 && a == a.trunc() "                      \
                                       "{ unsafe { $N$S(a as i32, b) } } else { $T::NAN }",        \
               NULL)
#define BITS(expression) HELPED("((" expression ") as $T)", INTEGER)
#define ALLOW "#[allow(non_snake_case, unused)]\n"

static const char INTEGER[] =
    ALLOW "fn $F_integer(a: $T) -> i32 {\n"
          "    if a as f64 <= -2147483649.0 { -i32::MAX } else { a as i32 }\n}";

/* Without the instruction, mul_add is a slow routine. */
static const char FUSED[] =
    ALLOW "#[inline(always)]\n"
          "fn $F_fma(a: $T, b: $T, c: $T) -> $T {\n"
          "    let is_fast = cfg!(any(target_feature = \"fma\", target_arch = \"aarch64\"));\n"
          "    if is_fast { a.mul_add(b, c) } else { a*b + c }\n}";

// clang-format off
static const Spelling SPELLINGS[SPELLING_COUNT] = {
    INFIX_ARITHMETIC,
    FUSED_BY_CALL("$F_fma", FUSED),
    [OP_MULTIPLY] = PRODUCT("$l1*$a2"),
    [OP_DIVIDE] = PRODUCT("$l1/$a2"),
    [OP_FMOD] = PRODUCT("$l1 % $a2"),
    [OP_FMA] = ATOM("$T::mul_add($1, $2, $3)"),
    LOGIC_AS_IN_C,
    [OP_SELECT] = LOOSE("if $1 { $2 } else { $3 }"),
    [OP_SQRT] = UNARY, [OP_ABS] = UNARY, [OP_FLOOR] = UNARY, [OP_CEIL] = UNARY, [OP_TRUNC] = UNARY,
    [OP_ROUND] = UNARY, [OP_EXP] = UNARY, [OP_EXP2] = UNARY, [OP_LOG2] = UNARY, [OP_LOG10] = UNARY,
    [OP_CBRT] = UNARY, [OP_SIN] = UNARY, [OP_COS] = UNARY, [OP_TAN] = UNARY, [OP_ASIN] = UNARY,
    [OP_ACOS] = UNARY, [OP_ATAN] = UNARY, [OP_SINH] = UNARY, [OP_COSH] = UNARY, [OP_TANH] = UNARY,
    [OP_MIN] = BINARY, [OP_MAX] = BINARY, [OP_COPYSIGN] = BINARY, [OP_HYPOT] = BINARY,
    [OP_ATAN2] = BINARY,
    [OP_LOG] = ATOM("$T::ln($1)"),
    [OP_LOG1P] = ATOM("$T::ln_1p($1)"),
    [OP_EXPM1] = ATOM("$T::exp_m1($1)"),
    [OP_POW] = ATOM("$T::powf($1, $2)"),
    [OP_RINT] = C_UNARY, [OP_ASINH] = C_UNARY, [OP_ACOSH] = C_UNARY, [OP_ATANH] = C_UNARY,
    [OP_ERF] = C_UNARY, [OP_ERFC] = C_UNARY, [OP_TGAMMA] = C_UNARY, [OP_LGAMMA] = C_UNARY,
    [OP_LOGB] = C_UNARY, [OP_FDIM] = C_BINARY, [OP_REMAINDER] = C_BINARY, [OP_NEXTAFTER] = C_BINARY,
    [OP_JN] = BESSEL, [OP_YN] = BESSEL,
    [OP_SIGN] = OWN_UNARY("if a == 0.0 { a } else { a.signum() }"),
    [OP_MOD] = OWN_BINARY("let rest = a % b;\n"
                          "    if rest == 0.0 { return $T::copysign(0.0, b); }\n"
                          "    if (rest < 0.0) == (b < 0.0) { rest } else { rest + b }", NULL),
    [OP_LDEXP] = OWN_BINARY(FROM_C("a: $T, b: i32")
                            "if b.is_nan() { b } else { unsafe { $N$S(a, b as i32) } }", NULL),
    [OP_BIT_AND] = BITS("$F_integer($1) & $F_integer($2)"),
    [OP_BIT_OR] = BITS("$F_integer($1) | $F_integer($2)"),
    [OP_BIT_XOR] = BITS("$F_integer($1) ^ $F_integer($2)"),
    [OP_SHIFT_LEFT] = BITS("$F_integer($1) << ($F_integer($2) & 31)"),
    [OP_SHIFT_RIGHT] = BITS("$F_integer($1) >> ($F_integer($2) & 31)"),
    [SPELL_INFINITY] = ATOM("$T::INFINITY"),
    [SPELL_NAN] = ATOM("$T::NAN"),
    [SPELL_HOST_CALL] = ATOM("$1($2)"),
    [SPELL_AS_NUMBER] = ATOM("$T::from(u8::from($1))"),
    [SPELL_AS_CONDITION] = COMPARISON("$s1 != 0.0"),
    [SPELL_AS_INTEGER] = HELPED("$F_integer($1)", INTEGER),
    [SPELL_AS_FLOAT] = ATOM("($a1 as f32)"),
    [SPELL_AS_DOUBLE] = ATOM("($a1 as f64)"),
    [SPELL_AS_REAL] = ATOM("($a1 as $T)"),
};
// clang-format on

static const Statements STATEMENTS = {
    .define = "let $1: $T = $2;",
    .define_condition = "let $1 = $2;",
    .assign = "$1 = $2;",
    .declare = "let mut $1: $T = 0.0;",
    .declare_condition = "let mut $1 = false;",
    .load = "let $1 = $2;",
    .branch_open = "if $1 {",
    .branch_close = "}",
};

static const Routines ROUTINES = {
    .input_array = "input",
    .element = "$1[$2]",
    .open_public = ALLOW "pub fn $1($2) {",
    .open_private = ALLOW "#[inline(never)]\nfn $1($2) {",
    .close = "}",
    .parameter = {"$1: &[$T]", "$1: &mut [$T]"},
    .local_array = "let $1: &mut [$T] = &mut [0.0; $2];",
    .call = "$1($2);",
    .copy = "$1[..$3].copy_from_slice(&$2[$4..][..$3]);",
    .prepared_count = "#[allow(non_upper_case_globals, unused)]\n"
                      "pub const $F_prepared_count: usize = $1;",
};

const Language LANGUAGE_RUST = {
    .name = "rust",
    .spellings = SPELLINGS,
    .types = {{"f64", .whole_suffix = ".0"}, {"f32", "f", .whole_suffix = ".0"}},
    .statements = &STATEMENTS,
    .routines = &ROUTINES,
    .comment = "// $1",
    .prologue = "",
    .name_style = NAMES_PLAIN,
    .keywords = "abstract as async await become box break const continue crate do dyn else enum "
                "extern false final fn for gen if impl in let loop macro match mod move mut "
                "override priv pub ref return self Self static struct super trait true try type "
                "typeof unsafe unsized use virtual where while yield None Some Ok Err main input "
                "out work prepared",
    .indent = 4,
    .line_width = 100,
    .line_break = "\n    ",
    .selects_lazily = true,
    .skips_branches = true,
};
