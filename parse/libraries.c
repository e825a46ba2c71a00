/* Each dialect's functions and constants. */
#include "parse/dialect.h"

#include <float.h>
#include <math.h>

#define EULER_GAMMA 0.57721566490153286061
#define GOLDEN_RATIO 1.61803398874989484820
#define CATALAN 0.91596559417721901505
#define ALL_ARGUMENTS 1000000

// clang-format off
#define ENTRY(name, arity, form, op, result) {name, arity, FORM_##form, op, RESULT_##result, NULL}
#define OP1(name, op) ENTRY(name, 1, OPERATOR, OP_##op, REAL)
#define OP2(name, op) ENTRY(name, 2, OPERATOR, OP_##op, REAL)
#define OP3(name, op) ENTRY(name, 3, OPERATOR, OP_##op, REAL)
#define WHOLE(name, op) ENTRY(name, 1, OPERATOR, OP_##op, INTEGER)
#define FOLD(name, op) ENTRY(name, ANY_ARITY, FOLD, OP_##op, REAL)
#define BESSEL(name, op) ENTRY(name, 2, BESSEL, OP_##op, REAL)
#define TERM_FIRST(name, op) ENTRY(name, ANY_ARITY, TERM_FIRST, OP_##op, REAL)
#define CHOICE(name, arity, otherwise) ENTRY(name, arity, IF, -OTHERWISE_##otherwise, REAL)
#define FORM(name, form) {name, ANY_ARITY, FORM_##form, 0, RESULT_REAL, NULL}
#define DEFINE(name, arity, definition) {name, arity, FORM_DEFINITION, 0, RESULT_REAL, definition}
#define END {.name = ""}

static const Builtin ELEMENTARY[] = {
    OP1("sin", SIN), OP1("cos", COS), OP1("sqrt", SQRT), OP1("exp", EXP), OP1("log", LOG),
    OP2("pow", POW), OP1("tan", TAN), OP1("asin", ASIN), OP1("acos", ACOS), OP1("atan", ATAN),
    OP2("atan2", ATAN2), OP1("sinh", SINH), OP1("cosh", COSH), OP1("tanh", TANH),
    OP1("asinh", ASINH), OP1("acosh", ACOSH), OP1("atanh", ATANH), OP1("ln", LOG),
    OP1("log10", LOG10), OP1("log2", LOG2), OP1("log1p", LOG1P), OP1("exp2", EXP2),
    OP1("expm1", EXPM1), OP1("cbrt", CBRT), OP2("hypot", HYPOT), OP1("erf", ERF), OP1("erfc", ERFC),
    OP1("floor", FLOOR), OP1("ceil", CEIL), OP1("trunc", TRUNC), OP1("round", ROUND),
    OP1("rint", RINT), OP1("sign", SIGN), OP1("fabs", ABS), OP2("copysign", COPYSIGN),
    OP3("fma", FMA), OP2("fmod", FMOD), OP1("tgamma", TGAMMA), OP1("lgamma", LGAMMA),
    OP2("fmin", MIN), OP2("fmax", MAX), ENTRY("abs", 1, OPERATOR, OP_ABS, LIKE_ARGUMENTS),
    ENTRY("min", ANY_ARITY, FOLD, OP_MIN, LIKE_ARGUMENTS),
    ENTRY("max", ANY_ARITY, FOLD, OP_MAX, LIKE_ARGUMENTS), DEFINE("exp10", 1, "10^x"),
    DEFINE("isnan", 1, "x != x"), DEFINE("isinf", 1, "abs(x) == inf"),
    DEFINE("isfinite", 1, "abs(x) < inf"),
    END,
};

static const Builtin TRIGONOMETRY[] = {
    DEFINE("sec", 1, "1/cos(x)"), DEFINE("asec", 1, "acos(1/x)"), DEFINE("arcsec", 1, "acos(1/x)"),
    DEFINE("csc", 1, "1/sin(x)"), DEFINE("acsc", 1, "asin(1/x)"), DEFINE("arccsc", 1, "asin(1/x)"),
    DEFINE("cot", 1, "1/tan(x)"), DEFINE("acot", 1, "atan(1/x)"), DEFINE("arccot", 1, "atan(1/x)"),
    DEFINE("sech", 1, "1/cosh(x)"), DEFINE("asech", 1, "acosh(1/x)"),
    DEFINE("arcsech", 1, "acosh(1/x)"), DEFINE("csch", 1, "1/sinh(x)"),
    DEFINE("acsch", 1, "asinh(1/x)"), DEFINE("arccsch", 1, "asinh(1/x)"),
    DEFINE("coth", 1, "1/tanh(x)"), DEFINE("acoth", 1, "atanh(1/x)"),
    DEFINE("arccoth", 1, "atanh(1/x)"), OP1("arcsin", ASIN), OP1("arccos", ACOS),
    OP1("arctan", ATAN), OP1("arcsinh", ASINH), OP1("arccosh", ACOSH), OP1("arctanh", ATANH),
    OP1("gamma", TGAMMA), DEFINE("factorial", 1, "tgamma(x + 1)"),
    DEFINE("sind", 1, "sin(remainder(x, 360)*pi/180)"),
    DEFINE("cosd", 1, "cos(remainder(x, 360)*pi/180)"),
    DEFINE("tand", 1, "tan(remainder(x, 360)*pi/180)"), DEFINE("asind", 1, "asin(x)*180/pi"),
    DEFINE("acosd", 1, "acos(x)*180/pi"), DEFINE("atand", 1, "atan(x)*180/pi"),
    DEFINE("deg2rad", 1, "x*pi/180"), DEFINE("rad2deg", 1, "x*180/pi"), BESSEL("besselj", JN),
    BESSEL("bessely", YN), FORM("zeta", ZETA),
    END,
};

