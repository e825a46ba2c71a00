/* MATLAB and Octave: a function file that works element by element. Outside a function's real
 * domain they give a complex number, so those functions go through helpers that give NaN. */
#include "codegen/text/language.h"

#define UNARY ATOM("$N($1)")
#define BINARY ATOM("$N($1, $2)")
#define OWN_UNARY(code) HELPED("$F_$N($1)", "function r = $F_$N(a)\n    " code "\nend")
#define DEFINE_BINARY(name, code)                                                                  \
    "function r = $F_" name "(a, b)\n"                                                             \
    "    both = ones(size(a + b), '$T');\n    a = a.*both;\n    b = b.*both;\n    " code "\nend"
#define OWN_BINARY(code, ...) HELPED("$F_$N($1, $2)", DEFINE_BINARY("$N", code), __VA_ARGS__)
#define REAL_UNLESS(outside) OWN_UNARY("a(" outside ") = NaN;\n    r = real($N(a));")
#define BESSEL(function, also)                                                                     \
    OWN_BINARY("wrong = ~(abs(a) <= 1e6 & a == fix(a)) | isnan(b)" also ";\n    a(wrong) = 0;\n"   \
               "    r = real(" function "(a, b));\n    r(isinf(b)) = 0;\n    r(wrong) = NaN;",     \
               NULL)
#define BITS(expression)                                                                           \
    OWN_BINARY("a = mod($F_integer(a), 2^32);\n    b = mod($F_integer(b), 2^32);\n"                \
               "    r = $T(mod(" expression " + 2^31, 2^32) - 2^31);",                             \
               INTEGER)

static const char INTEGER[] = "function r = $F_integer(a)\n"
                              "    r = min(fix(double(a)), 2147483647);\n"
                              "    r(r < -2147483648) = -2147483647;\n"
                              "    r(isnan(a)) = 0;\n"
                              "end";

static const char SELECT[] = "function r = $F_select(holds, a, b)\n"
                             "    both = ones(size(holds + a + b), '$T');\n"
                             "    holds = holds & both;\n"
                             "    a = a.*both;\n"
                             "    r = b.*both;\n"
                             "    r(holds) = a(holds);\n"
                             "end";

/* rem and mod round quotients that are nearly whole, so the remainder comes by long division. */
static const char EXACT_FMOD[] =
    DEFINE_BINARY("fmod", "r = abs(a);\n"
                          "    b = abs(b);\n"
                          "    r(isinf(a) | ~(b > 0)) = NaN;\n"
                          "    [fraction, ~] = log2(b);\n"
                          "    while any(r(:) >= b(:))\n"
                          "        [~, exponent] = log2(r);\n"
                          "        step = (2*fraction).*2.^(exponent - 1);\n"
                          "        step(step > r) = step(step > r)/2;\n"
                          "        r(r >= b) = r(r >= b) - step(r >= b);\n"
                          "    end\n"
                          "    r(1./a < 0) = -r(1./a < 0);");

/* Dekker's exact product and Knuth's exact sum. */
static const char FMA[] =
    "function r = $F_fma(a, b, c)\n"
    "    [a, b, c] = deal(double(a), double(b), double(c));\n"
    "    ah = 134217729*a - (134217729*a - a);\n"
    "    bh = 134217729*b - (134217729*b - b);\n"
    "    p = a.*b;\n"
    "    r = p + c;\n"
    "    e = (((ah.*bh - p) + ah.*(b - bh)) + (a - ah).*bh) + (a - ah).*(b - bh);\n"
    "    e = e + ((p - (r - (r - p))) + (c - (r - p)));\n"
    "    e(~isfinite(e)) = 0;\n"
    "    r = $T(r + e);\n"
    "end";

