/* What tells one dialect from another: tables that the lexer, the parser and the lowering read. */
#ifndef FEWOP_PARSE_DIALECT_H
#define FEWOP_PARSE_DIALECT_H

#include "ir/operator.h"
#include "parse/syntax.h"
#include "parse/token.h"

/* ---- Characters and words ---- */

enum CharacterClass {
    CLASS_LETTER = 1 << 0, /* the underscore too */
    CLASS_DIGIT = 1 << 1,
    CLASS_DOLLAR = 1 << 2,
    CLASS_PERCENT = 1 << 3,
    CLASS_HASH = 1 << 4,
    CLASS_BACKTICK = 1 << 5,
    CLASS_PRIME = 1 << 6,
    CLASS_FANCY = 1 << 7 /* @ [ \ ] { } ~ */
};

typedef struct Comment {
    char open[4];
    char close[3]; /* empty: the end of the line; "\n": the same, but the next line continues it */
    bool nests;
} Comment;

typedef struct Word {
    char text[23];
    uint8_t kind; /* a TokenKind */
} Word;

/* ---- Operators ---- */

/* How tightly an operator binds. */
typedef enum Level {
    LEVEL_NONE,
    LEVEL_SEQUENCE,
    LEVEL_ASSIGNMENT,
    LEVEL_TUPLE,
    LEVEL_ARROW,
    LEVEL_CONDITIONAL,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_LOOSE_XOR,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_EQUALITY,
    LEVEL_COMPARISON,
    LEVEL_TIGHT_OR,
    LEVEL_TIGHT_AND,
    LEVEL_RANGE,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_RATIO,
    LEVEL_PREFIX,
    LEVEL_POWER,
    LEVEL_TIGHTEST
} Level;

typedef enum Action {
    ACTION_NONE,
    ACTION_LEFT,  /* a left-associative operator, or any prefix one */
    ACTION_RIGHT, /* a right-associative one */
    ACTION_CHAIN, /* `a, b, c` is one node */
    ACTION_POSTFIX,
    ACTION_TERNARY,
    ACTION_BRACKET,
    ACTION_MEMBER,
    ACTION_APPLY,      /* `x // f`, or as a right-associative operator `f @ x` */
    ACTION_INCREMENT,  /* `i++` */
    ACTION_ANNOTATION, /* a type follows, which means nothing here */
    ACTION_NOTHING,    /* a prefix that changes nothing */
    ACTION_POINTER,    /* `*p` and `&x`, which stand for p and x */
    ACTION_TOKEN,      /* only makes the lexer know the token */
    ACTION_REFUSE
} Action;

/* An operator that makes a SYNTAX_CALL calls the built-in function that is spelled as it is. */
typedef struct Rule {
    uint8_t action;
    uint8_t level;
    uint8_t kind; /* a SyntaxKind */
    uint8_t op;
    uint16_t flags;
} Rule;

/* ---- Built-in functions and constants ---- */

typedef enum BuiltinForm {
    FORM_OPERATOR,   /* `op` of the arguments */
    FORM_DEFINITION, /* `definition`, a fewop expression in the arguments x, y and z */
    FORM_FOLD,       /* `op` over all arguments, or over the elements of one */
    FORM_BESSEL,     /* `op`, if the order is an integer */
    FORM_ZETA,
    FORM_FIRST, /* the first argument; the others only say how to compute it */
    FORM_FLOAT, /* Float('1.5') or Float(15, -1) */
    FORM_LIST,
    FORM_MATRIX, /* of lists, of rows, or of sizes and elements */
    FORM_ARRAY,  /* a list, with arithmetic element by element */
    FORM_FILLED, /* an array of the given size, full of `op` */
    FORM_RESHAPE,
    FORM_TRANSPOSE,
    FORM_DOT,
    FORM_RANGE,      /* Python's */
    FORM_IF,         /* condition, value, condition, value...; `op` is minus an OTHERWISE_ */
    FORM_PIECEWISE,  /* pairs of a value and a condition */
    FORM_SERIES,     /* `op` over index, from, to, term */
    FORM_TERM_FIRST, /* `op` over a term, then its index and bounds in some form */
    FORM_BLOCK,      /* perhaps a list of locals, then statements */
    FORM_RETURN,
    FORM_DEFINE,   /* MathEX's $(name, body) */
    FORM_EQUATION, /* a comparison that assigns when it is a whole statement */
    FORM_DERIVATIVE,
    FORM_SUBSCRIPTED, /* a name with the call's text */
    FORM_SYMBOLS,     /* makes symbols, which are inputs anyway */
    FORM_EXTERNAL,    /* a special function that fewop lacks, and so never a name */
    FORM_KIND,        /* of a Fortran type, which changes nothing */
    FORM_IGNORED,
    FORM_COMPLEX
} BuiltinForm;

/* What a choice gives when no condition holds. */
enum { OTHERWISE_NOTHING = -1, OTHERWISE_ZERO = -2, OTHERWISE_NAN = -3 };

enum { ANY_ARITY = UINT8_MAX };

/* The type of a result, where integers are a type. */
typedef enum ResultType { RESULT_REAL, RESULT_LIKE_ARGUMENTS, RESULT_INTEGER } ResultType;

typedef struct Builtin {
    char name[20];
    uint8_t arity;
    uint8_t form;
    uint8_t op;
    uint8_t result;
    const char *definition;
} Builtin;

typedef struct NamedConstant {
    char name[15];
    bool is_imaginary;
    double value;
} NamedConstant;