static const Builtin C_FUNCTIONS[] = {
    OP2("fdim", FDIM), OP2("remainder", REMAINDER), OP2("ldexp", LDEXP), OP1("logb", LOGB),
    OP2("nextafter", NEXTAFTER), OP2("jn", JN), OP2("yn", YN), OP1("nearbyint", RINT),
    OP2("scalbn", LDEXP), OP2("scalbln", LDEXP), OP2("nexttoward", NEXTAFTER), OP2("isless", LESS),
    OP2("islessequal", LESS_EQUAL), WHOLE("lround", ROUND), WHOLE("llround", ROUND),
    WHOLE("lrint", RINT), WHOLE("llrint", RINT), WHOLE("ilogb", LOGB), DEFINE("j0", 1, "jn(0, x)"),
    DEFINE("j1", 1, "jn(1, x)"), DEFINE("y0", 1, "yn(0, x)"), DEFINE("y1", 1, "yn(1, x)"),
    DEFINE("rsqrt", 1, "1/sqrt(x)"), DEFINE("signbit", 1, "copysign(1, x) < 0"),
    DEFINE("isgreater", 2, "x > y"), DEFINE("isgreaterequal", 2, "x >= y"),
    DEFINE("islessgreater", 2, "x < y || x > y"), DEFINE("isunordered", 2, "x != x || y != y"),
    END,
};

static const Builtin FEWOP_FUNCTIONS[] = {
    OP2("mod", MOD), OP1("negate", NEGATE), OP2("add", ADD), OP2("subtract", SUBTRACT),
    OP2("multiply", MULTIPLY), OP2("divide", DIVIDE), OP2("less", LESS),
    OP2("less_equal", LESS_EQUAL), OP2("equal", EQUAL), OP2("not_equal", NOT_EQUAL),
    OP2("and", AND), OP2("or", OR), OP1("not", NOT), OP3("select", SELECT), OP2("bitand", BIT_AND),
    OP2("bitor", BIT_OR), OP2("bitxor", BIT_XOR), OP2("shiftleft", SHIFT_LEFT),
    OP2("shiftright", SHIFT_RIGHT), OP3("fmadd", FMA), DEFINE("fmsub", 3, "fma(x, y, -z)"),
    DEFINE("fnmadd", 3, "fma(-x, y, z)"), DEFINE("fnmsub", 3, "fma(-x, y, -z)"),
    ENTRY("sum", ANY_ARITY, SERIES, OP_ADD, REAL),
    ENTRY("prod", ANY_ARITY, SERIES, OP_MULTIPLY, REAL), CHOICE("if", 3, NAN),
    END,
};

static const Builtin MATHEX_FUNCTIONS[] = {
    FORM("$", DEFINE), DEFINE("^", 1, "bitxor(x, -1)"),
    END,
};

static const Builtin FORM_FUNCTIONS[] = {
    OP1("sin_", SIN), OP1("cos_", COS), OP1("tan_", TAN), OP1("sinh_", SINH), OP1("cosh_", COSH),
    OP1("tanh_", TANH), OP1("asin_", ASIN), OP1("acos_", ACOS), OP1("atan_", ATAN),
    OP1("asinh_", ASINH), OP1("acosh_", ACOSH), OP1("atanh_", ATANH), OP1("sqrt_", SQRT),
    OP1("exp_", EXP), OP1("abs_", ABS), OP2("atan2_", ATAN2), OP1("ln_", LOG), OP1("sig_", SIGN),
    FOLD("min_", MIN), FOLD("max_", MAX), DEFINE("fac_", 1, "tgamma(x + 1)"),
    DEFINE("invfac_", 1, "1/tgamma(x + 1)"), DEFINE("theta_", 1, "x >= 0"),
    DEFINE("thetap_", 1, "x > 0"), DEFINE("delta_", 1, "x == 0"), DEFINE("sign_", 1, "(-1)^x"),
    END,
};