// clang-format off
static const Spelling SPELLINGS[SPELLING_COUNT] = {
    INFIX_ARITHMETIC,
    FUSED_BY_INFIX(".*"),
    [OP_MULTIPLY] = PRODUCT("$l1.*$a2"),
    [OP_DIVIDE] = PRODUCT("$l1./$a2"),
    [OP_FMA] = HELPED("$F_fma($1, $2, $3)", FMA),
    [OP_LESS] = COMPARISON("$s1 < $s2"),
    [OP_LESS_EQUAL] = COMPARISON("$s1 <= $s2"),
    [OP_EQUAL] = COMPARISON("$s1 == $s2"),
    [OP_NOT_EQUAL] = COMPARISON("$s1 ~= $s2"),
    [OP_AND] = LOOSE("$c1 & $c2"),
    [OP_OR] = LOOSE("$c1 | $c2"),
    [OP_NOT] = COMPARISON("~$a1"),
    [OP_SELECT] = HELPED("$F_select($1, $2, $3)", SELECT),
    [OP_ABS] = UNARY, [OP_SIGN] = UNARY, [OP_FLOOR] = UNARY, [OP_CEIL] = UNARY, [OP_ROUND] = UNARY,
    [OP_EXP] = UNARY, [OP_EXPM1] = UNARY, [OP_SIN] = UNARY, [OP_COS] = UNARY, [OP_TAN] = UNARY,
    [OP_ATAN] = UNARY, [OP_SINH] = UNARY, [OP_COSH] = UNARY, [OP_TANH] = UNARY, [OP_ASINH] = UNARY,
    [OP_ERF] = UNARY, [OP_ERFC] = UNARY, [OP_MIN] = BINARY, [OP_MAX] = BINARY, [OP_HYPOT] = BINARY,
    [OP_ATAN2] = BINARY,
    [OP_TRUNC] = ATOM("fix($1)"),
    [OP_EXP2] = ATOM("pow2($1)"),
    [OP_CBRT] = ATOM("nthroot($1, 3)"),
    [OP_SQRT] = REAL_UNLESS("a < 0"), [OP_LOG] = REAL_UNLESS("a < 0"),
    [OP_LOG2] = REAL_UNLESS("a < 0"), [OP_LOG10] = REAL_UNLESS("a < 0"),
    [OP_LOG1P] = REAL_UNLESS("a < -1"), [OP_ACOSH] = REAL_UNLESS("a < 1"),
    [OP_ASIN] = REAL_UNLESS("abs(a) > 1"), [OP_ACOS] = REAL_UNLESS("abs(a) > 1"),
    [OP_ATANH] = REAL_UNLESS("abs(a) > 1"),
    [OP_POW] = OWN_BINARY("r = abs(a).^b;\n"
                          "    flips = (a < 0 | 1./a < 0) & b == fix(b) & b/2 ~= fix(b/2);\n"
                          "    r(flips) = -r(flips);\n"
                          "    r(a < 0 & isfinite(a) & b ~= fix(b)) = NaN;", NULL),
    [OP_RINT] = OWN_UNARY("r = round(a);\n"
                          "    tie = abs(a - fix(a)) == 0.5;\n"
                          "    r(tie) = 2*round(a(tie)/2);"),
    [OP_COPYSIGN] = OWN_BINARY("r = abs(a).*(1 - 2*(b < 0 | 1./b < 0));", NULL),
    [OP_TGAMMA] = OWN_UNARY("r = gamma(a);\n    r(a < 0 & a == fix(a)) = NaN;"),
    [OP_LGAMMA] = OWN_UNARY("r = gammaln(abs(a));\n"
                            "    n = a < 0;\n"
                            "    r(n) = log(pi./abs(a(n).*sin(pi*(a(n) - round(a(n)))))) - r(n);\n"
                            "    r(isinf(a)) = Inf;"),
    [OP_JN] = BESSEL("besselj", ""),
    [OP_YN] = BESSEL("bessely", " | b < 0"),
    [OP_FDIM] = OWN_BINARY("r = a - b;\n    r(a <= b) = 0;", NULL),
    [OP_FMOD] = HELPED("$F_fmod($1, $2)", EXACT_FMOD),
    [OP_MOD] = OWN_BINARY("r = $F_fmod(a, b);\n"
                          "    wraps = r ~= 0 & (r < 0) ~= (b < 0);\n"
                          "    r(wraps) = r(wraps) + b(wraps);", EXACT_FMOD),
    [OP_REMAINDER] = OWN_BINARY("b = abs(b);\n"
                                "    r = $F_fmod(abs(a), 2*b);\n"
                                "    once = 2*r > b;\n"
                                "    r(once) = r(once) - b(once);\n"
                                "    twice = once & 2*r >= b;\n"
                                "    r(twice) = r(twice) - b(twice);\n"
                                "    r(a < 0) = -r(a < 0);", EXACT_FMOD),
    [OP_LDEXP] = OWN_BINARY("[fraction, exponent] = log2(double(a));\n"
                            "    exponent = max(min(exponent + fix(double(b)), 2000), -2000);\n"
                            "    r = $T((fraction.*2.^fix(exponent/2)).*2.^(exponent - fix(exponent/2)));\n"
                            "    r(isnan(b)) = NaN;", NULL),
    [OP_LOGB] = OWN_UNARY("[~, r] = log2(a);\n"
                          "    r = $T(r - 1);\n"
                          "    special = a == 0 | ~isfinite(a);\n"
                          "    r(special) = log(abs(a(special)));"),
    [OP_NEXTAFTER] = OWN_BINARY("r = min(max(a, -realmax('$T')), realmax('$T'));\n"
                                "    step = eps(r);\n"
                                "    inward = sign(b - a) == -sign(a);\n"
                                "    step(inward) = eps(abs(r(inward)) - step(inward));\n"
                                "    step(isinf(a)) = 0;\n"
                                "    r = r + sign(b - a).*step;\n"
                                "    r(a == b) = b(a == b);", NULL),
    [OP_BIT_AND] = BITS("bitand(a, b)"),
    [OP_BIT_OR] = BITS("bitor(a, b)"),
    [OP_BIT_XOR] = BITS("bitxor(a, b)"),
    [OP_SHIFT_LEFT] = BITS("mod(a, 2.^(32 - mod(b, 32))).*2.^mod(b, 32)"),
    [OP_SHIFT_RIGHT] = BITS("floor((a - 2^32*(a >= 2^31))./2.^mod(b, 32))"),
    [SPELL_INFINITY] = ATOM("Inf('$T')"),
    [SPELL_NAN] = ATOM("NaN('$T')"),
    [SPELL_HOST_CALL] = ATOM("$1($2)"),
    [SPELL_AS_NUMBER] = ATOM("$T($1)"),
    [SPELL_AS_CONDITION] = COMPARISON("$s1 ~= 0"),
    [SPELL_AS_INTEGER] = HELPED("$F_integer($1)", INTEGER),
    [SPELL_AS_REAL] = ATOM("$T($1)"),
};
// clang-format on

static const Statements STATEMENTS = {
    .define = "$1 = $2;",
    .assign = "$1 = $2;",
    .declare = "$1 = $T(0);",
    .load = "$1 = $T($1);",
    .branch_open = "if $1",
    .branch_close = "end",
};

const Language LANGUAGE_MATLAB = {
    .name = "matlab",
    .spellings = SPELLINGS,
    .types = {{"double", .whole_suffix = ""}, {"single", .literal = "single($1)"}},
    .statements = &STATEMENTS,
    .comment = "% $1",
    .open = {"function $2 = $F($1)", "function [$2] = $F($1)"},
    .close = {"end", "end"},
    .name_style = NAMES_PLAIN,
    .keywords = "arguments break case catch classdef continue do else elseif end end_try_catch "
                "end_unwind_protect endarguments endclassdef endenumeration endevents endfor "
                "endfunction endif endmethods endparfor endproperties endspmd endswitch endwhile "
                "enumeration events for function global if methods otherwise parfor persistent "
                "properties return spmd switch try until unwind_protect unwind_protect_cleanup "
                "while varargin varargout nargin nargout",
    .indent = 4,
    .line_width = 96,
    .line_break = " ...\n    ",
    .helpers_come_last = true,
    .reuses_variables = true,
};