enum { MOST_TABLES = 5 };

/* Each table ends with an empty name. Of a dialect's tables, the first that fits wins. */
typedef struct Library {
    const Builtin *functions[MOST_TABLES];
    const NamedConstant *constants;
    const char *prefixes; /* letters that a function's name may start or end with, for its type */
    const char *suffixes;
} Library;

extern const Library FEWOP_LIBRARY, SYMPY_LIBRARY, MATHEMATICA_LIBRARY, MAPLE_LIBRARY,
    MAXIMA_LIBRARY, MATLAB_LIBRARY, JULIA_LIBRARY, FORM_LIBRARY, C_LIBRARY, FORTRAN_LIBRARY,
    MATHEX_LIBRARY;

/* The function of that name and arity, else any of that name, else NULL. */
const Builtin *library_find_function(const Library *library, Symbol name, uint32_t arity);
const NamedConstant *library_find_constant(const Library *library, Symbol name);

/* ---- The dialect ---- */

typedef enum Grammar { GRAMMAR_FEWOP, GRAMMAR_C, GRAMMAR_FORTRAN, GRAMMAR_SCRIPT } Grammar;

/* What a line break after a complete expression does, outside brackets. */
typedef enum LineRule {
    LINE_ENDS,
    LINE_ENDS_UNLESS_OPERATOR,
    LINE_ENDS_UNLESS_INDENTED, /* or the next starts with an operator that is not a sign */
    LINE_IS_BLANK,             /* but it stands in for a missing terminator */
    LINE_IS_COMMA              /* inside brackets too */
} LineRule;

/* What the body of an `if`, a loop or a function looks like. */
typedef enum BodyStyle { BODY_BRACES, BODY_UNTIL_END, BODY_INDENTED, BODY_EXPRESSION } BodyStyle;

enum DialectTrait {
    /* Syntax. */
    DIALECT_IGNORES_CASE = 1 << 0,
    DIALECT_PRECISION_MARKS = 1 << 1,    /* 1.5`20*^-3 */
    DIALECT_COEFFICIENTS = 1 << 2,       /* only a number multiplies by juxtaposition: 2x */
    DIALECT_MACROS = 1 << 3,             /* `@name` is blank, and `f!(x)` a call */
    DIALECT_CHAINS_COMPARISONS = 1 << 4, /* a < b < c */
    DIALECT_NESTED_ASSIGNMENT = 1 << 5,
    DIALECT_PATTERNS = 1 << 6,              /* parameters are written `x_` */
    DIALECT_DEFINES_BY_ASSIGNMENT = 1 << 7, /* f(x) = ... */

    /* Meaning. */
    DIALECT_HAS_LET = 1 << 8,         /* so that every other assigned name is an output */
    DIALECT_ONE_VALUE = 1 << 9,       /* the last value is the one output */
    DIALECT_INTEGERS = 1 << 10,       /* are a type, whose division truncates */
    DIALECT_CALLS_INDEX = 1 << 11,    /* P(4,6) is an element */
    DIALECT_PLAIN_ELEMENTS = 1 << 12, /* x and x[1] are unrelated names */
    DIALECT_COLUMN_MAJOR = 1 << 13,
    DIALECT_MAPS_FUNCTIONS = 1 << 14,      /* over arrays */
    DIALECT_LOCAL_ASSIGNMENT = 1 << 15,    /* in a function, assigning makes a local */
    DIALECT_BY_REFERENCE = 1 << 16,        /* every argument is passed so */
    DIALECT_SHARES_ARRAYS = 1 << 17,       /* a function can change its arguments' elements */
    DIALECT_STATE_FUNCTIONS = 1 << 18,     /* q(t) is an input */
    DIALECT_UNDEFINED_FUNCTIONS = 1 << 19, /* so is q(s), if s is no value elsewhere */
    DIALECT_LOGIC_KEEPS_OPERAND = 1 << 20, /* `2 and 3` is 3 */
    DIALECT_LAST_VALUE_RETURNS = 1 << 21,
    DIALECT_LISTS_CONCATENATE = 1 << 22, /* so that arithmetic on them is refused */
    DIALECT_ALL_MATRICES = 1 << 23       /* a number is 1 by 1, and a slice keeps both axes */
};

struct Dialect {
    const char *name;
    uint32_t traits;

    SourcePreparer *prepare;
    Comment comments[5];     /* ended by an empty one */
    uint8_t name_start;      /* CharacterClasses, besides letters */
    uint8_t name_rest;       /* and besides digits too */
    const char *name_quotes; /* the opening and the closing one */
    const char *string_quotes;
    const char *exponents; /* the letters that start one, in lower case */
    const char *number_suffixes;
    const char *imaginary_suffixes;
    const Word *words; /* ended by an empty one */

    Rule prefix[TOKEN_KIND_COUNT];
    Rule infix[TOKEN_KIND_COUNT];
    uint8_t terminator; /* of statements, besides the semicolon */
    Grammar grammar;
    LineRule lines;
    BodyStyle bodies;

    const Library *library;
    uint8_t origin;    /* the first subscript of an array */
    Brackets brackets; /* in the names of an array's elements */
};

extern const Dialect FEWOP_DIALECT;

/* NULL is fewop. Fails the job for an unknown name. */
const Dialect *dialect_find(Job *job, const char *name);

static inline bool dialect_has(const Dialect *dialect, uint32_t traits) {
    return (dialect->traits & traits) != 0;
}

#endif