static const Builtin SYMPY_FUNCTIONS[] = {
    OP1("numpy.cbrt", CBRT), DEFINE("numpy.sinc", 1, "x == 0 ? 1 : sin(pi*x)/(pi*x)"),
    OP1("Abs", ABS), OP1("ceiling", CEIL), OP2("Mod", MOD), OP2("mod", MOD), OP2("Pow", POW),
    OP2("power", POW), OP2("Rational", DIVIDE), OP1("loggamma", LGAMMA), OP1("gammaln", LGAMMA),
    OP1("round", RINT), OP1("int", TRUNC), OP2("Ne", NOT_EQUAL), OP2("Unequality", NOT_EQUAL),
    OP2("Lt", LESS), OP2("StrictLessThan", LESS), OP2("Le", LESS_EQUAL),
    OP2("LessThan", LESS_EQUAL), OP2("less", LESS), OP2("less_equal", LESS_EQUAL),
    OP2("equal", EQUAL), OP2("not_equal", NOT_EQUAL), OP1("Not", NOT), OP1("logical_not", NOT),
    OP2("logical_and", AND), OP2("logical_or", OR), OP2("arctan2", ATAN2), OP2("minimum", MIN),
    OP2("maximum", MAX), OP3("where", SELECT), OP3("ITE", SELECT),
    ENTRY("Eq", 2, EQUATION, OP_EQUAL, REAL), ENTRY("Equality", 2, EQUATION, OP_EQUAL, REAL),
    DEFINE("Gt", 2, "x > y"), DEFINE("StrictGreaterThan", 2, "x > y"),
    DEFINE("greater", 2, "x > y"), DEFINE("Ge", 2, "x >= y"), DEFINE("GreaterThan", 2, "x >= y"),
    DEFINE("greater_equal", 2, "x >= y"), FOLD("Add", ADD), FOLD("Mul", MULTIPLY), FOLD("Min", MIN),
    FOLD("Max", MAX), FOLD("And", AND), FOLD("Or", OR), FOLD("sum", ADD),
    DEFINE("log", 2, "log(x)/log(y)"), DEFINE("sinc", 1, "x == 0 ? 1 : sin(x)/x"),
    DEFINE("root", 2, "x^(1/y)"), DEFINE("cbrt", 1, "x^(1/3)"), DEFINE("frac", 1, "x - floor(x)"),
    DEFINE("Heaviside", 1, "(sign(x) + 1)/2"), DEFINE("Heaviside", 2, "x == 0 ? y : x > 0"),
    DEFINE("KroneckerDelta", 2, "x == y"), DEFINE("im", 1, "0"),
    DEFINE("//", 2, "rint((x - mod(x, y))/y)"), ENTRY("@", 2, DOT, 0, REAL),
    ENTRY("Rational", 1, FIRST, 0, REAL), FORM("Integer", FIRST), FORM("N", FIRST),
    FORM("re", FIRST), FORM("conjugate", FIRST), FORM("simplify", FIRST), FORM("expand", FIRST),
    FORM("factor", FIRST), FORM("UnevaluatedExpr", FIRST), FORM("float64", FIRST),
    FORM("float32", FIRST), FORM("Float", FLOAT), FORM("float", FLOAT), FORM("S", FLOAT),
    FORM("Matrix", MATRIX), FORM("ImmutableMatrix", MATRIX), FORM("MutableDenseMatrix", MATRIX),
    FORM("ImmutableDenseMatrix", MATRIX), FORM("Array", ARRAY), FORM("array", ARRAY),
    FORM("asarray", ARRAY), FORM("Tuple", LIST), FORM("ExprCondPair", LIST),
    FORM("Piecewise", PIECEWISE), FORM("range", RANGE), FORM("zeros", FILLED),
    TERM_FIRST("Sum", ADD), TERM_FIRST("Product", MULTIPLY), FORM("Derivative", DERIVATIVE),
    FORM("diff", DERIVATIVE), FORM("symbols", SYMBOLS), FORM("dynamicsymbols", SYMBOLS),
    FORM("var", SYMBOLS), FORM("print", IGNORED), FORM("pprint", IGNORED),
    FORM("init_printing", IGNORED), FORM("complex", COMPLEX), FORM("LambertW", EXTERNAL),
    FORM("DiracDelta", EXTERNAL), FORM("polylog", EXTERNAL), FORM("polygamma", EXTERNAL),
    FORM("digamma", EXTERNAL), FORM("beta", EXTERNAL), FORM("binomial", EXTERNAL),
    FORM("erfi", EXTERNAL), FORM("erfinv", EXTERNAL), FORM("Ei", EXTERNAL), FORM("Si", EXTERNAL),
    FORM("Ci", EXTERNAL), FORM("li", EXTERNAL), FORM("airyai", EXTERNAL), FORM("airybi", EXTERNAL),
    FORM("besseli", EXTERNAL), FORM("besselk", EXTERNAL), FORM("elliptic_k", EXTERNAL),
    FORM("elliptic_e", EXTERNAL), FORM("elliptic_f", EXTERNAL), FORM("uppergamma", EXTERNAL),
    FORM("lowergamma", EXTERNAL), FORM("legendre", EXTERNAL), FORM("fresnels", EXTERNAL),
    FORM("fresnelc", EXTERNAL), FORM("arg", EXTERNAL),
    END,
};

