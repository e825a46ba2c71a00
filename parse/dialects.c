/* Each dialect's syntax. Its functions and constants are in libraries.c. */
#include "parse/dialect.h"

// clang-format off
#define LEFT(level, op)   {ACTION_LEFT, LEVEL_##level, SYNTAX_OPERATOR, OP_##op, 0}
#define RIGHT(level, op)  {ACTION_RIGHT, LEVEL_##level, SYNTAX_OPERATOR, OP_##op, 0}
#define OF_MATRICES(action, level, op) \
                          {ACTION_##action, LEVEL_##level, SYNTAX_OPERATOR, OP_##op, FLAG_MATRIX}
#define COMPARE(level, op, flags) \
                          {ACTION_LEFT, LEVEL_##level, SYNTAX_OPERATOR, OP_##op, FLAG_COMPARISON | (flags)}
#define LOGIC(op)         {ACTION_LEFT, LEVEL_##op, SYNTAX_LOGICAL, OP_##op, 0}
#define ASSIGN(op)        {ACTION_RIGHT, LEVEL_ASSIGNMENT, SYNTAX_ASSIGN, op, 0}
#define CALLS(action, level) {ACTION_##action, LEVEL_##level, SYNTAX_CALL, NO_OPERATOR, 0}
#define CHAIN(level, kind, flags) {ACTION_CHAIN, LEVEL_##level, SYNTAX_##kind, NO_OPERATOR, flags}
#define TERNARY(flags)    {ACTION_TERNARY, LEVEL_CONDITIONAL, SYNTAX_IF, NO_OPERATOR, flags}
#define ARROW             {ACTION_RIGHT, LEVEL_ARROW, SYNTAX_FUNCTION, NO_OPERATOR, 0}
#define OPENS(kind)       {ACTION_BRACKET, LEVEL_NONE, SYNTAX_##kind, NO_OPERATOR, 0}
#define SUFFIX(kind, brackets) {ACTION_BRACKET, LEVEL_NONE, SYNTAX_##kind, BRACKETS_##brackets, 0}
#define MEMBER            {ACTION_MEMBER, LEVEL_NONE, SYNTAX_MEMBER, NO_OPERATOR, 0}
#define INCREMENT(op)     {ACTION_INCREMENT, LEVEL_NONE, SYNTAX_ASSIGN, OP_##op, 0}
#define JUST(action)      {ACTION_##action, LEVEL_NONE, SYNTAX_NOTHING, NO_OPERATOR, 0}

#define SIGNS_AND_GROUPS \
    [TOKEN_MINUS] = LEFT(PREFIX, NEGATE), [TOKEN_PLUS] = JUST(NOTHING), [TOKEN_OPEN_PAREN] = OPENS(GROUP)
#define SUMS \
    [TOKEN_PLUS] = LEFT(SUM, ADD), [TOKEN_MINUS] = LEFT(SUM, SUBTRACT)
#define ARITHMETIC \
    SUMS, [TOKEN_STAR] = LEFT(PRODUCT, MULTIPLY), [TOKEN_SLASH] = LEFT(PRODUCT, DIVIDE)
#define MATRIX_ARITHMETIC \
    SUMS, [TOKEN_STAR] = OF_MATRICES(LEFT, PRODUCT, MULTIPLY), [TOKEN_SLASH] = OF_MATRICES(LEFT, PRODUCT, DIVIDE)
#define DOTTED_PRODUCTS \
    [TOKEN_DOT_STAR] = LEFT(PRODUCT, MULTIPLY), [TOKEN_DOT_SLASH] = LEFT(PRODUCT, DIVIDE)
#define POWERS(...) \
    [TOKEN_CARET] = __VA_ARGS__, [TOKEN_STAR_STAR] = __VA_ARGS__
#define ORDERS \
    [TOKEN_LESS] = COMPARE(COMPARISON, LESS, 0), [TOKEN_LESS_EQUAL] = COMPARE(COMPARISON, LESS_EQUAL, 0), \
    [TOKEN_GREATER] = COMPARE(COMPARISON, LESS, FLAG_SWAPPED), \
    [TOKEN_GREATER_EQUAL] = COMPARE(COMPARISON, LESS_EQUAL, FLAG_SWAPPED)
#define COMPARISONS(level) \
    ORDERS, [TOKEN_EQUAL_EQUAL] = COMPARE(level, EQUAL, 0), [TOKEN_BANG_EQUAL] = COMPARE(level, NOT_EQUAL, 0)
#define SYMBOL_LOGIC \
    [TOKEN_AMPERSANDS] = LOGIC(AND), [TOKEN_BARS] = LOGIC(OR)
#define WORD_LOGIC \
    [WORD_AND] = LOGIC(AND), [WORD_OR] = LOGIC(OR)
#define ASSIGNMENTS \
    [TOKEN_EQUAL] = ASSIGN(NO_OPERATOR), [TOKEN_PLUS_EQUAL] = ASSIGN(OP_ADD), \
    [TOKEN_MINUS_EQUAL] = ASSIGN(OP_SUBTRACT), [TOKEN_STAR_EQUAL] = ASSIGN(OP_MULTIPLY), \
    [TOKEN_SLASH_EQUAL] = ASSIGN(OP_DIVIDE)
#define CALLS_AND_SUBSCRIPTS \
    [TOKEN_OPEN_PAREN] = SUFFIX(CALL, ROUND), [TOKEN_OPEN_BRACKET] = SUFFIX(INDEX, SQUARE)
#define SHIFTS \
    [TOKEN_LESS_LESS] = LEFT(SHIFT, SHIFT_LEFT), [TOKEN_GREATER_GREATER] = LEFT(SHIFT, SHIFT_RIGHT)

#define WORDS(...) (const Word[]){__VA_ARGS__, {"", TOKEN_NONE}}
#define LINE_COMMENT(open) {open, "", false}
#define LOGIC_WORDS {"and", WORD_AND}, {"or", WORD_OR}, {"not", WORD_NOT}
#define IF_WORDS(else_if) {"if", WORD_IF}, {else_if, WORD_ELSE_IF}, {"else", WORD_ELSE}
#define LOOP_WORDS \
    {"for", WORD_FOR}, {"while", WORD_WHILE}, {"return", WORD_RETURN}, \
    {"break", WORD_UNSUPPORTED}, {"continue", WORD_UNSUPPORTED}

const Dialect FEWOP_DIALECT = {
    .name = "fewop",
    .traits = DIALECT_HAS_LET | DIALECT_PLAIN_ELEMENTS | DIALECT_LAST_VALUE_RETURNS,
    .comments = {LINE_COMMENT("#")},
    .name_quotes = "``",
    .exponents = "e",
    .words = WORDS({"let", WORD_LET}, {"def", WORD_FUNCTION}, {"for", WORD_FOR},
                   {"input", WORD_INPUT}, {"output", WORD_OUTPUT}),
    .prefix = {SIGNS_AND_GROUPS, [TOKEN_BANG] = LEFT(PREFIX, NOT), [TOKEN_OPEN_BRACE] = OPENS(BLOCK)},
    .infix = {ARITHMETIC, POWERS(RIGHT(POWER, POW)), COMPARISONS(EQUALITY), SYMBOL_LOGIC, ASSIGNMENTS,
              CALLS_AND_SUBSCRIPTS, [TOKEN_PERCENT] = LEFT(PRODUCT, FMOD),
              [TOKEN_QUESTION] = TERNARY(0), [TOKEN_DOT_DOT] = CHAIN(RANGE, RANGE, 0)},
    .grammar = GRAMMAR_FEWOP,
    .lines = LINE_ENDS_UNLESS_OPERATOR,
    .bodies = BODY_BRACES,
    .library = &FEWOP_LIBRARY,
    .brackets = BRACKETS_SQUARE,
};

static const Dialect SYMPY_DIALECT = {
    .name = "sympy",
    .traits = DIALECT_CHAINS_COMPARISONS | DIALECT_LOCAL_ASSIGNMENT | DIALECT_SHARES_ARRAYS |
              DIALECT_STATE_FUNCTIONS | DIALECT_UNDEFINED_FUNCTIONS | DIALECT_LOGIC_KEEPS_OPERAND |
              DIALECT_LISTS_CONCATENATE,
    .comments = {LINE_COMMENT("#")},
    .string_quotes = "'\"",
    .exponents = "e",
    .imaginary_suffixes = "jJ",
    .words = WORDS(LOGIC_WORDS, IF_WORDS("elif"), LOOP_WORDS, {"in", WORD_IN},
                   {"def", WORD_FUNCTION}, {"lambda", WORD_LAMBDA}, {"global", WORD_SYMBOLS},
                   {"None", WORD_NULL}, {"Symbol", WORD_NAMING}, {"Function", WORD_NAMING},
                   {"import", WORD_IGNORED}, {"from", WORD_IGNORED}, {"pass", WORD_IGNORED},
                   {"assert", WORD_IGNORED}, {"class", WORD_UNSUPPORTED}, {"try", WORD_UNSUPPORTED},
                   {"sympy", WORD_NAMESPACE}, {"sp", WORD_NAMESPACE}, {"sym", WORD_NAMESPACE},
                   {"sm", WORD_NAMESPACE}, {"numpy", WORD_NAMESPACE}, {"np", WORD_NAMESPACE},
                   {"jnp", WORD_NAMESPACE}, {"math", WORD_NAMESPACE}, {"mpmath", WORD_NAMESPACE},
                   {"scipy", WORD_NAMESPACE}, {"special", WORD_NAMESPACE}, {"S", WORD_NAMESPACE}),
    .prefix = {SIGNS_AND_GROUPS, [TOKEN_TILDE] = LEFT(PREFIX, NOT), [WORD_NOT] = LEFT(NOT, NOT),
               [TOKEN_OPEN_BRACKET] = OPENS(LIST)},
    .infix = {MATRIX_ARITHMETIC, POWERS(OF_MATRICES(RIGHT, POWER, POW)), COMPARISONS(COMPARISON),
              WORD_LOGIC, ASSIGNMENTS, CALLS_AND_SUBSCRIPTS, [TOKEN_PERCENT] = LEFT(PRODUCT, MOD),
              [TOKEN_SLASH_SLASH] = CALLS(LEFT, PRODUCT), [TOKEN_AT] = CALLS(LEFT, PRODUCT),
              [TOKEN_AMPERSAND] = LEFT(TIGHT_AND, AND), [TOKEN_BAR] = LEFT(TIGHT_OR, OR),
              [WORD_IF] = TERNARY(FLAG_SWAPPED), [TOKEN_COMMA] = CHAIN(TUPLE, LIST, 0),
              [TOKEN_DOT] = MEMBER},
    .grammar = GRAMMAR_SCRIPT,
    .lines = LINE_ENDS_UNLESS_INDENTED,
    .bodies = BODY_INDENTED,
    .library = &SYMPY_LIBRARY,
    .brackets = BRACKETS_SQUARE,
};

static const Dialect MATHEMATICA_DIALECT = {
    .name = "mathematica",
    .traits = DIALECT_PRECISION_MARKS | DIALECT_CHAINS_COMPARISONS | DIALECT_NESTED_ASSIGNMENT |
              DIALECT_PATTERNS | DIALECT_DEFINES_BY_ASSIGNMENT | DIALECT_CALLS_INDEX |
              DIALECT_PLAIN_ELEMENTS | DIALECT_MAPS_FUNCTIONS | DIALECT_STATE_FUNCTIONS |
              DIALECT_LAST_VALUE_RETURNS,
    .prepare = source_prepare_mathematica,
    .comments = {{"(*", "*)", true}},
    .name_start = CLASS_DOLLAR,
    .name_rest = CLASS_DOLLAR | CLASS_BACKTICK | CLASS_PRIME,
    .string_quotes = "\"",
    .exponents = "e",
    .words = WORDS({"Null", WORD_NULL}),
    .prefix = {SIGNS_AND_GROUPS, [TOKEN_BANG] = LEFT(NOT, NOT), [TOKEN_OPEN_BRACE] = OPENS(LIST)},
    .infix = {ARITHMETIC, COMPARISONS(COMPARISON), SYMBOL_LOGIC, ASSIGNMENTS,
              [TOKEN_JUXTAPOSITION] = LEFT(PRODUCT, MULTIPLY), [TOKEN_CARET] = RIGHT(POWER, POW),
              [TOKEN_OPEN_BRACKET] = SUFFIX(CALL, SQUARE), [TOKEN_OPEN_PAREN] = SUFFIX(CALL, ROUND),
              [TOKEN_COLON_EQUAL] = ASSIGN(NO_OPERATOR), [TOKEN_SEMICOLON] = CHAIN(SEQUENCE, BLOCK, 0),
              [TOKEN_ARROW] = {ACTION_RIGHT, LEVEL_ARROW, SYNTAX_ASSIGN, NO_OPERATOR, FLAG_EQUATION},
              [TOKEN_SLASH_SLASH] = CALLS(APPLY, TUPLE), [TOKEN_AT] = CALLS(APPLY, TIGHTEST),
              [TOKEN_BANG] = CALLS(POSTFIX, TIGHTEST), [TOKEN_DOT] = CALLS(LEFT, RATIO),
              [TOKEN_QUESTION] = JUST(ANNOTATION),
              [TOKEN_SLASH_DOT] = JUST(REFUSE), [TOKEN_SLASH_SEMICOLON] = JUST(REFUSE)},
    .grammar = GRAMMAR_SCRIPT,
    .lines = LINE_ENDS_UNLESS_INDENTED,
    .bodies = BODY_EXPRESSION,
    .library = &MATHEMATICA_LIBRARY,
    .origin = 1,
    .brackets = BRACKETS_SQUARE,
};

static const Dialect MAPLE_DIALECT = {
    .name = "maple",
    .traits = DIALECT_PLAIN_ELEMENTS | DIALECT_CALLS_INDEX | DIALECT_LOCAL_ASSIGNMENT |
              DIALECT_SHARES_ARRAYS | DIALECT_STATE_FUNCTIONS | DIALECT_LAST_VALUE_RETURNS,
    .prepare = source_join_split_numbers,
    .comments = {LINE_COMMENT("#"), {"(*", "*)", true}},
    .name_start = CLASS_PERCENT,
    .name_quotes = "``",
    .string_quotes = "\"",
    .exponents = "e",
    .imaginary_suffixes = "I",
    .words = WORDS(LOGIC_WORDS, IF_WORDS("elif"), {"then", WORD_THEN}, {"end", WORD_END},
                   {"fi", WORD_END}, {"proc", WORD_LAMBDA}, {"return", WORD_RETURN},
                   {"global", WORD_SYMBOLS}, {"NULL", WORD_NULL}, {"local", WORD_IGNORED},
                   {"option", WORD_IGNORED}, {"options", WORD_IGNORED}, {"description", WORD_IGNORED},
                   {"restart", WORD_IGNORED}, {"with", WORD_IGNORED},
                   {"for", WORD_UNSUPPORTED}, {"while", WORD_UNSUPPORTED}),
    .prefix = {SIGNS_AND_GROUPS, [WORD_NOT] = LEFT(NOT, NOT), [TOKEN_OPEN_BRACKET] = OPENS(LIST),
               [TOKEN_OPEN_BRACE] = OPENS(LIST)},
    .infix = {MATRIX_ARITHMETIC, POWERS(OF_MATRICES(RIGHT, POWER, POW)), ORDERS, WORD_LOGIC,
              CALLS_AND_SUBSCRIPTS, [TOKEN_COLON_EQUAL] = ASSIGN(NO_OPERATOR),
              [TOKEN_EQUAL] = COMPARE(EQUALITY, EQUAL, FLAG_EQUATION),
              [TOKEN_LESS_GREATER] = COMPARE(EQUALITY, NOT_EQUAL, 0), [TOKEN_ARROW] = ARROW,
              [TOKEN_COMMA] = CHAIN(TUPLE, LIST, 0), [TOKEN_DOT_DOT] = CHAIN(RANGE, RANGE, 0),
              [TOKEN_DOLLAR] = CALLS(LEFT, TIGHT_AND), [TOKEN_BANG] = CALLS(POSTFIX, TIGHTEST),
              [TOKEN_DOT] = CALLS(LEFT, PRODUCT), [TOKEN_COLON_COLON] = JUST(ANNOTATION)},
    .terminator = TOKEN_COLON,
    .grammar = GRAMMAR_SCRIPT,
    .lines = LINE_IS_BLANK,
    .bodies = BODY_UNTIL_END,
    .library = &MAPLE_LIBRARY,
    .origin = 1,
    .brackets = BRACKETS_SQUARE,
};

static const Dialect MAXIMA_DIALECT = {
    .name = "maxima",
    .traits = DIALECT_NESTED_ASSIGNMENT | DIALECT_DEFINES_BY_ASSIGNMENT | DIALECT_CALLS_INDEX |
              DIALECT_PLAIN_ELEMENTS | DIALECT_STATE_FUNCTIONS | DIALECT_LAST_VALUE_RETURNS,
    .prepare = source_join_split_numbers,
    .comments = {{"/*", "*/", true}},
    .name_start = CLASS_PERCENT,
    .name_rest = CLASS_PERCENT,
    .string_quotes = "\"",
    .exponents = "edb",
    .words = WORDS(LOGIC_WORDS, IF_WORDS("elseif"), {"then", WORD_THEN}, {"load", WORD_IGNORED},
                   {"kill", WORD_IGNORED}, {"assume", WORD_IGNORED}, {"declare", WORD_IGNORED},
                   {"display2d", WORD_OPTION}, {"ratprint", WORD_OPTION}, {"linel", WORD_OPTION},
                   {"for", WORD_UNSUPPORTED}, {"while", WORD_UNSUPPORTED}),
    .prefix = {SIGNS_AND_GROUPS, [WORD_NOT] = LEFT(NOT, NOT), [TOKEN_OPEN_BRACKET] = OPENS(LIST),
               [TOKEN_QUOTE] = JUST(NOTHING)},
    .infix = {ARITHMETIC, POWERS(RIGHT(POWER, POW)), ORDERS, WORD_LOGIC, CALLS_AND_SUBSCRIPTS,
              [TOKEN_COLON] = ASSIGN(NO_OPERATOR), [TOKEN_COLON_EQUAL] = ASSIGN(NO_OPERATOR),
              [TOKEN_EQUAL] = COMPARE(EQUALITY, EQUAL, FLAG_EQUATION),
              [TOKEN_HASH] = COMPARE(EQUALITY, NOT_EQUAL, 0), [TOKEN_COMMA] = CHAIN(SEQUENCE, BLOCK, 0),
              [TOKEN_BANG] = CALLS(POSTFIX, TIGHTEST), [TOKEN_DOT] = CALLS(LEFT, RATIO)},
    .terminator = TOKEN_DOLLAR,
    .grammar = GRAMMAR_SCRIPT,
    .lines = LINE_IS_BLANK,
    .bodies = BODY_EXPRESSION,
    .library = &MAXIMA_LIBRARY,
    .origin = 1,
    .brackets = BRACKETS_SQUARE,
};

static const Dialect MATLAB_DIALECT = {
    .name = "matlab",
    .traits = DIALECT_CALLS_INDEX | DIALECT_COLUMN_MAJOR | DIALECT_MAPS_FUNCTIONS |
              DIALECT_LOCAL_ASSIGNMENT | DIALECT_STATE_FUNCTIONS | DIALECT_ALL_MATRICES,
    .comments = {{"%{", "%}", true}, LINE_COMMENT("%"), LINE_COMMENT("#"), {"...", "\n", false}},
    .string_quotes = "'\"",
    .exponents = "ed",
    .imaginary_suffixes = "ij",
    .words = WORDS(IF_WORDS("elseif"), LOOP_WORDS, {"function", WORD_FUNCTION}, {"end", WORD_END},
                   {"endif", WORD_END}, {"endfor", WORD_END}, {"endwhile", WORD_END},
                   {"endfunction", WORD_END}, {"syms", WORD_SYMBOLS}, {"global", WORD_SYMBOLS},
                   {"clear", WORD_IGNORED}, {"clc", WORD_IGNORED}, {"close", WORD_IGNORED},
                   {"format", WORD_IGNORED}, {"pkg", WORD_IGNORED}, {"coder", WORD_OPTION},
                   {"switch", WORD_UNSUPPORTED}, {"try", WORD_UNSUPPORTED}, {"load", WORD_UNSUPPORTED},
                   {"persistent", WORD_UNSUPPORTED}),
    .prefix = {SIGNS_AND_GROUPS, [TOKEN_TILDE] = LEFT(PREFIX, NOT), [TOKEN_BANG] = LEFT(PREFIX, NOT),
               [TOKEN_OPEN_BRACKET] = {ACTION_BRACKET, LEVEL_NONE, SYNTAX_MATRIX, NO_OPERATOR, FLAG_MATRIX},
               [TOKEN_OPEN_BRACE] = OPENS(LIST)},
    .infix = {MATRIX_ARITHMETIC, DOTTED_PRODUCTS, POWERS(OF_MATRICES(LEFT, POWER, POW)),
              COMPARISONS(COMPARISON), SYMBOL_LOGIC, ASSIGNMENTS, [TOKEN_DOT_CARET] = LEFT(POWER, POW),
              [TOKEN_TILDE_EQUAL] = COMPARE(COMPARISON, NOT_EQUAL, 0),
              [TOKEN_AMPERSAND] = LEFT(BIT_AND, AND), [TOKEN_BAR] = LEFT(BIT_OR, OR),
              [TOKEN_COLON] = CHAIN(RANGE, RANGE, FLAG_SWAPPED), [TOKEN_DOT] = MEMBER,
              [TOKEN_QUOTE] = CALLS(POSTFIX, POWER), [TOKEN_DOT_QUOTE] = CALLS(POSTFIX, POWER),
              [TOKEN_OPEN_PAREN] = SUFFIX(CALL, ROUND), [TOKEN_OPEN_BRACE] = SUFFIX(INDEX, CURLY)},
    .terminator = TOKEN_COMMA,
    .grammar = GRAMMAR_SCRIPT,
    .lines = LINE_ENDS_UNLESS_INDENTED,
    .bodies = BODY_UNTIL_END,
    .library = &MATLAB_LIBRARY,
    .origin = 1,
    .brackets = BRACKETS_ROUND,
};

static const Dialect JULIA_DIALECT = {
    .name = "julia",
    .traits = DIALECT_COEFFICIENTS | DIALECT_MACROS | DIALECT_CHAINS_COMPARISONS |
              DIALECT_NESTED_ASSIGNMENT | DIALECT_DEFINES_BY_ASSIGNMENT | DIALECT_COLUMN_MAJOR |
              DIALECT_LOCAL_ASSIGNMENT | DIALECT_SHARES_ARRAYS | DIALECT_STATE_FUNCTIONS |
              DIALECT_LAST_VALUE_RETURNS,
    .comments = {{"#=", "=#", true}, LINE_COMMENT("#")},
    .string_quotes = "\"",
    .exponents = "ef",
    .words = WORDS(IF_WORDS("elseif"), LOOP_WORDS, {"in", WORD_IN}, {"function", WORD_FUNCTION},
                   {"begin", WORD_BEGIN}, {"end", WORD_END}, {"const", WORD_QUALIFIER},
                   {"local", WORD_QUALIFIER}, {"nothing", WORD_NULL}, {"using", WORD_IGNORED},
                   {"import", WORD_IGNORED}, {"export", WORD_IGNORED}, {"Float64", WORD_REAL},
                   {"Float32", WORD_REAL}, {"SA", WORD_REAL}, {"Base", WORD_NAMESPACE},
                   {"NaNMath", WORD_NAMESPACE}, {"SpecialFunctions", WORD_NAMESPACE},
                   {"let", WORD_UNSUPPORTED}, {"struct", WORD_UNSUPPORTED}, {"module", WORD_UNSUPPORTED}),
    .prefix = {SIGNS_AND_GROUPS, [TOKEN_BANG] = LEFT(PREFIX, NOT), [TOKEN_OPEN_BRACKET] = OPENS(MATRIX)},
    .infix = {MATRIX_ARITHMETIC, DOTTED_PRODUCTS, COMPARISONS(COMPARISON), SYMBOL_LOGIC, ASSIGNMENTS,
              CALLS_AND_SUBSCRIPTS, [TOKEN_CARET] = OF_MATRICES(RIGHT, POWER, POW),
              [TOKEN_DOT_CARET] = RIGHT(POWER, POW), [TOKEN_SLASH_SLASH] = LEFT(RATIO, DIVIDE),
              [TOKEN_JUXTAPOSITION] = LEFT(PREFIX, MULTIPLY), [TOKEN_PERCENT] = LEFT(PRODUCT, FMOD),
              [TOKEN_DIVISION_SIGN] = CALLS(LEFT, PRODUCT), [TOKEN_AMPERSAND] = LEFT(PRODUCT, BIT_AND),
              [TOKEN_BAR] = LEFT(SUM, BIT_OR), [TOKEN_QUESTION] = TERNARY(0), [TOKEN_ARROW] = ARROW,
              [TOKEN_COMMA] = CHAIN(TUPLE, LIST, 0), [TOKEN_COLON] = CHAIN(RANGE, RANGE, FLAG_SWAPPED),
              [TOKEN_QUOTE] = CALLS(POSTFIX, TIGHTEST), [TOKEN_DOT] = MEMBER,
              [TOKEN_COLON_COLON] = JUST(ANNOTATION)},
    .grammar = GRAMMAR_SCRIPT,
    .lines = LINE_ENDS_UNLESS_INDENTED,
    .bodies = BODY_UNTIL_END,
    .library = &JULIA_LIBRARY,
    .origin = 1,
    .brackets = BRACKETS_SQUARE,
};

static const Dialect FORM_DIALECT = {
    .name = "form",
    .traits = DIALECT_CALLS_INDEX | DIALECT_PLAIN_ELEMENTS,
    .prepare = source_prepare_form,
    .name_start = CLASS_DOLLAR,
    .name_quotes = "[]",
    .exponents = "e",
    .words = WORDS({"Local", WORD_QUALIFIER}, {"local", WORD_QUALIFIER}, {"L", WORD_QUALIFIER},
                   {"Global", WORD_QUALIFIER}, {"G", WORD_QUALIFIER}, {"Symbol", WORD_IGNORED},
                   {"Symbols", WORD_IGNORED}, {"CFunction", WORD_IGNORED}, {"CFunctions", WORD_IGNORED},
                   {"Print", WORD_IGNORED}, {"Format", WORD_IGNORED}, {"Off", WORD_IGNORED},
                   {"On", WORD_IGNORED}, {"id", WORD_UNSUPPORTED}),
    .prefix = {SIGNS_AND_GROUPS},
    .infix = {ARITHMETIC, POWERS(RIGHT(POWER, POW)), ASSIGNMENTS,
              [TOKEN_OPEN_PAREN] = SUFFIX(CALL, ROUND), [TOKEN_DOT] = MEMBER},
    .grammar = GRAMMAR_SCRIPT,
    .lines = LINE_IS_BLANK,
    .bodies = BODY_EXPRESSION,
    .library = &FORM_LIBRARY,
    .origin = 1,
    .brackets = BRACKETS_ROUND,
};

static const Dialect C_DIALECT = {
    .name = "c",
    .traits = DIALECT_NESTED_ASSIGNMENT | DIALECT_INTEGERS | DIALECT_CALLS_INDEX | DIALECT_SHARES_ARRAYS,
    .prepare = source_prepare_c,
    .comments = {LINE_COMMENT("//"), {"/*", "*/", false}},
    .name_rest = CLASS_DOLLAR,
    .string_quotes = "\"'",
    .exponents = "e",
    .number_suffixes = "flu",
    .imaginary_suffixes = "ij",
    .words = WORDS(LOOP_WORDS, {"if", WORD_IF}, {"else", WORD_ELSE},
                   {"double", WORD_REAL}, {"float", WORD_REAL}, {"auto", WORD_REAL},
                   {"real_T", WORD_REAL}, {"ftype", WORD_REAL}, {"casadi_real", WORD_REAL},
                   {"int", WORD_INTEGER}, {"long", WORD_INTEGER}, {"short", WORD_INTEGER},
                   {"unsigned", WORD_INTEGER}, {"signed", WORD_INTEGER}, {"char", WORD_INTEGER},
                   {"bool", WORD_INTEGER}, {"size_t", WORD_INTEGER}, {"std::size_t", WORD_INTEGER},
                   {"ptrdiff_t", WORD_INTEGER}, {"int8_t", WORD_INTEGER}, {"uint8_t", WORD_INTEGER},
                   {"int16_t", WORD_INTEGER}, {"uint16_t", WORD_INTEGER}, {"int32_t", WORD_INTEGER},
                   {"uint32_t", WORD_INTEGER}, {"int64_t", WORD_INTEGER}, {"uint64_t", WORD_INTEGER},
                   {"int32_T", WORD_INTEGER}, {"void", WORD_VOID}, {"complex", WORD_COMPLEX},
                   {"_Complex", WORD_COMPLEX}, {"std::complex", WORD_COMPLEX},
                   {"const", WORD_QUALIFIER}, {"constexpr", WORD_QUALIFIER}, {"volatile", WORD_QUALIFIER},
                   {"register", WORD_QUALIFIER}, {"inline", WORD_QUALIFIER}, {"extern", WORD_QUALIFIER},
                   {"restrict", WORD_QUALIFIER}, {"__restrict", WORD_QUALIFIER},
                   {"__restrict__", WORD_QUALIFIER}, {"__host__", WORD_QUALIFIER},
                   {"__device__", WORD_QUALIFIER}, {"__global__", WORD_QUALIFIER},
                   {"__forceinline__", WORD_QUALIFIER}, {"struct", WORD_STRUCT},
                   {"static", WORD_STATIC}, {"__attribute__", WORD_ATTRIBUTE},
                   {"__declspec", WORD_ATTRIBUTE}, {"static_cast", WORD_CAST}, {"typedef", WORD_TYPEDEF},
                   {"template", WORD_TEMPLATE}, {"namespace", WORD_MODULE}, {"using", WORD_IGNORED},
                   {"NULL", WORD_NULL}, {"nullptr", WORD_NULL}, {"switch", WORD_UNSUPPORTED},
                   {"goto", WORD_UNSUPPORTED}, {"do", WORD_UNSUPPORTED}, {"enum", WORD_UNSUPPORTED}),
    .prefix = {SIGNS_AND_GROUPS, [TOKEN_BANG] = LEFT(PREFIX, NOT), [TOKEN_OPEN_BRACE] = OPENS(LIST),
               [TOKEN_STAR] = JUST(POINTER), [TOKEN_AMPERSAND] = JUST(POINTER),
               [TOKEN_PLUS_PLUS] = INCREMENT(ADD), [TOKEN_MINUS_MINUS] = INCREMENT(SUBTRACT)},
    .infix = {ARITHMETIC, COMPARISONS(EQUALITY), SYMBOL_LOGIC, ASSIGNMENTS, CALLS_AND_SUBSCRIPTS, SHIFTS,
              [TOKEN_PERCENT] = LEFT(PRODUCT, FMOD), [TOKEN_QUESTION] = TERNARY(0),
              [TOKEN_AMPERSAND] = LEFT(BIT_AND, BIT_AND), [TOKEN_BAR] = LEFT(BIT_OR, BIT_OR),
              [TOKEN_CARET] = LEFT(BIT_XOR, BIT_XOR), [TOKEN_COMMA] = CHAIN(SEQUENCE, BLOCK, 0),
              [TOKEN_PLUS_PLUS] = INCREMENT(ADD), [TOKEN_MINUS_MINUS] = INCREMENT(SUBTRACT),
              [TOKEN_DOT] = MEMBER, [TOKEN_ARROW] = MEMBER},
    .grammar = GRAMMAR_C,
    .lines = LINE_IS_BLANK,
    .bodies = BODY_BRACES,
    .library = &C_LIBRARY,
    .brackets = BRACKETS_EACH,
};

static const Word FORTRAN_WORDS[] = {
    IF_WORDS("elseif"), {"then", WORD_THEN}, {"end", WORD_END}, {"endif", WORD_END}, {"enddo", WORD_END},
    {"endsubroutine", WORD_END}, {"endfunction", WORD_END}, {"do", WORD_FOR}, {"while", WORD_WHILE},
    {"return", WORD_RETURN}, {"call", WORD_CALL}, {"function", WORD_FUNCTION},
    {"subroutine", WORD_SUBROUTINE}, {"result", WORD_RESULT}, {"interface", WORD_INTERFACE},
    {"real", WORD_REAL}, {"double", WORD_REAL}, {"doubleprecision", WORD_REAL},
    {"integer", WORD_INTEGER}, {"logical", WORD_INTEGER}, {"complex", WORD_COMPLEX},
    {"parameter", WORD_PARAMETER}, {"dimension", WORD_DIMENSION}, {"data", WORD_DATA},
    {"common", WORD_SYMBOLS}, {"pure", WORD_QUALIFIER}, {"elemental", WORD_QUALIFIER},
    {"recursive", WORD_QUALIFIER}, {"implicit", WORD_IGNORED}, {"use", WORD_IGNORED},
    {"module", WORD_IGNORED}, {"program", WORD_IGNORED}, {"contains", WORD_IGNORED},
    {"continue", WORD_IGNORED}, {"external", WORD_IGNORED}, {"intrinsic", WORD_IGNORED},
    {"intent", WORD_IGNORED}, {"public", WORD_IGNORED}, {"private", WORD_IGNORED},
    {"save", WORD_IGNORED}, {"print", WORD_IGNORED}, {"write", WORD_IGNORED}, {"format", WORD_IGNORED},
    {"character", WORD_IGNORED}, {"goto", WORD_UNSUPPORTED}, {"go", WORD_UNSUPPORTED},
    {"select", WORD_UNSUPPORTED}, {"where", WORD_UNSUPPORTED}, {"forall", WORD_UNSUPPORTED},
    {"exit", WORD_UNSUPPORTED}, {"cycle", WORD_UNSUPPORTED}, {"stop", WORD_RETURN},
    {"equivalence", WORD_UNSUPPORTED}, {"include", WORD_UNSUPPORTED}, {"read", WORD_UNSUPPORTED},
    {".and.", WORD_AND}, {".or.", WORD_OR}, {".not.", WORD_NOT},
    {".lt.", TOKEN_LESS}, {".le.", TOKEN_LESS_EQUAL}, {".gt.", TOKEN_GREATER},
    {".ge.", TOKEN_GREATER_EQUAL}, {".eq.", TOKEN_EQUAL_EQUAL}, {".ne.", TOKEN_SLASH_EQUAL},
    {".eqv.", WORD_EQUIVALENT}, {".neqv.", WORD_INEQUIVALENT}, {"", TOKEN_NONE},
};

#define FORTRAN_DIALECT(dialect_name, preparer) { \
    .name = dialect_name, \
    .traits = DIALECT_IGNORES_CASE | DIALECT_DEFINES_BY_ASSIGNMENT | DIALECT_INTEGERS | \
              DIALECT_CALLS_INDEX | DIALECT_COLUMN_MAJOR | DIALECT_MAPS_FUNCTIONS | \
              DIALECT_BY_REFERENCE | DIALECT_SHARES_ARRAYS, \
    .prepare = preparer, \
    .name_rest = CLASS_DOLLAR, \
    .string_quotes = "'\"", \
    .exponents = "edq", \
    .words = FORTRAN_WORDS, \
    .prefix = {SIGNS_AND_GROUPS, [WORD_NOT] = LEFT(NOT, NOT), [TOKEN_OPEN_BRACKET] = OPENS(LIST)}, \
    .infix = {ARITHMETIC, COMPARISONS(COMPARISON), WORD_LOGIC, [TOKEN_STAR_STAR] = RIGHT(POWER, POW), \
              [TOKEN_SLASH_EQUAL] = COMPARE(COMPARISON, NOT_EQUAL, 0), \
              [WORD_EQUIVALENT] = LEFT(CONDITIONAL, EQUAL), [WORD_INEQUIVALENT] = LEFT(CONDITIONAL, NOT_EQUAL), \
              [TOKEN_EQUAL] = ASSIGN(NO_OPERATOR), [TOKEN_PLUS_EQUAL] = ASSIGN(OP_ADD), \
              [TOKEN_OPEN_PAREN] = SUFFIX(CALL, ROUND), [TOKEN_PERCENT] = MEMBER, \
              [TOKEN_COLON] = CHAIN(RANGE, RANGE, 0), [TOKEN_COLON_COLON] = JUST(TOKEN)}, \
    .grammar = GRAMMAR_FORTRAN, \
    .lines = LINE_ENDS, \
    .bodies = BODY_UNTIL_END, \
    .library = &FORTRAN_LIBRARY, \
    .origin = 1, \
    .brackets = BRACKETS_ROUND, \
}

static const Dialect FREE_FORTRAN_DIALECT = FORTRAN_DIALECT("fortran", source_prepare_free_fortran);
static const Dialect FIXED_FORTRAN_DIALECT = FORTRAN_DIALECT("fortran77", source_prepare_fixed_fortran);

static const Dialect MATHEX_DIALECT = {
    .name = "mathex",
    .traits = DIALECT_NESTED_ASSIGNMENT | DIALECT_ONE_VALUE | DIALECT_LOGIC_KEEPS_OPERAND |
              DIALECT_LAST_VALUE_RETURNS,
    .comments = {LINE_COMMENT("#")},
    .name_start = CLASS_DOLLAR | CLASS_BACKTICK | CLASS_FANCY,
    .name_rest = CLASS_DOLLAR | CLASS_BACKTICK | CLASS_FANCY | CLASS_HASH,
    .exponents = "e",
    .words = (const Word[]){{"", TOKEN_NONE}},
    .prefix = {[TOKEN_MINUS] = LEFT(TIGHTEST, NEGATE), [TOKEN_BANG] = LEFT(TIGHTEST, NOT),
               [TOKEN_CARET] = CALLS(LEFT, TIGHTEST), [TOKEN_OPEN_PAREN] = OPENS(GROUP)},
    .infix = {ARITHMETIC, COMPARISONS(COMPARISON), SYMBOL_LOGIC, SHIFTS,
              [TOKEN_STAR_STAR] = RIGHT(PRODUCT, POW), [TOKEN_PERCENT] = LEFT(PRODUCT, FMOD),
              [TOKEN_AMPERSAND] = LEFT(BIT_AND, BIT_AND), [TOKEN_BAR] = LEFT(BIT_OR, BIT_OR),
              [TOKEN_CARET] = LEFT(LOOSE_XOR, BIT_XOR), [TOKEN_EQUAL] = ASSIGN(NO_OPERATOR),
              [TOKEN_COMMA] = CHAIN(SEQUENCE, BLOCK, 0), [TOKEN_NONE] = CHAIN(SEQUENCE, BLOCK, 0),
              [TOKEN_OPEN_PAREN] = SUFFIX(CALL, ROUND)},
    .grammar = GRAMMAR_SCRIPT,
    .lines = LINE_IS_COMMA,
    .bodies = BODY_EXPRESSION,
    .library = &MATHEX_LIBRARY,
};
// clang-format on

const Dialect *dialect_find(Job *job, const char *name) {
    static const Dialect *const DIALECTS[] = {
        &FEWOP_DIALECT,  &SYMPY_DIALECT,        &MATHEMATICA_DIALECT,   &MAPLE_DIALECT,
        &MAXIMA_DIALECT, &MATLAB_DIALECT,       &JULIA_DIALECT,         &FORM_DIALECT,
        &C_DIALECT,      &FREE_FORTRAN_DIALECT, &FIXED_FORTRAN_DIALECT, &MATHEX_DIALECT};
    for (size_t i = 0; i < COUNT_OF(DIALECTS); i++) {
        if (!name || strcmp(DIALECTS[i]->name, name) == 0) {
            return DIALECTS[i];
        }
    }
    Buffer names = {.arena = job->arena};
    for (size_t i = 0; i < COUNT_OF(DIALECTS); i++) {
        buffer_format(&names, "%s%s", i ? ", " : "", DIALECTS[i]->name);
    }
    job_fail(job, FEWOP_BAD_ARGUMENT, "unknown dialect '%.40s': choose from %s", name,
             buffer_string(&names));
}
