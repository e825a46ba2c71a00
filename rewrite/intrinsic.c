#include "rewrite/intrinsic.h"

#include "rewrite/lexeme.h"

// clang-format off
#define C_AS(spelling, name) {" " spelling " ", name, BASE_F64}, {" " spelling "f ", name, BASE_F32}
#define C(name) C_AS(name, name)
static const Intrinsic C_LIBRARY[] = {
    C("sqrt"), C("pow"), C("exp"), C("log"), C("sin"), C("cos"), C("tan"), C("asin"), C("acos"),
    C("atan"), C("atan2"), C("sinh"), C("cosh"), C("tanh"), C("asinh"), C("acosh"), C("atanh"),
    C("exp2"), C("expm1"), C("log2"), C("log10"), C("log1p"), C("cbrt"), C("hypot"), C("erf"),
    C("erfc"), C("tgamma"), C("floor"), C("ceil"), C("trunc"), C("round"), C("fmod"), C("fma"),
    C("copysign"), C_AS("fabs", "abs"), C_AS("fmin", "min"), C_AS("fmax", "max"),
    {" sizeof ", NULL, BASE_INTEGER}, {NULL, NULL, BASE_UNKNOWN}};

#define F_AS(spellings, name) {" " spellings " ", name, BASE_UNKNOWN}
#define F(name) F_AS(name " d" name, name)
static const Intrinsic FORTRAN_INTRINSICS[] = {
    F("sqrt"), F("exp"), F("sin"), F("cos"), F("tan"), F("asin"), F("acos"), F("atan"), F("atan2"),
    F("sinh"), F("cosh"), F("tanh"), F("asinh"), F("acosh"), F("atanh"), F("erf"), F("erfc"),
    F_AS("hypot", "hypot"), F_AS("abs dabs iabs", "abs"), F_AS("log dlog alog", "log"),
    F_AS("log10 dlog10 alog10", "log10"), F_AS("min dmin1 amin1 min0", "min"),
    F_AS("max dmax1 amax1 max0", "max"), F_AS("mod dmod amod", "fmod"), F_AS("modulo", "mod"),
    F_AS("sign dsign", "copysign"), F_AS("aint dint", "trunc"), F_AS("anint dnint", "round"),
    F_AS("gamma", "tgamma"),
    {" dble dfloat ", NULL, BASE_F64}, {" real float sngl ", NULL, BASE_F32},
    {" int nint floor ceiling ifix idint size kind ", NULL, BASE_INTEGER},
    {" lbound ubound ", NULL, BASE_RECORD}, {NULL, NULL, BASE_UNKNOWN}};
// clang-format on

const Intrinsic *intrinsic_find(const SourceFile *file, const char *word) {
    const Intrinsic *intrinsic = file_is_c(file) ? C_LIBRARY : FORTRAN_INTRINSICS;
    while (intrinsic->spellings && !word_is_among(word, intrinsic->spellings)) {
        intrinsic++;
    }
    bool is_declared = names_find(&file->declared, word, strlen(word)) != NO_ID;
    return intrinsic->spellings && !is_declared ? intrinsic : NULL;
}