static const Builtin MATHEMATICA_FUNCTIONS[] = {
    OP1("Sin", SIN), OP1("ArcSin", ASIN), OP1("Cos", COS), OP1("ArcCos", ACOS), OP1("Tan", TAN),
    OP1("ArcTan", ATAN), OP1("Sinh", SINH), OP1("ArcSinh", ASINH), OP1("Cosh", COSH),
    OP1("ArcCosh", ACOSH), OP1("Tanh", TANH), OP1("ArcTanh", ATANH), OP1("Sqrt", SQRT),
    OP2("Power", POW), OP1("Exp", EXP), OP1("Log", LOG), OP1("Log2", LOG2), OP1("Log10", LOG10),
    OP1("Abs", ABS), OP1("RealAbs", ABS), OP1("Sign", SIGN), OP1("RealSign", SIGN),
    OP1("Floor", FLOOR), OP1("Ceiling", CEIL), OP1("Round", RINT), OP1("IntegerPart", TRUNC),
    OP2("Mod", MOD), OP1("CubeRoot", CBRT), OP1("Erf", ERF), OP1("Erfc", ERFC),
    OP1("Gamma", TGAMMA), OP1("LogGamma", LGAMMA), OP2("Rational", DIVIDE), OP2("Divide", DIVIDE),
    OP2("Subtract", SUBTRACT), OP1("Minus", NEGATE), OP2("Less", LESS),
    OP2("LessEqual", LESS_EQUAL), OP2("Equal", EQUAL), OP2("Unequal", NOT_EQUAL), OP1("Not", NOT),
    DEFINE("Sec", 1, "1/cos(x)"), DEFINE("ArcSec", 1, "acos(1/x)"), DEFINE("Csc", 1, "1/sin(x)"),
    DEFINE("ArcCsc", 1, "asin(1/x)"), DEFINE("Cot", 1, "1/tan(x)"),
    DEFINE("ArcCot", 1, "atan(1/x)"), DEFINE("Sech", 1, "1/cosh(x)"),
    DEFINE("ArcSech", 1, "acosh(1/x)"), DEFINE("Csch", 1, "1/sinh(x)"),
    DEFINE("ArcCsch", 1, "asinh(1/x)"), DEFINE("Coth", 1, "1/tanh(x)"),
    DEFINE("ArcCoth", 1, "atanh(1/x)"), DEFINE("ArcTan", 2, "atan2(y, x)"),
    DEFINE("Log", 2, "log(y)/log(x)"), DEFINE("Greater", 2, "x > y"),
    DEFINE("GreaterEqual", 2, "x >= y"), DEFINE("Sinc", 1, "x == 0 ? 1 : sin(x)/x"),
    DEFINE("UnitStep", 1, "x >= 0"), DEFINE("HeavisideTheta", 1, "(sign(x) + 1)/2"),
    DEFINE("Ramp", 1, "max(x, 0)"), DEFINE("Factorial", 1, "tgamma(x + 1)"),
    DEFINE("FractionalPart", 1, "x - trunc(x)"), DEFINE("Quotient", 2, "floor(x/y)"),
    DEFINE("Round", 2, "y*rint(x/y)"), DEFINE("KroneckerDelta", 2, "x == y"), DEFINE("Im", 1, "0"),
    DEFINE("Erf", 2, "erf(y) - erf(x)"), ENTRY("Gamma", 2, EXTERNAL, 0, REAL),
    BESSEL("BesselJ", JN), BESSEL("BesselY", YN), FORM("Zeta", ZETA), FOLD("Plus", ADD),
    FOLD("Times", MULTIPLY), FOLD("Min", MIN), FOLD("Max", MAX), FOLD("And", AND), FOLD("Or", OR),
    FOLD("Total", ADD), FORM("Re", FIRST), FORM("Conjugate", FIRST), FORM("Boole", FIRST),
    FORM("List", LIST), FORM("Complex", COMPLEX), CHOICE("If", ANY_ARITY, NOTHING),
    CHOICE("Which", ANY_ARITY, NAN), FORM("Subscript", SUBSCRIPTED),
    END,
};

static const Builtin MATHEMATICA_LANGUAGE[] = {
    FORM("SetPrecision", FIRST),
    DEFINE("!", 1, "tgamma(x + 1)"), ENTRY(".", 2, DOT, 0, REAL), ENTRY("Dot", 2, DOT, 0, REAL),
    ENTRY("Transpose", 1, TRANSPOSE, 0, REAL), FORM("Piecewise", PIECEWISE), TERM_FIRST("Sum", ADD),
    TERM_FIRST("Product", MULTIPLY), ENTRY("Return", 1, RETURN, 0, REAL), FORM("Module", BLOCK),
    FORM("Block", BLOCK), FORM("With", BLOCK), FORM("D", DERIVATIVE), FORM("Dt", DERIVATIVE),
    FORM("Derivative", DERIVATIVE), FORM("N", FIRST), FORM("Simplify", FIRST),
    FORM("FullSimplify", FIRST), FORM("Expand", FIRST), FORM("Factor", FIRST),
    FORM("Together", FIRST), FORM("Collect", FIRST), FORM("Chop", FIRST), FORM("Hold", FIRST),
    FORM("HoldForm", FIRST), FORM("Evaluate", FIRST), FORM("MatrixForm", FIRST),
    FORM("InputForm", FIRST), FORM("OptimizedExpression", FIRST), FORM("Print", IGNORED),
    FORM("Clear", IGNORED), FORM("ClearAll", IGNORED), FORM("Remove", IGNORED), OP1("sin", SIN),
    OP1("cos", COS), OP1("tan", TAN), OP1("exp", EXP), OP1("log", LOG), OP1("sqrt", SQRT),
    OP2("pow", POW),
    END,
};

