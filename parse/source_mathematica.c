/* Mathematica's escapes become the characters that they stand for, so that \[Alpha] and α are one
 * name. */
#include "parse/source.h"

// clang-format off
static const struct {
    char name[20];
    char text[12];
} CHARACTERS[] = {
    {"Alpha", "α"}, {"Beta", "β"}, {"Gamma", "γ"}, {"Delta", "δ"}, {"CurlyEpsilon", "ε"},
    {"Zeta", "ζ"}, {"Eta", "η"}, {"Theta", "θ"}, {"Iota", "ι"}, {"Kappa", "κ"}, {"Lambda", "λ"},
    {"Mu", "μ"}, {"Nu", "ν"}, {"Xi", "ξ"}, {"Omicron", "ο"}, {"Pi", "π"}, {"Rho", "ρ"},
    {"FinalSigma", "ς"}, {"Sigma", "σ"}, {"Tau", "τ"}, {"Upsilon", "υ"}, {"CurlyPhi", "φ"},
    {"Chi", "χ"}, {"Psi", "ψ"}, {"Omega", "ω"}, {"Epsilon", "ϵ"}, {"Phi", "ϕ"},
    {"CurlyTheta", "ϑ"}, {"CurlyPi", "ϖ"}, {"CurlyKappa", "ϰ"}, {"CurlyRho", "ϱ"},
    {"Digamma", "ϝ"}, {"ScriptL", "ℓ"}, {"HBar", "ℏ"}, {"Micro", "µ"}, {"CapitalAlpha", "Α"},
    {"CapitalBeta", "Β"}, {"CapitalGamma", "Γ"}, {"CapitalDelta", "Δ"}, {"CapitalEpsilon", "Ε"},
    {"CapitalZeta", "Ζ"}, {"CapitalEta", "Η"}, {"CapitalTheta", "Θ"}, {"CapitalIota", "Ι"},
    {"CapitalKappa", "Κ"}, {"CapitalLambda", "Λ"}, {"CapitalMu", "Μ"}, {"CapitalNu", "Ν"},
    {"CapitalXi", "Ξ"}, {"CapitalOmicron", "Ο"}, {"CapitalPi", "Π"}, {"CapitalRho", "Ρ"},
    {"CapitalSigma", "Σ"}, {"CapitalTau", "Τ"}, {"CapitalUpsilon", "Υ"}, {"CapitalPhi", "Φ"},
    {"CapitalChi", "Χ"}, {"CapitalPsi", "Ψ"}, {"CapitalOmega", "Ω"}, {"ExponentialE", " E "},
    {"ImaginaryI", " I "}, {"ImaginaryJ", " I "}, {"Infinity", " Infinity "},
    {"Degree", " Degree "}, {"Minus", "-"}, {"Times", "*"}, {"Divide", "/"},
    {"InvisibleTimes", "*"}, {"InvisibleSpace", " "}, {"NonBreakingSpace", " "},
    {"ThinSpace", " "}, {"IndentingNewLine", "\n"}, {"Equal", "=="}, {"NotEqual", "!="},
    {"LessEqual", "<="}, {"GreaterEqual", ">="}, {"And", "&&"}, {"Or", "||"}, {"Not", "!"},
    {"Rule", "->"}, {"LeftDoubleBracket", "[["}, {"RightDoubleBracket", "]]"},
};
// clang-format on

/* Each of these returns the end of the escape at `at`, or `at` for a backslash that stays. */

/* A letter of another alphabet keeps its name: \[ScriptM] is ScriptM. */
static const char *replace_name(Source *source, const char *at, const char *end) {
    const char *name = at + 2;
    const char *close = name;
    while (close < end && is_letter(*close)) {
        close++;
    }
    size_t length = (size_t)(close - name);
    if (!starts_with(close, end, "]")) {
        return at;
    }
    for (size_t i = 0; i < COUNT_OF(CHARACTERS) && length < sizeof CHARACTERS->name; i++) {
        if (*CHARACTERS[i].name == *name && !CHARACTERS[i].name[length] &&
            memcmp(CHARACTERS[i].name, name, length) == 0) {
            source_insert(source, CHARACTERS[i].text, at);
            return close + 1;
        }
    }
    static const char *const ALPHABETS[] = {"Script", "Gothic", "DoubleStruck", "Formal"};
    for (size_t i = 0; i < COUNT_OF(ALPHABETS); i++) {
        if (starts_with(name, close, ALPHABETS[i])) {
            source_copy(source, name, close);
            return close + 1;
        }
    }
    return at;
}

/* \:03b1 is a character by its code. */
static const char *replace_code(Source *source, const char *at, const char *end) {
    enum { LENGTH = 6 };
    unsigned code = 0;
    for (const char *digit = at + 2; digit < at + LENGTH; digit++) {
        if (digit >= end || !is_one_of(lower_case(*digit), "0123456789abcdef")) {
            return at;
        }
        code = code * 16 + (is_digit(*digit) ? *digit - '0' : lower_case(*digit) - 'a' + 10);
    }
    char bytes[] = {(char)(0xE0 | code >> 12), (char)(0x80 | (code >> 6 & 0x3F)),
                    (char)(0x80 | (code & 0x3F)), 0};
    bool is_short = code < 0x800;
    bytes[1] |= is_short ? 0x40 : 0;
    source_insert(source, bytes + is_short, at);
    return at + LENGTH;
}

static const char *replace_escape(Source *source, const char *at, const char *end) {
    if (starts_with(at, end, "\\[")) {
        return replace_name(source, at, end);
    }
    if (starts_with(at, end, "\\:")) {
        return replace_code(source, at, end);
    }
    if (at + 1 == end || !is_line_break(at[1])) {
        return at;
    }
    const char *rest = at + (starts_with(at, end, "\\\r\n") ? 3 : 2);
    const char *first = skip_blanks(rest, end);
    bool cuts_number = at > source->original && is_digit(at[-1]) && first < end && is_digit(*first);
    return cuts_number ? first : rest;
}

void source_prepare_mathematica(Source *source) {
    Line first = {0};
    source_next_line(source, &first);
    const char *end = source->original + source->original_length;
    const char *start = first.start;
    for (const char *at = start; at < end && (at = memchr(at, '\\', (size_t)(end - at)));) {
        source_copy(source, start, at);
        start = replace_escape(source, at, end);
        at = start > at ? start : at + 1;
    }
    source_copy(source, start, end);
}