static const Builtin MAPLE_FUNCTIONS[] = {
    OP2("arctan", ATAN2), OP1("GAMMA", TGAMMA), OP1("lnGAMMA", LGAMMA), OP1("loggamma", LGAMMA),
    OP1("signum", SIGN), OP1("csgn", SIGN), DEFINE("arccot", 1, "atan2(1, x)"),
    DEFINE("!", 1, "tgamma(x + 1)"), DEFINE("frac", 1, "x - trunc(x)"),
    DEFINE("Heaviside", 1, "(sign(x) + 1)/2"), DEFINE("Im", 1, "0"), BESSEL("BesselJ", JN),
    BESSEL("BesselY", YN), FORM("Zeta", ZETA), CHOICE("piecewise", ANY_ARITY, ZERO),
    CHOICE("if", 3, NAN), CHOICE("ifelse", 3, NAN), ENTRY(".", 2, DOT, 0, REAL),
    TERM_FIRST("add", ADD), TERM_FIRST("sum", ADD), TERM_FIRST("mul", MULTIPLY),
    TERM_FIRST("product", MULTIPLY), FORM("Float", FLOAT), FORM("Complex", COMPLEX),
    ENTRY("RETURN", 1, RETURN, 0, REAL), FORM("Matrix", MATRIX), FORM("matrix", MATRIX),
    FORM("Vector", MATRIX), FORM("vector", MATRIX), FORM("diff", DERIVATIVE),
    FORM("Diff", DERIVATIVE), FORM("evalf", FIRST), FORM("evalhf", FIRST), FORM("simplify", FIRST),
    FORM("expand", FIRST), FORM("factor", FIRST), FORM("normal", FIRST), FORM("Re", FIRST),
    FORM("conjugate", FIRST), FORM("print", IGNORED), FORM("lprint", IGNORED),
    END,
};

static const Builtin MAXIMA_FUNCTIONS[] = {
    OP1("signum", SIGN), OP1("ceiling", CEIL), OP1("entier", FLOOR), OP1("truncate", TRUNC),
    OP1("round", RINT), OP2("mod", MOD), OP1("log_gamma", LGAMMA), OP2("equal", EQUAL),
    OP2("notequal", NOT_EQUAL), DEFINE("!", 1, "tgamma(x + 1)"), DEFINE("unit_step", 1, "x > 0"),
    DEFINE("imagpart", 1, "0"), BESSEL("bessel_j", JN), BESSEL("bessel_y", YN),
    FORM("block", BLOCK), ENTRY("return", 1, RETURN, 0, REAL), FORM("matrix", MATRIX),
    ENTRY(".", 2, DOT, 0, REAL), ENTRY("transpose", 1, TRANSPOSE, 0, REAL), TERM_FIRST("sum", ADD),
    TERM_FIRST("product", MULTIPLY), FORM("diff", DERIVATIVE), FORM("print", IGNORED),
    FORM("float", FIRST), FORM("bfloat", FIRST), FORM("rat", FIRST), FORM("ratsimp", FIRST),
    FORM("expand", FIRST), FORM("factor", FIRST), FORM("realpart", FIRST), FORM("conjugate", FIRST),
    END,
};

static const Builtin MATLAB_AND_JULIA[] = {
    ENTRY("'", 1, TRANSPOSE, 0, REAL), ENTRY("transpose", 1, TRANSPOSE, 0, REAL),
    FORM("reshape", RESHAPE), FORM("zeros", FILLED), ENTRY("ones", ANY_ARITY, FILLED, 1, REAL),
    ENTRY("sum", 1, FOLD, OP_ADD, REAL), ENTRY("prod", 1, FOLD, OP_MULTIPLY, REAL),
    FORM("complex", COMPLEX), OP2("mod", MOD), OP2("rem", FMOD), OP2("atan", ATAN2),
    DEFINE("sinc", 1, "x == 0 ? 1 : sin(pi*x)/(pi*x)"), DEFINE("imag", 1, "0"),
    DEFINE("sinpi", 1, "sin(pi*remainder(x, 2))"), DEFINE("cospi", 1, "cos(pi*remainder(x, 2))"),
    FORM("real", FIRST), FORM("conj", FIRST),
    END,
};

static const Builtin MATLAB_FUNCTIONS[] = {
    OP2("power", POW), OP2("times", MULTIPLY), OP2("plus", ADD), OP2("minus", SUBTRACT),
    OP2("rdivide", DIVIDE), OP1("fix", TRUNC), OP1("gammaln", LGAMMA), OP1("realsqrt", SQRT),
    OP1("reallog", LOG), OP2("and", AND), OP2("or", OR), OP1("not", NOT),
    DEFINE("mod", 2, "y == 0 ? x : mod(x, y)"), DEFINE("heaviside", 1, "(sign(x) + 1)/2"),
    DEFINE("heaviside", 2, "x == 0 ? y : x > 0"),
    DEFINE("nthroot", 2, "x < 0 && mod(y, 2) == 1 ? -(-x)^(1/y) : x^(1/y)"),
    DEFINE("atan2d", 2, "atan2(x, y)*180/pi"), ENTRY(".'", 1, TRANSPOSE, 0, REAL),
    CHOICE("piecewise", ANY_ARITY, NAN), TERM_FIRST("symsum", ADD), FORM("diff", DERIVATIVE),
    FORM("double", FIRST), FORM("single", FIRST), FORM("vpa", FIRST), FORM("simplify", FIRST),
    FORM("expand", FIRST), FORM("disp", IGNORED), FORM("fprintf", IGNORED), FORM("assert", IGNORED),
    END,
};

static const Builtin JULIA_FUNCTIONS[] = {
    OP1("round", RINT), OP1("loggamma", LGAMMA), OP2("^", POW), OP2("/", DIVIDE),
    OP2("-", SUBTRACT), OP1("-", NEGATE), OP3("muladd", FMA), FOLD("+", ADD), FOLD("*", MULTIPLY),
    FOLD("minimum", MIN), FOLD("maximum", MAX), DEFINE("log", 2, "log(y)/log(x)"),
    DEFINE("inv", 1, "1/x"), DEFINE("abs2", 1, "x*x"), DEFINE("clamp", 3, "min(max(x, y), z)"),
    DEFINE("÷", 2, "rint((x - fmod(x, y))/y)"), DEFINE("div", 2, "rint((x - fmod(x, y))/y)"),
    CHOICE("ifelse", 3, NAN), FORM("SVector", LIST), FORM("tuple", LIST), FORM("Float64", FIRST),
    FORM("Float32", FIRST), FORM("float", FIRST), FORM("big", FIRST), FORM("print", IGNORED),
    FORM("println", IGNORED),
    END,
};

static const Builtin C_STATEMENTS[] = {
    FORM("printf", IGNORED), FORM("fprintf", IGNORED), FORM("puts", IGNORED),
    FORM("assert", IGNORED), FORM("static_assert", IGNORED),
    END,
};

static const Builtin FORTRAN_FUNCTIONS[] = {
    OP1("alog", LOG), OP1("alog10", LOG10), OP1("aint", TRUNC), OP1("dint", TRUNC),
    OP1("anint", ROUND), OP1("dnint", ROUND), OP2("sign", COPYSIGN), OP2("dim", FDIM),
    OP2("amod", FMOD), OP1("log_gamma", LGAMMA), OP2("bessel_jn", JN), OP2("bessel_yn", YN),
    OP2("scale", LDEXP), OP3("ieee_fma", FMA), ENTRY("mod", 2, OPERATOR, OP_FMOD, LIKE_ARGUMENTS),
    ENTRY("modulo", 2, OPERATOR, OP_MOD, LIKE_ARGUMENTS), WHOLE("int", TRUNC), WHOLE("ifix", TRUNC),
    WHOLE("idint", TRUNC), WHOLE("nint", ROUND), WHOLE("idnint", ROUND), WHOLE("floor", FLOOR),
    WHOLE("ceiling", CEIL), WHOLE("iabs", ABS), FOLD("amin1", MIN), FOLD("dmin1", MIN),
    FOLD("amax1", MAX), FOLD("dmax1", MAX), FOLD("minval", MIN), FOLD("maxval", MAX),
    ENTRY("sum", 1, FOLD, OP_ADD, LIKE_ARGUMENTS),
    ENTRY("product", 1, FOLD, OP_MULTIPLY, LIKE_ARGUMENTS), DEFINE("merge", 3, "z ? x : y"),
    DEFINE("arctan", 2, "atan2(y, x)"), DEFINE("bessel_j0", 1, "jn(0, x)"),
    DEFINE("bessel_j1", 1, "jn(1, x)"), DEFINE("bessel_y0", 1, "yn(0, x)"),
    DEFINE("bessel_y1", 1, "yn(1, x)"), DEFINE("ieee_is_nan", 1, "x != x"),
    ENTRY("matmul", 2, DOT, 0, REAL), ENTRY("dot_product", 2, DOT, 0, REAL),
    ENTRY("transpose", 1, TRANSPOSE, 0, REAL), ENTRY("reshape", 2, RESHAPE, 0, REAL),
    FORM("real", FIRST), FORM("dble", FIRST), FORM("float", FIRST), FORM("dfloat", FIRST),
    FORM("sngl", FIRST), FORM("cmplx", COMPLEX), FORM("dcmplx", COMPLEX),
    ENTRY("kind", ANY_ARITY, KIND, 0, INTEGER),
    ENTRY("selected_real_kind", ANY_ARITY, KIND, 0, INTEGER),
    ENTRY("selected_int_kind", ANY_ARITY, KIND, 0, INTEGER),
    END,
};

static const NamedConstant FEWOP_CONSTANTS[] = {
    {"pi", false, M_PI}, {"inf", false, INFINITY}, {"nan", false, NAN},
    END,
};

static const NamedConstant NO_CONSTANTS[] = {END};

static const NamedConstant SYMPY_CONSTANTS[] = {
    {"pi", false, M_PI}, {"Pi", false, M_PI}, {"E", false, M_E}, {"oo", false, INFINITY},
    {"inf", false, INFINITY}, {"nan", false, NAN}, {"True", false, 1}, {"False", false, 0},
    {"true", false, 1}, {"false", false, 0}, {"Half", false, 0.5},
    {"EulerGamma", false, EULER_GAMMA}, {"GoldenRatio", false, GOLDEN_RATIO},
    {"Catalan", false, CATALAN}, {"I", true, 0}, {"zoo", true, 0},
    END,
};

static const NamedConstant MATHEMATICA_CONSTANTS[] = {
    {"Pi", false, M_PI}, {"π", false, M_PI}, {"pi_", false, M_PI}, {"E", false, M_E},
    {"ⅇ", false, M_E}, {"Infinity", false, INFINITY}, {"∞", false, INFINITY},
    {"Indeterminate", false, NAN}, {"True", false, 1}, {"False", false, 0},
    {"Degree", false, M_PI/180}, {"EulerGamma", false, EULER_GAMMA},
    {"GoldenRatio", false, GOLDEN_RATIO}, {"Catalan", false, CATALAN}, {"I", true, 0},
    {"ⅈ", true, 0}, {"i_", true, 0},
    END,
};

static const NamedConstant MAPLE_CONSTANTS[] = {
    {"Pi", false, M_PI}, {"pi_", false, M_PI}, {"infinity", false, INFINITY},
    {"undefined", false, NAN}, {"true", false, 1}, {"false", false, 0},
    {"gamma", false, EULER_GAMMA}, {"Catalan", false, CATALAN}, {"I", true, 0}, {"i_", true, 0},
    END,
};

static const NamedConstant MAXIMA_CONSTANTS[] = {
    {"%pi", false, M_PI}, {"%e", false, M_E}, {"%gamma", false, EULER_GAMMA},
    {"%phi", false, GOLDEN_RATIO}, {"%catalan", false, CATALAN}, {"inf", false, INFINITY},
    {"minf", false, -INFINITY}, {"und", false, NAN}, {"true", false, 1}, {"false", false, 0},
    {"%i", true, 0},
    END,
};

static const NamedConstant MATLAB_CONSTANTS[] = {
    {"pi", false, M_PI}, {"Inf", false, INFINITY}, {"inf", false, INFINITY}, {"NaN", false, NAN},
    {"nan", false, NAN}, {"eps", false, DBL_EPSILON}, {"realmax", false, DBL_MAX},
    {"realmin", false, DBL_MIN}, {"true", false, 1}, {"false", false, 0},
    {"nargout", false, ALL_ARGUMENTS}, {"nargin", false, ALL_ARGUMENTS}, {"i", true, 0},
    {"j", true, 0},
    END,
};

static const NamedConstant JULIA_CONSTANTS[] = {
    {"pi", false, M_PI}, {"π", false, M_PI}, {"e", false, M_E}, {"ℯ", false, M_E},
    {"Inf", false, INFINITY}, {"NaN", false, NAN}, {"true", false, 1}, {"false", false, 0},
    {"eulergamma", false, EULER_GAMMA}, {"golden", false, GOLDEN_RATIO},
    {"catalan", false, CATALAN}, {"im", true, 0},
    END,
};

static const NamedConstant FORM_CONSTANTS[] = {
    {"pi_", false, M_PI}, {"ee_", false, M_E}, {"i_", true, 0},
    END,
};

static const NamedConstant C_CONSTANTS[] = {
    {"M_PI", false, M_PI}, {"M_E", false, M_E}, {"M_SQRT2", false, M_SQRT2},
    {"M_SQRT1_2", false, M_SQRT1_2}, {"M_PI_2", false, M_PI_2}, {"M_PI_4", false, M_PI_4},
    {"M_1_PI", false, M_1_PI}, {"M_2_PI", false, M_2_PI}, {"M_2_SQRTPI", false, M_2_SQRTPI},
    {"M_LN2", false, M_LN2}, {"M_LN10", false, M_LN10}, {"M_LOG2E", false, M_LOG2E},
    {"M_LOG10E", false, M_LOG10E}, {"INFINITY", false, INFINITY}, {"NAN", false, NAN},
    {"DBL_EPSILON", false, DBL_EPSILON}, {"DBL_MAX", false, DBL_MAX}, {"DBL_MIN", false, DBL_MIN},
    {"FLT_EPSILON", false, FLT_EPSILON}, {"FLT_MAX", false, FLT_MAX}, {"FLT_MIN", false, FLT_MIN},
    {"M_PI_F", false, M_PI}, {"HUGE_VAL", false, INFINITY}, {"true", false, 1}, {"false", false, 0},
    {"pi_", false, M_PI}, {"Pi", false, M_PI}, {"E", false, M_E}, {"i_", true, 0},
    {"_Complex_I", true, 0},
    END,
};

static const NamedConstant FORTRAN_CONSTANTS[] = {
    {".true.", false, 1}, {".false.", false, 0}, {"%pi", false, M_PI}, {"%e", false, M_E},
    {"pi_", false, M_PI}, {"%i", true, 0}, {"i_", true, 0},
    END,
};

const Library FEWOP_LIBRARY = {
    {ELEMENTARY, FEWOP_FUNCTIONS, C_FUNCTIONS},
    FEWOP_CONSTANTS, NULL, NULL};
const Library MATHEX_LIBRARY = {
    {MATHEX_FUNCTIONS, ELEMENTARY},
    NO_CONSTANTS, NULL, NULL};
const Library SYMPY_LIBRARY = {
    {SYMPY_FUNCTIONS, ELEMENTARY, TRIGONOMETRY},
    SYMPY_CONSTANTS, NULL, NULL};
const Library MATHEMATICA_LIBRARY = {
    {MATHEMATICA_FUNCTIONS, MATHEMATICA_LANGUAGE, FORM_FUNCTIONS},
    MATHEMATICA_CONSTANTS, NULL, NULL};
const Library MAPLE_LIBRARY = {
    {MAPLE_FUNCTIONS, ELEMENTARY, TRIGONOMETRY, FORM_FUNCTIONS},
    MAPLE_CONSTANTS, NULL, NULL};
const Library MAXIMA_LIBRARY = {
    {MAXIMA_FUNCTIONS, ELEMENTARY, TRIGONOMETRY},
    MAXIMA_CONSTANTS, NULL, NULL};
const Library MATLAB_LIBRARY = {
    {MATLAB_FUNCTIONS, MATLAB_AND_JULIA, ELEMENTARY, TRIGONOMETRY},
    MATLAB_CONSTANTS, NULL, NULL};
const Library JULIA_LIBRARY = {
    {JULIA_FUNCTIONS, MATLAB_AND_JULIA, ELEMENTARY, TRIGONOMETRY},
    JULIA_CONSTANTS, NULL, NULL};
const Library FORM_LIBRARY = {
    {FORM_FUNCTIONS, ELEMENTARY},
    FORM_CONSTANTS, NULL, NULL};
const Library C_LIBRARY = {
    {ELEMENTARY, C_FUNCTIONS, C_STATEMENTS, FORM_FUNCTIONS, MATHEMATICA_FUNCTIONS},
    C_CONSTANTS, NULL, "fl"};
const Library FORTRAN_LIBRARY = {
    {FORTRAN_FUNCTIONS, ELEMENTARY, TRIGONOMETRY, FORM_FUNCTIONS},
    FORTRAN_CONSTANTS, "d", NULL};
// clang-format on

static bool is_named(const char *entry, size_t size, Symbol name) {
    return *entry == *name.text && name.length < size && !entry[name.length] &&
           memcmp(entry, name.text, name.length) == 0;
}

static const Builtin *find_function(const Library *library, Symbol name, uint32_t arity) {
    const Builtin *named = NULL;
    for (int i = 0; i < MOST_TABLES && library->functions[i] && name.length; i++) {
        for (const Builtin *entry = library->functions[i]; *entry->name; entry++) {
            if (is_named(entry->name, sizeof entry->name, name)) {
                if (entry->arity == arity || entry->arity == ANY_ARITY) {
                    return entry;
                }
                named = named && named->arity < entry->arity ? named : entry;
            }
        }
    }
    return named;
}

/* std::sin, Experimental`OptimizedExpression and __builtin_fma. */
static Symbol without_namespace(Symbol name) {
    uint32_t start =
        starts_with(name.text, name.text + name.length, "__builtin_") ? sizeof "__builtin" : 0;
    for (uint32_t i = 0; i < name.length; i++) {
        start = name.text[i] == ':' || name.text[i] == '`' ? i + 1 : start;
    }
    return (Symbol){name.text + start, name.length - start, name.word};
}

const Builtin *library_find_function(const Library *library, Symbol name, uint32_t arity) {
    name = without_namespace(name);
    /* The Fortran that fewop prints binds C's expm1 as c_expm1. */
    if (library == &FORTRAN_LIBRARY && starts_with(name.text, name.text + name.length, "c_")) {
        name = (Symbol){name.text + 2, name.length - 2, name.word};
        library = &C_LIBRARY;
    }
    const Builtin *builtin = find_function(library, name, arity);
    if (builtin || name.length < 2) {
        return builtin;
    }
    bool has_prefix = is_one_of(*name.text, library->prefixes);
    if (has_prefix || is_one_of(name.text[name.length - 1], library->suffixes)) {
        builtin = find_function(
            library, (Symbol){name.text + has_prefix, name.length - 1, name.word}, arity);
    }
    return builtin && builtin->form <= FORM_FOLD ? builtin : NULL;
}

const NamedConstant *library_find_constant(const Library *library, Symbol name) {
    for (const NamedConstant *constant = library->constants; *constant->name && name.length;
         constant++) {
        if (is_named(constant->name, sizeof constant->name, name)) {
            return constant;
        }
    }
    return NULL;
}
